#!/usr/bin/env bash
# Runs the wheel and the gem of dist/ with the oldest and the newest of what they work with, and
# compiles the source with Clang and the newest fmt. It prints the versions, for docs/installing.md.
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
wheel=$(echo "$checkout"/dist/*.whl)
system_path=/usr/bin:/bin # which has no nvcc
cd user

# Takes a Python and what else to install. `python` is then that of a new environment.
install_wheel() {
  rm -rf ../venv
  "$1" -m venv ../venv
  python=$place/venv/bin/python
  quietly "$python" -m pip install "${@:2}"
}

# Takes the version that nvcc must have, and the environment.
run_jobs() {
  local with=(env PATH="$system_path" "${@:2}")
  quietly "${with[@]}" "$place/venv/bin/kernport" doctor
  grep -Eo "^(nvcc|g\+\+|clang\S*) .*" "$place/log" | cut -d: -f2 >&2
  grep -q "^nvcc .*release $1" "$place/log"
  expect "$right" "${with[@]}" "$python" job.py
  quietly "${with[@]}" "$place/venv/bin/kernport" build answer.cu -I "more headers" -D EXTRA=2 -o answer.so
  expect "$right" "$python" job.py answer.so
  expect "all agree" "${with[@]}" "$place/venv/bin/kernport" run "$checkout/tests/kernels/runtime_versions.cu"
}

say "the toolkit that pip takes beside PyTorch"
install_wheel python3 --upgrade pip
quietly "$python" -m pip install --dry-run --report report.json "${wheel}[cuda]" torch
beside=$(grep -o "cuda-toolkit-[0-9.]*[0-9]" <(tail -n 1 "$place/log"))
grep -o " torch-[0-9.]*" <(tail -n 1 "$place/log") >&2
for toolkit in "${beside##*-}" "13.0.*" "13.*"; do
  install_wheel python3 "${wheel}[cuda]" "cuda-toolkit==$toolkit"
  run_jobs "$(grep -o "^13\.[0-9]*" <<<"$toolkit")"
done

say "Clang as the host compiler"
run_jobs 13. NVCC_CCBIN=clang++-19

say "CUDA 12.6: its nvcc, and its wheels, which have only NVRTC"
install_wheel python3 "$wheel"
run_jobs 12.6 PATH="$(toolkit_12_6)/bin:$system_path"
install_wheel python3 "${wheel}[cuda]" "cuda-toolkit==12.6.*"
expect "$right" env PATH=/nowhere "$python" job.py
expect 12.6 env PATH=/nowhere "$python" -c \
  "import kernport, sys; print(kernport.load(sys.argv[1]).info['toolkit'])" "$checkout/tests/kernels/no_host_code.cu"

for packages in python=3.10 python; do
  install_wheel "$(conda_env "${packages/=/-}" "$packages" pip)/bin/python" "$wheel"
  say "$("$python" --version)"
  expect "$right" "$python" job.py
done

# The ffi gem is compiled from Debian's source of it, by the compiler that conda-forge's Ruby names.
# RubyGems does not know of it, so the gem is then put on the load path by hand.
echo "deb-src http://deb.debian.org/debian trixie main" >sources.list
mkdir -p lists/partial ffi
apt=(apt-get -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/lists")
quietly "${apt[@]}" update
quietly "${apt[@]}" source --only-source --tar-only --download-only ruby-ffi
tar -C ffi --strip-components 1 -xf ruby-ffi_*.orig.tar.*
for packages in ruby=3.1 ruby; do
  home=$(conda_env "${packages/=/-}" "$packages")
  with=(env PATH="$home/bin:$(conda_env gcc gcc_linux-64=14)/bin:$PATH" RUBYLIB="$PWD/ffi/lib:$place/$packages")
  say "$("${with[@]}" ruby --version)"
  mkdir "$place/$packages"
  quietly "${with[@]}" sh -c "cd '$place/$packages' && ruby '$PWD/ffi/ext/ffi_c/extconf.rb' && make"
  quietly "${with[@]}" gem install --local --ignore-dependencies --install-dir "$place/$packages" \
    --no-document "$checkout"/dist/kernport-*-linux.gem
  expect "$right" "${with[@]}" ruby -I "$place/$packages"/gems/kernport-*/bindings/ruby/lib job.rb
done

fmt=$(conda_env fmt fmt)
say "the source, with Clang and $(basename "$fmt"/conda-meta/fmt-*.json)"
quietly cmake -S "$checkout" -B ../clang -G Ninja -DKERNPORT_TESTS=OFF -DKERNPORT_ENTRIES=python -Dfmt_ROOT="$fmt" \
  -DKERNPORT_FMT=fmt::fmt-header-only -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
quietly cmake --build ../clang
expect "$right" env KERNPORT_LIBRARY="$place/clang/lib/libkernport.so" "$python" job.py
say "all work"
