"""Values that are read as they stand, but that the user should look at."""

from typing import Any

import polars as pl

MISSING_CODES = [-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -99999.0, -999999.0]
MISSING_CODES += [-1.0, 999.0, 999.9, 9999.0, 9999.9, 99999.0, 999999.0]
_SPLIT_RATIOS = (1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100, 1000)
_SPLIT_TOLERANCE = 0.03
_CALM_MOVE = 1.04
"""Nine in ten moves of a share's price are smaller than this ratio."""
_WILD_MOVE = 1.1
"""Half the moves of even a coin's price are smaller than this ratio."""
_RELISTING_RATIO = 100


def suspected_codes(values: pl.Series) -> list[str]:
    return [
        f"{code:g} occurs {count:,} time(s); if it stands for no value, set missing = [{code:g}]"
        for code, count in _codes_apart(values).items()
    ]


def lies_apart(code: Any, low: Any, high: Any) -> Any:
    """From values that span `low` to `high`. They may be numbers, or series of them."""
    return (code < low - (high - low) / 2) | (code > high + (high - low) / 2)


def _codes_apart(values: pl.Series) -> dict[float, int]:
    """The usual codes for no value that lie well apart from all the other values, and how often each occurs."""
    is_code = values.is_in(MISSING_CODES)
    if not is_code.any() or is_code.all():
        return {}
    others = values.filter(~is_code)
    low, high = others.sort().gather([0, -1])
    counts = {}
    for code, count in values.filter(is_code).value_counts().sort(values.name).iter_rows():
        is_among_counts = low >= 0 and high > 10 and count > 1
        is_apart = is_among_counts if code == -1 else lies_apart(code, low, high)
        if is_apart:
            counts[code] = count
    return counts


def suspected_splits(rows: pl.DataFrame) -> list[str]:
    """Jumps by a round ratio in a series that otherwise moves like a price. `rows` has one value a date, in order."""
    values = rows["value"]
    if len(values) < 10 or not (values > 0).all():
        return []
    ratio = values / values.shift()
    if ratio.is_between(0.7, 1.4).all():
        return []
    jumps = is_split(ratio).arg_true()
    if jumps.is_empty():
        return []
    shown = ", ".join(f"{values[at - 1]:g} to {values[at]:g} on {rows['observed_at'][at]:%Y-%m-%d}" for at in jumps[:3])
    return [
        f"{len(jumps):,} jump(s) look like a split, a change of unit or a reused ticker ({shown}); "
        "if so, use adjusted values"
    ]


def is_split(ratio: pl.Series) -> pl.Series:
    """For each ratio of a price to the one before, whether it looks like a split or a reused ticker."""
    move = pl.lit(pl.select(pl.max_horizontal(ratio, 1 / ratio)).to_series())
    is_round = pl.any_horizontal((move / split - 1).abs() < _SPLIT_TOLERANCE for split in _SPLIT_RATIOS)
    is_relisting = (move > _RELISTING_RATIO) & (move.median() < _WILD_MOVE)
    return pl.select((is_round & (move.quantile(0.9) < _CALM_MOVE)) | is_relisting).to_series()
