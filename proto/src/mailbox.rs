//! How an agent speaks to KAOS. A run cannot reach the control socket, so `kaosctl ask` and `add`
//! append letters to a file in its slot, one line of JSON each, and the daemon reads them when the
//! agent has ended.

use std::fs::OpenOptions;
use std::io::{Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, NewTask, Result, t};

/// The variable that holds the mailbox's path inside a run.
pub const VARIABLE: &str = "KAOS_MAILBOX";
pub const MAX_BYTES: u64 = 4 << 20;
pub const MAX_LETTERS: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Letter {
    Question(String),
    Blocked(String),
    NothingToDo(String),
    /// The checker role's reasons for refusing the work.
    SendBack(String),
    Proposal(NewTask),
}

impl Letter {
    fn is_blank(&self) -> bool {
        let (Self::Question(text)
        | Self::Blocked(text)
        | Self::NothingToDo(text)
        | Self::SendBack(text)
        | Self::Proposal(NewTask { title: text, .. })) = self;
        text.trim().is_empty()
    }
}

#[derive(Debug, Clone)]
pub struct Mailbox(PathBuf);

impl Mailbox {
    /// The mailbox of the run that this process is in, if it is in one.
    pub fn of_this_run() -> Option<Self> {
        std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(Self::at)
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Leaves a letter. For a proposal, gives the name by which later ones may depend on it.
    pub fn leave(&self, letter: &Letter) -> Result<Option<String>> {
        if letter.is_blank() {
            return Err(Error::invalid(t!("agent-letter-blank")));
        }
        let failed = |cause| Error::at(&self.0)(cause);
        // The agent may have cleaned its slot.
        self.0.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failed)?;
        let mut options = OpenOptions::new();
        let mut file =
            options.read(true).append(true).create(true).open(&self.0).map_err(failed)?;
        // An agent may run several commands at once, and each proposal needs a name of its own.
        file.lock().map_err(failed)?;
        let mut held = Vec::new();
        (&file).take(MAX_BYTES).read_to_end(&mut held).map_err(failed)?;
        let earlier = parse(&held);

        let mut line = serde_json::to_vec(letter).map_err(|cause| failed(cause.into()))?;
        line.push(b'\n');
        if earlier.len() >= MAX_LETTERS || (held.len() + line.len()) as u64 > MAX_BYTES {
            let full = t!("agent-mailbox-full", letters = MAX_LETTERS, mib = MAX_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, full));
        }
        let name = match letter {
            Letter::Proposal(task) => Some(name_after(&earlier, task)?),
            _ => None,
        };
        file.write_all(&line).map_err(failed)?;
        Ok(name)
    }
}

fn name_after(earlier: &[Letter], task: &NewTask) -> Result<String> {
    let count = earlier.iter().filter(|letter| matches!(letter, Letter::Proposal(_))).count();
    let is_ahead = |name: &&String| proposal_index(name).is_some_and(|index| index >= count);
    match task.depends_on.iter().find(is_ahead) {
        Some(name) => Err(Error::invalid(t!("agent-no-such-proposal", name = name.as_str()))),
        None => Ok(format!("new-{}", count + 1)),
    }
}

/// Which of a turn's proposals, from 0, a provisional name such as `new-1` stands for.
pub fn proposal_index(name: &str) -> Option<usize> {
    name.trim().to_ascii_lowercase().strip_prefix("new-")?.parse::<usize>().ok()?.checked_sub(1)
}

/// The letters in a mailbox's bytes. The agent can write there, so anything else is passed over.
pub fn parse(bytes: &[u8]) -> Vec<Letter> {
    (bytes.split(|byte| *byte == b'\n'))
        .filter_map(|line| serde_json::from_slice::<Letter>(line).ok())
        .filter(|letter| !letter.is_blank())
        .take(MAX_LETTERS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposal(title: &str, depends_on: &[&str]) -> Letter {
        let depends_on = depends_on.iter().map(|name| (*name).to_owned()).collect();
        Letter::Proposal(NewTask { title: title.into(), depends_on, ..NewTask::default() })
    }

    #[test]
    fn proposals_are_named_in_order_and_depend_only_on_earlier_ones() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mailbox = Mailbox::at(file.path());
        let letters = [
            proposal("Parse", &[]),
            Letter::Question("Which\nport?".into()),
            proposal("Print", &["new-1", "T03"]),
        ];
        let names = letters.each_ref().map(|letter| mailbox.leave(letter).unwrap());
        assert_eq!(names, [Some("new-1".into()), None, Some("new-2".into())]);
        assert!(mailbox.leave(&proposal("Loop", &["new-3"])).is_err());
        assert!(mailbox.leave(&Letter::Blocked(" ".into())).is_err());
        assert_eq!(parse(&std::fs::read(file.path()).unwrap()), letters);
        assert_eq!(["new-2", "new-0", "T03"].map(proposal_index), [Some(1), None, None]);
    }

    #[test]
    fn a_full_mailbox_refuses() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{\"question\":\"?\"}\nnoise\n".repeat(MAX_LETTERS)).unwrap();
        let refusal = Mailbox::at(file.path()).leave(&proposal("More", &[])).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::Limit);
    }
}
