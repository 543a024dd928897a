"""Checking what a config says of its variables: their names, their order and their roles."""

from collections.abc import Collection, Mapping, Sequence

from sltmle.data.plasmode import FileColumns
from sltmle.errors import InputError, under, unknown
from sltmle.expressions.kinds import Kind, kind_of
from sltmle.expressions.parse import Expression, parse
from sltmle.expressions.tree import LOGICALS, Name, Node, Number, rewrite

MAX_VARIABLES = 1000


def parse_variables(
    variables: Mapping[str, str], parameters: Collection[str], columns: Collection[str]
) -> dict[str, Expression]:
    """Each variable's expression, which may read only what exists by then."""
    if not 0 < len(variables) <= MAX_VARIABLES:
        raise InputError(f"give between 1 and {MAX_VARIABLES:,} variables", ("variables",))
    for name in parameters:
        with under("parameters", name):
            _check_new_name(name, (), columns)
    known = {*parameters, *columns}
    defined = known | set(variables)
    expressions = {}
    for name, text in variables.items():
        with under("variables", name):
            _check_new_name(name, parameters, columns)
            expressions[name] = parse(text, defined)
            for used in expressions[name].names:
                if used not in known:
                    raise InputError(_undefined(used, name, variables, known))
        known.add(name)
    return expressions


def bind(
    expressions: Mapping[str, Expression], parameters: Mapping[str, float], file: FileColumns
) -> tuple[dict[str, Node], dict[str, Kind]]:
    """The trees with the parameters' values put in, and the kind of every column."""

    def put_in(node: Node) -> Node:
        if isinstance(node, Name) and node.name in parameters:
            return Number(float(parameters[node.name]))
        return file.words_as_numbers(node)

    trees, kinds = {}, dict(file.kinds)
    for name, expression in expressions.items():
        with under("variables", name):
            trees[name] = rewrite(expression.tree, put_in)
            kinds[name] = kind_of(trees[name], kinds)
    return trees, kinds


def check_roles(
    order: Sequence[str], columns: Collection[str], treatment: str | None, outcome: str | None
) -> None:
    for role, name in (("treatment", treatment), ("outcome", outcome)):
        if name in columns:
            raise InputError(
                f"{name!r} is a column of the file, but the {role} must be drawn under "
                "`variables`, with a name of its own, for the truth to be known",
                (role,),
            )
        if name is not None and name not in order:
            raise InputError(unknown("variable", name, order), (role,))
    if treatment and outcome and order.index(outcome) <= order.index(treatment):
        raise InputError(
            f"the outcome {outcome} must be another variable than the treatment {treatment}, "
            "and be drawn after it",
            ("outcome",),
        )


def choose_covariates(
    given: Sequence[str] | None,
    order: Sequence[str],
    columns: Collection[str],
    treatment: str | None,
    outcome: str | None,
) -> tuple[str, ...]:
    """What the learners see: the file's columns by name, and then variables as they are drawn."""
    if given is None:
        if columns and treatment:
            raise InputError("with a file, list the columns that learners see in `covariates`")
        last = treatment or outcome
        return tuple(order[: order.index(last)] if last else order)
    available = [*sorted(columns), *order]
    for position, name in enumerate(given):
        with under("covariates", position):
            if name in (treatment, outcome):
                role = "treatment" if name == treatment else "outcome"
                raise InputError(f"{name} is the {role}, so it cannot be a covariate")
            if name not in available:
                raise InputError(unknown("variable", name, available))
            if name in given[:position]:
                raise InputError(f"{name} is listed twice")
    return tuple(name for name in available if name in given)


def _check_new_name(name: str, parameters: Collection[str], columns: Collection[str]) -> None:
    if name in columns:
        raise InputError(f"{name!r} is also a column of the file; choose another name")
    if name in parameters:
        raise InputError(f"{name!r} is also a parameter; choose another name")
    if name in LOGICALS or not name.strip() or "`" in name or not name.isprintable():
        raise InputError(f"{name!r} cannot be a name in an expression; choose another")


def _undefined(used: str, name: str, variables: Collection[str], known: Collection[str]) -> str:
    if used == name:
        return f"{name} is defined by itself; each step needs a name of its own"
    if used in variables:
        return f"{used} is used before it is drawn; move it above {name}"
    if used in ("T", "F", "True", "False", "true", "false"):
        return f"unknown variable {used!r}; the constants are TRUE and FALSE"
    if used in ("NA", "NaN", "Inf"):
        return f"{used} cannot be used: every variable must have a finite value in every row"
    return unknown("variable", used, sorted(known))
