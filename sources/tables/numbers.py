"""A column of text as numbers, whichever way its country writes them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import polars as pl

from sources.tables.cells import AmbiguousCellError, CellError, computed, is_missing, refuse_first, spread_sample
from sources.tables.date_forms import looks_like_date

DecimalMark = Literal[".", ","]
Replacements = Mapping[str, float | str]
"""A number stands for a whole cell, as 0.5 for "<1". A text also stands for a number's ending, as "e6" for "M"."""

_UNITS = "%$€£¥₹₩₽₿"
_SPACES = " \u00a0\u202f\u2009"
_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_INFINITE = "is infinite; mend the cell or empty it"
_BOUND = re.compile(r"([<>≤≥])=? *([0-9]+(?:[.,][0-9]+)?) ?%?")
_WITH_ENDING = re.compile(r"(.*[0-9])\s*([^0-9\s\"\\]{1,8})")
_MAGNITUDES = {"k": 3, "m": 6, "mn": 6, "mio": 6, "b": 9, "bn": 9, "mrd": 9, "万": 4, "亿": 8, "億": 8}


def _pattern(mark: DecimalMark) -> str:
    """A number with this decimal mark, in the syntax that Python and polars share."""
    gap = f"[{_OTHER[mark]}'’{_SPACES}]"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+{lakhs})"
    digits = f"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    unit, pad = f"[{_UNITS}]", f"[{_SPACES}]*"
    amount = f"(?:{unit}{pad}{digits}|{digits}(?:{pad}{unit})?)"
    signed = rf"[-+−]?{amount}|{unit}{pad}[-+−]{digits}|{amount}-|\({amount}\)|{unit}{pad}\({digits}\)"
    return rf"^\s*(?:{signed})\s*$"


_PATTERNS: dict[DecimalMark, str] = {mark: _pattern(mark) for mark in _OTHER}
_ANY_NUMBER = re.compile("|".join(_PATTERNS.values()))


def looks_like_number(cell: str) -> bool:
    return _ANY_NUMBER.match(cell) is not None


def has_decimal_comma(cell: str) -> bool:
    return "," in cell and looks_like_number(cell) and not re.match(_PATTERNS["."], cell)


def evident_mark(text: pl.Series) -> DecimalMark | None:
    """The decimal mark of most of the cells that can be read in one way only."""
    point, comma = (text.str.contains(pattern) for pattern in _PATTERNS.values())
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    if lead == 0:
        return None
    return "." if lead > 0 else ","


def parse_numbers(
    cells: pl.Series,
    *,
    decimal: DecimalMark | None = None,
    missing: Sequence[float | str] = (),
    replacements: Replacements | None = None,
    point_is_usual: bool = True,
    mark_elsewhere: Callable[[], DecimalMark | None] = lambda: None,
) -> pl.Series:
    """Finite floats, null where there is no value.

    "1.234" and "1,234" are settled by `decimal`, else by the column's other cells, else by `mark_elsewhere`.
    Where `point_is_usual`, as in a comma-separated file, a column of plain numbers is taken as it stands.
    """
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        values = cells.cast(pl.Float64)
    else:
        text = cells.cast(pl.String)
        if words := [code.strip() for code in missing if isinstance(code, str)]:
            text = text.set(text.str.strip_chars().is_in(words).fill_null(False), None)
        text, stand_ins = _replaced(text, replacements) if replacements else (text, None)
        plain = _plain(text) if decimal == "." or (decimal is None and point_is_usual) else None
        values = _dressed(text, decimal or _decide_mark(text, mark_elsewhere)) if plain is None else plain
        if stand_ins is not None:
            values = values.fill_null(stand_ins)
    if codes := [float(code) for code in missing if not isinstance(code, str)]:
        values = values.set(values.is_in(codes).fill_null(False), None)
    if math.isfinite(values.sum()):  # far cheaper than the two steps below, for each of thousands of columns
        return values
    refuse_first(values.is_infinite(), _INFINITE)
    return values.fill_nan(None)


def _replaced(text: pl.Series, replacements: Replacements) -> tuple[pl.Series, pl.Series]:
    """The text with its endings replaced, and apart from it the numbers that stand for whole cells."""
    text = text.str.strip_chars()
    numbers = {old.strip(): new for old, new in replacements.items() if not isinstance(new, str)}
    stand_ins = text.replace_strict(numbers, default=None, return_dtype=pl.Float64)
    cell = pl.first()
    for old, new in replacements.items():
        if isinstance(new, str):
            # An ending begins after the last digit, so that "0" = "" takes nothing from 10.
            before = "^()" if old.strip()[0].isdigit() else r"(^|[0-9])\s*"
            cell = cell.str.replace(f"{before}{pl.escape_regex(old.strip())}$", "${1}" + new.replace("$", "$$"))
    return computed(text.set(stand_ins.is_not_null(), None), cell), stand_ins


def _plain(text: pl.Series) -> pl.Series | None:
    """The usual case, in one pass: bare numbers and marks for no value."""
    for part in (text.head(50), text):
        values = computed(part, pl.first().cast(pl.Float64, strict=False))
        if values.null_count() > part.null_count() and not is_missing(part.filter(values.is_null()).unique()).all():
            return None
    return values


