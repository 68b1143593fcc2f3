import gc
import shutil
import threading
from pathlib import Path

import pytest
from support import KERNELS, SLOW, answer, answer_source, build_here, ints, kernport, run, write

import kernport as kp

STAYS = "so the old version stays in service"


def built(version, number="int"):
    library = kp.load(KERNELS / "plugin.cu", defines={"VERSION": version, "NUMBER": number})
    return Path(library.info["path"]).read_bytes()


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "plugin.so", built(1))


def results(launch):
    out = ints(0, 0)
    launch(out)
    return out.tolist()


def copies_loaded():
    kp.synchronize()
    mappings = Path("/proc/self/maps").read_text().splitlines()
    return len({line.split()[4] for line in mappings if "memfd:plugin.so" in line})  # by inode


def test_handles_and_bound_launches_run_the_new_code(path):
    lib, out = kp.load(path), ints(0, 0)
    kernel, bound = lib.answer, lib.answer.bind(out, 20, threads=1)
    for version in (1, 2, 1):
        write(path, built(version))
        lib.reload()
        for _ in range(2):  # the second of each takes the short way
            assert results(lambda o: kernel(o, 10, threads=1)) == [version, 10 * version - 1]
            assert results(lambda o: lib.answer(o, x=5, threads=1)) == [version, 5 * version - 1]
            bound()
            assert out.tolist() == [version, 20 * version - 1]
        assert lib.globals["calls"].tolist() == [6]


def test_queued_work_and_graphs_finish_on_the_old_code_which_is_then_unloaded(path):
    gc.collect()
    before = copies_loaded()
    lib, queued, recorded = kp.load(path), ints(0), ints(0)
    lib.globals["offset"].write([5])
    with kp.graph() as graph:
        lib.slow_answer(recorded, 0, threads=1)
    write(path, built(2))
    lib.slow_answer(queued, SLOW, threads=1, stream=kp.Stream())
    lib.reload()
    graph.launch()
    assert (queued.tolist(), recorded.tolist()) == ([105], [105])
    assert copies_loaded() == before + 2
    graph.free()
    assert copies_loaded() == before + 1
    lib.close()
    assert copies_loaded() == before


def test_variables_start_afresh_and_the_old_buffers_raise(path):
    lib = kp.load(path)
    offset = lib.globals["offset"]
    offset.write([5])
    view, loaded = offset[:1], copies_loaded()
    lib.reload()
    assert lib.globals["offset"].tolist() == [-1]
    for use in (
        offset.tolist,
        view.tolist,
        lambda: offset.write([1]),
        lambda: offset[:1],
        lambda: ints(0).write(offset),
        lambda: lib.slow_answer(offset, 0, threads=1),
    ):
        with pytest.raises(kp.ArgumentError, match="before its library was reloaded"):
            use()
    assert copies_loaded() == loaded
    offset.free()


def test_a_launch_that_is_bound_to_an_old_variable_raises(path, runtime):
    lib = kp.load(path)
    bound = runtime.slow_set.bind(lib.globals["offset"], 1, 7, 0, threads=1)
    bound()
    lib.reload()
    with pytest.raises(kp.ArgumentError, match="Bind it again"):
        bound()


def test_on_load_sets_the_new_version_up_before_anything_runs_it(path):
    seen, kept = [], []

    def on_load(fresh):
        if kept:
            seen.append(results(lambda out: lib.answer(out, 0, threads=1)))
        fresh.globals["offset"].write([40 + len(kept)])
        kept.append(fresh.answer)

    lib = kp.load(path, on_load=on_load)
    for version in (2, 1):
        write(path, built(version))
        lib.reload()
    assert seen == [[1, 40], [2, 41]]
    # What it found through an earlier version follows the library too.
    assert [results(lambda out, k=k: k(out, 0, threads=1)) for k in kept] == [[1, 42]] * 3


