//! A file as lines, each known to be text, a heading, code, a comment or front matter.
//!
//! This is looser than CommonMark, as people are: fences of equal length may nest, and `---`
//! straight under a field is a rule. Everything read later is a slice of the page, so its place
//! is known when it has to be edited.

use std::ops::Range;

use crate::tasks::ids::{self, before, span};
use crate::tasks::limit;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Blank,
    Text,
    Heading(u8),
    Rule,
    Code,
    Comment,
    Front,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    /// Without its line end.
    pub text: &'a str,
    pub kind: Kind,
}

pub struct Page<'a> {
    pub text: &'a str,
    lines: Vec<Line<'a>>,
    /// The lines between the two `---` of the front matter.
    pub front: Range<usize>,
    /// A fence or a comment that never ends. What follows it is read as if it were not there.
    pub unclosed: Option<usize>,
}

impl<'a> Page<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lines = Vec::with_capacity(text.len() / 24);
        let mut rest = text;
        while !rest.is_empty() && lines.len() <= limit::FILE_LINES {
            let end = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r');
            let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
            lines.push(Line { text, kind: Kind::Text });
            rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default();
        }
        let mut page = Self { text, lines, front: 0..0, unclosed: None };
        let body = page.mark_front();
        page.unclosed = page.mark(body, true, usize::MAX);
        if page.unclosed.is_some() {
            page.unclosed = page.mark(body, false, usize::MAX);
        }
        if let Some(opener) = page.unclosed {
            page.mark(opener, false, opener);
        }
        page.mark_underlined();
        page
    }

    /// Gives the first line after the front matter.
    fn mark_front(&mut self) -> usize {
        let mut filled = self.lines(0..self.len()).filter(|(_, line)| !line.text.trim().is_empty());
        let Some((open, _)) = filled.next().filter(|(_, line)| line.text.trim() == "---") else {
            return 0;
        };
        let is_key = |text: &str| {
            let (key, rest) = span(text, |c| c.is_alphanumeric() || "_- \"'".contains(c));
            !key.is_empty() && rest.starts_with(':')
        };
        let mut inside = filled.filter(|(_, line)| !line.text.starts_with('#'));
        let keyed = inside.next().is_some_and(|(_, line)| is_key(line.text));
        let close = inside.find(|(_, line)| matches!(line.text.trim_end(), "---" | "..."));
        drop(inside);
        let Some((close, _)) = close.filter(|_| keyed) else { return 0 };
        self.lines.iter_mut().take(close + 1).for_each(|line| line.kind = Kind::Front);
        self.front = open + 1..close;
        close + 1
    }

    /// Gives the line of a fence or comment that is still open at the end. None opens from
    /// `plain_from` on.
    fn mark(&mut self, from: usize, nesting: bool, plain_from: usize) -> Option<usize> {
        let mut open: Option<(usize, Hidden)> = None;
        for (at, line) in self.lines.iter_mut().enumerate().skip(from) {
            let text = line.text.trim();
            if let Some((_, hidden)) = &mut open {
                line.kind = hidden.kind();
                if hidden.ends_at(text, nesting) {
                    open = None;
                }
            } else if let Some(hidden) = Hidden::opened_by(text).filter(|_| at < plain_from) {
                line.kind = hidden.kind();
                open = Some((at, hidden));
            } else {
                line.kind = kind_of(line.text);
            }
        }
        open.map(|(at, _)| at)
    }

    fn mark_underlined(&mut self) {
        for at in 1..self.len() {
            let (title, under) = (self.line(at - 1), self.line(at));
            let underline = under.text.trim_end();
            let level = match underline.as_bytes() {
                [b'=', b'=', ..] if underline.bytes().all(|byte| byte == b'=') => 1,
                [b'-', b'-', ..] if underline.bytes().all(|byte| byte == b'-') => 2,
                _ => continue,
            };
            let alone = at < 2 || self.line(at - 2).kind != Kind::Text;
            let plain = title.kind == Kind::Text && title.text.starts_with(char::is_alphanumeric);
            let meant = || match ids::leading(title.text) {
                Some(found) if found.sure => true,
                _ => level == 1 || underline.len() > 3 && !title.text.contains(": "),
            };
            if alone
                && plain
                && meant()
                && let Some([title, under]) = self.lines.get_mut(at - 1..=at)
            {
                (title.kind, under.kind) = (Kind::Heading(level), Kind::Rule);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Past the end there are blank lines.
    pub fn line(&self, at: usize) -> Line<'a> {
        let end = self.text.split_at(self.text.len()).1;
        self.lines.get(at).copied().unwrap_or(Line { text: end, kind: Kind::Blank })
    }

    pub fn lines(
        &self,
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (usize, Line<'a>)> + Clone {
        range.map(|at| (at, self.line(at)))
    }

    /// Where a slice of this page lies in it.
    pub fn span(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        start..start + slice.len()
    }

    pub fn start_of(&self, at: usize) -> usize {
        self.span(self.line(at).text).start
    }

    /// From the start of `first` to the end of `last`, both slices of this page.
    pub fn across(&self, first: &str, last: &str) -> &'a str {
        self.text.get(self.span(first).start..self.span(last).end).unwrap_or_default()
    }

    /// These lines, with their line ends.
    pub fn slice(&self, lines: Range<usize>) -> &'a str {
        self.text.get(self.start_of(lines.start)..self.start_of(lines.end)).unwrap_or_default()
    }

    /// The line end in use at a line.
    pub fn line_end(&self, at: usize) -> &'a str {
        let of = |at| self.slice(at..at + 1).get(self.line(at).text.len()..);
        let ends = [at, 0].into_iter().filter_map(of);
        ends.into_iter().find(|end| !end.is_empty()).unwrap_or("\n")
    }

    /// `lines` without the blank lines and rules at its end.
    pub fn trimmed(&self, lines: Range<usize>) -> Range<usize> {
        let filled = |(_, line): &(usize, Line)| !matches!(line.kind, Kind::Blank | Kind::Rule);
        let end = self.lines(lines.clone()).rfind(filled).map(|(at, _)| self.after(at));
        lines.start..end.unwrap_or(lines.start)
    }

    /// The line after `at`, and after its underline if it has one.
    pub fn after(&self, at: usize) -> usize {
        let line = self.line(at);
        let underlined = line.level().is_some() && line.text.starts_with(char::is_alphanumeric);
        at + 1 + usize::from(underlined)
    }
}

