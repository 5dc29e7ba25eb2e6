//! Thirty tasks at bedtime, and the digest in the morning.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use serde_json::Value;

use super::{CLAUDE, assert_holds, notified, project};
use crate::support::project::{Project, eventually};

/// T12 and T13 both rewrite the README, and T13 ends only when T12 has landed.
const CONFLICTING: &str =
    "if [ $TURN = 1 ]; then echo Thirteen > README.md; mark thirteen; await twelve-landed
    else grep -q '^<<<<<<<' README.md; echo Twelve and thirteen > README.md; fi";

fn bedtime() -> Project {
    let project = project().settings("max_parallel = 3\nattempts = 2");
    for number in 1..=30 {
        let id = format!("T{number:02}");
        let usual = format!("echo {id} >> {id}.txt; finish 0.25");
        let (fields, script) = match number {
            3 => ("**Timeout:** 2s", "await never".into()),
            5 => ("", "finish 0.25".into()),
            7 => ("", format!("kaosctl ask 'Which port?'; {usual}")),
            9 => ("", format!("[ $TURN != 1 ] || {{ touch early.txt; usage_limit 3; }}; {usual}")),
            12 => ("", format!("await thirteen; echo Twelve > README.md; {usual}")),
            13 => ("", format!("{CONFLICTING}; finish 0.25")),
            16 => ("", format!("mark crash; await crashed; {usual}")),
            18 => ("", format!("if [ $TURN = 1 ]; then touch broken; else rm broken; fi; {usual}")),
            20 => ("**Review:** yes", usual),
            22 => ("**Depends on:** T07", usual),
            23 => ("**Depends on:** T03", usual),
            24 => {
                ("**Depends on:** T09, T16", format!("test -e early.txt; test -e T16.txt; {usual}"))
            }
            26 => ("", format!("kaosctl add 'Tidy up' --body 'Later.'; {usual}")),
            _ => ("", usual),
        };
        project.save_task(&id, &format!("{CLAUDE}\n{fields}"), &script);
    }
    project
}

/// Each task of a list as its values under `keys`.
fn rows(list: &Value, keys: &[&str]) -> Vec<String> {
    let row = |task: &Value| {
        keys.iter().map(|key| task[key].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn everything_that_can_land_does_and_the_digest_is_right_about_the_rest() {
    let project = bedtime();
    let daemon = project.start(&[]);
    project.await_state("T12", "done");
    project.mark("twelve-landed");
    project.await_mark("crash");
    daemon.end(Signal::SIGKILL);
    project.mark("crashed");
    let _daemon = project.start(&[]);
    project.settle();

    let stuck = ["T03", "T05", "T07", "T20", "T22", "T23"];
    let all = (1..=30).map(|number| format!("T{number:02}"));
    let expected: Vec<_> = all.filter(|id| !stuck.contains(&id.as_str())).collect();
    let mut landed = project.landed();
    landed.sort();
    assert_eq!(landed, expected);
    assert_eq!(project.read("README.md"), "Twelve and thirteen\n");
    assert_eq!(project.read("T16.txt"), "T16\n");
    let starts = project.marks("starts");
    let again: BTreeSet<_> = starts.iter().filter_map(|start| start.strip_suffix(" 2")).collect();
    assert_eq!(again, ["T03", "T05", "T18"].into(), "only a task's own failure costs an attempt");
    // Those three, the usage limit and the conflict each took a second turn.
    assert_eq!(starts.len(), 28 + 5, "{starts:?}");

    let digest = project.ctl(&["digest", "--json"]).exits(0).json();
    assert_eq!(rows(&digest["landed"], &["id"]), project.landed());
    let needs_person = [
        "T03 failed kaosctl retry T03",
        "T05 failed kaosctl retry T05",
        "T07 waiting kaosctl answer T07 TEXT",
        "T20 review kaosctl approve T20",
    ];
    assert_eq!(rows(&digest["needs_person"], &["id", "state", "next"]), needs_person);
    assert_holds(
        &rows(&digest["needs_person"], &["reason"]).concat(),
        &["time", "changed nothing", "Which port?"],
    );
    let [on_question, on_hang] = &rows(&digest["waiting"], &["id", "reason"])[..] else {
        panic!("{digest}")
    };
    assert_holds(on_question, &["T22", "T07"]);
    assert_holds(on_hang, &["T23", "T03"]);
    assert_eq!(rows(&digest["proposed"], &["title"]), ["Tidy up"]);
    assert!(rows(&digest["running"], &[]).is_empty() && rows(&digest["holds"], &[]).is_empty());
    // The hang reported nothing, and each other conversation ended at the same total.
    assert_eq!(digest["spending"]["usd"], 27.0 * 0.25);
    assert!(digest["agent_seconds"].as_f64().unwrap() >= 4.0);

    let page = project.ctl(&["digest"]).stdout;
    assert_holds(&page, &["24 landed", "T30", "$6.75", "kaosctl answer T07", "Tidy up"]);
    assert!(page.lines().count() <= 26, "{page}");
    let finished = eventually("the last notice", || notified(&project, "finished").pop());
    assert_holds(finished["message"].as_str().unwrap(), &["24 of 31 done, 4 need you"]);
    eventually("only the daemon to be left", || (project.processes().len() == 1).then_some(()));
}
