//! An agent's last message may keep its task from being done: it asks, or says that it is blocked
//! or that there was nothing to do. Holding a task by mistake costs a night, and landing half a
//! task costs more, so only known turns of phrase pass as a polite closing.

use std::sync::LazyLock;

use proto::mailbox::Letter;
use regex::Regex;

/// Phrases, in any case. The patterns are fixed, and the tests below use every one.
struct Phrases(LazyLock<Option<Regex>>);

impl Phrases {
    fn occur_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }
}

macro_rules! phrases {
    ($($name:ident = $($part:literal)+;)*) => {$(
        static $name: Phrases = Phrases(LazyLock::new(|| Regex::new(concat!("(?i)", $($part),+)).ok()));
    )*};
}

phrases! {
    BLOCKED = r"\b(I|we)(['’]m| am| are|['’]re) (currently |still |now )?(blocked|stuck)\b"
        r"|\b(I|we)( can['’]?t| cannot|(['’]m| am) (unable|not able) to) (proceed|continue|go on)\b"
        r"|\b(I|we)( can['’]?t| cannot| couldn['’]t| could not| wasn['’]t able to"
        r"|(['’]m| am| was) (unable|not able) to) (complete|finish|do|implement) (this|the task|it)\b"
        r"|\b(blokiran|blokirana) sam\b|\bne mogu da (nastavim|završim)\b|\bnisam uspe(o|la) da završim";
    NOTHING_TO_DO = r"^(there(['’]s| is| was) )?nothing (left |more )?to (do|change)\b"
        r"|^no (code )?changes? (is |are |was |were )?(needed|required|necessary)( here)?[.:;,]"
        r"|\b(this|the task|it)(['’]s| is| was| has) already (been )?(done|implemented|complete)"
        r"|^nema šta da se (radi|uradi|menja)|\bje već (urađen|implementiran)";
    COURTESY = r"\b(also|too|as well|anything else|further|follow-up|commit|push|pull request|PR)\b"
        r"|\b(sounds?|looks?) (good|right|ok)|\b(još nešto|nešto još|takođe|još i|dodatno)\b";
    OFFER = r"\b(want me to|like me to|(shall|should) I|is there|need anything|anything else"
        r"|would you like|do you want|sounds?|looks?|želi(te|š)|hoće(te|š)|da li da|treba li)\b";
    FREE_OFFER = r"\b(want me to|like me to|želi(te|š) li da|hoće(te|š) li da)\b";
    NEEDS_A_DECISION = r"\b(which|what|how|where|proceed|continue|go ahead|koj[aeiu]|nastavim)\b";
    CHOICE = r"\b(or|ili)\b";
    WAITS = r"^(please |just )?(let me know|tell me|once you|(as soon as|when) you|thanks|javi)";
}

/// Longer messages are judged, and quoted, by their end.
const MAX_BYTES: usize = 16 << 10;

/// The letter that a message amounts to. `acted` is whether the agent used a tool that can change
/// files.
pub fn read(message: &str, acted: bool) -> Option<Letter> {
    let start = message.ceil_char_boundary(message.len().saturating_sub(MAX_BYTES));
    let message = message.get(start..)?.trim();
    let lines = prose(message);
    if let Some(letter) = lines.iter().find_map(|line| labelled(line)) {
        return Some(letter(message.to_owned()));
    }
    let sentences: Vec<&str> = lines.iter().flat_map(|line| sentences(line)).collect();
    let letter = if asks(&lines, acted) {
        Letter::Question
    } else if sentences.iter().any(|sentence| BLOCKED.occur_in(sentence)) {
        Letter::Blocked
    } else if sentences.iter().take(if acted { 1 } else { 9 }).any(|s| NOTHING_TO_DO.occur_in(s)) {
        Letter::NothingToDo
    } else {
        return None;
    };
    Some(letter(message.to_owned()))
}

/// The kind of letter that a line such as `BLOCKED: no database` announces.
pub fn labelled(line: &str) -> Option<fn(String) -> Letter> {
    let (label, rest) = line.split_once(':')?;
    let plain = |text: &str| text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    if ["none", "no", "n/a", "0", "nema", "ne"].contains(&plain(rest).as_str()) {
        return None;
    }
    // In a list it is a heading of the agent's report, unless it shouts.
    if is_list_item(line) && label.contains(char::is_lowercase) {
        return None;
    }
    match plain(label).as_str() {
        "question" | "pitanje" => Some(Letter::Question),
        "blocked" | "blokiran" | "blokirano" => Some(Letter::Blocked),
        "nothing to do" | "nema posla" => Some(Letter::NothingToDo),
        "send back" | "vrati" => Some(Letter::SendBack),
        _ => None,
    }
}

