use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::config::Only;
use crate::tasks::markdown::Document;

impl TaskSet {
    /// The tasks of these paths and texts.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let documents = || files.iter().map(|(path, text)| Document::new(path, text));
        let tasks = documents().flat_map(|document| document.tasks()).map(Arc::new).collect();
        Self::new(tasks, documents().flat_map(|document| document.problems()).collect(), Vec::new())
    }

    fn why(&self, name: &str) -> Option<String> {
        self.blocker(self.resolve(name).unwrap(), |task| task.state == TaskState::Done)
    }

    fn ready(&self) -> String {
        let free = |task: &&Arc<Task>| {
            task.state == TaskState::Pending && self.why(&task.key.to_string()).is_none()
        };
        self.iter().filter(free).map(|task| self.name(task)).collect::<Vec<_>>().join(" ")
    }
}

fn ready(text: &str) -> String {
    TaskSet::of(&[("tasks.md", text)]).ready()
}

#[test]
fn with_no_dependency_field_a_task_waits_for_those_above_it() {
    assert_eq!(ready("## T1: a\nx\n## T2: b\nx\n## T3: c\n**Depends on:** none\nx"), "T1 T3");
    assert_eq!(ready("- [ ] T001 a\n- [x] T002 b\n- [ ] T003 c"), "T001");
    assert_eq!(ready("## T1: a\n**Status:** cancelled\n## T2: b\nx"), "T2");
    assert_eq!(ready("## T1: a\n**Status:** failed\nx\n## T2: b\nx"), "");
    assert_eq!(TaskSet::of(&[("T1.md", "x"), ("T2.md", "x")]).ready(), "T1 T2");
}

#[test]
fn neighbours_marked_parallel_run_together_within_a_heading() {
    let list =
        "- [x] T001 a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n## Next\n- [ ] T004 [P] d\n- [ ] T005 e";
    assert_eq!(ready(list), "T002 T003");
    assert_eq!(ready(&list.replacen("[ ]", "[x]", 2)), "T004");
}

#[test]
fn a_parent_waits_for_its_subtasks() {
    let kiro = "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n- [ ] 2. d";
    assert_eq!(ready(kiro), "1.1");
    assert_eq!(ready(&kiro.replace("  - [ ]", "- [x]")), "1");
    let task = |id: &str, more: &str| {
        format!("---\nid: {id}\ntitle: a\nstatus: To Do\ncreated_date: 1\n{more}---\n")
    };
    let files = [
        task("task-1", ""),
        task("task-1.1", ""),
        task("task-2", ""),
        task("task-3", "parent_task_id: task-2\n"),
    ];
    let files: Vec<_> = ["tasks/a.md", "tasks/b.md", "tasks/c.md", "tasks/d.md"]
        .into_iter()
        .zip(files.iter().map(String::as_str))
        .collect();
    let set = TaskSet::of(&files);
    assert_eq!(set.ready(), "task-1.1 task-3");
    assert!(set.iter().all(|task| task.depends_on.is_empty()));
}

#[test]
fn a_subtask_waits_for_what_its_parent_declares() {
    let files = |first: &str, parent: &str| {
        TaskSet::of(&[("T1.md", first), ("T2.md", parent), ("T2.1.md", "x"), ("T2.2.md", "x")])
            .ready()
    };
    assert_eq!(files("x", "**Depends on:** T1\nx"), "T1");
    assert_eq!(files("x", "**Depends on:** T2.2\nx"), "T1 T2.1 T2.2");
    assert_eq!(files("**Depends on:** T2.1\nx", "**Depends on:** T1\nx"), "T2.1 T2.2");
}

#[test]
fn the_order_is_by_priority_then_place_then_id() {
    let set = TaskSet::of(&[
        ("T10.md", "x"),
        ("T9.md", "x"),
        ("T11.md", "**Priority:** high\nx"),
        ("T1.md", "**Priority:** low\nx"),
    ]);
    assert_eq!(set.ready(), "T11 T9 T10 T1");
}

#[test]
fn a_repeated_id_resolves_in_its_own_file_first() {
    let plan = |status: &str| {
        format!("## T1: a\n**Status:** {status}\nx\n## T2: b\n**Depends on:** T1\nx")
    };
    let (a, b) = (plan("done"), plan("failed"));
    let set = TaskSet::of(&[
        ("a.md", &a),
        ("b.md", &b),
        ("T3.md", "**Depends on:** T1\nx"),
        ("T4.md", "**Depends on:** a.md#T1\nx"),
    ]);
    assert_eq!(set.ready(), "T4 a.md#T2");
    assert!(set.why("t3").unwrap().starts_with("T3.md:1: T3 depends on T1, which fits several"));
    let error = set.resolve("T2").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Ambiguous);
    assert!(error.hint.unwrap().ends_with("a.md#T2, b.md#T2"));
    assert_ne!(
        set.report_file(set.resolve("a.md#T2").unwrap()),
        set.report_file(set.resolve("b.md#t2").unwrap())
    );
    assert!(set.resolve("T04").unwrap_err().hint.unwrap().contains("T4"));
}

