//! Replacing small parts of a text and leaving every other byte as it is.

use std::ops::Range;

use super::page::Page;

pub struct Splices<'a> {
    text: &'a str,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'a> {
    pub fn on(text: &'a str) -> Self {
        Self { text, changes: Vec::new() }
    }

    /// `part` is a slice of the text.
    pub fn replace(&mut self, part: &str, new: impl Into<String>) {
        let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        self.changes.push((start..start + part.len(), new.into()));
    }

    /// Adds lines above line `at`, with the line ends of their neighbours.
    pub fn insert(&mut self, page: &Page, at: usize, lines: &[String]) {
        let (start, end) = (page.start_of(at), page.line_end(at.saturating_sub(1)));
        let unended =
            at >= page.len() && !page.text.is_empty() && !page.text.ends_with(['\n', '\r']);
        let framed = |line| if unended { format!("{end}{line}") } else { format!("{line}{end}") };
        self.changes.push((start..start, lines.iter().map(framed).collect()));
    }

    pub fn remove(&mut self, page: &Page, at: usize) {
        let (whole, text) = (page.slice(at..at + 1), page.line(at).text);
        let mut range = page.span(whole);
        if whole == text && at > 0 {
            range.start = page.span(page.line(at - 1).text).end;
        }
        self.changes.push((range, String::new()));
    }

    pub fn apply(mut self) -> String {
        self.changes.sort_by_key(|(range, _)| (range.start, range.end));
        let mut result = String::with_capacity(self.text.len() + 128);
        let mut kept = 0;
        for (range, new) in &self.changes {
            result.push_str(self.text.get(kept..range.start).unwrap_or_default());
            result.push_str(new);
            kept = kept.max(range.end);
        }
        result + self.text.get(kept..).unwrap_or_default()
    }
}
