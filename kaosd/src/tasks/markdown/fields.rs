//! The fields of a task's text, and its blocks of questions, answers and notes.
//!
//! Prose has lines that look like fields too (`- Timeout: run sleep 999`), so each field comes
//! with the trust that its form and place earn it.

use std::ops::Range;

use super::page::{Kind, Line, Page, bullet, cells, indent, trim_in_place};
use crate::tasks::ids::{self, before, span};
use crate::tasks::words::{self, Label, Tongue};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Front,
    Bold,
    BoldBullet,
    Plain,
    /// A row of a table with two columns.
    Row,
    /// A cell under a table's header.
    Column,
    Heading,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// Under a subheading, or a plain line among prose.
    Stray,
    /// A field if its value is valid.
    Likely,
    /// A field: a wrong value holds the task.
    Firm,
}

#[derive(Debug, Clone)]
pub struct Field<'a> {
    pub label: Label,
    pub tongue: Tongue,
    pub name: &'a str,
    pub value: &'a str,
    /// More than one if the value is on the lines below.
    pub lines: Range<usize>,
    pub form: Form,
    pub trust: Trust,
}

fn is_block(label: Label, form: Form) -> bool {
    match form {
        Form::Front | Form::Row | Form::Column => false,
        Form::Plain => matches!(label, Label::Questions | Label::Answers),
        _ => matches!(label, Label::Questions | Label::Answers | Label::Notes),
    }
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str, value: &'a str, at: usize, form: Form) -> Self {
        let (label, tongue) = words::label(name.split('(').next().unwrap_or(name));
        let label =
            if label == Label::Other && !value.is_empty() { words::misspelt(name) } else { label };
        let value = value.strip_suffix("<br>").or(value.strip_suffix('\\')).unwrap_or(value);
        let value = if value.is_empty() { value } else { trim_in_place(value) };
        Self { label, tongue, name, value, lines: at..at + 1, form, trust: Trust::Stray }
    }

    pub fn is_block(&self) -> bool {
        is_block(self.label, self.form)
    }

    pub fn is_dependency(&self) -> bool {
        matches!(self.label, Label::Depends | Label::Dependencies | Label::Requires)
    }

    /// KAOS's own field, and not prose that starts with its name.
    pub fn is_own(&self) -> bool {
        let word = self.trust > Trust::Stray && !self.value.contains(' ');
        self.label == Label::Own
            && self.form != Form::Heading
            && (word || words::status(self.value).is_some())
    }

    /// A started or finished time, or the place for one.
    pub fn is_time(&self) -> bool {
        matches!(self.label, Label::Started | Label::Finished)
            && self.form != Form::Heading
            && (self.has_time() || super::depends::says_none(self.value))
    }

    pub fn has_time(&self) -> bool {
        self.value.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Its value, or the rest of it, is on the lines below.
    fn goes_on(&self) -> bool {
        self.value.is_empty() || self.is_dependency() && self.value.ends_with(',')
    }

    pub fn below(&self) -> Range<usize> {
        self.lines.start + 1..self.lines.end
    }
}

struct Labelled<'a> {
    name: &'a str,
    rest: &'a str,
    bold: bool,
    colon: bool,
    /// Emphasis that began before the name and ends after the value.
    open: &'a str,
}

/// Reads `**Name:**`, `**Name**:`, `Name:`, `**Name**` or `_Name: …_` at the start of `text`.
fn labelled(text: &str) -> Option<Labelled<'_>> {
    let picture = |c: char| !c.is_ascii() && !c.is_alphanumeric() || c == ' ';
    let (marks, rest) = span(text.trim_start_matches(picture), |c| c == '*' || c == '_');
    let rest = rest.trim_start_matches(picture);
    let end = rest.char_indices().take(48).find(|(_, c)| matches!(c, ':' | '：' | '*' | '`' | '['));
    let (name, rest) = rest.split_at(end?.0);
    let (name, underscored) = match name.strip_suffix(marks).filter(|_| marks.starts_with('_')) {
        Some(name) => (name, true),
        None => (name, false),
    };
    let close = |rest| str::strip_prefix(rest, marks).filter(|_| !marks.is_empty());
    let early = close(rest);
    let rest = early.unwrap_or(rest);
    let colon = rest.trim_start().strip_prefix([':', '：']);
    let rest = colon.unwrap_or(rest);
    let late = close(rest.trim_start()).filter(|_| early.is_none() && !underscored);
    let closed = early.is_some() || late.is_some() || underscored;
    let (bold, colon) = (marks.len() >= 2, colon.is_some());
    let open = if closed { "" } else { marks };
    let found = Labelled { name: name.trim_end(), rest: late.unwrap_or(rest), bold, colon, open };
    (!found.name.is_empty() && (colon || bold && closed)).then_some(found)
}

