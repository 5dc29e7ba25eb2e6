//! What a task's fields ask for: its dependencies, its agent, and the rules of its run.

use proto::t;

use super::fields::{Field, Form, Trust};
use super::page::{Kind, bullet, check_box};
use super::{Document, Fault, Section, depends, front};
use crate::config::{Globs, Span};
use crate::tasks::ids::span;
use crate::tasks::task::{Need, Stated, Tag, Target, Task, printable};
use crate::tasks::words::{self, Label};

/// Longer values are no setting.
const LONGEST_VALUE: usize = 200;
const MOST_PATTERNS: usize = 200;

impl<'a> Document<'a> {
    /// Fills in `task`, whose own line is `line`, and gives the first wrong value.
    pub(super) fn read_settings(
        &self,
        section: &Section<'a>,
        line: usize,
        task: &mut Task,
    ) -> Option<Fault> {
        task.ties.needs = self.needs(section, line);
        let ids = task.ties.needs.iter().flatten().filter_map(|need| match &need.target {
            Target::Id(id) => Some(id.clone()),
            _ => None,
        });
        task.depends_on = ids.collect();
        let mut stated = Stated::default();
        let mut tags = Vec::new();
        let mut priority = None;
        let mut fault = None;
        for field in
            section.fields.iter().chain(self.indexed(section)).filter(|field| counts(field))
        {
            let mut tag = |tag| tags.extend(self.names(field).map(|name| (tag, name.into())));
            match field.label {
                Label::Labels => tag(Tag::Label),
                Label::Milestone => tag(Tag::Milestone),
                Label::Assignee => tag(Tag::Assignee),
                Label::Priority => {
                    priority = priority.or_else(|| words::priority(self.status_text(field)))
                }
                Label::Parent => {
                    if let [Target::Id(id)] = depends::read(field.value).as_slice() {
                        task.ties.parent.get_or_insert(id.clone());
                    }
                }
                _ => {
                    let wrong = self
                        .read_setting(field, &mut stated)
                        .err()
                        .filter(|_| field.trust == Trust::Firm);
                    fault = fault.or(wrong.map(|(message, hint)| Fault {
                        line: field.lines.start,
                        message,
                        hint,
                    }));
                }
            }
        }
        let assignee = tags.iter().find(|(tag, _)| *tag == Tag::Assignee);
        let assignee =
            assignee.map(|(_, name): &(Tag, Box<str>)| name.trim_start_matches('@').into());
        stated.agent = stated.agent.take().or(assignee);
        task.ties.priority = priority.unwrap_or(words::USUAL_PRIORITY);
        task.terms = Stated { tags, ..stated }.into();
        fault
    }

    fn read_setting(&self, field: &Field<'a>, stated: &mut Stated) -> Result<(), (String, String)> {
        use Label::{Accept, Agent, MayChange, Model, Review, Timeout};
        if !matches!(field.label, Agent | Model | Timeout | Review | Accept | MayChange) {
            return Ok(());
        }
        let blank = field.lines.len() == 1
            && depends::says_none(field.value)
            && !field.value.starts_with('`');
        if blank && !(field.label == MayChange && field.value.starts_with(['*', '.'])) {
            return Ok(());
        }
        let value = plain(field.value);
        let wrong = |hint| {
            (
                t!(
                    "tasks-bad-value",
                    field = printable(field.name, 40),
                    value = printable(field.value, 60)
                ),
                hint,
            )
        };
        let name = || {
            Some(printable(value, LONGEST_VALUE)).filter(|name| {
                !name.is_empty() && (field.trust == Trust::Firm || !name.contains(' '))
            })
        };
        match field.label {
            Agent => stated.agent = stated.agent.take().or_else(name),
            Model => stated.model = stated.model.take().or_else(name),
            Timeout => {
                let Span(span) = value.parse().map_err(|_| wrong(t!("tasks-timeout-hint")))?;
                stated.timeout.get_or_insert(span);
            }
            Review => {
                stated.review |=
                    words::YES.has(value) || field.trust == Trust::Firm && !words::NO.has(value)
            }
            Accept => {
                let command = self.command(field).ok_or_else(|| wrong(t!("tasks-accept-hint")))?;
                stated.accept = Some(match stated.accept.take() {
                    Some(earlier) => format!("({earlier}\n) && ({command}\n)"),
                    None => command,
                });
            }
            _ => {
                let patterns = self.patterns(field);
                if stated.may_change.len() + patterns.len() > MOST_PATTERNS
                    || Globs::try_from(patterns.clone()).is_err()
                {
                    return Err(wrong(t!("tasks-globs-hint")));
                }
                stated.may_change.extend(patterns);
            }
        }
        Ok(())
    }

    /// A field's value, or each entry of the list that is its value, with its line.
    fn entries(&self, field: &Field<'a>) -> Vec<(usize, &'a str)> {
        if field.form == Form::Front {
            return front::list(&self.page, field)
                .into_iter()
                .map(|entry| (field.lines.start, entry))
                .collect();
        }
        let below = self.page.lines(field.below()).filter(|(at, line)| {
            let header = line.is_table_rule() || self.page.line(at + 1).is_table_rule();
            matches!(line.kind, Kind::Text | Kind::Code)
                && !header
                && !line.text.trim_start().starts_with("```")
        });
        let below = below.map(|(at, line)| {
            let text = bullet(line.text).unwrap_or(line.text.trim());
            (
                at,
                check_box(text)
                    .filter(|(boxed, _)| !boxed.contains(char::is_numeric))
                    .map_or(text, |(_, rest)| rest),
            )
        });
        [(field.lines.start, field.value)].into_iter().chain(below).collect()
    }

