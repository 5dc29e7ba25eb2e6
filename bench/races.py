"""The same work given to KAOS and to its peers. Each race yields rows of the table."""

import itertools
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from programs import Kaos, Plan, Pueue, Sloop, TaskSpooler, land_all, write_backlog
from yard import Yard, activity, mebibytes, new_yard, wait_until

COMMIT_ONE_FILE = 'echo "$now" >"part-$now"; git add "part-$now"; git commit -qm "Add a part"'
MANY = Plan(10_000, chain=10)
CARGO_MANIFEST = """[package]
name = "sample"
version = "0.1.0"
edition = "2021"

[dependencies]
anyhow = "1"
regex = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
"""


@dataclass
class Row:
    work: str
    ours: float
    peers: dict[str, float] = field(default_factory=dict)
    target: float | None = None
    """The most that KAOS may take, as a share of the fastest peer's figure."""
    unit: str = "s"
    remark: str = ""


def has(program: str) -> bool:
    return shutil.which(program) is not None


def against_sloop(work: str, target: float, measure: Callable[[Yard, type[Kaos] | type[Sloop]], float]) -> Row:
    figures = {}
    for program in (Kaos, Sloop) if has("sloop") else (Kaos,):
        with new_yard() as yard:
            figures[program.name] = measure(yard, program)
    return Row(work, figures.pop(Kaos.name), figures, target)


def chain_of_30(work: str, target: float, files: int) -> Row:
    def measure(yard: Yard, program: type[Kaos] | type[Sloop]) -> float:
        if files:
            yard.commit({f"src/{n % 50}/{n}.txt": f"line of file {n:06}\n" * 205 for n in range(files)})
        land_all(program(yard, agent=yard.script("agent", COMMIT_ONE_FILE)), Plan(30, chain=30))
        return statistics.median(b - a for a, b in itertools.pairwise(yard.starts("agent")))

    return against_sloop(work, target, measure)


def chain() -> Iterator[Row]:
    yield chain_of_30("A task in a chain of 30, tiny repository", 1 / 2, files=0)


def large() -> Iterator[Row]:
    yield chain_of_30("The same with 5,000 files", 1 / 3, files=5000)


def burst() -> Iterator[Row]:
    checks = []

    def measure(yard: Yard, program: type[Kaos] | type[Sloop]) -> float:
        agent, check = yard.script("agent", f"sleep 1; {COMMIT_ONE_FILE}"), yard.script("check", "sleep 2")
        seconds = land_all(program(yard, agent, check, parallel=8), Plan(16, chain=1))
        checks.append(f"{program.name} {len(yard.starts('check'))}")
        return seconds

    row = against_sloop("16 tasks, 8 at a time, 1 s agent, 2 s check", 1 / 4, measure)
    row.remark = f"check runs: {', '.join(checks)}"
    yield row


def cargo_project(yard: Yard) -> None:
    yard.write({"Cargo.toml": CARGO_MANIFEST, "src/lib.rs": "#[test]\nfn builds() {}\n", ".gitignore": "/target\n"})


def cargo() -> Iterator[Row]:
    def measure(yard: Yard, program: type[Kaos] | type[Sloop]) -> float:
        cargo_project(yard)
        yard.run("cargo", "generate-lockfile", "--offline")
        agent = yard.script("agent", 'echo "pub fn part_$now() {}" >>src/lib.rs; git commit -qam "Add a part"')
        return land_all(program(yard, agent, yard.script("check", "cargo test --offline")), Plan(10, chain=10))

    yield against_sloop("A chain of 10 one-line changes to a Cargo project", 1 / 4, measure)


def idling(pid: int) -> tuple[float, float, int]:
    """Resident MiB, seconds of CPU and wake-ups over 20 s, once start-up is long over."""
    time.sleep(15)
    before = activity(pid)
    time.sleep(20)
    after = activity(pid)
    ran, woke = (sum(now[at] - before.get(thread, (0, 0))[at] for thread, now in after.items()) for at in (0, 1))
    return mebibytes(pid, "Rss"), ran / 1e9, woke


def many() -> Iterator[Row]:
    with new_yard() as yard:
        kaos = Kaos(yard)
        kaos.load(MANY)
        next_task = Row("`kaosctl next`, 10,000 tasks", yard.time("kaosctl", "next"), target=1 / 4)
        dashboard = Row("`kaosctl status`", yard.time("kaosctl", "status"), next_task.peers, 1 / 4)
        as_json = Row("`kaosctl status --json`", yard.time("kaosctl", "status", "--json"), target=1 / 2)
        reading = Row("Reading 10,000 task files (`kaosd check`)", yard.time("kaosd", "check", runs=5), target=1 / 4)
        resident, ran, woke = idling(kaos.pid)
        memory = Row("Idle after those queries: memory", resident, unit="MiB", remark="at most 20 MiB")
        cpu = Row("Idle: CPU in 20 s", ran, remark=f"{woke} wake-ups; none allowed")
    if has("tsp"):
        with new_yard() as yard:
            TaskSpooler(yard).load(MANY)
            dashboard.peers["`tsp -l`"] = yard.time("tsp", "-l")
    if has("sloop"):
        with new_yard() as yard:
            sloop = Sloop(yard)
            sloop.start()
            sloop.write(MANY)
            # The first reading also writes an identity into each file.
            yard.run("sloop", "reindex")
            reading.peers["`sloop reindex`"] = yard.time("sloop", "reindex", runs=3)
            dashboard.peers["`sloop show`"] = yard.time("sloop", "show")
    if has("pueue"):
        with new_yard() as yard:
            pueue = Pueue(yard)
            pueue.load(MANY)
            memory.peers["pueue"], cpu.peers["pueue"], _ = idling(pueue.pid)
            as_json.peers["pueue"] = yard.time("pueue", "status", "--json")
    if has("backlog"):
        with new_yard() as yard:
            write_backlog(yard, MANY)
            reading.peers["Backlog.md"] = yard.time("backlog", "task", "list", "--plain", runs=1)
    yield from (next_task, dashboard, as_json, reading, memory, cpu)


def time_to_start(yard: Yard, submit: Callable[[int], object], settle: tuple[str, ...]) -> float:
    delays: list[float] = []
    for number in range(1, 23):
        # Peers that poll are met at every phase of their timer.
        time.sleep(0.3 + number * 0.037 % 0.3)
        submitted = time.time()
        submit(number)
        wait_until(lambda: len(yard.starts("agent")) > len(delays), pace=0.05)
        delays.append(yard.starts("agent")[-1] - submitted)
        yard.run(*settle)
    # The first start includes the check of the base.
    return statistics.median(delays[1:])


def save() -> Iterator[Row]:
    with new_yard() as yard:
        kaos = Kaos(yard, agent=yard.script("agent", COMMIT_ONE_FILE))
        kaos.start()
        kaos.resume()
        row = Row("From saving a task to its agent", time_to_start(yard, kaos.save, ("kaosctl", "wait")), target=1 / 2)
    if has("pueue"):
        with new_yard() as yard:
            Pueue(yard)
            agent = yard.script("agent", "")
            row.peers["`pueue add`"] = time_to_start(yard, lambda _: yard.run("pueue", "add", agent), ("true",))
    if has("tsp"):
        with new_yard() as yard:
            TaskSpooler(yard)
            agent = yard.script("agent", "")
            delay = time_to_start(yard, lambda _: yard.run("tsp", agent), ("true",))
            row.remark = f"task-spooler, which stores and prepares nothing: {delay * 1000:.0f} ms"
    yield row
