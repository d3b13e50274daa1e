"""The book and its record on made-up ledgers, against a user who reads the book each day and does as it says."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from grid.timeline import DAY, to_microseconds
from miner.live.earnings import earnings, unsettled
from miner.live.journal import GIVEN, SETTLED, VENUES, Journal, append
from miner.live.positions import positions
from miner.live.scores import record_in_all
from miner.workspace.entries import WATCH_EVENTS
from miner.workspace.published import PUBLISHED

START, DAYS, RETIRED_ON = datetime(2020, 1, 1, tzinfo=UTC), 14, 9
EDGES = {
    # study, finding: idea, venues, risk, days from one entry to the next
    ("a", "fast"): ("fast", ["gold", "oil"], 0.05, 1),
    ("a", "slow"): ("slow", ["gold"], 0.20, 4),
    ("b", "copy"): ("fast", ["gold in cents"], 0.04, 1),
    ("c", "other"): ("other", ["oil"], 0.08, 1),
}
SAME_AS = {"gold": "gold", "gold in cents": "gold", "oil": "oil"}
TERMS = {"series": "x", "target": "y", "item": "", "horizon": 1, "sharpe": 1.0, "years": 1 / 365}


def close(day):
    return to_microseconds(START + timedelta(days=day, hours=16))


class MemoryLedger:
    def __init__(self, entries=()):
        self.entries, self.now = list(entries), START

    def append(self, kind, rows):
        stamps = {"entry": pl.lit(len(self.entries) + 1, pl.Int64), "recorded_at": pl.lit(self.now)}
        self.entries.append((kind, self.now, rows.with_columns(**stamps)))

    def table(self, kind):
        return pl.concat([kind.frame(), *(rows for each, _, rows in self.entries if each is kind)])

    def before(self, time):
        return MemoryLedger(entry for entry in self.entries if to_microseconds(entry[1]) < time)

    def publish(self, study, given=(), settled=(), *, replay=False):
        self.append(PUBLISHED, PUBLISHED.frame([{"study": study, "replay": replay}]))
        venues = [{"venue": key, "same_as": same, "days": [], "moves": []} for key, same in SAME_AS.items()]
        is_first = len(self.entries) == 1
        append(self, study, GIVEN.frame(given), SETTLED.frame(settled), VENUES.frame(venues if is_first else []))


def signal(finding, idea, venue, position, act_by, until, **terms):
    side = "long" if position > 0 else "short"
    names = {"finding_id": finding, "read_id": finding, "idea": idea, "venue": venue, "instrument": venue, "side": side}
    order = {"sign": int(np.sign(position)), "size": abs(position), "act_by": act_by, "until": until}
    return TERMS | names | order | {"unit_cost": 0.0, "risk": 0.1} | terms


class World:
    """Three studies run at random: some nights twice, some not at all, some too late. One edge is retired."""

    def __init__(self, seed):
        random, self.ledger, self.runs = np.random.default_rng(seed), MemoryLedger(), []
        self.price = {name: np.cumprod(1 + 0.05 * random.standard_normal(DAYS + 9)) for name in ("gold", "oil")}
        runs = [(day + random.random(), study) for day in range(DAYS) for study in "aabc" if random.random() < 0.7]
        for moment, study in sorted([*runs, (RETIRED_ON + 16 / 24 - 1e-6, None)]):
            self.ledger.now = START + timedelta(days=moment)
            if study is None:
                self.retired_at = to_microseconds(self.ledger.now)
                self.ledger.append(WATCH_EVENTS, WATCH_EVENTS.frame([{"read_id": "other", "event": "retired"}]))
                continue
            began = moment - 0.1  # so a run that ends soon after a close is late for it
            given = []
            for (owner, finding), (idea, venues, risk, step) in EDGES.items():
                day = math.ceil((began - 16 / 24) / step) * step
                if owner == study and day >= 0 and (finding != "other" or moment < RETIRED_ON):
                    terms = {"risk": risk, "unit_cost": random.uniform(0.001, 0.002), "day": day, "step": step}
                    times = close(day), close(day + step)
                    given += [signal(finding, idea, venue, random.normal(), *times, **terms) for venue in venues]
            self.runs.append((to_microseconds(self.ledger.now), study, given))
            self.ledger.publish(study, given)
            if random.random() < 0.2:
                self.ledger.publish(study, replay=True)
        self.ledger.now = START + timedelta(days=DAYS + 9)
        self.ledger.publish("a", settled=map(self.settled, enumerate(row for run in self.runs for row in run[2])))

    def move(self, row):
        price = self.price[SAME_AS[row["venue"]]]
        return price[row["day"] + row["step"]] / price[row["day"]] - 1

    def settled(self, numbered):
        number, row = numbered
        times = {"signal": number, "entered": row["act_by"], "exited": row["until"], "funding": 0.0}
        return times | {"earned": row["sign"] * self.move(row), "growth": 1 + self.move(row)}

    def entered_at(self, time):
        """Each signal that a user enters at this close, and its position."""
        earlier = [run for run in self.runs if run[0] < time]
        latest = {study: given for _, study, given in earlier}
        out = [row for given in latest.values() for row in given if row["until"] > earlier[-1][0]]
        if earlier and self.retired_at <= earlier[-1][0]:
            out = [row for row in out if row["idea"] != "other"]
        ideas = len({row["idea"] for row in out})
        due = {(row["idea"], row["finding_id"]) for row in out if row["act_by"] > earlier[-1][0]}
        copies = Counter(idea for idea, _ in due)
        return [
            (row, 0.1 / ideas**0.5 / copies[row["idea"]] / row["risk"] * row["sign"] * row["size"])
            for row in out
            if row["act_by"] == time and not (row["idea"] == "other" and self.retired_at < time)
        ]


@pytest.fixture(scope="module", params=range(3))
def world(request):
    return World(request.param)


def test_the_record_is_what_a_follower_of_each_signal_earned(world):
    holdings, gross, costs, count = {}, 0.0, 0.0, 0
    for day in range(DAYS + 9):
        ended = {key: held for key, held in holdings.items() if held["until"] == close(day)}
        holdings = {key: held for key, held in holdings.items() if key not in ended}
        for row, position in world.entered_at(close(day)):
            key = row["finding_id"], row["venue"]
            costs += row["unit_cost"] * abs(position - ended.pop(key, {"left": 0})["left"])
            holdings[key] = row | {"left": position * (1 + world.move(row))}
            gross, count = gross + position * world.move(row), count + 1
        costs += sum(held["unit_cost"] * abs(held["left"]) for held in ended.values())

    journal = Journal.of(world.ledger)
    total = record_in_all(earnings(journal))
    assert (total["signals"], total["gross"], total["net"]) == pytest.approx((count, gross, gross - costs))
    assert 20 < count < journal.signals.height and "other" in earnings(journal)["idea"]


def test_the_book_before_each_close_is_what_the_record_holds_after_it(world):
    earned = earnings(Journal.of(world.ledger)).with_columns(pl.col("venue").replace(SAME_AS))
    compared = 0
    for day in range(1, DAYS):
        now = close(day) - 1
        book = positions(Journal.of(world.ledger.before(close(day))), now)
        assert book["instrument"].replace(SAME_AS).is_unique().all()
        assert day < RETIRED_ON or "other" not in book["finding_ids"].explode()
        for instrument, position in book.filter(pl.col("act_by").dt.epoch("us") == close(day))[:, [0, 2]].rows():
            held = earned.filter(pl.col("entered") <= close(day), pl.col("exited") > close(day))
            assert position == pytest.approx(held.filter(venue=SAME_AS[instrument])["position"].sum())
            compared += 1
    assert compared > DAYS


def test_nothing_later_changes_a_row_of_the_record(world):
    whole = earnings(Journal.of(world.ledger))
    for day in (4, 8, 11):
        then = Journal.of(world.ledger.before(close(day)))
        then = Journal(then.signals, Journal.of(world.ledger).settled, then.venues, then.publications)
        figures = (
            rows.filter(pl.col("entered") <= close(day)).select("signal", "weight", "net", "forecast")
            for rows in (earnings(then), whole)
        )
        assert_frame_equal(*figures, check_exact=True)


def test_bets_on_both_sides_of_a_game_cancel_and_its_result_is_awaited():
    ledger, times = MemoryLedger(), (close(0), close(1))
    home = signal("f", "f", "gold", 1, *times, item="A v B", side="home", instrument="A -3", worst_odds=1.9, risk=20)
    away = signal("g", "g", "gold", -1, *times, item="A v B", side="away", instrument="B +3", worst_odds=2.0, risk=10)
    ledger.publish("a", [home, away])
    journal = Journal.of(ledger)
    (bet,) = positions(journal, close(0) - 1).select("instrument", "side", "worst_odds", "position").rows()
    assert bet == ("B +3", "away", 2.0, pytest.approx((0.01 - 0.005) / 2**0.5))
    assert positions(journal, close(0)).is_empty()
    assert [unsettled(journal, time).height for time in times] == [0, 2]


@pytest.mark.parametrize(("true_sharpe", "true_risk"), [(1, 1), (1, 3), (-9, 1)])
def test_the_gap_is_measured_against_chance_even_if_the_risk_was_understated(true_sharpe, true_risk):
    days, random = np.arange(100), np.random.default_rng(0)
    fixed = {
        "variance": 0.01 / 365,
        "forecast": 0.1 / 365,
        "copies": 1,
        "entered": days * DAY,
        "exited": days * DAY + 1,
    }
    gaps = []
    for _ in range(40):
        net = 0.1 * (true_sharpe / 365 + true_risk * random.standard_normal(len(days)) / 365**0.5)
        gaps.append(record_in_all(pl.DataFrame(fixed | {"gross": net, "net": net}))["gap_t"])
    assert np.mean(gaps) < -4 if true_sharpe < 0 else (abs(np.mean(gaps)) < 0.5 and 0.7 < np.std(gaps) < 1.3)
