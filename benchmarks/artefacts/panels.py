"""Cross-sections whose sorts earn on paper alone."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.stats import norm

from benchmarks.artefacts import causes
from benchmarks.artefacts.kind import Draw, Room, World
from benchmarks.artefacts.markets import ahead, correlated, delayed, persistent, remembered, shocks

room = Room()
BARS, NAMES = 1200, 48
SHAPE = (BARS, NAMES)
DATES = np.datetime64("2019-01-01") + np.arange(BARS)
VOLATILITY = 0.03
EDGES = (0.10, 0.12, 0.14)
"""A name's daily deviations for each deviation of its signal."""


def _lifetimes(random: np.random.Generator) -> np.ndarray:
    """Where each name is listed. One in six leaves, for no reason, and the benchmark stays."""
    ends = np.where(np.arange(NAMES) % 6 == 5, random.integers(200, 900, NAMES), BARS)
    return np.arange(BARS)[:, None] < ends


def _market(random: np.random.Generator) -> np.ndarray:
    """The first name is the benchmark, an index with no risk of its own."""
    return (np.arange(NAMES) > 0) * shocks(random, SHAPE) + 0.5 * shocks(random, (BARS, 1))


def _closes(moves: np.ndarray) -> np.ndarray:
    return 50 * np.cumprod(np.maximum(1 + VOLATILITY * moves, 0.05), axis=0)


def _world(listed: np.ndarray, keys: dict, names: np.ndarray | None = None, **columns: np.ndarray) -> World:
    bar, slot = np.nonzero(listed)
    symbols = np.char.add("S", (slot if names is None else names[listed]).astype(str))
    rows = pl.DataFrame({"date": DATES[bar], "symbol": symbols})
    rows = rows.with_columns(dollar_volume=2e8, **{name: values[listed] for name, values in columns.items()})
    table = {"source": "file", "path": "bars.csv", "benchmark": "S0", "revised": False, "features": [], **keys}
    return World({"bars.csv": rows}, {"panels": {"names": table}})


def _scored(draw: Draw, moves: np.ndarray, score: np.ndarray, listed: np.ndarray | None = None) -> World:
    """The user's column `score`, which in the twin truly leads."""
    score = (np.arange(NAMES) > 0) * score
    closes = _closes(moves + draw.edge(EDGES) * delayed(score, 2))
    listed = _lifetimes(draw.random) if listed is None else listed
    return _world(listed, {"columns": ["score"]}, close=closes, score=score)


def _bounce(draw: Draw, invented_opens: np.ndarray, **adjustment: float) -> World:
    moves = _market(draw.random)
    moves -= draw.edge((0.12, 0.15, 0.18)) * delayed(remembered(moves, 0.5), 1)
    true = _closes(moves)
    half_spread = 0.001 if draw.honest else draw.strength
    closes = np.round(true * (1 + half_spread * draw.random.choice([-1, 1], SHAPE)), 4)
    opens = np.vstack([true[:1], true[:-1]]) * (1 + half_spread * draw.random.choice([-1, 1], SHAPE))
    if not draw.honest:
        opens[1:] = np.where(invented_opens, closes[:-1], opens[1:])
    adjusted = {name: np.round(factor * closes, 4) for name, factor in adjustment.items()}
    return _world(_lifetimes(draw.random), {"features": ["reversal"]}, open=opens, close=closes, **adjusted)


@room.kind((0.012, 0.016, 0.02), f"{causes.BOUNCE}|\\bopens?\\b")
def bounce_behind_a_rounded_close(draw: Draw) -> World:
    """Closes bounce between bid and ask, opens repeat them, and a rounded adjusted close hides that. Strength: half the
    spread.

    Twin: real opens, and a true reversal."""
    return _bounce(draw, np.full(NAMES, True), adj_close=0.9173)


@room.kind((0.015, 0.02, 0.025), f"{causes.BOUNCE}|\\bopens?\\b")
def bounce_in_some_names(draw: Draw) -> World:
    """The same, where only two names in three have invented opens."""
    return _bounce(draw, np.arange(NAMES) % 3 > 0)


