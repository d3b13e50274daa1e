"""Each check of a series' rows, on the fault and on the honest input that looks most like it. All data is synthetic."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.tseries.holiday import USFederalHolidayCalendar

from miner.inspection.reading import inspected
from miner.targets.interface import DAY, periods_a_year
from sources.errors import InputError
from sources.fetching import Feed
from sources.own.frame import FrameSource
from sources.release import Clock, Timing
from sources.source import Request
from sources.store.catalog import Holding
from sources.store.versions import Occasion, merge
from sources.store.vintages import VINTAGES

NOW = datetime(2026, 1, 1, tzinfo=UTC)
WEEKDAYS = pd.bdate_range("2005-01-03", "2016-12-30")
TRADING_DAYS = WEEKDAYS.difference(USFederalHolidayCalendar().holidays("2005", "2017"))
NEW_YORK = "17:00 America/New_York"


def walk(dates=TRADING_DAYS, seed=0):
    return pd.Series(100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, len(dates)).cumsum()), dates)


def read(data, *, price=False, clock=None, fetched=NOW, **keys):
    """The rows as they are read, and the remarks that are not passes, by check."""
    timing, source = Timing(clock and Clock.parse(clock), **keys), FrameSource.of(data, "the frame", {})
    [batch] = source.fetch(Request(fetched, None, None, zone=timing.clock.zone if clock else "UTC"))
    rows = merge(VINTAGES.frame(), batch, timing, Occasion("x", fetched, False, None)).history
    holding = Holding("study", "x", "x", last=rows["observed_at"].max(), fetched_at=fetched)
    rows, remarks = inspected(Feed("x", source, timing, price), holding, rows)
    return rows, {remark.check: remark.outcome for remark in remarks if remark.outcome != "passed"}


def dates_of(rows):
    return pd.DatetimeIndex(rows["observed_at"].dt.date().to_list())


def known_on(rows, day):
    return rows.filter(pl.col("observed_at").dt.date() == date.fromisoformat(day))["known_at"].item().isoformat()[:16]


@pytest.mark.parametrize("price", [False, True])
@pytest.mark.parametrize(
    "dates", [TRADING_DAYS, WEEKDAYS, pd.date_range("2010", "2016")], ids=["shut", "five", "seven"]
)
def test_an_honest_price_is_read_as_it_is(dates, price):
    for decimals in (0, 1, 8):  # coarse quotes repeat by chance
        rows, remarks = read(walk(dates).round(decimals), price=price)
        assert (rows.height, remarks) == (len(dates), {})


@pytest.mark.parametrize(
    ("period", "keys", "day", "known"),
    [
        ("M", {"delay_days": 0}, "2006-01-01", "2006-01-31T23:59"),
        ("M", {"delay_days": 15}, "2006-02-01", "2006-03-15T23:59"),
        ("M", {"delay_days": 15, "clock": "08:30 America/New_York"}, "2006-01-01", "2006-02-15T13:30"),
        ("M", {"delay_days": 30, "clock": "08:30 America/New_York"}, "2006-01-01", "2006-02-01T04:59"),
        ("Q", {"delay_days": 30}, "2006-01-01", "2006-04-30T23:59"),
        ("Y", {"delay_days": 100}, "2006-01-01", "2007-04-10T23:59"),
    ],
)
@pytest.mark.parametrize("labelled", [True, False])
def test_a_period_is_not_known_before_it_ends(period, keys, day, known, labelled):
    means = walk().groupby(TRADING_DAYS.to_period(period)).mean()
    rows, remarks = read(means if labelled else means.to_timestamp(), **keys)
    assert (known_on(rows, day), remarks) == (known, {"period_end": "mended"})


@pytest.mark.parametrize(
    ("rule", "keys", "day", "known", "said"),
    [
        ("MS", {"delay_days": 40}, "2006-01-01", "2006-02-10T23:59", {}),
        ("ME", {"delay_days": 3}, "2006-01-31", "2006-02-03T23:59", {}),
        ("MS", {"delay_days": 0, "period": "none"}, "2006-01-01", "2006-01-01T23:59", {}),
        ("BMS", {"delay_days": 0}, "2006-01-02", "2006-01-02T23:59", {}),
        ("BMS", {"delay_days": 15}, "2006-01-02", "2006-02-15T23:59", {"period_end": "mended"}),
        ("W-FRI", {"delay_days": 0}, "2006-01-06", "2006-01-06T23:59", {}),
        ("W-MON", {"delay_days": 1}, "2006-01-02", "2006-01-03T23:59", {"period_end": "blocks"}),
        ("W-SUN", {"delay_days": 0}, "2006-01-01", "2006-01-01T23:59", {"period_end": "blocks"}),
        ("W-SUN", {"delay_days": 7}, "2006-01-01", "2006-01-08T23:59", {}),
        ("W-MON", {"delay_days": 1, "period": "none"}, "2006-01-02", "2006-01-03T23:59", {}),
        ("W-MON", {"delay_days": 1, "period": "week"}, "2006-01-02", "2006-01-09T23:59", {"period_end": "mended"}),
    ],
)
def test_safe_delays_and_stated_periods_keep_their_meaning(rule, keys, day, known, said):
    rows, remarks = read(walk().resample(rule).mean(), **keys)
    assert (known_on(rows, day), remarks) == (known, said)


def test_a_time_of_release_within_the_month_is_believed_unless_the_period_is_stated():
    months = walk().resample("MS").mean().to_frame("value")
    months["known_at"] = months.index + timedelta(12)
    rows, remarks = read(months)
    assert (known_on(rows, "2006-01-01"), remarks) == ("2006-01-13T23:59", {"period_end": "noted"})
    assert known_on(read(months, period="month")[0], "2006-01-01") == "2006-01-31T23:59"


@pytest.mark.parametrize("period", ["W", "M", "Q", "Y"])
@pytest.mark.parametrize(("delay", "outcome"), [(None, "blocks"), (0, "mended"), (3, "mended")])
def test_no_row_of_a_filled_period_is_known_before_its_last_day(period, delay, outcome):
    periods = TRADING_DAYS.to_period(period)
    rows, remarks = read(walk().groupby(periods).transform("mean"), delay_days=delay)
    assert remarks == {"filled": outcome}
    assert (rows["known_at"].dt.date().to_numpy() >= periods.end_time.normalize()).all()
    assert rows["known_at"].is_sorted()


@pytest.mark.parametrize("rule", ["ME", "W-TUE"])
def test_values_filled_from_a_later_day_need_their_delay_and_keep_it(rule):
    filled = walk().resample(rule).last().reindex(TRADING_DAYS, method="ffill").dropna()
    assert read(filled)[1] == {"filled": "blocks"}
    rows, remarks = read(filled, delay_days=3)
    assert (known_on(rows, "2006-01-31"), remarks) == ("2006-02-03T23:59", {})


@pytest.mark.parametrize("period", ["Q-JAN", "Q-FEB", "Y-JUN"])
def test_a_fiscal_period_may_end_in_any_month(period):
    periods = TRADING_DAYS.to_period(period)
    filled = walk().groupby(periods).transform("mean")
    rows, remarks = read(filled)
    assert remarks == {"filled": "blocks"}
    assert (rows["known_at"].dt.date().to_numpy() >= periods.end_time.normalize()).all()
    assert read(filled.shift(75).dropna())[1] == {}


def filled_from(starts, dates=TRADING_DAYS):
    return walk(starts).reindex(dates, method="ffill").dropna()


@pytest.mark.parametrize("weeks", [[4, 4, 5], [13] * 21 + [14], [12, 12, 12, 16], [2]])
def test_periods_of_whole_weeks_need_their_delay_and_their_days_of_release_do_not(weeks):
    sundays = pd.Timestamp("2005-01-16") + pd.to_timedelta(7 * np.cumsum(np.resize(weeks, 320)), "D")
    sundays = sundays[sundays < "2017"]
    assert read(filled_from(sundays))[1] == {"filled": "blocks"}
    assert read(filled_from(sundays), delay_days=0)[1] == {}
    releases = sundays + pd.to_timedelta(np.random.default_rng(0).integers(22, 27, len(sundays)), "D")
    assert read(filled_from(releases))[1] == {}


def test_periods_of_a_fixed_count_of_rows_need_their_delay_but_a_count_of_them_does_not():
    assert read(filled_from(TRADING_DAYS[::40]))[1] == {"filled": "blocks"}
    assert read(pd.Series(np.arange(len(TRADING_DAYS)) // 40, TRADING_DAYS))[1] == {}


def test_a_coarse_monthly_index_is_no_filled_quarter_and_three_years_of_filled_ones_are():
    months = pd.date_range("1960", periods=360, freq="MS")
    for seed in range(12):
        index = 30 + np.random.default_rng(seed).normal(0.03, 0.03, len(months)).cumsum()
        assert "filled" not in read(pd.Series(index.round(1), months))[1]
    filled = walk(months[:36]).groupby(months[:36].to_period("Q")).transform("mean")
    assert read(filled)[1]["filled"] == "blocks"


def test_a_running_count_of_good_months_is_not_known_in_advance():
    months = TRADING_DAYS.to_period("M")
    count = (1 + (walk().groupby(months).last().diff() > 0)).cumsum()
    assert read(pd.Series(count[months].to_numpy(), TRADING_DAYS))[1] == {"filled": "blocks"}


@pytest.mark.parametrize(("scale", "said"), [(1, {"missing_codes": "mended"}), (-10, {})])
def test_a_code_for_no_value_is_left_out_unless_other_values_lie_near(scale, said):
    series = (scale * walk()).mask(np.arange(len(TRADING_DAYS)) % 100 == 7, -999)
    rows, remarks = read(series)
    assert (remarks, -999.0 in rows["value"]) == (said, not said)


@pytest.mark.parametrize("seed", range(4))
def test_later_values_do_not_decide_whether_an_earlier_code_is_left_out(seed):
    random = np.random.default_rng(seed)
    series = pd.Series(random.standard_normal(len(TRADING_DAYS)), TRADING_DAYS)
    series[random.random(len(series)) < 0.03] = -99
    wild_later = series.copy()
    wild_later.iloc[1500:] = 60 * random.standard_normal(len(series) - 1500)
    wild_later.iloc[2500] = -99
    calm, wild = read(series)[0], read(wild_later)[0]
    early = pl.col("observed_at").dt.date() < TRADING_DAYS[1500].date()
    assert wild.filter(early).equals(calm.filter(early))
    assert (-99.0 in calm["value"], wild["value"].to_list().count(-99.0)) == (False, 1)


@pytest.mark.parametrize("seen", [0.1, 0.5])
def test_gaps_filled_from_the_next_value_block_and_from_the_last_do_not(seen):
    sightings = walk().where(np.random.default_rng(1).random(len(TRADING_DAYS)) < seen)
    assert read(sightings.bfill().dropna())[1].get("back_filled") == "blocks"
    assert "back_filled" not in read(sightings.bfill().dropna(), period="none")[1]
    assert "back_filled" not in read(sightings.ffill().dropna())[1]


def test_a_fall_to_a_floor_or_sightings_that_grow_denser_are_no_back_fill():
    random, days = np.random.default_rng(1), len(TRADING_DAYS)
    wet = pd.Series(np.repeat(random.random(days) < 0.5, 4)[:days], TRADING_DAYS)
    rain_of_the_spell = (wet * random.exponential(size=days)).groupby((~wet).cumsum()).cumsum()
    denser = walk().where(random.random(days) < np.geomspace(0.03, 1, days)).ffill().dropna()
    assert "back_filled" not in read(rain_of_the_spell)[1] | read(denser)[1]


def test_months_filled_only_in_early_history_wait_only_there():
    daily = walk()
    spliced = daily.groupby(TRADING_DAYS.to_period("M")).transform("mean").where(TRADING_DAYS < "2010", daily)
    rows, _ = read(spliced, delay_days=0)
    assert (known_on(rows, "2006-03-01"), known_on(rows, "2012-03-01")) == ("2006-03-31T23:59", "2012-03-01T23:59")


@pytest.mark.parametrize("rule", ["W-FRI", "MS", "ME", "QE"])
@pytest.mark.parametrize("by_date", [True, False])
def test_interpolation_blocks(rule, by_date):
    knots = walk().resample(rule if by_date or rule[0] == "W" else f"B{rule}").mean()
    drawn = knots.resample("D" if by_date else "B").interpolate().reindex(WEEKDAYS).dropna().round(3)
    assert read(drawn)[1] == {"interpolated": "blocks"}
    assert read(drawn, delay_days=200)[1] == {}


def test_a_spline_blocks_whatever_the_delay():
    drawn = walk().resample("ME").mean().resample("D").interpolate("cubic")
    assert read(drawn, delay_days=200)[1] == {"interpolated": "blocks"}


def honest_series():
    random, days = np.random.default_rng(1), pd.date_range("2005", "2017")
    releases = pd.date_range("2005", "2017", freq="WOM-1FRI")
    return {
        "policy rate": pd.Series((0.25 * random.choice([-1, 0, 1], len(days), p=[0.01, 0.98, 0.01])).cumsum(), days),
        "winter flag": pd.Series(days.month.isin([11, 12, 1, 2, 3, 4]).astype(int), days),
        "month number": pd.Series(days.month, days),
        "year": pd.Series(days.year, days),
        "year and month": pd.Series(100 * days.year + days.month, days),
        "day of the month": pd.Series(days.day, days),
        "day of the year": pd.Series(days.day_of_year, days),
        "row counter": pd.Series(np.arange(len(WEEKDAYS)), WEEKDAYS),
        "season": pd.Series(np.sin(days.day_of_year / 58.1), days),
        "moving mean": walk().rolling(200).mean().dropna(),
        "filled from its releases": walk(releases).reindex(days, method="ffill").dropna(),
        "count, 0 at weekends": pd.Series(random.poisson(500, len(days)) * (days.day_of_week < 5), days),
        "spike at month ends": walk(WEEKDAYS) + 20 * WEEKDAYS.is_month_end,
        "rare events": walk(days[np.sort(random.choice(len(days), 60, replace=False))]),
    }


@pytest.mark.parametrize("name", honest_series())
def test_rates_flags_and_smooth_series_are_honest(name):
    series = honest_series()[name]
    rows, remarks = read(series)
    assert (rows.height, remarks) == (len(series), {})


@pytest.mark.parametrize(("calendar", "price"), [("D", True), ("D", False), ("B", True)])
def test_a_price_filled_over_shut_days_reads_as_the_unfilled_one(calendar, price):
    rows, remarks = read(walk().asfreq(calendar).ffill(), price=price)
    assert remarks == {"shut_days": "mended"}
    assert rows.equals(read(walk(), price=price)[0])


def test_holidays_are_found_in_a_coarse_price_and_on_any_dates():
    coarse = read(walk().round(1).asfreq("B").ffill(), price=True)[0]
    assert dates_of(coarse).isin(TRADING_DAYS).all()
    open_days = WEEKDAYS[np.random.default_rng(0).random(len(WEEKDAYS)) > 0.05]
    assert dates_of(read(walk(open_days).asfreq("B").ffill(), price=True)[0]).equals(open_days)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(800, 2800), st.sampled_from("DB"), st.sampled_from("DBX"), st.integers(0, 3))
def test_later_prices_never_change_how_earlier_ones_are_read(cut, calendar, later_calendar, decimals):
    whole = walk().round(decimals).asfreq(calendar).ffill()
    other = walk(seed=1) if later_calendar == "X" else walk(seed=1).asfreq(later_calendar).ffill()
    day = whole.index[cut]
    spliced = pd.concat([whole[:day], other[day + timedelta(1) :]])
    early = [
        read(series, price=True)[0].filter(pl.col("observed_at").dt.date() <= day.date()) for series in (whole, spliced)
    ]
    assert early[0].equals(early[1])


def stamped_at(hour, zone, dates=WEEKDAYS):
    """Each day's close, stamped on the day before."""
    return walk(dates).set_axis((dates - timedelta(1) + timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC"))


def a_day_early(dates=WEEKDAYS):
    return walk(dates).set_axis(dates - timedelta(1))


@pytest.mark.parametrize(
    ("bars", "keys", "known"),
    [
        (stamped_at(17, "America/New_York"), {"clock": NEW_YORK}, "22:00"),
        (stamped_at(17, "America/New_York"), {}, "23:59"),
        (stamped_at(24, "Europe/Paris"), {}, "23:59"),
        (stamped_at(24, "Europe/London"), {}, "23:59"),
        (a_day_early(), {"clock": NEW_YORK}, "22:00"),
        (a_day_early(), {"dated": "evening_before"}, "23:59"),
        (a_day_early(TRADING_DAYS), {}, "23:59"),
    ],
)
def test_a_bar_stamped_the_evening_before_is_known_at_its_close(bars, keys, known):
    rows, remarks = read(bars, **keys)
    assert remarks == {"evening_bars": "mended"}
    assert dates_of(rows).isin(WEEKDAYS).all() and rows["value"].to_list() == bars.to_list()
    assert known_on(rows, "2006-01-09") == f"2006-01-09T{known}"


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"clock": "17:25 Asia/Jerusalem"}, {}),
        ({"clock": "12:00 UTC"}, {}),
        ({"dated": "same_day"}, {}),
        ({}, {"evening_bars": "blocks"}),
        ({"clock": "15:00 Asia/Tokyo"}, {"evening_bars": "blocks"}),
    ],
)
def test_a_market_that_trades_on_sundays_keeps_its_dates(keys, said):
    rows, remarks = read(a_day_early(), **keys)
    assert remarks == said and dates_of(rows).equals(a_day_early().index)


