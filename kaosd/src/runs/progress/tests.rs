use super::*;
use crate::runs::examples::{self, now, rules, turn_end};
use crate::runs::rulings::{MOST_CONFLICTS, Ruling};

fn new_run() -> (Run, Settings) {
    (Run::example(&examples::tasks(&[("T1", "")]), "T1"), Settings::default())
}

fn after(endings: &[Ending]) -> Run {
    let (mut run, settings) = new_run();
    endings.iter().for_each(|ending| run.play(Account::bare(ending.clone()), &settings));
    run
}

#[test]
fn an_agents_word_never_makes_a_task_done() {
    assert!(matches!(after(&[Ending::Finished]).phase, Phase::Queued { .. }));
    for word in [Ending::Asked, Ending::Blocked, Ending::NothingToDo] {
        assert_eq!(after(&[word("why".into())]).state(), TaskState::Waiting);
    }
}

#[test]
fn the_tasks_own_failures_use_up_its_attempts() {
    let failure = Ending::Failed("crash".into());
    let run = after(&[failure.clone(), failure.clone()]);
    assert_eq!((run.state(), run.attempts()), (TaskState::Running, 2));
    let run = after(&[failure.clone(), failure.clone(), failure]);
    assert_eq!(
        (run.state(), run.attempts(), run.reason()),
        (TaskState::Failed, 3, Some("crash".into()))
    );
}

#[test]
fn an_interruption_spends_no_attempt_and_keeps_the_work() {
    let run = after(&[
        Ending::UsageLimit { resets_at: None },
        Ending::NeedsMending { reason: "login".into(), remedy: "log in".into() },
        Ending::Transient("overloaded".into()),
        Ending::OverBudget,
        Ending::ConversationLost,
        Ending::Lost,
    ]);
    assert_eq!((run.attempts(), &run.phase), (0, &Phase::Ready(Brief::Continue.into())));
    assert!(run.work.is_some());
}

#[test]
fn an_agent_that_is_lost_again_and_again_fails_its_task() {
    let lost = |times| after(&vec![Ending::Lost; times as usize]).state();
    assert_eq!((lost(MOST_LOSSES), lost(MOST_LOSSES + 1)), (TaskState::Running, TaskState::Failed));
}

#[test]
fn conflicts_spend_no_attempt_and_end_in_review() {
    let (mut run, settings) = new_run();
    for _ in 0..=MOST_CONFLICTS {
        assert!(matches!(run.phase, Phase::Ready(_)));
        run.play(Account::bare(Ending::Finished), &settings);
        run.settle(Ruling::Conflict(vec!["a".into()]), rules(&settings));
    }
    assert_eq!((run.state(), run.attempt), (TaskState::Review, 1));
}

#[test]
fn an_approval_does_not_cover_later_work() {
    let (mut run, settings) = new_run();
    run.terms.review = true;
    run.play(Account::bare(Ending::Finished), &settings);
    run.approved = true;
    assert!(run.lands_on_pass(&settings));
    run.settle(Ruling::Conflict(vec!["a".into()]), rules(&settings));
    run.play(Account::bare(Ending::Finished), &settings);
    assert!(!run.lands_on_pass(&settings));
}

#[test]
fn a_cancel_outranks_later_wishes_and_the_agents_success() {
    let (mut run, settings) = new_run();
    run.begin_example_turn(&settings);
    run.withdraw(TaskState::Cancelled, "cancelled".into(), now().timestamp());
    for wish in [Interrupt::Park, Interrupt::Rewrite, Interrupt::TakeOver] {
        run.interrupt(wish, now().timestamp());
    }
    assert_eq!(run.state(), TaskState::Running, "its agent has not stopped yet");
    run.end_turn(Some(turn_end(Account::bare(Ending::Finished))), rules(&settings));
    assert_eq!(run.state(), TaskState::Cancelled);
    assert!(run.work.is_some());
}

#[test]
fn a_turn_that_never_started_is_given_again_under_a_new_number() {
    let (mut run, settings) = new_run();
    run.begin_example_turn(&settings);
    run.end_turn(None, rules(&settings));
    assert_eq!(run.phase, Phase::Ready(Brief::Start.into()));
    run.begin_example_turn(&settings);
    assert_eq!(
        run.turns.iter().map(|turn| (turn.number, turn.attempt)).collect::<Vec<_>>(),
        [(2, 1)]
    );
}
