//! Task IDs: where one ends, which spellings mean the same, and their natural order.

use std::cmp::Ordering;

use super::{limit, words};

/// An ID at the start of some text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Found<'a> {
    /// Without a word such as "Task" before it.
    pub id: &'a str,
    pub rest: &'a str,
    /// Its word or prefix says that it is a task.
    pub sure: bool,
    /// A word such as "Task" or "Step" stood before it.
    pub named: bool,
}

/// Splits `text` after the characters that `keep` accepts.
pub fn span(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

/// The part of `text` before `rest`, which is its end.
pub fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    text.get(..text.len().saturating_sub(rest.len())).unwrap_or_default()
}

fn letters(text: &str) -> (&str, &str) {
    span(text, |c| c.is_uppercase() || c.is_lowercase())
}

/// What follows digits and at most one letter, as in `010a`.
fn after_number(text: &str, lettered: bool) -> Option<&str> {
    let (digits, rest) = span(text, |c| c.is_ascii_digit());
    let (suffix, rest) = span(rest, |c| c.is_ascii_alphanumeric());
    (!digits.is_empty() && suffix.len() <= usize::from(lettered)).then_some(rest)
}

/// What follows an ID such as `T01`, `TASK-3.1`, `API-AUTH-2`, `P1-T3` or `4.2`.
fn after_id(text: &str) -> Option<&str> {
    let (prefix, mut rest) = letters(text);
    if !prefix.is_empty() {
        rest = rest.strip_prefix(['-', '_', '‑']).unwrap_or(rest);
        let (area, after) = span(rest, |c| c.is_ascii_uppercase());
        if !area.is_empty() {
            rest = after.strip_prefix(['-', '_']).unwrap_or(after);
        }
    }
    rest = after_number(rest, true)?;
    loop {
        let dotted = rest.strip_prefix('.').and_then(|more| after_number(more, true));
        let joined = || {
            let (area, number) = span(rest.strip_prefix('-')?, |c| c.is_ascii_uppercase());
            // `T01-T05` and `1-3` are ranges.
            (!prefix.is_empty() && area != prefix).then(|| after_number(number, false))?
        };
        match dotted.or_else(joined) {
            Some(more) => rest = more,
            None => return (prefix.chars().count() <= 16).then_some(rest),
        }
    }
}

pub fn leading(text: &str) -> Option<Found<'_>> {
    let (word, after_word) = letters(text);
    let after_label = after_word.strip_prefix(" ID:").unwrap_or(after_word);
    let number = after_label.trim_start_matches([' ', '\u{a0}', '\t', '#']);
    let spaced = number.len() < after_word.len() && word.chars().nth(1).is_some();
    let task = spaced && words::TASK.has(word);
    let named = task || spaced && words::STEP.has(word);
    let start = if named { number } else { text };
    let rest = after_id(start)?;
    let id = before(start, rest);
    let prefix = words::fold(prefix(id));
    let possible = id.len() <= limit::ID_BYTES && (task || !words::NOT_A_TASK.has_folded(&prefix));
    possible.then(|| Found { id, rest, sure: task || words::TASK.has_folded(&prefix), named })
}

pub fn prefix(id: &str) -> &str {
    letters(id).0
}

/// Whether an ID that a file states outright is fit to be one.
pub fn is_usable(id: &str) -> bool {
    id.len() <= limit::ID_BYTES
        && id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_alphanumeric() || "-_.‑".contains(c))
        && !id.contains("..")
}

/// A file's name as an ID: `Fix the login!` gives `Fix-the-login`.
pub fn from_name(name: &str) -> String {
    if is_usable(name) {
        return name.into();
    }
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let id = words.collect::<Vec<_>>().join("-");
    id.split_at(id.floor_char_boundary(limit::ID_BYTES)).0.into()
}

/// The same for spellings of one ID: `T01`, `t-1`, `TASK-001` and `1` all give `1`.
pub fn canonical(id: &str) -> String {
    let folded = words::fold(id);
    let (prefix, rest) = letters(&folded);
    let numbered = rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let mut rest = if numbered && words::TASK.has_folded(prefix) { rest } else { &folded };
    let mut parts = String::with_capacity(rest.len());
    loop {
        rest = rest.trim_start();
        let (digits, after) = span(rest, |c| c.is_ascii_digit());
        let (part, after) = if digits.is_empty() { letters(rest) } else { (digits, after) };
        if part.is_empty() {
            return parts;
        }
        parts.push_str(part.trim_start_matches('0'));
        parts.push('.');
        rest = after;
    }
}

/// The text before an ID's last number, and that number's digits.
pub fn last_number(id: &str) -> Option<(&str, &str)> {
    let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
    id.strip_prefix(stem).filter(|digits| !digits.is_empty()).map(|digits| (stem, digits))
}

/// `T2` before `T10`, and `3.9` before `3.10`.
pub fn natural(left: &str, right: &str) -> Ordering {
    let (mut a, mut b) = (left.as_bytes(), right.as_bytes());
    while let (Some((x, after_x)), Some((y, after_y))) = (a.split_first(), b.split_first()) {
        let order;
        if x.is_ascii_digit() && y.is_ascii_digit() {
            let (x, y) = (take_number(&mut a), take_number(&mut b));
            order = x.cmp(&y);
        } else {
            order = x.to_ascii_lowercase().cmp(&y.to_ascii_lowercase());
            (a, b) = (after_x, after_y);
        }
        if order.is_ne() {
            return order;
        }
    }
    a.len().cmp(&b.len())
}

fn take_number(text: &mut &[u8]) -> u64 {
    let mut number = 0u64;
    while let Some((digit @ b'0'..=b'9', rest)) = text.split_first() {
        number = number.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
        *text = rest;
    }
    number
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_ends_where_its_title_begins() {
        for (text, id) in [
            ("T01: x", "T01"),
            ("Task 1.1 - x", "1.1"),
            ("Задатак 3. x", "3"),
            ("TASK-19-audit-2", "TASK-19"),
            ("T16.01-add", "T16.01"),
            ("T009-T014", "T009"),
            ("T010a x", "T010a"),
            ("API-AUTH-2 x", "API-AUTH-2"),
            ("P1-T3", "P1-T3"),
            ("T01-2fa", "T01"),
        ] {
            assert_eq!(leading(text).map(|found| found.id), Some(id), "{text}");
        }
        for text in ["Phase 1", "Phase-1", "AC-US1-01", "v1.2", "Tasks", "2fa", "--force"] {
            assert_eq!(leading(text), None, "{text}");
        }
    }

    #[test]
    fn spellings_of_one_id_are_equal() {
        for id in ["T01", "t-1", "TASK-001", "Т1"] {
            assert_eq!(canonical(id), canonical("1"), "{id}");
        }
        for id in ["3.10", "31", "US-3.1"] {
            assert_ne!(canonical(id), canonical("3.1"), "{id}");
        }
    }

    #[test]
    fn numbers_are_ordered_by_value() {
        let mut ids = ["T10", "t2", "T2.10", "T2.9", "A1"];
        ids.sort_by(|a, b| natural(a, b));
        assert_eq!(ids, ["A1", "t2", "T2.9", "T2.10", "T10"]);
    }
}
