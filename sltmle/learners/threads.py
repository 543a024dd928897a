"""Holding the numerical libraries to one thread each."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def one_thread(api: str | None = None) -> AbstractContextManager[object]:
    """Limit every loaded library, or only those of `api`: `blas` or `openmp`."""
    limit: AbstractContextManager[object] = _pools(len(sys.modules), api).limit(limits=1)
    return limit


@lru_cache(maxsize=3)
def _pools(modules_loaded: int, api: str | None) -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit, and only an import can add one."""
    pools = ThreadpoolController()
    return pools if api is None else pools.select(user_api=api)
