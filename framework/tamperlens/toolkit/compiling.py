"""Compiles numeric loops with Numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[F], F]:
    """`numba.njit` with these options, which caches the machine code on disk wherever it can."""

    def decorate(function: F) -> F:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Numba finds no folder to write in: a read-only install with no home.
            return numba.njit(**options)(function)

    return decorate
