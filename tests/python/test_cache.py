import collections
import concurrent.futures
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT, answer, answer_source, kernport, python, run, write

import kernport as kp

pytestmark = pytest.mark.usefixtures("cache")
RUBY = ["ruby", "-I", ROOT / "bindings/ruby/lib", "-rkernport"]


class Compiler:
    """Stands first on PATH, passes each call on to the real compiler, and counts the builds."""

    def __init__(self, folder, name):
        self.log = write(folder / f"{name}.log", "")
        self.script = folder / name
        self.real = Path(shutil.which(name)).resolve() if name == "nvcc" else shutil.which(name)
        self.install()

    def install(self, first=""):
        write(
            self.script, f'#!/bin/sh\necho "$@" >>"{self.log}"\n{first}\nexec "{self.real}" "$@"\n'
        )
        self.script.chmod(0o755)

    @property
    def builds(self):
        return self.log.read_text().count(" -cubin ")


@pytest.fixture
def nvcc(tmp_path, monkeypatch):
    compiler = Compiler(tmp_path / "bin", "nvcc")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return compiler


@pytest.fixture
def source(tmp_path):
    write(tmp_path / "second/value.cuh", "#define VALUE 1")
    return write(tmp_path / "src/a.cu", answer_source("VALUE", '#include "value.cuh"'))


@pytest.fixture
def load(tmp_path, source):
    folders = [tmp_path / "first", tmp_path / "second"]
    return lambda **options: kp.load(source, include_dirs=folders, **options)


def test_content_decides_and_times_do_not(tmp_path, nvcc, source, load):
    header = tmp_path / "second/value.cuh"
    assert (answer(load()), nvcc.builds) == (1, 1)
    calls = nvcc.log.read_text()
    source.touch()
    header.touch()
    assert (answer(load()), nvcc.log.read_text()) == (1, calls)

    before = header.stat()
    write(header, "#define VALUE 2")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (answer(load()), nvcc.builds) == (2, 2)

    original = source.read_text()
    write(source, original.replace("= VALUE", "= -VALUE"))
    assert (answer(load()), nvcc.builds) == (-2, 3)
    write(source, original)
    assert (answer(load()), nvcc.builds) == (2, 3)


def test_a_new_header_that_shadows_an_old_one_misses(tmp_path, source, load):
    assert answer(load()) == 1
    write(tmp_path / "first/value.cuh", "#define VALUE 2")
    assert answer(load()) == 2
    write(
        source.parent / "value.cuh",
        "#if __has_include(<extra.h>)\n#define VALUE 4\n#else\n#define VALUE 3\n#endif",
    )
    assert answer(load()) == 3
    write(tmp_path / "second/extra.h", "")
    assert answer(load()) == 4


def test_flags_the_environment_the_compilers_and_the_architecture_miss(
    tmp_path, monkeypatch, nvcc, load
):
    changes = [
        lambda: {},
        lambda: {"defines": "X"},
        lambda: {"flags": "--use_fast_math"},
        lambda: {"arch": "sm_86"},
        lambda: monkeypatch.setenv("NVCC_APPEND_FLAGS", "-DY"),
        lambda: monkeypatch.setenv("CPATH", str(tmp_path)),
        lambda: nvcc.install("# another version"),
        lambda: Compiler(tmp_path / "bin", "g++").install(),
    ]
    for count, change in enumerate(changes, 1):
        load(**(change() or {}))
        assert nvcc.builds == count


def test_a_header_that_changes_during_the_build_is_not_trusted(tmp_path, nvcc, load):
    header = tmp_path / "second/value.cuh"
    nvcc.install(f'case "$*" in *-shared*) echo "#define VALUE 2" >"{header}";; esac')
    assert answer(load()) == 1
    assert answer(load()) == 2


@pytest.mark.parametrize("suffix", [".so", ".manifest"])
def test_a_damaged_entry_is_built_again(cache, load, suffix):
    load()
    (library,) = cache.glob("*.so")
    entry = library.with_suffix(suffix)
    write(entry, entry.read_bytes()[:300])
    assert answer(load()) == 1


def test_loads_at_once_build_once(nvcc, load):
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: answer(load()), range(6))) == [1] * 6
    assert nvcc.builds == 1


