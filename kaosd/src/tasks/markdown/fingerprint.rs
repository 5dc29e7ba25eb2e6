//! What a task asks for, apart from all that changes while it is worked on.

use super::fields::{Field, Form};
use super::page::Kind;
use super::{Document, Section, notes, status};
use crate::tasks::Fingerprint;
use crate::tasks::words::Label;

impl<'a> Document<'a> {
    /// Also says whether the task has any text beside its fields.
    pub(super) fn fingerprint(&self, section: &Section<'a>, title: &str) -> (Fingerprint, bool) {
        let mut essence = String::with_capacity(self.page.slice(section.lines.clone()).len() + 64);
        essence.extend([&self.key_file, "\0", section.id, "\0", title, "\0"]);
        let mut has_text = false;
        let mut fields = section.fields.iter().peekable();
        let mut skip_to = 0;
        for (at, line) in self.page.lines(section.lines.clone()) {
            let (mut volatile, mut known) = (false, false);
            let on_line = fields.clone().take_while(|field| field.lines.start <= at);
            while let Some(field) = fields.next_if(|field| field.lines.start <= at) {
                known |= !matches!(field.label, Label::Other | Label::Description);
                if let Some(end) = self.volatile_until(field) {
                    (volatile, skip_to) = (true, skip_to.max(end));
                }
            }
            if line.kind == Kind::Front || volatile {
                for field in on_line.filter(|field| self.is_essential(field)) {
                    let below = self.page.slice(field.below());
                    has_text |= field.label == Label::Description;
                    push_words(&mut essence, field.value);
                    push_words(&mut essence, below);
                }
            } else if at >= skip_to && Some(at) != section.first && !line.is_table_rule() {
                let text = line.item().map_or(line.text, |(_, rest)| rest);
                if matches!(line.kind, Kind::Text | Kind::Code | Kind::Heading(_)) {
                    push_words(&mut essence, text);
                    let header = self.page.line(at + 1).is_table_rule();
                    has_text |=
                        !known && !header && line.level().is_none() && !notes::is_placeholder(text);
                }
            }
        }
        (Fingerprint::of(essence), has_text)
    }

    /// The line after a field or block that changes while a task is worked on.
    fn volatile_until(&self, field: &Field<'a>) -> Option<usize> {
        match field.label {
            Label::Status | Label::State if status::read(self.status_text(field)).is_some() => {
                Some(self.status_end(field))
            }
            Label::Status | Label::Priority => Some(field.lines.start + 1),
            _ => (field.is_block() || field.is_own() || field.is_time()).then_some(field.lines.end),
        }
    }

    /// Other tools rewrite front matter as they please, so little of it counts.
    fn is_essential(&self, field: &Field<'a>) -> bool {
        match field.form {
            Form::Front => matches!(field.label, Label::Description | Label::Accept),
            _ => self.volatile_until(field).is_none(),
        }
    }
}

fn push_words(essence: &mut String, text: &str) {
    for word in text.split_whitespace() {
        let word = word.trim_matches(['✅', '✔', '✓', '\u{fe0f}']);
        if !word.is_empty() {
            essence.push_str(word);
            essence.push(' ');
        }
    }
}