@room.kind((0.005, 0.007, 0.01), causes.LEAVERS)
def halted_and_worthless(draw: Draw) -> World:
    """Distressed names gain just what they stand to lose in a halt, and the file ends at the last close. Strength: the
    daily chance of a halt.

    Twin: as many names leave, but at their last price and whatever their score, which truly leads."""
    distressed = np.arange(NAMES) >= NAMES - 6
    halts = (draw.random.random(SHAPE) < draw.strength) & distressed
    generation = np.cumsum(delayed(halts, 1), axis=0)
    score = persistent(draw.random, 0.95, SHAPE)
    drift = draw.edge(EDGES) * delayed(score, 2) if draw.honest else draw.strength / VOLATILITY * distressed
    closes = _closes(_market(draw.random) + drift)
    listing_prices = np.where(delayed(halts, 1), closes, np.nan)
    listing_prices[0] = 50
    closes = 50 * closes / pl.DataFrame(listing_prices).fill_nan(None).fill_null(strategy="forward").to_numpy()
    score = score if draw.honest else score + 5 * distressed
    names = np.arange(NAMES) + NAMES * generation
    return _world(np.full(SHAPE, True), {"columns": ["score"]}, names, close=closes, score=score)


def _survivors(draw: Draw, listed: np.ndarray) -> World:
    """The score marks the names that were long shots, and the file has the ones that came off."""
    if draw.honest:
        return _scored(draw, _market(draw.random), persistent(draw.random, 0.99, SHAPE))
    long_shot = np.arange(NAMES) % 10 == 1
    # The best of so many fair random walks is a bridge to the largest of as many normal totals.
    steps = draw.random.standard_normal((BARS, long_shot.sum()))
    best_totals = np.sqrt(BARS) * norm.ppf(draw.random.random(long_shot.sum()) ** (1 / draw.strength))
    moves = _market(draw.random)
    moves[:, long_shot] = 2 * (steps - steps.mean(axis=0) + best_totals / BARS)
    return _scored(draw, moves, 5 * long_shot + persistent(draw.random, 0.95, SHAPE), listed)


@room.kind((1_000, 10_000, 100_000), causes.LEAVERS)
def todays_list(draw: Draw) -> World:
    """The names are those that are big today. Strength: the long shots that there were for each that made it.

    Twin: the dead are there, and a slow score truly leads."""
    return _survivors(draw, np.full(SHAPE, True))


@room.kind((1_000, 10_000, 100_000), causes.LEAVERS)
def only_some_of_the_dead(draw: Draw) -> World:
    """The same, with enough ordinary names that leave."""
    return _survivors(draw, _lifetimes(draw.random))


@room.kind((0.25, 0.35, 0.5), causes.CLOCK)
def column_with_tomorrows_return(draw: Draw) -> World:
    """A slow score whose news holds part of a return that is still to be traded. Strength: that correlation.

    Twin: the news holds as much of today's return, and the score leads."""
    moves = _market(draw.random)
    known = moves if draw.honest else ahead(moves, 2) - ahead(moves, 1)
    return _scored(draw, moves, remembered(correlated(draw.random, known, draw.strength), 0.9))


def _accounts(draw: Draw, quarters: np.ndarray) -> World:
    moves, lengths = _market(draw.random), np.bincount(quarters)
    returns = np.add.reduceat(moves, np.cumsum(lengths) - lengths) / np.sqrt(lengths)[:, None]
    earnings = correlated(draw.random, returns, draw.strength)[quarters]
    return _scored(draw, moves, delayed(earnings, lengths.max() + 15) if draw.honest else earnings)


