//! The test code inside a Rust source file: its `#[cfg(test)]` items and `#[test]` functions.
//!
//! A small lexer finds them, so that a brace in a string or a comment misleads nothing, and a file
//! that does not compile is still read.

use std::ops::Range;

/// Modules nested deeper than this are not searched.
const DEEPEST: usize = 16;

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
}

/// An item with its attributes.
#[derive(Clone, Copy)]
struct Item<'a, 't> {
    tokens: &'t [Token<'a>],
    /// Where the attributes end.
    head: usize,
}

pub struct Source<'a> {
    text: &'a str,
    /// The outermost test items.
    tests: Vec<TestItem<'a>>,
    /// Where each inline module that is not a test module closes.
    module_ends: Vec<(Vec<&'a str>, usize)>,
}

struct TestItem<'a> {
    module: Vec<&'a str>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Source<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut source = Self { text, tests: Vec::new(), module_ends: Vec::new() };
        if text.contains("test") {
            source.search(&tokens(text), Vec::new());
        }
        source
    }

    fn search(&mut self, tokens: &[Token<'a>], module: Vec<&'a str>) {
        for item in items(tokens) {
            if item.is_test() {
                self.tests.push(TestItem { module: module.clone(), tokens: item.tokens.to_vec() });
            } else if let Some((name, body)) = item.module().filter(|_| module.len() < DEEPEST) {
                let inner = [&module[..], &[name]].concat();
                self.module_ends.extend(item.tokens.last().map(|end| (inner.clone(), end.start)));
                self.search(body, inner);
            }
        }
    }

    pub fn has_tests(&self) -> bool {
        !self.tests.is_empty()
    }

    /// Whether the two differ in more than comments and layout.
    pub fn tests_differ_from(&self, other: &Self) -> bool {
        let spelling = |test: &TestItem| spelling(&test.tokens);
        !self.tests.iter().map(spelling).eq(other.tests.iter().map(spelling))
    }

    /// Whether it has `#[cfg(test)] mod name;`.
    pub fn declares_test_module(&self, name: &str) -> bool {
        self.tests.iter().any(|test| spelling(&test.tokens).ends_with(&format!("mod {name} ;")))
    }

    /// Whether it has a `#[test]` function outside any test module, as a file of tests does.
    pub fn has_bare_tests(&self) -> bool {
        self.tests.iter().flat_map(|test| items(&test.tokens)).any(Item::is_test_function)
    }

    /// Each function, type and constant of the test code, wherever it stands.
    pub fn test_pieces(&self) -> Vec<Piece> {
        self.tests.iter().flat_map(|test| pieces(&test.tokens, 0)).collect()
    }

    /// This file with the test code of `others` in place of its own.
    pub fn with_tests_of(&self, others: &[Self]) -> String {
        let mut edits: Vec<_> = self.tests.iter().map(|test| (span(&test.tokens), "")).collect();
        for other in others {
            for test in &other.tests {
                let home = self.module_ends.iter().find(|(module, _)| *module == test.module);
                let at = home.map_or(self.text.len(), |(_, end)| *end);
                edits.push((at..at, &other.text[span(&test.tokens)]));
            }
        }
        edits.sort_by_key(|(range, _)| range.start);
        let (mut text, mut done) = (String::new(), 0);
        for (range, code) in edits {
            text.extend([&self.text[done..range.start], "\n", code, "\n"]);
            done = range.end;
        }
        text + &self.text[done..]
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub spelling: String,
    /// The name of a test function.
    pub test: Option<String>,
}

/// The pieces of a file that holds nothing but test code.
pub fn all_pieces(text: &str) -> Vec<Piece> {
    pieces(&tokens(text), 0)
}

/// Imports are left out: they change when code moves.
fn pieces(tokens: &[Token], depth: usize) -> Vec<Piece> {
    let mut found = Vec::new();
    for item in items(tokens) {
        match item.module() {
            Some((_, body)) if depth < DEEPEST => found.extend(pieces(body, depth + 1)),
            _ if item.after("use").is_some() || item.after("mod").is_some() => {}
            _ => found.push(Piece {
                spelling: spelling(item.tokens),
                test: item.after("fn").filter(|_| item.is_test_function()).map(String::from),
            }),
        }
    }
    found
}

/// Without the trailing commas that come and go with a line's length.
fn spelling(tokens: &[Token]) -> String {
    let words: Vec<_> = tokens.iter().map(|token| token.text).collect();
    words.join(" ").replace(", )", ")").replace(", ]", "]").replace(", }", "}")
}

fn span(tokens: &[Token]) -> Range<usize> {
    let end = tokens.last().map_or(0, |last| last.start + last.text.len());
    tokens.first().map_or(0, |first| first.start)..end
}

impl<'a, 't> Item<'a, 't> {
    fn attributes(self) -> impl Iterator<Item = String> {
        let each = self.tokens[..self.head].split(|token| token.text == "#");
        each.map(|tokens| tokens.iter().map(|token| token.text).collect())
    }

    fn is_test_function(self) -> bool {
        self.attributes().any(|attribute| {
            let path = attribute.split(['[', '(', ']']).nth(1).unwrap_or_default();
            ["test", "rstest", "test_case"].contains(&path.rsplit(':').next().unwrap_or(path))
        })
    }

    fn is_test(self) -> bool {
        let needs_test = |attribute: String| {
            let all = attribute.strip_prefix("[cfg(all(").and_then(|all| all.strip_suffix("))]"));
            attribute == "[cfg(test)]" || all.is_some_and(|all| all.split(',').any(|c| c == "test"))
        };
        self.is_test_function() || self.attributes().any(needs_test)
    }

    /// The word after `keyword`, if the item opens with that.
    fn after(self, keyword: &str) -> Option<&'a str> {
        let qualifiers = ["pub", "(", "crate", "super", ")", "async", "unsafe"];
        let words = self.tokens[self.head..].iter().map(|token| token.text);
        let mut words = words.skip_while(|word| qualifiers.contains(word));
        words.next().filter(|word| *word == keyword).and(words.next())
    }

    /// The name and the body of an inline module.
    fn module(self) -> Option<(&'a str, &'t [Token<'a>])> {
        let (name, rest) = (self.after("mod")?, &self.tokens[self.head..]);
        let open = rest.iter().position(|token| token.text == "{")?;
        Some((name, rest.get(open + 1..rest.len() - 1)?))
    }
}

/// An item ends at a semicolon or a closing brace that no bracket encloses.
fn items<'a, 't>(mut tokens: &'t [Token<'a>]) -> impl Iterator<Item = Item<'a, 't>> {
    std::iter::from_fn(move || {
        let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
        let (mut depth, mut head, mut end) = (0_usize, 0, tokens.len());
        for at in 0..tokens.len() {
            match text(at) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            let ends = match text(at) {
                _ if depth > 0 => false,
                // An inner attribute stands by itself.
                "]" if text(head) == "#" && text(head + 1) == "!" => true,
                "]" if text(head) == "#" => {
                    head = at + 1;
                    false
                }
                "}" => ![";", ".", "else"].contains(&text(at + 1)),
                other => other == ";",
            };
            if ends {
                end = at + 1;
                break;
            }
        }
        let (item, rest) = tokens.split_at(end);
        tokens = rest;
        (end > 0).then_some(Item { tokens: item, head })
    })
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let comment = comment_length(rest);
        let length = comment.or_else(|| literal_length(rest)).unwrap_or_else(|| {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            word.max(first.len_utf8())
        });
        if comment.is_none() && !first.is_whitespace() {
            found.push(Token { text: &rest[..length], start });
        }
        start += length;
    }
    found
}

fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let (mut depth, mut at) = (text.starts_with("/*").then_some(1)?, 2);
    while depth > 0 && at < text.len() {
        match text.as_bytes().get(at..at + 2) {
            Some(b"/*") => (depth, at) = (depth + 1, at + 2),
            Some(b"*/") => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// Of a string or a character; a lifetime is neither.
fn literal_length(text: &str) -> Option<usize> {
    if let Some(raw) = ["r", "br", "cr"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
        let hashes = &raw[..raw.len() - raw.trim_start_matches('#').len()];
        let body = raw[hashes.len()..].strip_prefix('"')?;
        let end = body.find(&format!("\"{hashes}")).map_or(body.len(), |at| at + 1 + hashes.len());
        return Some(text.len() - body.len() + end);
    }
    let mut characters = text.char_indices();
    let (_, quote) = characters.next().filter(|(_, c)| ['"', '\''].contains(c))?;
    if quote == '\'' && !text.starts_with("'\\") && text.chars().nth(2) != Some('\'') {
        return None;
    }
    while let Some((at, c)) = characters.next() {
        if c == quote {
            return Some(at + 1);
        } else if c == '\\' {
            characters.next();
        }
    }
    Some(text.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OLD: &str = r##"#![allow(unused)]
/* /* } */ #[cfg(test)] */
pub fn add<'a>(a: &'a u8) -> (char, &str) { ('}', r#"#[cfg(test)] "{"#) }
#[cfg(not(test))] const REAL: bool = true;
pub mod inner {
    #[cfg(all(test, unix))]
    mod tests { #[tokio::test(start_paused = true)] async fn deep() {} }
}
#[cfg(test)]
pub(crate) mod helpers;
#[cfg(test)]
mod tests {
    use super::{add};
    #[test]
    fn adds() { assert_eq!(add(&1).0, '\''); }
}
"##;

    fn differs(new: &str) -> bool {
        Source::read(OLD).tests_differ_from(&Source::read(new))
    }

    #[test]
    fn an_inserted_return_is_a_change_and_a_comment_is_not() {
        assert!(differs(&OLD.replace("fn adds() {", "fn adds() { return;")));
        assert!(differs(&OLD.replace("fn deep() {", "fn deep() { return;")));
        assert!(!differs(&OLD.replace("fn adds() {", "fn adds() { // why\n")));
        assert!(!differs(&OLD.replace("= true;", "= false;").replace("'}'", "'{'")));
    }

    #[test]
    fn old_tests_go_back_into_their_own_modules() {
        let new = "pub fn add() {}\nmod inner { #[test] fn new() {} }\n#[cfg(test)] mod tests {}";
        let mixed = Source::read(new).with_tests_of(&[Source::read(OLD)]);
        assert!(mixed.starts_with("pub fn add() {}") && !mixed.contains("fn new"), "{mixed}");
        assert!(!differs(&mixed));
        assert_eq!(Source::read(&mixed).tests[0].module, ["inner"]);
    }

    #[test]
    fn pieces_are_the_same_in_a_file_of_their_own() {
        let source = Source::read(OLD);
        let moved = "use crate::add;\n#[test]\nfn adds() {\n  assert_eq!(add(&1).0, '\\'',);\n}";
        assert_eq!(source.test_pieces()[1..], all_pieces(moved));
        assert_eq!(source.test_pieces()[0].test.as_deref(), Some("deep"));
        assert!(source.declares_test_module("helpers") && !source.declares_test_module("inner"));
        assert!(Source::read(moved).has_bare_tests() && !source.has_bare_tests());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn broken_source_keeps_its_old_tests(pieces in prop::collection::vec(
            prop::sample::select(vec![
                "#[cfg(test)]", "#[test]", "#", "!", "[", "]", "{", "}", "mod m {", "mod ", ";",
                "\"", "'", "\\", "r#\"", "/*", "*/", "//", "\n", "ž", "fn f() {}", " ",
            ]),
            0..24,
        )) {
            let text = pieces.concat();
            let source = Source::read(&text);
            prop_assert!(source.test_pieces().len() <= text.len());
            let mixed = source.with_tests_of(&[Source::read(&text), Source::read(OLD)]);
            prop_assert!(mixed.contains("fn adds()"));
        }
    }
}
