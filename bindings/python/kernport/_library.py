"""A kernel library."""

from __future__ import annotations

import ctypes
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

from . import _native
from ._buffer import Buffer
from ._dtype import DType, of_code
from ._errors import ArgumentError
from ._kernel import Kernel
from ._native import c_text
from ._owner import Owner, pickled_as

T = TypeVar("T")
OnLoad = Callable[["Library"], object]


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


class Contents(Owner):
    """The handle that a Library and its kernels share, so that one pickle loads it once."""

    __slots__ = ("label", "on_load")

    def __init__(self, handle: int, label: str, on_load: OnLoad | None) -> None:
        super().__init__(handle, _native.library_release)
        self.label, self.on_load = label, on_load

    def start(self) -> Library:
        """Return the library, once `on_load` has set it up."""
        library = Library(self)
        if self.on_load:
            self.on_load(library)
        return library

    def __reduce__(self) -> tuple[Any, ...]:
        size = _native.library_save(self._handle, ctypes.byref(data := ctypes.c_void_p()))
        return unpickle_contents, (ctypes.string_at(data, size), self.label, self.on_load)


class Library:
    """The kernels of a file: `lib["ns::scale<float>"]`, or `lib.vadd` for short.

    It pickles by content: the code that is loaded, with its variables as they start.
    """

    def __init__(self, contents: Contents) -> None:
        self.__contents = contents
        self._handle = contents._handle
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

    def reload(self, *arguments: object, **options: object) -> None:
        """Put what its files hold now in service, once `on_load` has set that up.

        Its kernels and bound launches then run the new code, and its variables start afresh. After
        an error, the old version is still in service.
        """
        if arguments or options:
            _refuse_clash("reload")
        own = self.__contents
        fresh = Contents(_native.library_load_again(self._handle), own.label, own.on_load).start()
        _native.library_reload(self._handle, fresh._handle)
        found, self.__found = self.__found, {}
        for name in list(found):
            if isinstance(vars(self).get(name), Kernel):
                vars(self).pop(name, None)

    def close(self, *arguments: object, **options: object) -> None:
        """Wait for its queued work, and unload it. Using it or its kernels is then an error."""
        if arguments or options:
            _refuse_clash("close")
        _native.library_close(self._handle)

    def __getitem__(self, name: str) -> Kernel:
        encoded = c_text(name)
        found = self.__found
        if name not in found:
            found[name] = Kernel(_native.kernel_find(self._handle, encoded), self.__contents, name)
        return found[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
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

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle_library, (self.__contents,)

    def __repr__(self) -> str:
        return f"<kernport.Library {self.__contents.label}>"


@pickled_as("contents")
def unpickle_contents(data: bytes, label: str, on_load: OnLoad | None) -> Contents:
    """Load what kp_library_save gave."""
    made = Contents(_native.library_load_data(data, len(data), None, 0), label, on_load)
    made.start()
    return made


@pickled_as("library")
def unpickle_library(own: Contents) -> Library:
    """Return the library of such contents."""
    return Library(own)
