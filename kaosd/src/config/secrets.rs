//! Keeping the values of passed variables out of texts that people commit.

use std::cmp::Reverse;

use super::Settings;

const SHORTEST_KEY: usize = 16;

/// Longest first, so that a value which holds another is masked whole.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(settings: &Settings) -> Self {
        Self::named(&passed_by_any(settings))
    }

    pub fn named(names: &[String]) -> Self {
        Self::new(names.iter().filter_map(|name| Some((name.as_str(), std::env::var(name).ok()?))))
    }

    pub fn new<'a>(variables: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            // Masking a switch such as `1` or `true` would only garble the text.
            let shortest = if sounds_secret(name) { 4 } else { 8 };
            // Line by line, since a key in PEM form may be quoted with other line ends, or in part.
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= shortest);
            values.extend(lines.map(String::from));
        }
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    /// Only those that no honest file would hold by chance; `None` if there are none.
    pub fn keys(settings: &Settings) -> Option<Self> {
        let mut names = passed_by_any(settings);
        names.retain(|name| sounds_secret(name));
        let Self(mut values) = Self::named(&names);
        values.retain(|value| value.len() >= SHORTEST_KEY && !value.starts_with("-----"));
        (!values.is_empty()).then_some(Self(values))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|value| text.contains(value))
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, value| text.replace(value, "***"))
    }
}

fn sounds_secret(name: &str) -> bool {
    ["KEY", "TOKEN", "SECRET", "PASS"].iter().any(|word| name.to_uppercase().contains(word))
}

pub fn passed_by_any(settings: &Settings) -> Vec<String> {
    settings.agents.values().flat_map(|agent| set_variables(&agent.pass_env)).collect()
}

/// The names of the daemon's variables that `pass_env` selects.
pub fn set_variables(pass_env: &[String]) -> Vec<String> {
    (std::env::vars_os().filter(|(_, value)| !value.is_empty()))
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| pass_env.iter().any(|pattern| proto::variables::fits(pattern, name)))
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
