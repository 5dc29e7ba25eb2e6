//! `kill -9` at random instants, through a plan of thirty tasks.
//!
//! `KAOS_TEST_KILLS` and `KAOS_TEST_SEED` choose a longer run or another one. The seed fixes the
//! plans and the delays; what the daemon is doing after each delay depends on the machine.

use std::time::{Duration, Instant};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const TASKS: usize = 30;

/// The lock lasts as long as any process of the agent. Every seventh task fails its first check.
const AGENT: &str = r#"
    exec 9>$MARKS/lock-$KAOS_TASK_ID; flock -n 9 || mark overlaps $KAOS_TASK_ID
    (setsid sleep 300 &)
    echo $KAOS_ATTEMPT >>$KAOS_TASK_ID.txt; sleep 0.0${KAOS_TASK_ID#T?}
    rm -f broken
    case $KAOS_ATTEMPT$KAOS_TASK_ID in 1T07 | 1T14 | 1T21 | 1T28) echo >broken ;; esac
    exit"#;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn every_task_lands_once_however_often_the_daemon_is_killed() {
    let (wanted, seed) = (setting("KAOS_TEST_KILLS", 40), setting("KAOS_TEST_SEED", 1));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let (mut kills, mut plans) = (0, 0);
    while kills < wanted {
        let sandbox = ["auto", "off"][plans % 2];
        let mut project = project().settings(&format!("max_parallel = 3\nsandbox = '{sandbox}'"));
        project
            .env
            .insert("KAOS_CONTAINMENT".into(), ["cgroup", "subreaper"][plans / 2 % 2].into());
        let plan = plan(&mut random);
        project.write("TASKS/plan.md", &plan);
        fs::write(project.mark_path("script"), AGENT).unwrap();

        kills += kill_until_done(&project, &mut random, wanted - kills);
        plans += 1;
        project.once().exits(0);
        assert_each_landed_once(&project, &plan);
        assert_nothing_is_left(&project);
        println!("seed {seed}: {kills} kills, {plans} plans of {TASKS} tasks");
    }
}

fn plan(random: &mut TestRng) -> String {
    let task = |number: usize| {
        let needs = match random.random_range(0..number * 2) {
            earlier if (1..number).contains(&earlier) => format!("**Depends on:** T{earlier:02}\n"),
            _ => String::new(),
        };
        format!("## T{number:02}: Step {number}\n\n**Status:** pending\n{needs}\nDo it.\n\n")
    };
    format!("# Plan\n\n{}", (1..=TASKS).map(task).collect::<String>())
}

/// Gives the number of kills, which is `most` unless the plan ended first.
fn kill_until_done(project: &Project, random: &mut TestRng, most: u64) -> u64 {
    // The longest delay follows the machine: it grows while nothing lands, and shrinks otherwise.
    let (mut longest, mut landed) = (Duration::from_millis(200), 0);
    for kills in 0..most {
        let before = std::mem::replace(&mut landed, project.landed().len());
        if landed >= TASKS && before >= TASKS {
            return kills;
        }
        longest = longest.mul_f64(if landed > before { 0.7 } else { 1.25 });
        assert!(longest < Duration::from_secs(120), "nothing lands any more");
        let end = Instant::now() + longest.mul_f64(random.random());
        let daemon = project.spawn(&[]);
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
        assert_eq!(daemon.end(Signal::SIGKILL), None, "the daemon exited by itself");
    }
    most
}

fn assert_each_landed_once(project: &Project, plan: &str) {
    assert_eq!(project.marks("overlaps"), [""; 0]);
    let (mut landed, mut starts) = (project.landed(), project.marks("starts"));
    landed.sort();
    starts.sort();
    let mut expected_starts = Vec::new();
    for number in 1..=TASKS {
        let id = format!("T{number:02}");
        let attempts = if number % 7 == 0 { "1\n2\n" } else { "1\n" };
        assert_eq!(landed.get(number - 1), Some(&id), "{landed:?}");
        assert_eq!(project.read(&format!("{id}.txt")), attempts, "{id}");
        let commit = project.sh(&format!("git log --format=%H main -- {id}.txt"));
        assert!(project.report(&id).contains(&commit), "{id}");
        expected_starts.extend(attempts.lines().map(|attempt| format!("{id} {attempt}")));
    }
    assert_eq!((landed.len(), starts), (TASKS, expected_starts));
    assert_eq!(project.read("TASKS/plan.md"), plan.replace("pending", "done"));
}

fn assert_nothing_is_left(project: &Project) {
    await_no_process(project);
    project.sh("git fsck --no-dangling");
    assert_eq!(project.sh("git status --porcelain"), "?? TASKS/\n?? kaos.toml");
    assert_eq!(project.sh("find TASKS -type f ! -name 'T??-report.md'"), "TASKS/plan.md");
    assert_eq!(project.sh("find .git -name '*.lock' -o -name 'tmp_*'"), "");
    let unfinished = "find ../state -name '*.kaos-new' -o -name '*.reserved' -o -name shim.sock \
        -o -path '*/open/*'";
    assert_eq!(project.sh(unfinished), "");
}
