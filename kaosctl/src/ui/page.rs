//! Lines of styled text, fitted to the terminal. In a pipe nothing is cut or wrapped, unless
//! `COLUMNS` asks for it.

use std::io::{self, Write};
use std::os::fd::AsFd;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::style;
use super::text::{clean, cut, reveal, wrap};

/// Text is never squeezed below this, however narrow the terminal.
const NARROWEST: usize = 12;

#[derive(PartialEq)]
pub struct Page {
    text: String,
    columns: usize,
}

/// One line in three parts, of which the middle is cut if need be.
#[derive(Default)]
pub struct Row<'a> {
    pub lead: &'a str,
    pub name: &'a str,
    pub middle: &'a str,
    pub tail: &'a str,
}

impl Page {
    pub fn for_stdout() -> Self {
        Self::fitting(io::stdout())
    }

    pub fn for_stderr() -> Self {
        Self::fitting(io::stderr())
    }

    fn fitting(stream: impl AsFd) -> Self {
        let of_terminal = || Some(usize::from(rustix::termios::tcgetwinsize(stream).ok()?.ws_col));
        let asked = || std::env::var("COLUMNS").ok()?.parse().ok();
        let columns = of_terminal().filter(|columns| *columns > 0).or_else(asked);
        Self { text: String::new(), columns: columns.unwrap_or(usize::MAX) }
    }

    fn room_after(&self, used: usize) -> usize {
        self.columns.saturating_sub(used).max(NARROWEST)
    }

    fn push(&mut self, spans: &[(Style, &str)]) {
        for (style, text) in spans.iter().filter(|(_, text)| !text.is_empty()) {
            self.text += &format!("{style}{text}{style:#}");
        }
        self.text.push('\n');
    }

    /// An empty line, unless the page is empty or ends with one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.text(0, style::BOLD, text);
    }

    /// Prose, wrapped.
    pub fn text(&mut self, indent: usize, style: Style, text: &str) {
        self.hanging((style::PLAIN, &" ".repeat(indent)), style, text);
    }

    /// The first lines of some prose.
    pub fn excerpt(&mut self, indent: usize, text: &str, lines: usize) {
        let mut whole = Self { text: String::new(), columns: self.columns };
        whole.text(indent, style::PLAIN, text);
        if whole.height() > lines {
            whole.keep_lines(lines - 1);
            whole.text(indent, style::DIM, "…");
        }
        self.text += &whole.text;
    }

    /// Prose that is wrapped beside a label.
    pub fn labelled(&mut self, style: Style, label: &str, text: &str) {
        self.hanging((style, &format!("{} ", clean(label))), style::PLAIN, text);
    }

    fn hanging(&mut self, lead: (Style, &str), style: Style, text: &str) {
        let (blank, room) = (" ".repeat(lead.1.width()), self.room_after(lead.1.width()));
        let mut first = Some(lead);
        for line in text.lines().flat_map(|line| wrap(&clean(line), room)) {
            let indent = if line.is_empty() { "" } else { &blank };
            self.push(&[first.take().unwrap_or((style::PLAIN, indent)), (style, &line)]);
        }
    }

    /// Text as it is, but for whole lines that are too wide: they are wrapped under their first word.
    pub fn flowing(&mut self, text: &str) {
        for line in text.split_inclusive('\n') {
            if !line.ends_with('\n') || line.trim_end().width() <= self.columns {
                self.text += line;
                continue;
            }
            let marks = line.trim_start_matches([' ', '│', '✗', '→', '·', '-', '*']);
            let (margin, words) = line.split_at(line.len() - marks.len());
            self.hanging((style::PLAIN, margin), style::PLAIN, words);
        }
    }

    /// Lines that are neither wrapped nor cut.
    pub fn verbatim(&mut self, indent: usize, style: Style, text: &str) {
        for line in text.lines().map(clean) {
            let indent = " ".repeat(if line.is_empty() { 0 } else { indent });
            self.push(&[(style::PLAIN, &indent), (style, &line)]);
        }
    }

    /// One line, of which nothing is left out: its controls are spelt out.
    pub fn revealed(&mut self, style: Style, line: &str) {
        self.push(&[(style, &reveal(line))]);
    }

    /// A command to copy.
    pub fn command(&mut self, indent: usize, command: &str) {
        self.verbatim(indent, style::COMMAND, &format!("→ {command}"));
    }

    /// Whether the row would be shown whole.
    pub fn fits(&self, row: &Row) -> bool {
        let parts = [row.lead, row.name, "  ", row.middle, " · ", row.tail];
        parts.iter().map(|part| part.width()).sum::<usize>() <= self.columns
    }

    pub fn row(&mut self, row: &Row) {
        let (lead, name) = (clean(row.lead), clean(row.name));
        let after = |gap, text: &str| {
            if text.is_empty() { String::new() } else { format!("{gap}{}", clean(text)) }
        };
        let room = self.columns.saturating_sub(lead.width() + name.width());
        let tail = cut(&after(" · ", row.tail), room.saturating_sub(NARROWEST).max(1));
        let middle = cut(&after("  ", row.middle), room.saturating_sub(tail.width()).max(1));
        let plain = style::PLAIN;
        self.push(&[(plain, &lead), (style::BOLD, &name), (plain, &middle), (style::DIM, &tail)]);
    }

    pub fn height(&self) -> usize {
        self.text.lines().count()
    }

    fn keep_lines(&mut self, lines: usize) {
        self.text = self.text.split_inclusive('\n').take(lines).collect();
    }

    /// Colour is dropped in a pipe and under `NO_COLOR`.
    pub fn print(&self) -> io::Result<()> {
        super::print_raw(self.rendered(anstream::AutoStream::choice(&io::stdout())).as_bytes())
    }

    /// Replaces what the terminal shows with as much of the page as fits, in one write, so that
    /// nothing flickers.
    pub fn print_as_screen(&self) -> io::Result<()> {
        let rows = crate::terminal::size().map_or(usize::MAX, |(rows, _)| rows.into());
        let text = self.rendered(anstream::AutoStream::choice(&io::stdout()));
        let lines: String =
            text.lines().take(rows - 1).map(|line| format!("\x1b[K{line}\n")).collect();
        super::print_raw(format!("\x1b[H\x1b[?7l{lines}\x1b[?7h\x1b[J").as_bytes())
    }

    pub fn print_to_stderr(&self) {
        let text = self.rendered(anstream::AutoStream::choice(&io::stderr()));
        _ = io::stderr().write_all(text.as_bytes());
    }

    fn rendered(&self, colour: anstream::ColorChoice) -> String {
        match colour {
            anstream::ColorChoice::Never => anstream::adapter::strip_str(&self.text).collect(),
            _ => self.text.clone(),
        }
    }
}
