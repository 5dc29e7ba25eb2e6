//! Recordings of the real CLIs (`tests/agents/streams`), put through all that follows a turn.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use proto::mailbox::{Letter, Mailbox};
use proto::paths::Paths;
use proto::{Billing, NewTask, Tokens};
use serde_json::{Value, json};

use super::conclude::account;
use super::desk::Desk;
use super::ending::classify;
use super::launch::{Record, Surroundings, prepare};
use super::stream::Heard;
use super::{Account, Brief, Ending, Purpose, Transcript, Turn};
use crate::config::{Agent, AgentKind, Settings};
use crate::supervise::{Ending as Exit, Job};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agents/streams")
}

fn recording(name: &str) -> String {
    fs::read_to_string(folder().join(format!("{name}.jsonl"))).unwrap()
}

fn paths() -> Paths {
    Paths { project: "/app".into(), state: "/state".into(), socket: "/state/kaos.sock".into() }
}

/// A turn that is prepared, with no process.
struct Staged {
    place: tempfile::TempDir,
    record: Record,
    job: Job,
}

fn stage(agent: &str, change: impl FnOnce(&mut Turn)) -> Staged {
    let place = tempfile::tempdir().unwrap();
    let mut settings = Settings::default();
    settings.agents.insert("script".into(), Agent::new(AgentKind::Command, vec!["true".into()]));
    let mut turn = Turn {
        dir: place.path().join("turn"),
        slot: place.path().into(),
        assignment: super::assign(&settings, Some(agent), None, false),
        settings: settings.into(),
        ..Turn::example(agent)
    };
    change(&mut turn);
    let job = prepare(&turn, &Surroundings::default()).unwrap();
    let record = crate::disk::load(&Record::path(&turn.dir)).unwrap().unwrap();
    Staged { place, record, job }
}

impl Staged {
    fn end(&self, exit: Exit, stdout: &str) -> Account {
        account(&self.record, self.place.path(), &paths(), &exit, stdout.as_bytes(), "")
    }

    fn desk(&self) -> Desk {
        Desk::in_slot(self.place.path())
    }

    fn leave(&self, letter: Letter) {
        Mailbox::at(self.desk().mailbox()).leave(&letter).unwrap();
    }
}

fn play(name: &str, exit: Exit, after: Option<&Account>) -> Account {
    let agent = name.split('-').next().unwrap();
    let conversation = after.and_then(|earlier| earlier.conversation.clone());
    stage(agent, |turn| turn.conversation = conversation).end(exit, &recording(name))
}

fn word_for(ending: &Ending) -> String {
    match serde_json::to_value(ending).unwrap() {
        Value::Object(tagged) => tagged.keys().next().unwrap().clone(),
        word => word.as_str().unwrap().to_owned(),
    }
}

/// Each recording under its ending, given the exit code that it was recorded with.
const ENDINGS: [(&str, &str); 7] = [
    (
        "finished",
        "claude-api-no-answer claude-api-stream-stall claude-background-disabled
         claude-background-task claude-background-task-finishes claude-background-task-never-ends
         claude-long-silent-tool claude-partial-messages claude-permission-acceptEdits
         claude-permission-acceptEdits-bash claude-permission-acceptEdits-scoped
         claude-permission-bypassPermissions claude-permission-default claude-permission-dontAsk
         claude-permission-dontAsk-bare claude-permission-dontAsk-scoped claude-resume
         claude-resume-after-sigkill claude-resume-other-cwd claude-retry-429-then-success
         claude-sandbox-worktree claude-success claude-tool-timeout
         claude-usage-warning-subscription claude-worktree-inside-dot-git
         claude-interactive-hooks claude-interactive-hooks-api-error
         codex-default codex-full-access codex-resume codex-workspace-write
         codex-workspace-write-worktree codex-workspace-write-worktree-add-dir
         codex-workspace-write-worktree-commit",
    ),
    (
        "failed",
        "claude-max-turns claude-permission-auto claude-sighup claude-sigint claude-sigkill
         claude-sigterm codex-sigint codex-sigterm",
    ),
    ("over_budget", "claude-budget-exceeded claude-resume-budget-exceeded"),
    ("usage_limit", "claude-usage-limit-subscription codex-usage-limit"),
    (
        "needs_mending",
        "claude-error-401 claude-error-401-subscription claude-error-credit-balance
         claude-error-unknown-model claude-not-logged-in claude-sandbox-unavailable
         claude-permission-bypassPermissions-root codex-error-401",
    ),
    (
        "transient",
        "claude-error-429 claude-error-429-long-retry-after claude-error-500
         claude-error-500-max-retries-2 claude-error-529 claude-error-unreachable
         claude-usage-limit-headers-api-key codex-error-429 codex-error-500 codex-unreachable",
    ),
    ("conversation_lost", "claude-resume-unknown"),
];

