"""KAOS alone, under many agents and after many runs."""

import time
from collections.abc import Iterator
from pathlib import Path

from programs import Kaos, Plan
from races import COMMIT_ONE_FILE, Row
from yard import Yard, mebibytes, new_yard, wait_until


def shims(yard: Yard) -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes().split(b"\0")
        except OSError:
            continue
        if words[1:2] == [b"shim"] and words[2].startswith(bytes(yard.root)):
            found.append(int(process.name))
    return found


def crowd() -> Iterator[Row]:
    with new_yard() as yard:
        kaos = Kaos(yard, agent=yard.script("agent", "while :; do echo working; sleep 1; done"), parallel=64)
        kaos.load(Plan(64, chain=1))
        quiet = yard.time("kaosctl", "status")
        kaos.resume()
        wait_until(lambda: len(yard.starts("agent")) == 64)
        yield Row("`kaosctl status` with 64 agents running", yard.time("kaosctl", "status"), remark=f"{quiet * 1000:.1f} ms with none")
        private = max(mebibytes(pid, "Private_Clean", "Private_Dirty") for pid in shims(yard))
        yield Row("A shim's private memory", private, unit="MiB", remark="under 2 MiB")


def holdings(kaos: Kaos) -> str:
    # Idle threads and the git reader end by themselves.
    time.sleep(12)
    state = next((kaos.yard.home / ".local/state/kaos").iterdir())
    own = Path(f"/proc/{kaos.pid}/cgroup").read_text().split("0::/")[1].split("\n")[0]
    cgroups = sum(1 for top in ("", "unified") for _ in Path("/sys/fs/cgroup", top, own).glob("kaos*/**/cgroup.procs"))
    descriptors = len(list(Path(f"/proc/{kaos.pid}/fd").iterdir()))
    slots = len(list((state / "slots").iterdir()))
    return f"{mebibytes(kaos.pid, 'Rss'):.1f} MiB, {descriptors} descriptors, {cgroups} cgroups, {slots} slots"


def restart(kaos: Kaos) -> float:
    kaos.yard.run("kaosctl", "stop")
    kaos.daemon.wait()
    start = time.perf_counter()
    kaos.start()
    return time.perf_counter() - start


def soak() -> Iterator[Row]:
    """10,000 real runs, in batches whose files are then removed, so that only the history grows."""
    with new_yard() as yard:
        kaos = Kaos(yard, agent=yard.script("agent", f"git rm -q --ignore-unmatch 'part-*'; {COMMIT_ONE_FILE}"))
        kaos.start()
        first_start, first_history = restart(kaos), 0.0
        kaos.resume()
        early = ""
        for done in range(200, 10_001, 200):
            start = time.perf_counter()
            for number in range(done - 199, done + 1):
                kaos.save(number, number - 1 if number % 200 != 1 else None)
            yard.run("kaosctl", "wait")
            pace = (time.perf_counter() - start) / 200
            yard.run("sh", "-c", "rm -r TASKS/*")
            if done == 200:
                early, first_history = holdings(kaos), yard.time("kaosctl", "history")
                yield Row("A task, in the first 200", pace, remark=early)
            elif done in (2000, 10_000):
                yield Row(f"A task, after {done:,}", pace, remark=holdings(kaos))
        history = yard.time("kaosctl", "history")
        yield Row("`kaosctl history` after 10,000 runs", history, remark=f"{first_history * 1000:.1f} ms after 200")
        yield Row("Start-up after 10,000 runs", restart(kaos), remark=f"{first_start * 1000:.0f} ms with none")
