//! Which layout a file has. Each layout's reader gives the same [`Section`]s.

mod checklist;
mod own_file;
mod plan;

use std::collections::HashMap;

pub(super) use self::plan::nameless;
use super::fields::Trust;
use super::{Document, Section, front, signs};
use crate::tasks::ids;
use crate::tasks::task::Layout;
use crate::tasks::words::Label;

pub(super) fn find_sections(document: &mut Document) {
    let (page, place) = (&document.page, document.place);
    let front = front::fields(page);
    let backlog = own_file::is_backlog(page, place, &front);
    let (mut headings, mut items) = (Vec::new(), Vec::new());
    if !backlog {
        document.index = plan::index(page);
        headings = plan::sections(page, &document.index);
        items = checklist::sections(page);
    }
    let identity = own_file::Identity::of(page, place, &front, &headings);
    let whole = backlog || identity.is_one_task(place, &headings, &items);
    // A name such as `sprint2.md` only looks like an ID, and must not hide the tasks inside.
    let own = whole.then(|| identity.section(page, place, front, &headings)).flatten();
    if let Some(own) = own {
        document.layout = if backlog { Layout::Backlog } else { Layout::OwnFile };
        document.foreign = backlog;
        document.sections.push(own);
        document.index.clear();
    } else if checklist::outweighs(&items, &headings) {
        document.layout = Layout::Checklist;
        document.foreign = checklist::is_foreign(place, &items);
        document.sections = items;
    } else {
        checklist::add_to_index(&items, &headings, &mut document.index);
        signs::inherit(page, &mut headings);
        document.sections = headings;
    }
    find_parents(&mut document.sections);
}

/// Adds to the parents that nesting gave: `2` is the parent of `2.1`.
fn find_parents(sections: &mut [Section]) {
    let mut places = HashMap::new();
    let dotted = sections.iter().any(|section| section.id.contains('.'));
    for at in 0..sections.len() {
        let Some((earlier, [section, ..])) = sections.split_at_mut_checked(at) else { return };
        if dotted {
            let stem = section.id.rsplit_once('.').map(|(stem, _)| stem);
            section.parent = section.parent.or_else(|| places.get(stem?).copied());
            places.insert(section.id, at);
        }
        if let Some(parent) = section.parent.and_then(|parent| earlier.get_mut(parent)) {
            parent.has_children = true;
        }
    }
}

impl Section<'_> {
    fn is_sure(&self) -> bool {
        self.headline.found.is_some_and(|found| found.sure)
    }

    fn has_status(&self) -> bool {
        self.fields.iter().any(|field| {
            field.label == Label::Status && field.trust > Trust::Stray || field.is_own()
        })
    }

    fn has_id(&self, id: &str) -> bool {
        self.id == id || ids::canonical(self.id) == ids::canonical(id)
    }
}