enum Hidden {
    Fence { mark: char, length: usize, depth: usize },
    Comment,
}

/// A fence's character, its length and the word after it.
fn fence(text: &str) -> Option<(char, usize, &str)> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (marks, info) = span(text, |c| c == mark);
    (marks.len() >= 3 && !info.contains(mark)).then_some((mark, marks.len(), info.trim()))
}

impl Hidden {
    fn opened_by(text: &str) -> Option<Self> {
        if text.starts_with("<!--") && !text.contains("-->") {
            return Some(Self::Comment);
        }
        let (mark, length, _) = fence(bullet(text).unwrap_or(text))?;
        Some(Self::Fence { mark, length, depth: 1 })
    }

    fn kind(&self) -> Kind {
        if matches!(self, Self::Comment) { Kind::Comment } else { Kind::Code }
    }

    fn ends_at(&mut self, text: &str, nesting: bool) -> bool {
        let Self::Fence { mark, length, depth } = self else { return text.contains("-->") };
        match fence(text).filter(|found| found.0 == *mark && found.1 >= *length) {
            Some((_, _, "")) => *depth -= 1,
            Some(_) if nesting => *depth += 1,
            _ => {}
        }
        *depth == 0
    }
}

/// Without what cannot be seen at its ends: the byte order mark of a file that was joined on, or
/// colours from a terminal.
fn visible(line: &str) -> &str {
    fn colour(text: &str) -> Option<&str> {
        span(text.strip_prefix("\u{1b}[")?, |c| c.is_ascii_digit() || c == ';').1.strip_prefix('m')
    }
    let mut text = line.trim_start_matches(['\u{feff}', '\u{200b}']).trim();
    while let Some(rest) = colour(text) {
        text = rest;
    }
    let reset =
        text.ends_with('m').then(|| text.rfind('\u{1b}')).flatten().map(|at| text.split_at(at));
    reset.filter(|(_, code)| colour(code) == Some("")).map_or(text, |(text, _)| text)
}

