"""A transform that is a function of the user's own, and the truncation test that it must pass."""

import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from grid.transforms.recipes import RECIPES, Floats, Recipe
from sources.errors import InputError
from sources.own.code import code_digest, file_of
from sources.own.plugins import blamed_on

Function = TypeVar("Function", bound=Callable[..., Any])

PROBE_LENGTH = 3000
PROBE_WINDOWS = (2, 5, 21)
PROBE_CUTS = 30
MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class OwnArithmetic:
    function: Callable[..., Any]
    called: str
    takes: frozenset[str]
    code: str | None

    def __call__(self, values: Floats, days: Floats, n: int, first: int) -> Floats:
        extras: dict[str, Any] = {"n": n} if "n" in self.takes else {}
        if "dates" in self.takes:
            extras["dates"] = np.round(days * MICROSECONDS_A_DAY).astype("datetime64[us]")
        window = f" and n = {n}" if "n" in extras else ""
        given = f"{self.called}, given {len(values):,} values{window},"
        with blamed_on(given, file_of(self.function)), np.errstate(all="ignore"):
            result = np.array(self.function(values.copy(), **extras), np.float64)
        if result.shape != values.shape:
            raise InputError(
                f"{given} returned {f'shape {result.shape}' if result.ndim else 'no array'}; "
                "return one number for each value, and NaN where there is too little history"
            )
        return np.where(np.isfinite(result), result, np.nan)[first:]

    def require_unchanged(self) -> None:
        if self.code and code_digest(self.function, self.called) != self.code:
            raise InputError(
                f"{self.called} reads a value or function that has changed since it was registered. If you changed it, "
                "register the transform and build the study again; the transform itself may change nothing."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker can import neither a notebook nor a plugin, so it gets a copy, which nothing can change."""
        import cloudpickle

        self.require_unchanged()
        return _copy_from, (cloudpickle.dumps((self.function, self.called, self.takes)),)


def _copy_from(pickled: bytes) -> OwnArithmetic:
    function, called, takes = pickle.loads(pickled)
    return OwnArithmetic(function, called, takes, None)


def register_transform(function: Function, name: str | None = None) -> Function:
    """Make `function(values) -> array` a transform that a study can name. Also a decorator.

    It gets a series' values, oldest first, and returns a number for each, made from that value and earlier ones. With
    a parameter `n` it is written `name:N`. A parameter `dates` is given the values' dates.
    """
    name = name or getattr(function, "__name__", "")
    if not name.isidentifier():
        raise InputError(f"a transform cannot be called {name!r}; pass a `name` of letters, digits and '_'")
    if name in RECIPES and not RECIPES[name].code:
        raise InputError(f"{name!r} is a built-in transform; give yours another name")
    # If this version is refused, a study must not go on with an earlier one of the same name.
    RECIPES.pop(name, None)
    called = f"transform {name!r}"
    takes, code = frozenset(list(inspect.signature(function).parameters)[1:]), code_digest(function, called)
    arithmetic = OwnArithmetic(function, called, takes, code)
    _require_no_peeking(arithmetic)
    arithmetic.require_unchanged()
    RECIPES[name] = Recipe(arithmetic, 1 if "n" in takes else None, code, arithmetic.require_unchanged)
    return function


def _probes() -> Iterator[Floats]:
    """Synthetic series like a price, a return with outliers, and a sparse count."""
    random = np.random.default_rng(0)
    yield 100 * np.exp(np.cumsum(random.normal(0, 0.02, PROBE_LENGTH)))
    yield random.standard_t(2, PROBE_LENGTH)
    yield random.poisson(0.7, PROBE_LENGTH).astype(np.float64)


def _require_no_peeking(arithmetic: OwnArithmetic) -> None:
    """A series cut short must give the same results as the whole one does, as far as it goes."""
    days = np.busday_offset(np.datetime64("2010-01-04"), np.arange(PROBE_LENGTH)).astype(np.float64)
    cuts = np.unique(np.geomspace(1, PROBE_LENGTH - 1, PROBE_CUTS).astype(np.int64))
    compared, errors = 0, []
    for values in _probes():
        for n in PROBE_WINDOWS if "n" in arithmetic.takes else (0,):
            # It may be meant for some kinds of series only, or for long ones.
            try:
                whole = arithmetic(values, days, n, 0)
            except InputError as error:
                errors.append(error)
                continue
            for cut in cuts:
                part = None
                with suppress(InputError):
                    part = arithmetic(values[:cut], days[:cut], n, 0)
                if part is not None:
                    compared += _require_same(whole, part, arithmetic.called)
    if compared:
        return
    if errors:
        raise errors[0]
    raise InputError(
        f"{arithmetic.called} gave no number on test series of up to {PROBE_LENGTH:,} values, so it cannot be tested "
        "for peeking ahead"
    )


def _require_same(whole: Floats, part: Floats, called: str) -> int:
    """Returns how many numbers were compared."""
    numbers = np.abs(part[~np.isnan(part)])
    rounding = 1e-9 * np.median(numbers) if len(numbers) else 0.0
    differing = np.flatnonzero(~np.isclose(whole[: len(part)], part, rtol=1e-9, atol=rounding, equal_nan=True))
    if len(differing):
        place = differing[0]
        raise InputError(
            f"{called} peeks ahead: on a test series its result number {place + 1:,} is {whole[place]:.9g}, but "
            f"{part[place]:.9g} when the series ends at number {len(part):,}. Use only earlier values: no centred "
            "window, backward fill, random draw, or mean, scale or rank of the whole series."
        )
    return len(numbers)
