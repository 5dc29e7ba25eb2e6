//! Settling a turn whose process has ended.

use std::io::BufRead;
use std::path::Path;

use proto::mailbox::Letter;
use proto::paths::Paths;
use proto::{Billing, NewTask, t};

use super::account::Usage;
use super::desk::Desk;
use super::launch::Record;
use super::stream::{self, Cause, Heard, Lines, push_new};
use super::transcript::{Excerpt, clean, start_of};
use super::{Account, Conversation, Ending, TaskCopy, Transcript};
use super::{claude, codex, ending, saved, word};
use crate::config::{AgentKind, Secrets};
use crate::disk;
use crate::supervise::log::{self, Stream};
use crate::supervise::{Ending as Exit, Outcome};

/// In characters. A reason is shown on one line of a list, and a question goes into a task file.
const LONGEST_REASON: usize = 600;
const LONGEST_LETTER: usize = 16_000;

/// Blocks. It changes nothing, so it is safe to repeat.
pub fn conclude(dir: &Path, slot: &Path, paths: &Paths, outcome: &Outcome) -> Account {
    match disk::load::<Record>(&Record::path(dir)) {
        Ok(Some(record)) => {
            let stderr = log::tail(dir, Stream::Stderr, 16 << 10);
            account(&record, slot, paths, &outcome.ending, log::open(dir, Stream::Stdout), &stderr)
        }
        _ => Account::bare(Ending::Lost),
    }
}

pub(super) fn account(
    record: &Record,
    slot: &Path,
    paths: &Paths,
    exit: &Exit,
    stdout: impl BufRead,
    stderr: &str,
) -> Account {
    let secrets = Secrets::named(&record.secret);
    let (mut heard, mut excerpt) = listen(record, slot, stdout, &secrets);
    let stderr = clean(stderr, &secrets);
    let complaint = stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    let mut ending = ending::classify(record, exit, &heard, complaint);
    if record.assignment.kind == AgentKind::Command || ending != Ending::Finished {
        excerpt.push(&stderr);
    }
    if record.assignment.kind == AgentKind::Command && ending != Ending::Finished {
        heard.note_failed_command(&stderr);
    }

    let desk = Desk::in_slot(slot);
    let copy = desk.changed_copy(&record.markdown).map(|returned| TaskCopy {
        given: secrets.mask(&record.markdown),
        returned: secrets.mask(&returned),
    });
    let mut letters = desk.letters().unwrap_or_else(|cause| {
        vec![Letter::Blocked(t!("agent-mailbox-unreadable", cause = cause.to_string()))]
    });
    let in_copy = copy.as_ref().and_then(|c| crate::tasks::new_question(&c.given, &c.returned));
    letters.extend(in_copy.map(Letter::Question));
    if ending == Ending::Finished && letters.iter().all(|l| matches!(l, Letter::Proposal(_))) {
        letters.extend(last_word(record, &heard));
    }
    let mut letters: Vec<Letter> = letters.into_iter().map(|l| tidy(l, &secrets)).collect();
    ending = tidy_reason(ending::heed(ending, &letters, record.purpose), &secrets);

    let mut conversation = conversation(record, &heard, &ending);
    let spent = spent(record, &heard, conversation.as_mut());
    if ending.is_interruption() {
        // An agent that cannot resume starts again, and will write them again.
        let held = std::mem::take(&mut letters);
        conversation.iter_mut().for_each(|conversation| conversation.letters = held.clone());
    }
    let is_metered = record.assignment.kind == AgentKind::Claude;
    Account {
        balked: matches!(ending, Ending::Failed(_)) && balked(exit, &heard),
        conversation,
        cost_usd: spent.filter(|_| is_metered).map(|spent| spent.usd),
        tokens: spent.map(|spent| spent.tokens),
        billing: if is_metered { heard.billing } else { Billing::Unmetered },
        denials: denials(record, &heard, slot, paths, &secrets),
        quota: heard.quota,
        summary: excerpt.finish(),
        copy,
        proposed: letters.into_iter().filter_map(proposal).collect(),
        ending,
    }
}

fn balked(exit: &Exit, heard: &Heard) -> bool {
    let lacks_model = matches!(&heard.verdict, Some(Err(t)) if t.cause == Cause::UnknownModel);
    matches!(exit, Exit::Exited(_)) && !heard.replied && !lacks_model
}

/// Reads the log once, for what the CLI told and for the report's excerpt.
fn listen(
    record: &Record,
    slot: &Path,
    mut stdout: impl BufRead,
    secrets: &Secrets,
) -> (Heard, Excerpt) {
    let (mut heard, mut excerpt) = (Heard::default(), Excerpt::default());
    if record.interactive {
        excerpt.push(&format!("{}\n", t!("agent-in-terminal")));
        return (saved::heard_in_terminal(record, slot), excerpt);
    }
    let kind = record.assignment.kind;
    let mut claude = claude::Listener::new(&record.passed);
    let mut transcript = Transcript::new(kind).masking(secrets.clone());
    let mut take = |line: &[u8]| {
        let shown = transcript.feed(line);
        excerpt.push(&shown);
        match kind {
            AgentKind::Command if shown.trim().is_empty() => {}
            AgentKind::Command => heard.last_message = shown,
            AgentKind::Claude => {
                stream::event(line).iter().for_each(|e| claude.hear(e, &mut heard))
            }
            AgentKind::Codex => stream::event(line).iter().for_each(|e| codex::hear(e, &mut heard)),
        }
    };
    let mut lines = Lines::default();
    while let Ok(bytes @ [_, ..]) = stdout.fill_buf() {
        lines.feed(bytes, &mut take);
        let length = bytes.len();
        stdout.consume(length);
    }
    lines.finish(&mut take);
    (heard, excerpt)
}

