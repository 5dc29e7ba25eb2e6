"""A throw-away home and repository, and ways to time what happens in them."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

PATIENCE = 1800.0


class Yard:
    """`repo` has one commit on main. `marks` is where agents and checks leave their traces."""

    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self.root, self.cleanup = root, cleanup
        self.repo, self.home, self.marks = root / "repo", root / "home", root / "marks"
        for folder in (self.repo, self.home, self.marks, root / "run"):
            folder.mkdir(mode=0o700)
        (self.home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(root / "run"),
            "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "LANG": "C.UTF-8",
        }
        self.run("git", "init", "-qb", "main")
        self.commit({"README.md": "A project.\n"})

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            path = self.repo / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def commit(self, files: Mapping[str, str]) -> None:
        self.write(files)
        self.run("git", "add", "-A")
        self.run("git", "-c", "gc.auto=0", "commit", "-qm", "Prepare")

    def script(self, name: str, body: str) -> str:
        """Gives the path of a script that notes each of its starts under `name`."""
        path = self.marks / f"{name}.sh"
        path.write_text(f"#!/bin/sh\nset -e\nnow=$(date +%s%N)\necho $now >>{self.marks / name}\n{body}\n")
        path.chmod(0o755)
        (self.marks / name).touch()
        return str(path)

    def starts(self, name: str) -> list[float]:
        return [int(line) / 1e9 for line in (self.marks / name).read_text().split()]

    def moves_of_main(self) -> int:
        return (self.repo / ".git/logs/refs/heads/main").read_bytes().count(b"\n")

    def run(self, *command: str) -> str:
        done = subprocess.run(
            command, cwd=self.repo, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def succeeds(self, *command: str) -> bool:
        try:
            self.run(*command)
        except RuntimeError:
            return False
        return True

    def serve(self, *command: str) -> "subprocess.Popen[bytes]":
        """Starts a daemon that stays in the foreground, and ends it with the yard."""
        with (self.root / "log").open("ab") as log:
            child = subprocess.Popen(command, cwd=self.repo, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.cleanup.callback(child.wait)
        self.cleanup.callback(child.send_signal, 2)
        return child

    def time(self, *command: str, runs: int = 21) -> float:
        """The median of a whole process's time, with its output thrown away."""

        def once() -> float:
            start = time.perf_counter()
            subprocess.run(command, cwd=self.repo, env=self.env, stdout=subprocess.DEVNULL, check=True)
            return time.perf_counter() - start

        return statistics.median(once() for _ in range(runs))


@contextmanager
def new_yard() -> Iterator[Yard]:
    root = Path(tempfile.mkdtemp(prefix="kaos-bench-"))
    try:
        with ExitStack() as cleanup:
            yield Yard(root, cleanup)
    finally:
        shutil.rmtree(root, ignore_errors=True)


def wait_until(holds: Callable[[], object], pace: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("the benchmark made no progress")
        time.sleep(pace)


def mebibytes(pid: int, *fields: str) -> float:
    """A sum of fields of the process's smaps_rollup."""
    lines = (line.split() for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(words[1]) for words in lines if words[0].rstrip(":") in fields) / 1024


def activity(pid: int) -> dict[str, tuple[int, int]]:
    """For each thread, the nanoseconds that it has run and how often it was put on a processor."""
    threads = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        ran, _, slices = (thread / "schedstat").read_text().split()
        threads[thread.name] = (int(ran), int(slices))
    return threads
