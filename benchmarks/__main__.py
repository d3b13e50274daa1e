"""Every timing, each benchmark in a process of its own. Run it on a quiet machine.

    python -m benchmarks [--real STUDY] [--games FOLDER] [--alphalens PYTHON]

The error rates, the forward watch, crashes and mutations measure no speed, and are run by name.
"""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--real", metavar="STUDY", help="a study on real data; without it, whole commands are not timed")
parser.add_argument("--games", metavar="FOLDER", help="see benchmarks.games")
parser.add_argument("--alphalens", metavar="PYTHON", help="see benchmarks.panels")
asked = parser.parse_args()

benchmarks = {
    "screen": ["--real", asked.real] if asked.real else [],
    "commands": [asked.real],
    "prefect_flow": [asked.real],
    "scaling": [],
    "growth": [],
    "judge_speed": [],
    "nights": [],
    "reading": [],
    "ingest": [],
    "formulas": [],
    "games": [asked.games],
    "panels": ["--alphalens", asked.alphalens] if asked.alphalens else [],
}
for name, arguments in benchmarks.items():
    print(f"\n## {name}{'' if all(arguments) else ': skipped, for want of its data'}", flush=True)
    if all(arguments):
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
