"""Kill runs at random moments, and fill the disk at each write; each time, the next run must put all right.

Run from the repository's root: python -m benchmarks.crashes [--kills N] [--only kills|disk]
"""

import argparse
import random
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.operations.accidents import SCENES, Scene


def recovers(scene: Scene, accident: str, *, began_testing: bool) -> bool:
    try:
        scene.check_recovery(began_testing=began_testing)
    except Exception:
        print(f"FAULT in {scene.name}, {accident}:\n{traceback.format_exc()}", flush=True)
        scene.reset()
        return False
    return True


def kill_at_random(scene: Scene, kills: int) -> int:
    chance, landed, recovered = random.Random(scene.name), Counter[str](), 0
    _, whole_run = scene.kill()
    scene.reset()
    while landed.total() < kills:
        stages, took = scene.kill(seconds=chance.uniform(0, 1.1 * whole_run))
        if stages is None:
            whole_run = (whole_run + took) / 2
            scene.reset()
            continue
        whole_run *= 1.02  # with the line above, this follows the machine's load, so that late stages are hit too
        landed[stages[-1]] += 1
        recovered += recovers(scene, f"killed in {stages[-1]}", began_testing="screen" in stages)
    print(f"{scene.name}: {recovered} of {kills} kills recovered; they fell in {dict(landed)}", flush=True)
    return kills - recovered


def fill_at_each_write(scene: Scene) -> int:
    recovered = sum(
        recovers(scene, f"disk full at write {write}", began_testing=scene.fill_disk(write))
        for write in range(scene.writes)
    )
    print(f"{scene.name}: {recovered} of {scene.writes} full disks recovered", flush=True)
    return scene.writes - recovered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--only", choices=["kills", "disk"])
    arguments, faults, began = parser.parse_args(), 0, time.perf_counter()
    for place, name in enumerate(SCENES):
        with tempfile.TemporaryDirectory() as folder:
            scene = Scene(name, Path(folder))
            if arguments.only != "disk":
                faults += kill_at_random(scene, len(range(place, arguments.kills, len(SCENES))))
            if arguments.only != "kills":
                faults += fill_at_each_write(scene)
    print(f"{faults} faults, in {time.perf_counter() - began:.0f} s")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
