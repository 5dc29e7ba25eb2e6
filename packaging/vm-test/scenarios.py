"""Runs as root in the VM. Each scenario goes through both units side by side."""

import json
import os
import shutil
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from site_under_test import Site, run, until

STUBBORN_CHILD = """(setsid sh -c 'trap "" INT TERM HUP; exec sleep 9999' &)"""


def install() -> None:
    run("dpkg", "-i", "kaos.deb")
    for file in ("man/man1/kaosd.1.gz", "man/man1/kaosctl.1.gz", "zsh/vendor-completions/_kaosctl"):
        assert f"/usr/share/{file}\n" in Path("/var/lib/dpkg/info/kaos.list").read_text(), file
    assert run("systemctl", "is-active", "kaos", status=None) == "inactive"


def the_unit_starts_and_is_clean(site: Site) -> None:
    site.create()
    if site.is_system:
        site.systemctl("enable", "--now")
        complaints = run("systemd-analyze", "verify", "--man=no", site.unit, "kaos-runs.service")
    else:
        status = json.loads(site.as_user("kaosctl", "service", "install", "--json"))
        assert status["running"] and status["enabled"] and status["linger"], status
        site.unit = status["unit"]
        complaints = site.as_user("systemd-analyze", "--user", "verify", "--man=no", site.unit)
    assert complaints == "", complaints
    daemon = site.daemon()
    assert daemon["containment"] == "scope" and daemon["sandbox"], daemon
    assert not [warning for warning in daemon["warnings"] if "limits" in warning], daemon


def a_task_lands_and_is_in_the_journal(site: Site) -> None:
    path = "" if site.is_system else 'case $PATH in *"/opt/of the shell:"*) ;; *) exit 1 ;; esac'
    site.add_task("T01", f"test ! -e /run/user/{site.account.pw_uid}/systemd\n{path}")
    site.assert_lands_once("T01")
    until("the status line", lambda: "1 done" in site.show("StatusText"))
    until("the journal", lambda: "T01 landed" in site.journal("KAOS_TASK=T01"))
    assert site.journal("KAOS_TASK=T99") == ""


def limits_end_a_hog_and_a_forker_but_not_their_neighbour(site: Site) -> None:
    settings = site.project / "kaos.toml"
    limits = 'memory = "96M"\nprocesses = 24\ncpu = "50%"\n'
    site.write(settings, settings.read_text() + limits)
    site.systemctl("reload")
    site.add_task("T02", "hold")
    site.add_task("T03", "tail /dev/zero")
    site.add_task("T04", "while :; do sleep 9999 & done")
    for task, limit in (("T03", "limits.memory"), ("T04", "limits.processes")):
        view = site.await_end(task)
        assert view["state"] == "failed" and limit in view["reason"], view
    site.await_held("T02")
    [scope] = until("one scope", lambda: found if len(found := site.scopes()) == 1 else None)
    assert (scope / "job/cpu.max").read_text() == "100000 100000\n"
    site.as_user("kaosctl", "freeze", "T02")
    until("the freeze", lambda: "frozen 1" in (scope / "job/cgroup.events").read_text())
    site.as_user("kaosctl", "thaw", "T02")


def the_neighbour_outlives_a_restart_a_kill_and_a_hang(site: Site) -> None:
    first = site.daemon()["pid"]
    site.override("WatchdogSec=15s")
    site.systemctl("restart")
    second = site.daemon(other_than=first)["pid"]
    os.kill(second, signal.SIGKILL)
    third = site.daemon(other_than=second)["pid"]
    os.kill(third, signal.SIGSTOP)
    site.daemon(other_than=third)
    until("the watchdog's note", lambda: f"{site.unit}: Watchdog timeout" in run("journalctl"))


def upgrade(sites: list[Site]) -> None:
    before = [site.daemon()["pid"] for site in sites]
    for site in sites:
        site.override("")
    run("dpkg", "-i", "kaos.deb")
    for site, old in zip(sites, before, strict=True):
        assert os.readlink(f"/proc/{site.daemon(other_than=old)['pid']}/exe") == "/usr/bin/kaosd"


