"""Games, through the whole pipeline."""

import io
import re
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from tests.fake_services.games import as_it_stood, league
from tests.lab import comparable
from tests.miner.results.payoff_oracle import assert_payoffs_give_the_figures
from tests.miner.targets.games.bench import GamesLab, utc

LARGE = {"seasons": 20, "teams": 32}
GAMES_A_SEASON = 16 * 18
BIAS = 0.16
"""It wins about 57% of bets, where -110 needs 52.4%."""
ONLY_THE_TIP = {"targets": ["spread"], "built_in": [], "lags": [0, 1]}


def tip(lab, games, **arguments):
    return lab.nfl(games, **ONLY_THE_TIP).tipped(games).finding("l.tip", "l.spread", **arguments)


def failed(finding):
    return {question for question, verdict in finding["answers"].items() if verdict == "fail"}


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    """Every target and feature, run once."""
    lab, games = GamesLab(tmp_path_factory.mktemp("biased")), league(bias=BIAS, **LARGE)
    lab.tip = lab.nfl(games).tipped(games).finding("l.tip", "l.spread", presentation=True)
    return lab


def test_a_planted_bias_is_found_net_of_the_margin(biased):
    assert (biased.tip["grade"], biased.tip["tags"]) == ("robust", [])
    assert biased.tip["span"] == "next game" and biased.tip["rho"] > 0
    assert re.match(
        r"Backs the home side against the spread when l.tip .* top .*, and the away side", biased.tip["rule"]
    )
    assert 0 < biased.tip["net_sharpe"] < biased.tip["gross_sharpe"]
    assert {biased.tip["answers"][question] for question in ("costs", "cost_collinearity", "baselines")} == {"pass"}


def test_payoffs_give_the_figures(biased):
    assert_payoffs_give_the_figures(biased.results)


def test_form_predicts_the_result_and_is_no_edge(biased):
    findings = biased.results.findings
    on_results = pl.col("target").is_in(["l.margin", "l.win"])
    assert findings.select((pl.col("tags").list.contains("baseline_only") == on_results).all()).item()
    assert set(findings.filter(~on_results, grade="robust")["series"]) == {"l.tip"}
    form = findings.filter(series="l.form", target="l.margin").row(0, named=True)
    answers = dict(biased.results.checklist.filter(finding_id=form["finding_id"]).select("question", "verdict").rows())
    assert (form["grade"], form["net_sharpe"]) == ("robust", None)
    assert {answers[question] for question in ("costs", "cost_collinearity", "baselines")} == {"does_not_apply"}
    assert form["gross_sharpe"] > 2.5


def test_rows_give_back_rho_and_end_at_the_cut(biased, cli):
    for target in ("l.margin", "l.win", "l.spread", "l.moneyline", "l.total"):
        spec = biased.results.specs.filter(series="l.form", transform="mean:4", target=target, lag=3).row(0, named=True)
        code, printed, _ = cli("rows", biased.path, spec["spec_id"], "--home", biased.home)
        rows = pl.read_csv(io.StringIO(printed), try_parse_dates=True)
        assert (code, rows.height) == (0, spec["n"])
        assert spearmanr(rows["feature"], rows["outcome"]).statistic == pytest.approx(spec["rho"])
        assert (rows["known_at"] < rows["start"] - timedelta(days=3)).all()
        assert rows["end"].max() <= spec["holdout_start"]
    assert biased.results.specs["holdout_start"].n_unique() == 1


def test_explain_and_the_report_speak_of_bets(biased, cli):
    code, printed, _ = cli("explain", "lab", biased.tip["finding_id"], "--home", biased.home)
    page = (biased.results.folder / "report.html").read_text(encoding="utf-8")
    assert code == 0
    for words in ("Hit rate", "Break-even hit rate", "Return on stake", "Seasons at closing lines", "always-favourite"):
        assert words in printed
        assert words in page
    assert "Summed stakes won" in page and "match weeks" in page and "horizon 1" not in page


def test_a_bias_smaller_than_the_margin_is_not_robust(lab):
    """The same bias, which now needs 60% to pay."""
    finding = tip(lab, league(bias=BIAS, book=1.2, **LARGE))
    assert (finding["grade"], finding["holdout"], failed(finding)) == ("promising", "unread", {"costs"})


def test_a_bias_that_stops_paying_for_the_margin_is_not_confirmed(lab):
    book = np.repeat([1.045, 1.25], [15 * GAMES_A_SEASON, 5 * GAMES_A_SEASON])
    finding = tip(lab, league(bias=BIAS, book=book, **LARGE))
    assert (finding["grade"], finding["holdout"]) == ("promising", "undecided")
    assert finding["holdout_t"] > 2


def test_question_13_stops_what_is_made_from_the_margin_declared_or_not(lab):
    """Here the bookmaker's margin truly gives the bias away."""
    games = league(bias=BIAS, **LARGE)
    games = games.with_columns(even_odds=2 / (1.05 + 0.01 * pl.col("tip")))
    blurred = pl.col("tip") + np.random.default_rng(1).standard_normal(games.height)
    lab.nfl(games, **ONLY_THE_TIP | {"built_in": ["overround"]}).tipped(games)
    for name, made_of in (("declared", ["bookmaker_margin"]), ("blurred", [])):
        values = games.select(
            "id", value=blurred if made_of else 2 - blurred, known_at=pl.date(1999, 1, 1), date="date"
        )
        lab.own(name, values, game="id", made_of=made_of)
    results = lab.run()
    answers = results.checklist.filter(question="cost_collinearity").join(results.findings, on="finding_id")
    assert dict(answers.select("series", "verdict").rows()) == {
        **dict.fromkeys(["l.overround", "l.tip", "l.declared"], "fail"),
        "l.blurred": "pass",
    }
    assert set(answers.filter(verdict="fail")["grade"]) == {"weak"}


