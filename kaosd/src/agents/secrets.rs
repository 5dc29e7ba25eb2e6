//! Keeping the values of passed variables out of texts that people commit.

use std::cmp::Reverse;

use crate::config::{Agent, Settings};

/// Longest first, so that a value which holds another is masked whole.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(settings: &Settings) -> Self {
        Self::named(&passed_by_any(settings))
    }

    pub(super) fn named(names: &[String]) -> Self {
        Self::new(names.iter().filter_map(|name| Some((name.as_str(), std::env::var(name).ok()?))))
    }

    pub(super) fn new<'a>(variables: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            // Masking a switch such as `1` or `true` would only garble the text.
            let name = name.to_uppercase();
            let sounds_secret = ["KEY", "TOKEN", "SECRET", "PASS"].iter().any(|w| name.contains(w));
            let shortest = if sounds_secret { 4 } else { 8 };
            // Line by line, since a key in PEM form may be quoted with other line ends, or in part.
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= shortest);
            values.extend(lines.map(String::from));
        }
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, value| text.replace(value, "***"))
    }
}

/// Whether the settings let an API key or a gateway's token reach Claude Code, which prefers
/// either to a login.
pub fn may_get_a_key(agent: &Agent) -> bool {
    let [key, _, gateway] = super::claude::CREDENTIALS;
    let is_passed =
        |name| agent.pass_env.iter().any(|pattern| crate::supervise::fits(pattern, name));
    is_passed(key) || is_passed(gateway)
}

pub(super) fn passed_by_any(settings: &Settings) -> Vec<String> {
    settings.agents.values().flat_map(|agent| set_variables(&agent.pass_env)).collect()
}

/// The names of the daemon's variables that `pass_env` selects.
pub(super) fn set_variables(pass_env: &[String]) -> Vec<String> {
    (std::env::vars_os().filter(|(_, value)| !value.is_empty()))
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| pass_env.iter().any(|pattern| crate::supervise::fits(pattern, name)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_masked_whole_and_switches_are_left() {
        let variables = [
            ("API_KEY", "sk-1234"),
            ("URL", "https://user:sk-1234@host"),
            ("PEM", "first-line\nsecond-line"),
            ("DEBUG", "true"),
            ("EMPTY_TOKEN", ""),
        ];
        let secrets = Secrets::new(variables.map(|(name, value)| (name, value.to_owned())));
        let text = "true: sk-1234, https://user:sk-1234@host, second-line";
        assert_eq!(secrets.mask(text), "true: ***, ***, ***");
    }
}
