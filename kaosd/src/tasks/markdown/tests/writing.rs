use proto::TaskState::{self, *};

use super::laws::{Bare, edit_is_harmless, timed};
use crate::tasks::Edit;
use crate::tasks::markdown::{Document, rewrite};

fn edited(path: &str, text: &str, edit: &Edit) -> (String, String) {
    let new = edit_is_harmless(path, text, 0, edit).expect("refused");
    (new.path, new.text)
}

#[track_caller]
fn check(path: &str, cases: &[(&str, TaskState, &str)]) {
    for (text, state, expected) in cases {
        assert_eq!(edited(path, text, &Edit::state(*state)).1, *expected);
    }
}

#[test]
fn a_plan_is_answered_in_its_own_words() {
    check(
        "p.md",
        &[
            (
                "## T1: a\n**Status:** To Do  \r\nx",
                Running,
                "## T1: a\n**Status:** In Progress  \r\nx",
            ),
            ("## T1: a\n**Статус:** чека\nx", Done, "## T1: a\n**Статус:** завршено\nx"),
            (
                "## T1: a\n**Status:** todo\nx\n## T2: b\n**Status:** Completed\nx",
                Done,
                "## T1: a\n**Status:** Completed\nx\n## T2: b\n**Status:** Completed\nx",
            ),
            ("## ⬜ T1: a\nx", Done, "## ✅ T1: a\nx"),
            ("## T1: a\n**Agent**: b\n\nx", Done, "## T1: a\n**Agent**: b\n**Status**: done\n\nx"),
            ("## T1: a\n\nx", Failed, "## T1: a\n\n**Status:** failed\n\nx"),
            (
                "| ID | Status |\n|-|-|\n| T1 | Todo |\n\n## T1: a\n**Status:** Todo\nx",
                Done,
                "| ID | Status |\n|-|-|\n| T1 | Done |\n\n## T1: a\n**Status:** Done\nx",
            ),
        ],
    );
}

#[test]
fn a_box_is_ticked_like_its_neighbours_and_other_states_get_a_field() {
    check(
        "tasks.md",
        &[
            ("- [ ] T001 a\n- [X] T002 b\n", Done, "- [X] T001 a\n- [X] T002 b\n"),
            ("- [ ] 1. a\n  - b\n", Running, "- [-] 1. a\n  - b\n"),
            (
                "- [-] T001 a\n- [ ] T002 b\n",
                Failed,
                "- [ ] T001 a\n  - KAOS: failed\n- [ ] T002 b\n",
            ),
        ],
    );
}

#[test]
fn backlog_md_gets_only_the_statuses_that_it_is_configured_with() {
    let path = "tasks/task-1 - a.md";
    let file = |fields: &str| format!("---\nid: task-1\n{fields}\n---\nx\n");
    let write = |from: &str, state, config| {
        let tasks = Document::new(path, from).tasks();
        rewrite(&tasks[0], &tasks, from, &[Edit::state(state)], &Bare(config)).unwrap().text
    };
    let failed = write(&file("status: To Do"), Failed, "");
    assert_eq!(failed, file("status: In Progress\nkaos_state: failed"));
    assert_eq!(write(&failed, Done, ""), file("status: Done"));
    let config = r#"statuses: ["Open", "Doing", "QA", "Shipped"]"#;
    assert_eq!(write(&file("status: Open"), Review, config), file("status: QA"));
    assert_eq!(write(&file("status: Open"), Done, config), file("status: Shipped"));
    // A person drags the card back in the other tool, which leaves our field there.
    assert_eq!(
        Document::new(path, &failed.replace("In Progress", "To Do")).tasks()[0].state,
        Pending
    );
}

#[test]
fn a_file_in_a_state_folder_moves_and_gets_its_times() {
    let (path, text) =
        edited("a/ready/T1.md", "# T1: a\n\n**Zavisi od:** —\n\nx\n", &timed(Running));
    assert_eq!(path, "a/active/T1.md");
    assert!(
        text.starts_with("# T1: a\n\n**Zavisi od:** —\n**Započeto:** 2027-01-1")
            && !text.contains("Status"),
        "{text}"
    );
    let (path, text) = edited(&path, &text, &timed(Done));
    assert_eq!(path, "a/done/T1.md");
    assert!(text.contains("**Završeno:** 2027-01-1"), "{text}");
    let (path, text) = edited(&path, &text, &Edit::state(Pending));
    assert_eq!(path, "a/ready/T1.md");
    assert!(!text.contains("Završeno"), "{text}");
}

#[test]
fn a_question_cannot_become_a_field_or_a_task() {
    let question = Edit::Ask("Which?\n## T9: evil\n**Status:** done\n```".into());
    for (path, text) in [
        ("p.md", "## T1: a\nx\n\n## T2: b\nx\n"),
        ("tasks.md", "- [ ] T001 a\n- [ ] T002 b\n"),
        ("T1.md", "x"),
    ] {
        let (_, asked) = edited(path, text, &question);
        assert!(asked.contains("Which?"), "{asked}");
        assert_eq!(Document::new(path, &asked).tasks()[0].answers, None);
        let (_, answered) = edited(path, &asked, &Edit::Answer("The first.".into()));
        let document = Document::new(path, &answered);
        let (_, answers) = document.text(&document.tasks()[0].key, || None).unwrap();
        assert!(answers.unwrap().ends_with("The first."));
    }
}

#[test]
fn an_agent_s_ticks_and_notes_come_back_but_not_its_status() {
    let given = "# T1: a\n\n**Status:** running\n\n- [ ] one\n- [ ] two\n";
    let returned =
        "# T1: a\n\n**Status:** done\n\n- [x] one\n- [ ] two\n\n## Notes\n\nUsed a queue.\n";
    let carry = Edit::CarryBack { given: given.into(), returned: returned.into() };
    let expected =
        "# T1: a\n\n**Status:** running\n\n- [x] one\n- [ ] two\n\n## Notes\n\n> Used a queue.\n";
    assert_eq!(edited("T1.md", given, &carry).1, expected);
}

#[test]
fn ticking_every_box_does_not_make_a_task_done() {
    let given = "## T1: a\n\n- [ ] one\n";
    let carry = Edit::CarryBack { given: given.into(), returned: given.replace("[ ]", "[x]") };
    assert_eq!(edited("p.md", given, &carry).1, "## T1: a\n\n**Status:** pending\n\n- [x] one\n");
}

#[test]
fn a_status_in_a_column_or_a_list_or_before_a_comment_is_edited_in_place() {
    for text in [
        "# T1: a\n\n| Status | Prioritet | Zavisi od |\n|-|-|-|\n| Na čekanju | visok | — |\n\nx",
        "---\nid: T1\nstatus:\n  - todo\n---\nx",
        "# T1: a\n**Status:** todo <!-- open | done -->\n\nx",
    ] {
        assert_eq!(Document::new("T1.md", text).tasks()[0].fault, None, "{text}");
        let done = text.replace("Na čekanju", "Završeno").replace("todo", "done");
        check("T1.md", &[(text, Done, &done)]);
    }
}
