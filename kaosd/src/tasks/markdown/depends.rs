//! A dependency value: IDs and ranges, among titles and remarks.
//!
//! The value is read as clauses between commas and words like "and". A clause gives the IDs that
//! it names. One that names none is kept as words, which hold the task unless they turn out to
//! be part of a title.

use proto::TaskId;

use crate::tasks::ids::{self, Found, before, span};
use crate::tasks::place;
use crate::tasks::task::{Target, printable};
use crate::tasks::words::{self, Label};

/// Of a `file#id`, in bytes.
const LONGEST_NAME: usize = 300;

pub fn read(value: &str) -> Vec<Target> {
    let mut reader = Reader::default();
    if !says_none(value) {
        reader.read(value, true);
    }
    reader.targets
}

pub fn names_a_task(value: &str) -> bool {
    read(value).iter().any(|target| match target {
        Target::Id(id) => {
            ids::leading(id.as_str()).is_some_and(|found| found.sure || found.id.contains('-'))
                || ids::leading(value.trim_start()).is_some_and(|found| found.sure)
        }
        Target::Range(..) | Target::AllAbove => true,
        Target::Words(_) => false,
    })
}

/// `—`, `None`, or either with a remark that makes no exception.
pub fn says_none(value: &str) -> bool {
    let value = value.trim_start_matches(['*', '_', '`', ' ']);
    let unwrapped = value.strip_prefix('(').unwrap_or(value);
    let (first, remark) = span(unwrapped, |c| !"(,;.:—–".contains(c));
    let first = first.split(" - ").next().unwrap_or(first);
    let remark = unwrapped.strip_prefix(first).unwrap_or(remark);
    if !first.contains(|c: char| c.is_alphanumeric() || c == '?') {
        let before_remark = span(remark, |c| c != '(').0;
        return !before_remark.contains(|c: char| c.is_alphanumeric() || c == '?');
    }
    let excepts = remark.contains(|c: char| c.is_ascii_digit())
        && words::fold(remark).split(' ').any(|word| words::EXCEPT.has_folded(word));
    words::NOTHING.has(first) && !excepts
}

/// The value of `(depends on T01)` and the like in a title. One in quotes is taken literally.
pub fn in_title(title: &str) -> Option<&str> {
    if title.starts_with('“') && title.ends_with('”') {
        return None;
    }
    title.match_indices(['(', '[', ',', ';', '—', '–', '-', '.', '|', '`', ' ']).take(400).find_map(
        |(at, mark)| {
            let text = title.get(at + mark.len()..)?.trim_start_matches([' ', '*', '_']);
            if !text
                .starts_with(|c: char| "dbarznpзнп".contains(c.to_lowercase().next().unwrap_or(c)))
            {
                return None;
            }
            let gaps = text.match_indices([' ', ':']).take(2).collect::<Vec<_>>();
            gaps.into_iter().rev().find_map(|(end, _)| {
                let (name, value) = text.split_at(end);
                let value = up_to_closer(value.trim_start_matches([' ', ':', '*']));
                let counts = match words::label(name).0 {
                    Label::Depends => matches!(mark, "(" | "[") || names_a_task(value),
                    Label::Dependencies | Label::Requires => mark != " " && names_a_task(value),
                    _ => false,
                };
                counts.then_some(value)
            })
        },
    )
}

/// `text` up to the bracket that closes one opened before it.
fn up_to_closer(text: &str) -> &str {
    let mut depth = 0usize;
    let closer = text.find(|c| {
        match c {
            '(' | '[' | '（' => depth += 1,
            ')' | ']' | '）' if depth == 0 => return true,
            ')' | ']' | '）' => depth -= 1,
            _ => {}
        }
        false
    });
    text.split_at(closer.unwrap_or(text.len())).0
}

