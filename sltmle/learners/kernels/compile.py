"""The decorators that compile our loops. All release the GIL and divide by zero as NumPy does."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import numba

from sltmle.learners.kernels.cache import KernelCache

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` at its first call, and keep the machine code for later runs."""
    compiled = _compile(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        vars(compiled)["_cache"] = KernelCache(function)
    return compiled


def step(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel, which Python never calls and which neither makes nor gives an array.

    It compiles sooner than a kernel, and passing arrays to it costs no reference counting.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def summing_step(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `step` that may add in any order, which lets a long sum use vector instructions."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, fastmath={"reassoc"})


def view(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A short part of a kernel that gives a slice of an array, which a `step` cannot."""
    return _compile(function, inline="always")


def _compile(
    function: Callable[Arguments, Result], **options: object
) -> Callable[Arguments, Result]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    jit: Callable[..., Callable[[object], Callable[Arguments, Result]]] = numba.njit
    return jit(**options)(function)
