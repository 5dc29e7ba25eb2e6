//! Values that settings and task fields spell as text.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::civil::Time;
use proto::t;
use serde::Deserialize;

macro_rules! deserialize_from_text {
    ($($name:ty),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                // A bare number gets the same advice as a number in quotes.
                match toml::Value::deserialize(input)? {
                    toml::Value::String(text) => text.trim().parse(),
                    other => other.to_string().parse(),
                }
                .map_err(serde::de::Error::custom)
            }
        }
    )*};
}
deserialize_from_text!(Span, Size, Share, Memory, Hours, Usd, Remote);

/// A positive length of time, such as `30m` or `1h 30m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(pub Duration);

impl Span {
    const LONGEST: Duration = Duration::from_hours(366 * 24);

    pub const fn minutes(count: u64) -> Self {
        Self(Duration::from_mins(count))
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        (text.to_lowercase().parse::<jiff::Span>().ok())
            .and_then(|span| span.to_duration(days_are_24_hours).ok())
            .and_then(|signed| Duration::try_from(signed).ok())
            .filter(|span| !span.is_zero() && *span <= Self::LONGEST)
            .map(Self)
            .ok_or_else(|| t!("config-bad-span", value = text))
    }
}

/// Bytes. `K`, `M` and `G` count in 1024s, as they do for systemd.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let binary =
            if text.ends_with(['K', 'M', 'G', 'T', 'k', 'm', 'g', 't']) { "iB" } else { "" };
        let has_unit = text.ends_with(char::is_alphabetic) || text == "0";
        (format!("{text}{binary}").parse::<bytesize::ByteSize>().ok())
            .filter(|_| has_unit)
            .map(|size| Self(size.as_u64()))
            .ok_or_else(|| t!("config-bad-size", value = text))
    }
}

/// A fraction above 0 and up to 1, spelt as a percentage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok()))
            .filter(|percent| *percent > 0.0 && *percent <= 100.0)
            .map(|percent| Self(percent / 100.0))
            .ok_or_else(|| t!("config-bad-share", value = text))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Memory {
    /// Of the host's memory.
    Share(Share),
    Size(Size),
}

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.ends_with('%') {
            text.parse().map(Self::Share)
        } else {
            text.parse().map(Self::Size)
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Usd(pub f64);

impl FromStr for Usd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text.trim_start_matches('$').parse::<f64>().ok())
            .filter(|amount| amount.is_finite() && *amount > 0.0)
            .map(Self)
            .ok_or_else(|| t!("config-bad-money", value = text))
    }
}

/// The part of each day, on the local clock, in which agents start: `22:00-07:00`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hours {
    pub from: Time,
    pub to: Time,
}

impl Hours {
    pub fn contains(self, time: Time) -> bool {
        if self.from < self.to {
            (self.from..self.to).contains(&time)
        } else {
            !(self.to..self.from).contains(&time)
        }
    }
}

impl FromStr for Hours {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = |text: &str| Time::strptime("%H:%M", text.trim()).ok();
        text.split_once(['-', '–'])
            .and_then(|(from, to)| Some(Self { from: time(from)?, to: time(to)? }))
            .ok_or_else(|| t!("config-bad-hours", value = text))
    }
}

/// A remote's name. `true` stands for `origin`, and `false` for none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remote(Option<String>);

impl Remote {
    pub fn name(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl FromStr for Remote {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "true" => Ok(Self(Some("origin".into()))),
            "false" | "" => Ok(Self(None)),
            _ if text.starts_with('-') => Err(t!("config-bad-remote", value = text)),
            _ => Ok(Self(Some(text.into()))),
        }
    }
}

/// Patterns for paths in the repository, read as in `.gitignore`: `*` stays within a folder, a
/// pattern with no slash fits at any depth, and a folder stands for all that is in it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.set.is_match(path)
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let pattern = pattern.trim_end_matches('/');
            let depth = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            for inside in ["", "/**"] {
                let glob = format!("{depth}{pattern}{inside}");
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
        }
        Ok(Self { patterns, set: set.build()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_need_a_unit_and_a_positive_length() {
        for (text, seconds) in [("30m", 1800), ("300s", 300), ("1h 30M", 5400), ("1d", 86_400)] {
            assert_eq!(text.parse(), Ok(Span(Duration::from_secs(seconds))), "{text}");
        }
        for text in ["300", "-5s", "0s", "soon", "999d"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_count_as_systemd_does() {
        assert_eq!("64M".parse(), Ok(Size(64 << 20)));
        assert_eq!("1 GB".parse(), Ok(Size(1_000_000_000)));
        assert!("64".parse::<Size>().is_err());
    }

    #[test]
    fn hours_may_cross_midnight() {
        let night: Hours = "22:00 - 7:00".parse().unwrap();
        let inside = |hour| night.contains(jiff::civil::time(hour, 0, 0, 0));
        assert_eq!([21, 22, 0, 6, 7].map(inside), [false, true, true, true, false]);
    }

    #[test]
    fn globs_read_as_in_gitignore() {
        let globs = Globs::try_from(["*.snap", "src/*.rs", "docs/"].map(String::from).to_vec());
        let globs = globs.unwrap();
        for path in ["a/b.snap", "src/a.rs", "docs/a/b.md"] {
            assert!(globs.matches(path), "{path}");
        }
        for path in ["src/a/b.rs", "x/src/a.rs", "docsy"] {
            assert!(!globs.matches(path), "{path}");
        }
    }
}
