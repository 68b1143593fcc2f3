"""The types of buffers' elements."""

from __future__ import annotations

import functools
import json
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import ArgumentError

if TYPE_CHECKING:
    import numpy as np

_BUILT_IN_KINDS = ("bool", "int", "uint", "float", "bfloat", "complex")
_ADDRESS_KINDS = ("pointer", "texture", "surface")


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
    if kind == "bfloat":
        raise ArgumentError("NumPy has no bfloat16. Use tolist() or tobytes().")
    return (
        "uint64"
        if kind in _ADDRESS_KINDS
        else f"V{size}"
        if kind == "opaque"
        else description["name"]
    )


class DType:
    """One of a library's types, such as `lib.types["Body"]`. Use it as a buffer's dtype."""

    def __init__(self, description: dict[str, Any]) -> None:
        self._description = description
        self._code: int = description["dtype"]
        self._built_in = description["kind"] in _BUILT_IN_KINDS
        self._is_number = self._built_in and description["kind"] != "complex"
        self.name: str = description["name"]
        self.itemsize: int = description["size"]
        self._depth = 0  # how many sequences nest in one element
        while description["kind"] == "array":
            self._depth += 1
            description = description["element"]

    def numpy(self) -> np.dtype[Any]:
        """Return the NumPy dtype of the same layout."""
        import numpy  # noqa: PLC0415 - optional, and slow to import

        result: np.dtype[Any] = numpy.dtype(_numpy_form(self._description))
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        from . import _pickling  # noqa: PLC0415 - it makes these objects

        description = json.dumps(self._description)
        _pickling.dtype(description)  # which refuses one that holds an address
        return _pickling.dtype, (description,)

    def __repr__(self) -> str:
        return f"<kernport.DType {self.name}>"

    def __str__(self) -> str:
        return self.name


@functools.cache
def of_code(code: int) -> DType:
    """Return the one object for a kp_dtype."""
    return DType(json.loads(_native.dtype_describe(code)))


@functools.cache
def of_name(name: str) -> DType:
    """Return the one object for a name."""
    return of_code(_native.dtype_find(_native.c_text(name)))


def resolve(dtype: object) -> DType:
    """Take a DType, a name, a NumPy dtype or a NumPy scalar type."""
    if isinstance(dtype, DType):
        return dtype
    return of_name(dtype.__name__ if isinstance(dtype, type) else str(dtype))
