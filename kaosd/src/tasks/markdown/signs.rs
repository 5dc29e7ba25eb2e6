//! Signs that a task with no status of its own is not simply pending.
//!
//! People mark work as finished in more ways than can be read and written back. Running such a
//! task again would cost money, so it is held until it gets a Status line.

use proto::TaskState::{self, Backlog, Cancelled, Done, Pending};
use proto::t;

use super::fields::{self, Field};
use super::headline::Headline;
use super::page::{Kind, Line, Page, bullet};
use super::{Document, Fault, Section, status};
use crate::tasks::task::printable;
use crate::tasks::words::{self, Label};

/// A status stands near the top of a task, on a short line.
const LINES_SEARCHED: usize = 30;
const LONGEST_LINE: usize = 200;

/// What the text above a task says of all the tasks below it.
#[derive(Debug, Clone, Copy)]
pub enum Above {
    /// A heading such as `Done`, as on a board.
    Column(TaskState),
    /// The line on which its phase, or its whole plan, is called finished or put off.
    Finished(usize),
}

fn is_closed(state: &TaskState) -> bool {
    matches!(state, Done | Cancelled)
}

/// Tells each section of a plan what the headings around it say.
pub fn inherit(page: &Page, sections: &mut [Section]) {
    let mut open = vec![(0, finished_in(&super::front::fields(page)))];
    let mut sections = sections.iter_mut().peekable();
    for (at, line) in page.lines(0..page.len()) {
        let Some(level) = line.level() else { continue };
        open.retain(|(outer, _)| *outer < level);
        let outer = open.last().and_then(|(_, above)| *above);
        if let Some(section) = sections.next_if(|section| section.first == Some(at)) {
            section.above = outer;
            open.push((level, outer));
            continue;
        }
        let title = Headline::of(line.title());
        let column = words::usual_status(&column_name(title.title));
        let ticked = title.marks.iter().any(|mark| status::read(mark) == Some(Done));
        let mut head = || {
            page.line(sections.peek()?.first?).level().filter(|inner| *inner > level)?;
            let end = page.lines(at + 1..page.len()).find(|(_, line)| line.level().is_some());
            finished_in(&fields::scan(page, at + 1..end.map_or(page.len(), |(end, _)| end), false))
        };
        let own = match column {
            Some(state) if is_closed(&state) => Some(Above::Column(state)),
            _ if is_idle_column(line.title()) => Some(Above::Finished(at)),
            Some(_) => None,
            None if ticked || mark_in_title(title.title).is_some() => Some(Above::Finished(at)),
            None => head().or(outer),
        };
        open.push((level, own));
    }
}

/// `Completed tasks (3)` gives `completed`.
fn column_name(title: &str) -> String {
    let folded = words::fold(title);
    let name = folded.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
    name.trim_end_matches(" tasks").trim_end_matches(" zadaci").into()
}

/// Whether a heading says that the tasks under it are not to be run.
pub fn is_idle_column(title: &str) -> bool {
    means_idle(&column_name(title))
}

/// People call any list of work a backlog, so that word says nothing.
fn means_idle(word: &str) -> bool {
    match words::usual_status(word) {
        Some(Backlog) => words::fold(word) != Backlog.as_str(),
        Some(state) => is_closed(&state),
        None => words::SET_ASIDE.has(word),
    }
}

/// The part of a title that looks like a status: `(completed 2026-01-02)`, `- Done`, `✅ (v2)`.
pub fn mark_in_title(title: &str) -> Option<&str> {
    if title.starts_with('“') && title.ends_with('”') {
        return None;
    }
    let mut runs = title.split('`').step_by(2).flat_map(|text| text.split([')', ']']));
    let marked = runs.find_map(|run| {
        let parts = run.split(['(', '[', '—', '–', '|']).flat_map(|part| part.split(" - "));
        let parts = parts.flat_map(|part| part.split(": ")).map(str::trim);
        parts.enumerate().find(|(nth, part)| is_mark(part, *nth == 0))
    });
    let written = [" [x]", " [X]", ":white_check_mark:", ":heavy_check_mark:"];
    marked.map(|(_, part)| part).or(written.into_iter().find(|mark| title.ends_with(*mark)))
}

/// The `first` part of a run is the title's own wording, where only capitals stand out.
fn is_mark(part: &str, first: bool) -> bool {
    let shouted = |word: &str| !word.contains(char::is_lowercase) && means_idle(word);
    let mut from_end = part.split_whitespace().rev();
    let last = from_end.next().unwrap_or_default();
    let subject = from_end.next().is_some_and(|word| words::BEFORE_SUBJECT.has(word));
    let ticked = status::find_emoji(last).is_some_and(|(_, state)| state == Done);
    let word = status::parts(part).and_then(|parts| parts.word).map(|(word, _)| word);
    // `(completed, active)` lists states, and `"DONE"` quotes one.
    let lists = part.contains([',', '/', '→', '"', '\'']) && !part.contains(char::is_numeric);
    // `(blocked by T1)` is a dependency.
    let opening = part.split(' ').take(2).collect::<Vec<_>>().join(" ");
    !lists
        && words::label(&opening).0 != Label::Depends
        && (!subject && (ticked || shouted(last))
            || part.split(' ').next().is_some_and(|word| !first && shouted(word))
            || word.is_some_and(|word| if first { shouted(word) } else { means_idle(word) }))
}