def test_only_a_feature_made_from_past_scores_is_spared_the_own_past_control(lab):
    games = league(**LARGE)
    lab.nfl(games, targets=["margin"], built_in=["form"], lags=[0]).ingest()
    held = lab.stored()
    copy = held.played.select("id", value=held.values("form", "mean:4"), known_at=pl.date(1999, 1, 1), date="date")
    lab.own("copy", copy.drop_nans("value"), game="id")
    assert "confounders" in failed(lab.finding("l.copy", "l.margin", holdout=False))
    form = lab.results.findings.filter(series="l.form")["failed_questions"].item()
    assert "confounders" not in form


def test_a_users_file_must_say_that_it_is_not_revised(lab):
    games = league(bias=BIAS, **LARGE)
    lab.nfl(games, **ONLY_THE_TIP).tipped(games)
    del lab.keys["features"]["tip"]["revised"]
    assert failed(lab.finding("l.tip", "l.spread")) == {"revisions"}


def test_a_result_passed_off_as_a_forecast_hits_the_sharpe_cap(lab):
    games = league(seasons=6, teams=32).with_columns(tip=pl.col("home_score") - pl.col("away_score"))
    finding = tip(lab, games)
    assert (finding["grade"], failed(finding)) == ("weak", {"look_ahead", "foresight"})


def test_holdout_results_change_nothing_in_development(tmp_path):
    games, others = (league(seed, seasons=8, teams=16, bias=2 * BIAS) for seed in (0, 1))
    first = GamesLab(tmp_path / "first").nfl(games).tipped(games).run(holdout=False, presentation=True)
    sealed = others.filter(pl.col("date") >= first.specs["holdout_start"][0].date()).drop("home", "away", "tip")
    changed = games.update(sealed, on="id")
    second = GamesLab(tmp_path / "second").nfl(changed).tipped(games).run(holdout=False, presentation=True)
    assert sealed.height == games.height // 4
    assert first.findings.height > 5
    for name in ("specs", "findings", "checklist", "details", "curves", "payoffs", "placebo"):
        assert comparable(first.table(name)).equals(comparable(second.table(name))), name


@pytest.mark.parametrize(("later", "grade"), [(BIAS, "robust"), (-BIAS, "failed")])
def test_the_forward_watch_follows_new_weeks(lab, later, grade):
    bias = np.repeat([BIAS, later], [20 * GAMES_A_SEASON, 3 * GAMES_A_SEASON])
    games = league(bias=bias, seasons=23, teams=32)
    assert tip(lab, games, as_of=utc(2020, 6, 1))["grade"] == "robust"
    finding = tip(lab, games)
    assert (finding["grade"], finding["forward_periods"], lab.reads) == (grade, 3 * 18, 1)


def test_signals_name_the_side_the_line_and_the_worst_odds(lab, cli):
    """The last week of the last season is two days off, and the bookmaker keeps 4.5%."""
    day = datetime.now(UTC).date() + timedelta(days=3)
    games = league(bias=BIAS, first=day - timedelta(weeks=19 * 52 + 17), **LARGE)
    lab.nfl(as_it_stood(games, day), **ONLY_THE_TIP)
    lab.own("tip", games.select("id", value="tip", known_at=pl.col("date") - timedelta(days=6)), game="id")
    signals = lab.run().table("signals")
    clear = games.filter(pl.col("tip").abs() > 0.5, date=day)
    wanted = {
        f"{home} v {away}: {home} {0 - spread:+g}" if tip > 0 else f"{home} v {away}: {away} {spread + 0:+g}"
        for home, away, spread, tip in clear.select("home", "away", "spread", "tip").rows()
    }
    assert len(wanted) > 5
    assert wanted <= set(signals["instrument"])
    assert signals.height <= games.filter(pl.col("tip").abs() > 0.35, date=day).height
    assert signals["worst_odds"].to_numpy() == pytest.approx(2 / 1.045, abs=0.005)
    assert set(signals["act_by"].dt.convert_time_zone("America/New_York").dt.date()) == {day}
    printed = cli("signals", "--home", lab.home)[1]
    assert "worst odds" in printed
    assert all(bet in printed for bet in wanted)


@pytest.mark.parametrize("was_quoted", [True, False])
def test_no_bet_is_offered_while_a_sides_last_result_is_still_to_come(lab, was_quoted):
    games = league(seasons=1)
    if was_quoted:
        lab.nfl(as_it_stood(games, date(2000, 10, 8))).ingest(now=utc(2000, 10, 7))
    lab.nfl(as_it_stood(games, date(2000, 10, 9))).ingest(now=utc(2000, 10, 9, 9))

    def offered(now):
        return lab.stored(now).target("spread").presentation.upcoming(1, int(now.timestamp()) * 10**6).start

    assert len(offered(utc(2000, 10, 9, 9, 30))) == 0
    days = offered(utc(2000, 10, 9, 10, 30)).astype("datetime64[us]") - np.timedelta64(4, "h")
    assert days.astype("datetime64[D]").tolist() == [date(2000, 10, 15)] * 4


def test_on_the_real_nfl_form_predicts_the_margin_and_nothing_beats_the_line(lab, shared):
    lab.keys.update(source="nflverse", path=str(shared / "realdata/nfl/games.csv.gz"))
    form = lab.finding("l.form", "l.margin")
    assert form["grade"] == "robust"
    assert "baseline_only" in form["tags"]
    assert lab.results.summary["robust_edges"] == 0
