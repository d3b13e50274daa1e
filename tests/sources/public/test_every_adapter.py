"""What must hold for any adapter."""

import json
import random
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest

from sources.errors import SourceError
from sources.public.check import public_adapters
from tests.fake_services.server import WEB_PAGE, Response, as_json
from tests.sources.public.harness import Nights, fetched

pytest_plugins = ["tests.fake_services.fixtures"]

ADAPTERS = public_adapters()


@pytest.fixture(params=ADAPTERS)
def name(request, monkeypatch, world):
    monkeypatch.setenv("FRED_API_KEY", "a-test-key")
    monkeypatch.setenv("EIA_API_KEY", "a-test-key")
    world.begins = date(2026, 1, 1)
    return request.param


def keys(name):
    return {**ADAPTERS[name].example, "since": date(2026, 2, 1)}


def test_nightly_fetches_at_any_hour_give_the_history_that_a_back_fill_gives(name, world, tmp_path):
    """So no unfinished bar is stored, no overlap poses as a revision, and no row is dated before it was served."""
    nightly, hours = Nights(tmp_path / "nightly", world, name, **keys(name)), random.Random(name)
    for _ in range(6):
        world.now += timedelta(hours=hours.uniform(3, 45))
        arrival = nightly.ingest()
        assert (arrival.error, arrival.changed) == (None, 0)
        assert nightly.vintages()["known_at"].max() <= world.now
    back_fill = Nights(tmp_path / "back_fill", world, name, **keys(name))
    back_fill.ingest()
    assert nightly.vintages().select("observed_at", "value").equals(back_fill.vintages().select("observed_at", "value"))
    assert (nightly.vintages()["known_at"] >= back_fill.vintages()["known_at"]).all()
    assert nightly.vintages().filter(pl.col("basis") == "first_seen").height <= 1


@pytest.mark.parametrize(
    "fault",
    [
        WEB_PAGE,
        as_json({"message": "something else"}),
        lambda good: replace(good, cut_at=len(good.body) // 2),
        lambda good: replace(good, body=good.body[: len(good.body) // 2 + 1]),
        Response(b""),
    ],
    ids=["web page", "other shape", "hung up", "half a body", "empty"],
)
def test_a_bad_reply_is_a_fault_and_stores_nothing(name, world, services, tmp_path, fault):
    services.fail(ADAPTERS[name].service.name, fault)
    nights = Nights(tmp_path, world, name, **keys(name))
    assert ADAPTERS[name].service.host in nights.ingest().error
    assert not nights.holding.files


def damaged(body, chance):
    try:
        content = json.loads(body)
    except ValueError:
        place = chance.randrange(len(body))
        return body[:place] + chance.choice([b"", b",", b'"', b"\n", b"x", b"\xff", b"9999"]) + body[place + 1 :]
    parent = content
    while parent:
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not isinstance(parent[key], dict | list) or chance.random() < 0.15:
            parent[key] = chance.choice([None, "", "x", "NaN", -1, 10**30, 10**17, 1e308, [], {}, "9999-12-31", True])
            break
        parent = parent[key]
    return json.dumps(content).encode()


def test_a_damaged_reply_is_read_or_refused_but_never_crashes(name, world, services):
    chance, refused = random.Random(name), 0
    services.fail(ADAPTERS[name].service.name, lambda good: replace(good, body=damaged(good.body, chance)))
    for _ in range(30):
        try:
            rows = fetched(world.now, name, **keys(name))
        except SourceError:
            refused += 1
        else:
            assert all(abs(value) < float("inf") for value, _ in rows.values())
    assert refused