/// The lines that are the agent's own words: no code, quotations or tables.
fn prose(message: &str) -> Vec<&str> {
    let mut in_code = false;
    let own = |line: &&str| {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        !(in_code || is_fence || line.is_empty() || line.starts_with(['>', '|']))
    };
    message.lines().map(str::trim).filter(own).collect()
}

fn sentences(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let (mut start, mut end) = (0, 0);
    for word in line.split_inclusive(' ') {
        end += word.len();
        if unadorned(word).ends_with(['.', '?', '!']) || end == line.len() {
            found.extend(line.get(start..end).map(unadorned));
            start = end;
        }
    }
    found
}

fn unadorned(text: &str) -> &str {
    text.trim_matches([' ', '*', '_', ')'])
}

fn is_list_item(line: &str) -> bool {
    let marker = line.split(' ').next().unwrap_or_default();
    matches!(marker, "-" | "*" | "•") || (marker.len() <= 3 && marker.ends_with(['.', ')']))
}

/// Without any work behind it, every question counts. After work, only one in the closing counts:
/// the last line that is not an option in a list or a "let me know".
fn asks(lines: &[&str], acted: bool) -> bool {
    let is_trailer = |line: &str| is_list_item(line) || WAITS.occur_in(line);
    let closing = lines.iter().rposition(|line| !is_trailer(line)).filter(|_| acted);
    (lines.iter().skip(closing.unwrap_or(0)).flat_map(|line| sentences(line)))
        .any(|sentence| sentence.ends_with('?') && !(acted && is_polite(sentence)))
}

fn is_polite(question: &str) -> bool {
    let offers_more = OFFER.occur_in(question) && COURTESY.occur_in(question);
    let offers_one_thing = FREE_OFFER.occur_in(question) && !CHOICE.occur_in(question);
    (offers_more || offers_one_thing) && !NEEDS_A_DECISION.occur_in(question)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_read_as(expected: Option<fn(String) -> Letter>, acted: bool, messages: &[&str]) {
        for message in messages {
            assert_eq!(read(message, acted), expected.map(|letter| letter((*message).into())));
        }
    }

    #[test]
    fn a_report_or_a_polite_closing_holds_nothing() {
        let messages = [
            "",
            "Done.",
            "Added the parser; all tests pass. Want me to also add docs or examples?",
            "Added the parser.\n\nWould you like me to add a benchmark?",
            "All green. Should I commit this? Is there anything else?",
            "Why did it fail? A typo.\n\nFixed, and the tests pass.",
            "The prompt now reads:\n```\nContinue?\n```",
            "It matches `colou?r` and asks \"Overwrite?\"",
            "I was blocked by a lock at first, and I cannot reproduce the crash any more.",
            "Added the flag. No changes were needed in the parser. Nothing more to do.",
            "Summary:\n- Blocked: requests with no token\n- Allowed: all others",
            "Blocked: none",
            "Parser je dodat. Želite li da dodam i dokumentaciju?",
        ];
        all_read_as(None, true, &messages);
    }

    #[test]
    fn a_real_question_holds_the_task_even_after_work() {
        let messages = [
            "Which database should I use?",
            "I wrote the model. **Should I use Postgres or SQLite?**",
            "Would you like me to use Postgres or SQLite?",
            "Here is my plan. Do you want me to go ahead?",
            "Should I drop the old table? It holds live data.",
            "Which one?\n\n1. Postgres\n2. SQLite\n\nLet me know and I will finish.",
            "QUESTION: the port is not named",
            "Koju bazu da koristim?",
        ];
        all_read_as(Some(Letter::Question), true, &messages);
    }

    #[test]
    fn an_offer_with_no_work_behind_it_is_a_question() {
        all_read_as(Some(Letter::Question), false, &["Want me to add it?\n\nIt is a small job."]);
    }

    #[test]
    fn blocked_and_nothing_to_do_are_heard() {
        let blocked = [
            "I'm blocked: the schema is missing.",
            "The key is not set, so I cannot proceed.",
            "I was unable to complete the task.",
            "Tried twice.\n**Blocked:** no network",
            "Ne mogu da nastavim bez ključa.",
        ];
        all_read_as(Some(Letter::Blocked), true, &blocked);
        let nothing = ["There is nothing to do.", "This is already implemented in `a.go`."];
        all_read_as(Some(Letter::NothingToDo), true, &nothing);
        all_read_as(Some(Letter::NothingToDo), false, &["I looked. No changes are needed."]);
    }
}