/// `Done: ✅`, `completed_at: 2026-01-02` or `passes: true`.
pub fn is_raised_flag(name: &str, value: &str) -> bool {
    let flag = words::usual_status(name).is_some_and(|state| is_closed(&state))
        || words::label(name).0 == Label::Finished
        || words::FINISHED_FLAGS.has(name);
    flag && (words::YES.has(value)
        || value.eq_ignore_ascii_case("x")
        || words::fold(value).starts_with("20")
        || status::read(value) == Some(Done))
}

fn finished_in(fields: &[Field]) -> Option<Above> {
    let closed = |field: &&Field| {
        field.label == Label::Status
            && status::read(field.value).is_some_and(|state| is_closed(&state))
    };
    fields.iter().find(closed).map(|field| Above::Finished(field.lines.start))
}

impl Document<'_> {
    pub(super) fn sign_of_status(&self, section: &Section) -> Option<Fault> {
        let below_title =
            |(at, line): &(usize, Line)| line.level().is_none() || Some(*at) <= section.first;
        let head =
            self.page.lines(section.lines.clone()).take_while(below_title).take(LINES_SEARCHED);
        let mut head =
            head.filter(|(at, line)| Some(*at) != section.first && line.text.len() <= LONGEST_LINE);
        let inherited = match section.above {
            Some(Above::Finished(line)) => Some(line),
            _ => None,
        };
        // Of the code, only a block of data straight under the title can be about the task.
        let mut prose = false;
        let own = head.find(|(_, line)| {
            prose |= line.kind == Kind::Text && !line.text.contains([':', '=', '+']);
            !(prose && line.kind == Kind::Code) && is_sign(*line)
        });
        let titled = section.first.filter(|_| mark_in_title(section.headline.title).is_some());
        let listed = self.indexed(section).iter().find(|field| field.label == Label::Finished);
        let listed = listed.map(|field| field.lines.start);
        let (line, text) = match own.map(|(at, _)| at).or(titled).or(listed).or(inherited) {
            Some(at) => (at, self.page.line(at).text.trim()),
            None => (0, Some(self.place.stem()).filter(|stem| is_marked_name(stem))?),
        };
        let message = t!("tasks-status-sign", text = printable(text, 60));
        Some(Fault { line, message, hint: t!("tasks-status-sign-hint") })
    }

    /// The line and the text that call a task finished or put off, though its box is empty.
    pub(super) fn sign_beside_box(&self, section: &Section) -> Option<(usize, String)> {
        match (mark_in_title(section.headline.title), section.above) {
            (Some(mark), _) => Some((section.first?, mark.trim().into())),
            (None, Some(Above::Finished(at))) => Some((at, self.page.line(at).title().into())),
            _ => None,
        }
    }
}

/// `DONE-T1` or `T1.done`, but not `T1-mark-as-done`.
fn is_marked_name(stem: &str) -> bool {
    let closed = |word: &str| words::usual_status(word).is_some_and(|state| is_closed(&state));
    let shouted = |word: &str| !word.contains(char::is_lowercase) && closed(word);
    let mut words = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.next().is_some_and(shouted)
        || words.next_back().is_some_and(shouted)
        || stem.rsplit_once('.').is_some_and(|(_, last)| closed(last))
}

fn is_sign(line: Line) -> bool {
    let text = bullet(line.text).unwrap_or(line.text).trim_start_matches([' ', '>']);
    let untagged = ["<b>", "</b>", "<strong>", "</strong>"]
        .iter()
        .fold(text.to_owned(), |text, tag| text.replace(tag, ""));
    let untagged = untagged.replace(" - ", ":");
    let mut parts = untagged.split([':', '=', ',', ';']).peekable();
    while let Some((name, value)) = parts.next().zip(parts.peek()) {
        let raised = is_raised_flag(name, value);
        let (name, value) = (words::fold(name), words::fold(value));
        let last = name.rsplit(' ').next().unwrap_or_default();
        let brief = value.starts_with(char::is_alphabetic) && !value.contains(' ');
        let other_status = match words::status(&value) {
            Some(state) => state != Pending && name.matches(' ').count() < 2,
            None => brief && last == name,
        };
        if raised || words::label(last).0 == Label::Status && other_status {
            return true;
        }
    }
    // A banner, such as `✅ **DONE** on Monday`.
    let word = status::parts(text).and_then(|parts| parts.word);
    let ticked = status::find_emoji(text).is_some_and(|(_, state)| state == Done);
    let closed = word.is_some_and(|(word, state)| {
        is_closed(&state) && (means_idle(word) || ticked && state == Done)
    });
    let labels = text.contains(':')
        || line.item().is_some_and(|(boxed, _)| status::read(boxed) != Some(Done));
    line.kind == Kind::Text && closed && !labels
}
