#!/usr/bin/env bash
# Installs each package into an empty place, from a copy of the checkout. Then, with that copy and
# every build folder gone, each builds and runs a new kernel and a standard one.
set -euo pipefail
checkout=$(readlink -f "$(dirname "$0")/../..")
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"
unset PYTHONPATH RUBYLIB KERNPORT_LIBRARY LD_LIBRARY_PATH
export KERNPORT_CACHE_DIR=$place/cache
# The five builds are alike, so ccache spares most of them.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_GENERATOR=Ninja CCACHE_BASEDIR=$place CCACHE_NOHASHDIR=1
export CCACHE_DIR=$checkout/build/ccache SKBUILD_BUILD_DIR=build/package TMPDIR=$place

say() { echo "packages: $* (at $SECONDS s)" >&2; }
quietly() { "$@" >"$place/log" 2>&1 || { cat "$place/log" >&2 && false; }; }
expect() {
  local printed
  printed=$("${@:2}")
  [[ $printed == "$1" ]] || { say "${*:2} printed '$printed', not '$1'" && false; }
}

mkdir source
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
  tar -C "$checkout" --null -T - --ignore-failed-read -c | tar -C source -x
git -C source init -q -b main
git -C source add -A
git -C source -c user.name=Kernport -c user.email= commit -q -m Copy
version=$(sed -n 's/^project(Kernport VERSION \([^ ]*\).*/\1/p' source/CMakeLists.txt)

say "cmake --install"
quietly cmake -S source -B source/build/package -DKERNPORT_TESTS=OFF
quietly cmake --build source/build/package --parallel "$(nproc)"
quietly cmake --install source/build/package --prefix first
mv first prefix
rm -rf source/build

say "a wheel, with the cuda extra; and pip install git+file://"
python3 -m venv wheel
python3 -m venv pip-git
quietly wheel/bin/pip wheel --no-deps ./source
quietly wheel/bin/pip install "$(echo kernport-"$version"-py3-none-*.whl)[cuda]"
quietly pip-git/bin/pip install "git+file://$place/source"

say "a gem; and a Gemfile's git source"
system_gems=$(gem env path)
gem_env=(env GEM_HOME="$place/gem" GEM_PATH="$system_gems")
bundle=(env GEM_HOME="$place/bundle" GEM_PATH="$system_gems" BUNDLE_GEMFILE="$place/Gemfile" bundle)
quietly gem build -C source kernport.gemspec -o "$place/kernport.gem"
quietly "${gem_env[@]}" gem install --local --no-document kernport.gem
echo "gem 'kernport', git: '$place/source', branch: 'main'" >Gemfile
quietly "${bundle[@]}" install

cp -r source/tests/packages user
rm -rf source ./*.whl ./*.gem
cd user
mkdir "more headers"
echo "#define BASE 10" >"more headers/base.cuh"
right="$version 25"

say "running from each"
for generator in Ninja "Unix Makefiles"; do
  quietly cmake -B build -G "$generator" --fresh -DCMAKE_PREFIX_PATH="$place/prefix"
  echo "#define BASE 20" >"more headers/base.cuh"
  quietly cmake --build build
  expect "$version 45" build/host build/libanswers.so
  echo "#define BASE 10" >"more headers/base.cuh"
  quietly cmake --build build
  expect "$right" build/host build/libanswers.so
  quietly cmake --build build
  expect "" sed -n '/kernel library/p' "$place/log"
  rm -r build/CMakeFiles
done
read -ra flags <<<"$(PKG_CONFIG_PATH=$place/prefix/lib/pkgconfig pkg-config --cflags --libs kernport)"
g++ -std=c++20 host.cpp -o host "${flags[@]}" -Wl,-rpath,"$place/prefix/lib"
expect "$right" ./host build/libanswers.so
expect "" sed -n '/NEEDED.*\(kernport\|cuda\)/p' <(readelf -d build/libanswers.so)

python='import kernport as kp
assert kp._entry.module
out = kp.zeros(2, "int32")
kp.load("answer.cu", include_dirs="more headers", defines={"EXTRA": 2}).answer(out, threads=2)
print(kp.__version__, kp.std.sum(out))'
expect "$right" "$place/pip-git/bin/python" -c "$python"
expect "$version" "$place/pip-git/bin/kernport" --version
bare=(env -u CUDA_HOME -u CUDA_PATH PATH=/usr/bin:/bin)
expect "$right" "${bare[@]}" "$place/wheel/bin/python" -c "$python"
quietly "${bare[@]}" "$place/wheel/bin/kernport" doctor
grep -q "$place/wheel/.*/nvidia/cu13/bin/nvcc" "$place/log"
quietly "${bare[@]}" "$place/wheel/bin/kernport" build answer.cu -I "more headers" -D EXTRA=2 --arch sm_80
expect "$right" ./host ./libanswer.so

ruby='require "kernport"
abort "it has no compiled entry" unless Kernport.const_get(:Entry)::COMPILED
out = Kernport.zeros(2, :int32)
Kernport.load("answer.cu", include_dirs: "more headers", defines: { EXTRA: 2 }).answer(out, threads: 2)
puts [Kernport::VERSION, Kernport.std.sum(out)].join(" ")'
expect "$right" "${gem_env[@]}" ruby -e "$ruby"
expect "$version" "${gem_env[@]}" "$place/gem/bin/kernport" --version
expect "$right" "${bundle[@]}" exec ruby -e "$ruby"
say "all five work"
