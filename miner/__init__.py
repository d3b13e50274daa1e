"""Is it real? The screen, the gauntlet, the holdout and the grades; and the Python interface, loaded when used."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grid.study import Study, load_study
    from grid.transforms.own import register_transform
    from miner.api import (
        DataWarning,
        Plot,
        build_study,
        load_book,
        load_results,
        plot_finding,
        read_holdout,
        run_study,
        screen_rows,
        sql,
    )
    from miner.counting import counted
    from miner.judging import judge
    from miner.results.book import Book
    from miner.results.runs import Results
    from sources.errors import InputError, MinerError
    from sources.own.function import register_source

__all__ = [
    "Book",
    "DataWarning",
    "InputError",
    "MinerError",
    "Plot",
    "Results",
    "Study",
    "build_study",
    "counted",
    "judge",
    "load_book",
    "load_results",
    "load_study",
    "plot_finding",
    "read_holdout",
    "register_source",
    "register_transform",
    "run_study",
    "screen_rows",
    "sql",
]
_OUTSIDE_THE_API_MODULE = {
    "counted": "miner.counting",
    "judge": "miner.judging",
    "register_transform": "grid.transforms.own",
    "register_source": "sources.own.function",
    "Study": "grid.study",
    "load_study": "grid.study",
    "Book": "miner.results.book",
    "Results": "miner.results.runs",
    "InputError": "sources.errors",
    "MinerError": "sources.errors",
}


def _refuse_namesakes() -> None:
    """Python looks beside a notebook or script first, where a user's own module may have the name of one of ours."""
    for package in ("grid", "sources"):
        found, ours = find_spec(package), Path(__file__).parents[1] / package
        if found and found.origin and Path(found.origin).parent.resolve() != ours.resolve():
            theirs = Path(found.origin).parent if found.submodule_search_locations else found.origin
            raise ImportError(
                f"{theirs} hides hostile-miner's own package {package!r}. Rename it, to my_{package} for example, "
                "and restart Python or the notebook's kernel."
            )


_refuse_namesakes()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'miner' has no attribute {name!r}")
        return getattr(import_module(_OUTSIDE_THE_API_MODULE.get(name, "miner.api")), name)

    def __dir__() -> list[str]:
        return __all__
