"""Kernel libraries, and loading them."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

from . import _native
from ._buffer import Buffer
from ._dtype import DType, of_code
from ._errors import ArgumentError, NotFoundError
from ._kernel import Kernel
from ._native import c_text
from ._owner import Owner

T = TypeVar("T")
Path = str | os.PathLike[str] | os.PathLike[bytes]
Data = bytes | bytearray | memoryview

# With the members below, these are all the names that the short form will ever yield to.
_RESERVED = frozenset({"reload"})


def _refuse_clash(name: str) -> NoReturn:
    raise ArgumentError(f'{name} is a member of Library. For a kernel, use lib["{name}"].')


class _Names(list[str]):
    def __call__(self, *_: object, **__: object) -> NoReturn:
        _refuse_clash("kernels")


class _Info(dict[str, Any]):
    def __call__(self, *_: object, **__: object) -> NoReturn:
        _refuse_clash("info")


class _Members(Mapping[str, T]):
    """A library's types or variables, each found when it is asked for."""

    def __init__(self, library: Library, member: str, find: Callable[[bytes], T]) -> None:
        self._library, self._member, self._find = library, member, find

    def __getitem__(self, name: str) -> T:
        return self._find(c_text(name))

    def __iter__(self) -> Iterator[str]:
        return map(str, self._library.info[self._member])

    def __len__(self) -> int:
        return len(self._library.info[self._member])

    def __call__(self, *_: object, **__: object) -> NoReturn:
        _refuse_clash(self._member)

    def __repr__(self) -> str:
        return f"<{self._member} {list(self)}>"


class Library(Owner):
    """The kernels of a file: `lib["ns::scale<float>"]`, or `lib.vadd` for short."""

    def __init__(self, handle: int, label: str) -> None:
        super().__init__(handle, _native.library_release)
        self.__label = label
        self.__found: dict[str, Kernel] = {}

    @property
    def kernels(self) -> list[str]:
        """The names of its kernels."""
        return _Names(_native.library_kernel_names(self._handle).splitlines())

    @property
    def info(self) -> dict[str, Any]:
        """Its path, targets, architectures and kernels, as `kernport inspect --json` has them."""
        return _Info(json.loads(_native.library_describe(self._handle)))

    @property
    def types(self) -> Mapping[str, DType]:
        """The structs, enums and vectors that its kernels and variables use, by name."""
        return _Members(
            self, "types", lambda name: of_code(_native.library_dtype(self._handle, name))
        )

    @property
    def globals(self) -> Mapping[str, Buffer]:
        """Its __device__ and __constant__ variables, as buffers."""
        return _Members(
            self, "globals", lambda name: Buffer._of(_native.library_global(self._handle, name))
        )

    def close(self, *arguments: object, **options: object) -> None:
        """Wait for its queued work, and unload it. Using it or its kernels is then an error."""
        if arguments or options:
            _refuse_clash("close")
        _native.library_close(self._handle)

    def __getitem__(self, name: str) -> Kernel:
        encoded = c_text(name)
        if name not in self.__found:
            self.__found[name] = Kernel(_native.kernel_find(self._handle, encoded))
        return self.__found[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        if name in _RESERVED:
            raise NotFoundError(f'the name {name} is reserved. For a kernel, use lib["{name}"].')
        kernel = self[name]
        setattr(self, name, kernel)
        return kernel

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernels)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.kernels)})

    def __enter__(self) -> Library:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<kernport.Library {self.__label}>"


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
    pairs = [
        c_text(text)
        for name, value in options.items()
        for item in _option_values(name, value)
        for text in (name, item)
    ]
    return (ctypes.c_char_p * len(pairs))(*pairs), len(pairs) // 2


def load(
    path: Path | Iterable[Path] | Data | None = None,
    *,
    data: Data | str | None = None,
    **options: object,
) -> Library:
    """Load a kernel library or a code image, or build .cu files through the cache.

    A code image is PTX, a cubin, a fatbin or a plain `nvcc -shared` library. Give one that is in
    memory as `data`, or as bytes. Its one option is `signatures`, for the types that it lacks.

    The build options are `defines` (a dict, or strings such as "N=4"), `include_dirs`,
    `libraries`, `arch`, `instantiate`, `export`, `target` and `flags`.
    Each option takes one value or a list.
    """
    if (path is None) == (data is None):
        raise ArgumentError("load needs either a path or data")
    if isinstance(path, (bytes, bytearray, memoryview)):
        data = path
    if data is not None:
        if not isinstance(data, (str, bytes, bytearray, memoryview)):
            raise ArgumentError(f"data needs bytes or text, got a {type(data).__name__}")
        image = os.fsencode(data) if isinstance(data, str) else bytes(data)
        return Library(_native.library_load_data(image, len(image), *_c_options(options)), "<data>")
    paths = [c_text(item) for item in _several(path)]
    files = (ctypes.c_char_p * len(paths))(*paths)
    handle = _native.library_load(files, len(paths), *_c_options(options))
    return Library(handle, ", ".join(map(os.fsdecode, paths)))


def compile(source: str, **options: object) -> Library:
    """Build CUDA source that is given as text, through the cache. It takes load's build options."""
    if not isinstance(source, (str, bytes)):
        raise ArgumentError(f"compile needs the source's text, got {source!r}. Files go to load.")
    return Library(_native.library_compile(c_text(source), *_c_options(options)), "<source>")
