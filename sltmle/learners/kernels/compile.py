"""The decorators that compile our loops. All release the GIL and divide by zero as NumPy does."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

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
    """A part of a kernel, which Python never calls and which makes no array of its own.

    It compiles sooner than a kernel, and passing arrays to it costs no reference counting.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def summing_step(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `step` that may add in any order, which lets a long sum use vector instructions."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, fastmath={"reassoc"})


def _compile(
    function: Callable[Arguments, Result], **options: object
) -> Callable[Arguments, Result]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast("Callable[Arguments, Result]", numba.njit(**options)(function))
