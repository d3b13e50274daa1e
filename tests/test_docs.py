"""The manual's examples run, and its commands, studies and links are real."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest
import typer

from flows.cli import app
from grid.games.table import Feature, Games
from grid.hypotheses import HypothesisTable
from grid.keys import Axes
from grid.pairs import Pair
from grid.panels.table import Panel
from grid.protocol import Protocol
from grid.series_table import Series
from grid.strategies import Strategies
from grid.study import Study, parse_study
from grid.target_table import Target
from miner.checklist.questions import QUESTIONS
from miner.results.schemas import TABLES
from sources.games.feature_file import FeatureFile
from sources.games.file import GameFile
from sources.own.calendar import Calendar
from sources.own.file import FileSource
from sources.panels.binance import BinanceArchive
from sources.panels.file import PanelFile
from sources.public.check import public_adapters

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MOST_WORDS = 20_000
SET_BY_THE_CODE = {"frame", "is_timed", "needs_volume"}


def fences(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def as_a_script(examples, study_file):
    steps = {"sh": "{}", "toml": f"cat > {study_file} <<'END'\n{{}}END\n"}
    return "".join(steps[language].format(code) for language, code in examples)


def run_script(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "MINER_HOME": str(folder / "home"), "BROWSER": "true"}
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_first_study_ends_robust(tmp_path):
    printed = run_script(as_a_script(fences(ROOT / "docs/first-study.md"), "study.toml"), tmp_path)
    assert "ready for `miner holdout read`" in printed
    assert "It is robust." in printed


def code_in(page, language):
    return "".join(code for written_in, code in fences(ROOT / page) if written_in == language)


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory):
    """A folder in which the `miner` commands of the README's first screen have been run."""
    folder = tmp_path_factory.mktemp("demo")
    (_, first_screen), *_ = fences(ROOT / "README.md")
    run_script("\n".join(re.findall(r"(?m)^miner .*", first_screen)), folder)
    return folder


def test_the_three_ways_in(after_the_demo):
    printed = run_script(as_a_script(fences(ROOT / "README.md")[1:], "idea.toml"), after_the_demo)
    results = after_the_demo / "demo/study/practice/results"
    grades = {
        study: pl.read_parquet(results / study / "latest/findings.parquet")["grade"].to_list()
        for study in ("study", "idea", "sweep")
    }
    assert grades == {"study": ["weak"], "idea": ["robust"], "sweep": ["weak"]}, printed


@pytest.mark.parametrize("page", ["docs/results.md", "docs/python.md"])
def test_examples_run_after_the_demo(page, after_the_demo):
    assert code_in(page, "python")
    (after_the_demo / "examples.py").write_text(code_in(page, "python"), encoding="utf-8")
    run_script(f"export MINER_HOME=demo\npython examples.py\n{code_in(page, 'sh')}", after_the_demo)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_commands_studies_and_links_exist(page):
    text = page.read_text(encoding="utf-8")
    for line in re.findall(r"(?:^|`|scripts/)miner ([a-z][^`\n#|]*)", text, re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(re.sub(r"[][\"']", "", line))
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert command.callback, line
        assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= options, line
    for language, code in fences(page):
        # A group is laid out from its file, so only the tests that run such a study can check it.
        if language == "toml" and "defaults" not in (study := tomllib.loads(code)):
            assert parse_study(study).layout.spec_count()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_protocol_page_has_every_question():
    text = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)` \|.*\| (fatal|blocking) \|$", text, re.MULTILINE)
    assert listed == [(name, "fatal" if question.fatal else "blocking") for name, question in QUESTIONS.items()]


def test_every_key_source_table_and_command_is_named():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    models = [Study, Axes, Protocol, Series, Target, Pair, HypothesisTable, Strategies, FileSource, Calendar]
    models += [Games, Feature, GameFile, FeatureFile, Panel, PanelFile, BinanceArchive]
    keys = {key for model in models for key in model.allowed_keys()} - SET_BY_THE_CODE
    assert (keys | set(TABLES) | set(public_adapters())) - set(re.findall(r"\w+", code)) == set()
    assert [name for name in typer.main.get_command(app).commands if f"miner {name}" not in code] == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= MOST_WORDS
