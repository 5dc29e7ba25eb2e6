//! A plan: a heading per task, at any level, and perhaps an index table.
//!
//! `T01` and `Task 1` always head a task. Headings such as `US-001` or `3.` do if some heading of
//! their family, the same level and prefix, has a task's fields.

use std::collections::{HashMap, HashSet};

use proto::{TaskState, t};

use crate::tasks::ids;
use crate::tasks::markdown::fields::{self, Field, Form, Trust};
use crate::tasks::markdown::headline::Headline;
use crate::tasks::markdown::page::{Kind, Page, cells};
use crate::tasks::markdown::{Document, Fault, Section, depends, signs, status};
use crate::tasks::task::{Layout, Target, printable};
use crate::tasks::words::{self, Label};

pub type Index<'a> = HashMap<String, Vec<Field<'a>>>;

pub fn sections<'a>(page: &Page<'a>, index: &Index) -> Vec<Section<'a>> {
    let headings = page.lines(0..page.len()).filter(|(_, line)| line.level().is_some());
    let mut sections: Vec<_> = headings
        .filter_map(|(at, line)| {
            let headline = Headline::of(line.title());
            Some(Section {
                id: headline.found?.id,
                headline,
                first: Some(at),
                ..Section::default()
            })
        })
        .collect();
    delimit(page, &mut sections);
    if sections.len() > 1 || sections.first().is_some_and(|only| level(page, only) > 1) {
        let mut kept = tasks_among(page, &sections, index).into_iter();
        sections.retain(|_| kept.next().unwrap_or_default());
        delimit(page, &mut sections);
    } else {
        sections.retain(|only| only.is_sure());
    }
    sections
}

fn level(page: &Page, section: &Section) -> u8 {
    section.first.and_then(|at| page.line(at).level()).unwrap_or_default()
}

/// Gives each section its lines, its fields, its group and the section that it is nested in.
fn delimit<'a>(page: &Page<'a>, sections: &mut [Section<'a>]) {
    let starts: Vec<usize> = sections.iter().filter_map(|section| section.first).collect();
    let mut open: Vec<(u8, usize)> = Vec::new();
    let mut group = 0;
    for (place, (section, &start)) in sections.iter_mut().zip(&starts).enumerate() {
        let own = level(page, section);
        open.retain(|(level, _)| *level < own);
        (section.parent, section.group) = (open.last().map(|(_, parent)| *parent), group);
        open.push((own, place));
        let next = starts.get(place + 1).copied().unwrap_or(page.len());
        let mut end = next;
        for (at, line) in page.lines(start + 1..next) {
            // People put the heading of their answers at any level.
            let Some(level) = line.level() else { continue };
            if level <= own && words::label(line.title()).0 != Label::Answers {
                open.retain(|(open, _)| *open < level);
                (end, group) = (end.min(at), group + 1);
            }
        }
        let lines = page.trimmed(start..end);
        if section.lines != lines {
            section.fields = fields::scan(page, page.after(start)..lines.end, false);
            section.lines = lines;
        }
    }
}

/// How much a heading with an ID looks like a task.
#[derive(Default, Clone, Copy)]
struct Evidence {
    status: bool,
    dependencies: bool,
    boxes: bool,
}

fn tasks_among(page: &Page, sections: &[Section], index: &Index) -> Vec<bool> {
    let family = |section: &Section<'_>| {
        let named = section.headline.found.is_some_and(|found| found.named);
        (level(page, section), ids::prefix(section.id).to_owned(), named, section.is_sure())
    };
    let mut families: HashMap<_, Evidence> = HashMap::new();
    let mut with_status = HashSet::new();
    let mut holds_sure = vec![false; sections.len()];
    for section in sections {
        let evidence = families.entry(family(section)).or_default();
        if section.has_status() {
            with_status.insert(section.id);
        }
        let listed = !index.is_empty() && index.contains_key(&ids::canonical(section.id));
        evidence.status |= section.has_status() || listed;
        evidence.dependencies = evidence.dependencies || section.fields.iter().any(names_tasks);
        evidence.boxes = evidence.boxes
            || page.lines(section.lines.clone()).any(|(_, line)| line.item().is_some());
        if let Some(parent) = section.parent.and_then(|parent| holds_sure.get_mut(parent)) {
            *parent |= section.is_sure();
        }
    }
    let mut kept: Vec<bool> = Vec::with_capacity(sections.len());
    for (section, holds_sure) in sections.iter().zip(holds_sure) {
        let evidence = families.get(&family(section)).copied().unwrap_or_default();
        let labelled = !ids::prefix(section.id).is_empty() || family(section).2;
        let fielded = evidence.status || labelled && evidence.dependencies;
        let outer = section.parent.filter(|parent| kept.get(*parent) == Some(&true));
        let is_task = match outer.and_then(|parent| sections.get(parent)) {
            // Else it is a step of the task above.
            Some(outer) => fielded || section.is_sure() && is_subtask_id(section.id, outer.id),
            // A feature or a story that holds tasks is their heading.
            None => section.is_sure() || !holds_sure && (fielded || labelled && evidence.boxes),
        };
        let remark = !section.has_status() && with_status.contains(section.id);
        kept.push(is_task && !remark);
    }
    kept
}

