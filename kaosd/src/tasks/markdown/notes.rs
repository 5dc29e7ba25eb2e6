//! Questions, answers and notes: reading them, and adding to them.
//!
//! What KAOS adds is quoted, so that nothing in it can become a field or a task, and numbered, so
//! that the same answer to a later question is a new answer.

use std::collections::HashMap;

use proto::TaskState;

use super::fields::{self, Field, Form};
use super::page::{Kind, Line, Page, bullet};
use super::splice::Splices;
use super::status::{self, Idiom};
use super::{Document, Section, depends};
use crate::tasks::ids::{before, span};
use crate::tasks::limit;
use crate::tasks::words::Label;

/// A template's hint, such as `*(the planner answers here)*`.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    let inside = ['*', '_'].into_iter().find_map(|mark| {
        text.strip_prefix(mark)?.strip_suffix(mark).filter(|inside| !inside.contains(mark))
    });
    inside.is_some_and(|inside| inside.starts_with(['(', '[']) || inside.split(' ').count() > 2)
}

fn unquoted(text: &str) -> &str {
    let quoted = text.trim_start().strip_prefix('>');
    quoted.map_or(text, |text| text.strip_prefix(' ').unwrap_or(text)).trim_end()
}

/// The real lines of the blocks that have this label.
fn written<'a>(page: &Page<'a>, fields: &[Field<'a>], label: Label) -> Vec<&'a str> {
    let real = |line: &Line| match line.kind {
        Kind::Comment | Kind::Rule => false,
        _ => !is_placeholder(line.text) && !matches!(line.text.trim(), "-" | "*" | "…" | "..."),
    };
    let mut lines = Vec::new();
    for block in fields.iter().filter(|field| field.label == label && field.is_block()) {
        lines.extend(Some(block.value).filter(|value| !is_placeholder(value)));
        lines.extend(
            page.lines(block.below())
                .map(|(_, line)| line)
                .filter(real)
                .map(|line| unquoted(line.text)),
        );
    }
    lines
}

fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let text = lines.into_iter().collect::<Vec<_>>().join("\n");
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The lines of `new` that `old` lacks, with single blank lines between them.
fn added(old: &[&str], new: &[&str]) -> Option<String> {
    let mut known: HashMap<&str, usize> = HashMap::new();
    old.iter().for_each(|line| *known.entry(line.trim()).or_default() += 1);
    let mut lines = new.to_vec();
    lines.retain(|line| match known.get_mut(line.trim()) {
        Some(count @ 1..) if !line.trim().is_empty() => {
            *count -= 1;
            false
        }
        _ => true,
    });
    lines.dedup_by(|a, b| a.trim().is_empty() && b.trim().is_empty());
    joined(lines)
}

/// What an agent wrote under Questions in its copy of a task.
pub fn new_question(given: &str, returned: &str) -> Option<String> {
    let [given, returned] = [given, returned].map(|text| {
        let page = Page::new(text);
        written(&page, &fields::scan(&page, 0..page.len(), false), Label::Questions)
    });
    let asks =
        |text: &String| text.contains('?') || !depends::says_none(bullet(text).unwrap_or(text));
    added(&given, &returned).filter(asks)
}

/// A copy's ticked boxes, and the lines that could be an agent's notes.
fn ticks_and_prose(text: &str) -> (Vec<&str>, Vec<&str>) {
    let page = Page::new(text);
    let mut lines: Vec<_> = page.lines(0..page.len()).map(|(_, line)| Some(line)).collect();
    for field in fields::scan(&page, 0..page.len(), false) {
        let range = match field.label {
            Label::Other | Label::Description => continue,
            Label::Notes if !field.value.is_empty() => continue,
            Label::Notes => field.lines.start..field.lines.start + 1,
            _ => field.lines,
        };
        lines.get_mut(range).unwrap_or_default().fill(None);
    }
    let (mut ticked, mut prose) = (Vec::new(), Vec::new());
    for line in lines.into_iter().flatten() {
        match line.item() {
            Some((boxed, rest)) => ticked.extend(is_ticked(boxed).then(|| rest.trim())),
            None if matches!(line.kind, Kind::Text | Kind::Code | Kind::Blank) => {
                prose.push(line.text)
            }
            None => {}
        }
    }
    (ticked, prose)
}

fn is_ticked(boxed: &str) -> bool {
    status::read(boxed) == Some(TaskState::Done)
}

fn clean(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let kept = text.trim().chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t'));
    kept.take(limit::NOTE_CHARS).collect()
}

impl<'a> Document<'a> {
    pub(super) fn answers(&self, section: &Section<'a>) -> Option<String> {
        joined(written(&self.page, &section.fields, Label::Answers))
    }

    fn block<'s>(&self, section: &'s Section<'a>, label: Label) -> Option<&'s Field<'a>> {
        section.labelled(label).filter(|field| field.is_block()).last()
    }

    /// The indentation of what is nested in a list item.
    pub(super) fn margin(&self, section: &Section) -> String {
        let line = self.page.line(section.lines.start).text;
        let Some(content) = bullet(line).filter(|_| section.check_box.is_some()) else {
            return String::new();
        };
        before(line, content).replace(|c: char| !c.is_whitespace(), " ")
    }

    fn questions_asked(&self, section: &Section<'a>) -> usize {
        let numbered = |line: &&&str| {
            let tag = line.strip_prefix("**").and_then(|line| line.split_once(":**"));
            tag.is_some_and(|(tag, _)| span(tag, char::is_alphabetic).1.parse::<u32>().is_ok())
        };
        written(&self.page, &section.fields, Label::Questions).iter().filter(numbered).count()
    }

    /// `**Q2:** text`, with the initial of the block's name.
    fn entry(&self, section: &Section, label: Label, number: usize, text: &str) -> String {
        let initial: String = label.written(section.tongue()).chars().take(1).collect();
        format!("**{initial}{number}:** {}", clean(text))
    }

    /// Whether `text` is the last that KAOS added to a block.
    fn ends_with(&self, section: &Section<'a>, label: Label, text: &str) -> bool {
        let below = self.block(section, label).map(Field::below).unwrap_or_default();
        let quoted = self.page.lines(below).filter(|(_, line)| line.is_quoted());
        let mut there = quoted.flat_map(|(_, line)| unquoted(line.text).split_whitespace()).rev();
        text.split_whitespace().rev().all(|word| there.next() == Some(word))
    }

    pub(super) fn ask(&self, section: &Section<'a>, question: &str) -> String {
        let mut splices = Splices::on(self.page.text);
        let asked = self.questions_asked(section);
        let entry = |number| self.entry(section, Label::Questions, number, question);
        if !self.ends_with(section, Label::Questions, &entry(asked)) {
            self.append(&mut splices, section, Label::Questions, &entry(asked + 1));
        }
        if self.block(section, Label::Answers).is_none() {
            self.append(&mut splices, section, Label::Answers, "");
        }
        splices.apply()
    }

    pub(super) fn answer(&self, section: &Section<'a>, answer: &str) -> String {
        let mut splices = Splices::on(self.page.text);
        let entry =
            self.entry(section, Label::Answers, self.questions_asked(section).max(1), answer);
        if !self.ends_with(section, Label::Answers, &entry) {
            self.append(&mut splices, section, Label::Answers, &entry);
        }
        splices.apply()
    }

    pub(super) fn carry_back(&self, section: &Section<'a>, given: &str, returned: &str) -> String {
        let mut splices = Splices::on(self.page.text);
        let (ticked_before, prose_before) = ticks_and_prose(given);
        let (ticked, prose) = ticks_and_prose(returned);
        // By text: how many were ticked in the copy as given, and as returned.
        let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
        ticked_before.into_iter().for_each(|text| counts.entry(text).or_default().0 += 1);
        ticked.into_iter().for_each(|text| counts.entry(text).or_default().1 += 1);
        counts.retain(|_, (before, after)| after > before);
        let (done, open): (Vec<_>, Vec<_>) =
            self.inner_boxes(section).partition(|(boxed, _)| is_ticked(boxed));
        let idiom = Idiom { sample: self.page.slice(section.lines.clone()), ..Idiom::default() };
        let tick = idiom.check_box(TaskState::Done);
        for (boxed, text) in done.into_iter().chain(open) {
            if let Some((_, left @ 1..)) = counts.get_mut(text.trim()) {
                *left -= 1;
                splices.replace(boxed, if is_ticked(boxed) { boxed } else { &tick });
            }
        }
        let notes = added(&prose_before, &prose).map(|notes| clean(&notes));
        if let Some(notes) = notes.filter(|notes| !self.ends_with(section, Label::Notes, notes)) {
            self.append(&mut splices, section, Label::Notes, &notes);
        }
        splices.apply()
    }

    /// Adds `text` to the end of a block, or a block to the end of the task.
    fn append(&self, splices: &mut Splices, section: &Section<'a>, label: Label, text: &str) {
        let listed = section.check_box.is_some();
        let margin = self.margin(section);
        let mut lines = Vec::new();
        let at = match self.block(section, label) {
            Some(block) => {
                // Backlog.md keeps only what is between its markers.
                let closer = self.page.line(block.lines.end - 1);
                block.lines.end
                    - usize::from(closer.kind == Kind::Comment && closer.text.contains(":END"))
            }
            None => {
                let name = label.written(section.tongue());
                let own = section.first.and_then(|at| self.page.line(at).level());
                let mut blocks = section
                    .fields
                    .iter()
                    .filter(|field| field.is_block() && field.form == Form::Heading);
                let sibling = blocks.find_map(|block| self.page.line(block.lines.start).level());
                let level = sibling.unwrap_or(0).max(own.unwrap_or(1) + 1);
                lines.extend((!listed).then(String::new));
                lines.push(match level {
                    _ if listed => format!("{margin}- **{name}:**"),
                    ..=6 => format!("{} {name}", "#".repeat(level.into())),
                    _ => format!("**{name}:**"),
                });
                section.lines.end
            }
        };
        let inset = if listed { format!("{margin}  ") } else { String::new() };
        lines.extend((!listed && !text.is_empty()).then(String::new));
        lines.extend(text.lines().map(|line| format!("{inset}> {line}").trim_end().to_owned()));
        splices.insert(&self.page, at, &lines);
    }
}
