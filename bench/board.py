#!/usr/bin/env python3
"""Times the web board on 10,000 tasks in headless Chromium, and prints the table of docs/board.md.

Needs chromium and node on the PATH, and `npm ci --prefix kaosd/tests/browser`.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from yard import Yard, activity, mebibytes, new_yard, wait_until

TOP = Path(__file__).resolve().parent.parent
TASKS = 10_000
QUIET_SECONDS = 10
# Unused connections are closed after 30 seconds, and spare threads end.
SETTLING_SECONDS = 35
TIMES = {
    "first": "Usable, in a new browser profile",
    "again": "Usable, with the scripts cached",
    "move": "From a drop until the daemon's card is painted",
}


def task(number: int) -> str:
    """Chains of ten: four done, four pending and two in the backlog."""
    place = number % 10
    status = "done" if place < 4 else "pending" if place < 8 else "backlog"
    after = f"**Depends on:** T{number - 1}\n" if place else ""
    return f"# T{number}: Add part {number} of the work\n\n**Status:** {status}\n**Model:** sonnet\n{after}\nDo it.\n"


def idle(pid: int, when: str) -> None:
    time.sleep(SETTLING_SECONDS)
    before = activity(pid)
    time.sleep(QUIET_SECONDS)
    wakes = sum(slices - before.get(thread, (0, 0))[1] for thread, (_, slices) in activity(pid).items())
    print(f"| Idle daemon, {when} | {mebibytes(pid, 'Rss'):.1f} MiB, {wakes} wake-ups in {QUIET_SECONDS} s | |", flush=True)


def measure(yard: Yard, programs: Path) -> None:
    yard.write({f"TASKS/T{number}.md": task(number) for number in range(TASKS)})
    daemon = yard.serve(str(programs / "kaosd"), "--paused")
    board = (str(programs / "kaosctl"), "board")
    wait_until(lambda: yard.succeeds(*board), pace=0.2)
    print("| Measure | Median | Slowest |\n|---|---|---|")
    idle(daemon.pid, "board never opened")

    command = ["node", str(TOP / "kaosd/tests/browser/timing.js"), yard.run(*board).strip()]
    env = {**os.environ, "CHROMIUM": shutil.which("chromium") or "chromium"}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as browser:
        assert browser.stdout
        times: dict[str, list[float]] = json.loads(browser.stdout.readline())
        idle(daemon.pid, "board open after all this")
    for name, label in TIMES.items():
        print(f"| {label} | {statistics.median(times[name]):.0f} ms | {max(times[name]):.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, help="a folder with kaosd and kaosctl, instead of a release build")
    programs: Path | None = parser.parse_args().programs
    if not programs:
        subprocess.run(["cargo", "build", "--release", "--locked", "--workspace"], cwd=TOP, check=True)
    with new_yard() as yard:
        measure(yard, (programs or TOP / "target/release").resolve())


if __name__ == "__main__":
    main()
