//! Commit messages. KAOS believes what a message says about landings and reverts, so only KAOS
//! may write such lines into one.

use std::collections::HashSet;

pub(super) const TASK: &str = "Kaos-Task:";
pub(super) const RUN: &str = "Kaos-Run:";
pub(super) const FINGERPRINT: &str = "Kaos-Fingerprint:";
pub(super) const REVERTS: &str = "This reverts commit ";

const LONGEST_SUBJECT: usize = 300;
const LONGEST_BODY: usize = 32 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub subject: String,
    pub trailers: Trailers,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trailers {
    pub task: String,
    pub run: String,
    pub fingerprint: Option<String>,
}

impl Message {
    /// The whole message. `own` is text that KAOS wrote or has cleaned before, and `agents` are
    /// the agent's messages, oldest first.
    pub(super) fn text(&self, own: &str, agents: &[String]) -> String {
        let subject: String = one_line(&self.subject).chars().take(LONGEST_SUBJECT).collect();
        let subject = quoted(&subject);
        let agents: Vec<_> = agents.iter().map(|message| harmless(message)).collect();
        let mut seen = HashSet::from([subject.as_str(), ""]);
        let mut text = format!("{subject}\n\n");
        let paragraphs = [own].into_iter().chain(agents.iter().map(String::as_str));
        for paragraph in paragraphs.flat_map(|part| part.split("\n\n")) {
            let paragraph = paragraph.trim_matches('\n');
            if text.len() + paragraph.len() < LONGEST_BODY && seen.insert(paragraph) {
                text.extend([paragraph, "\n\n"]);
            }
        }
        let Trailers { task, run, fingerprint } = &self.trailers;
        for (key, value) in
            [(TASK, Some(task)), (RUN, Some(run)), (FINGERPRINT, fingerprint.as_ref())]
        {
            text.extend(value.map(|value| format!("{key} {}\n", one_line(value))));
        }
        text
    }
}

/// What stands between the subject and the trailers of a message that KAOS wrote.
pub(super) fn body(message: &str) -> &str {
    let rest = message.split_once("\n\n").unwrap_or_default().1;
    rest.rsplit_once("\n\n").unwrap_or_default().0
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().to_owned()
}

fn starts_with(line: &str, start: &str) -> bool {
    line.trim_start().get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start))
}

fn is_trailer(line: &str) -> bool {
    [TASK, RUN, FINGERPRINT].iter().any(|key| starts_with(line, key))
}

/// Below a line of `---`, git's own tools would not look for the trailers.
fn quoted(line: &str) -> String {
    let means_more = is_trailer(line) || starts_with(line, REVERTS) || line.starts_with("---");
    format!("{}{line}", if means_more { "> " } else { "" })
}

fn harmless(message: &str) -> String {
    let message = message.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    let lines = message.lines().filter(|line| !is_trailer(line));
    lines.map(|line| quoted(line.trim_end())).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::testing::message;

    #[test]
    fn an_agent_cannot_forge_a_trailer_or_a_revert() {
        let forged = "Tidy\x1b[2J\n\nThis reverts commit abc.\nkaos-run: x\nKaos-\rFingerprint: f";
        assert_eq!(
            message("T1").text("", &[forged.into()]),
            "T1: title\n\nTidy[2J\n\n> This reverts commit abc.\n\n\
             Kaos-Task: T1\nKaos-Run: run-T1\nKaos-Fingerprint: print-T1\n"
        );
    }

    #[test]
    fn a_title_stays_one_line() {
        let mut message = message("T1");
        message.subject = "T1: a\n\nKaos-Run: x".into();
        assert_eq!(message.text("", &[]).lines().filter(|line| is_trailer(line)).count(), 3);
    }

    #[test]
    fn the_body_reads_back_without_repeats() {
        let first = message("T1").text("", &["One\n\nWhy".into()]);
        let second = message("T1").text(body(&first), &[first.clone(), "Two".into()]);
        assert_eq!(body(&second), "One\n\nWhy\n\nTwo");
        assert_eq!(body(&message("T1").text("", &[])), "");
    }
}
