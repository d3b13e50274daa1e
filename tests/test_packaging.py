"""An installed copy runs the demo away from the checkout, beside a user's own modules of the same names."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lend_compiled_code(site):
    """Compiling takes longer than the demo. Numba uses a lent file only if its source is the same.

    The demo's own simulation is left out, so that the installed copy does compile something.
    """
    for package in ("grid", "miner"):
        for file in (ROOT / package).rglob("*.nb[ic]"):
            copy = site / file.relative_to(ROOT)
            if "simulation" not in copy.parts:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo(origin, tmp_path):
    if origin == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    environment = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    # The dependencies are borrowed. A path file is not followed further, so the checkout itself stays out of reach.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin/python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--no-build-isolation",
        "--ignore-installed",
        package,
        cwd=tmp_path,
    )
    lend_compiled_code(site)

    folder = tmp_path / "work"
    folder.mkdir()
    assert run(python, "-c", "import miner; print(miner.__file__)", cwd=folder).startswith(str(site))
    for name in ("flows", "sources", "grid", "miner"):
        (folder / f"{name}.py").write_text("raise SystemExit('the user\\'s own module was imported')")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    through = [] if origin == "wheel" else ["--direct"]
    assert "2 robust edges survived" in run(environment / "bin/miner", "demo", *through, cwd=folder, env=variables)
    assert "public" in run(environment / "bin/miner", "plan", cwd=folder, env=variables)
