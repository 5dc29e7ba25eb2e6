#!/usr/bin/env python3
"""Times `kaosd check` on 1,000 to 100,000 tasks, and prints the table of docs/tasks.md. Needs GNU time."""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from programs import BODY
from yard import Yard, new_yard

TOP = Path(__file__).resolve().parent.parent
SIZES = (1_000, 10_000, 100_000)
PER_PLAN = 25_000
RUNS = 5


def task(level: str, number: int, chain: int) -> str:
    after = f"T{number - 1}" if (number - 1) % chain else "none"
    return f"{level} T{number}: Part {number}\n\n**Status:** pending\n**Depends on:** {after}\n\n{BODY}\n"


def in_plans(count: int, entry: Callable[[int], str]) -> dict[str, str]:
    parts = (range(first, min(first + PER_PLAN, count + 1)) for first in range(1, count + 1, PER_PLAN))
    return {f"TASKS/plan-{part.start}/tasks.md": "".join(map(entry, part)) for part in parts}


SHAPES: dict[str, Callable[[int], dict[str, str]]] = {
    "A file per task": lambda count: {f"TASKS/T{n}.md": task("#", n, 10) for n in range(1, count + 1)},
    "Plans of up to 25,000": lambda count: in_plans(count, lambda n: task("##", n, 10)),
    "One chain through all": lambda count: in_plans(count, lambda n: task("##", n, count)),
    "Checklists": lambda count: in_plans(count, lambda n: f"- [ ] T{n:03} Part {n}\n  - {BODY}"),
}


def check(yard: Yard, kaosd: Path, count: int) -> tuple[float, float, float]:
    """Milliseconds on the clock and on a processor, and the peak of memory in MiB."""
    # This script's own memory would count toward a direct child's peak.
    peak = yard.marks / "peak"
    command = ["time", "--format=%M", f"--output={peak}", str(kaosd), "check"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=yard.repo, env=yard.env, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        usage = os.wait4(child.pid, 0)[2]
    if not output.startswith(f"{count} tasks"):
        raise RuntimeError(f"expected {count} tasks and no problem: {output[:500]}")
    return (time.perf_counter() - start) * 1000, (usage.ru_utime + usage.ru_stime) * 1000, int(peak.read_text()) / 1024


def cell(kaosd: Path, files: dict[str, str], count: int) -> str:
    with new_yard() as yard:
        yard.write(files)
        runs = [check(yard, kaosd, count) for _ in range(RUNS)]
    clock, processor, memory = (statistics.median(column) for column in zip(*runs, strict=True))
    return f"{clock:,.0f} ms ({processor:,.0f} of CPU), {memory:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, help="a folder with kaosd, instead of a release build")
    programs = parser.parse_args().programs
    if not programs:
        subprocess.run(["cargo", "build", "--release", "--locked", "--workspace"], cwd=TOP, check=True)
    kaosd = (programs or TOP / "target/release").resolve() / "kaosd"
    print("| Shape | " + " | ".join(f"{size:,} tasks" for size in SIZES) + " |\n" + "|---" * (len(SIZES) + 1) + "|")
    for name, shape in SHAPES.items():
        print(f"| {name} | " + " | ".join(cell(kaosd, shape(size), size) for size in SIZES) + " |", flush=True)


if __name__ == "__main__":
    main()
