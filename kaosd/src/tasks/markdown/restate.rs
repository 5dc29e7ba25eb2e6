//! Writing a state, and a task's times, in the file's own idiom.

use jiff::Timestamp;
use proto::TaskState::{self, *};

use super::fields::{Field, Form, Trust};
use super::page::{Kind, bullet};
use super::splice::Splices;
use super::state::{Origin, Source};
use super::status::{self, Idiom};
use super::{Document, Section};
use crate::tasks::ids::{before, span};
use crate::tasks::task::Layout;
use crate::tasks::words::{self, Label, Tongue};

/// What an edit needs to know of the disk. Paths are relative to the tasks folder.
pub trait Surroundings {
    /// The names of the folders in `folder`.
    fn folders(&self, folder: &str) -> Vec<String>;
    /// The text of the Backlog.md configuration that covers `file`.
    fn backlog_config(&self, file: &str) -> Option<String>;
}

impl<'a> Document<'a> {
    /// The file's new path and text.
    pub(super) fn restate(
        &self,
        section: &Section<'a>,
        state: TaskState,
        times: [Option<Timestamp>; 2],
        surroundings: &dyn Surroundings,
    ) -> (String, String) {
        let mut writer = Writer {
            document: self,
            section,
            splices: Splices::on(self.page.text),
            added: Vec::new(),
        };
        let mut path = self.place.path.to_owned();
        if self.moves() {
            let (folder, meaning) = self.folder_for(state, surroundings);
            if self.place.folder != Some(meaning) {
                path = format!("{}{folder}/{}", self.place.above, self.place.below);
            }
            // So that a file dragged out of the backlog is pending.
            let said = if state == Backlog { Pending } else { state };
            writer.say(said, meaning != state, &self.idiom(surroundings));
        } else if !matches!(self.state(section), (now, None) if now == state) {
            writer.say_in_place(state, &self.idiom(surroundings));
        }
        if !self.layout.shares_file() {
            writer.times(state, times);
        }
        (path, writer.finish())
    }

    /// The folder to move to, by a name in use if there is one, and the state that it stands for.
    fn folder_for(&self, state: TaskState, surroundings: &dyn Surroundings) -> (String, TaskState) {
        if self.place.folder == Some(state) {
            return (String::new(), state);
        }
        let mut folders = surroundings.folders(self.place.above);
        folders.sort();
        let in_use = |state| {
            let usual = folders.iter().find(|name| *name == words::folder_name(state));
            usual.or(folders.iter().find(|name| words::folder(name) == Some(state)))
        };
        let meaning = match state {
            Waiting if in_use(state).is_none() => Review,
            Cancelled if in_use(state).is_none() => Failed,
            _ => state,
        };
        (in_use(meaning).map_or(words::folder_name(meaning), String::as_str).into(), meaning)
    }

    fn idiom(&self, surroundings: &dyn Surroundings) -> Idiom<'a> {
        let mut idiom =
            Idiom { words: Vec::new(), sample: self.page.slice(0..self.page.len().min(2000)) };
        let mut learn = |word: &str, state: Option<TaskState>| {
            idiom.words.extend(state.map(|state| (state, word.into())))
        };
        if self.layout == Layout::Backlog {
            let config = surroundings.backlog_config(self.place.path).unwrap_or_default();
            let config = format!("---\n{config}\n---");
            let page = super::Page::new(&config);
            let fields = super::front::fields(&page);
            for field in fields.iter().filter(|field| field.name == "statuses") {
                super::front::list(&page, field)
                    .into_iter()
                    .for_each(|word| learn(word, words::status(word)));
            }
        }
        for section in self.sections.iter().take(50).filter(|_| self.layout.shares_file()) {
            let fields = section.labelled(Label::Status).chain(self.indexed(section));
            for (word, _) in fields.filter_map(|field| status::parts(field.value)?.word) {
                learn(
                    word,
                    words::usual_status(word)
                        .filter(|state| matches!(state, Pending | Running | Done)),
                );
            }
        }
        idiom
    }
}

