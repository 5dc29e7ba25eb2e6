//! How a turn ended, from the process's outcome and the CLI's own events.

use proto::mailbox::Letter;
use proto::t;

use super::launch::Record;
use super::stream::{Cause, Heard, Trouble};
use super::turn::Purpose;
use super::{Ending, claude, codex};
use crate::config::{AgentKind, secrets};
use crate::supervise::Ending as Exit;

/// The ending before the agent's own word is heard. `complaint` is the end of standard error.
pub fn classify(record: &Record, exit: &Exit, heard: &Heard, complaint: &str) -> Ending {
    let is_cli = record.assignment.kind != AgentKind::Command;
    let failed =
        || Ending::Failed(with_detail(t!("agent-ended", how = exit.to_string()), complaint));
    match (exit, &heard.verdict) {
        (Exit::Stopped, _) => Ending::Stopped,
        (Exit::Lost, _) => Ending::Lost,
        (Exit::NotStarted(cause), _) => {
            not_started(&record.assignment.agent, &record.program, cause)
        }
        (Exit::OutOfMemory | Exit::ProcessLimit | Exit::CpuLimit, _) => failed(),
        // However the process went after that, the checks can judge the work.
        (_, Some(Ok(()))) => Ending::Finished,
        // KAOS's interrupt made the CLI give up, so the deadline is the cause.
        (Exit::TimedOut | Exit::Stalled, verdict) => match &heard.retrying {
            Some(trouble) if trouble.cause != Cause::Other => of_trouble(record, trouble),
            _ => match verdict {
                Some(Err(trouble)) if trouble.cause != Cause::Other => of_trouble(record, trouble),
                _ => failed(),
            },
        },
        (_, Some(Err(trouble))) => of_trouble(record, trouble),
        // A person who declines to trust the folder has not said that the work is finished.
        (Exit::Exited(_), None) if record.interactive && !heard.replied => Ending::Stopped,
        (Exit::Exited(0) | Exit::Lingered, None) => Ending::Finished,
        (Exit::Exited(1..128), None) if is_cli && heard.id.is_none() && !heard.replied => {
            let detail = with_detail(exit.to_string(), complaint);
            of_trouble(record, &Cause::Startup.with(&detail))
        }
        (Exit::Exited(_) | Exit::Signalled(_), None) => failed(),
    }
}

fn with_detail(text: String, detail: &str) -> String {
    if detail.is_empty() { text } else { format!("{text}: {detail}") }
}

fn of_trouble(record: &Record, Trouble { cause, detail }: &Trouble) -> Ending {
    let (agent, detail) = (record.assignment.agent.as_str(), detail.as_str());
    let mend = |reason, remedy| Ending::NeedsMending { reason, remedy };
    match cause {
        Cause::Login => mend(
            t!("agent-not-logged-in", agent = agent, detail = detail),
            login_remedy(agent, record.assignment.kind, &record.passed),
        ),
        Cause::Billing => {
            mend(t!("agent-unpaid", agent = agent, detail = detail), t!("agent-unpaid-remedy"))
        }
        Cause::UnknownModel if record.model_is_the_tasks => {
            Ending::Failed(t!("agent-unknown-task-model", detail = detail))
        }
        Cause::UnknownModel => mend(
            t!("agent-unknown-model", agent = agent, detail = detail),
            t!("agent-unknown-model-remedy", agent = agent),
        ),
        Cause::UsageLimit(resets_at) => Ending::UsageLimit { resets_at: *resets_at },
        Cause::Transient => Ending::Transient(detail.to_owned()),
        Cause::Budget => Ending::OverBudget,
        // Whatever kept it from resuming, a new conversation either works or shows the real cause.
        Cause::Startup if record.resumed.is_some() => Ending::ConversationLost,
        Cause::Startup => mend(
            t!("agent-no-start", agent = agent, detail = detail),
            t!("agent-no-start-remedy", program = record.program.as_str()),
        ),
        Cause::BadConversation | Cause::Other => {
            Ending::Failed(t!("agent-gave-up", detail = detail))
        }
    }
}

fn not_started(agent: &str, program: &str, cause: &str) -> Ending {
    Ending::NeedsMending {
        reason: t!("agent-no-start", agent = agent, detail = cause),
        remedy: t!("agent-missing-remedy", agent = agent, program = program),
    }
}

pub fn login_remedy(agent: &str, kind: AgentKind, passed: &[String]) -> String {
    let (credentials, login): (&[&str], _) = match kind {
        AgentKind::Codex => (&codex::CREDENTIALS, "codex login"),
        _ => (&claude::CREDENTIALS, "claude auth login"),
    };
    let credentials: Vec<String> = credentials.iter().map(|name| (*name).to_owned()).collect();
    let set = secrets::set_variables(&credentials);
    match (credentials.iter().find(|name| passed.contains(name)), set.first()) {
        (Some(name), _) => t!("agent-key-refused", variable = name.as_str()),
        (None, Some(name)) => {
            t!("agent-key-not-passed", variable = name.as_str(), agent = agent, login = login)
        }
        (None, None) => t!("agent-log-in", login = login),
    }
}

/// An agent's word can keep a task from being done, but never hides an interruption or makes a
/// failure a success.
pub fn heed(ending: Ending, letters: &[Letter], purpose: Purpose) -> Ending {
    if ending.is_interruption() {
        return ending;
    }
    let inspects = purpose == Purpose::Inspect;
    let [mut questions, mut obstacles, mut idle, mut faults] = [const { Vec::new() }; 4];
    for letter in letters {
        match letter {
            Letter::Question(text) => questions.push(text.trim()),
            Letter::SendBack(text) if inspects => faults.push(text.trim()),
            Letter::Blocked(text) | Letter::SendBack(text) => obstacles.push(text.trim()),
            // From an inspector, that is a pass.
            Letter::NothingToDo(_) if inspects => {}
            Letter::NothingToDo(text) => idle.push(text.trim()),
            Letter::Proposal(_) => {}
        }
    }
    let joined = |mut texts: Vec<&str>| {
        texts.dedup();
        texts.join("\n\n")
    };
    if !faults.is_empty() {
        Ending::SentBack(joined(faults))
    } else if !questions.is_empty() {
        Ending::Asked(joined([obstacles, questions].concat()))
    } else if !obstacles.is_empty() {
        Ending::Blocked(joined(obstacles))
    } else if !idle.is_empty() {
        Ending::NothingToDo(joined(idle))
    } else {
        ending
    }
}
