//! A task in a file of its own. Its ID is in the front matter, the first heading or the file's name.

use crate::tasks::markdown::Section;
use crate::tasks::markdown::fields::{self, Field, Form, Trust};
use crate::tasks::markdown::headline::Headline;
use crate::tasks::markdown::page::Page;
use crate::tasks::place::Place;
use crate::tasks::words::{self, Label};
use crate::tasks::{ids, limit};

fn stated<'a>(fields: &[Field<'a>], label: Label) -> Option<&'a str> {
    let field = fields.iter().find(|field| field.label == label && field.trust == Trust::Firm);
    field.map(|field| field.value.trim_matches(['`', '*'])).filter(|value| !value.is_empty())
}

/// Backlog.md, or a tool that copies it.
pub fn is_backlog(page: &Page, place: Place, front: &[Field]) -> bool {
    stated(front, Label::Id).is_some_and(|id| {
        let named =
            place.stem().split_once(" - ").is_some_and(|(name, _)| name.eq_ignore_ascii_case(id));
        named
            || front.iter().any(|field| field.name == "created_date")
            || page.text.contains("<!-- AC:BEGIN -->")
    })
}

/// What a file says of itself.
pub struct Identity<'a> {
    /// The heading that is its title.
    first: Option<usize>,
    headline: Headline<'a>,
    front_id: Option<&'a str>,
    has_status: bool,
    /// It has a status, and is a story or has dependencies in its front matter.
    is_tracked: bool,
}

