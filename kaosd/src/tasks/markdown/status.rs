//! A status value: what it means, and the same value with another meaning.
//!
//! A value is a box, an emoji and a word, each optional, and then a remark; or it is a menu of
//! boxes. What is unknown or at odds with itself means nothing.

use proto::TaskState::{self, Done, Pending, Running};

use super::page::check_box;
use super::splice::Splices;
use crate::tasks::ids::{before, span};
use crate::tasks::words;

/// The words and marks that a file, or its tool, already uses.
#[derive(Default)]
pub struct Idiom<'a> {
    pub words: Vec<(TaskState, String)>,
    /// Text whose check boxes show the marks in use.
    pub sample: &'a str,
}

#[derive(Default)]
pub struct Parts<'a> {
    boxed: Option<&'a str>,
    emoji: Option<(&'a str, TaskState)>,
    pub word: Option<(&'a str, TaskState)>,
    remark: &'a str,
}

const LONGEST_VALUE: usize = 4096;

fn is_in_phrase(c: char) -> bool {
    c.is_alphabetic() || " \u{a0}-_'’".contains(c) || ('\u{300}'..='\u{36f}').contains(&c)
}

/// The first emoji in `text` that stands for a state, with its variation selector.
pub fn find_emoji(text: &str) -> Option<(&str, TaskState)> {
    let (at, c, state) = text.char_indices().find_map(|(at, c)| Some((at, c, words::emoji(c)?)))?;
    let from = text.get(at..)?;
    Some((before(from, from.strip_prefix(c)?.trim_start_matches('\u{fe0f}')), state))
}

/// `None` if the value has words that are no status.
pub fn parts(value: &str) -> Option<Parts<'_>> {
    let bare = value.trim_start_matches(['*', '`', ' ']);
    let (boxed, rest) = check_box(bare).map_or((None, bare), |(mark, rest)| (Some(mark), rest));
    let (lead, rest) = span(rest, |c| !c.is_alphanumeric() && !"(<~".contains(c));
    let run = span(rest, is_in_phrase).0;
    let phrase =
        run.split(" -").next().unwrap_or(run).trim_end_matches(|c| " \u{a0}-_".contains(c));
    let mut found = Parts { boxed, emoji: find_emoji(lead), word: None, remark: rest };
    if !phrase.is_empty() {
        found.word = Some(known_start(phrase)?);
        found.remark = rest.strip_prefix(found.word?.0)?;
    }
    let trail = span(found.remark, |c| !c.is_alphanumeric() && c != '(').0;
    found.emoji = found.emoji.or_else(|| find_emoji(trail));
    Some(found)
}

/// The status word that is all of `phrase`, or that starts it as in `done on Monday`.
fn known_start(phrase: &str) -> Option<(&str, TaskState)> {
    let whole = words::status(phrase).map(|state| (phrase, state));
    whole.or_else(|| {
        phrase.match_indices(' ').take(3).find_map(|(at, _)| {
            let (word, rest) = phrase.split_at(at);
            let joined = words::BEFORE_REMARK.has(rest.split_whitespace().next()?);
            words::status(word)
                .filter(|state| joined && *state != Pending)
                .map(|state| (word, state))
        })
    })
}

fn box_state(boxed: &str) -> Option<TaskState> {
    words::check_box(boxed.trim_start_matches('[').trim_end_matches(']'))
}

/// Each choice's box and meaning, if the value is a menu.
fn menu(value: &str) -> Option<Vec<(&str, TaskState)>> {
    let boxes = value.match_indices('[').filter_map(|(at, _)| check_box(value.get(at..)?));
    let choices: Option<Vec<_>> =
        boxes.map(|(boxed, rest)| Some((boxed, parts(rest)?.word?.1))).collect();
    choices.filter(|choices| choices.len() > 1)
}

pub fn read(value: &str) -> Option<TaskState> {
    if value.len() > LONGEST_VALUE {
        return None;
    }
    if let Some(choices) = menu(value) {
        let ticked = choices.iter().rfind(|(boxed, _)| box_state(boxed) != Some(Pending));
        return Some(ticked.map_or(Pending, |(_, state)| *state));
    }
    let Parts { boxed, emoji, word, remark } = parts(value)?;
    let boxed = boxed.map_or(Some(None), |boxed| box_state(boxed).map(Some))?;
    let emoji = emoji.map(|(_, state)| state);
    let state = word.map(|(_, state)| state).or(boxed).or(emoji)?;
    let doubtful = match state {
        Pending => {
            boxed.is_some_and(|boxed| boxed != Pending) || emoji == Some(Done) || retracts(remark)
        }
        Done => boxed.is_some_and(|boxed| boxed != Done) || remark.starts_with(['?', '/']),
        _ => false,
    };
    (!doubtful).then_some(state)
}

/// Whether a remark gives another status: `pending (on hold)`, `todo → done`, `open | closed`.
fn retracts(remark: &str) -> bool {
    // A template lists the choices in a comment.
    let remark = remark.split("<!--").next().unwrap_or(remark);
    let phrases = remark.split(|c| !is_in_phrase(c)).flat_map(|run| run.split(" - "));
    let mut states = phrases.filter_map(|phrase| known_start(phrase.trim_matches([' ', '-'])));
    remark.starts_with('?') || states.any(|(_, state)| state != Pending)
}