def test_survivors_get_their_result_while_other_processes_are_killed(tmp_path, nvcc):
    """The first three to build are killed, each with its compilers and at a later step."""
    source = write(tmp_path / "crowd.cu", answer_source(42))
    nvcc.install(
        f"""for step in -cubin -c -shared; do
          case " $* " in *" $step "*) mkdir "{tmp_path}/killed$step" 2>/dev/null && kill -KILL 0;; esac
        done
        [ {kp.device().kind} = cpu ] && mkdir "{tmp_path}/killed-c" 2>/dev/null && kill -KILL 0"""
    )
    script = f"""
import ctypes, kernport as kp
# With no limit on the wait, the build stays in this process's group.
path, handle = ctypes.c_char_p({bytes(source)!r}), ctypes.c_uint64()
assert ctypes.CDLL({str(BUILD / "lib/libkernport.so")!r}).kp_library_load(
    ctypes.byref(path), ctypes.c_uint64(1), None, ctypes.c_uint64(0), ctypes.byref(handle)) == 0
out = kp.zeros(1, "int32")
kp.load({str(source)!r}).answer(out, threads=1)
print(out.tolist())"""
    crowd = [
        subprocess.Popen(
            [sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True
        )
        for _ in range(16)
    ]
    outcomes = collections.Counter(
        (each.communicate(timeout=300)[0], each.returncode) for each in crowd
    )
    assert outcomes == {(b"[42]\n", 0): 13, (b"", -signal.SIGKILL): 3}


def test_a_full_disk_is_an_error_and_leaves_no_half_file(cache, source, tmp_path, load):
    """A limit on the size of files stands for it, from the end of the link on."""
    nvcc = Compiler(tmp_path / "bin", "nvcc")
    nvcc.install('case "$*" in *-shared*) prlimit --pid $PPID --fsize=4000;; esac')
    script = f"kp.load({str(source)!r}, include_dirs={str(tmp_path / 'second')!r})"
    result = python(script, check=False, PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert "cannot write" in result.stderr
    assert f"kernport.SystemError: cannot add to the cache, {cache}" in result.stderr
    assert "File too large. Set KERNPORT_CACHE_DIR" in result.stderr
    assert {file.suffix for file in cache.iterdir()} <= {".lock", ".gpus"}
    assert answer(load()) == 1


def test_a_read_only_home_is_named_as_the_cause(tmp_path, source):
    (tmp_path / "home").mkdir(mode=0o500)
    # Root keeps to a folder's mode once it lacks this capability.
    user = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    home = {"HOME": tmp_path / "home", "KERNPORT_CACHE_DIR": None, "XDG_CACHE_HOME": None}
    cause = (
        f"cannot use the cache, {tmp_path}/home/.cache/kernport: Permission denied. Set KERNPORT"
    )
    in_python = [sys.executable, "-c", "import sys, kernport; kernport.load(sys.argv[1])"]
    in_ruby = [*RUBY, "-e", "Kernport.load(ARGV[0])"]
    assert (
        f"kernport.SystemError: {cause}"
        in run(*user, *in_python, source, check=False, **home).stderr
    )
    errors = run(*user, *in_ruby, source, check=False, **home).stderr
    assert cause in errors
    assert "(Kernport::SystemError)" in errors


def test_a_build_whose_own_disk_is_full_fails(tmp_path):
    """The host compiler's object goes to a device that is always full."""
    (tmp_path / "full").symlink_to("/dev/full")
    compiler = Compiler(tmp_path / "bin", "g++")
    compiler.install(
        f'case "$*" in *cudafe1.cpp*) exec "{compiler.real}" "$@" -o "{tmp_path}/full";; esac'
    )
    arguments = ["build", write(tmp_path / "a.cu", answer_source(1)), "--target", "cpu"]
    result = kernport(
        *arguments, "--", "-ccbin", compiler.script, check=False, cwd=tmp_path, TMPDIR=tmp_path
    )
    assert result.returncode == 9
    assert f"cannot build in {tmp_path}: No space left on device. Make room" in result.stderr
    assert not (tmp_path / "liba.so").exists()


@pytest.mark.parametrize(
    "swap", ["ln -sfn new current", "mv old gone && mv new old"], ids=["link", "folder"]
)
def test_a_folder_that_is_swapped_during_the_build_is_not_trusted(tmp_path, nvcc, swap):
    for value, name in enumerate(["old", "new"], 1):
        write(tmp_path / name / "value.cuh", f"#define VALUE {value}")
        write(tmp_path / name / "s.cu", answer_source("VALUE", '#include "value.cuh"'))
    (tmp_path / "current").symlink_to("old")
    nvcc.install(f'case "$*" in *-shared*) (cd "{tmp_path}" && [ -d new ] && {swap});; esac')
    assert [answer(kp.load(tmp_path / "current/s.cu")) for _ in range(2)] == [1, 2]


def test_a_slow_build_says_so_on_a_terminal(tmp_path, nvcc):
    nvcc.install("sleep 1")
    source = write(tmp_path / "slow.cu", answer_source(1))
    reader, terminal = pty.openpty()
    script = f"import kernport; kernport.load({str(source)!r}); import sys; print('end', file=sys.stderr)"
    subprocess.run([sys.executable, "-c", script], stderr=terminal, check=True)
    assert f"kernport: building {source}" in os.read(reader, 4096).decode()


def test_info_and_clear(cache, load):
    load()
    bystander = write(cache / "notes.so", "not the cache's")
    assert "libraries  1\n" in kernport("cache", "info").stdout
    kernport("cache", "clear")
    assert list(cache.iterdir()) == [bystander]
    assert cache.stat().st_mode & 0o077 == 0


def test_a_hit_starts_no_program(tmp_path, source, load):
    load()
    script = f"""
import resource
before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
kp.load({str(source)!r}, include_dirs=[{str(tmp_path / "first")!r}, {str(tmp_path / "second")!r}])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before)"""
    assert python(script, KERNPORT_DEVICE=kp.device().kind).stdout == "0\n"


def test_the_cache_is_for_the_owner_alone(cache, load):
    previous = os.umask(0)
    try:
        load()
    finally:
        os.umask(previous)
    assert {path.stat().st_mode & 0o077 for path in [cache, *cache.iterdir()]} == {0}


@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777])
def test_a_cache_that_others_can_write_is_refused(cache, load, mode):
    load()
    cache.chmod(mode)
    with pytest.raises(kp.Error, match="other users can write to it"):
        load()
    assert "other users can write" in kernport("doctor", check=False).stdout
    cache.chmod(0o755)
    assert answer(load()) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_cache_is_refused(cache, load):
    load()
    os.chown(cache, 65534, 65534)
    with pytest.raises(kp.Error, match="belongs to another user"):
        load()


