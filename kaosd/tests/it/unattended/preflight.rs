//! `kaosctl init` and `kaosctl doctor`.

use serde_json::Value;

use super::{assert_holds, project};
use crate::support::project::Project;

#[test]
fn init_writes_settings_folders_and_a_template_and_overwrites_nothing() {
    let project = project();
    project.sh("rm -r kaos.toml TASKS; printf 'test:\\n\\ttrue\\n' > Makefile");
    project.ctl(&["init"]).exits(0);
    let settings = project.read("kaos.toml");
    assert_holds(&settings, &["# ", "[[checks]]", "make test"]);
    assert!(settings.lines().count() < 30, "{settings}");
    for folder in ["backlog", "ready", "active", "review", "done", "failed"] {
        assert!(project.has(&format!("TASKS/{folder}")));
    }
    let tasks = || project.kaosd(&["check", "--json"]).exits(0).json()["tasks"].take();
    assert_eq!(tasks(), Value::Array(Vec::new()), "the template is no task");
    project.sh("sed 's/^# ID/# T01/' TASKS/TEMPLATE.md > TASKS/ready/T01.md");
    assert_eq!(tasks()[0]["state"], "pending");

    // What is commented out loads as well.
    project.sh(r"sed -i -E 's/^# ([a-z_]+ = |\[)/\1/' kaos.toml; echo Mine > TASKS/TEMPLATE.md");
    let mine = project.read("kaos.toml");
    project.ctl(&["init"]).exits(0);
    assert_eq!(
        (project.read("kaos.toml"), project.read("TASKS/TEMPLATE.md")),
        (mine, "Mine\n".into())
    );
}

/// The topics that failed, each of which must come with a remedy.
#[track_caller]
fn failures(project: &Project) -> Vec<String> {
    let output = project.ctl(&["doctor", "--json"]);
    let findings = output.json().as_array().cloned().unwrap_or_else(|| panic!("{output:?}"));
    let failed: Vec<_> = findings.iter().filter(|finding| finding["health"] == "failure").collect();
    assert!(failed.iter().all(|finding| finding["remedy"].is_string()), "{failed:?}");
    assert_eq!(output.code, Some(i32::from(!failed.is_empty())));
    let mut topics: Vec<String> =
        failed.iter().map(|f| f["topic"].as_str().unwrap().into()).collect();
    topics.dedup();
    topics
}

#[test]
fn doctor_finds_each_fault_with_or_without_a_daemon_and_starts_no_agent() {
    let project = project().task("T01", "", "touch a");
    assert_eq!(failures(&project), [""; 0]);
    let page = project.ctl(&["doctor"]).stdout;
    assert_holds(&page, &["git", "agent script", "checks", "tasks", "containment", "disk"]);

    project.set(
        "roles.coder.agent = 'other'\nagents.other.command = ['no-such-agent']\n\
         notify = ['no-such-notifier']",
    );
    project.save_task("T02", "**Depends on:** T99", "true");
    project.sh("touch broken; git add broken; git commit -qm Break");
    let faults = ["agent other", "checks", "tasks", "notify"];
    assert_eq!(failures(&project), faults);
    let _daemon = project.start(&["--paused"]);
    assert_eq!(failures(&project), faults);
    project.set("limits.free_disk = '1000T'");
    assert!(failures(&project).contains(&"disk".into()));
    assert!(project.marks("starts").is_empty());
}

#[test]
fn doctor_names_a_missing_git_identity_and_broken_settings() {
    let project = project();
    project.sh("printf '[user]\\nuseConfigOnly = true\\n' > ~/.gitconfig");
    assert_eq!(failures(&project), ["git"]);
    project.write("kaos.toml", "atempts = 2\n");
    assert_eq!(failures(&project), ["settings"]);
}

#[test]
fn doctor_tries_the_daemons_environment_and_not_the_callers() {
    let project = project().settings("agents.script.command = ['agent']");
    let _daemon = project.start(&["--paused"]);
    let path = format!("{}:{}", project.mark_path("").display(), project.env["PATH"]);
    let mut doctor = project.command(crate::support::project::kaosctl());
    assert_eq!(doctor.arg("doctor").env("PATH", path).output().unwrap().status.code(), Some(1));
}
