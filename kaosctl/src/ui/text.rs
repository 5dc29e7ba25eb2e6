//! Making other people's text safe and fitting it to columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Controls, and the marks that reorder what a reader sees.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, without control sequences.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    for c in anstream::adapter::strip_str(text).flat_map(str::chars) {
        match c {
            '\t' => cleaned.push_str("    "),
            '\n' => cleaned.push(' '),
            c if is_unsafe(c) => {}
            c => cleaned.push(c),
        }
    }
    cleaned
}

/// One line with its controls spelt out, for text in which nothing may hide.
pub fn reveal(text: &str) -> String {
    let mut revealed = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            c if c != '\t' && is_unsafe(c) => revealed.extend(c.escape_default()),
            c => revealed.push(c),
        }
    }
    revealed
}

pub fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

pub fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        // This selector widens the character before it.
        used += if *c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Breaks a line between words. A longer word stays whole, so that a path can still be copied.
pub fn wrap(line: &str, columns: usize) -> Vec<String> {
    let (mut lines, mut current, mut used) = (Vec::new(), String::new(), 0);
    for word in line.split_inclusive(' ') {
        if used > 0 && used + word.trim_end().width() > columns && word != " " {
            lines.push(current.trim_end().to_owned());
            (current, used) = (String::new(), 0);
        }
        current += word;
        used += word.width();
    }
    lines.push(current.trim_end().to_owned());
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_a_terminal_obeys_is_left() {
        let hostile = "a\x1b]0;title\x07b\x1b[2J\r\u{9b}c\u{202e}\x08d";
        assert_eq!(clean(hostile), "abcd");
        assert_eq!(reveal("a\x1b[8m\tb\r"), "a\\u{1b}[8m\tb\\r");
    }

    #[test]
    fn widths_are_counted_in_columns() {
        assert_eq!(cut("日本語です", 6), "日本…");
        assert_eq!(cut("šifra", 5), "šifra");
        assert_eq!(pad("✅", 3), "✅ ");
        assert_eq!(wrap("one two a/very/long/path x", 8), ["one two", "a/very/long/path", "x"]);
    }
}