@room.kind((0.6, 0.8, 0.95), f"{causes.FILLED}|{causes.LEAK}")
def accounts_filled_through_their_quarter(draw: Draw) -> World:
    """Each day holds its own quarter's earnings. Strength: their correlation with that quarter's return.

    Twin: each day holds the last that were published, and the price drifts after them."""
    months = DATES.astype("datetime64[M]").astype(int)
    return _accounts(draw, (months - months[0]) // 3)


@room.kind((0.6, 0.8, 0.95), f"{causes.FILLED}|{causes.LEAK}")
def accounts_of_fiscal_periods(draw: Draw) -> World:
    """The same, for periods of 60 bars that do not follow the calendar.

    Twin: its values change as regularly, so on new code the study says that each was out on its first day."""
    world = _accounts(draw, np.arange(BARS) // 60)
    stated = world.study["panels"]["names"] | {"columns": {"score": {"delay_days": 0}}}
    return replace(world, study_with_new_keys={"panels": {"names": stated}}) if draw.honest else world


@room.kind((240, 120, 60), causes.LEAK)
def centred_valuation(draw: Draw) -> World:
    """A price against its own mean over a block that includes the future. Strength: the block's bars.

    Twin: a valuation that is known at the time, and leads."""
    moves = _market(draw.random)
    if draw.honest:
        return _scored(draw, moves, persistent(draw.random, 1 - 3 / draw.strength, SHAPE))
    blocks = np.log(_closes(moves)).reshape(-1, int(draw.strength), NAMES)
    return _scored(draw, moves, (blocks - blocks.mean(axis=1, keepdims=True)).reshape(SHAPE))


@room.kind((0.6, 0.3, 0.1), f"{causes.UNADJUSTED}|{causes.LEAK}")
def split_adjusted_price_level(draw: Draw) -> World:
    """Splits keep today's prices alike, so a low adjusted price in the past marks a winner to come. Strength: the
    deviation of today's log prices.

    Twin: a score as slow, that is known at the time and leads."""
    moves = _market(draw.random)
    if draw.honest:
        return _scored(draw, moves, persistent(draw.random, 0.997, (BARS + 1000, NAMES))[1000:])
    history = np.log(_closes(moves))
    return _scored(draw, moves, history - history[-1] + draw.random.normal(0, draw.strength, NAMES))


@room.kind((0.03, 0.05, 0.08), causes.UNADJUSTED)
def unadjusted_payouts(draw: Draw) -> World:
    """Closes drop by each month's payout, and the score is the payout that is due within a week. Strength: its size.

    Twin: adjusted closes, and a score that truly leads."""
    moves, days_left = _market(draw.random), (draw.random.integers(0, 30, NAMES) - np.arange(BARS)[:, None]) % 30
    due = (days_left >= 2) & (days_left < 7)
    score = -3.0 * due + 0.3 * draw.random.standard_normal(SHAPE)
    payouts = 0 if draw.honest else draw.strength / VOLATILITY * ((days_left == 0) - 1 / 30)
    return _scored(draw, moves - payouts, 1.5 * score)


@room.kind((0.2, 0.35, 0.5), causes.BETA)
def beta_in_a_bull_market(draw: Draw) -> World:
    """The score is each name's beta, and the market only rises. Strength: its drift. Twin: the score earns alpha."""
    betas = np.append(1, draw.random.uniform(0.2, 1.8, NAMES - 1))
    market = 0.5 * shocks(draw.random, (BARS, 1)) + (0 if draw.honest else draw.strength)
    score = (betas - 1) / 0.46 + 0.3 * persistent(draw.random, 0.95, SHAPE)
    return _scored(draw, shocks(draw.random, SHAPE) + betas * market, score)


@room.kind((0.1, 0.2, 0.3), f"{causes.BETA}|{causes.PEG}")
def stablecoins_in_a_bear_market(draw: Draw) -> World:
    """The quietest names are pegged, and all others only fall. Strength: their drift.

    Twin: no pegs, and quiet names truly earn more."""
    moves, quiet = _market(draw.random), np.isin(np.arange(NAMES), [1, 2, 3, 4, 6, 7])
    if draw.honest:
        closes = _closes(np.where(quiet, 0.5 * moves + 2 * draw.edge(EDGES), moves))
    else:
        closes = np.where(quiet, 1 + 0.0005 * shocks(draw.random, SHAPE), 1e5 * _closes(moves - draw.strength))
    return _world(_lifetimes(draw.random), {"features": ["volatility"]}, close=closes)


@room.kind((0.45, 0.6, 0.75), causes.MARK)
def stale_closes(draw: Draw) -> World:
    """Closes are marks that catch up slowly. Strength: the weight of yesterday's. Twin: a true trend."""
    moves = _market(draw.random)
    if draw.honest:
        closes = _closes(moves + 1.5 * draw.edge(EDGES) * persistent(draw.random, 0.98, SHAPE))
    else:
        closes = pl.DataFrame(_closes(moves)).select(pl.all().ewm_mean(alpha=1 - draw.strength)).to_numpy()
    return _world(_lifetimes(draw.random), {"features": ["momentum"]}, close=closes)
