"""The types of buffers' elements."""

from __future__ import annotations

import functools
import importlib
import json
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import ArgumentError
from ._owner import pickled_as

if TYPE_CHECKING:
    import numpy as np

_FLOAT8_KINDS = ("float8_e4m3", "float8_e5m2")
_BUILT_IN_KINDS = ("bool", "int", "uint", "float", "bfloat", "complex", *_FLOAT8_KINDS)
_ADDRESS_KINDS = ("pointer", "texture", "surface")
_FAMILIES = {"bhilqn": "int", "BHILQN": "uint", "efd": "float"}


def _numpy_form(description: dict[str, Any]) -> Any:  # noqa: ANN401
    kind, size = description["kind"], description["size"]
    if kind == "struct":
        members = description.get("members", [])
        return {
            "names": [member["name"] for member in members],
            "formats": [_numpy_form(member["type"]) for member in members],
            "offsets": [member["offset"] for member in members],
            "itemsize": size,
        }
    if kind == "array":
        return (_numpy_form(description["element"]), (size // description["element"]["size"],))
    if kind == "enum":
        return _numpy_form(description["element"])
    if kind in ("bfloat", *_FLOAT8_KINDS):
        try:
            importlib.import_module("ml_dtypes")  # which teaches NumPy the name
        except ImportError:
            raise ArgumentError(
                f"NumPy has no {description['name']}. Install ml_dtypes, or use tolist() or tobytes()."
            ) from None
    return (
        "uint64"
        if kind in _ADDRESS_KINDS
        else f"V{size}"
        if kind == "opaque"
        else description["name"]
    )


def _name_of(dtype: object) -> str:
    return dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")


class _Name(str):
    """A dtype's name, which equals NumPy's and PyTorch's objects for that dtype too."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return str(self) == (str(other) if isinstance(other, str) else _name_of(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class DType:
    """One of a library's types, such as `lib.types["Body"]`. Use it as a buffer's dtype."""

    def __init__(self, description: dict[str, Any]) -> None:
        self._description = description
        self._code: int = description["dtype"]
        self._built_in = description["kind"] in _BUILT_IN_KINDS
        self._is_number = self._built_in and description["kind"] != "complex"
        self.name: str = description["name"]
        self.itemsize: int = description["size"]
        self._public_form: str | DType = _Name(self.name) if self._built_in else self

    def numpy(self) -> np.dtype[Any]:
        """Return the NumPy dtype of the same layout."""
        import numpy  # noqa: PLC0415 - optional, and slow to import

        result: np.dtype[Any] = numpy.dtype(_numpy_form(self._description))
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        description = json.dumps(self._description)
        unpickle_dtype(description)  # which refuses one that holds an address
        return unpickle_dtype, (description,)

    def __repr__(self) -> str:
        return f"<kernport.DType {self.name}>"

    def __str__(self) -> str:
        return self.name


_by_code: dict[int, DType] = {}


def of_code(code: int) -> DType:
    """Return the one object for a kp_dtype, also to threads that ask for it at once."""
    if code not in _by_code:
        _by_code.setdefault(code, DType(json.loads(_native.dtype_describe(code))))
    return _by_code[code]


@functools.cache
def of_name(name: str) -> DType:
    """Return the one object for a name."""
    return of_code(_native.dtype_find(_native.c_text(name)))


def resolve(dtype: object) -> DType:
    """Take a DType, a name, or NumPy's or PyTorch's dtype or scalar type."""
    return dtype if isinstance(dtype, DType) else of_name(_name_of(dtype))


def _define(description: dict[str, Any]) -> DType:
    return of_code(_native.dtype_define(json.dumps(description).encode()))


@functools.cache
def _unknown(name: str, size: int) -> DType:
    """Stand for elements that Kernport has no dtype for, which the loader then names."""
    return _define({"kind": "unknown", "name": name, "size": max(size, 1)})


def _description_of(dtype: np.dtype[Any]) -> dict[str, Any]:
    whole = {"name": "record", "size": dtype.itemsize}
    if dtype.fields:
        members = [
            {"name": name, "type": _description_of(dtype[name]), "offset": dtype.fields[name][1]}
            for name in dtype.names or ()
        ]
        return {**whole, "kind": "struct", "members": members}
    if dtype.subdtype:
        inner = _description_of(dtype.subdtype[0])
        for extent in reversed(dtype.subdtype[1]):
            inner = {"kind": "array", "name": "", "size": extent * inner["size"], "element": inner}
        return inner
    if dtype.name.startswith("void"):
        return {**whole, "kind": "opaque"}
    return of_name(str(dtype))._description


@functools.cache
def of_numpy(dtype: np.dtype[Any]) -> DType:
    """Return the type of a NumPy array's elements."""
    try:
        return _define(_description_of(dtype))
    except ArgumentError:
        return _unknown(str(dtype), dtype.itemsize)


def of_view(view: memoryview) -> DType:
    """Return the type of a memoryview's elements."""
    code = view.format.lstrip("@=<")
    if named := {"?": "bool", "Zf": "complex64", "Zd": "complex128"}.get(code):
        return of_name(named)
    for codes, family in _FAMILIES.items():
        if len(code) == 1 and code in codes:
            return of_name(f"{family}{8 * view.itemsize}")
    return _unknown(f"the format {view.format}", view.itemsize)


@pickled_as("dtype")
def unpickle_dtype(description: str) -> DType:
    """Return the type that kp_dtype_describe described."""
    return of_code(_native.dtype_define(description.encode()))