fn is_subtask_id(id: &str, outer: &str) -> bool {
    id.strip_prefix(outer).is_some_and(|rest| rest.starts_with(|c: char| !c.is_ascii_digit()))
}

fn names_tasks(field: &Field) -> bool {
    field.is_dependency()
        && field.trust == Trust::Firm
        && field.lines.len() == 1
        && !depends::read(field.value).iter().any(|target| matches!(target, Target::Words(_)))
}

/// An ID has few rows in a real plan, and each is looked at for every task with that ID.
pub fn add_to_index<'a>(index: &mut Index<'a>, id: &str, field: Field<'a>) {
    const MOST_CELLS: usize = 24;
    let cells = index.entry(ids::canonical(id)).or_default();
    if cells.len() < MOST_CELLS {
        cells.push(field);
    }
}

/// The status, dependencies and priority that a table gives for each ID.
pub fn index<'a>(page: &Page<'a>) -> Index<'a> {
    let mut index = Index::new();
    let mut columns: Vec<(Label, &str)> = Vec::new();
    for (at, line) in page.lines(0..page.len()) {
        let Some(row) = cells(line.text).filter(|_| line.kind == Kind::Text) else {
            columns.clear();
            continue;
        };
        if page.line(at + 1).is_table_rule() {
            columns = row.iter().map(|name| (words::label(name).0, *name)).collect();
            continue;
        }
        let mut cells = row.iter().zip(&columns);
        let named = cells.clone().find(|(_, (label, _))| *label == Label::Id).or(cells.next());
        let Some(found) = named.and_then(|(cell, _)| Headline::of(cell).found) else { continue };
        for (&value, &(label, name)) in row.iter().zip(&columns) {
            let label = match label {
                Label::Status | Label::Depends | Label::Dependencies | Label::Priority => label,
                Label::State if status::read(value).is_some() => Label::Status,
                Label::Requires if depends::names_a_task(value) => label,
                _ if signs::is_raised_flag(name, value) => Label::Finished,
                _ => continue,
            };
            let field = Field { label, ..Field::new(name, value, at, Form::Column) };
            add_to_index(&mut index, found.id, field);
        }
    }
    index
}

/// Headings beside a plan's tasks that say they are pending, and lack an ID.
pub(in crate::tasks::markdown) fn nameless(document: &Document) -> Vec<Fault> {
    let page = &document.page;
    let task_level = match document.sections.first() {
        Some(first) if document.layout == Layout::Plan => level(page, first),
        Some(_) => return Vec::new(),
        None => 2,
    };
    let starts = document.sections.iter().map(|section| section.lines.start).chain([page.len()]);
    let ends = [0].into_iter().chain(document.sections.iter().map(|section| section.lines.end));
    let between = ends.zip(starts).flat_map(|(from, to)| page.lines(from..to));
    let pending = |at: usize| {
        let below = at + 1..(at + 12).min(page.len());
        let end = page.lines(below.clone()).find(|(_, line)| line.level().is_some());
        let fields = fields::scan(page, below.start..end.map_or(below.end, |(at, _)| at), false);
        fields.iter().any(|field| {
            field.label == Label::Status && status::read(field.value) == Some(TaskState::Pending)
        })
    };
    let phase =
        |title: &str| words::fold(title).split(' ').any(|word| words::NOT_A_TASK.has_folded(word));
    between
        .filter(|(at, line)| {
            line.level() == Some(task_level) && !phase(line.title()) && pending(*at)
        })
        .map(|(line, heading)| Fault {
            line,
            message: t!("tasks-no-id", heading = printable(heading.title(), 60)),
            hint: t!("tasks-no-id-hint"),
        })
        .collect()
}
