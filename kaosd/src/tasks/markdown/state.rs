//! A task's state, from all the places that can give one.
//!
//! The first of its box, its Status field, a mark in its title and the plan's index decides, and
//! failing those its inner boxes. But pending never wins an argument: if another place says
//! otherwise, or one is not understood, the task is held. The folder has the last word.

use proto::TaskState::{self, *};
use proto::t;

use super::fields::{Field, Form, Trust};
use super::headline::STRIKE;
use super::page::{Kind, bullet, check_box};
use super::signs::Above;
use super::{Document, Fault, Section, status};
use crate::tasks::ids;
use crate::tasks::task::{Layout, printable};
use crate::tasks::words::Label;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Box,
    Field,
    Mark,
    Index,
    /// A box in a list that indexes a plan.
    IndexBox,
    Strike,
    /// A status further down, in a task that has one in the usual place.
    Aside,
    /// Looks like a status, is not understood, and may be prose. It is never edited.
    Prose,
}

#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub origin: Origin,
    pub text: &'a str,
    pub line: usize,
    pub state: Option<TaskState>,
}

impl<'a> Document<'a> {
    /// A Status field's value, also where it is on the lines below.
    pub(super) fn status_text(&self, field: &Field<'a>) -> &'a str {
        // Front matter may give it as a list of one, as Obsidian does.
        let kind = match field.form {
            Form::Front if field.lines.len() == 2 => Kind::Front,
            _ => Kind::Text,
        };
        let mut below = self.page.lines(field.below()).filter(|(_, line)| line.kind == kind);
        let Some((_, first)) = below.next().filter(|_| field.value.is_empty()) else {
            return field.value;
        };
        let text = bullet(first.text).unwrap_or(first.text).trim();
        let choices =
            below.take_while(|(_, line)| line.item().is_some() && check_box(text).is_some());
        choices.last().map_or(text, |(_, last)| self.page.across(text, last.text.trim_end()))
    }

    /// The line after a Status field's value.
    pub(super) fn status_end(&self, field: &Field<'a>) -> usize {
        let end = self.page.span(self.status_text(field)).end;
        field.below().find(|at| self.page.start_of(*at) > end).unwrap_or(field.lines.end)
    }

    pub(super) fn indexed(&self, section: &Section) -> &[Field<'a>] {
        let rows = (!self.index.is_empty()).then(|| self.index.get(&ids::canonical(section.id)));
        rows.flatten().map_or(&[], Vec::as_slice)
    }

    /// The strongest first.
    pub(super) fn sources(&self, section: &Section<'a>) -> Vec<Source<'a>> {
        let source = |origin, text, line| Source { origin, text, line, state: status::read(text) };
        let first = section.first.unwrap_or_default();
        let mut sources: Vec<_> =
            section.check_box.map(|text| source(Origin::Box, text, first)).into_iter().collect();
        let in_front = section.in_front(Label::Status).is_some();
        let firm = |field: &Field| {
            field.label == Label::Status
                && field.trust == Trust::Firm
                && (field.form == Form::Front) == in_front
        };
        let mut found = section.fields.iter().any(firm);
        let statuses = section
            .fields
            .iter()
            .filter(|field| matches!(field.label, Label::Status | Label::State));
        for field in
            statuses.filter(|field| self.layout != Layout::Backlog || field.form == Form::Front)
        {
            let mut next = source(Origin::Field, self.status_text(field), field.lines.start);
            let prominent = matches!(field.form, Form::Bold | Form::Heading | Form::Front);
            match next.state {
                _ if firm(field) => {}
                Some(_) if !found => found = true,
                Some(_) if prominent || field.trust == Trust::Firm => next.origin = Origin::Aside,
                None if field.label == Label::Status && field.trust == Trust::Likely => {
                    next.origin = Origin::Prose
                }
                _ => continue,
            }
            sources.push(next);
        }
        for &mark in section.headline.marks.iter().filter(|_| self.layout != Layout::Backlog) {
            let struck =
                Source { origin: Origin::Strike, text: mark, line: first, state: Some(Cancelled) };
            sources.push(if mark == STRIKE { struck } else { source(Origin::Mark, mark, first) });
        }
        for field in self.indexed(section).iter().filter(|field| field.label == Label::Status) {
            let origin = if field.form == Form::Column { Origin::Index } else { Origin::IndexBox };
            let blank = field.value.is_empty() || matches!(field.value, "-" | "—");
            sources.extend((!blank).then(|| source(origin, field.value, field.lines.start)));
        }
        sources.sort_by_key(|source| source.origin);
        sources
    }

    /// The boxes inside a task that are not its status.
    pub(super) fn inner_boxes<'s>(
        &'s self,
        section: &'s Section<'a>,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + 's {
        let mut fields = section.fields.iter().peekable();
        let mut skip_to = 0;
        self.page.lines(section.lines.clone()).filter_map(move |(at, line)| {
            while let Some(field) = fields.next_if(|field| field.lines.start <= at) {
                if field.label == Label::Status
                    || field.is_dependency()
                    || field.is_block() && field.label != Label::Notes
                {
                    skip_to = skip_to.max(field.lines.end);
                }
            }
            line.item().filter(|_| at >= skip_to && Some(at) != section.first)
        })
    }

    pub(super) fn state(&self, section: &Section<'a>) -> (TaskState, Option<Fault>) {
        let sources = self.sources(section);
        let (mut written, mut doubt) = match weigh(&sources) {
            Ok(written) => (written, None),
            Err(fault) => (Some(Pending), Some(fault)),
        };
        if written.is_none() && !self.moves() {
            let mut boxes = self.inner_boxes(section).peekable();
            let any = boxes.peek().is_some();
            written =
                (any && boxes.all(|(boxed, _)| status::read(boxed) == Some(Done))).then_some(Done);
            if let Some(Above::Column(state)) = section.above {
                written.get_or_insert(state);
            }
            if written.is_none() && !section.fields.iter().any(Field::is_own) {
                doubt = self.sign_of_status(section);
            }
        }
        if let [only @ Source { origin: Origin::Box, state: Some(Pending), .. }] = sources[..] {
            doubt = self.sign_beside_box(section).map(|(line, text)| disagree(&text, line, &only));
        }
        if let Some(own) =
            section.fields.iter().find(|field| field.is_own()).filter(|_| !self.moves())
        {
            // It holds only while the status that KAOS wrote with it is still there.
            let carrier =
                written == Some(Running) || written == Some(Pending) && section.check_box.is_some();
            match status::read(own.value) {
                Some(state) if carrier || written.is_none_or(|written| written == state) => {
                    return (state, doubt);
                }
                Some(_) => {}
                None => doubt = doubt.or_else(|| Some(unknown(own.value, own.lines.start))),
            }
        }
        let finished = section.labelled(Label::Finished).any(Field::has_time);
        let state = self.settle(written.unwrap_or(Pending), finished);
        (state, doubt.filter(|_| matches!(state, Pending | Running)))
    }

    /// Whether the file goes from one state folder to another.
    pub(super) fn moves(&self) -> bool {
        self.layout == Layout::OwnFile && self.place.folder.is_some()
    }

    /// The state of a task whose text says `written`, given its folder.
    pub(super) fn settle(&self, written: TaskState, finished: bool) -> TaskState {
        let Some(folder) = self.place.folder else { return written };
        match (folder, written) {
            (_, Cancelled) | (Cancelled, Done) => written,
            (Done | Cancelled, _) => folder,
            (Backlog, _) if self.layout == Layout::Backlog => Backlog,
            (Pending | Running, _) if !self.moves() => written,
            (_, Pending) => folder,
            _ if !self.moves() => written,
            // KAOS wrote both, and a person has dragged the file back.
            (Pending, Failed) if finished => Pending,
            (Pending | Running, _) | (Review, Waiting) => written,
            _ => folder,
        }
    }
}

fn unknown(value: &str, line: usize) -> Fault {
    let message = t!("tasks-unknown-status", status = printable(value, 60));
    Fault { line, message, hint: t!("tasks-unknown-status-hint") }
}

fn disagree(text: &str, line: usize, first: &Source) -> Fault {
    let (status, other) = (printable(text, 60), printable(first.text, 60));
    let message = t!(
        "tasks-two-statuses",
        status = status,
        other = other,
        line = (first.line + 1).to_string()
    );
    Fault { line, message, hint: t!("tasks-two-statuses-hint") }
}

fn weigh(sources: &[Source]) -> Result<Option<TaskState>, Fault> {
    let Some(first) = sources.first() else { return Ok(None) };
    let mut state = first.state.ok_or_else(|| unknown(first.text, first.line))?;
    let mut field = None;
    for source in sources {
        let ticked = first.origin == Origin::Box && state == Done;
        let agrees = match (source.origin, source.state) {
            _ if ticked => true,
            (Origin::Field, None) => return Err(unknown(source.text, source.line)),
            (Origin::Prose, _) if first.origin == Origin::Box => {
                return Err(unknown(source.text, source.line));
            }
            // A second one that is pending too may belong to a task whose heading is damaged.
            (Origin::Field, Some(said)) if field.is_some() => said == state && said != Pending,
            (Origin::Field, Some(said)) => {
                field = Some(said);
                if !matches!(said, Pending | Done) {
                    state = said;
                }
                said != Done || state != Pending
            }
            (Origin::Index, None) if state == Pending => {
                return Err(unknown(source.text, source.line));
            }
            (_, said) => state != Pending || said.is_none_or(|said| said == Pending),
        };
        if !agrees {
            return Err(disagree(source.text, source.line, first));
        }
    }
    Ok(Some(state))
}