/// Splits a value from the next field on its line.
fn split_at_next_field(text: &str) -> (&str, Option<Labelled<'_>>) {
    let mut in_code = false;
    for (at, c) in text.char_indices().take(4096) {
        in_code ^= c == '`';
        if in_code || !matches!(c, '·' | '•' | '|' | ';' | '*' | ',') {
            continue;
        }
        let (value, rest) = text.split_at(at);
        let spaced = value.ends_with(char::is_whitespace);
        let next = if c == '*' { spaced.then_some(rest) } else { rest.strip_prefix(c) };
        let known = |next: &Labelled| match words::label(next.name).0 {
            // Prose is full of commas, as in `Returns: id: 1, status: done`.
            label if c == ',' => label == Label::Depends,
            label => next.bold || label != Label::Other,
        };
        if let Some(next) = next.and_then(labelled).filter(|next| next.colon && known(next)) {
            return (value.trim_end_matches([' ', ',', '—', '/']), Some(next));
        }
    }
    (text, None)
}

fn on_text_line<'a>(text: &'a str, at: usize, found: &mut Vec<Field<'a>>) {
    let unquoted = text.trim_start_matches([' ', '\t', '>']);
    let item = bullet(unquoted);
    let text = item.unwrap_or(unquoted);
    let mut next = labelled(text);
    if next.is_none() {
        found.extend(
            bare_dependency(text).map(|(name, rest)| Field::new(name, rest, at, Form::Plain)),
        );
    }
    while let Some(Labelled { name, rest, bold, colon, open }) = next {
        let (value, following) = split_at_next_field(rest);
        let value =
            value.trim_end().strip_suffix(open).filter(|_| !open.is_empty()).unwrap_or(value);
        let form = match (bold, item) {
            (true, None) => Form::Bold,
            (true, Some(_)) => Form::BoldBullet,
            (false, _) => Form::Plain,
        };
        let field = Field::new(name, value, at, form);
        if colon || field.value.is_empty() || matches!(field.label, Label::Status | Label::Depends)
        {
            found.push(field);
        }
        next = following;
    }
}

/// `Depends on T01`, with no colon.
fn bare_dependency(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with(['D', 'd', 'B', 'b', 'Z', 'z', 'З', 'з']) {
        return None;
    }
    let rest = text.splitn(3, ' ').nth(2).filter(|rest| ids::leading(rest).is_some())?;
    let name = before(text, rest).trim_end();
    (words::label(name).0 == Label::Depends).then_some((name, rest))
}

/// Whether the line is a header of labels, over one row of their values.
fn heads_fields(page: &Page, at: usize) -> bool {
    let known = |cell: &&str| words::label(cell).0 != Label::Other;
    page.line(at + 1).is_table_rule()
        && cells(page.line(at + 3).text).is_none()
        && cells(page.line(at).text).is_some_and(|row| row.into_iter().filter(known).count() > 1)
}

fn on_table_row<'a>(page: &Page<'a>, row: &[&'a str], at: usize, found: &mut Vec<Field<'a>>) {
    let known = |cell: &&str| words::label(cell).0 != Label::Other;
    let header = page.line(at + 1).is_table_rule();
    // Such a row is read with its header. `Završeno` in its first cell is a value and no label.
    if at >= 2 && heads_fields(page, at - 2) {
        return;
    }
    let is_pair = |name: &&str, value: &&str, notes: &[&str]| match notes {
        [] if header => {
            name.starts_with("**") && !value.starts_with("**")
                || known(name) && words::status(value).is_some()
        }
        [] => true,
        [_] => !header && known(name),
        _ => false,
    };
    match (row, cells(page.line(at + 2).text)) {
        (_, Some(values)) if heads_fields(page, at) => {
            let columns = row.iter().zip(values);
            found
                .extend(columns.map(|(name, value)| Field::new(name, value, at + 2, Form::Column)));
        }
        ([name, value, notes @ ..], _) if is_pair(name, value, notes) => {
            found.push(Field::new(name.trim_matches(['*', '_', ':', '`']), value, at, Form::Row));
        }
        _ => {}
    }
}

/// `Status | Done`, in a table that is written without its outer bars.
fn bare_row(text: &str) -> Option<Vec<&str>> {
    let (name, value) = text.split_once(" | ")?;
    let is_row =
        !name.contains([':', '-']) && !value.contains('|') && words::label(name).0 != Label::Other;
    is_row.then(|| vec![name.trim(), value.trim()])
}

/// Of a heading such as `3. Dependencies`, which may also be a step that installs libraries.
fn numbered_label(name: &str) -> Label {
    match words::label(name.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')).0 {
        Label::Status => Label::Status,
        Label::Depends | Label::Dependencies | Label::Requires => Label::Requires,
        _ => Label::Other,
    }
}

fn on_line<'a>(page: &Page<'a>, at: usize, found: &mut Vec<Field<'a>>) {
    let line = page.line(at);
    match line.kind {
        Kind::Heading(_) => {
            let title = line.title();
            let (name, value) = title.split_once(':').unwrap_or(title.split_at(title.len()));
            let mut field = Field::new(name, value, at, Form::Heading);
            if field.label == Label::Other {
                field.label = numbered_label(name);
            }
            found.push(field);
        }
        Kind::Text => match cells(line.text).or_else(|| bare_row(line.text)) {
            Some(row) => on_table_row(page, &row, at, found),
            None => on_text_line(line.text, at, found),
        },
        _ => {}
    }
}

