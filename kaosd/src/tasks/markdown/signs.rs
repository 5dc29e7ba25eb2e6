//! Signs that a task with no status of its own is not simply pending.
//!
//! People mark work as finished in more ways than can be read and written back. Running such a
//! task again would cost money, so it is held until it gets a Status line.

use proto::TaskState::{self, Cancelled, Done, Pending};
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
    /// The line on which its phase, or its whole plan, is called finished.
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
        let folded = words::fold(title.title);
        let column =
            words::usual_status(folded.trim_end_matches(" tasks").trim_end_matches(" zadaci"));
        let ticked = title.marks.iter().any(|mark| status::read(mark) == Some(Done));
        let mut head = || {
            page.line(sections.peek()?.first?).level().filter(|inner| *inner > level)?;
            let end = page.lines(at + 1..page.len()).find(|(_, line)| line.level().is_some());
            finished_in(&fields::scan(page, at + 1..end.map_or(page.len(), |(end, _)| end), false))
        };
        let own = match column {
            Some(state) => Some(state).filter(is_closed).map(Above::Column),
            None if ticked => Some(Above::Finished(at)),
            None => head().or(outer),
        };
        open.push((level, own));
    }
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
        let (line, text) = match own.map(|(at, _)| at).or(inherited) {
            Some(at) => (at, self.page.line(at).text.trim()),
            None => (0, Some(self.place.stem()).filter(|stem| is_marked_name(stem))?),
        };
        let message = t!("tasks-status-sign", text = printable(text, 60));
        Some(Fault { line, message, hint: t!("tasks-status-sign-hint") })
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
    let mut parts = untagged.split([':', '=', ',', ';']).peekable();
    while let Some((name, value)) = parts.next().zip(parts.peek()) {
        let (name, value) = (words::fold(name), words::fold(value));
        let last = name.rsplit(' ').next().unwrap_or_default();
        let brief = value.starts_with(char::is_alphabetic) && !value.contains(' ');
        let other_status = match words::status(&value) {
            Some(state) => state != Pending && name.matches(' ').count() < 2,
            None => brief && last == name,
        };
        let flag = words::usual_status(&name).is_some_and(|state| is_closed(&state))
            || words::label(&name).0 == Label::Finished;
        if words::label(last).0 == Label::Status && other_status
            || flag && (words::YES.has_folded(&value) || value.starts_with("20"))
        {
            return true;
        }
    }
    // A banner, such as `✅ **DONE** on Monday`.
    let word = status::parts(text).and_then(|parts| parts.word);
    let closed = word
        .is_some_and(|(word, _)| words::usual_status(word).is_some_and(|state| is_closed(&state)));
    let labels = text.contains(':')
        || line.item().is_some_and(|(boxed, _)| status::read(boxed) != Some(Done));
    line.kind == Kind::Text && closed && !labels
}