#[derive(Default)]
struct Reader<'a> {
    targets: Vec<Target>,
    /// The last ID read.
    last: Option<Found<'a>>,
    clause: Clause<'a>,
    /// A dash or a colon followed an ID, so clauses without one are its remark.
    remarking: bool,
    /// Words followed an ID, so a number may be part of a title.
    titled: bool,
    /// A word such as "blocks" turned the rest of the sentence away from dependencies.
    aside: bool,
}

#[derive(Default)]
struct Clause<'a> {
    named: bool,
    words: Vec<&'a str>,
    bracketed: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, mut text: &'a str, outermost: bool) {
        while let Some(c) = text.chars().next() {
            let after = text.strip_prefix(c).unwrap_or_default();
            text = match c {
                '(' | '（' => {
                    let inside = up_to_closer(after);
                    self.clause.bracketed.get_or_insert(inside);
                    after.strip_prefix(inside).unwrap_or_default()
                }
                '`' if let Some((name, rest)) =
                    after.split_once('`').filter(|(name, _)| is_qualified(name))
                    && !self.aside =>
                {
                    self.push(Target::Id(TaskId::new(name)));
                    rest
                }
                '<' if text.starts_with("<!--") => {
                    text.split_once("-->").map_or("", |split| split.1)
                }
                ',' | ';' | '&' | '+' | '/' | '|' | '，' | '、' | '·' | '→' => {
                    self.end_clause(outermost);
                    self.aside &= c != ';';
                    after
                }
                ':' | '—' | '–' | '-' => {
                    self.remarking |= self.clause.named;
                    after
                }
                '?' if !self.clause.named => {
                    self.clause.words.push("?");
                    after
                }
                c if c.is_alphanumeric() => self.token(text, outermost),
                _ => after,
            };
        }
        self.end_clause(outermost);
    }

    /// Reads the ID, range or word that `text` starts with, and gives the rest.
    fn token(&mut self, text: &'a str, outermost: bool) -> &'a str {
        let near = text.split_at(text.floor_char_boundary(LONGEST_NAME)).0;
        let (path, after_path) =
            text.split_at(span(near, |c| c.is_alphanumeric() || "-_./#".contains(c)).0.len());
        if is_qualified(path) && !self.aside {
            self.push(Target::Id(TaskId::new(path.trim_end_matches('.'))));
            return after_path;
        }
        if let Some(found) = ids::leading(text).filter(|found| self.counts(found)) {
            let end = range_end(found.rest);
            self.last = Some(found);
            let id = TaskId::new(found.id);
            self.push(
                end.map_or(Target::Id(id.clone()), |end| Target::Range(id, TaskId::new(end.id))),
            );
            let file = place::is_markdown(path) && !path.contains('/');
            return if file { after_path } else { end.map_or(found.rest, |end| end.rest) };
        }
        let (word, rest) = span(text, |c| c.is_alphanumeric() || "-_.'".contains(c));
        let folded = words::fold(word);
        if words::AND.has_folded(&folded) {
            self.end_clause(outermost);
        } else if words::ASIDE.has_folded(&folded) && self.last.is_some() {
            self.aside = true;
        } else {
            self.titled |= self.clause.named;
            self.clause.words.push(word);
        }
        rest
    }

    fn counts(&self, found: &Found) -> bool {
        let prefix = ids::prefix(found.id);
        let alike = self.last.is_some_and(|last| ids::prefix(last.id).eq_ignore_ascii_case(prefix));
        let opens =
            !self.clause.named && self.clause.words.iter().all(|word| words::FILLER.has(word));
        let in_list = self.clause.named && self.clause.words.is_empty() && !self.remarking;
        !self.aside
            && (found.sure
                || alike && !prefix.is_empty()
                || opens && (alike || !self.titled)
                || in_list && alike)
    }

    fn push(&mut self, target: Target) {
        self.targets.push(target);
        self.clause = Clause { named: true, ..Clause::default() };
        self.remarking = false;
    }

    fn end_clause(&mut self, outermost: bool) {
        let Clause { named, words, bracketed } = std::mem::take(&mut self.clause);
        if named || self.aside || self.remarking {
            return;
        }
        let text = words.join(" ");
        let names_task =
            |inside: &&str| outermost && ids::leading(inside).is_some_and(|found| found.sure);
        if let Some(inside) = bracketed.filter(names_task) {
            self.read(inside, false);
        } else if words::ALL_ABOVE.has(&text) {
            self.targets.push(Target::AllAbove);
        } else if let Some(text) = Some(&*text).filter(|text| !text.is_empty()).or(bracketed) {
            self.targets.push(Target::Words(printable(text, 200).into()));
        }
    }
}

