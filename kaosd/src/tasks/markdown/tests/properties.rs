//! Seeded properties, on files as people write them and on scraps of such files.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use proto::TaskState::{self, *};

use super::laws::{edit_is_harmless, reading_is_safe, timed};
use crate::tasks::Edit;
use crate::tasks::markdown::Document;

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

const STATUSES: &[(&str, TaskState)] = &[
    ("pending", Pending),
    ("To Do", Pending),
    ("⏳ NOT STARTED", Pending),
    ("На чекању", Pending),
    ("spreman", Pending),
    ("[ ] pending", Pending),
    ("in_progress", Running),
    ("u toku", Running),
    ("✅ Done", Done),
    ("Završeno", Done),
    ("blocked", Backlog),
    ("failed", Failed),
    ("In Review", Review),
    ("Won't do", Cancelled),
];

/// The text of a task before its status and after it. `{}` is its number.
const PLAN_FRAMES: &[(&str, &str)] = &[
    ("## T0{}: Title\n\n**Status:** ", "\n**Depends on:** —\n"),
    ("## T0{} — Naslov\n**Zavisi od:** —  \n**Status**: ", "  \n"),
    ("## Task {}: Title\n\n- **Status:** ", " (small)\n- **Model:** Sonnet\n"),
    (
        "## T-{}. Title\n\n| Field | Value |\n|---|---|\n| **Status** | ",
        " |\n| **Agent** | coder |\n",
    ),
    ("## T0{}: Title\n\n**Agent:** coder · **Status:** ", " · **Priority:** high\n"),
    ("## T0{}: Title\n\n> **Status:** ", "\n"),
    ("## Т0{}: Наслов\n\n**Статус:** ", "\n"),
    ("## T0{}: Title\n\nStatus: `", "`\n"),
];
const FRONT_FRAMES: &[(&str, &str)] = &[
    ("---\nid: T0{}\nstatus: \"", "\" # for now\ndepends: []\n---\n"),
    ("---\nid: T0{}\nstatus: \"", "\"\nhistory:\n  - status: old\n---\n# Title\n"),
];
const BODIES: &[&str] = &[
    "\nDo it.\n",
    "\nPending work is done here.\n\n```md\n## T09: Example\n**Status:** pending\n```\n\n---\n",
    "\nDo it.  \n\n### Criteria\n\n- [ ] one\n- [x] two\n",
    "\n<!--\n**Status:** done\n-->\nЗавршити посао. 日本語\n",
];

fn status() -> impl Strategy<Value = (&'static str, TaskState)> {
    select(STATUSES)
}

fn state() -> impl Strategy<Value = TaskState> {
    select(&TaskState::ALL[..])
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        state().prop_map(Edit::state),
        state().prop_map(timed),
        scraps(6).prop_map(Edit::Ask),
        scraps(6).prop_map(Edit::Answer),
        (scraps(6), scraps(12)).prop_map(|(given, returned)| Edit::CarryBack { given, returned }),
    ]
}

const SCRAPS: &str = "\n¦\n¦\n¦\n\n¦\r\n¦ ¦  ¦\t¦# ¦\n## ¦\n### ¦T01¦T02¦Task 1¦1.1¦: ¦-¦—¦, ¦\n- [ ] ¦\n- [x] ¦\n  - ¦[P]¦\
    \n## T01: a\n¦\n## T02: b\n¦\n- [ ] T001 c\n¦\n- [ ] 1. d\n¦**Status:** ¦Status: ¦**Depends on:** ¦**Zavisi od:** ¦\
    pending¦done¦у току¦✅¦~~¦**¦`¦```¦\n---\n¦---\nid: T01\n¦status: ¦dependencies: ¦created_date: 1\n¦[¦]¦(¦)¦|¦\n|---|---|\n¦\
    <!--¦-->¦> ¦## Questions¦## Odgovori¦**Notes:**¦KAOS: ¦**Finished:** ¦2026¦**Accept:** ¦\"¦'¦\u{1b}[2J¦\u{301}¦İ¦text¦..¦99999999999999999999";

fn scraps(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(SCRAPS.split('¦').collect::<Vec<_>>()), 0..most)
        .prop_map(|scraps| scraps.concat())
}

