//! The top-level keys of YAML front matter.
//!
//! Real front matter is often not valid YAML (`assignee: @ana`), and an edit needs the place of
//! each value, so it is read line by line.

use super::fields::{Field, Form, Trust};
use super::page::{Page, indent, trim_in_place};
use crate::tasks::words::{self, Label};

pub fn fields<'a>(page: &Page<'a>) -> Vec<Field<'a>> {
    let mut fields: Vec<Field> = Vec::new();
    let mut lines = page.lines(page.front.clone()).filter(|(_, line)| {
        !line.text.trim().is_empty() && !line.text.trim_start().starts_with('#')
    });
    let margin = lines.clone().next().map_or(0, |(_, line)| indent(line.text));
    for (at, line) in &mut lines {
        let top = indent(line.text) <= margin && !line.text.trim_start().starts_with('-');
        if let Some((key, value)) = line.text.split_once(':').filter(|_| top) {
            let name = key.trim().trim_matches(['"', '\'']);
            let (label, tongue) = match words::label(name) {
                (Label::State, tongue) => (Label::Status, tongue),
                (Label::Requires | Label::Dependencies, tongue) => (Label::Depends, tongue),
                (Label::Other, tongue) => (words::misspelt(name), tongue),
                known => known,
            };
            let (value, lines) = (scalar(value), at..at + 1);
            let (form, trust) = (Form::Front, Trust::Firm);
            fields.push(Field { label, tongue, name, value, lines, form, trust });
        } else if let Some(field) = fields.last_mut() {
            field.lines.end = at + 1;
        }
    }
    fields
}

/// A value without its quotes or its comment.
fn scalar(text: &str) -> &str {
    let text = trim_in_place(text);
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''));
    let quoted = quote.and_then(|quote| text.strip_prefix(quote)?.rsplit_once(quote));
    match quoted {
        Some((inside, after)) if after.is_empty() || after.trim_start().starts_with('#') => inside,
        _ if text.starts_with('#') => text.split_at(0).0,
        _ => text.split(" #").next().unwrap_or(text).trim_end(),
    }
}

/// A value as one text, also if it is folded over several lines.
pub fn text(page: &Page, field: &Field) -> String {
    let literal = field.value.starts_with('|');
    let block = field.value.len() <= 3 && field.value.starts_with(['|', '>']);
    let more = page.lines(field.lines.start + 1..field.lines.end).map(|(_, line)| line.text.trim());
    let parts: Vec<_> = Some(field.value).filter(|_| !block).into_iter().chain(more).collect();
    let joined = parts.join(if literal { "\n" } else { " " });
    let (value, quote) = if block || field.lines.len() == 1 {
        (
            joined.as_str(),
            page.text.get(..page.span(field.value).start).and_then(|to| to.chars().next_back()),
        )
    } else {
        (scalar(&joined), joined.trim_start().chars().next())
    };
    match quote {
        Some('\'') => value.replace("''", "'"),
        Some('"') => serde_json::from_str(&format!("\"{value}\"")).unwrap_or_else(|_| value.into()),
        _ => value.into(),
    }
}

/// The entries of a list in any style. An entry that is an object gives its ID.
pub fn list<'a>(page: &Page<'a>, field: &Field<'a>) -> Vec<&'a str> {
    let more = page.lines(field.lines.start + 1..field.lines.end).map(|(_, line)| line.text);
    let flow =
        field.value.starts_with('[') || more.clone().any(|text| text.trim().starts_with('['));
    let mut entries = Vec::new();
    // The keys of an object that has shown no ID yet stand in for it, so that it is not lost.
    let mut nameless = None;
    for line in [field.value].into_iter().chain(more).map(str::trim) {
        let item = line.strip_prefix("- ");
        let line = item.unwrap_or(line);
        let mut named = item.is_none() && nameless.is_none() && !line.starts_with(['[', '{']);
        if item.is_some() {
            entries.extend(nameless.take());
        }
        for part in split(line, flow || line.starts_with('{')) {
            if part.trim_start_matches([' ', '[']).starts_with('{') {
                entries.extend(nameless.take());
                named = false;
            }
            let part = part.trim_matches([' ', '\t', '[', ']', '{', '}']);
            match part.split_once(": ").filter(|(key, _)| is_key(key)) {
                Some((key, id)) if names_a_task(key) => {
                    entries.push(scalar(id));
                    (nameless, named) = (None, true);
                }
                Some(_) if named && !entries.is_empty() => {}
                Some(_) => nameless = Some(part),
                None => entries.push(scalar(part)),
            }
        }
    }
    entries.extend(nameless);
    entries.retain(|entry| !entry.is_empty());
    entries
}

fn is_key(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphabetic() || "_\"'".contains(c))
}

fn names_a_task(key: &str) -> bool {
    matches!(words::label(key).0, Label::Id | Label::Depends)
        || matches!(words::fold(key).as_str(), "task" | "ref" | "target" | "depends on id")
}

/// Splits at the commas that are not in quotes.
fn split(line: &str, at_commas: bool) -> impl Iterator<Item = &str> {
    let mut quote = None;
    line.split(move |c| {
        if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        at_commas && c == ',' && quote.is_none()
    })
}

/// `text` as a YAML value that means just that text.
pub fn quoted(text: &str) -> String {
    let plain = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || " -_.".contains(c))
        && !words::NOTHING.has(text)
        && !words::YES.has(text)
        && !words::NO.has(text);
    if plain { text.into() } else { format!("'{}'", text.replace('\'', "''")) }
}
