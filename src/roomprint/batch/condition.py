"""A condition on rows, such as `c50_broadband_db > 30 and snr_db > 25`. It is parsed, and never run as code.

As in SQL, a comparison with null is unknown, and so is its negation. A row is kept where the whole is true.
"""

import ast
import difflib
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args

from roomprint.batch.formats import Schema
from roomprint.corpora.item import MISSING, Item, column_key
from roomprint.errors import RoomprintError, UsageError
from roomprint.estimation.result import FLAGS
from roomprint.rows import Status

MAX_LENGTH = 10_000
CONSTANTS = {"null": None, "true": True, "false": False}
WORDS = {"flags": FLAGS, "status": get_args(Status)}
ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}

# Gives a value from a row's flat record and its item.
Term = Callable[[Mapping[str, Any], Item], Any]
NUMBER, TEXT, LIST, NULL = "a number", "text", "a list", "null"
CELL = "a manifest's cell"  # which is a number or text, as its use requires


class Condition:
    """Names are the keys of a row as CSV spreads them, and then `columns` of the manifest.

    A column with a key's name is `input_NAME`, as where it is copied into a row.
    """

    def __init__(self, text: str, schema: Schema, columns: Collection[str] = ()) -> None:
        self._text, self._schema = text, schema
        self._kinds = _kinds(schema)
        self._columns = {"input_" * (name in self._kinds) + name: name for name in columns}
        self._columns |= {name: name for name in columns}
        try:
            self._test = self._truth(ast.parse(text.strip()[: MAX_LENGTH + 1], mode="eval").body)
        except UsageError:
            raise
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._refusal(
                "it cannot be read; write it like \"snr_db > 25 and status == 'ok'\""
            ) from None
        if len(text) > MAX_LENGTH:
            raise self._refusal(f"it is longer than {MAX_LENGTH:,} characters")

    def __call__(self, row: Any, item: Item) -> bool:
        return self._test(self._schema.flat(self._schema.values(row)), item) is True

    def _refusal(self, cause: str) -> UsageError:
        return UsageError(f"the condition {self._text[:200]!r}: {cause}")

    def _truth(self, node: ast.expr) -> Term:
        """A term that gives True, False, or None for unknown."""
        match node:
            case ast.BoolOp(op, values):
                return _joined([self._truth(value) for value in values], decisive=isinstance(op, ast.Or))
            case ast.UnaryOp(ast.Not(), operand):
                return _applied(operator.not_, self._truth(operand))
            case ast.Compare(left, ops, rights):
                return _joined(list(map(self._compared, [left, *rights], ops, rights)), decisive=False)
        raise self._refusal(f"{ast.unparse(node)} is no comparison; join comparisons by and, or, not")

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Term:
        self._check_spelling(left, right)
        self._check_spelling(right, left)
        if isinstance(op, ast.In | ast.NotIn):
            found = self._contained(left, right)
            return found if isinstance(op, ast.In) else _applied(operator.not_, found)
        kinds = {self._kind(left), self._kind(right)}
        if NULL in kinds and isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            other = right if self._kind(left) == NULL else left
            term, is_wanted = self._term(other, self._kind(other)), isinstance(op, ast.Eq | ast.Is)
            return lambda record, item: (term(record, item) is None) == is_wanted
        if type(op) not in COMPARISONS:
            raise self._refusal("`is` goes with null only; use ==")
        is_ordering = not isinstance(op, ast.Eq | ast.NotEq)
        kind = NUMBER if NUMBER in kinds or (is_ordering and TEXT not in kinds) else TEXT
        return _applied(COMPARISONS[type(op)], self._term(left, kind), self._term(right, kind))

    def _check_spelling(self, key: ast.expr, word: ast.expr) -> None:
        """A misspelt flag is in no row, so `not in` would let every row through."""
        match key, word:
            case ast.Name(name), ast.Constant(str(text)) if name in WORDS and text not in WORDS[name]:
                raise self._refusal(f"{name} never holds {text!r}, only {', '.join(WORDS[name])}")

    def _contained(self, member: ast.expr, whole: ast.expr) -> Term:
        if isinstance(whole, ast.List | ast.Tuple | ast.Set):
            return _joined([self._compared(member, ast.Eq(), one) for one in whole.elts], decisive=True)
        kind = LIST if self._kind(whole) == LIST else TEXT
        return _applied(operator.contains, self._term(whole, kind), self._term(member, TEXT))

    def _kind(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name) if name in self._kinds:
                return self._kinds[name]
            case ast.Name(name) if column_key(name) in self._columns:
                return CELL
            case ast.Name(name) if name not in CONSTANTS:
                near = difflib.get_close_matches(name, {*self._kinds, *self._columns}, 3)
                hint = f"did you mean {' or '.join(near)}?" if near else "text needs quotation marks"
                raise self._refusal(f"there is no key or column {name}; {hint}")
            case ast.Name("null") | ast.Constant(None):
                return NULL
            case ast.Name() | ast.Constant(str() | bool()):
                return TEXT
            case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub()):
                return NUMBER
            case ast.BinOp(op=op) if type(op) in ARITHMETIC:
                return NUMBER
        raise self._refusal(
            f"{ast.unparse(node)} is not a key, a number, text or a sum; join parts by and, or"
        )

    def _term(self, node: ast.expr, kind: str) -> Term:
        """A term whose value is of this kind, or None."""
        own = self._kind(node)
        if own not in (kind, CELL):
            raise self._refusal(f"{ast.unparse(node)} is {own}, where {kind} is needed")
        match node:
            case ast.Name(name) if own == CELL:
                column = self._columns[column_key(name)]
                return lambda _, item: _cell(item, column, kind)
            case ast.Name(name) if name in self._kinds:
                return lambda record, _: record[name]
            case ast.UnaryOp(_, operand):
                return _applied(operator.neg, self._term(operand, NUMBER))
            case ast.BinOp(left, op, right):
                return _applied(ARITHMETIC[type(op)], self._term(left, NUMBER), self._term(right, NUMBER))
        value = CONSTANTS[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)
        constant = str(value).lower() if isinstance(value, bool) else value  # as a cell of JSON reads
        return lambda _record, _item: constant


