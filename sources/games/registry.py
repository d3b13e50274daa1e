"""The sources that a `[games.*]` table can name."""

from sources.games.file import GameFile
from sources.games.football_data import FootballData
from sources.games.nflverse import Nflverse
from sources.games.source import GameSource, Publisher

PUBLISHERS: dict[str, type[Publisher]] = {"nflverse": Nflverse, "football_data": FootballData}
GAME_SOURCES: dict[str, type[GameSource]] = {**PUBLISHERS, "file": GameFile}