pub const PATHS: &[&str] = &[
    "plan.md",
    "T01.md",
    "ready/T01-a.md",
    "done/a.md",
    "tasks/task-1 - a.md",
    "drafts/t01 - a.md",
    "001-a/tasks.md",
];

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_status_edit_changes_only_the_status(
        frame in select([PLAN_FRAMES, FRONT_FRAMES].concat()),
        tasks in prop::collection::vec((status(), select(BODIES)), 1..4),
        nth in 0..3usize,
        state in state(),
        line_end in select(&["\n", "\r\n", "\r"][..]),
        ends in any::<bool>(),
    ) {
        let alone = frame.0.starts_with("---");
        let tasks = &tasks[..if alone { 1 } else { tasks.len() }];
        let nth = nth % tasks.len();
        // The text before the status that is edited, and after it.
        let (mut head, mut tail) = (String::new(), String::new());
        for (at, ((word, _), body)) in tasks.iter().enumerate() {
            let opening = frame.0.replace("{}", &(at + 1).to_string());
            if at == nth {
                head += &opening;
                tail += &format!("{}{body}\n", frame.1);
            } else {
                *(if at < nth { &mut head } else { &mut tail }) += &format!("{opening}{word}{}{body}\n", frame.1);
            }
        }
        let tail = if ends { &tail } else { tail.trim_end() };
        let [head, tail] = [&head, tail].map(|text| text.replace('\n', line_end));
        let text = format!("{head}{}{tail}", tasks[nth].0.0);

        let read: Vec<_> = Document::new("a.md", &text).tasks().iter().map(|task| (task.state, task.fault.clone())).collect();
        prop_assert_eq!(read, tasks.iter().map(|((_, state), _)| (*state, None)).collect::<Vec<_>>());
        let new = edit_is_harmless("a.md", &text, nth, &Edit::state(state)).expect("refused").text;
        let span = new.strip_prefix(&head).and_then(|rest| rest.strip_suffix(&tail));
        prop_assert!(span.is_some_and(|span| !span.contains(['\n', '\r'])), "{new}");
    }

    #[test]
    fn a_checklist_keeps_no_trace_of_earlier_states(
        marker in select(&["- [ ] T00{} [P] Do", "* [ ] {}. Do", "- [ ]* 1.{} Do", "1. [ ] **T00{}**: Do"][..]),
        below in select(&["", "\n   it now", "\n   - _Requirements: 1.1_", "\n   - **Depends on**: none\n"][..]),
        states in prop::collection::vec(state(), 0..5),
        nth in 0..3usize,
        line_end in select(&["\n", "\r\n"][..]),
    ) {
        let items = ["1", "2", "3"].map(|number| marker.replace("{}", number) + below);
        let start = format!("# Tasks\n\n{}", items.join("\n")).replace('\n', line_end);
        let edited = |text: String, state| edit_is_harmless("tasks.md", &text, nth, &timed(state)).expect("refused").text;
        let end = states.into_iter().chain([Done]).fold(start.clone(), edited);
        let at = start.match_indices("[ ]").nth(nth).unwrap().0;
        prop_assert_eq!(end, format!("{}[x]{}", &start[..at], &start[at + 3..]));
    }

    #[test]
    fn a_well_formed_task_takes_any_edits(
        frame in select([PLAN_FRAMES, FRONT_FRAMES, &[("# T01: a\n\n**Status:** ", "\n")]].concat()),
        (word, _) in status(),
        body in select(BODIES),
        path in select(&["a.md", "T01.md", "ready/T01.md", "done/T01.md", "tasks/t01 - a.md"][..]),
        edits in prop::collection::vec(edit(), 1..5),
    ) {
        let (mut path, mut text) = (path.to_owned(), format!("{}{word}{}{body}", frame.0.replace("{}", "1"), frame.1));
        for edit in edits {
            let new = edit_is_harmless(&path, &text, 0, &edit);
            prop_assert!(new.is_some(), "{edit:?} was refused for {path}:\n{text}");
            (path, text) = new.map(|new| (new.path, new.text)).unwrap();
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_text_breaks_a_law(path in select(PATHS), text in scraps(40), nth in 0..4usize, edit in edit()) {
        reading_is_safe(path, &text);
        edit_is_harmless(path, &text, nth, &edit);
    }

    #[test]
    fn no_name_or_character_causes_a_panic(name in "\\PC{0,12}", text in any::<String>(), around in scraps(10)) {
        let path = format!("{name}.md");
        crate::tasks::place::is_task_file(&path);
        reading_is_safe(&path, &format!("{around}{text}{around}"));
    }
}