def test_an_error_in_on_load_keeps_the_old_version(path):
    offsets = iter([3, "junk"])
    lib = kp.load(path, on_load=lambda fresh: fresh.globals["offset"].write([next(offsets)]))
    write(path, built(2))
    with pytest.raises(kp.ArgumentError, match="junk"):
        lib.reload()
    assert results(lambda out: lib.answer(out, 0, threads=1)) == [1, 3]
    with pytest.raises(kp.ArgumentError, match="on_load needs a function"):
        kp.load(path, on_load=3)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: write(path, b""), "empty"),
        (lambda path: write(path, "some text"), "not a shared library"),
        (lambda path: write(path, built(2)[:10000]), "truncated"),
        (lambda path: write(path, built(2)[:10000].ljust(len(built(2)), b"\0")), "not a kernel"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_a_broken_file_leaves_the_old_version_in_service(path, damage, cause):
    lib = kp.load(path)
    offset = lib.globals["offset"]
    offset.write([5])
    damage(path)
    with pytest.raises(kp.LibraryError, match=f"{STAYS}: .*{cause}"):
        lib.reload()
    assert (results(lambda out: lib.answer(out, 0, threads=1)), offset.tolist()) == ([1, 5], [5])


def test_a_build_that_the_device_cannot_run_is_refused(path):
    lib = kp.load(path)
    results(lambda out: lib.answer(out, 0, threads=1))
    kernport(
        "build", KERNELS / "plugin.cu", "-DVERSION=2", "-o", path, "--target=cuda", "--arch=sm_121"
    )
    with pytest.raises(kp.Error, match=f"{STAYS}: .*(built for sm_121|without the cpu target)"):
        lib.reload()
    assert results(lambda out: lib.answer(out, 0, threads=1))[0] == 1


def test_a_bound_launch_holds_a_reload_to_its_signature(path):
    lib, out = kp.load(path), ints(0, 0)
    bound = lib.answer.bind(out, 3, threads=1)
    write(path, built(2, "float"))
    with pytest.raises(kp.LibraryError, match=rf"{STAYS}: a bound launch relies on .*float x\)"):
        lib.reload()
    bound()
    assert out.tolist() == [1, 2]
    bound.free()
    lib.reload()
    assert results(lambda o: lib.answer(o, 3, threads=1)) == [2, 5]


def test_calls_from_other_threads_follow_a_change_of_signature(path):
    lib, done, seen = kp.load(path), threading.Event(), set()
    kernel = lib.answer

    def launch():
        while not done.is_set():
            seen.add(tuple(results(lambda out: kernel(out, 3, threads=1))))

    threads = [threading.Thread(target=launch) for _ in range(2)]
    for thread in threads:
        thread.start()
    files = [built(2, "float"), built(1)]
    for turn in range(40):
        write(path, files[turn % 2])
        lib.reload()
        seen.add(tuple(results(lambda out: kernel(out, 3, threads=1))))
    done.set()
    for thread in threads:
        thread.join()
    assert seen == {(1, 2), (2, 5)}


def test_a_source_is_built_again_and_its_handles_take_each_change(tmp_path, cache):
    def text(first, second, const, bounds, more):
        return f"""
        struct Pair {{ {first}; {second}; }};
        __global__ void fields(int* out, Pair pair) {{ *out = pair.a; }}
        __global__ void names(int* out, {first}, {second}) {{ *out = a; }}
        __global__ void bump({const} int* x) {{ *const_cast<int*>(x) += 1; }}
        __global__ void {bounds} wide(int* out) {{}}
        {more}"""

    source = write(tmp_path / "a.cu", text("int a", "int b", "const", "", answer_source(1)))
    lib, out = kp.load(source), ints(0)
    fields, names, bump, gone = lib.fields, lib.names, lib.bump, lib.answer
    write(source, "not CUDA")
    with pytest.raises(kp.CompileError, match=STAYS):
        lib.reload()

    write(source, text("int b", "int a", "", "__launch_bounds__(32)", "__global__ void added() {}"))
    for kernel, arguments, cause in [
        ("fields", [{"a": 1, "b": 2}], "one of whose types is now defined differently"),
        ("wide", [], r"would fail: wide: 64 threads in a block is more than 32"),
        ("answer", [], "which has gone"),
    ]:
        bound = lib[kernel].bind(out, *arguments, threads=64)
        with pytest.raises(kp.LibraryError, match=cause):
            lib.reload()
        bound.free()
    lib.reload()

    assert results(lambda o: fields(o, {"a": 1, "b": 2}, threads=1))[0] == 1
    assert results(lambda o: names(o, a=1, b=2, threads=1))[0] == 1
    bump(numbers := [5], threads=1)
    assert numbers == [6]
    assert "added" in lib.kernels
    assert not hasattr(lib, "answer")
    with pytest.raises(kp.NotFoundError, match="no kernel named answer"):
        gone(out, threads=1)


def test_an_instance_follows_its_template(tmp_path, cache):
    text = "template <int N> __global__ void f(int* out) {{ *out = N * {}; }}"
    source = write(tmp_path / "a.cu", text.format(1))
    lib = kp.load(source)
    kernels = {"answer": lib["f<3>"]}
    write(source, text.format(10))
    with pytest.raises(kp.LibraryError, match="has changed since it was loaded, so reload it"):
        lib["f<4>"]
    lib.reload()
    write(source, text.format(100))
    assert answer(kernels) == 30


def test_a_code_image_reloads(tmp_path):
    def build(value):
        run(
            "nvcc",
            "--ptx",
            write(tmp_path / "a.cu", answer_source(value)),
            "-o",
            tmp_path / "a.ptx",
        )

    build(1)
    lib = kp.load(tmp_path / "a.ptx")
    kernels = {"answer": lib.answer}
    assert answer(kernels) == 1
    build(2)
    lib.reload()
    assert answer(kernels) == 2


def test_a_library_that_glibc_keeps_mapped_does_not_come_back(tmp_path):
    text = """#include <string>
        inline int& count() { static int n; return n; }
        extern "C" int version() { thread_local std::string s(99, 'x'); return N + count()++ + s[0] - 'x'; }"""
    source, path = write(tmp_path / "a.cu", text), tmp_path / "a.so"
    files = [build_here(source, tmp_path / f"{n}.so", f"-DN={n}") for n in (10, 20)]
    lib = kp.load(shutil.copy(files[0], path))
    for turn in range(6):
        shutil.copy(files[turn % 2], path)
        lib.reload()
        assert lib.version() == 10 * (1 + turn % 2)


def test_the_path_stays_what_it_was_and_bytes_have_none(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    lib = kp.load(path.name)
    monkeypatch.chdir("/")
    write(path, built(2))
    lib.reload()
    assert results(lambda out: lib.answer(out, 0, threads=1))[0] == 2
    with pytest.raises(kp.ArgumentError, match="loaded from memory"):
        kp.load(data=built(1)).reload()
    lib.close()
    with pytest.raises(kp.LibraryError, match="closed"):
        lib.reload()
