"""Which variable really depends on which, once a scenario's parameters have their values."""

from collections.abc import Iterable, Mapping

import numpy as np

from sltmle.data.drawing import Variables
from sltmle.expressions.evaluate import Evaluation
from sltmle.expressions.tree import Call, Draw, Name, Node, Number, names_in, rewrite

#: The names that each variable reads, in the order drawn.
Parents = Mapping[str, tuple[str, ...]]


def simplify(variables: Variables) -> dict[str, Node]:
    """The same mechanism with constants worked out, so that `0 * U` no longer mentions U."""
    simple: dict[str, Node] = {}

    def fold(node: Node) -> Node:
        match node:
            case Name(name) if isinstance(simple.get(name), Number):
                return simple[name]
            case Call("ifelse", (Number(test), yes, no)):
                return yes if test else no
            case Call("*", factors) if Number(0) in factors:
                return Number(0.0)
            case Call("/", (Number(0), _)):
                return Number(0.0)
            case Draw("normal" | "logistic", (location, Number(0))):
                return location
            case Draw("bernoulli", (Number(0 | 1) as certain,)):
                return certain
            case Call(function, parts) if all(isinstance(part, Number) for part in parts):
                return node if function == "c" else Number(float(Evaluation({}).value(node)))
        return node

    with np.errstate(all="ignore"):
        for name, tree in variables.items():
            simple[name] = rewrite(tree, fold)
    return simple


def parents_of(variables: Variables) -> dict[str, tuple[str, ...]]:
    return {name: names_in(tree) for name, tree in variables.items()}


def ancestors(parents: Parents, names: Iterable[str]) -> set[str]:
    """`names` and all that they depend on."""
    found = set(names)
    for name in reversed(list(parents)):
        if name in found:
            found.update(parents[name])
    return found


def descendants(parents: Parents, names: Iterable[str]) -> set[str]:
    """`names` and all that depends on them."""
    found = set(names)
    for name, own in parents.items():
        if not found.isdisjoint(own):
            found.add(name)
    return found


def needed(variables: Variables, names: Iterable[str]) -> dict[str, Node]:
    """Those of `variables` that it takes to compute `names`, in order."""
    wanted = ancestors(parents_of(variables), names)
    return {name: tree for name, tree in variables.items() if name in wanted}
