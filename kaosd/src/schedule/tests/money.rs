//! Budgets, agents' holds and working hours.

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proto::Billing;

use super::*;
use crate::agents::{Account, Ending};
use crate::config::Usd;
use crate::runs::{AgentMemory, Entry, Finish, Pause};

const PLAIN: [(&str, &str); 3] = [("T1", ""), ("T2", ""), ("T3", "")];

fn after(hours: i64) -> Timestamp {
    now().timestamp() + SignedDuration::from_hours(hours)
}

fn cost(usd: f64, billing: Billing) -> Account {
    Account { cost_usd: Some(usd), billing, ..Account::bare(Ending::OverBudget) }
}

impl World {
    fn with_budget(self, task: f64, day: f64) -> Self {
        self.with_settings(|settings| {
            (settings.budget.task_usd, settings.budget.day_usd) = (Usd(task), Usd(day));
            settings.max_parallel = 9.try_into().unwrap();
        })
    }

    fn with_claude(mut self, memory: AgentMemory) -> Self {
        self.memory.agents.insert("claude".into(), memory);
        self
    }

    fn caps(&self, now: &ZonedDateTime) -> Vec<f64> {
        let cap = |action| match action {
            Action::Start(_, clearance) => Some(clearance.cap_usd),
            _ => None,
        };
        decide(self, now).actions.into_iter().filter_map(cap).collect()
    }
}

#[test]
fn each_start_reserves_from_what_the_task_and_the_day_have_left() {
    assert_eq!(world(&PLAIN).with_budget(4.0, 6.0).caps(&now()), [4.0, 2.0]);
    let world = (world(&PLAIN).with_budget(4.0, 8.0))
        .with_run("T1", |run, settings| run.play(cost(2.5, Billing::ApiKey), settings))
        // Its cap is 1.
        .with_run("T2", Run::begin_example_turn);
    assert_eq!(world.caps(&now()), [1.5, 3.0]);
}

#[test]
fn a_spent_day_waits_for_midnight_and_holds_no_agent_that_costs_nothing() {
    let world = (world(&[("T1", ""), ("T2", "**Agent:** codex")]).with_budget(10.0, 5.0))
        .with_run("T1", |run, settings| run.play(cost(5.2, Billing::ApiKey), settings));
    let decision = decide(&world, &now());
    assert_eq!((decision.wake, decision.expecting), (Some(after(12)), false));
    assert_eq!(world.starts(), ["T2"]);
    assert_eq!(world.caps(&now().tomorrow().unwrap()), [4.8, 10.0]);
}

#[test]
fn a_spent_task_gives_up() {
    let world = (world(&PLAIN[..1]).with_budget(2.0, 100.0))
        .with_run("T1", |run, settings| run.play(cost(1.995, Billing::ApiKey), settings));
    assert!(matches!(decide(&world, &now()).actions[..], [Action::GiveUp(_)]));
}

#[test]
fn a_subscriptions_dollars_bound_the_task_and_not_the_day() {
    let world = (world(&PLAIN).with_budget(10.0, 1.0))
        .with_claude(AgentMemory { billing: Billing::Subscription, ..AgentMemory::default() })
        .with_run("T1", |run, settings| run.play(cost(6.0, Billing::Subscription), settings));
    assert_eq!(world.caps(&now()), [4.0, 10.0, 10.0]);
    let today = spending(&world, after(-12));
    assert_eq!((today.usd, today.notional_usd), (0.0, 6.0));

    for key in ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"] {
        let with_a_key = world.clone().with_settings(|settings| {
            settings.agents.get_mut("claude").unwrap().pass_env.push(key.into());
        });
        assert_eq!(with_a_key.caps(&now()), [1.0], "{key}");
    }
}

#[test]
fn a_run_that_is_both_open_and_in_the_history_is_counted_once() {
    let mut world = world(&PLAIN).with_run("T1", |run, settings| {
        run.play(cost(3.0, Billing::ApiKey), settings);
        run.close(Finish::Failed { reason: String::new() }, now().timestamp());
    });
    let entry = Entry::of(&world.runs.values().next().unwrap().run, false).unwrap();
    Arc::make_mut(&mut world.history).push(entry);
    assert_eq!(spending(&world, after(-12)).usd, 3.0);
    world.runs.clear();
    assert_eq!(spending(&world, after(-12)).usd, 3.0);
}

#[test]
fn a_held_agent_is_released_at_its_time_and_others_go_on() {
    let hold = Some(AgentHold::UsageLimit { until: after(3) });
    let world = world(&[("T1", ""), ("T2", "**Agent:** codex")])
        .with_claude(AgentMemory { hold, ..AgentMemory::default() });
    let decision = decide(&world, &now());
    assert_eq!((decision.wake, decision.expecting), (Some(after(3)), true));
    assert_eq!(world.starts(), ["T2"]);
    let released = Action::Release { agent: "claude".into() };
    assert!(decide(&world, &now().tomorrow().unwrap()).actions.contains(&released));
}

#[test]
fn a_conversation_that_is_refused_again_and_again_lets_other_tasks_go_first() {
    let first = |refusals: &[u32], of_the_agent| {
        let mut world = (world(&PLAIN))
            .with_settings(|settings| settings.max_parallel = 1.try_into().unwrap())
            .with_claude(AgentMemory { refusals: of_the_agent, ..AgentMemory::default() });
        for ((id, _), count) in PLAIN.iter().zip(refusals) {
            world = world.with_run(id, |run, settings| {
                for _ in 0..*count {
                    run.play(Account::bare(Ending::Transient("500".into())), settings);
                }
            });
        }
        world.starts().concat()
    };
    assert_eq!([first(&[1], 1), first(&[2], 2)], ["T1", "T2"]);
    assert_eq!([first(&[3], 0), first(&[4], 0)], ["T1", "T2"], "another task has been served");
    assert_eq!(first(&[3, 2, 3], 8), "T2", "in an outage they take turns");
}

#[test]
fn working_hours_may_span_midnight_and_give_way_to_a_deadline() {
    let with_hours = |hours: &str| {
        world(&PLAIN[..1]).with_settings(|settings| settings.hours = Some(hours.parse().unwrap()))
    };
    assert_eq!(with_hours("12:00-07:00").starts(), ["T1"]);
    let mut world = with_hours("22:00-12:00");
    assert_eq!(decide(&world, &now()), Decision { wake: Some(after(10)), ..Decision::default() });

    world.memory.until = Some(after(1));
    assert_eq!((world.starts().len(), decide(&world, &now()).wake), (1, Some(after(1))));
    world.memory.until = Some(after(0));
    assert_eq!(decide(&world, &now()).actions, [Action::TimeIsUp]);
    (world.memory.until, world.memory.pause) = (None, Some(Pause::TimeIsUp));
    assert!(world.starts().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn caps_never_add_up_to_more_than_is_left(task in 0.1..20.0, day in 0.1..40.0, spent in 0.0..25.0) {
        let caps = (world(&PLAIN).with_budget(task, day))
            .with_run("T1", |run, settings| run.play(cost(spent, Billing::ApiKey), settings))
            .caps(&now());
        prop_assert!(caps.iter().sum::<f64>() <= f64::max(day - spent, 0.0) + 1e-9);
        prop_assert!(caps.iter().all(|cap| (0.01..=task).contains(cap)));
        prop_assert_eq!(caps.is_empty(), day - spent < 0.01);
    }
}
