"""A project with a scripted agent, served by the user unit or by the system unit."""

import ctypes
import json
import os
import pwd
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

# The guest is emulated, often on a busy host.
PATIENCE = 400

AGENT = """#!/bin/sh -e
MARKS='{marks}'
echo "$KAOS_TASK_ID $KAOS_ATTEMPT" >>"$MARKS/starts"
hold() {{ : >"$MARKS/$KAOS_TASK_ID.held"; read -r _ <"$MARKS/$KAOS_TASK_ID.gate"; }}
eval "$(sed -n '/^```sh/,/^```/{{/^```/!p}}' "$KAOS_TASK_FILE")"
echo done >"$KAOS_TASK_ID.txt"
"""

SETTINGS = """default_agent = "script"
max_parallel = 3
attempts = 1
agents.script = {{ kind = "command", command = ["{marks}/agent"] }}
checks = [{{ name = "test", run = "test -e README" }}]
[limits]
grace = "2s"
"""


def until(what: str, probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(1)
    return found


def run(*command: str | Path, status: int | None = 0, **options: Any) -> str:
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options
    )
    assert status in (None, done.returncode), f"{command}: {done.returncode}\n{done.stdout}"
    return str(done.stdout).strip()


@contextmanager
def thread_of(uid: int) -> Iterator[None]:
    """A daemon serves its own user only. The C library would change the user of all threads."""
    setresuid, syscall = 117, ctypes.CDLL(None).syscall
    syscall(setresuid, -1, uid, -1)
    try:
        yield
    finally:
        syscall(setresuid, -1, 0, -1)


class Site:
    def __init__(self, user: str, folder: str) -> None:
        self.account = pwd.getpwnam(user)
        self.is_system = user == "kaos"
        self.project = Path(self.account.pw_dir, folder)
        self.marks = Path(f"/var/tmp/marks-{user}")
        self.unit = "kaos.service"
        self.socket = ""

    def as_user(self, *command: str | Path, status: int | None = 0) -> str:
        uid = self.account.pw_uid
        env = {
            "HOME": self.account.pw_dir,
            "LANG": "C.UTF-8",
            "PATH": "/opt/of the shell:/usr/bin:/bin",
            "XDG_RUNTIME_DIR": f"/run/user/{uid}",
        }
        gid = self.account.pw_gid
        return run(*command, status=status, env=env, cwd=self.project, user=uid, group=gid)

    def systemctl(self, verb: str, *more: str) -> str:
        if self.is_system:
            return run("systemctl", verb, self.unit, *more)
        return self.as_user("systemctl", "--user", verb, self.unit, *more)

    def show(self, name: str) -> str:
        return self.systemctl("show", "--value", f"--property={name}")

    def override(self, settings: str) -> None:
        """Replaces the test's own drop-in for the unit."""
        manager = "system" if self.is_system else "user"
        folder = Path(f"/run/systemd/{manager}/{self.unit}.d")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "test.conf").write_text(f"[Service]\n{settings}\n")
        (run if self.is_system else self.as_user)("systemctl", f"--{manager}", "daemon-reload")

    def write(self, path: Path, text: str) -> None:
        draft = self.marks / "draft"
        draft.write_text(text)
        self.own(draft)
        draft.rename(path)

    def own(self, path: Path) -> None:
        os.chown(path, self.account.pw_uid, self.account.pw_gid)

    def create(self) -> None:
        for folder in (self.project, self.project / "TASKS", self.marks):
            folder.mkdir()
            self.own(folder)
        self.write(self.marks / "agent", AGENT.format(marks=self.marks))
        (self.marks / "agent").chmod(0o755)
        self.write(self.project / "kaos.toml", SETTINGS.format(marks=self.marks))
        identity = "[user]\nname = Test\nemail = test@example.invalid\n"
        self.write(Path(self.account.pw_dir, ".gitconfig"), identity)
        self.write(self.project / "README", "A project.\n")
        self.as_user("sh", "-ec", "git init -qb main; git add README; git commit -qm Start")
        self.socket = self.as_user("kaosctl", "socket")

    def add_task(self, task: str, script: str) -> None:
        os.mkfifo(self.marks / f"{task}.gate")
        self.own(self.marks / f"{task}.gate")
        text = f"# {task}: A task\n\n**Status:** pending\n\n```sh\n{script}\n```\n"
        self.write(self.project / f"TASKS/{task}.md", text)

    def await_held(self, task: str) -> None:
        held = self.marks / f"{task}.held"
        until(f"{task} to start", held.exists)
        held.unlink()

    def release(self, task: str) -> None:
        # Without waiting, so that an agent which has died is an error.
        gate = os.open(self.marks / f"{task}.gate", os.O_WRONLY | os.O_NONBLOCK)
        os.write(gate, b"\n")
        os.close(gate)

    def starts(self, task: str) -> list[str]:
        """The attempt of each agent that was started for the task."""
        lines = (self.marks / "starts").read_text().splitlines()
        return [line.split()[1] for line in lines if line.startswith(task)]

    def call(self, method: str, **params: Any) -> Any:
        """None if no daemon answers. Cheaper than a process, in a loop that polls."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        try:
            with socket.socket(socket.AF_UNIX) as stream:
                stream.settimeout(5 if method == "daemon.status" else PATIENCE)
                with thread_of(self.account.pw_uid):
                    stream.connect(self.socket)
                stream.sendall(json.dumps(request).encode() + b"\n")
                return json.loads(stream.makefile().readline() or "{}").get("result")
        except OSError:
            return None

    def daemon(self, other_than: int = 0) -> Any:
        def answer() -> Any:
            status = self.call("daemon.status")
            return status and status["daemon"]["pid"] != other_than and status["daemon"]

        return until("a daemon to answer", answer)

    def await_end(self, task: str) -> Any:
        def ended() -> Any:
            view = self.call("task.get", id=task)
            return view and view["state"] not in ("pending", "running") and view

        return until(f"{task} to end", ended)

    def assert_lands_once(self, task: str) -> None:
        view = self.await_end(task)
        assert view["state"] == "done", view
        subjects = self.as_user("git", "log", "--format=%s", "main").splitlines()
        assert subjects.count(f"{task}: A task") == 1, subjects

    def scopes(self) -> list[Path]:
        uid = self.account.pw_uid
        manager = Path(f"/sys/fs/cgroup/user.slice/user-{uid}.slice/user@{uid}.service")
        return list(manager.glob("kaos.slice/kaos-runs.slice/*/*.scope"))

    def processes(self) -> list[str]:
        """All of the account's, but for its service manager and bus."""
        names = run("ps", "-u", self.account.pw_name, "-o", "comm=", status=None).split()
        return [name for name in names if name not in ("systemd", "(sd-pam)", "dbus-daemon")]

    def journal(self, *matches: str) -> str:
        return run("journalctl", "--no-pager", "-o", "cat", f"_UID={self.account.pw_uid}", *matches)
