"""How to drive KAOS and each peer. All keep their default settings but for the agent and the check."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yard import Yard, wait_until

BODY = "Add the next part of the feature, and cover it with a test.\n"


@dataclass
class Plan:
    """`count` tasks in chains of `chain`, each of which waits for the one before it."""

    count: int
    chain: int

    def tasks(self) -> list[tuple[int, int | None]]:
        return [(n, n - 1 if (n - 1) % self.chain else None) for n in range(1, self.count + 1)]


class Kaos:
    name = "KAOS"

    def __init__(self, yard: Yard, agent: str = "true", check: str = "true", parallel: int = 2) -> None:
        self.yard = yard
        settings = f"max_parallel = {parallel}\ndefault_agent = 'script'\nagents.script.command = ['{agent}']\n"
        yard.commit({"kaos.toml": f"{settings}checks = [{{ name = 'test', run = '{check}' }}]\n"})

    def save(self, number: int, after: int | None = None) -> None:
        text = f"# T{number}: Part {number}\n\n**Status:** pending\n**Depends on:** {f'T{after}' if after else '—'}\n\n"
        self.yard.write({f"TASKS/T{number}.md": text + BODY})

    def write(self, plan: Plan) -> None:
        for number, after in plan.tasks():
            self.save(number, after)

    def start(self) -> None:
        self.daemon = self.yard.serve("kaosd", "--paused")
        self.pid = self.daemon.pid
        wait_until(lambda: self.yard.succeeds("kaosctl", "rpc", "task.next"), pace=0.002)

    def load(self, plan: Plan) -> None:
        self.write(plan)
        self.start()

    def resume(self) -> None:
        self.yard.run("kaosctl", "resume")

    def is_idle(self) -> bool:
        return bool(json.loads(self.yard.run("kaosctl", "rpc", "daemon.status", '{"limit": 0}'))["daemon"]["idle"])


class Sloop:
    name = "Sloop"
    TICKETS = ".agents/sloop/tickets"

    def __init__(self, yard: Yard, agent: str = "true", check: str = "true", parallel: int = 2) -> None:
        self.yard = yard
        yard.run("sloop", "init")
        folder = yard.repo / ".agents/sloop"
        config = {
            "version": 1,
            "scheduler": {"max_parallel_tasks": parallel},
            "agent": {"default_target": "script", "targets": {"script": {"cmd": [agent, "{prompt}"]}}},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        lines = (folder / "flows/train.yaml").read_text().splitlines()
        verify = f"    action: {{ exec: [{json.dumps(check)}] }}"
        flow = (verify if line.lstrip().startswith("action: { exec:") else line for line in lines)
        (folder / "flows/default.yaml").write_text("\n".join(flow))
        yard.commit({})

    def write(self, plan: Plan) -> None:
        for number, after in plan.tasks():
            head = f"id: TICK-{number}\nname: Part {number}\nblocked_by: [{f'TICK-{after}' if after else ''}]"
            self.yard.write({f"{self.TICKETS}/part-{number}.md": f"---\n{head}\n---\n\n{BODY}"})

    def start(self) -> None:
        self.yard.run("sloop", "daemon")
        self.yard.cleanup.callback(self.yard.succeeds, "sloop", "stop", "--force")
        self.yard.run("sloop", "pause")

    def load(self, plan: Plan) -> None:
        self.start()
        self.write(plan)
        for number, _ in plan.tasks():
            self.yard.run("sloop", "post", f"{self.TICKETS}/part-{number}.md")
        self.yard.commit({})

    def resume(self) -> None:
        self.yard.run("sloop", "resume")

    def is_idle(self) -> bool:
        return not json.loads(self.yard.run("sloop", "--json", "show"))["data"]["runs"]

    def requeue(self) -> bool:
        """Now and then Sloop leaves a ticket ready with nothing to start it. Gives whether it had."""
        tickets = json.loads(self.yard.run("sloop", "--json", "show", "-100"))["data"]["recent"]
        return sum(self.yard.succeeds("sloop", "run", it["id"]) for it in tickets if it["state"] == "ready") > 0


class Pueue:
    name = "pueue"

    def __init__(self, yard: Yard) -> None:
        self.yard = yard
        self.start()

    def start(self) -> None:
        self.daemon = self.yard.serve("pueued")
        self.pid = self.daemon.pid
        wait_until(lambda: self.yard.succeeds("pueue", "group"))

    def load(self, plan: Plan) -> None:
        """Each `pueue add` rewrites the whole state, so one task is added and then copied."""
        self.yard.run("pueue", "add", "--stashed", "true")
        self.yard.run("pueue", "shutdown")
        self.daemon.wait()
        path = self.yard.home / ".local/share/pueue/state.json"
        state: dict[str, Any] = json.loads(path.read_text())
        model = state["tasks"]["0"]
        for number, after in plan.tasks():
            state["tasks"][str(number - 1)] = {**model, "id": number - 1, "dependencies": [after - 1] if after else []}
        path.write_text(json.dumps(state))
        self.start()


class TaskSpooler:
    name = "task-spooler"

    def __init__(self, yard: Yard) -> None:
        self.yard = yard
        yard.env |= {"TS_SOCKET": str(yard.root / "run/tsp"), "TS_MAXFINISHED": "100000", "TMPDIR": str(yard.marks)}
        yard.cleanup.callback(yard.succeeds, "tsp", "-K")

    def load(self, plan: Plan) -> None:
        """A waiting job is a live process, so the list is of finished ones."""
        for _ in range(plan.count // 100):
            self.yard.run("sh", "-c", "for n in $(seq 100); do tsp -n true; done >/dev/null 2>&1; tsp -w")
        if len(self.yard.run("tsp", "-l").splitlines()) <= plan.count:
            raise RuntimeError("task-spooler did not keep its jobs")


def write_backlog(yard: Yard, plan: Plan) -> None:
    yard.run("backlog", "init", "bench", "--defaults", "--integration-mode", "none")
    for number, after in plan.tasks():
        head = f"id: TASK-{number}\ntitle: Part {number}\nstatus: To Do\ndependencies: [{f'TASK-{after}' if after else ''}]"
        yard.write({f"backlog/tasks/task-{number} - Part-{number}.md": f"---\n{head}\n---\n\n## Description\n\n{BODY}"})


def land_all(program: Kaos | Sloop, plan: Plan) -> float:
    """The seconds from `resume` until the last task that will land has."""
    yard = program.yard
    program.load(plan)
    before = yard.moves_of_main()
    start = moved = asked = time.perf_counter()
    landed = 0
    program.resume()
    while landed < plan.count:
        time.sleep(0.02)
        now = time.perf_counter()
        if (count := yard.moves_of_main() - before) > landed:
            landed, moved, asked = count, now, now
        elif now - asked > 5:
            asked = now
            if program.is_idle():
                if not (isinstance(program, Sloop) and program.requeue()):
                    break
                # The time that it stood still is not held against it.
                start, moved = start + time.perf_counter() - moved, time.perf_counter()
    if landed < plan.count:
        log = Path(yard.root / "log")
        if isinstance(program, Kaos) or landed == 0:
            raise RuntimeError(f"{program.name} landed {landed} of {plan.count}: {log.exists() and log.read_text()}")
        print(f"  {program.name} gave up on {plan.count - landed} of {plan.count} tasks", flush=True)
    return moved - start