@pytest.mark.parametrize("strays", [["1900-01-01"], ["1899-12-30", "1970-01-01", "1970-01-02"], ["2021-06-01"]])
def test_dates_far_from_all_others_are_left_out(strays):
    rows, remarks = read(pd.concat([walk(), pd.Series(1.0, pd.DatetimeIndex(strays))]))
    assert remarks == {"stray_dates": "mended"} and dates_of(rows).equals(TRADING_DAYS)


def test_history_on_both_sides_of_a_long_gap_is_kept():
    series = walk().drop(walk()["2005-02":"2012"].index)
    assert read(series)[1] == {}


def test_a_leap_into_the_future_is_refused_and_a_calendar_is_not():
    today = datetime(2016, 12, 30, tzinfo=UTC)
    with pytest.raises(InputError, match="2017-03-01 is in the future"):
        read(pd.concat([walk(), pd.Series(1.0, pd.DatetimeIndex(["2017-03-01"]))]), fetched=today)
    assert read(walk(), fetched=today - timedelta(90))[1] == {"future_dates": "noted"}


def pace(dates):
    return periods_a_year(dates.to_numpy("datetime64[D]").astype(np.int64) * DAY)


def test_periods_a_year_skips_holes_and_keeps_off_seasons():
    assert pace(WEEKDAYS) == pytest.approx((len(WEEKDAYS) - 1) * 365.2425 / (WEEKDAYS[-1] - WEEKDAYS[0]).days)
    for dates in (
        WEEKDAYS.union(pd.DatetimeIndex(["1900-01-01"])),
        WEEKDAYS.union(pd.date_range("1900", "2005", freq="MS")),
        WEEKDAYS[(WEEKDAYS < "2007-03") | (WEEKDAYS > "2013-09")],
        WEEKDAYS[(WEEKDAYS.year % 3 > 0) | (WEEKDAYS.month < 4)],
    ):
        assert pace(dates) == pytest.approx(365.2425 * 5 / 7, rel=0.02)
    sundays = pd.date_range("2000-09-01", "2021-08-31", freq="W")
    assert pace(sundays[sundays.month >= 9]) == pytest.approx(122 / 7, rel=0.05)  # the span lacks one summer


