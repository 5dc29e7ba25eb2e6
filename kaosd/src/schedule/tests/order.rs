//! What starts, and in which order.

use super::*;
use crate::agents::{Account, Ending};
use crate::runs::Pause;

const NOTHING: [&str; 0] = [];

#[test]
fn priority_goes_first_and_then_the_natural_order_of_ids() {
    let world = world(&[
        ("T10", ""),
        ("T9", ""),
        ("T11", "**Priority:** high"),
        ("T1", "**Priority:** low"),
    ]);
    assert_eq!(world.starts(), ["T11", "T9"]);
    let world = world.with_settings(|settings| settings.max_parallel = 9.try_into().unwrap());
    assert_eq!(world.starts(), ["T11", "T9", "T10", "T1"]);
}

#[test]
fn only_a_done_dependency_is_met() {
    for state in ["backlog", "running", "waiting", "review", "failed", "cancelled", "done"] {
        let world = world(&[("T1", &format!("**Status:** {state}")), ("T2", "**Depends on:** T1")]);
        assert_eq!(world.starts().len(), usize::from(state == "done"), "{state}");
    }
}

#[test]
fn a_working_agent_holds_a_seat_and_work_in_the_queue_does_not() {
    let world = world(&[("T1", ""), ("T2", ""), ("T3", ""), ("T4", "")])
        .with_run("T1", Run::begin_example_turn)
        .with_run("T2", |run, settings| run.play(Account::bare(Ending::Finished), settings));
    assert_eq!(world.starts(), ["T3"]);
}

#[test]
fn a_retry_goes_before_new_work() {
    let failed = Account::bare(Ending::Failed("crash".into()));
    let world = world(&[("T1", ""), ("T2", ""), ("T3", "")])
        .with_run("T3", |run, settings| run.play(failed, settings));
    assert_eq!(world.starts(), ["T3", "T1"]);
}

#[test]
fn the_base_is_checked_once_before_the_first_start_and_never_for_nothing() {
    let unchecked = |tasks| decide(&World { base: Base::Unknown, ..world(tasks) }, &now());
    assert_eq!(unchecked(&[("T1", ""), ("T2", "")]).actions, [Action::CheckBase]);
    assert_eq!(unchecked(&[("T1", "**Status:** done")]), Decision::default());
}

#[test]
fn a_named_task_passes_a_pause_but_not_a_full_disk() {
    let mut world = world(&[("T1", ""), ("T2", "")]);
    world.memory.pause = Some(Pause::Asked);
    assert_eq!(world.starts(), NOTHING);
    let mut world = world.with_run("T2", |run, _| run.named = true);
    assert_eq!(world.starts(), ["T2"]);
    world.ground.disk_is_low = true;
    assert_eq!(world.starts(), NOTHING);
}

#[test]
fn a_run_is_not_acted_on_until_it_is_written_down() {
    let mut world = world(&[("T1", "")]).with_run("T1", |_, _| {});
    world.runs.values_mut().for_each(|open| open.dirty = true);
    assert_eq!(decide(&world, &now()), Decision::default());
}

#[test]
fn an_agenda_follows_a_run_that_takes_a_dependency_back() {
    let mut agenda = Agenda::default();
    let mut items = |world: &World| agenda.items(world).len();
    let mut world = world(&[("T1", "**Status:** done"), ("T2", "**Depends on:** T1")]);
    assert_eq!(items(&world), 1);
    world = world.with_run("T1", Run::begin_example_turn);
    assert_eq!(items(&world), 0);
    world.runs.clear();
    assert_eq!(items(&world), 1);
}