/// A box, or an emoji in a title, can say no more than this about `state`.
pub fn as_mark(state: TaskState) -> TaskState {
    if matches!(state, Running | Done) { state } else { Pending }
}

impl Idiom<'_> {
    pub fn check_box(&self, state: TaskState) -> String {
        let marks =
            words::BOXES.iter().find(|row| row.0 == as_mark(state)).map_or(" ", |row| row.1);
        let mut boxes = marks.chars().map(|mark| format!("[{mark}]"));
        let usual = boxes.clone().next().unwrap_or_default();
        boxes.find(|boxed| self.sample.contains(boxed)).unwrap_or(usual)
    }

    pub fn word_for(&self, state: TaskState) -> Option<&str> {
        self.words.iter().find(|(known, _)| *known == state).map(|(_, word)| word.as_str())
    }

    pub fn word(&self, state: TaskState, like: &str) -> String {
        self.word_for(state)
            .map_or_else(|| in_case_of(like, &words::status_word(state, like)), Into::into)
    }

    /// `value` changed as little as will make it mean `state`.
    pub fn respell(&self, value: &str, state: TaskState) -> String {
        if read(value) == Some(state) {
            return value.into();
        }
        let gentle = match menu(value) {
            Some(choices) => Some(self.choose(value, &choices, state)),
            None => parts(value).map(|parts| self.swap(value, &parts, state)),
        };
        let word = || parts(value).and_then(|parts| parts.word).map_or("", |(word, _)| word);
        gentle.filter(|new| read(new) == Some(state)).unwrap_or_else(|| self.word(state, word()))
    }

    fn choose(&self, value: &str, choices: &[(&str, TaskState)], state: TaskState) -> String {
        let mut splices = Splices::on(value);
        for (boxed, meaning) in choices {
            splices.replace(boxed, self.check_box(if *meaning == state { Done } else { Pending }));
        }
        let offered = choices.iter().any(|(_, meaning)| *meaning == state);
        let more = if offered { String::new() } else { format!(" | [x] {}", state.as_str()) };
        splices.apply() + &more
    }

    fn swap(&self, value: &str, parts: &Parts, state: TaskState) -> String {
        let mut splices = Splices::on(value);
        if let Some(boxed) = parts.boxed {
            let mut new = self.check_box(state);
            if parts.word.is_none() && as_mark(state) != state {
                new = format!("{new} {}", state.as_str());
            }
            splices.replace(boxed, new);
        }
        if let Some((emoji, _)) = parts.emoji {
            splices.replace(emoji, state.emoji());
        }
        if let Some((word, _)) = parts.word {
            splices.replace(word, self.word(state, word));
        }
        splices.apply()
    }
}

fn in_case_of(model: &str, word: &str) -> String {
    let capital = |word: &str| {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect::<String>()
    };
    if !model.starts_with(char::is_uppercase) {
        word.into()
    } else if !model.contains(char::is_lowercase) {
        word.to_uppercase()
    } else if word.is_ascii() && model.split(' ').all(|part| part.starts_with(char::is_uppercase)) {
        word.split(' ').map(capital).collect::<Vec<_>>().join(" ")
    } else {
        capital(word)
    }
}

#[cfg(test)]
mod tests {
    use proto::TaskState::*;

    use super::*;

    #[test]
    fn statuses_are_read_through_their_decoration() {
        for (value, state) in [
            ("`To Do`", Pending),
            ("[ ]", Pending),
            ("❌ Not started", Pending),
            ("[ ] pending | [ ] done", Pending),
            ("pending (small)", Pending),
            ("[ ] pending | [x] in-progress | [ ] done", Running),
            ("🚧", Running),
            ("✅ **ЗАВРШЕНО**", Done),
            ("Completed on 2026-01-02", Done),
            ("done - see the log", Done),
            ("[x] completed", Done),
            ("Pending review", Review),
            ("blocked by T3", Backlog),
            ("Won’t Do", Cancelled),
        ] {
            assert_eq!(read(value), Some(state), "{value}");
        }
    }

    #[test]
    fn doubt_is_no_status() {
        for value in [
            "",
            "pendng",
            "pending legal advice",
            "pending (on hold)",
            "todo → done",
            "pending | done",
            "✅ pending",
            "[x] pending",
            "[ ] done",
            "[?]",
            "done?",
            "~~pending~~",
            "almost done",
        ] {
            assert_eq!(read(value), None, "{value}");
        }
    }

    #[test]
    fn a_new_status_keeps_the_old_one_s_style() {
        for (value, state, new) in [
            ("To Do", Running, "In Progress"),
            ("⏳ PENDING (small)", Done, "✅ DONE (small)"),
            ("[ ] pending", Done, "[x] done"),
            ("[ ]", Failed, "[ ] failed"),
            ("На чекању", Done, "Завршено"),
            ("[x] pending | [ ] done", Done, "[ ] pending | [x] done"),
            ("[x] pending | [ ] done", Failed, "[ ] pending | [ ] done | [x] failed"),
        ] {
            assert_eq!(Idiom::default().respell(value, state), new);
        }
    }
}
