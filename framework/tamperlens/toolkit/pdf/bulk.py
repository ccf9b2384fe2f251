"""Calls one PDFium function for thousands of objects or characters, and gathers the answers in an array.

The typed wrappers of pypdfium2 spend most of their time on making Python objects. Here a handle is a plain address.
"""

from collections.abc import Iterable, Sequence
from ctypes import CFUNCTYPE, Structure, _Pointer, byref, c_ulong, c_void_p, cast, create_string_buffer
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from pypdfium2 import raw

SHORT_TEXT_BYTES = 32

Argument = int | Sequence[int]
"""One value for all the calls, or one for each."""


def address(handle: Any) -> int:
    return cast(handle, c_void_p).value or 0


@cache
def function(name: str) -> Any:
    """The PDFium function of this name, with addresses in place of typed pointers."""
    typed = getattr(raw, name)
    result, *arguments = (
        c_void_p if kind and issubclass(kind, _Pointer | Structure) else kind
        for kind in (typed.restype, *typed.argtypes)
    )
    return cast(typed, CFUNCTYPE(result, *arguments))


def returned(name: str, *arguments: Argument) -> np.ndarray:
    """What the function returns from each call, as integers. A null handle is 0."""
    return np.array([value or 0 for value in map(function(name), *_columns(arguments))], np.int64)


def written(name: str, *arguments: Argument, dtype: DTypeLike, values: int, as_struct: bool = False) -> np.ndarray:
    """What each call writes through its last arguments, calls × `values`, and 0 where a call fails.

    Args:
        as_struct: The function takes one pointer to all the values, and not one to each.
    """
    calls = next(len(argument) for argument in arguments if not isinstance(argument, int))
    out = np.zeros((calls, values), dtype)
    start, row = out.ctypes.data, values * out.itemsize
    pointers = [range(start + at * out.itemsize, start + calls * row, row) for at in range(1 if as_struct else values)]
    list(map(function(name), *_columns(arguments), *pointers))
    return np.nan_to_num(out, posinf=0, neginf=0)


def text_from(name: str, *arguments: int | bytes) -> str:
    """The UTF-16 text that one call writes into the buffer that follows these arguments."""
    buffer = create_string_buffer(function(name)(*arguments, None, 0))
    function(name)(*arguments, buffer, len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def marks_of(handles: Sequence[int]) -> dict[int, int]:
    """The stretches of marked content in which these objects lie, each with one of the objects."""
    counts, mark = map(function("FPDFPageObj_CountMarks"), handles), function("FPDFPageObj_GetMark")
    return {mark(handle, at): handle for handle, count in zip(handles, counts, strict=True) for at in range(count)}


def mark_text(name: str, *arguments: int | bytes) -> str:
    """The same as `text_from` for a mark's functions, which tell the length in another way. "" for a long text."""
    buffer = create_string_buffer(SHORT_TEXT_BYTES)
    function(name)(*arguments, buffer, len(buffer), byref(c_ulong()))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _columns(arguments: Iterable[Argument]) -> list[Iterable[int]]:
    return [repeat(argument) if isinstance(argument, int) else argument for argument in arguments]
