#!/usr/bin/env bash
# Installs the wheel and the gem of dist/ into systems with no compiler, and runs the recipes of
# docs/shipping.md there. It needs root, for debootstrap and chroot.
# shellcheck source=tests/packages/common.sh
source "$(dirname "$0")/common.sh"
longest_install=30

# Takes a release of Debian and its further packages, and makes `root` a new such system.
make_system() {
  root=$place/$1
  say "Debian $1"
  quietly debootstrap --variant=minbase --include="$2" "$1" "$root"
  cp -r user wheels "$checkout"/dist/* "$root/srv"
  inside sh -c '! command -v cc && ! command -v g++ && ! command -v ld && ! command -v nvcc'
}

inside() {
  # shellcheck disable=SC2016
  unshare --mount sh -c 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"' \
    "$root" env -i -C /srv/user HOME=/root PATH=/opt/python/bin:/usr/local/bin:/usr/bin KERNPORT_DEVICE=cpu "$@"
}

install_in_time() {
  local start=$SECONDS
  quietly inside sh -c "$1"
  say "$1: $((SECONDS - start)) s"
  ((SECONDS - start < longest_install))
}

say "a library, a wheel and a gem of the user's, and a warm cache"
python3 -m venv builder
wheel=$(echo "$checkout"/dist/*.whl)
quietly builder/bin/pip install "$wheel"
(cd user && quietly ../builder/bin/kernport build answer.cu -I "more headers" -D EXTRA=2 -o answer.so)
cp -r "$checkout/bindings/python/examples/own_wheel" "$checkout/bindings/ruby/examples/own_gem" user
quietly builder/bin/pip wheel --no-deps --find-links "$checkout/dist" -w wheels user/own_wheel
(cd user/own_gem && quietly ../../builder/bin/kernport build kernels.cu -o lib/libkernels.so -- -arch=all &&
  quietly gem build)
quietly builder/bin/pip download --only-binary :all: --python-version 3.13 -d wheels "${wheel}[nvrtc]" pytest

make_system trixie python3-venv,ruby,ruby-ffi
inside python3 -m venv /opt/python
install_in_time "pip install --no-index ../*.whl"
install_in_time "gem install --local ../kernport-*-linux.gem"
expect "$right" inside python job.py answer.so
expect "$right" inside ruby job.rb answer.so
expect "$version" inside /usr/local/bin/kernport --version
quietly inside sh -c "pip install --no-index ../wheels/brighten-*.whl && gem install --local own_gem/*.gem"
expect "[0.5, 1.0]" inside python -c "from brighten import brighten; brighten(x := [0.25, 0.75], 2); print(x)"
expect "[0.5, 1.0]" inside ruby -r brighten -e "p Brighten.call([0.25, 0.75], 2)"

say "a cache that was filled where there are compilers"
# shellcheck disable=SC2016
unshare --mount sh -c 'mount --bind "$0/srv" /srv && cd /srv/user && KERNPORT_CACHE_DIR=/srv/cache "$1" job.py' \
  "$root" "$place/builder/bin/python" >/dev/null
expect "$right" inside env KERNPORT_CACHE_DIR=/srv/cache python job.py

say "NVRTC from NVIDIA's wheels"
quietly inside pip install --no-index --find-links ../wheels "kernport[nvrtc]" pytest
expect "$right" inside python job.py
expect "$right" inside env CUDA_HOME=/opt/python/lib/python3.13/site-packages/nvidia/cu13 ruby job.rb
quietly inside kernport doctor
quietly inside env KERNPORT_CHECK=1 pytest own_wheel
sed -i "s/i < n/i <= n/" "$root/srv/user/own_wheel/kernels.cu"
inside env KERNPORT_CHECK=1 pytest own_wheel >log || true
grep -q "kernels.cu:3: error: out-of-bounds" log

# Its own Python and Ruby are too old.
make_system bullseye libffi7
cp -r "$(conda_env python-3.10 python=3.10 pip)" "$root/opt/python"
install_in_time "python -m pip install --no-index ../*.whl"
expect "[1, 2, 3]" inside python -c "import kernport as kp; print(kp.std.sort(kp.array([3, 1, 2], 'int32')).tolist())"
say "all work"
