import numba

from flows.terminal.compiling import noting_compilation


def test_a_stage_says_that_it_compiles_only_if_it_does():
    double, shown = numba.njit(lambda x: 2 * x), []
    for _ in range(2):
        with noting_compilation(shown.append) as progress:
            progress("screen")
            double(1)
    assert shown == ["screen", "screen (slow this once, while it compiles)", "screen"]