#[test]
fn every_recording_is_classified() {
    let index: Value =
        serde_json::from_slice(&fs::read(folder().join("index.json")).unwrap()).unwrap();
    let earlier = play("claude-success", Exit::Exited(0), None).conversation;
    let mut unseen: BTreeSet<PathBuf> =
        fs::read_dir(folder()).unwrap().map(|file| file.unwrap().path()).collect();
    for (expected, names) in ENDINGS {
        for name in names.split_whitespace() {
            let file = folder().join(format!("{name}.jsonl"));
            let stdout = if unseen.remove(&file) { recording(name) } else { String::new() };
            let exit = match index[name]["exit_code"].as_i64().unwrap_or(0) as i32 {
                // It never ends by itself.
                _ if name == "codex-unreachable" => Exit::Stalled,
                signal @ ..0 => Exit::Signalled(-signal),
                code => Exit::Exited(code),
            };
            let staged = stage(name.split('-').next().unwrap(), |turn| {
                turn.conversation = earlier.clone().filter(|_| name.contains("resume"));
            });
            let stderr = index[name]["stderr"].as_str().unwrap_or_default();
            let told = account(
                &staged.record,
                staged.place.path(),
                &paths(),
                &exit,
                stdout.as_bytes(),
                stderr,
            );
            assert_eq!(word_for(&told.ending), expected, "{name}: {:?}", told.ending);
        }
    }
    assert_eq!(unseen, [folder().join("index.json")].into());
}

#[test]
fn a_stopped_or_lost_turn_can_be_resumed() {
    for name in ["claude-sigint", "claude-sigterm", "claude-sigkill", "codex-sigint"] {
        for (exit, ending) in [(Exit::Stopped, Ending::Stopped), (Exit::Lost, Ending::Lost)] {
            let told = play(name, exit, None);
            assert_eq!(told.ending, ending, "{name}");
            let id = told.conversation.as_ref().unwrap().id.clone();
            let next =
                stage(name.split('-').next().unwrap(), |t| t.conversation = told.conversation);
            assert!(next.job.argv.windows(2).any(|w| w[0].ends_with("resume") && w[1] == id));
        }
    }
    assert_eq!(stage("claude", |_| {}).end(Exit::Stopped, "").conversation, None);
}

#[test]
fn a_deadline_is_the_tasks_failure_unless_the_cli_had_finished_or_was_waiting_for_the_api() {
    assert!(matches!(play("claude-sigint", Exit::TimedOut, None).ending, Ending::Failed(_)));
    for exit in [Exit::Lingered, Exit::Stalled, Exit::TimedOut] {
        assert_eq!(play("claude-background-task", exit, None).ending, Ending::Finished);
    }
    let retries: String = recording("claude-error-529").split_inclusive('\n').take(4).collect();
    let told = stage("claude", |_| {}).end(Exit::TimedOut, &retries);
    assert_eq!(word_for(&told.ending), "transient");
}

#[test]
fn each_turn_costs_its_own_share() {
    let mut earlier = None;
    for (name, usd, input) in [
        ("claude-success", 0.009, 3000),
        ("claude-resume", 0.003, 1000),
        ("claude-resume-other-cwd", 0.003, 1000),
        ("claude-resume-budget-exceeded", 0.009, 3000),
    ] {
        let told = play(name, Exit::Exited(0), earlier.as_ref());
        assert!((told.cost_usd.unwrap() - usd).abs() < 1e-9, "{name}: {:?}", told.cost_usd);
        assert_eq!((told.tokens.unwrap().input, told.billing), (input, Billing::ApiKey), "{name}");
        earlier = Some(told);
    }
    let twice = play("claude-background-task-finishes", Exit::Exited(0), None);
    assert!((twice.cost_usd.unwrap() - 0.009).abs() < 1e-9);

    let first = play("codex-full-access", Exit::Exited(0), None);
    let second = play("codex-resume", Exit::Exited(0), Some(&first));
    assert_eq!(second.tokens, Some(Tokens { input: 1000, output: 100 }));
    assert_eq!((second.cost_usd, second.billing), (None, Billing::Unmetered));
}