def test_the_least_recently_used_entries_make_room(cache, monkeypatch, nvcc, load):
    def path_of(number):
        return Path(load(defines={"X": number}).info["path"])

    first, second = path_of(1), path_of(2)
    # A third entry then has to push one out, whatever a library's size on this device.
    entry = first.stat().st_size + first.with_suffix(".manifest").stat().st_size
    write(cache / f"{'0' * 36}.so", bytes(5_000_000 - entry * 5 // 2))
    monkeypatch.setenv("KERNPORT_CACHE_MB", "5")
    assert (path_of(1), nvcc.builds) == (first, 2)
    third = path_of(3)
    assert [path.exists() for path in (first, second, third)] == [True, False, True]
    assert sum(file.stat().st_size for file in cache.iterdir()) <= 5_000_000

    monkeypatch.setenv("KERNPORT_CACHE_MB", "0")
    assert [path_of(4)] == list(cache.glob("*.so"))
    monkeypatch.setenv("KERNPORT_CACHE_MB", "much")
    with pytest.raises(kp.ArgumentError, match="KERNPORT_CACHE_MB"):
        path_of(5)


def large_inline(number):
    """Its entry has about 150 kB."""
    text = f'__device__ char text[] = "{"x" * 25_000}";'
    return kp.compile(answer_source(f"{number} + text[0]", text), target="cpu")


def test_builds_side_by_side_keep_to_the_limit(cache, monkeypatch):
    monkeypatch.setenv("KERNPORT_CACHE_MB", "2")
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for start in range(0, 24, 3):
            list(pool.map(large_inline, range(start, start + 3)))
            assert sum(file.stat().st_size for file in cache.iterdir()) <= 2_000_000
    assert 3 < len(list(cache.glob("*.image"))) < 24


def test_a_build_with_room_to_spare_does_not_measure_the_cache(cache, monkeypatch):
    monkeypatch.setenv("KERNPORT_CACHE_MB", "1")
    large_inline(0)
    unseen = write(cache / f"{'0' * 36}.so", bytes(2_000_000))
    large_inline(1)
    assert unseen.exists()
    for number in range(2, 10):
        large_inline(number)
    assert not unseen.exists()