impl<'a> Identity<'a> {
    pub fn of(page: &Page<'a>, place: Place, front: &[Field<'a>], headings: &[Section]) -> Self {
        let first = page.lines(0..page.len()).find(|(_, line)| line.level().is_some());
        let front_id = stated(front, Label::Id);
        let titled = first.map(|(at, line)| (at, line, Headline::of(line.title()))).filter(
            |(at, line, headline)| {
                let named = place.id().map(|found| found.id).or(front_id);
                let same = headline
                    .found
                    .zip(named)
                    .is_some_and(|(found, id)| ids::canonical(found.id) == ids::canonical(id));
                let peer = |other: &Section| {
                    other.first.is_some_and(|first| {
                        first != *at && page.line(first).level() <= line.level()
                    })
                };
                let own = same || place.folder.is_some() && headline.found.is_some();
                let section = words::label(line.title()).0 != Label::Other;
                (line.level() == Some(1) && !section || own) && !headings.iter().any(peer)
            },
        );
        let (first, headline) =
            titled.map(|(at, _, headline)| (Some(at), headline)).unwrap_or_default();
        let states_status = || {
            let start = first.map_or(0, |at| at + 1);
            let end = page.lines(start..page.len()).find(|(_, line)| line.level().is_some());
            let end = end.map_or(page.len(), |(at, _)| at);
            stated(front, Label::Status).is_some()
                || words::label(page.line(end).title()).0 == Label::Status
                || stated(&fields::scan(page, start..end, false), Label::Status).is_some()
        };

        let story = headline.found.is_some_and(|found| found.named && !found.sure);
        let linked = front.iter().any(Field::is_dependency) && place.id().is_some();
        let has_status = (story || place.id().is_some()) && states_status();
        let is_tracked = (story || linked) && has_status;
        Self { first, headline, front_id, has_status, is_tracked }
    }

    /// Whether the headings and boxes inside the file are mere steps of one task.
    pub fn is_one_task(&self, place: Place, headings: &[Section], items: &[Section]) -> bool {
        let mut inner = headings.iter().filter(|heading| heading.first != self.first).peekable();
        if inner.peek().is_none() && items.is_empty() {
            return true;
        }
        let named = place.id().filter(|found| !words::DOCUMENTS.has(ids::prefix(found.id)));
        let own_id = self.front_id.or(self.headline.found.or(named).map(|found| found.id));
        let only = headings.len() == 1 && items.is_empty();
        if only && named.is_some_and(|found| inner.clone().any(|inner| inner.has_id(found.id))) {
            return true;
        }
        let repeats =
            |section: &Section| own_id.is_some_and(|id| section.is_sure() && section.has_id(id));
        if inner.clone().any(|heading| heading.has_status() || repeats(heading)) {
            return false;
        }
        let sure = self.headline.found.or(named).is_some_and(|found| found.sure);
        let steps = !inner.any(Section::is_sure) && !items.iter().any(Section::is_sure);
        let listing = words::DOCUMENTS.has(place.topic());
        let prefixed = named.is_some_and(|found| !ids::prefix(found.id).is_empty());
        // A name alone does not outweigh `T01` and `T02` inside the file.
        let titled = self.headline.found.is_some();
        let ticket =
            if steps { self.has_status || headings.is_empty() } else { self.has_status && titled };
        let filed = place.folder.is_some() && (steps || prefixed);
        sure || !listing
            && (self.front_id.is_some() || self.is_tracked || filed || prefixed && ticket)
    }

    pub fn section(
        self,
        page: &Page<'a>,
        place: Place<'a>,
        mut fields: Vec<Field<'a>>,
        headings: &[Section<'a>],
    ) -> Option<Section<'a>> {
        let Self { mut first, mut headline, front_id, .. } = self;
        let lines = page.trimmed(0..page.len());
        let mut scanned = None;
        if let Some(only) = headings.first()
            && (only.first == first || place.id().is_some_and(|found| only.has_id(found.id)))
        {
            scanned = (only.lines.end == lines.end).then(|| only.fields.clone());
            (first, headline) = (only.first, only.headline.clone());
        }
        fields.extend(fields::scan(page, 0..first.unwrap_or_default(), false));
        let body = first.map_or(0, |at| page.after(at))..lines.end;
        fields.extend(scanned.unwrap_or_else(|| fields::scan(page, body, false)));

        let named = place.id();
        let found =
            headline.found.filter(|found| found.sure || named.is_none_or(|named| !named.sure));
        let stated_id = front_id
            .or(stated(&fields, Label::Id).filter(|id| ids::is_usable(id) && found.is_none()));
        let id = stated_id.or(found.or(named).map(|found| found.id));
        if headline.found.is_some() && found.is_none() {
            headline = Headline { title: page.line(first?).title(), ..Headline::default() };
        }
        let mut section = Section { headline, first, lines, fields, ..Section::default() };
        let tracked = section.has_status()
            || section.fields.iter().any(|field| match field.label {
                Label::Depends | Label::Agent | Label::Accept => field.trust == Trust::Firm,
                Label::Dependencies => field.form != Form::Heading && id.is_some(),
                _ => false,
            });
        let sure = found.or(named).is_some_and(|found| found.sure);
        let agreed = found.zip(named).is_some_and(|(found, named)| {
            !ids::prefix(found.id).is_empty()
                && ids::canonical(found.id) == ids::canonical(named.id)
        });
        let document = words::DOCUMENTS.has(place.topic())
            && named.is_none_or(|named| ids::prefix(named.id).is_empty());
        let record = front_id.is_some_and(|id| is_record(id, place));
        let is_task = sure
            || !document
                && (tracked
                    || agreed
                    || place.folder.is_some()
                    || front_id.is_some_and(|id| ids::leading(id).is_some()));
        section.unnumbered = id.is_none();
        let id = id.unwrap_or(place.stem());
        // What is left of an ID that is too long is still too long, and is reported.
        section.id = id.split_at(id.floor_char_boundary(2 * limit::ID_BYTES)).0;
        (is_task && !record).then_some(section)
    }
}

/// Backlog.md's documents, decisions and milestones have IDs too.
fn is_record(id: &str, place: Place) -> bool {
    let folder = match ids::prefix(id).to_lowercase().as_str() {
        "doc" => "docs",
        "decision" => "decisions",
        "m" => "milestones",
        _ => return false,
    };
    place.path.split('/').any(|name| name == folder)
}
