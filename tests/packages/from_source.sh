#!/usr/bin/env bash
# Builds each package into an empty place, from a copy of the checkout. Then, with that copy and
# every build folder gone, each builds and runs a new kernel and a standard one.
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
# The builds are alike, so ccache spares most of them.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_GENERATOR=Ninja CCACHE_BASEDIR=$place CCACHE_NOHASHDIR=1
export CCACHE_DIR=$checkout/build/ccache SKBUILD_BUILD_DIR=build/package

mkdir source
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
  tar -C "$checkout" --null -T - --ignore-failed-read -c | tar -C source -x
git -C source init -q -b main
git -C source add -A
git -C source -c user.name=Kernport -c user.email= commit -q -m Copy

say "cmake --install"
quietly cmake -S source -B source/build/package -DKERNPORT_TESTS=OFF
quietly cmake --build source/build/package --parallel "$(nproc)"
quietly cmake --install source/build/package --prefix first
mv first prefix
rm -rf source/build

say "pip install git+file://, with CUDA 12.6 on PATH"
python3 -m venv pip-git
quietly env PATH="$(toolkit_12_6)/bin:$PATH" pip-git/bin/pip install "git+file://$place/source"

say "a gem; and a Gemfile's git source"
system_gems=$(gem env path)
gem_env=(env GEM_HOME="$place/gem" GEM_PATH="$system_gems")
bundle=(env GEM_HOME="$place/bundle" GEM_PATH="$system_gems" BUNDLE_GEMFILE="$place/Gemfile"
  BUNDLE_GLOBAL_GEM_CACHE=true BUNDLE_USER_CACHE="$place/bundler-cache" bundle)
quietly env -C source gem build -o "$place/kernport.gem"
quietly "${gem_env[@]}" gem install --local --no-document kernport.gem
echo "gem 'kernport', git: '$place/source', branch: 'main'" >Gemfile
quietly "${bundle[@]}" install

say "a second project, which gets the extension from Bundler's global cache"
second=("${bundle[@]/#GEM_HOME=*/GEM_HOME=$place/second}")
quietly env CXX=false "${second[@]}" install

rm -rf source ./*.gem
cd user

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

expect "$right" "$place/pip-git/bin/python" job.py
expect "$version" "$place/pip-git/bin/kernport" --version
expect "$right" "${gem_env[@]}" ruby job.rb
expect "$version" "${gem_env[@]}" "$place/gem/bin/kernport" --version
expect "$right" "${bundle[@]}" exec ruby job.rb
expect "$right" "${second[@]}" exec ruby job.rb
say "all five work"
