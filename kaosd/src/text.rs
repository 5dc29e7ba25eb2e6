//! Making what a check printed, and the names in it, fit for a prompt, a report and a terminal.

use std::borrow::Cow;
use std::io::{BufRead, Read};

use proto::t;

const MOST_NAMES: usize = 8;
const LONGEST_NAME: usize = 120;
const LONGEST_LINE: u64 = 64 << 10;

/// Gives each line of `output` as plain text. A very long one comes in parts.
pub fn each_line(mut output: impl BufRead, mut take: impl FnMut(&str)) {
    let mut line = Vec::new();
    while (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|n| n > 0) {
        take(plain(&String::from_utf8_lossy(&line)).trim_end());
        line.clear();
    }
}

/// `text` without escape sequences and control characters, but for tabs and line feeds.
pub fn plain(text: &str) -> Cow<'_, str> {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let unwanted = |c: char| c.is_control() && c != '\n' && c != '\t' || reorders(c);
    if !text.contains(unwanted) {
        return text.into();
    }
    let (mut kept, mut rest) = (String::new(), text.chars().peekable());
    while let Some(c) = rest.next() {
        if c == '\x1b' && rest.next_if_eq(&'[').is_some() {
            rest.find(|c| !(' '..='?').contains(c));
        } else if !unwanted(c) {
            kept.push(c);
        }
    }
    kept.into()
}

/// `text` on one line, as inline code.
pub fn code(text: &str) -> String {
    let line = plain(text).replace(['\n', '\t'], " ").replace('`', "'");
    let end = line.floor_char_boundary(LONGEST_NAME);
    format!("`{}{}`", &line[..end], if end < line.len() { "…" } else { "" })
}

/// `text` as one line of markdown with no link, image or HTML. Its inline code stays code.
pub fn inline(text: &str) -> String {
    let mut line = plain(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.contains("``") || line.matches('`').count() % 2 == 1 {
        line = line.replace('`', "'");
    }
    let escaped = |part: &str| part.replace('\\', "\\\\").replace('<', "\\<").replace('[', "\\[");
    let parts = line.split('`').enumerate();
    let parts = parts.map(|(at, part)| if at % 2 == 0 { escaped(part) } else { part.to_owned() });
    parts.collect::<Vec<_>>().join("`")
}

/// The first few of `names` as inline code, and how many more there are.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(MOST_NAMES).map(|name| code(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => t!("verify-and-more", names = shown.join(", "), count = more),
    }
}

/// `text` in a code fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

/// At most about `limit` bytes of `text`. Compilers put what matters first and test runners last,
/// so the middle goes.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(limit / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - limit * 2 / 3)..];
    format!("{head}\n[…]\n{tail}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_controls_go() {
        assert_eq!(plain("\x1b[31;1mred\x1b[0m\r\n\tok\x07\x1b"), "red\n\tok");
    }

    #[test]
    fn output_cannot_close_its_fence() {
        assert_eq!(fenced("a\n````\nb\n"), "`````text\na\n````\nb\n`````");
    }

    #[test]
    fn names_stay_on_one_line_and_lists_stay_short() {
        assert_eq!(code("a`\n# b"), "`a' # b`");
        assert_eq!(listed(&["x"; 10]).matches("`x`").count(), MOST_NAMES);
    }

    #[test]
    fn a_reason_cannot_add_lines_links_or_markup() {
        assert_eq!(inline("a\n# b ![c](d) <e> `<f>`"), r"a # b !\[c](d) \<e> `<f>`");
        assert_eq!(inline(r"\`<a>` ``<b>`"), r"\\'\<a>' ''\<b>'");
    }

    #[test]
    fn shortening_keeps_both_ends() {
        let short = shortened(&format!("first{}last", "ž".repeat(1000)), 101);
        assert!(short.starts_with("first") && short.ends_with("last") && short.len() < 120);
    }
}
