"""Trading a basket: each member as one price is traded, added up over the root of the number that are live."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grid.timeline import Times
from miner.stats.arrays import Floats, Integers, brief
from miner.stats.hac import payoff_t
from miner.stats.performance import alpha, earned_when_shifted, share_as_good
from miner.targets.baskets.outcomes import BasketOutcomes, Constituent
from miner.targets.interface import Baseline, ByMember, Obstacle, Payoffs, Rows

NEGLIGIBLE_SHARE = 0.1
"""Of a payoff. Members at whose prices nobody could deal may supply so much."""
BEYOND_CHANCE = 2.0


@dataclass(frozen=True)
class Account:
    """What one member did in each of its rows that earned a payoff, before it is weighed against the others."""

    member: Constituent
    payoffs: Payoffs
    place: Integers
    period: Integers
    changed_side_in: Integers
    """These two are the basket's periods."""

    @property
    def held(self) -> Floats:
        """From -1 to 1."""
        return self.payoffs.exposure[0] / self.member.leverage[self.place]

    @property
    def holding(self) -> Floats:
        """What a full long position earns."""
        return self.member.leverage[self.place] * self.member.target.step[self.place]


@dataclass(frozen=True)
class Book:
    accounts: list[Account]
    periods: Integers
    """Those in which any member earned a payoff."""
    weight: Floats
    """For each period of the basket."""

    def weighed(self, values: Iterator[Floats]) -> Floats:
        """A line for each account and a column for each of the book's periods."""
        lines = np.zeros((len(self.accounts), len(self.periods)))
        for line, account, own in zip(lines, self.accounts, values, strict=True):
            line[:] = (np.bincount(account.period, own, len(self.weight)) * self.weight)[self.periods]
        return lines

    @property
    def holding(self) -> Floats:
        """What holding every live member earns, weighed as the rule is."""
        return self.weighed(account.holding for account in self.accounts).sum(axis=0)


@dataclass(frozen=True)
class BasketTrading:
    outcomes: BasketOutcomes
    cost_inputs: frozenset[str] = frozenset()

    def payoffs(self, rows: Rows, signal: Floats) -> Payoffs:
        return self._added_up(self.book(rows, signal))

    def delayed(self, rows: Rows, signal: Floats) -> Payoffs:
        late = np.full(len(signal), np.nan)
        for share in self.outcomes.shares(rows):
            late[share.own[1:]] = signal[share.own[:-1]]
        return self.payoffs(rows, late)

    def book(self, rows: Rows, signal: Floats) -> Book:
        accounts = []
        for share in self.outcomes.shares(rows):
            member, own_signal = share.member, signal[share.own]
            payoffs = member.target.trading.payoffs(share.rows, own_signal)
            if len(payoffs.gross):
                place = _places_of(payoffs.start, member.target.struck)
                changed_side_in = rows.period[share.own[_changes_side(own_signal)]]
                accounts.append(Account(member, payoffs, place, member.period[place], changed_side_in))
        # A member stays live through its own holidays, or whoever traded on those days would weigh more.
        begun, ended = np.zeros((2, len(self.outcomes.periods)))
        for account in accounts:
            begun += np.bincount(account.period, minlength=len(begun))
            ended += np.bincount(account.member.period[account.place + 1], minlength=len(ended))
        return Book(accounts, np.flatnonzero(begun), 1 / np.sqrt(np.maximum(np.cumsum(begun - ended), 1)))

    def _added_up(self, book: Book) -> Payoffs:
        """One drift is taken out for all. Each member's own mean would flatter a contrarian rule, member by member."""
        accounts = book.accounts
        gross = book.weighed(account.payoffs.gross for account in accounts)
        exposure = book.weighed(account.held for account in accounts)
        costs = (account.payoffs.gross - account.payoffs.net for account in accounts)
        full_exposure = sum(book.weight[account.period].sum() for account in accounts)
        trading_dates = np.concatenate([book.periods[:0], *(account.changed_side_in for account in accounts)])
        return Payoffs(
            start=self.outcomes.periods[book.periods],
            gross=gross.sum(axis=0),
            cost=book.weighed(costs).sum(axis=0) if self._is_traded else None,
            exposure=exposure.sum(axis=0)[None],
            drift=np.array([book.holding.sum() / full_exposure if accounts else 0.0]),
            per_year=self.outcomes.per_year,
            # Members that all act on one series make one trade between them.
            trades=int(np.count_nonzero(np.bincount(trading_dates))),
            by_member=ByMember([account.member.name for account in accounts], gross, exposure),
        )

    @property
    def _is_traded(self) -> bool:
        return all(member.stated_cost is not None for member in self.outcomes.definition.members.values())

    def baselines(self, rows: Rows, signal: Floats, payoffs: Payoffs, random_p: float) -> list[Baseline]:
        """Each member's positions are shifted within its own life, so a standing tilt towards it is no timing."""
        book = self.book(rows, signal)
        longest = max((len(account.place) for account in book.accounts), default=0)
        earned = [
            earned_when_shifted(account.held, account.holding * book.weight[account.period], longest)
            for account in book.accounts
        ]
        by_chance = share_as_good(np.sum(earned, axis=0)) if earned else 1.0
        return [
            Baseline("holding the basket", alpha(payoffs.net, book.holding) * payoffs.per_year),
            Baseline("random timing", 1 - by_chance, 1 - random_p),
        ]

    def obstacles(self, rows: Rows, signal: Floats, known_at: Times) -> list[Obstacle]:
        """Those of its members, if the rule leans on the members that have any."""
        faults = {}
        for share in self.outcomes.shares(rows):
            member = share.member
            remarks = self.outcomes.remarks_by_member[member.name]
            found = [Obstacle(remark.detail, remark.cure or "") for remark in remarks if remark.outcome == "blocks"]
            found += member.target.trading.obstacles(share.rows, signal[share.own], known_at[share.own])
            if found:
                faults[member.name] = found[0]
        if not faults:
            return []
        excess = self.payoffs(rows, signal).excess_by_member()
        faulty = sorted(faults.keys() & excess.keys(), key=lambda name: (-excess[name].sum(), name))
        if faulty and len(faulty) < len(excess):
            part, whole = np.sum([excess[name] for name in faulty], axis=0), np.sum(list(excess.values()))
            lags = self.outcomes.members[faulty[0]].method.payoff_lags
            if part.sum() <= NEGLIGIBLE_SHARE * whole or payoff_t(part, lags) <= BEYOND_CHANCE:
                return []
        return [Obstacle(f"it leans on {name}: {faults[name].detail}", faults[name].cure) for name in faulty]


@brief
def _places_of(some: Times, times: Times) -> Integers:
    """Both are in order, and `some` are among `times`."""
    places, place = np.empty(len(some), np.int64), 0
    for row in range(len(some)):
        while place < len(times) - 1 and times[place] < some[row]:
            place += 1
        places[row] = place
    return places


@brief
def _changes_side(signal: Floats) -> Integers:
    """The rows at which it enters a side, leaves one or turns round."""
    rows, count, before = np.empty(len(signal), np.int64), 0, 0
    for row in range(len(signal)):
        side = int(signal[row] > 0) - int(signal[row] < 0)
        rows[count] = row
        count, before = count + (side != before), side
    return rows[:count]
