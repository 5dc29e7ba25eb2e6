//! A task's first line: its ID, tags, marks of status and title.

use proto::TaskState;

use super::page::check_box;
use super::status;
use crate::tasks::ids::{self, Found, before, span};
use crate::tasks::words;

#[derive(Debug, Clone, Default)]
pub struct Headline<'a> {
    pub found: Option<Found<'a>>,
    pub title: &'a str,
    /// Tagged `[P]`.
    pub parallel: bool,
    /// Parts that give a status: `✅`, `[x]`, the word of `[DONE]`, or [`STRIKE`].
    pub marks: Vec<&'a str>,
    /// Bold type began before the title and ends inside it.
    pub bold: bool,
}

pub const STRIKE: &str = "~~";

fn is_picture(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{2190}'..='\u{2bff}' | '\u{fe0f}' | '\u{feff}' | '\u{1f000}'..='\u{1faff}')
}

/// The other emoji of states are as often mere decoration.
fn status_emoji(text: &str) -> Option<&str> {
    let decoration = |(emoji, state): &(&str, TaskState)| {
        matches!(state, TaskState::Waiting | TaskState::Review)
            || emoji.starts_with(['📋', '🏗', '🔨'])
    };
    status::find_emoji(text).filter(|found| !decoration(found)).map(|(emoji, _)| emoji)
}

fn is_status_tag(tag: &str) -> bool {
    !tag.contains(|c: char| c.is_ascii_digit())
        && words::usual_status(tag).is_some()
        && status::read(tag).is_some()
}

impl<'a> Headline<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut headline = Self::default();
        let start = headline.skip_decoration(text, false);
        let bracketed = start.strip_prefix(['[', '`', '(']);
        headline.found = ids::leading(bracketed.unwrap_or(start));
        let rest = match headline.found {
            Some(found) if bracketed.is_some() => after_link(found.rest),
            Some(found) => found.rest,
            None => start,
        };
        let title = headline.skip_decoration(rest, true);
        headline.title = headline.without_ending(title);
        if headline.marks.contains(&STRIKE) {
            headline.marks.extend(headline.title.rmatches(STRIKE).next());
        }
        headline
    }

    pub fn title(&self) -> String {
        let title = if self.bold { self.title.replacen("**", "", 1) } else { self.title.into() };
        if self.marks.contains(&STRIKE) { title.replace(STRIKE, "") } else { title }
    }

    fn skip_decoration(&mut self, mut text: &'a str, after_id: bool) -> &'a str {
        loop {
            text = text.trim_start();
            let (pictures, after_pictures) = span(text, is_picture);
            text = if !pictures.is_empty() {
                self.marks.extend(status_emoji(pictures));
                after_pictures
            } else if let Some(rest) = text.strip_prefix("**") {
                self.bold = !self.bold;
                rest
            } else if let Some(rest) = text.strip_prefix(STRIKE) {
                self.marks.push(before(text, rest));
                rest
            } else if let Some(rest) = self.skip_tag(text, after_id) {
                rest
            } else if let Some((mark, rest)) = opening(text).filter(|_| !after_id) {
                self.marks.push(mark);
                rest
            } else if let Some(rest) = skip_separator(text, after_id) {
                rest
            } else {
                return text;
            };
        }
    }

    fn skip_tag(&mut self, text: &'a str, after_id: bool) -> Option<&'a str> {
        let inside = text.strip_prefix('[')?;
        let (tag, rest) = inside.split_at(inside.bytes().take(40).position(|byte| byte == b']')?);
        let rest = rest.strip_prefix(']').filter(|rest| !rest.starts_with('('))?;
        let is_id = || ids::leading(tag).is_some_and(|found| found.sure || !starts_with_id(rest));
        if !after_id && is_id() || super::depends::in_title(before(text, rest)).is_some() {
            return None;
        }
        if tag == "P" {
            self.parallel = true;
        } else if check_box(text).is_some() && words::check_box(tag).is_some() {
            self.marks.push(before(text, rest));
        } else if is_status_tag(tag) {
            self.marks.push(tag);
        }
        Some(rest)
    }

    /// Takes `[P]`, `(done)`, `✅`, `✅ Done` and `— DONE` off the end.
    fn without_ending(&mut self, mut title: &'a str) -> &'a str {
        for _ in 0..4 {
            title = title.trim_end();
            if let Some(rest) = title.strip_suffix("[P]") {
                self.parallel = true;
                title = rest;
            } else if let Some((rest, mark)) = ending(title) {
                self.marks.push(mark);
                title = rest.trim_end().trim_end_matches(['-', '–', '—']);
            } else {
                break;
            }
        }
        title.trim_end()
    }
}

fn starts_with_id(text: &str) -> bool {
    ids::leading(text.trim_start()).is_some_and(|found| found.sure)
}

/// The word of `DONE: T01`, and what follows it.
fn opening(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = span(text, |c| c.is_uppercase() || c == ' ');
    let rest = rest.strip_prefix([':', '-', '–', '—'])?;
    (starts_with_id(rest) && is_status_tag(word)).then_some((word.trim_end(), rest))
}

fn after_link(rest: &str) -> &str {
    let target = rest.strip_prefix("](").and_then(|target| target.split_once(')'));
    target.map_or_else(|| rest.trim_start_matches([']', '`', ')']), |(_, rest)| rest)
}

fn skip_separator(text: &str, after_id: bool) -> Option<&str> {
    let spaced = |rest: &&str| rest.is_empty() || rest.starts_with([' ', '\u{a0}', '\t', '*']);
    if after_id {
        let loose =
            || text.strip_prefix("--").or(text.strip_prefix(['-', '.', ')'])).filter(spaced);
        text.strip_prefix([':', '：', '—', '–', '|', '·']).or_else(loose)
    } else {
        // Kiro's mark of an optional task.
        text.strip_prefix("\\*").or(text.strip_prefix('*'))
    }
}

/// The title before a mark of status at its end, and that mark.
fn ending(title: &str) -> Option<(&str, &str)> {
    if let Some(open) = title.strip_suffix([']', ')']) {
        let (rest, tag) = open.rsplit_once(['[', '('])?;
        return is_status_tag(tag).then_some((rest, tag));
    }
    let bare = title.trim_end_matches('*');
    let start = bare.trim_end_matches(|c: char| c.is_alphabetic() || " _*".contains(c));
    let word = bare.strip_prefix(start)?.trim_start_matches([' ', '*']);
    let rest = start.trim_end_matches(is_picture);
    let emoji = status_emoji(start.strip_prefix(rest)?);
    if word.is_empty() {
        return Some((rest, emoji?));
    }
    let shouted = !word.contains(char::is_lowercase) && start.ends_with(['-', '–', '—']);
    let mark = if emoji.is_some() { bare.strip_prefix(rest)? } else { word };
    (is_status_tag(word) && (emoji.is_some() || shouted)).then_some((rest, mark))
}
