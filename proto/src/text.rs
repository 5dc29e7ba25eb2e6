//! Everything that people read, in English and Serbian.
//!
//! Messages live in `locales/<language>/<area>.ftl`, and a key starts with its area's name.
//! An area is parsed when it is first used, so a short command pays only for its own messages.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use fluent_bundle::FluentArgs;
use fluent_bundle::FluentResource;
use fluent_bundle::concurrent::FluentBundle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, Time};

/// A message in the current language: `t!("tasks-missing", id = id.as_str(), count = 3)`.
#[macro_export]
macro_rules! t {
    ($key:literal $(, $name:ident = $value:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut arguments = $crate::text::FluentArgs::new();
        $(arguments.set(stringify!($name), $value);)*
        $crate::text::message($key, &arguments)
    }};
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Sr,
}

static SERBIAN: AtomicBool = AtomicBool::new(false);

impl Language {
    pub fn from_locale() -> Self {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
        match locale.as_deref().and_then(|name| name.split(['_', '.', '@']).next()) {
            Some("sr") => Self::Sr,
            _ => Self::En,
        }
    }

    pub fn current() -> Self {
        if SERBIAN.load(Ordering::Relaxed) { Self::Sr } else { Self::En }
    }

    pub fn make_current(self) {
        SERBIAN.store(self == Self::Sr, Ordering::Relaxed);
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Sr => "sr",
        }
    }
}

struct Area {
    name: &'static str,
    sources: [&'static str; 2],
    bundles: [OnceLock<FluentBundle<FluentResource>>; 2],
}

macro_rules! areas {
    ($($name:literal),*) => {
        [$(Area {
            name: $name,
            sources: [
                include_str!(concat!("../locales/en/", $name, ".ftl")),
                include_str!(concat!("../locales/sr/", $name, ".ftl")),
            ],
            bundles: [OnceLock::new(), OnceLock::new()],
        }),*]
    };
}

static AREAS: [Area; 15] = areas!(
    "agent",
    "cli",
    "config",
    "doctor",
    "engine",
    "git",
    "prompt",
    "report",
    "rpc",
    "run",
    "service",
    "supervise",
    "tasks",
    "verify",
    "web"
);

impl Area {
    fn bundle(&self, language: Language) -> &FluentBundle<FluentResource> {
        self.bundles[language as usize].get_or_init(|| {
            let locale = language.code().parse::<unic_langid::LanguageIdentifier>();
            let mut bundle = FluentBundle::new_concurrent(locale.into_iter().collect());
            bundle.set_use_isolating(false);
            let resource = FluentResource::try_new(self.sources[language as usize].to_owned());
            bundle.add_resource_overriding(resource.unwrap_or_else(|(readable, _)| readable));
            bundle
        })
    }
}

/// The message for `key`, or the key itself where there is none. Prefer [`t!`], whose keys and
/// arguments a test compares with the catalogues.
pub fn message(key: &str, arguments: &FluentArgs) -> String {
    let formatted = || {
        let (area, _) = key.split_once('-')?;
        let bundle = AREAS.iter().find(|known| known.name == area)?.bundle(Language::current());
        let pattern = bundle.get_message(key)?.value()?;
        Some(bundle.format_pattern(pattern, Some(arguments), &mut Vec::new()).into_owned())
    };
    formatted().unwrap_or_else(|| key.to_owned())
}

/// A span of time as people say it: `0.3s`, `42s`, `8m 45s`, `2h 05m`.
pub fn duration(span: Duration) -> String {
    match span.as_secs() {
        0..10 => format!("{:.1}s", span.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

pub fn dollars(usd: f64) -> String {
    format!("${usd:.2}")
}

pub fn seconds(seconds: f64) -> String {
    duration(std::time::Duration::try_from_secs_f64(seconds).unwrap_or_default())
}

pub fn time_between(start: Time, end: jiff::Timestamp) -> String {
    seconds(end.duration_since(start.0).as_secs_f64())
}

pub fn short_commit(commit: &str) -> String {
    commit.chars().take(7).collect()
}

pub fn phase(phase: Phase) -> String {
    match phase {
        Phase::Resuming => t!("cli-phase-resuming"),
        Phase::Agent => t!("cli-phase-agent"),
        Phase::Terminal => t!("cli-phase-terminal"),
        Phase::Frozen => t!("cli-phase-frozen"),
        Phase::Queued => t!("cli-phase-queued"),
        Phase::Checking => t!("cli-phase-checking"),
        Phase::Inspecting => t!("cli-phase-inspecting"),
        Phase::Landing => t!("cli-phase-landing"),
    }
}

/// An instant on the local clock, to the minute.
pub fn local_time(instant: jiff::Timestamp) -> String {
    instant.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// A word as it must be typed in a shell, for the commands that messages suggest.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "-_./:=@+,#".contains(c);
    if !word.is_empty() && !word.starts_with('#') && word.chars().all(plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_keep_two_units_at_most() {
        let shown = |millis| duration(Duration::from_millis(millis));
        assert_eq!(shown(300), "0.3s");
        assert_eq!(shown(42_900), "42s");
        assert_eq!(shown(525_000), "8m 45s");
        assert_eq!(shown(7_500_000), "2h 05m");
    }

    #[test]
    fn suggested_words_survive_a_shell() {
        assert_eq!(shell_word("plan.md#T01"), "plan.md#T01");
        assert_eq!(shell_word("it's $(x).md#1"), r"'it'\''s $(x).md#1'");
    }
}