@pytest.mark.parametrize(
    "timing", [Timing(delay_days=0), Timing(Clock.parse("9:30 Etc/GMT+5"), 3, True, "half-year", "same_day")]
)
def test_a_timing_is_read_back_from_the_catalogs_words(timing):
    assert Timing.parse(str(timing)) == timing


def test_a_bar_is_not_known_at_its_open_because_a_column_says_so():
    bars = stamped_at(17, "America/New_York").to_frame("value")
    bars["known_at"] = bars.index
    assert known_on(read(bars)[0], "2006-01-09") == "2006-01-09T22:00"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from([1, 2, 3, 20, 45, 300]),
    st.sampled_from(["h", "7h", "D", "B", "W", "MS", "QS"]),
    st.sampled_from([0, 0.01, 1, 1e6]),
    st.sampled_from([None, "week", "year", "none"]),
    st.booleans(),
)
def test_any_series_is_read_in_order_and_never_known_sooner(count, spacing, scale, period, price):
    dates = pd.date_range("1940-01-01", periods=count, freq=spacing)
    series = ((walk(dates) - 100) * scale).round()
    rows, _ = read(series, price=price, period=period, delay_days=2)
    assert rows.height and rows["observed_at"].is_sorted()
    assert (rows["known_at"] >= rows["observed_at"] + timedelta(2)).all()
