//! Which agent, role and model a task gets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{AgentKind, Settings};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub agent: String,
    pub kind: AgentKind,
    /// Also one that the settings do not know, since `agents/<role>/CLAUDE.md` may describe it.
    pub role: Option<String>,
    pub model: Option<String>,
}

const CLAUDE_FAMILIES: [&str; 4] = ["haiku", "sonnet", "opus", "fable"];

/// The model is the first of: the role's `last_model` on the last attempt, the task's if it suits
/// the agent, the role's, the agent's.
pub fn assign(
    settings: &Settings,
    task_agent: Option<&str>,
    task_model: Option<&str>,
    last_attempt: bool,
) -> Assignment {
    let name = task_agent.map(str::trim).filter(|name| !name.is_empty());
    let name = name.unwrap_or(&settings.default_agent);
    let role = find(&settings.roles, name);
    let default_role = find(&settings.roles, &settings.default_agent);
    let named = find(&settings.agents, name);
    let agent = (role.and_then(|(_, role)| find(&settings.agents, role.agent.as_ref()?)))
        .or(named)
        .or_else(|| find(&settings.agents, default_role?.1.agent.as_ref()?))
        .or_else(|| find(&settings.agents, &settings.default_agent));
    let kind = agent.map_or(AgentKind::Claude, |(_, agent)| agent.kind);
    let model = (role.filter(|_| last_attempt).and_then(|(_, role)| role.last_model.clone()))
        .or_else(|| spell_for(kind, task_model?))
        .or_else(|| role?.1.model.clone())
        .or_else(|| agent?.1.model.clone());
    Assignment {
        agent: agent.map_or(&settings.default_agent, |(name, _)| name).clone(),
        kind,
        role: role.map(|(name, _)| name.clone()).or_else(|| named.is_none().then(|| name.into())),
        model,
    }
}

fn find<'a, T>(table: &'a BTreeMap<String, T>, name: &str) -> Option<(&'a String, &'a T)> {
    let in_any_case = || table.iter().find(|(key, _)| key.to_lowercase() == name.to_lowercase());
    table.get_key_value(name).or_else(in_any_case)
}

/// A task's Model as this kind of agent takes it; `None` if it is another maker's, or no name.
fn spell_for(kind: AgentKind, model: &str) -> Option<String> {
    let model = model.trim();
    let lower = model.to_lowercase();
    let words = || lower.split(|c: char| !c.is_alphanumeric());
    let family = words().find(|word| CLAUDE_FAMILIES.contains(word));
    let is_openai = words().any(|word| {
        word.starts_with("gpt")
            || word == "codex"
            || word.strip_prefix('o').is_some_and(|rest| rest.parse::<u8>().is_ok())
    });
    let is_name = model.len() <= 200
        && model.starts_with(|c: char| c.is_ascii_alphanumeric())
        && model.chars().all(|c| c.is_ascii_graphic())
        && !["default", "auto", "any", "none", "n/a"].contains(&lower.as_str());
    match kind {
        AgentKind::Claude if is_openai => None,
        // "Sonnet", "Claude Opus 4" and "Haiku (it is simple)" all mean the family's alias.
        AgentKind::Claude if !is_name || family == Some(&lower) => family.map(String::from),
        AgentKind::Codex if family.is_some() || words().any(|word| word == "claude") => None,
        AgentKind::Codex if is_openai => is_name.then_some(lower),
        _ => is_name.then(|| model.to_owned()),
    }
}

/// Whether the settings let an API key or a gateway's token reach Claude Code, which prefers
/// either to a login.
pub fn may_get_a_key(agent: &crate::config::Agent) -> bool {
    let [key, _, gateway] = super::claude::CREDENTIALS;
    let is_passed =
        |name| agent.pass_env.iter().any(|pattern| proto::variables::fits(pattern, name));
    is_passed(key) || is_passed(gateway)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings() -> Settings {
        let roles = "[roles.coder]\nmodel = 'sonnet'\nlast_model = 'opus'\n\
                     [roles.tester]\nagent = 'codex'\nmodel = 'gpt-5'";
        toml::from_str(roles).unwrap()
    }

    #[test]
    fn a_name_is_a_role_or_an_agent_and_an_unknown_one_gets_the_default() {
        for (name, agent, role) in [
            (None, "claude", None),
            (Some("Codex"), "codex", None),
            (Some("Tester"), "codex", Some("tester")),
            (Some("frontend"), "claude", Some("frontend")),
        ] {
            let assignment = assign(&settings(), name, None, false);
            assert_eq!((assignment.agent.as_str(), assignment.role.as_deref()), (agent, role));
        }
    }

    #[test]
    fn a_model_goes_only_to_an_agent_that_can_have_it() {
        for (name, model, expected) in [
            ("claude", "Sonnet", Some("sonnet")),
            ("claude", "Claude Opus 4 (it is hard)", Some("opus")),
            ("claude", "claude-haiku-4-5", Some("claude-haiku-4-5")),
            ("claude", "gpt-5", None),
            ("claude", "--help", None),
            ("claude", "—", None),
            ("codex", "Sonnet", None),
            ("codex", "GPT-5-Codex", Some("gpt-5-codex")),
            ("tester", "Sonnet", Some("gpt-5")),
            ("coder", "Haiku", Some("haiku")),
        ] {
            let assignment = assign(&settings(), Some(name), Some(model), false);
            assert_eq!(assignment.model.as_deref(), expected, "{name} with {model}");
        }
    }

    #[test]
    fn the_last_attempt_gets_the_stronger_model() {
        let assignment = assign(&settings(), Some("coder"), Some("Haiku"), true);
        assert_eq!(assignment.model.as_deref(), Some("opus"));
    }
}
