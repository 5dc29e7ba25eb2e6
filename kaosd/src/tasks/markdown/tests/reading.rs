use std::time::Duration;

use crate::tasks::markdown::{Document, new_question};
use crate::tasks::{Task, TaskSet, limit};

/// `T02 pending <T01` for each task in the file's order, with `!` and the line if it is held.
fn read(path: &str, text: &str) -> String {
    let set = TaskSet::of(&[(path, text)]);
    let mut tasks: Vec<_> = set.iter().collect();
    tasks.sort_by_key(|task| task.line);
    let shown = tasks.into_iter().map(|task| {
        let needs: String = task.depends_on.iter().map(|id| format!(" <{id}")).collect();
        let held = set.problem(task).map(|problem| format!(" !{}", problem.line));
        format!("{} {}{needs}{}", task.id(), task.state.as_str(), held.unwrap_or_default())
    });
    shown.collect::<Vec<_>>().join(", ")
}

#[track_caller]
pub(super) fn check(cases: &[(&str, &str, &str)]) {
    let differs = |(path, text, expected): &(&str, &str, &str)| {
        let found = read(path, text);
        (found != *expected)
            .then(|| format!("{path} {text:?}\n  expected {expected}\n  found    {found}"))
    };
    let wrong: Vec<_> = cases.iter().filter_map(differs).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn only(path: &str, text: &str) -> Task {
    let [task] = Document::new(path, text).tasks().try_into().unwrap();
    task
}

#[test]
fn a_plan_has_a_heading_per_task_at_any_level() {
    check(&[
        ("p.md", "# T1: a\nx\n# T2: b\n**Zavisi od:** T1 ✅\nx", "T1 pending, T2 pending <T1"),
        (
            "p.md",
            "# Plan\n## Phase 1\n#### Task 1.1 - a\nx\n## Phase 2\n#### ✅ Task 2.1 - b\nx",
            "1.1 pending, 2.1 done",
        ),
        (
            "p.md",
            "## T1: a\nx\n\u{feff}## T2: b\nx\n\u{1b}[32m## T3: c\u{1b}[0m\nx",
            "T1 pending, T2 pending, T3 pending",
        ),
        ("p.md", "## US-1: a\n**Status**: Done\n## US-2: b\nx", "US-1 done, US-2 pending"),
        ("p.md", "T1: a\n-----\nx\n\nT2: b\n-----\nx", "T1 pending, T2 pending"),
        (
            "p.md",
            "## Задатак 1: а\n**Статус:** готово\n## Задатак 2: б\n**Зависи од:** Задатак 1\nх",
            "1 done, 2 pending <1",
        ),
        (
            "p.md",
            "## T1 [DONE] a\nx\n## ~~T2: b~~\nx\n## T3: c (in progress)\nx",
            "T1 done, T2 cancelled, T3 running",
        ),
        ("p.md", "## T1: a\n- [x] b\n- [X] c\n## T2: d\n- [x] e\n- [ ] f", "T1 done, T2 pending"),
        (
            "p.md",
            "| ID | Status | Depends |\n|-|-|-|\n| T1 | Done | — |\n| T2 | Todo | T1 |\n\n## T1: a\nx\n## T2: b\nx",
            "T1 done, T2 pending <T1",
        ),
        (
            "p.md",
            "## T1: a\nx\n## T2: b\n**Blocked by:** T1 · **Blocks:** T3\nx\n## T3: c\nx",
            "T1 pending, T2 pending <T1, T3 pending",
        ),
        (
            "p.md",
            "## T1: a\nx\n## T2: b\n**Depends on**\n- T1\n\nx\n## Appendix\n**Depends on:** T9",
            "T1 pending, T2 pending <T1",
        ),
        (
            "p.md",
            "## T1: a, b\nx\n## T2: c\n**Depends on:** T1 a, b\nx",
            "T1 pending, T2 pending <T1",
        ),
    ]);
}

#[test]
fn what_only_looks_like_a_task_is_none() {
    check(&[
        ("p.md", "## T1: a\n```\n## T2: b\n```\n<!--\n## T3: c\n-->\n    ## T4: d", "T1 pending"),
        ("p.md", "## T1: a\n```md\n```sh\n# T5\n```\n```\n## T2: b\nx", "T1 pending, T2 pending"),
        (
            "p.md",
            "# F01 — Feature\n**Status:** draft\n## Week 1\n## T1: a\nx\n## Checkpoint 1\nx",
            "T1 pending",
        ),
        ("p.md", "## T1: a\n### Step 1: b\nx\n### 2. c\n- [ ] AC-1 d", "T1 pending"),
        ("notes.md", "# Notes\n## 1. Goals\nx\n## 2. Risks\n- [ ] think", ""),
        ("docs/doc-1 - a.md", "---\nid: doc-1\ntitle: a\ncreated_date: 1\n---\nx", ""),
    ]);
}

#[test]
fn a_file_of_its_own_gives_its_id_in_any_of_three_places() {
    check(&[
        ("a.md", "# T3: a\n**Status:** u toku\nx", "T3 running"),
        ("ready/Fix the login!.md", "x", "Fix-the-login pending"),
        ("T04-login.md", "Add a login page.", "T04 pending"),
        ("fix-login.md", "# Fix the login\n\nStatus: todo\n\nx", "fix-login pending"),
        (
            "a.md",
            "---\nwork_package_id: WP01\nlane: for_review\nhistory:\n  - lane: planned\n---\nx",
            "WP01 review",
        ),
        ("a.md", "---\nid: '16.01'\nassignee: @ana\nstatus: Completed\n---\nx", "16.01 done"),
        ("T1.md", "# a\n| | |\n|-|-|\n| **Status** | done |\n\nx", "T1 done"),
        ("T1.md", "# a\n## Status\n- [ ] pending\n- [x] done\n## Goal\nx", "T1 done"),
    ]);
}

#[test]
fn a_folder_has_the_last_word_but_never_starts_what_is_finished() {
    let backlog = |status: &str| format!("---\nid: task-1\ntitle: a\nstatus: {status}\n---\n");
    check(&[
        ("completed/T1.md", "**Status:** pending\nx", "T1 done"),
        ("backlog/T1.md", "x", "T1 backlog"),
        ("2-doing/T1.md", "x", "T1 running"),
        ("ready/T1.md", "**Status:** done\nx", "T1 done"),
        ("ready/T1.md", "**Status:** failed\n**Finished:** 2026-01-01 10:00\nx", "T1 pending"),
        ("backlog/tasks/task-1 - a.md", &backlog("To Do"), "task-1 pending"),
        ("drafts/task-1 - a.md", &backlog("To Do"), "task-1 backlog"),
        ("archive/tasks/task-1 - a.md", &backlog("To Do"), "task-1 cancelled"),
        ("archive/tasks/task-1 - a.md", &backlog("Done"), "task-1 done"),
    ]);
}

#[test]
fn a_checklist_has_a_box_per_task() {
    check(&[
        (
            "tasks.md",
            "## Phase 1\n- [X] T001 [P] a\n- [ ] T002 [US1] b (depends on T001)\n## Notes\n- [P] tasks = other files",
            "T001 done, T002 pending <T001",
        ),
        (
            "tasks.md",
            "- [-] 1. a\n  - [x] 1.1 b\n    - _Requirements: 2.1_\n  - [ ]* 1.2 c\n- [ ] 2. d",
            "1 running, 1.1 done, 1.2 pending, 2 pending",
        ),
        ("tasks-1.md", "- [x] T001 a\n- [ ] T002 b", "T001 done, T002 pending"),
        (
            "feature-1.md",
            "# Plan\n**Status:** draft\n## T1: a\nx\n## T2: b\nx",
            "T1 pending, T2 pending",
        ),
        ("plan2.md", "- [x] T001 a\n- [ ] T002 b", "T001 done, T002 pending"),
        ("feature-1.md", "# A feature\n- [x] 1. a\n- [ ] 2. b", "1 done, 2 pending"),
        ("US-1.md", "**Depends on:** none\n\n- [x] 1. a\n- [ ] 2. b", "US-1 pending"),
        (
            "p.md",
            "- [x] T01 a\n- [ ] T02 b\n  - **Depends on**: T01\n  - [ ] a criterion",
            "T01 done, T02 pending <T01",
        ),
    ]);
}

#[test]
fn doubt_holds_the_task_and_names_the_line() {
    check(&[
        ("T1.md", "# a\n**Status:** pendng\nx", "T1 pending !2"),
        ("T1.md", "# a\n**Status:**\n\n**Agent:** b\nx", "T1 pending !2"),
        ("T1.md", "# a\n**Status:** pending\n**Status:** done\nx", "T1 pending !3"),
        ("T1.md", "# a\n**Depends on:** the API key\nx", "T1 pending !2"),
        ("T1.md", "# a\n\n**Depends on:** T7\nx", "T1 pending <T7 !3"),
        ("T1.md", "# a\n**Depends on:** T2-T99999999999\nx", "T1 pending !2"),
        ("T1.md", "# a\n**Timeout:** soon\nx", "T1 pending !2"),
        ("T1.md", "# a\n**Accept:** it works\nx", "T1 pending !2"),
        ("T1.md", "# a\n**Status:** pending\n", "T1 pending !1"),
        (
            "p.md",
            "## T1: a\nx\n## T2: b\n```\nx\n## T3: c\nx",
            "T1 pending, T2 pending !4, T3 pending !4",
        ),
        (
            "p.md",
            "## T1: a\nx\n## T1: b\nx\n## T2: c\nx",
            "T1 pending !1, T1 pending !3, T2 pending",
        ),
        ("tasks.md", "- [?] T001 a\n- [ ] T002 b", "T001 pending !1, T002 pending"),
        ("a.md", "---\nid: ../x\nstatus: todo\n---\nx", "../x pending !2"),
        ("a.md", "---\nid: --force\nstatus: todo\n---\nx", "--force pending !2"),
    ]);
}

#[test]
fn a_sign_of_being_finished_holds_a_task_that_has_no_status() {
    let signs = [
        "✅ **COMPLETED** on 2026-01-01",
        "<b>Status:</b> Done",
        "<!-- status: done -->",
        "`Status: in progress`",
        "**Completed:** 2026-01-02",
        "**Overall status:** done",
        "Size: S, Status: Done",
        "- [x] Done\n- [ ] Tested",
    ];
    for sign in signs {
        assert_eq!(read("T1.md", &format!("# a\n{sign}\n\nx")), "T1 pending !2", "{sign}");
        assert_eq!(
            read("T1.md", &format!("# a\n**Status:** pending\n\n{sign}\n\nx")),
            "T1 pending",
            "{sign}"
        );
    }
    check(&[
        ("T1.md", "---\ncompleted: true\n---\nx", "T1 pending !2"),
        ("T1.md", "+++\nstatus = \"done\"\n+++\n# a\nx", "T1 pending !2"),
        ("T1.md", "# a\n```yaml\nstatus: done\n```\nx", "T1 pending !3"),
        ("T1.md", "# a\nx\n\nStatus: superceded", "T1 pending !4"),
        ("DONE-T1.md", "# T1: a\nx", "T1 pending !1"),
        (
            "p.md",
            "# Plan\n**Status:** Completed\n## T1: a\nx\n## T2: b\n**Status:** todo\nx",
            "T1 pending !2, T2 pending",
        ),
        (
            "p.md",
            "## Phase 1 ✅\n### T1: a\nx\n## Phase 2\n### T2: b\nx",
            "T1 pending !1, T2 pending",
        ),
        ("p.md", "## Done\n### T1: a\nx\n## To do\n### T2: b\nx", "T1 done, T2 pending"),
    ]);
    for prose in [
        "Done when the tests pass.",
        "Complete the form.",
        "**Done:** all tests pass",
        "- [ ] Done",
        "It shows the status: done",
        "Return\n```\nstatus: done\n```",
    ] {
        assert_eq!(read("T1-mark-as-done.md", &format!("# a\n{prose}\n")), "T1 pending", "{prose}");
    }
}

#[test]
fn other_tools_files_and_slips_of_the_finger_are_read() {
    check(&[
        (
            "1-2-a.md",
            "# Story 1.2: a\n## Status\nDone\n## Tasks\n- [ ] Task 1: b\n- [ ] Task 2: c",
            "1.2 done",
        ),
        (
            "002.md",
            "---\nstatus: open\ndepends_on: []\n---\n# Task: a\nx\n## Dependencies\n- [ ] Task 001 complete",
            "002 pending",
        ),
        (
            "task_001.md",
            "# Task ID: 1\n**Title:** a\n**Status:** done\n## Subtasks\n### 1.1. b\n**Status:** done",
            "1 done, 1.1 done",
        ),
        ("tasks.md", "- [x] 1. a\n- [ ] 2 b\n- [ ] 10 tests pass", "1 done, 2 pending"),
        ("T1.md", "# a\n**Stauts:** done\n**Depends no:** T2\nx", "T1 done <T2"),
        ("T1.md", "# a\n**Stats:** 3 files\nx", "T1 pending"),
        ("T1.md", "# a\nField | Value\n--- | ---\nStatus | Done\n\nx", "T1 done"),
        ("T1.md", "# a\n| Field | Value | Note |\n|-|-|-|\n| Status | Done | b |\n\nx", "T1 done"),
    ]);
    assert_eq!(
        Document::new("plan.md", "# Plan\n## Add a login\n**Status:** pending\nx").problems()[0]
            .line,
        2
    );
}

#[test]
fn a_file_past_a_limit_gives_one_problem_and_no_task() {
    for text in [
        "- [ ] T001\n".repeat(limit::TASKS + 1),
        format!("# T1\nx{}", "\n".repeat(limit::FILE_LINES)),
    ] {
        let document = Document::new("p.md", &text);
        assert_eq!((document.tasks().len(), document.problems().len()), (0, 1));
    }
}

#[test]
fn settings_are_read_in_both_languages_and_not_from_prose() {
    let fields = "**Agent:** coder\n**Model:** Sonnet\n**Prioritet:** visok\n**Timeout:** 90s\n\
                  **Provera:** `make a | b`\n**Sme da menja:** `tests/*.rs`, `b`\n**Pregled:** da";
    let task = only(
        "T1.md",
        &format!("# T1: Naslov\n{fields}\n\nx\n## Testovi\n- Timeout: sleep 999\n- Model: x"),
    );
    assert_eq!(
        (&*task.title, task.terms.agent.as_deref(), task.terms.model.as_deref()),
        ("Naslov", Some("coder"), Some("Sonnet"))
    );
    assert_eq!(
        (task.ties.priority, task.terms.timeout, task.terms.review),
        (1, Some(Duration::from_secs(90)), true)
    );
    assert_eq!(task.terms.accept.as_deref(), Some("make a | b"));
    assert_eq!(task.terms.may_change, ["tests/*.rs", "b"]);
    assert_eq!(task.fault, None);
}

#[test]
fn a_folded_title_is_one_line() {
    assert_eq!(only("a.md", "---\nid: T1\ntitle: >-\n  one\n  two\n---\nx").title, "one two");
    assert_eq!(only("a.md", "---\nid: T1\ntitle: 'it''s: here'\n---\nx").title, "it's: here");
}

#[test]
fn only_other_tools_files_are_foreign() {
    assert!(only("tasks/task-1 - a.md", "---\nid: task-1\n---\nx").foreign);
    assert!(only("001-a/tasks.md", "- [ ] T001 a").foreign);
    assert!(only("a/tasks.md", "- [ ] 1. a").foreign);
    assert!(!only("tasks.md", "## T01: a\nx").foreign);
    assert!(!only("T01.md", "x").foreign);
}

#[test]
fn the_fingerprint_follows_the_request_and_not_the_progress() {
    let base = only("ready/T1.md", "# T1: a\n**Status:** pending\n\n- [ ] b\n").fingerprint;
    let worked = "# T1: a\r\n**Status:** done\r\n**Started:** 2026-01-01\r\n\r\n- [x] b\r\n\r\n## Questions\r\nWhy?\r\n## Notes\r\nc";
    assert_eq!(only("done/T1.md", worked).fingerprint, base);
    for (path, text) in [
        ("ready/T1.md", "# T1: A\n- [ ] b"),
        ("ready/T1.md", "# T1: a\n- [ ] c"),
        ("x/T1.md", "# T1: a\n- [ ] b"),
    ] {
        assert_ne!(only(path, text).fingerprint, base, "{text}");
    }
}

#[test]
fn an_item_is_given_with_its_bullets_its_heading_and_its_parent() {
    let document = Document::new(
        "tasks.md",
        "## Core\n- [ ] 1. Parent\n  - [ ] 1.1 Child\n    - detail\n  - [ ] 1.2 Sibling\n",
    );
    let (text, _) =
        document.text(&document.tasks()[1].key, || Some("See design.md".into())).unwrap();
    for part in ["Core", "Parent", "See design.md", "- [ ] 1.1 Child\n  - detail\n"] {
        assert!(text.contains(part), "{text}");
    }
    assert!(!text.contains("Sibling"), "{text}");
}

#[test]
fn a_placeholder_is_neither_question_nor_answer() {
    let given = "# T1: a\nx\n## Pitanja\n\n*(agent piše ovde)*\n\n---\n\n## Odgovori\n\n*(planer piše ovde)*";
    assert_eq!(only("T1.md", given).answers, None);
    assert_eq!(new_question(given, given), None);
    assert_eq!(new_question(given, &given.replace("*(agent piše ovde)*", "Nema.")), None);
    assert_eq!(
        new_question(given, &given.replace("*(agent piše ovde)*", "Koji port?")).unwrap(),
        "Koji port?"
    );
    assert!(only("T1.md", &format!("{given}\n8080")).answers.is_some());
}