struct Writer<'w, 'a> {
    document: &'w Document<'a>,
    section: &'w Section<'a>,
    splices: Splices<'a>,
    added: Vec<(Label, String)>,
}

impl<'a> Writer<'_, 'a> {
    fn say_in_place(&mut self, state: TaskState, idiom: &Idiom) {
        let lane = self.section.in_front(Label::Status).is_some_and(|field| field.name == "lane");
        let closed_list = self.document.layout == Layout::Backlog || lane;
        let listed = status::as_mark(state) == state
            || idiom.word_for(state).is_some()
            || lane && state == Review;
        // If the other tool drops KAOS's field, a task that it shows as running still does not start.
        let said = if closed_list && !listed { Running } else { state };
        let written = self.say(said, true, idiom);
        let plain = self.document.settle(written, false) == state;
        let own = self.section.fields.iter().find(|field| field.is_own());
        self.set(Label::Own, own, (!plain).then(|| state.as_str().into()));
    }

    /// Brings every source into line, and gives what they now say. `must` adds a field if need be.
    fn say(&mut self, state: TaskState, must: bool, idiom: &Idiom) -> TaskState {
        let sources = self.document.sources(self.section);
        let spelt = |source: &Source| match source.origin {
            Origin::Field | Origin::Index => true,
            Origin::Mark => status::parts(source.text).is_some_and(|parts| parts.word.is_some()),
            _ => false,
        };
        for source in &sources {
            let said = if spelt(source) || source.origin == Origin::Aside {
                state
            } else {
                status::as_mark(state)
            };
            let new = match source.origin {
                Origin::Prose => continue,
                Origin::Strike if matches!(state, Done | Cancelled) => continue,
                Origin::Strike => String::new(),
                _ if source.state == Some(said) => continue,
                Origin::Box | Origin::IndexBox => idiom.check_box(said),
                Origin::Mark => Idiom::default().respell(source.text, said).replace('-', " "),
                _ => idiom.respell(source.text, said),
            };
            self.replace(source.text, new);
        }
        let has = |origin| sources.iter().any(|source| source.origin == origin);
        if has(Origin::Box) && !has(Origin::Field) {
            return status::as_mark(state);
        }
        let expressed = sources.first().is_some_and(|first| {
            spelt(first) || first.origin < Origin::Strike && status::as_mark(state) == state
        });
        let overruled = sources.first().is_some_and(|first| first.origin == Origin::Prose);
        if !expressed && (must || overruled) {
            let like = match self.section.tongue() {
                _ if self.document.layout == Layout::Backlog => "To Do",
                Tongue::English => "pending",
                Tongue::Latin => "čeka",
                Tongue::Cyrillic => "чека",
            };
            let word = if state == Pending && like == "pending" {
                like.into()
            } else {
                idiom.word(state, like)
            };
            self.added.push((Label::Status, word));
        }
        state
    }

    fn times(&mut self, state: TaskState, [started, mut finished]: [Option<Timestamp>; 2]) {
        let section = self.section;
        let field = |label| section.labelled(label).find(|field| field.is_time());
        let recorded = field(Label::Finished).is_some_and(Field::has_time);
        if state == Failed && self.document.moves() && !recorded {
            // It tells a failure that KAOS recorded from one that a person wrote in `ready/`.
            finished = finished.or_else(|| Some(Timestamp::now()));
        }
        for (label, time) in [(Label::Started, started), (Label::Finished, finished)] {
            let stale = label == Label::Finished && recorded && matches!(state, Pending | Running);
            if time.is_some() || stale {
                self.set(label, field(label), time.map(proto::text::local_time));
            }
        }
    }

    /// Changes, adds or removes one of the fields that KAOS keeps.
    fn set(&mut self, label: Label, field: Option<&Field<'a>>, value: Option<String>) {
        match (field, value) {
            (Some(field), Some(value)) => self.replace(field.value, value),
            (None, Some(value)) => self.added.push((label, value)),
            (Some(field), None) => {
                if self.is_alone(field) {
                    self.splices.remove(&self.document.page, field.lines.start);
                } else {
                    self.replace(field.value, "—".into());
                }
            }
            (None, None) => {}
        }
    }

    fn is_alone(&self, field: &Field) -> bool {
        self.section.fields.iter().filter(|other| other.lines.start == field.lines.start).count()
            == 1
    }

    fn replace(&mut self, value: &'a str, new: String) {
        let page = &self.document.page;
        let lead = page.text.get(..page.span(value).start).unwrap_or_default();
        let space = if value.is_empty() && lead.ends_with([':', '*', '_']) { " " } else { "" };
        self.splices.replace(value, format!("{space}{new}"));
    }

    fn finish(mut self) -> String {
        if !self.added.is_empty() {
            let (at, lines) = self.added_lines();
            self.splices.insert(&self.document.page, at, &lines);
        }
        self.splices.apply()
    }

    /// New fields, in the style of those that are there, and the line to put them above.
    fn added_lines(&self) -> (usize, Vec<String>) {
        let (page, section) = (&self.document.page, self.section);
        let framed = |[lead, middle, tail]: [&str; 3]| -> Vec<String> {
            let name = |label: Label| label.written(section.tongue());
            self.added
                .iter()
                .map(|(label, value)| format!("{lead}{}{middle}{value}{tail}", name(*label)))
                .collect()
        };
        if let Some(key) = section.fields.first().filter(|field| field.form == Form::Front) {
            let margin = span(page.line(key.lines.start).text, char::is_whitespace).0;
            let line = |(label, value): &(Label, String)| match label {
                Label::Own => format!("{margin}kaos_state: {value}"),
                Label::Status => format!("{margin}status: {value}"),
                _ => {
                    format!("{margin}{}: '{value}'", label.written(Tongue::English).to_lowercase())
                }
            };
            return (page.front.end, self.added.iter().map(line).collect());
        }
        let start = section.first.map_or(0, |at| page.after(at));
        if section.check_box.is_some() {
            let wrapped = |at: &usize| {
                page.line(*at).kind == Kind::Text && bullet(page.line(*at).text).is_none()
            };
            let at =
                (start..section.lines.end).find(|at| !wrapped(at)).unwrap_or(section.lines.end);
            return (at, framed([&format!("{}- ", self.document.margin(section)), ": ", ""]));
        }
        if let Some((at, frame)) = section.fields.iter().rev().find_map(|field| self.frame(field)) {
            return (at + 1, framed(frame));
        }
        let blank = |wanted: bool| wanted.then(String::new);
        let followed = page.line(start).kind != Kind::Blank;
        let lines =
            blank(start > 0).into_iter().chain(framed(["**", ":** ", ""])).chain(blank(followed));
        (start, lines.collect())
    }

    /// A field's line, and the text before its name, before its value and after that.
    fn frame(&self, field: &Field<'a>) -> Option<(usize, [&'a str; 3])> {
        let (page, at) = (&self.document.page, field.lines.start);
        let usable =
            field.trust == Trust::Firm && field.lines.len() == 1 && !field.value.is_empty();
        if !usable || matches!(field.label, Label::Other | Label::Description) || field.is_block() {
            return None;
        }
        let first = self.section.fields.iter().find(|other| other.lines.start == at)?;
        let line = page.line(at).text;
        let (whole, name, value) = (page.span(line), page.span(first.name), page.span(first.value));
        let [lead, middle, tail] =
            [whole.start..name.start, name.end..value.start, value.end..whole.end]
                .map(|range| page.text.get(range).unwrap_or_default());
        let tail = before(tail, tail.trim_start_matches([' ', '*', '_', '|', '\\']));
        let alone = self.is_alone(field);
        match field.form {
            Form::Row if !page.line(at + 1).is_table_rule() => Some((at, [lead, middle, tail])),
            Form::Bold | Form::BoldBullet | Form::Plain if middle.contains(':') => {
                Some((at, [lead, middle, if alone && !tail.contains('|') { tail } else { "" }]))
            }
            _ => None,
        }
    }
}