#[test]
fn dependencies_are_spelt_as_their_targets_and_ranges_are_expanded() {
    let plan = "## T01: a\nx\n## T02: a\nx\n## T04: a\nx\n## T05: a\n**Depends on:** t1–T4\nx\n## T06: a\n**Depends on:** all previous tasks\nx";
    let set = TaskSet::of(&[("p.md", plan)]);
    let needs = |id| {
        set.resolve(id)
            .unwrap()
            .depends_on
            .iter()
            .map(|id| id.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!((needs("T05"), needs("T06")), ("T01 T02 T04".into(), "T01 T02 T04 T05".into()));
}

#[test]
fn a_cycle_names_its_members_and_holds_them_alone() {
    let needs = |id: &str| format!("**Depends on:** {id}\nx");
    let set = TaskSet::of(&[
        ("T1.md", &needs("T2")),
        ("T2.md", &needs("T1")),
        ("T3.md", &needs("T3")),
        ("T4.md", &needs("T1")),
        ("T5.md", "x"),
    ]);
    assert_eq!(set.why("T2").unwrap(), "T2.md:1: dependency cycle: T1, T2");
    assert_eq!(set.why("T3").unwrap(), "T3.md:1: dependency cycle: T3");
    assert_eq!(set.why("T4").unwrap(), "waits for T1");
    assert_eq!(set.ready(), "T5");
    let implied = TaskSet::of(&[("p.md", "## T1: a\n**Depends on:** T2\nx\n## T2: b\nx")]);
    assert!(implied.why("T2").unwrap().ends_with("cycle: T1, T2"));
}

#[test]
fn a_task_in_two_state_folders_is_one_task() {
    let set = TaskSet::of(&[("done/T1.md", "x"), ("ready/T1.md", "x")]);
    assert_eq!((set.len(), set.resolve("T1").unwrap().state), (1, TaskState::Done));
    let set = TaskSet::of(&[("done/T1.md", "x"), ("ready/T1.md", "y")]);
    assert!(set.why("T1").unwrap().contains("also in done/T1.md"));
}

#[test]
fn a_hostile_id_is_harmless_in_a_path() {
    for id in ["../x", "--force", "a/b", ".git", "x.lock", "Ж1"] {
        let set = TaskSet::of(&[("a.md", &format!("---\nid: {id}\nstatus: todo\n---\nx"))]);
        let task = set.iter().next().unwrap();
        let slug = task.key.slug();
        assert!(
            slug.starts_with(char::is_alphanumeric)
                && slug.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
            "{slug}"
        );
        assert!(
            set.report_file(task)
                .strip_prefix("reports/")
                .is_some_and(|name| !name.contains('/') && !name.starts_with(['.', '-']))
        );
    }
}

#[test]
fn only_selects_by_label_milestone_and_assignee() {
    let set = TaskSet::of(&[(
        "a.md",
        "---\nid: T1\nlabels: [api, UI]\nmilestone: v1\nassignee:\n  - '@ana'\n---\nx",
    )]);
    let selects =
        |only: &str| set.resolve("T1").unwrap().selected_by(&toml::from_str::<Only>(only).unwrap());
    for only in ["", "labels = ['ui', 'other']", "assignees = ['ana']\nmilestones = ['V1']"] {
        assert!(selects(only), "{only}");
    }
    for only in ["labels = ['ana']", "labels = ['api']\nmilestones = ['v2']"] {
        assert!(!selects(only), "{only}");
    }
}

#[test]
fn a_deep_chain_and_a_long_cycle_need_no_stack() {
    let chain = |first: u32| -> String {
        (1..=10_000)
            .map(|n| {
                format!("## T{n}: a\n**Depends on:** T{}\nx\n", if n == 1 { first } else { n - 1 })
            })
            .collect()
    };
    let set = TaskSet::of(&[("p.md", &chain(10_000))]);
    assert!(set.why("T5000").unwrap().contains("cycle: T1, T2"));
    let set = TaskSet::of(&[("p.md", &chain(0))]);
    assert_eq!((set.problems().len(), set.why("T10000").unwrap().as_str()), (1, "waits for T9999"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    /// The linear form of "waits for all above" against the rule as the manual states it.
    #[test]
    fn the_implied_order_is_that_of_the_plain_rule(items in prop::collection::vec(any::<[bool; 3]>(), 1..9)) {
        let line = |(at, [done, parallel, free]): (usize, &[bool; 3])| {
            let (mark, tag) = (if *done { 'x' } else { ' ' }, if *parallel { "[P]" } else { "" });
            format!("- [{mark}] T00{at} {tag} a\n{}", if *free { "  - **Depends on:** none\n" } else { "" })
        };
        let is_ready = |at: &usize| {
            let [done, parallel, free] = items[*at];
            let mut above = items[..*at].iter().rev().skip_while(|other| parallel && other[1]);
            !done && (free || above.all(|other| other[0]))
        };
        let expected: Vec<_> = (0..items.len()).filter(is_ready).map(|at| format!("T00{at}")).collect();
        prop_assert_eq!(ready(&items.iter().enumerate().map(line).collect::<String>()), expected.join(" "));
    }
}