    fn names(&self, field: &Field<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        let entries = self.entries(field).into_iter().flat_map(|(_, entry)| entry.split(','));
        let names = entries.map(|name| name.trim_matches([' ', '`', '*', '[', ']']));
        names
            .filter(|name| name.len() <= LONGEST_VALUE && !depends::says_none(name))
            .take(MOST_PATTERNS)
    }

    fn patterns(&self, field: &Field<'a>) -> Vec<String> {
        let mut patterns = Vec::new();
        for (_, entry) in self.entries(field) {
            if entry.contains('`') {
                patterns.extend(entry.split('`').skip(1).step_by(2));
                continue;
            }
            let mut depth = 0i32;
            patterns.extend(entry.split(|c: char| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0 && (c == ',' || c.is_whitespace())
            }));
        }
        patterns.retain(|pattern| !pattern.trim().is_empty());
        let shorten = |pattern: &str| printable(pattern.trim(), LONGEST_VALUE);
        patterns.into_iter().take(MOST_PATTERNS + 1).map(shorten).collect()
    }

    /// One command in backticks, a fenced script, or a YAML string.
    fn command(&self, field: &Field<'a>) -> Option<String> {
        let script = self.page.lines(field.below()).any(|(_, line)| line.kind == Kind::Code);
        let command = if field.form == Form::Front {
            let listed = field.value.is_empty() || field.value.starts_with("[\"");
            let text = Some(front::text(&self.page, field)).filter(|_| !listed)?;
            code_span(&text).unwrap_or(&text).to_owned()
        } else {
            let entries = self.entries(field);
            let mut lines = entries.iter().map(|(_, text)| *text).filter(|text| !text.is_empty());
            if script {
                format!("set -e\n{}", lines.collect::<Vec<_>>().join("\n"))
            } else {
                let only = lines.next().filter(|_| lines.next().is_none())?;
                let command = code_span(only)?;
                if field.form == Form::Row { command.replace("\\|", "|") } else { command.into() }
            }
        };
        Some(command).filter(|command| !command.trim().is_empty() && !command.contains('\0'))
    }

    /// `None` if the task has no dependency field.
    fn needs(&self, section: &Section<'a>, own_line: usize) -> Option<Box<[Need]>> {
        let in_front = section.in_front(Label::Depends).is_some();
        let mut values = Vec::new();
        let mut declared = false;
        for field in section.fields.iter().filter(|field| field.is_dependency()) {
            let entries = self.entries(field);
            let names_a_task = || entries.iter().any(|(_, entry)| depends::names_a_task(entry));
            let counts = match field.label {
                _ if field.form == Form::Front => true,
                _ if in_front => field.trust == Trust::Firm && names_a_task(),
                Label::Depends => true,
                Label::Dependencies => {
                    field.trust > Trust::Stray || field.form == Form::Bold || names_a_task()
                }
                _ => names_a_task() || field.trust == Trust::Firm && is_number_list(field.value),
            };
            if counts {
                declared = true;
                values.extend(entries);
            }
        }
        values.extend(depends::in_title(section.headline.title).map(|value| (own_line, value)));
        let wrapped = self.wrapped_title(section);
        values.extend(wrapped.filter_map(|(at, text)| Some((at, depends::in_title(text)?))));
        if !declared {
            let columns = self.indexed(section).iter().filter(|field| field.is_dependency());
            values.extend(columns.map(|field| (field.lines.start, field.value)));
        }
        let mut needs = Vec::new();
        for (at, value) in &values {
            let line = i32::try_from(at.cast_signed() - own_line.cast_signed()).unwrap_or_default();
            needs.extend(depends::read(value).into_iter().map(|target| Need { line, target }));
        }
        (declared || !values.is_empty()).then(|| needs.into())
    }

    /// The lines that a checklist item's first line runs on to.
    fn wrapped_title(&self, section: &Section<'a>) -> impl Iterator<Item = (usize, &'a str)> {
        let fields = section.fields.iter().filter(|field| field.label != Label::Other);
        let end = match section.check_box {
            Some(_) => fields.map(|field| field.lines.start).min().unwrap_or(section.lines.end),
            None => 0,
        };
        self.page
            .lines(section.lines.start + 1..end)
            .take_while(|(_, line)| line.kind == Kind::Text && bullet(line.text).is_none())
            .map(|(at, line)| (at, line.text))
    }
}

/// `4, 6` or `#4`.
fn is_number_list(value: &str) -> bool {
    value.contains(char::is_numeric) && value.chars().all(|c| c.is_numeric() || "#,. ".contains(c))
}

/// A rule that protects the user counts even far down, if it is in bold.
fn counts(field: &Field) -> bool {
    match field.form {
        Form::Heading => field.label == Label::Priority,
        Form::Column => true,
        Form::Bold | Form::BoldBullet if matches!(field.label, Label::Accept | Label::Review) => {
            true
        }
        Form::Bold if field.label == Label::MayChange => true,
        _ => field.trust > Trust::Stray,
    }
}

/// A short value without emoji, emphasis or remark.
fn plain(value: &str) -> &str {
    let value = value.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '-');
    let value = span(value, |c| !"(—<".contains(c)).0;
    value
        .split(" - ")
        .next()
        .unwrap_or(value)
        .trim_end_matches(|c: char| !c.is_alphanumeric() && c != ']')
}

/// The inside of the backticks that `text` starts with, if no others follow.
fn code_span(text: &str) -> Option<&str> {
    let (ticks, rest) = span(text.trim(), |c| c == '`');
    let (inside, after) = rest.split_once(ticks).filter(|_| !ticks.is_empty())?;
    (!after.contains('`')).then(|| inside.trim())
}