fn kind_of(line: &str) -> Kind {
    let text = visible(line);
    match text.chars().next() {
        None => Kind::Blank,
        Some('#') if indent(line) < 4 => {
            let (hashes, rest) = span(text, |c| c == '#');
            let spaced = rest.is_empty() || rest.starts_with(char::is_whitespace);
            let heading = spaced || ids::leading(rest).is_some_and(|found| found.sure);
            let level = u8::try_from(hashes.len()).ok().filter(|level| heading && *level <= 6);
            level.map_or(Kind::Text, Kind::Heading)
        }
        Some('<') if text.starts_with("<!--") && text.ends_with("-->") => Kind::Comment,
        Some(mark @ ('-' | '*' | '_'))
            if text.chars().all(|c| c == mark || c == ' ') && text.matches(mark).count() >= 3 =>
        {
            Kind::Rule
        }
        Some(_) => Kind::Text,
    }
}

pub fn indent(text: &str) -> usize {
    span(text, char::is_whitespace).0.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

/// What follows the marker of a list item.
pub fn bullet(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let (digits, rest) = span(text, |c| c.is_ascii_digit());
    let markers: &[char] =
        if digits.is_empty() { &['-', '*', '+', '•', '–'] } else { &['.', ')'] };
    let rest = rest.strip_prefix(markers)?;
    (rest.starts_with(char::is_whitespace) || check_box(rest).is_some()).then(|| rest.trim_start())
}

/// A check box with its brackets, and what follows it.
pub fn check_box(text: &str) -> Option<(&str, &str)> {
    let (mark, rest) = text.strip_prefix('[')?.split_at(closing_bracket(text)? - 1);
    let rest = rest.strip_prefix(']').filter(|rest| !rest.starts_with('('))?;
    let single = mark.trim().chars().filter(|c| *c != '\u{fe0f}').count() <= 1;
    single.then(|| (before(text, rest), rest))
}

fn closing_bracket(text: &str) -> Option<usize> {
    text.bytes().take(10).position(|byte| byte == b']')
}

/// The cells of a table's row.
pub fn cells(text: &str) -> Option<Vec<&str>> {
    let inside = text.trim().strip_prefix('|')?;
    let mut previous = ' ';
    let bar = move |c: char| std::mem::replace(&mut previous, c) != '\\' && c == '|';
    Some(inside.strip_suffix('|').unwrap_or(inside).split(bar).map(trim_in_place).collect())
}

/// Trims; what is all blank shrinks to a place after its first space.
pub fn trim_in_place(text: &str) -> &str {
    match text.trim() {
        "" => text.get(1..1).unwrap_or(text.split_at(0).0),
        trimmed => trimmed,
    }
}

impl<'a> Line<'a> {
    pub fn level(self) -> Option<u8> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }

    /// A heading's text.
    pub fn title(self) -> &'a str {
        let text = visible(self.text).trim_start_matches('#').trim_start();
        let bare = text.trim_end_matches('#');
        if bare.ends_with(' ') { bare.trim_end() } else { text }
    }

    /// A list item's check box, and what follows it.
    pub fn item(self) -> Option<(&'a str, &'a str)> {
        (self.kind == Kind::Text).then(|| check_box(bullet(self.text)?))?
    }

    pub fn is_quoted(self) -> bool {
        self.text.trim_start().starts_with('>')
    }

    /// The line under a table's header.
    pub fn is_table_rule(self) -> bool {
        self.text.contains('|')
            && self.text.contains('-')
            && self.text.chars().all(|c| "|-: \t".contains(c))
    }
}