def _decide_mark(text: pl.Series, mark_elsewhere: Callable[[], DecimalMark | None]) -> DecimalMark:
    if mark := evident_mark(spread_sample(text, 200)) or evident_mark(text):
        return mark
    either_way = text.str.contains("[0-9][.,][0-9]") & text.str.contains(_ANY_NUMBER.pattern)
    if not either_way.any():
        return "."
    if mark := mark_elsewhere():
        return mark
    raise AmbiguousCellError(
        either_way.arg_true()[0], 'could have decimals or thousands; set decimal = "." or decimal = "," to say which'
    )


def _dressed(text: pl.Series, mark: DecimalMark) -> pl.Series:
    cell = pl.first()
    is_number = computed(text, cell.str.contains(_PATTERNS[mark]))
    if not is_number.all():
        others = (~is_number).arg_true()
        faulty = others.filter(~is_missing(text.gather(others)))
        if len(faulty):
            cell_is_value = looks_like_a_value(text[faulty[0]].strip()) and not looks_like_number(text[faulty[0]])
            kind = AmbiguousCellError if cell_is_value else CellError
            raise kind(faulty[0], _fault(text.gather(faulty), mark))
        text = text.set(~is_number.fill_null(True), None)

    # Taking out only what a sample shows is several times quicker than the general rule, which gets the rest.
    # A point between thousands would pass for a decimal one, so it always goes.
    seen = set("".join(spread_sample(text))) | ({"."} if mark == "," else set())
    bare = cell
    for symbol in sorted(seen & set(f"{_UNITS}{_SPACES}'’{_OTHER[mark]}")):
        bare = bare.str.replace_all(symbol, "", literal=True)
    if mark == ",":
        bare = bare.str.replace(",", ".", literal=True)
    values = computed(text, bare.cast(pl.Float64, strict=False))
    rest = (values.is_null() & text.is_not_null()).arg_true()
    if len(rest):
        size = cell.str.replace_all(rf"^[^0-9{mark}]+|[^0-9eE{mark}+-]|-\s*$", "").str.replace(",", ".", literal=True)
        sign = pl.when(cell.str.contains(r"(?:^|[^eE])[-−(]|^\(")).then(-1.0).otherwise(1.0)
        values = values.scatter(rest, computed(text.gather(rest), sign * size.cast(pl.Float64)))
    if len(rest) or seen & set(_UNITS):
        _refuse_mixed_units(text, values)
    return values


def _fault(faulty: pl.Series, mark: DecimalMark) -> str:
    """Of the first of these cells. `missing` is advised only for words: it would drop the values that "<1" holds."""
    cell, *others = faulty.str.strip_chars().unique(maintain_order=True).head(10_000)
    if cell.lstrip("+-").lower() in ("inf", "infinity"):
        return _INFINITE
    if looks_like_number(cell):
        return f"does not fit the decimal mark {mark!r} of its column; mend the cell, or set decimal"
    if looks_like_date(cell):
        return "is a date and not a number; mend it, or name the column of values"
    if bound := _BOUND.fullmatch(cell):
        value = float(bound[2].replace(",", ".")) / (2 if bound[1] in "<≤" else 1)
        return f'is a bound; say which number stands for it, as in replace = {{ "{cell}" = {value:g} }}'
    if ending := _ending(cell):
        endings = sorted({ending, *filter(None, map(_ending, others))})
        powers = [f'"{each}" = "e{_MAGNITUDES[each.lower()]}"' for each in endings if each.lower() in _MAGNITUDES]
        if ending.lower() in _MAGNITUDES:
            return f"ends in a magnitude; say what each means, as in replace = {{ {', '.join(powers)} }}"
        return f'is not a number; mend it, or if its ending does not alter it set replace = {{ "{ending}" = "" }}'
    if any(map(str.isdigit, cell)):
        return 'is not a number; mend it, or say which it stands for, as in replace = { "..." = 1.5 }'
    return (
        'is not a number; mend it, or list it in missing = ["..."] if it stands for no value, '
        'or in replace = { "..." = 0 } if for a small one'
    )


def _ending(cell: str) -> str | None:
    match = _WITH_ENDING.fullmatch(cell)
    return match[2] if match and looks_like_number(match[1]) else None


def looks_like_a_value(cell: str) -> bool:
    """A number, or one that `replace` could make of it."""
    return looks_like_number(cell) or _BOUND.fullmatch(cell) is not None or (_ending(cell) or "").lower() in _MAGNITUDES


def _refuse_mixed_units(text: pl.Series, values: pl.Series) -> None:
    first = text.filter(computed(text, pl.first().str.contains(f"[{_UNITS}]"))).first()
    if first is None:
        return
    unit = next(symbol for symbol in str(first) if symbol in _UNITS)
    # A bare 0.05 beside 5% may be either size, whereas a bare 5 beside $5 is 5.
    if unit == "%":
        differs = ~text.str.contains("%", literal=True) & (values != 0)
    else:
        differs = computed(text, pl.first().str.contains(f"[{_UNITS.replace(unit, '')}]"))
    refuse_first(differs, f"is not in {unit}, as other cells of its column are; write them all in one unit")
