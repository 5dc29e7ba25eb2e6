//! A turn's output as text that people can read, and that cannot drive their terminal.

use anstream::adapter::{StripBytes, strip_str};
use proto::t;
use serde_json::Value;

use super::stream::{self, Lines, Step};
use super::{claude, codex};
use crate::config::{AgentKind, Secrets};
use crate::text::plain;

/// How much is shown of a tool's call, and of what it printed.
const LINES_SHOWN: usize = 4;
const LINE_WIDTH: usize = 200;

pub struct Transcript {
    source: Source,
    secrets: Secrets,
}

enum Source {
    Events { lines: Lines, steps: fn(&Value) -> Vec<Step<'_>> },
    Plain { decoder: encoding_rs::Decoder, stripper: StripBytes },
}

impl Transcript {
    pub fn new(kind: AgentKind) -> Self {
        let source = match kind {
            AgentKind::Claude => Source::Events { lines: Lines::default(), steps: claude::steps },
            AgentKind::Codex => Source::Events { lines: Lines::default(), steps: codex::steps },
            AgentKind::Command => Source::Plain {
                decoder: encoding_rs::UTF_8.new_decoder_with_bom_removal(),
                stripper: StripBytes::new(),
            },
        };
        Self { source, secrets: Secrets::default() }
    }

    /// Masks before it shortens, so that no cut leaves half a secret. Plain output must then be
    /// fed in whole lines.
    pub(super) fn masking(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    /// Takes the next bytes of the stream, cut anywhere, and gives the text that they complete.
    pub fn feed(&mut self, bytes: &[u8]) -> String {
        let mut shown = String::new();
        match &mut self.source {
            Source::Events { lines, steps } => {
                lines.feed(bytes, |line| match stream::event(line) {
                    Some(event) => {
                        shown.extend(steps(&event).iter().map(|s| show(s, &self.secrets)))
                    }
                    None => shown += &clipped(&String::from_utf8_lossy(line), "", &self.secrets),
                })
            }
            Source::Plain { decoder, stripper } => {
                let bytes = stripper.strip_next(bytes).collect::<Vec<_>>().concat();
                let room = decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
                let mut decoded = String::with_capacity(room);
                _ = decoder.decode_to_string(&bytes, &mut decoded, false);
                shown = self.secrets.mask(&plain(&decoded));
            }
        }
        shown
    }
}

fn show(step: &Step, secrets: &Secrets) -> String {
    match step {
        Step::Began { model } => clipped(&t!("agent-began", model = *model), "· ", secrets),
        Step::Said(words) if words.trim().is_empty() => String::new(),
        Step::Said(words) => format!("{}\n", clean(words, secrets)),
        Step::Called { tool, subject } => clipped(&format!("{tool} {subject}"), "→ ", secrets),
        Step::Returned { output, failed: false } => clipped(output, "  │ ", secrets),
        Step::Returned { output, failed: true } => clipped(output, "  ✗ ", secrets),
        Step::Remark(remark) => clipped(remark, "· ", secrets),
    }
}

/// The first lines of `text`, each after `margin`.
fn clipped(text: &str, margin: &str, secrets: &Secrets) -> String {
    let text = clean(text, secrets);
    let mut lines = text.lines();
    let mut shown = String::new();
    for line in lines.by_ref().take(LINES_SHOWN) {
        shown += &format!("{margin}{}\n", start_of(line, LINE_WIDTH));
    }
    match lines.count() {
        0 => shown,
        count => format!("{shown}{margin}{}\n", t!("agent-more-lines", count = count)),
    }
}

/// `text` with no control sequence and no secret.
pub(super) fn clean(text: &str, secrets: &Secrets) -> String {
    secrets.mask(plain(&strip_str(text).to_string()).trim())
}

pub(super) fn start_of(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

/// The start and the end of a text of any length.
#[derive(Default)]
pub(super) struct Excerpt {
    head: String,
    tail: String,
    has_gap: bool,
}

impl Excerpt {
    const HEAD: usize = 1500;
    const TAIL: usize = 4500;

    pub fn push(&mut self, text: &str) {
        if self.tail.is_empty() && self.head.len() + text.len() <= Self::HEAD {
            self.head += text;
            return;
        }
        self.tail += text;
        if self.tail.len() > Self::TAIL {
            self.tail.drain(..self.tail.ceil_char_boundary(self.tail.len() - Self::TAIL));
            self.has_gap = true;
        }
    }

    pub fn finish(self) -> String {
        let whole_lines = self.tail.split_once('\n').map(|(_, rest)| rest);
        let tail = whole_lines.filter(|rest| self.has_gap && !rest.trim().is_empty());
        let gap = if self.has_gap { "[…]\n" } else { "" };
        format!("{}{gap}{}", self.head, tail.unwrap_or(&self.tail)).trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HOSTILE: &str = "a\u{1b}[31mž\u{1b}]0;title\u{7}\r\u{9b}\u{202e}\tb\n";

    #[test]
    fn control_sequences_are_dropped_wherever_the_stream_is_cut() {
        let said =
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": HOSTILE}});
        for (kind, stream) in
            [(AgentKind::Command, HOSTILE.to_owned()), (AgentKind::Codex, format!("{said}\n"))]
        {
            let mut transcript = Transcript::new(kind);
            let shown: String = stream.bytes().map(|byte| transcript.feed(&[byte])).collect();
            assert_eq!(shown, "až\tb\n");
        }
    }

    #[test]
    fn a_cut_never_leaves_half_a_secret() {
        let secrets = Secrets::new([("KEY", "sk-0123456789".to_owned())]);
        let line = format!("{}sk-0123456789 and more", "x".repeat(LINE_WIDTH - 6));
        assert!(clipped(&line, "", &secrets).ends_with("x*** an…\n"));
    }

    #[test]
    fn an_excerpt_keeps_both_ends() {
        let mut excerpt = Excerpt::default();
        (0..100_000).for_each(|number| excerpt.push(&format!("red {number} č\n")));
        let text = excerpt.finish();
        assert!(text.starts_with("red 0 č\n") && text.ends_with("red 99999 č"), "{text}");
        assert!(text.contains("č\n[…]\nred") && text.len() < 6100);
    }
}
