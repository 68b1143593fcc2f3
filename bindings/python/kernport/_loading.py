"""New libraries, from files, bytes or source text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._library import Contents, Library, OnLoad
from ._native import c_text, refusal

Path = str | os.PathLike[str] | os.PathLike[bytes]
Data = bytes | bytearray | memoryview


def _several(value: Any) -> list[Any]:  # noqa: ANN401
    single = isinstance(value, (str, bytes, os.PathLike)) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def _definition(name: str, value: object) -> str:
    if value is None:
        return name
    return f"{name}={int(value) if isinstance(value, bool) else value}"


def _option_values(name: str, value: object) -> list[Any]:
    if value is None:
        return []
    if name == "defines" and isinstance(value, Mapping):
        return [_definition(*item) for item in value.items()]
    return _several(value)


def _c_options(options: Mapping[str, object]) -> tuple[object, int]:
    pairs = _native.c_texts(
        text
        for name, value in options.items()
        for item in _option_values(name, value)
        for text in (name, item)
    )
    return pairs, len(pairs) // 2


def _check_on_load(on_load: object) -> None:
    if on_load is not None and not callable(on_load):
        raise refusal("kind", "on_load", "a function", repr(on_load))


def load(
    path: Path | Iterable[Path] | Data | None = None,
    *,
    data: Data | str | None = None,
    on_load: OnLoad | None = None,
    **options: object,
) -> Library:
    """Load a kernel library or a code image, or build .cu files through the cache.

    A code image is PTX, a cubin, a fatbin or a plain `nvcc -shared` library. Give one that is in
    memory as `data`, or as bytes. Its one option is `signatures`, for the types that it lacks.

    The build options are `defines` (a dict, or strings such as "N=4"), `include_dirs`,
    `libraries`, `arch`, `instantiate`, `export`, `target` and `flags`.
    Each option takes one value or a list.

    `on_load` is given the library now, and at each reload the new version before anything runs it.
    """
    _check_on_load(on_load)
    if (path is None) == (data is None):
        raise refusal("path or data")
    if isinstance(path, (bytes, bytearray, memoryview)):
        data = path
    if data is not None:
        if not isinstance(data, (str, bytes, bytearray, memoryview)):
            raise refusal("kind", "data", "bytes or text", f"a {type(data).__name__}")
        image = os.fsencode(data) if isinstance(data, str) else bytes(data)
        return Contents(
            _native.library_load_data(image, len(image), *_c_options(options)), "<data>", on_load
        ).start()
    paths = _native.c_texts(_several(path))
    handle = _native.library_load(paths, len(paths), *_c_options(options))
    return Contents(handle, ", ".join(map(os.fsdecode, paths)), on_load).start()


def compile(source: str, *, on_load: OnLoad | None = None, **options: object) -> Library:
    """Build CUDA source that is given as text, through the cache. It takes load's options."""
    _check_on_load(on_load)
    if not isinstance(source, (str, bytes)):
        raise refusal("source", repr(source))
    return Contents(
        _native.library_compile(c_text(source), *_c_options(options)), "<source>", on_load
    ).start()