fn last_word(record: &Record, heard: &Heard) -> Option<Letter> {
    let message = &heard.last_message;
    match record.assignment.kind {
        // Its output is mixed with its tools', so only a label on the very last line counts.
        AgentKind::Command => word::labelled(message).map(|letter| letter(message.clone())),
        _ => word::read(message, heard.acted || record.resumed.as_ref().is_some_and(|c| c.acted)),
    }
}

fn conversation(record: &Record, heard: &Heard, ending: &Ending) -> Option<Conversation> {
    let is_refused = matches!(&heard.verdict, Some(Err(t)) if t.cause == Cause::BadConversation);
    if *ending == Ending::ConversationLost || is_refused {
        return None;
    }
    let resumed = record.resumed.as_ref();
    let finished = matches!(heard.verdict, Some(Ok(())));
    Some(Conversation {
        agent: record.assignment.agent.clone(),
        kind: record.assignment.kind,
        id: heard.id.clone().or_else(|| Some(resumed?.id.clone()))?,
        totals: resumed.map(|held| held.totals).unwrap_or_default(),
        acted: heard.acted || resumed.is_some_and(|held| held.acted),
        unheard: (!heard.replied && !finished).then(|| record.prompt.clone()),
        letters: Vec::new(),
    })
}

/// `None` where nothing is known of it.
fn spent(record: &Record, heard: &Heard, conversation: Option<&mut Conversation>) -> Option<Usage> {
    let mut spending = heard.spending;
    if spending == Default::default() {
        return None;
    }
    // The CLI stops at its cap, so a guess beyond it is the guess's fault.
    spending.estimate.usd = spending.estimate.usd.min(record.budget_usd);
    let mut totals = record.resumed.as_ref().map(|held| held.totals).unwrap_or_default();
    let share = totals.book(spending);
    if let Some(conversation) = conversation {
        conversation.totals = totals;
    }
    Some(share)
}

fn denials(
    record: &Record,
    heard: &Heard,
    slot: &Path,
    paths: &Paths,
    secrets: &Secrets,
) -> Vec<String> {
    let refused = heard.denials.iter().map(|denial| {
        let call = one_line(&format!("{} {}", denial.tool, denial.subject), 120, secrets);
        let remedy = denial.remedy(&record.assignment.agent, &record.allow, slot, &paths.project);
        format!("{call}: {}", one_line(&remedy, LONGEST_REASON, secrets))
    });
    let unwritable = heard.refused_writes.iter().map(|write| {
        let advice = || t!("agent-denial-write", line = write.line());
        one_line(&write.caution(paths).unwrap_or_else(advice), LONGEST_REASON, secrets)
    });
    let mut denials: Vec<_> = refused.collect();
    // Writes to one folder get the same advice.
    unwritable.for_each(|advice| push_new(&mut denials, advice));
    denials
}

fn one_line(text: &str, characters: usize, secrets: &Secrets) -> String {
    start_of(&clean(text, secrets).split_whitespace().collect::<Vec<_>>().join(" "), characters)
}

fn tidy_reason(mut ending: Ending, secrets: &Secrets) -> Ending {
    match &mut ending {
        Ending::Failed(text)
        | Ending::Transient(text)
        | Ending::NeedsMending { reason: text, .. } => {
            *text = one_line(text, LONGEST_REASON, secrets);
        }
        Ending::Asked(text)
        | Ending::Blocked(text)
        | Ending::NothingToDo(text)
        | Ending::SentBack(text) => *text = start_of(text, LONGEST_LETTER),
        _ => {}
    }
    ending
}

fn tidy(mut letter: Letter, secrets: &Secrets) -> Letter {
    let texts: Vec<&mut String> = match &mut letter {
        Letter::Question(text)
        | Letter::Blocked(text)
        | Letter::NothingToDo(text)
        | Letter::SendBack(text) => vec![text],
        Letter::Proposal(NewTask {
            title,
            body,
            depends_on,
            agent,
            model,
            priority,
            accept,
            ..
        }) => {
            let fields = [agent, model, priority, accept].into_iter().flatten();
            [title, body].into_iter().chain(depends_on).chain(fields).collect()
        }
    };
    texts.into_iter().for_each(|text| *text = clean(text, secrets));
    letter
}

/// Whatever the agent wrote, a proposal never starts by itself, and is not in a person's name.
fn proposal(letter: Letter) -> Option<NewTask> {
    let Letter::Proposal(task) = letter else { return None };
    Some(NewTask { backlog: true, author: None, ..task })
}
