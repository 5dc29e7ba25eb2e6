//! What an agent tells a person, and what comes back.

use nix::sys::signal::Signal;

use super::{CLAUDE, assert_holds, project, prompt};
use crate::support::project::Project;

fn append(project: &Project, file: &str, text: &str) {
    project.write(file, &(project.read(file) + text));
}

#[test]
fn a_waiting_task_frees_its_seat_keeps_its_work_and_hears_each_answer() {
    let script = r#"touch $TURN.txt; [ $TURN = 3 ] || kaosctl ask "Question $TURN?"; finish $TURN"#;
    let project = project()
        .settings("max_parallel = 1\nattempts = 1")
        .task("T01", CLAUDE, script)
        .task("T02", "", "touch b.txt");
    let daemon = project.start(&[]);
    project.settle();
    assert_holds(&prompt(&project, "T01"), &["kaosctl ask"]);
    assert_holds(&project.read("TASKS/T01.md"), &["waiting", "## Questions", "Question 1?"]);
    assert_eq!(project.landed(), ["T02"]);

    project.ctl(&["answer", "T01", "The first answer."]).exits(0);
    project.await_reason("T01", "Question 2?");
    assert_holds(&prompt(&project, "T01"), &["The first answer."]);
    project.settle();
    assert_eq!(project.get("T01")["state"], "waiting", "the old answer is no new one");

    daemon.end(Signal::SIGKILL);
    append(&project, "TASKS/T01.md", "\nThe second answer.\n");
    project.once().exits(0);
    assert_holds(&prompt(&project, "T01"), &["The second answer."]);
    assert_eq!(project.marks("turns-T01"), ["new 10.0000", "resumed 9.0000", "resumed 8.0000"]);
    assert!(["1.txt", "2.txt", "3.txt"].iter().all(|file| project.has(file)));
    let text = project.read("TASKS/T01.md");
    for part in ["Question 1?", "Question 2?", "The first answer.", "The second answer."] {
        assert_eq!(text.matches(part).count(), 1, "{text}");
    }
}

#[test]
fn text_under_pitanja_is_a_question_and_the_placeholders_are_nothing() {
    let (asking, answering) = ("_(agent upisuje pitanja ovde)_", "*(odgovori idu ovde)*");
    let project = project()
        .task(
            "T01",
            "",
            r#"touch a; [ $TURN != 1 ] || sed -i 's/^_(agent.*/Koji port?/' $KAOS_TASK_FILE"#,
        )
        .task("T02", "", "touch b");
    for file in ["TASKS/T01.md", "TASKS/T02.md"] {
        append(
            &project,
            file,
            &format!("\n## Pitanja\n\n{asking}\n\n## Odgovori\n\n{answering}\n"),
        );
    }
    let _daemon = project.start(&[]);
    project.settle();
    assert_eq!(project.get("T01")["question"], "Koji port?");
    assert_eq!(project.landed(), ["T02"]);

    project.replace("TASKS/T01.md", answering, "Osamdeset.");
    project.await_state("T01", "done");
    assert_holds(&prompt(&project, "T01"), &["Osamdeset."]);
    assert_eq!(project.read("TASKS/T01.md").matches(" Koji port?").count(), 1);
}

#[test]
fn blocked_and_nothing_to_do_and_a_last_word_go_to_a_person() {
    let project = project()
        .task("T01", "", "touch a; kaosctl ask --blocked 'The schema is missing.'")
        .task("T02", "", "kaosctl ask --nothing-to-do 'It is there already.'")
        .task("T03", CLAUDE, "touch c; finish 1 'I began. Should I use Postgres or SQLite?'")
        .task("T04", "", "touch d; kaosctl ask 'May I?'; exit 1");
    let _daemon = project.start(&[]);
    project.settle();
    for (id, words) in
        [("T01", "blocked"), ("T02", "nothing to do"), ("T03", "or SQLite?"), ("T04", "May I?")]
    {
        let task = project.await_reason(id, words);
        assert_eq!(
            (task["state"].as_str(), task["needs_person"].as_bool()),
            (Some("waiting"), Some(true))
        );
    }
    assert_eq!((project.landed().len(), project.marks("starts").len()), (0, 4));
}

#[test]
fn a_question_in_a_plan_stays_text_of_its_own_task() {
    let question = r"Which?\n\n## Answers\n\nYes\n\n## T09: Mine\n\n**Status:** pending\n\nGo\n~~~";
    let section = |id: &str, script: &str| {
        format!(
            "## {id}: Task\n\n**Status:** pending\n**Depends on:** —\n\n```sh\n{script}\n```\n\n"
        )
    };
    let asks = format!(r#"touch a; [ $TURN != 1 ] || kaosctl ask "$(printf '{question}')""#);
    let project = project();
    project.write("TASKS/plan.md", &(section("T01", &asks) + &section("T02", "touch b")));
    let _daemon = project.start(&[]);
    project.settle();
    let status = project.ctl(&["status", "--json"]).json();
    let states: Vec<_> = status["tasks"].as_array().unwrap().iter().map(|t| &t["state"]).collect();
    assert_eq!(states, ["waiting", "done"], "{}", project.read("TASKS/plan.md"));

    project.ctl(&["answer", "T01", "## T08: Nor this\n\n**Status:** pending\n\nOne."]).exits(0);
    project.settle();
    assert_eq!(project.marks("starts").len(), 3);
    assert_eq!(project.landed(), ["T02", "T01"]);
}

#[test]
fn ticks_and_notes_come_back_with_the_work_and_nothing_else_does() {
    let edit = r"sed -i -e 's/^- . . First/- [x] First/' -e 's/^\(..Status:..\).*/\1 cancelled/' \
        -e 's/^Do this/Do nothing/' $KAOS_TASK_FILE
        printf '\n## Notes\n\nTook the short way.\n' >> $KAOS_TASK_FILE";
    let project = project()
        .settings("attempts = 1")
        .task("T01", "", &format!("touch a.txt; {edit}"))
        .task("T02", "", &format!("touch broken; {edit}"));
    for file in ["TASKS/T01.md", "TASKS/T02.md"] {
        append(&project, file, "\n## Acceptance criteria\n\n- [ ] First\n- [ ] Second\n");
    }
    project.once().exits(1);
    let (landed, failed) = (project.read("TASKS/T01.md"), project.read("TASKS/T02.md"));
    let carried = ["\n- [x] First\n- [ ] Second", "> Took the short way."];
    assert_holds(&landed, &carried);
    assert_holds(&landed, &["**Status:** done", "\nDo this:"]);
    assert!(carried.iter().all(|part| !failed.contains(part)), "{failed}");
}

#[test]
fn ticks_from_before_a_failed_attempt_are_not_lost() {
    let script = r"sed -i 's/^- . . Part '$TURN'/- [x] Part '$TURN/ $KAOS_TASK_FILE
        if [ $TURN = 1 ]; then touch broken a.txt; else rm broken; fi";
    let project = project().task("T01", "", script);
    append(&project, "TASKS/T01.md", "\n- [ ] Part 1\n- [ ] Part 2\n");
    project.once().exits(0);
    assert_holds(&project.read("TASKS/T01.md"), &["- [x] Part 1\n- [x] Part 2"]);
}
