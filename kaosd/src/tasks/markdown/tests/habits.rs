//! The informal ways in which people say that a task is finished, or that it must wait.

use super::reading::check;

#[test]
fn a_title_that_looks_finished_holds_its_task() {
    for title in [
        "Db - Done",
        "Db [x]",
        "Db [✓]",
        "Db (completed 2026-01-03)",
        "Db ✅ (2026-01-03)",
        "Db ✅ COMPLETE (commit abc)",
        "Db **DONE**",
        "Db :white_check_mark:",
        "Db (Status: done)",
        "Db (DEFERRED to v2)",
        "Db - SKIPPED: no need",
        "DONE - Db",
        "Baza – završeno",
        "Baza (gotovo)",
    ] {
        check(&[
            ("p.md", &format!("## T1: {title}\nx"), "T1 pending !1"),
            ("p.md", &format!("- [ ] T1 {title}"), "T1 pending !1"),
            ("p.md", &format!("- [x] T1 {title}"), "T1 done"),
            ("p.md", &format!("## T1: {title}\n**Status:** pending\nx"), "T1 pending"),
        ]);
    }
}

#[test]
fn a_title_about_states_holds_nothing() {
    for title in [
        "Mark an order as DONE",
        "Complete the form",
        "Add a `done` flag",
        "Check that `job` completed",
        "Add tabs (completed, active)",
        "Add states: TODO, DONE",
        "Show ✅ beside each item",
        "Lists: completed orders",
    ] {
        check(&[("p.md", &format!("- [ ] T1 {title}"), "T1 pending")]);
    }
}

#[test]
fn a_status_can_stand_before_the_id() {
    check(&[("p.md", "## DONE: Task 1: a\nx\n## TODO - Task 2: b\nx", "1 done, 2 pending")]);
}

#[test]
fn a_heading_can_set_its_tasks_aside() {
    check(&[
        ("p.md", "## Completed tasks (3)\n### T1: a\nx", "T1 done"),
        ("p.md", "## Završeni zadaci\n### T1: a\nx", "T1 pending !1"),
        ("p.md", "## Deferred\n### T1: a\nx", "T1 pending !1"),
        ("p.md", "## Phase 1 (COMPLETE - 2026-01-02)\n### T1: a\nx", "T1 pending !1"),
        ("p.md", "## Backlog\n### T1: a\nx", "T1 pending"),
        ("p.md", "## Next\n- [ ] T1 a\n## Done\n- [ ] T2 b", "T1 pending, T2 pending !3"),
    ]);
}

#[test]
fn a_flag_or_a_banner_holds_its_task() {
    for line in ["Status - Done", "**Done:** ✅", "> ✅ Implemented in #12", "Urađeno 3.1.2026."]
    {
        check(&[("T1.md", &format!("# T1: a\n{line}\n\nx"), "T1 pending !2")]);
    }
    check(&[
        ("T1.md", "---\nid: T1\ncompleted_at: 2026-01-02\n---\nx", "T1 pending !3"),
        ("T1.md", "---\nid: T1\npasses: true\n---\nx", "T1 pending !3"),
        ("T1.md", "---\nid: T1\npasses: false\n---\nx", "T1 pending"),
        ("T1.md", "# T1: a\n**Status zadatka:** završen\nx", "T1 done"),
        ("T1.md", "# T1: a\n## 1. Status\nDone\n## 2. Goal\nx", "T1 done"),
    ]);
}

#[test]
fn an_index_has_other_names_for_its_columns() {
    let plan = |column: &str, one: &str, two: &str| {
        let table = format!("| ID | {column} |\n|-|-|\n| T1 | {one} |\n| T2 | {two} |");
        format!("{table}\n\n## T1: a\nx\n## T2: b\nx")
    };
    check(&[
        ("p.md", &plan("Done", "", "✅"), "T1 pending, T2 pending !4"),
        ("p.md", &plan("Stanje", "gotovo", "čeka"), "T1 done, T2 pending"),
        ("p.md", &plan("Requires", "-", "T1"), "T1 pending, T2 pending <T1"),
    ]);
}

#[test]
fn a_dependency_is_found_however_it_is_put() {
    let plan = |lines: &str| format!("## T1: a\nx\n## T2: b\nx\n## T3: c\n{lines}\n\n### Goal\nx");
    for lines in [
        "**Depends on tasks:** T1, T2",
        "**Predecessors:** T1, T2",
        "**Hard dependencies:** T1, T2",
        "**Prerequisites:** 1, 2",
        "**Зависи од задатака:** T1, T2",
        "**Depends on:** T1,\nT2",
        "Priority: high, Depends on: T1, T2",
        "### 3. Dependencies\n- T1\n- T2",
        "### Dependencies & Blockers\n- T1\n- T2",
        "### Dependencies\n**Upstream:** T1, T2\n**Downstream:** T9",
    ] {
        check(&[("p.md", &plan(lines), "T1 pending, T2 pending, T3 pending <T1 <T2")]);
    }
    let libraries = plan("### 1. Dependencies\nInstall serde.");
    check(&[("p.md", &libraries, "T1 pending, T2 pending, T3 pending")]);
    for rest in [
        "(blocked by T1)",
        "(blocked by: T1)",
        "→ depends on T1",
        "| deps: T1",
        "`depends:T1`",
        "and\n  c (depends on T1)",
    ] {
        let list = format!("- [ ] T1 [P] a\n- [ ] T2 [P] b {rest}");
        check(&[("p.md", &list, "T1 pending, T2 pending <T1")]);
    }
}
