#!/usr/bin/env python3
"""Runs KAOS beside whichever peers are on the PATH, and prints the table of docs/performance.md."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import endurance
import races
from races import Row
from yard import new_yard

TOP = Path(__file__).resolve().parent.parent
RACES = {
    race.__name__: race
    for race in (races.chain, races.large, races.burst, races.cargo, races.many, races.save, endurance.crowd, endurance.soak)
}
# Brings up loopback, and then gives up the capabilities that this needed.
ISOLATE = 'ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"'


def figure(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:.{0 if value >= 20 else 1}f} {unit}"


def line(row: Row) -> str:
    peers = ", ".join(f"{name} {figure(value, row.unit)}" for name, value in row.peers.items())
    ratio = target = ""
    if row.peers and row.target:
        share = row.ours / min(row.peers.values())
        ratio = f"{share:.2f}"
        target = f"{row.target:.2f}: {'met' if share <= row.target else '**missed**'}"
    notes = "; ".join(note for note in (target, row.remark) if note)
    return f"| {row.work} | {figure(row.ours, row.unit)} | {peers} | {ratio} | {notes} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", help=f"any of {', '.join(RACES)}; by default all but soak")
    parser.add_argument("--programs", type=Path, help="a folder with kaosd and kaosctl, instead of a release build")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    chosen = arguments.races or [name for name in RACES if name != "soak"]
    if unknown := set(chosen) - set(RACES):
        parser.error(f"no such race: {', '.join(unknown)}")

    if not arguments.isolated:
        if not arguments.programs:
            subprocess.run(["cargo", "build", "--release", "--locked", "--workspace"], cwd=TOP, check=True)
        if "cargo" in chosen:
            with new_yard() as yard:
                races.cargo_project(yard)
                subprocess.run(["cargo", "fetch", "--quiet"], cwd=yard.repo, check=True)
        programs = (arguments.programs or TOP / "target/release").resolve()
        os.environ["PATH"] = f"{programs}:{os.environ['PATH']}"
        unshare = ["unshare", "--map-current-user", "--keep-caps", "--net", "sh", "-c", ISOLATE, "sh"]
        os.execvp("unshare", [*unshare, sys.executable, __file__, "--isolated", *chosen])

    print("| Work | KAOS | Peers | Ratio | Target and remarks |\n|---|---|---|---|---|", flush=True)
    for name in chosen:
        for row in RACES[name]():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
