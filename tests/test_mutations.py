"""`python -m benchmarks.mutations` is too slow for the suite, and would otherwise go out of date unseen."""

from benchmarks.mutations import stale


def test_each_mutation_still_finds_its_line():
    assert stale() == []