/// Whether `name` is `file#id`.
fn is_qualified(name: &str) -> bool {
    name.rsplit_once('#').is_some_and(|(file, _)| place::is_markdown(file))
}

/// The second ID of `T01-T05`, `1..3` or `T-001 through T-010`, given what follows the first.
fn range_end(rest: &str) -> Option<Found<'_>> {
    let text = rest.trim_start_matches([' ', '*', '`']);
    let (word, after_word) = span(text, char::is_alphabetic);
    let (dashes, after_dashes) = span(text, |c| "-–—~.…".contains(c));
    let dashed = !dashes.is_empty() && dashes != ".";
    let after = if dashed { after_dashes } else { words::UP_TO.has(word).then_some(after_word)? };
    let end = ids::leading(after.trim_start_matches([' ', '*', '`']))?;
    // In `T01 - 3 new pages`, the number begins a title.
    let tight = !before(rest, end.rest).contains(' ');
    let ends = !end.rest.trim_start().starts_with(char::is_alphabetic);
    (end.sure || tight || ends).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(value: &str) -> String {
        let show = |target| match target {
            Target::Id(id) => id.to_string(),
            Target::Range(from, to) => format!("{from}..{to}"),
            Target::AllAbove => "above".into(),
            Target::Words(words) => format!("<{words}>"),
        };
        read(value).into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ids_are_told_from_remarks() {
        for (value, targets) in [
            ("—", ""),
            ("*None* (runs beside T01)", ""),
            ("none - T02 blocks on this", ""),
            ("— (none, parallel with T-01)", ""),
            ("T02 ✅, `T03` and **T04**", "T02 T03 T04"),
            ("T01 T02", "T01 T02"),
            ("Tasks 1.1, 1.2 i 1.3", "1.1 1.2 1.3"),
            ("T-03 (like T-09, but), T-08", "T-03 T-08"),
            ("[T01](T01.md), T02-setup.md, a/plan.md#T3", "T01 T02 a/plan.md#T3"),
            ("T009-T014 tests; T-020 through T-022", "T009..T014 T-020..T-022"),
            ("Tasks 1–3", "1..3"),
            ("All prior tasks (T01-T11)", "T01..T11"),
            ("All previous tasks", "above"),
            ("T01: Add S3, EC2 and 2 more, T02 - 3 pages", "T01 T02"),
            ("T01. Blocks T05, T06", "T01"),
            ("the schema from T01", "T01"),
        ] {
            assert_eq!(shown(value), targets, "{value}");
        }
    }

    #[test]
    fn what_names_no_task_is_kept() {
        for (value, targets) in [
            ("Phase 1", "<Phase 1>"),
            ("T01, the API key", "T01 <the API key>"),
            ("TBD", "<TBD>"),
            ("?", "<?>"),
            ("(ask Ana)", "<ask Ana>"),
            ("None, except T01", "<None> T01"),
        ] {
            assert_eq!(shown(value), targets, "{value}");
        }
    }

    #[test]
    fn a_title_can_declare_dependencies() {
        assert_eq!(in_title("Add f() (depends on T1, T2 (x)) now"), Some("T1, T2 (x)"));
        assert_eq!(in_title("Add it - after T012"), Some("T012"));
        assert_eq!(in_title("Clean up (after 3 retries), depends on the mode"), None);
    }
}