#[test]
fn a_killed_process_is_not_free() {
    let told = play("claude-sigkill", Exit::Lost, None);
    // The same two replies cost 0.006 in claude-sigint.
    assert!((0.005..0.009).contains(&told.cost_usd.unwrap()), "{:?}", told.cost_usd);
    assert_eq!(told.tokens.unwrap().input, 2000);
}

#[test]
fn a_subscription_tells_its_quota_and_when_it_resets() {
    let resets_at = Timestamp::from_second(1_798_915_182).ok();
    let limited = play("claude-usage-limit-subscription", Exit::Exited(1), None);
    assert_eq!(limited.ending, Ending::UsageLimit { resets_at });
    assert!(limited.conversation.unwrap().unheard.unwrap().contains("Parse dates."));

    let warned = play("claude-usage-warning-subscription", Exit::Exited(0), None);
    let quota = warned.quota.unwrap();
    assert_eq!((quota.window.as_str(), quota.utilization), ("five_hour", 0.92));
    assert_eq!((quota.resets_at, warned.billing), (resets_at, Billing::Subscription));
}

#[test]
fn denials_are_listed_once_each_also_without_a_result() {
    let stream = recording("claude-permission-acceptEdits");
    let (killed, _) = stream.trim_end().rsplit_once('\n').unwrap();
    for stdout in [&stream, killed] {
        let denials = stage("claude", |_| {}).end(Exit::Exited(0), stdout).denials;
        assert_eq!(denials.len(), 4, "{denials:?}");
        assert!(
            denials[2].contains("/other/o.txt") && denials[2].contains(r#"writable = ["/other"]"#)
        );
    }
}

#[test]
fn a_wrong_model_in_a_task_fails_that_task_alone() {
    let staged = stage("claude", |turn| turn.assignment.model = Some("nope".into()));
    let told = staged.end(Exit::Exited(1), &recording("claude-error-unknown-model"));
    assert_eq!(word_for(&told.ending), "failed");
}

#[test]
fn unknown_events_long_lines_and_what_tools_print_change_nothing() {
    let printed = recording("claude-usage-limit-subscription") + &"x".repeat(200_000);
    let tool = json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": printed}]}});
    let noise =
        format!("{tool}\n{{\"type\":\"novel\",\"item\":7}}\n[1]\nnot json\n{{\"type\":[]}}\n");
    for name in ["claude-success", "codex-full-access"] {
        let staged = stage(name.split('-').next().unwrap(), |_| {});
        let stream = recording(name);
        let plain = staged.end(Exit::Exited(0), &stream);
        let noisy = staged.end(Exit::Exited(0), &stream.replace('\n', &format!("\n{noise}")));
        assert_eq!(Account { summary: plain.summary.clone(), ..noisy }, plain);

        let last_line = regex::bytes::Regex::new(staged.job.last_line.as_ref().unwrap()).unwrap();
        let all = format!("{noise}{stream}");
        let matching: Vec<&str> =
            all.lines().filter(|line| last_line.is_match(line.as_bytes())).collect();
        assert_eq!(matching, [stream.lines().last().unwrap()]);
    }
}

#[test]
fn a_transcript_shows_words_calls_and_cost() {
    let shown = Transcript::new(AgentKind::Claude).feed(recording("claude-success").as_bytes());
    for part in ["I will add the file.\n→ Write /project/a.txt\n", "→ Bash git add -A", "$0.0090"]
    {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    let shown = Transcript::new(AgentKind::Codex).feed(recording("codex-full-access").as_bytes());
    assert!(shown.contains("→ $ /usr/bin/bash -lc 'echo hi > a.txt'\n"), "{shown}");
}

#[test]
fn an_agents_word_prevents_done_and_never_grants_it() {
    let saying = |words: &str| recording("claude-success").replace("Done.", words);
    let staged = stage("claude", |_| {});
    let ending = |exit, stdout: &str| staged.end(exit, stdout).ending;
    assert_eq!(
        ending(Exit::Exited(0), &saying("Which port?")),
        Ending::Asked("Which port?".into())
    );
    assert_eq!(ending(Exit::Exited(0), &saying("Added. Want me to also test?")), Ending::Finished);
    staged.leave(Letter::Blocked("No \u{1b}[1mkey".into()));
    assert_eq!(ending(Exit::Exited(0), &saying("Done.")), Ending::Blocked("No key".into()));

    let staged = stage("script", |_| {});
    assert_eq!(staged.end(Exit::Exited(0), "Which port?\n").ending, Ending::Finished);
    assert_eq!(word_for(&staged.end(Exit::Exited(3), "All done.\n").ending), "failed");
    assert_eq!(word_for(&staged.end(Exit::NotStarted("no".into()), "").ending), "needs_mending");
    fs::write(staged.desk().task_file(), "# T03: A\n\n## Questions\n\nWhich port?\n").unwrap();
    let told = staged.end(Exit::Exited(0), "");
    assert_eq!(told.ending, Ending::Asked("Which port?".into()));
    assert!(told.copy.is_some());
}

#[test]
fn an_inspector_passes_work_only_by_finishing_without_objection() {
    let staged = stage("claude", |turn| turn.purpose = Purpose::Inspect);
    let ending = |name| word_for(&staged.end(Exit::Exited(1), &recording(name)).ending);
    staged.leave(Letter::NothingToDo("All is well.".into()));
    assert_eq!(ending("claude-success"), "finished");
    assert_eq!(ending("claude-max-turns"), "failed");
    assert_eq!(ending("claude-budget-exceeded"), "over_budget");
    staged.leave(Letter::Question("Why?".into()));
    assert_eq!(ending("claude-success"), "asked");
    staged.leave(Letter::SendBack("No test.".into()));
    let told = staged.end(Exit::Exited(0), &recording("claude-success"));
    assert_eq!(told.ending, Ending::SentBack("No test.".into()));
}

#[test]
fn a_question_outlives_the_budget_of_its_turn() {
    let staged = stage("claude", |_| {});
    staged.leave(Letter::Question("Which port?".into()));
    let told = staged.end(Exit::Exited(1), &recording("claude-budget-exceeded"));
    assert_eq!(told.ending, Ending::Asked("Which port?".into()));
}

#[test]
fn an_interrupted_planner_keeps_its_proposals_and_their_names() {
    let proposal =
        |title: &str| NewTask { title: title.into(), backlog: true, ..NewTask::default() };
    let first = stage("claude", |turn| turn.purpose = Purpose::Plan);
    first.leave(Letter::Proposal(NewTask { backlog: false, ..proposal("Parse") }));
    let stopped = first.end(Exit::Stopped, &recording("claude-sigint"));
    assert_eq!(stopped.proposed, []);

    let second = stage("claude", |turn| {
        (turn.brief, turn.conversation) = (Brief::Continue, stopped.conversation);
    });
    second.leave(Letter::Proposal(proposal("Print")));
    let told = second.end(Exit::Exited(0), &recording("claude-resume"));
    assert_eq!(told.proposed, [proposal("Parse"), proposal("Print")]);
}

#[test]
fn a_terminal_gets_the_prompt_as_an_argument_or_a_long_one_in_a_file() {
    let job = stage("claude", |turn| turn.interactive = true).job;
    let [.., dashes, prompt] = &job.argv[..] else { panic!() };
    assert!(job.terminal && dashes == "--" && prompt.contains("Parse dates."));
    assert!(!job.argv.contains(&"-p".into()) && job.stdin.is_empty());

    let staged =
        stage("script", |turn| (turn.interactive, turn.markdown) = (true, "x".repeat(200_000)));
    assert!(staged.job.argv[1].contains(".kaos/prompt.md"));
    assert!(fs::metadata(staged.place.path().join(".kaos/prompt.md")).unwrap().len() > 200_000);
}

#[test]
fn leaving_a_terminal_finishes_the_work_only_if_the_conversation_was_opened() {
    let record = stage("claude", |turn| turn.interactive = true).record;
    for (replied, expected) in [(true, Ending::Finished), (false, Ending::Stopped)] {
        let heard = Heard { replied, ..Heard::default() };
        assert_eq!(classify(&record, &Exit::Exited(0), &heard, ""), expected);
    }
}
