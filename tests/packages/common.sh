# shellcheck shell=bash disable=SC2034
# Is sourced by each check. It leaves them in an empty folder, `place`, with a copy of this one in user/.
set -euo pipefail
checkout=$(readlink -f "$(dirname "$0")/../..")
cd "$checkout"
# shellcheck source=tools/packaging/conda.sh
source tools/packaging/conda.sh
version=$(sed -n 's/^project(Kernport VERSION \([^ ]*\).*/\1/p' CMakeLists.txt)
place=$(mktemp -d)
trap 'rm -rf --one-file-system "$place"' EXIT
cd "$place"
unset PYTHONPATH RUBYLIB KERNPORT_LIBRARY LD_LIBRARY_PATH CUDA_HOME CUDA_PATH
export KERNPORT_CACHE_DIR=$place/cache KERNPORT_DEVICE=cpu TMPDIR=$place
cp -r "$checkout/tests/packages" user
mkdir "user/more headers"
echo "#define BASE 10" >"user/more headers/base.cuh"
# What job.py and job.rb print.
right="$version 25"

say() { echo "$(basename "$0"): $* (at $SECONDS s)" >&2; }
quietly() { "$@" >"$place/log" 2>&1 || { cat "$place/log" >&2 && false; }; }
expect() {
  local printed
  printed=$("${@:2}")
  [[ $printed == "$1" ]] || { say "${*:2} printed '$printed', not '$1'" && false; }
}

toolkit_12_6() { conda_env cuda-12.6 cuda-version=12.6 cuda-nvcc-impl cuda-cccl cuda-nvrtc cuda-profiler-api libcurand-dev; }
