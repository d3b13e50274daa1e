from tests.miner.games.bench import lab  # noqa: F401
