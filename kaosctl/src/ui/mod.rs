//! Output. Text reaches the terminal only through a [`Page`], which takes the control sequences
//! out of it, or as JSON, which escapes them. [`print_raw`] is for bytes that the user asked for.

pub mod checks;
pub mod dashboard;
mod page;
pub mod task;
pub mod text;

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

pub use page::{Page, Row};
pub use proto::text::{dollars, seconds, short_commit, time_between};
use serde::Serialize;

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const PLAIN: Style = Style::new();
    pub const BOLD: Style = Style::new().bold();
    pub const DIM: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default();
    pub const BAD: Style = AnsiColor::Red.on_default();
    pub const WARNING: Style = AnsiColor::Yellow.on_default();
    pub const COMMAND: Style = AnsiColor::Cyan.on_default();
}

/// A remark on standard error, beside the command's output.
pub fn note(text: &str) {
    let mut page = Page::for_stderr();
    page.text(0, style::DIM, text);
    page.print_to_stderr();
}

/// A sign of life for a person who waits; a script has no use for it.
pub fn note_on_terminal(text: &str) {
    if io::stderr().is_terminal() {
        note(text);
    }
}

pub fn print_raw(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print_json_text(&serde_json::to_string(value)?)
}

pub fn print_json_text(json: &str) -> io::Result<()> {
    print_raw(escape_controls(json).as_bytes())?;
    print_raw(b"\n")
}

/// JSON allows the 8-bit controls as they are, and some terminals obey them.
fn escape_controls(json: &str) -> Cow<'_, str> {
    const THEIR_FIRST_BYTE: u8 = 0xC2;
    if !json.as_bytes().contains(&THEIR_FIRST_BYTE) {
        return json.into();
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{80}'..='\u{9f}' => escaped += &format!("\\u{:04x}", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    escaped.into()
}

/// The facts that are there, in a row.
pub fn facts(facts: impl IntoIterator<Item = Option<String>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
