//! A checklist: a box and an ID per task, as Spec Kit and Kiro write them.

use std::collections::HashSet;

use super::plan::{self, Index};
use crate::tasks::markdown::Section;
use crate::tasks::markdown::fields::{self, Field, Form};
use crate::tasks::markdown::headline::Headline;
use crate::tasks::markdown::page::{Kind, Page, bullet, indent};
use crate::tasks::markdown::signs::{self, Above};
use crate::tasks::place::Place;
use crate::tasks::words::{self, Label};
use crate::tasks::{ids, limit};

pub fn sections<'a>(page: &Page<'a>) -> Vec<Section<'a>> {
    let mut sections: Vec<Section> = Vec::new();
    // The items that a deeper line would be nested in: their depth and their place.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut group = 0;
    // Under such a heading, `- [ ] Task 1 is complete` names a task and is none.
    let mut dependencies = false;
    let mut above = None;
    for (at, line) in page.lines(0..page.len()) {
        if line.level().is_some() {
            group += 1;
            open.clear();
            above = signs::is_idle_column(line.title()).then_some(Above::Finished(at));
            dependencies =
                matches!(words::label(line.title()).0, Label::Depends | Label::Dependencies);
        }
        let Some((check_box, rest)) = line.item() else { continue };
        let depth = indent(line.text);
        while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
        let headline = Headline::of(rest);
        let parent = open.last().map(|(_, parent)| *parent);
        let outer = parent.and_then(|parent| sections.get(parent));
        let next_number = || {
            let last = sections.last()?.id.split('.').next()?.parse::<u32>().ok()?;
            headline
                .found
                .map(|found| found.id)
                .filter(|id| outer.is_none() && id.parse().ok() == last.checked_add(1))
        };
        let Some(id) = task_id(&headline, outer).or_else(next_number) else { continue };
        if dependencies && headline.found.is_some_and(|found| found.named) {
            continue;
        }
        if sections.len() > limit::TASKS {
            break;
        }
        open.push((depth, sections.len()));
        let (first, check_box) = (Some(at), Some(check_box));
        sections.push(Section {
            id,
            headline,
            first,
            check_box,
            parent,
            group,
            above,
            ..Section::default()
        });
    }
    let mut next = page.len();
    for section in sections.iter_mut().rev() {
        let start = section.first.unwrap_or_default();
        section.lines = page.trimmed(start..end_of_item(page, start, next));
        section.fields = fields::scan(page, start + 1..section.lines.end, true);
        next = start;
    }
    sections
}

/// A nested box is a criterion, unless its ID is of its parent's kind.
fn task_id<'a>(headline: &Headline<'a>, outer: Option<&Section>) -> Option<&'a str> {
    let found = headline.found?;
    let prefix = ids::prefix(found.id);
    let counted = found.id.contains('.') || found.rest.starts_with(['.', ')', ':']);
    let shaped = match prefix {
        "" => counted || found.named,
        _ => {
            !prefix.contains(char::is_lowercase)
                && (found.id.contains('-') || found.id.len() > prefix.len() + 1)
        }
    };
    let fits = outer.is_none_or(|outer| match prefix {
        "" => found.id.contains('.') || found.sure,
        _ => prefix == ids::prefix(outer.id),
    });
    ((found.sure || shaped) && fits).then_some(found.id)
}

fn end_of_item(page: &Page, start: usize, limit: usize) -> usize {
    let depth = indent(page.line(start).text);
    let mut below = page.lines(start + 1..limit);
    let end = below.find(|(at, line)| match line.kind {
        Kind::Heading(_) | Kind::Rule => true,
        Kind::Text if indent(line.text) <= depth => {
            let field =
                fields::starts_field(page, *at).is_some_and(|(label, _)| label != Label::Other);
            page.line(at - 1).kind == Kind::Blank || bullet(line.text).is_some() && !field
        }
        _ => false,
    });
    end.map_or(limit, |(at, _)| at)
}

/// The items that lie in no heading's section.
fn outside<'s, 'a>(
    items: &'s [Section<'a>],
    headings: &'s [Section<'a>],
) -> impl Iterator<Item = &'s Section<'a>> {
    items.iter().filter(|item| {
        let above = headings.partition_point(|heading| heading.lines.end <= item.lines.start);
        headings.get(above).is_none_or(|heading| !heading.lines.contains(&item.lines.start))
    })
}

/// Whether the boxes are the tasks of a file, and not criteria or an index of its headings.
pub fn outweighs(items: &[Section], headings: &[Section]) -> bool {
    if items.is_empty() || headings.is_empty() {
        return !items.is_empty();
    }
    if !headings.iter().any(Section::is_sure) && items.iter().any(Section::is_sure) {
        return true;
    }
    let headed: HashSet<_> = headings.iter().map(|heading| ids::canonical(heading.id)).collect();
    let unheaded =
        outside(items, headings).filter(|item| !headed.contains(&ids::canonical(item.id)));
    !headings.iter().any(Section::has_status) && unheaded.count() > headings.len()
}

/// A list of boxes beside a plan's sections gives their status, as an index table does.
pub fn add_to_index<'a>(items: &[Section<'a>], headings: &[Section<'a>], index: &mut Index<'a>) {
    for item in outside(items, headings).filter(|item| item.is_sure()) {
        let field =
            Field::new("Status", item.check_box.unwrap_or_default(), item.lines.start, Form::Plain);
        plan::add_to_index(index, item.id, field);
    }
}

/// Kiro numbers its tasks, Spec Kit counts from `T001`, and both call the file `tasks.md`.
pub fn is_foreign(place: Place, items: &[Section]) -> bool {
    let theirs = |item: &Section| {
        let digits = item.id.trim_start_matches(['T', '-']);
        digits.len() >= 3 && item.id.starts_with('T') || ids::prefix(item.id).is_empty()
    };
    place.stem().eq_ignore_ascii_case("tasks") || items.first().is_some_and(theirs)
}
