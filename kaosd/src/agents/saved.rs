//! In a terminal the CLIs print no events, so what happened there is read from the conversations
//! that they save. Those formats are their own, and whatever is not understood is passed over.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;

use super::account::{Spending, Usage};
use super::desk::open_warily;
use super::launch::Record;
use super::stream::{self, Heard, conversation_id, text};
use super::{claude, codex};
use crate::config::AgentKind;

/// How much is read at either end of a saved conversation.
const END: u64 = 256 << 10;

/// The agent counts as having replied only if its conversation grew during the turn.
pub fn heard_in_terminal(record: &Record, slot: &Path) -> Heard {
    let id = record.resumed.as_ref().map(|held| &held.id).or(record.new_id.as_ref());
    let found = match record.assignment.kind {
        AgentKind::Claude => {
            claude::folder().zip(id).and_then(|(at, id)| of_claude(&at, id, record.started))
        }
        AgentKind::Codex => codex::folder().and_then(|at| of_codex(&at, slot, record.started)),
        AgentKind::Command => return Heard { replied: true, acted: true, ..Heard::default() },
    };
    let Some((id, total)) = found else { return Heard::default() };
    let spending = Spending { total, ..Spending::default() };
    Heard { id: Some(id), replied: true, acted: true, spending, ..Heard::default() }
}

/// A conversation's ID, and its total so far.
type Found = (String, Option<Usage>);

fn of_claude(folder: &Path, id: &str, since: SystemTime) -> Option<Found> {
    let name = format!("{id}.jsonl");
    let file = written(&folder.join("projects"), 2, since, |file| file == name).next()?;
    let noted = last(file, |line| line["type"] == "cost-state");
    Some((id.to_owned(), noted.and_then(|line| claude::total(&line, "totalCostUSD"))))
}

/// Codex takes no ID in advance, but only one agent at a time works in a slot.
fn of_codex(folder: &Path, slot: &Path, since: SystemTime) -> Option<Found> {
    written(&folder.join("sessions"), 4, since, |file| file.ends_with(".jsonl")).find_map(|file| {
        let mut first = Vec::new();
        BufReader::new(&file).take(END).read_until(b'\n', &mut first).ok()?;
        let about = &stream::event(&first)?["payload"];
        // A subagent's source is an object.
        let is_ours = Path::new(text(&about["cwd"])) == slot && about["source"].is_string();
        let id = conversation_id(&about["id"]).filter(|_| is_ours)?;
        let noted = last(file, |line| line["payload"]["info"]["total_token_usage"].is_object());
        Some((id, noted.map(|line| codex::usage(&line["payload"]["info"]["total_token_usage"]))))
    })
}

/// The files `depth` below `folder` that have been written to, the latest first.
fn written(
    folder: &Path,
    depth: usize,
    since: SystemTime,
    is_named: impl Fn(&str) -> bool,
) -> impl Iterator<Item = File> {
    let entries = WalkDir::new(folder).min_depth(depth).max_depth(depth).into_iter().flatten();
    let mut files: Vec<_> = (entries
        .filter(|entry| entry.file_name().to_str().is_some_and(&is_named)))
    .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.into_path())))
    .filter(|(modified, _)| *modified >= since)
    .collect();
    files.sort();
    files.into_iter().rev().filter_map(|(_, path)| open_warily(&path).ok())
}

fn last(mut file: File, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    let mut end = Vec::new();
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(END))).ok()?;
    file.take(END).read_to_end(&mut end).ok()?;
    end.rsplit(|byte| *byte == b'\n').filter_map(stream::event).find(is_wanted)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    #[test]
    fn only_this_slots_own_conversation_counts_and_only_if_it_grew() {
        let folder = tempfile::tempdir().unwrap();
        let day = folder.path().join("sessions/2027/01/04");
        fs::create_dir_all(&day).unwrap();
        let tokens = json!({"payload": {"info": {"total_token_usage": {"input_tokens": 7}}}});
        for (id, cwd, source) in [
            ("ours", "/slot", json!("cli")),
            ("sub", "/slot", json!({})),
            ("x", "/else", json!("cli")),
        ] {
            let about = json!({"payload": {"id": id, "cwd": cwd, "source": source}});
            fs::write(day.join(format!("{id}.jsonl")), format!("{about}\n{tokens}\n{{}}\n"))
                .unwrap();
        }
        let found = |since| of_codex(folder.path(), Path::new("/slot"), since);
        assert_eq!(
            found(SystemTime::UNIX_EPOCH),
            Some(("ours".into(), Some(Usage::new(0.0, 7, 0))))
        );
        assert_eq!(found(SystemTime::now() + Duration::from_mins(1)), None);
    }
}
