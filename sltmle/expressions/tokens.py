"""Cutting an expression's text into numbers, names, quoted text and symbols."""

import re
from typing import NamedTuple

from sltmle.errors import InputError
from sltmle.expressions.tree import PLAIN_NAME

MAX_LENGTH = 20_000

_TOKEN = re.compile(
    rf"""
      (?P<space>\s+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    | (?P<name>{PLAIN_NAME}|`[^`]+`)
    | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<mistake><-|->|=<|=>|<>|//)
    | (?P<symbol>%%|%/%|%in%|\*\*|&&|\|\||[<>=!]=|[-+*/^<>=!&|:~(),])
    """,
    re.VERBOSE,
)
_SYNONYMS = {"**": "^", "&&": "&", "||": "|"}
_ADVICE = {
    "<-": "R reads it as an assignment; to compare with a negative number write '< -'",
    "->": "an expression assigns nothing",
    "=<": "write '<='",
    "=>": "write '>='",
    "<>": "write '!='",
    "//": "integer division is '%/%'",
    "%": "the operators with it are '%%', '%/%' and '%in%'",
    "$": "name a column by itself, without its data frame",
    "#": "put comments outside the expression",
    "\N{MINUS SIGN}": "type a plain '-'",
    "\N{EN DASH}": "type a plain '-'",
    "\N{MULTIPLICATION SIGN}": "write '*'",
    **dict.fromkeys("[]{}", "only round brackets are used"),
    **dict.fromkeys("\"'`", "this quote is never closed"),
    **dict.fromkeys("\u201c\u201d\u2018\u2019", "type plain quotes"),
}


class Token(NamedTuple):
    #: `number`, `name`, `text`, `symbol` or `end`.
    kind: str
    text: str
    start: int


def tokenize(text: str) -> list[Token]:
    """The tokens of `text`, with one of kind `end` after them."""
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"an expression may have {MAX_LENGTH:,} characters and this has {len(text):,}; "
            "split it over several variables"
        )
    tokens = []
    start = 0
    while start < len(text):
        found = _TOKEN.match(text, start)
        if found is None or found.lastgroup == "mistake":
            piece = found.group() if found else text[start]
            advice = f": {_ADVICE[piece]}" if piece in _ADVICE else ""
            raise mistake_at(text, start, f"unexpected {piece!r}{advice}")
        if found.lastgroup != "space":
            piece = found.group()
            tokens.append(Token(str(found.lastgroup), _SYNONYMS.get(piece, piece), start))
        start = found.end()
    return [*tokens, Token("end", "", len(text))]


def mistake_at(text: str, position: int, message: str) -> InputError:
    """An error that quotes the text round `position`."""
    start, stop = max(position - 20, 0), position + 20
    excerpt = "..." * (start > 0) + " ".join(text[start:stop].split()) + "..." * (stop < len(text))
    return InputError(f"{message} (character {position + 1}, in {excerpt!r})")