def the_neighbour_lands_once(site: Site) -> None:
    site.release("T02")
    site.assert_lands_once("T02")
    assert site.starts("T02") == ["1"]


def a_stop_leaves_no_process_and_keeps_the_work(site: Site) -> None:
    site.add_task("T05", f"echo x >>work; {STUBBORN_CHILD}; hold")
    site.await_held("T05")
    site.systemctl("stop")
    assert not {"kaosd", "kaos-shim", "bwrap", "sleep"} & set(site.processes())
    until("systemd's own commands to end", lambda: not site.processes())
    assert site.show("Result") == "success"
    assert "pending" in (site.project / "TASKS/T05.md").read_text().lower()
    site.override("Restart=no")
    site.systemctl("start")
    site.await_held("T05")
    assert site.starts("T05") == ["1", "1"]


def a_stop_ends_the_runs_of_a_failed_daemon(site: Site) -> None:
    os.kill(site.daemon()["pid"], signal.SIGKILL)
    until("the unit to fail", lambda: site.show("ActiveState") == "failed")
    assert "sleep" in site.processes()
    site.systemctl("stop")
    until("every process to end", lambda: not site.processes())
    site.systemctl("start")
    site.await_held("T05")
    site.release("T05")
    site.assert_lands_once("T05")
    assert (site.project / "work").read_text() == "x\n" * 3


def programs_outside_the_package_get_a_unit_too(site: Site) -> None:
    folder = Path("/opt/my 100% tools")
    folder.mkdir()
    for name in ("kaosd", "kaosctl"):
        shutil.copy(f"/usr/bin/{name}", folder)
    site.as_user(folder / "kaosctl", "service", "install")
    assert os.readlink(f"/proc/{site.daemon()['pid']}/exe") == f"{folder}/kaosd"
    site.as_user(folder / "kaosctl", "service", "uninstall")
    assert "No service" in site.as_user("kaosctl", "service", "status", status=3)
    assert site.processes() == []
    assert not list(Path(site.account.pw_dir, ".config").rglob("*kaos@*"))


def removal_keeps_the_data(sites: list[Site]) -> None:
    run("dpkg", "--purge", "kaos")
    assert not Path("/usr/bin/kaosd").exists()
    for site in sites:
        until("every process to end", lambda: not site.processes())  # noqa: B023
        assert (site.project / "T01.txt").exists()
        assert Path(site.socket).with_name("history.jsonl").exists()


def step(scenario: Callable[..., None], *calls: tuple[object, ...]) -> None:
    start = time.monotonic()
    with ThreadPoolExecutor() as pool:
        for call in [pool.submit(scenario, *arguments) for arguments in calls]:
            call.result()
    print(f"ok {time.monotonic() - start:4.0f} s  {scenario.__name__.replace('_', ' ')}")


def main() -> None:
    step(install, ())
    sites = [Site("tester", 'my "über" $project'), Site("kaos", "project")]
    each = [(site,) for site in sites]
    step(the_unit_starts_and_is_clean, *each)
    step(a_task_lands_and_is_in_the_journal, *each)
    step(limits_end_a_hog_and_a_forker_but_not_their_neighbour, *each)
    step(the_neighbour_outlives_a_restart_a_kill_and_a_hang, *each)
    step(upgrade, (sites,))
    step(the_neighbour_lands_once, *each)
    step(a_stop_leaves_no_process_and_keeps_the_work, *each)
    step(a_stop_ends_the_runs_of_a_failed_daemon, *each)
    step(programs_outside_the_package_get_a_unit_too, each[0])
    step(removal_keeps_the_data, (sites,))


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        print(run("journalctl", "--no-pager", "-n", "150"))
        print(run("ps", "-Ho", "user,pid,stat,args", "--ppid", "2", "-N", status=None))
        raise