def _kinds(schema: Schema) -> dict[str, str]:
    """The kind of each flat key. A head may give numbers or classes, and says which in its blank value."""
    kinds = {}
    for name in schema.flat(schema.values(schema.blank)):
        hint = schema.hints.get(name)
        parts = {hint, *get_args(hint)}
        if name == "flags":
            kinds[name] = LIST
        elif hint is None:
            kinds[name] = TEXT if name in schema.text_entries else NUMBER
        elif parts & {int, float}:
            kinds[name] = NUMBER
        elif str in parts or any(isinstance(part, str) for part in parts):
            kinds[name] = TEXT
    return kinds


def _cell(item: Item, column: str, kind: str) -> str | float | None:
    text = item.text(column)
    if kind != NUMBER:
        return text.lower() if text in ("True", "TRUE", "False", "FALSE") else text
    try:
        return None if (text or "").lower() in MISSING else item.number(column)
    except RoomprintError as error:
        raise RoomprintError(f"{error}, for the condition compares it with one") from None


def _applied(function: Callable[..., Any], *terms: Term) -> Term:
    def term(record: Mapping[str, Any], item: Item) -> Any:
        values = [one(record, item) for one in terms]
        try:
            return None if None in values else function(*values)
        except ArithmeticError:
            return None

    return term


def _joined(terms: list[Term], *, decisive: bool) -> Term:
    """`or` where True is decisive, and `and` where False is."""

    def term(record: Mapping[str, Any], item: Item) -> bool | None:
        values = [one(record, item) for one in terms]
        return decisive if decisive in values else None if None in values else not decisive

    return term
