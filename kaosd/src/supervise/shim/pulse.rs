//! Telling from a job's output whether it is getting anywhere.

use regex::bytes::Regex;

/// A longer line is judged by its start.
const LONGEST_LINE: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Life,
    LastLine,
}

#[derive(Default)]
pub struct Pulse {
    heartbeat: Option<Regex>,
    last_line: Option<Regex>,
    line: Vec<u8>,
}

impl Pulse {
    pub fn new(heartbeat: Option<&str>, last_line: Option<&str>) -> Self {
        let compile = |pattern: Option<&str>| Regex::new(pattern?).ok();
        Self { heartbeat: compile(heartbeat), last_line: compile(last_line), line: Vec::new() }
    }

    /// The latest sign in the next bytes of the stream.
    pub fn feed(&mut self, bytes: &[u8]) -> Option<Sign> {
        if self.heartbeat.is_none() && self.last_line.is_none() {
            return Some(Sign::Life);
        }
        bytes.split_inclusive(|byte| *byte == b'\n').filter_map(|part| self.take(part)).last()
    }

    fn take(&mut self, part: &[u8]) -> Option<Sign> {
        let ended = part.strip_suffix(b"\n");
        self.line.extend(ended.unwrap_or(part).iter().take(LONGEST_LINE - self.line.len()));
        let fits =
            |pattern: &Option<Regex>| pattern.as_ref().is_some_and(|it| it.is_match(&self.line));
        // A heartbeat is short and written at once, so a line that comes in parts is life.
        let sign = match ended {
            Some(_) if fits(&self.last_line) => Some(Sign::LastLine),
            Some(_) if self.line.is_empty() || fits(&self.heartbeat) => None,
            _ => Some(Sign::Life),
        };
        if ended.is_some() {
            self.line.clear();
        }
        sign
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heartbeats_say_nothing_and_the_latest_other_line_decides() {
        let mut pulse = Pulse::new(Some("^beat$"), Some("^result"));
        assert_eq!(pulse.feed(b"beat\nbeat\n"), None);
        assert_eq!(pulse.feed(b"work\nbeat\n"), Some(Sign::Life));
        assert_eq!(pulse.feed(b"res"), Some(Sign::Life));
        assert_eq!(pulse.feed(b"ult: ok\nbeat\n"), Some(Sign::LastLine));
        assert_eq!(pulse.feed(b"result\nmore\n"), Some(Sign::Life));
    }

    #[test]
    fn an_endless_line_takes_bounded_memory() {
        let mut pulse = Pulse::new(None, Some("^x"));
        (0..20).for_each(|_| _ = pulse.feed(&[b'x'; 64 << 10]));
        assert_eq!(pulse.line.len(), LONGEST_LINE);
        assert_eq!(pulse.feed(b"\n"), Some(Sign::LastLine));
    }
}
