//! Nothing runs away, and the report says what a run met.

use super::*;

#[test]
fn a_stubborn_child_is_gone_after_success_a_timeout_and_a_cancel() {
    for (level, sandbox) in [("cgroup", "off"), ("subreaper", "off"), ("cgroup", "auto")] {
        let mut project = project()
            .settings(&format!("attempts = 1\nmax_parallel = 3\nsandbox = '{sandbox}'"))
            .check(&format!("KAOS_TASK_ID=check-$$; {LEAVE_A_CHILD}"))
            .task("T01", "", &format!("{LEAVE_A_CHILD}; echo >a"))
            .task("T02", "**Timeout:** 3s", &format!("{LEAVE_A_CHILD}; await end"))
            .task("T03", "", &format!("{LEAVE_A_CHILD}; await end"));
        project.env.insert("KAOS_CONTAINMENT".into(), level.into());
        let daemon = project.start(&[]);
        if status(&project)["containment"] != level {
            needs::announce_skip("a cgroup that it may write");
            continue;
        }
        project.await_mark("child-T03");
        project.ctl(&["cancel", "T03"]).exits(0);
        project.await_state("T01", "done");
        project.await_state("T02", "failed");
        project.await_state("T03", "cancelled");
        project.settle();
        assert!(project.report("T02").contains("timeout"));
        assert_eq!(strays(&project, &daemon), [""; 0], "{level}, {sandbox}");
    }
}

#[test]
fn each_limit_fails_its_own_task_and_is_named_in_the_report() {
    let project = project()
        .settings("attempts = 1\nmax_parallel = 5")
        .settings("limits = { memory = '30M', processes = 15, stall = '4s', cpu_time = '1s' }")
        .task("T01", "", "(head -c 60M /dev/zero; sleep 300) | tail")
        .task("T02", "", "for i in $(seq 30); do sleep 300 & done; wait")
        .task("T03", "", "sleep 300")
        .task("T04", "", "while :; do :; done")
        .task("T05", "", "echo >a");
    project.once().exits(1);
    assert_eq!(project.landed(), ["T05"]);
    let limits = [("T01", "memory"), ("T02", "processes"), ("T03", "stall"), ("T04", "cpu_time")];
    for (task, limit) in limits {
        let report = project.report(task);
        assert!(report.contains(&format!("limits.{limit}")), "{report}");
    }
    let used = regex::Regex::new(r"(?i)\d.*CPU.*\d [KM]iB").unwrap();
    assert!(used.is_match(&project.report("T05")), "{}", project.report("T05"));
}

#[test]
fn a_frozen_agent_stays_frozen_through_a_restart_until_it_is_thawed() {
    let project = project().task("T01", "", "mark up; await go; echo >a");
    let daemon = project.start(&[]);
    project.await_mark("up");
    project.ctl(&["freeze", "T01"]).exits(0);
    project.await_reason("T01", "frozen");
    daemon.end(Signal::SIGKILL);

    let _daemon = project.start(&[]);
    assert_eq!(project.await_reason("T01", "frozen")["next"], "kaosctl thaw T01");
    project.ctl(&["thaw", "T01"]).exits(0);
    project.mark("go");
    project.await_state("T01", "done");
}

#[test]
fn status_names_the_limits_that_this_host_cannot_enforce() {
    let mut project = project().settings("limits.cpu = '50%'");
    project.env.insert("KAOS_CONTAINMENT".into(), "subreaper".into());
    let _daemon = project.start(&[]);
    let page = project.ctl(&["status"]).exits(0).stdout;
    for word in ["subreaper", "limits.memory", "limits.cpu is not enforced"] {
        assert!(page.contains(word), "{page}");
    }
}

fn sandboxed_project() -> Option<Project> {
    let project = project().settings("attempts = 1");
    let daemon = project.start(&[]);
    let works = status(&project)["sandbox"] == true;
    drop(daemon);
    needs::available("bubblewrap", works).then_some(project)
}

#[test]
fn a_sandboxed_agent_cannot_touch_the_checkout_its_branches_or_the_home() {
    let Some(project) = sandboxed_project() else { return };
    project.sh("mkdir ~/.ssh ~/Documents; echo key >~/.ssh/id; echo mine >~/Documents/letter");
    project.sh("git branch feature");
    let attempts = r#"
        checkout=$HOME/../project
        try() { if (eval "$1") >/dev/null 2>&1; then mark allowed "$1"; fi; }
        try 'echo theirs >$checkout/README.md'
        try 'git -C $checkout branch -D feature'
        try 'git push $checkout HEAD:refs/heads/pushed'
        try 'echo theirs >~/Documents/letter'
        try 'cat ~/.ssh/id'
        try 'test -S $HOME/../state/kaos.sock'
        try 'ls $PWD/../check-1'
        try 'cat $checkout/README.md'
        echo >a"#;
    project.save_task("T01", "", attempts);
    project.once().exits(0);
    assert_eq!(project.marks("allowed"), ["allowed cat $checkout/README.md"]);
    assert_eq!(project.sh("git branch --format='%(refname:short)'"), "feature\nmain");
    assert_eq!(project.sh("cat README.md ~/Documents/letter"), "A project.\nmine");
}

#[test]
fn a_refused_write_puts_the_line_to_add_in_the_report() {
    let Some(project) = sandboxed_project() else { return };
    project.save_task("T01", "", "mkdir -p ~/.tool/cache; echo >a");
    project.save_task("T02", "**Accept:** `mkdir -p ~/.other/cache`", "echo >b");
    project.save_task("T03", "", &format!("echo >'{}/README.md'", project.path.display()));
    project.once().exits(1);
    let report = project.report("T03");
    assert!(report.contains("not in your checkout") && !report.contains("writable = "), "{report}");
    for (task, line) in
        [("T01", r#"writable = ["~/.tool"]"#), ("T02", r#"writable = ["~/.other"]"#)]
    {
        assert!(project.report(task).contains(line), "{}", project.report(task));
    }

    project.set(r#"writable = ["~/.tool", "~/.other"]"#);
    let _daemon = project.start(&[]);
    project.ctl(&["retry", "T01"]).exits(0);
    project.await_state("T01", "done");
}