/// The fields and blocks in `lines`, which follow a task's first line. `listed` says that the
/// task is a list item, whose plain sub-bullets are mostly prose.
pub fn scan<'a>(page: &Page<'a>, lines: Range<usize>, listed: bool) -> Vec<Field<'a>> {
    let mut found: Vec<Field> = Vec::new();
    // `opening`: no prose yet. `head`: no subheading yet.
    let (mut opening, mut head) = (true, true);
    let (mut block_end, mut value_end) = (0, 0);
    for (at, line) in page.lines(lines.clone()) {
        if at < block_end && line.is_quoted() {
            continue;
        }
        let first = found.len();
        on_line(page, at, &mut found);
        let new = found.get_mut(first..).unwrap_or_default();
        if line.level().is_some() {
            let details = new.iter().any(|field| field.label == Label::Details);
            (opening, head) = (details, details);
        } else if at >= value_end && matches!(line.kind, Kind::Text | Kind::Code) {
            opening &= !new.is_empty() || line.text.trim_start().starts_with('|');
        }
        for field in new {
            field.trust = match field.form {
                _ if at < block_end => Trust::Stray,
                Form::Heading => Trust::Likely,
                Form::Plain if opening && listed => Trust::Likely,
                Form::Bold if head => Trust::Firm,
                _ if opening => Trust::Firm,
                Form::Plain => Trust::Stray,
                _ if head => Trust::Likely,
                _ => Trust::Stray,
            };
            if field.is_block() {
                field.lines.end = block_end_of(page, field, lines.end);
                block_end = block_end.max(field.lines.end);
            } else if field.goes_on() && takes_lines(field) {
                field.lines.end = value_end_of(page, field, lines.end);
                value_end = field.lines.end;
            } else if field.value.is_empty()
                && matches!(field.label, Label::Other | Label::Description)
            {
                opening &= matches!(field.form, Form::Row | Form::Column);
            }
        }
    }
    found
}

fn takes_lines(field: &Field) -> bool {
    use Label::*;
    match field.form {
        Form::Row | Form::Column => false,
        Form::Heading => {
            matches!(field.label, Status | Depends | Dependencies | Requires | Priority)
        }
        _ => matches!(field.label, Status | Depends | Dependencies | Requires | Accept | MayChange),
    }
}

/// The label and form of the first field on a line.
pub fn starts_field(page: &Page, at: usize) -> Option<(Label, Form)> {
    let mut found = Vec::new();
    on_line(page, at, &mut found);
    let named_task =
        |field: &&Field| field.label == Label::Other && ids::leading(field.name).is_some();
    found.first().filter(|field| !named_task(field)).map(|field| (field.label, field.form))
}

/// Whether `line` is no deeper than the bullet that `field` is on.
fn leaves_bullet(page: &Page, field: &Field, line: Line) -> bool {
    let own = page.line(field.lines.start).text;
    line.kind == Kind::Text && bullet(own).is_some() && indent(line.text) <= indent(own)
}

/// A value below its label is one paragraph, list or fence; under a heading, all its text.
fn value_end_of(page: &Page, field: &Field, limit: usize) -> usize {
    let start = page.after(field.lines.start);
    let mut end = start;
    for (at, line) in page.lines(start..limit) {
        let labelled = || match starts_field(page, at) {
            Some((Label::Other, form)) => form == Form::Bold,
            other => other.is_some(),
        };
        let gap = end > start && at > end && field.form != Form::Heading;
        match line.kind {
            Kind::Blank | Kind::Comment => {}
            Kind::Text | Kind::Code if !gap && !leaves_bullet(page, field, line) && !labelled() => {
                end = at + 1;
            }
            _ => break,
        }
    }
    end
}

fn block_end_of(page: &Page, block: &Field, limit: usize) -> usize {
    let start = page.after(block.lines.start);
    let level = page.line(block.lines.start).level();
    let ends = |&(at, line): &(usize, Line)| {
        if line.is_quoted() || line.kind == Kind::Blank {
            return false;
        }
        let field = starts_field(page, at);
        if field.is_some_and(|(label, form)| is_block(label, form)) {
            return true;
        }
        if let Some(own) = level {
            return line.level().is_some_and(|level| level <= own);
        }
        let brief =
            !block.value.is_empty() && (block.label == Label::Notes || block.form == Form::Plain);
        let new_paragraph = brief && page.line(at - 1).kind == Kind::Blank;
        matches!(line.kind, Kind::Heading(_) | Kind::Rule)
            || field.is_some_and(|(label, form)| label != Label::Other || form != Form::Plain)
            || block.label != Label::Answers && (new_paragraph || leaves_bullet(page, block, line))
    };
    page.trimmed(block.lines.start..page.lines(start..limit).find(ends).map_or(limit, |(at, _)| at))
        .end
}
