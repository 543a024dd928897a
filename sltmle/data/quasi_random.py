"""Draws made from scrambled Sobol' points, whose averages settle far sooner than random ones."""

import warnings
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sltmle.arrays import Mask, Vector
from sltmle.errors import InputError
from sltmle.expressions.distributions import DISTRIBUTIONS
from sltmle.expressions.evaluate import Sampler
from sltmle.expressions.functions import Numbers, pnorm, qnorm
from sltmle.expressions.tree import Draw, Node, Number, children

MAX_DRAWS = 5000

_BITS = 30
_SLOW = 100
#: Normal scores that span every point of `_BITS` bits.
_SCORES = np.linspace(-6.2, 6.2, 2**14 + 1)


class QuasiRandom:
    """One scrambled sequence, with a dimension for each draw."""

    def __init__(self, draws: Sequence[Draw], seed: int) -> None:
        from scipy.stats.qmc import Sobol

        if len(draws) > MAX_DRAWS:
            raise InputError(f"the truth can average over {MAX_DRAWS:,} draws", ("variables",))
        self._dimension = {draw: dimension for dimension, draw in enumerate(draws)}
        self._engine = Sobol(len(draws), bits=_BITS, rng=seed)

    def next_sampler(self, n: int) -> Sampler:
        """Draws for the next n points. Asked twice for one draw, it uses the same uniforms."""
        with warnings.catch_warnings():
            # The caller keeps the balance: it averages over blocks whose length is a power of 2.
            warnings.filterwarnings("ignore", "The balance properties")
            points = self._engine.random(n).T

        def sample(draw: Draw, parameters: list[Numbers], rows: Mask | None) -> Numbers:
            # Half a step keeps the points off 0, where quantiles are infinite.
            uniforms = points[self._dimension[draw]] + 2.0 ** -(_BITS + 1)
            if rows is not None:
                uniforms = uniforms[rows]
            if _is_tabulated(draw) and rows is None:
                table = _quantiles(draw.distribution, *map(float, parameters))
                return np.interp(qnorm(uniforms), _SCORES, table)
            return DISTRIBUTIONS[draw.distribution].quantile(uniforms, *parameters)

        return sample


def cost(node: Node) -> int:
    """About the time that a tree takes for a point, in additions. A clock would not repeat."""
    own = 1
    if isinstance(node, Draw):
        own = 10 + (50 if _is_tabulated(node) else DISTRIBUTIONS[node.distribution].cost)
    elif len(children(node)) in (1, 2):
        own = 3
    return own + sum(map(cost, children(node)))


def _is_tabulated(draw: Draw) -> bool:
    distribution = DISTRIBUTIONS[draw.distribution]
    constant = all(isinstance(argument, Number) for argument in draw.arguments)
    return constant and distribution.cost > _SLOW and not distribution.discrete


@lru_cache(maxsize=128)
def _quantiles(distribution: str, *parameters: float) -> Vector:
    return np.asarray(DISTRIBUTIONS[distribution].quantile(pnorm(_SCORES), *parameters))
