//! Kinds of argument that several commands take.

use std::io::Read;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap_complete::ArgValueCandidates;
use jiff::civil::{DateTime, Time};
use jiff::{Span, Timestamp, ZonedDateTime};
use proto::api::MAX_REQUEST_BYTES;
use proto::{Error, ErrorKind, TaskState, t};

use crate::exit;

#[derive(clap::Args)]
pub struct Task {
    /// The task: its ID, or file#id
    #[arg(add = task_ids())]
    pub id: String,
}

#[derive(clap::Args)]
pub struct Words {
    /// The text, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
}

impl Words {
    pub fn read(self) -> exit::Result<String> {
        text_or_stdin(self.text.join(" "))
    }
}

pub fn text_or_stdin(text: String) -> exit::Result<String> {
    if text == "-" { read_stdin() } else { Ok(text) }
}

pub fn read_stdin() -> exit::Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_REQUEST_BYTES {
        let limit = t!("rpc-too-long", mib = MAX_REQUEST_BYTES >> 20);
        return Err(Error::new(ErrorKind::Limit, limit).into());
    }
    Ok(String::from_utf8(bytes).map_err(|_| Error::invalid(t!("cli-stdin-not-text")))?)
}

pub fn task_ids() -> ArgValueCandidates {
    ArgValueCandidates::new(crate::commands::completions::task_ids)
}

pub fn state() -> impl TypedValueParser<Value = TaskState> {
    PossibleValuesParser::new(TaskState::ALL.map(TaskState::as_str))
        .try_map(|word| serde_json::from_value(word.to_lowercase().into()))
}

/// Which way from now a time of day or a span is meant.
#[derive(Clone, Copy)]
enum Direction {
    Ahead,
    Back,
}

pub fn time_ahead(text: &str) -> Result<proto::Time, String> {
    instant(text, &ZonedDateTime::now(), Direction::Ahead).map(proto::Time)
}

pub fn time_back(text: &str) -> Result<proto::Time, String> {
    instant(text, &ZonedDateTime::now(), Direction::Back).map(proto::Time)
}

fn instant(text: &str, now: &ZonedDateTime, direction: Direction) -> Result<Timestamp, String> {
    let local = |civil: DateTime| civil.to_zoned_datetime(now.time_zone().clone());
    let time_of_day = |time: Time| {
        let today = now.date().to_datetime(time);
        local(match direction {
            Direction::Ahead if today <= now.datetime() => today.tomorrow()?,
            Direction::Back if today > now.datetime() => today.yesterday()?,
            _ => today,
        })
    };
    let away = |span: Span| match direction {
        Direction::Ahead => now.checked_add(span),
        Direction::Back => now.checked_sub(span),
    };
    let zoned = || {
        (Time::strptime("%H:%M", text).and_then(time_of_day))
            .or_else(|_| text.parse().and_then(away))
            .or_else(|_| text.parse().and_then(local))
    };
    let found = text.parse().or_else(|_| zoned().map(|zoned| zoned.timestamp()));
    match (found, direction) {
        (Err(_), _) => Err("give a time such as 07:00, 8h or '2030-01-31 07:00'".into()),
        (Ok(found), Direction::Ahead) if found <= now.timestamp() => Err("that has passed".into()),
        (Ok(found), Direction::Back) if found > now.timestamp() => Err("that lies ahead".into()),
        (Ok(found), _) => Ok(found),
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn a_time_is_the_nearest_one_in_its_direction() {
        let evening: Timestamp = "2030-03-01T22:00+01".parse().unwrap();
        let now = evening.to_zoned_datetime(TimeZone::fixed(offset(1)));
        let read = |text, direction| instant(text, &now, direction).map(|found| found.to_string());
        for (text, direction, expected) in [
            ("07:00", Direction::Ahead, "2030-03-02T06:00:00Z"),
            ("7:00", Direction::Back, "2030-03-01T06:00:00Z"),
            ("23:30", Direction::Ahead, "2030-03-01T22:30:00Z"),
            ("23:30", Direction::Back, "2030-02-28T22:30:00Z"),
            ("1h30m", Direction::Ahead, "2030-03-01T22:30:00Z"),
            ("2d", Direction::Back, "2030-02-27T21:00:00Z"),
            ("2030-03-05 07:00", Direction::Ahead, "2030-03-05T06:00:00Z"),
            ("2030-03-05T07:00Z", Direction::Ahead, "2030-03-05T07:00:00Z"),
        ] {
            assert_eq!(read(text, direction).as_deref(), Ok(expected), "{text}");
        }
        for wrong in ["7", "25:00", "-1h", "2020-01-01", "soon", ""] {
            assert!(read(wrong, Direction::Ahead).is_err(), "{wrong}");
        }
    }
}
