#!/usr/bin/env bash
# Builds the manylinux wheel, the precompiled gem and the source gem, into dist/.
#
# conda-forge has the compiler for glibc 2.28, the libraries that are bundled, and each Ruby's headers.
# The standard kernels are built with CUDA 12, whose runtime is content with older drivers than 13's.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
# shellcheck source=tools/packaging/conda.sh
source tools/packaging/conda.sh
checkout=$PWD
work=$PWD/build/packaging
machine=$(uname -m)
rubies=(3.1 3.2 3.3 3.4 4.0)
# The packages whose code is in the result, and whose licences it carries.
bundled=(bzip2 cli11 cuda-cccl cuda-cudart-static elfutils fmt libboost libcurand libffi liblzma nlohmann_json zstd)

say() { echo "package: $* (at $SECONDS s)" >&2; }

prepare() {
  builder=$(conda_env builder gxx_linux-64=14 sysroot_linux-64=2.28 cuda-version=12.9 cuda-nvcc-impl cuda-cccl \
    libcurand-dev cli11 elfutils fmt libboost-devel libffi nlohmann_json)
  export CC=$builder/bin/$machine-conda-linux-gnu-gcc CXX=$builder/bin/$machine-conda-linux-gnu-g++
  python3 -m venv "$work/venv"
  PATH=$work/venv/bin:$PATH
  pip install -q auditwheel patchelf scikit-build-core wheel 'cuda-toolkit[cudart,crt,nvrtc,nvtx]==13.0.*'
}

build_loader() {
  # The system's libstdc++ may be older than the compiler. A static libffi cannot be taken for an interpreter's.
  local linking="-static-libstdc++ -Wl,-rpath-link,$builder/lib" setting settings=()
  for setting in CMAKE_PREFIX_PATH="$builder" CUDAToolkit_ROOT="$(echo "$work"/venv/lib/python*/site-packages)" \
    KERNPORT_FMT=fmt::fmt-header-only ffi_LIBRARY="$builder/lib/libffi.a" \
    CMAKE_CXX_FLAGS="-ffile-prefix-map=$checkout/=" CMAKE_{EXE,SHARED}_LINKER_FLAGS="$linking"; do
    settings+=(--config-settings "cmake.define.$setting")
  done
  pip wheel -q --no-deps --no-build-isolation --config-settings build-dir="$work/cmake" "${settings[@]}" -w "$stage" .
  wheel unpack -d "$stage" "$stage"/*.whl >/dev/null
  rm "$stage"/*.whl
  unpacked=$(echo "$stage"/kernport-*)
  prefix=$unpacked/kernport/_prefix
}

# They take several minutes, so they are kept until their sources, or what writes their stubs, change.
add_standard_kernels() {
  local built
  built=$work/std-$(find abi/kernport_module.h kernels/{include,std} tools/kernport/generate -type f | sort |
    xargs cat | sha1sum | cut -c-12)
  if [[ ! -d $built ]]; then
    rm -rf "$work"/std-*
    mkdir -p "$work/binutils"
    ln -sf "$builder/bin/$machine-conda-linux-gnu-ld" "$work/binutils/ld"
    PATH=$work/binutils:$builder/bin:$PATH NVCC_CCBIN=$CXX "$prefix/bin/kernport" std -o "$built.partial" >/dev/null
    strip "$built.partial"/*.so
    patchelf --remove-rpath "$built.partial"/*.so
    mv "$built.partial" "$built"
  fi
  cp -r "$built" "$prefix/lib/kernport/std"
}

add_licences() {
  local name record folder=$prefix/share/kernport/licences
  mkdir "$folder"
  cp tools/packaging/NOTICE "$folder"
  for name in "${bundled[@]}"; do
    record=$(echo "$builder/conda-meta/$name"-[0-9]*.json)
    cp -r "$(python3 -c 'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' <"$record")/info/licenses" \
      "$folder/$(basename "${record%-*}")"
  done
  cp -r "$builder/share/licenses/libstdc++" "$folder"
  cp /usr/share/common-licenses/GPL-3 "$folder"
}

# auditwheel copies the shared libraries that are not the system's into kernport.libs.
finish_wheel() {
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN/..' "$prefix"/lib/kernport/python_entry.*
  wheel pack -d "$stage" "$unpacked" >/dev/null
  auditwheel repair --plat "manylinux_2_28_$machine" --only-plat -w dist "$stage"/*.whl
  rm -r "$unpacked"
  wheel unpack -d "$stage" dist/*.whl >/dev/null
}

# The gem has the wheel's files at the same depth, so their search paths hold.
build_gems() {
  local version ruby tree=$stage/gem
  mkdir "$tree"
  git ls-files -z --cached --others --exclude-standard | tar --null -T - --ignore-failed-read -c | tar -C "$tree" -x
  env -C "$tree" gem build -q kernport.gemspec
  mv "$prefix" "$tree/bindings/ruby/prefix"
  mv "$unpacked/kernport.libs" "$tree/bindings"
  rm "$tree"/bindings/ruby/prefix/lib/kernport/python_entry.*
  for version in "${rubies[@]}"; do
    ruby=$(conda_env "ruby-$version" "ruby=$version")/bin/ruby
    cmake -S . -B "$work/cmake" --log-level=WARNING -DKERNPORT_ENTRIES=ruby -DRUBY="$ruby"
    cmake --build "$work/cmake" --target ruby_entry
  done
  install -s "$work"/cmake/lib/kernport/ruby_entry.* "$tree/bindings/ruby/prefix/lib/kernport"
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN/..' "$tree"/bindings/ruby/prefix/lib/kernport/ruby_entry.*
  env -C "$tree" KERNPORT_GEM_PLATFORM="$machine-linux" gem build -q kernport.gemspec
  mv "$tree"/*.gem dist
}

stage=$work/stage
rm -rf "$stage" dist
mkdir -p "$stage"
say "the tools"
prepare
say "the loader and the command"
build_loader
say "the standard kernels"
add_standard_kernels
add_licences
say "the wheel"
finish_wheel
say "the gems"
build_gems
du -h dist/*
