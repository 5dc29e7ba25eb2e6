//! Reading the settings from their sources, and saying where a wrong one is.

use std::path::{Component, Path, PathBuf};

use proto::paths::{SETTINGS_FILE, resolve};
use proto::{Error, Result, dotenv, t};
use toml::de::{DeTable, DeValue};

use super::{Agent, AgentKind, Settings};
use crate::disk;

const LARGEST_FILE: usize = 1 << 20;
const MOST_AGENTS: usize = 256;

const TASKS_DIR: &str = "KAOS_TASKS_DIR";
const TIMEOUT: &str = "KAOS_TIMEOUT";
const PORT: &str = "KAOS_PORT";
/// The others are read by `proto::paths`, before there are any settings.
const VARIABLES: [&str; 6] =
    [TASKS_DIR, TIMEOUT, PORT, "KAOS_PROJECT_PATH", "KAOS_STATE_DIR", "KAOS_SOCKET"];

/// A variable or a flag that outranks `kaos.toml`.
#[derive(Debug, Clone)]
pub struct Override {
    pub variable: String,
    pub value: String,
    /// Where it came from, for messages.
    pub origin: String,
}

/// The sources of one project's settings.
#[derive(Debug, Clone)]
pub struct Source {
    project: PathBuf,
    /// The environment, then flags: they cannot change while the daemon runs.
    fixed: Vec<Override>,
}

#[derive(Debug)]
pub struct Loaded {
    pub settings: Settings,
    /// Whether `kaos.toml` was there and not blank.
    pub has_file: bool,
}

impl Source {
    pub fn new(project: &Path, flags: Vec<Override>) -> Self {
        let environment = VARIABLES.into_iter().filter_map(|name| {
            let value = std::env::var(name).ok()?;
            Some(Override { variable: name.into(), value, origin: name.into() })
        });
        Self { project: project.to_owned(), fixed: environment.chain(flags).collect() }
    }

    pub fn files_only(project: &Path) -> Self {
        Self { project: project.to_owned(), fixed: Vec::new() }
    }

    pub fn load(&self) -> Result<Loaded> {
        let bytes = disk::read_if_present(&self.project.join(SETTINGS_FILE))?.unwrap_or_default();
        if bytes.len() > LARGEST_FILE {
            return Err(located(1, &t!("config-too-large")));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            return Err(located(line_at(&text, at), &t!("config-not-utf8")));
        }
        let mut settings = parse(&text)?;
        let from_file = dotenv::read(&self.project)?.into_iter().map(|entry| Override {
            origin: format!(".env:{}", entry.line),
            variable: entry.name,
            value: entry.value,
        });
        for setting in from_file.chain(self.fixed.iter().cloned()) {
            apply(&mut settings, &setting)
                .map_err(|message| Error::invalid(format!("{}: {message}", setting.origin)))?;
        }
        anchor_paths(&mut settings, &self.project);
        Ok(Loaded { settings, has_file: !text.trim().is_empty() })
    }
}

fn parse(text: &str) -> Result<Settings> {
    let mut settings: Settings = toml::from_str(text).map_err(|cause| {
        let line = line_at(text, cause.span().map_or(0, |span| span.start));
        located(line, &unknown_key(cause.message()).unwrap_or_else(|| plainly(cause.message())))
    })?;
    complete_agents(&mut settings);
    match first_fault(&settings) {
        Some((keys, message)) => Err(located(line_of(text, &keys), &message)),
        None => Ok(settings),
    }
}

/// Takes the names of Rust's types out of serde's message.
fn plainly(message: &str) -> String {
    match message.split_once("a nonzero u") {
        Some((start, _)) => format!("{start}a whole number above 0"),
        None => message.to_owned(),
    }
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
fn unknown_key(message: &str) -> Option<String> {
    let mut quoted = message.strip_prefix("unknown field ")?.split('`').skip(1).step_by(2);
    let key = quoted.next()?;
    Some(t!("config-unknown-key", key = key, nearest = nearest(key, quoted)?))
}

fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

fn complete_agents(settings: &mut Settings) {
    for (name, built_in) in Agent::built_in() {
        let agent = settings.agents.entry(name).or_insert_with(|| built_in.clone());
        // `[agents.claude]` needs no `kind`.
        agent.stated_kind.get_or_insert(built_in.kind);
    }
    for agent in settings.agents.values_mut() {
        agent.kind = agent.stated_kind.unwrap_or(AgentKind::Command);
        let built_in = Agent::built_in().into_iter().find(|(_, known)| known.kind == agent.kind);
        if let (true, Some((_, known))) = (agent.command.is_empty(), built_in) {
            agent.command = known.command;
        }
    }
}

/// The keys that lead to the first value that makes no sense beside the others, and why.
fn first_fault(settings: &Settings) -> Option<(Vec<&str>, String)> {
    let unknown_agent = |name: &str| {
        let nearest = nearest(name, settings.agents.keys().map(String::as_str))?;
        (!settings.agents.contains_key(name))
            .then(|| t!("config-unknown-agent", name = name, nearest = nearest))
    };
    if let Some(message) = unknown_agent(&settings.default_agent) {
        return Some((vec!["default_agent"], message));
    }
    for (name, role) in &settings.roles {
        if let Some(message) = role.agent.as_deref().and_then(unknown_agent) {
            return Some((vec!["roles", name, "agent"], message));
        }
    }
    if let Some((name, _)) = settings.agents.iter().find(|(_, agent)| agent.command.is_empty()) {
        return Some((vec!["agents", name], t!("config-no-command", name = name.as_str())));
    }
    // `sh -c ""` succeeds, and would prove nothing.
    if let Some(check) = settings.checks.iter().find(|check| check.run.trim().is_empty()) {
        return Some((vec!["checks"], t!("config-empty-check", name = check.name.as_str())));
    }
    if settings.max_parallel.get() > MOST_AGENTS {
        return Some((vec!["max_parallel"], t!("config-too-parallel", most = MOST_AGENTS)));
    }
    let inside = |part: Component| matches!(part, Component::Normal(_) | Component::CurDir);
    let outside = settings.copy.iter().find(|path| !path.components().all(inside))?;
    Some((vec!["copy"], t!("config-copy-outside", path = outside.display().to_string())))
}

fn apply(settings: &mut Settings, setting: &Override) -> Result<(), String> {
    let value = setting.value.trim();
    match setting.variable.as_str() {
        name if !VARIABLES.contains(&name) => {
            let nearest = nearest(name, VARIABLES).unwrap_or_default();
            return Err(t!("config-unknown-key", key = name, nearest = nearest));
        }
        _ if value.is_empty() => {}
        TASKS_DIR => settings.tasks_dir = value.into(),
        TIMEOUT => settings.timeout = value.parse()?,
        PORT => {
            settings.port = Some(value.parse().map_err(|_| t!("config-bad-port", value = value))?);
        }
        _ => {}
    }
    Ok(())
}

fn anchor_paths(settings: &mut Settings, project: &Path) {
    for path in settings.writable.iter_mut().chain([&mut settings.tasks_dir]) {
        *path = resolve(project, path).components().collect();
    }
    // A program given as a relative path is the checkout's, not one that an agent wrote in a slot.
    let commands = settings.agents.values_mut().map(|agent| &mut agent.command);
    for program in commands.chain([&mut settings.notify]).filter_map(|words| words.first_mut()) {
        if program.contains('/') {
            *program = resolve(project, Path::new(program)).display().to_string();
        }
    }
}

fn located(line: usize, message: &str) -> Error {
    Error::invalid(format!("{SETTINGS_FILE}:{line}: {message}"))
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn line_of(text: &str, keys: &[&str]) -> usize {
    let document = DeTable::parse(text).ok();
    let (mut table, mut offset) = (document.as_ref().map(|table| table.get_ref()), 0);
    for key in keys {
        let Some((name, value)) = table.and_then(|table| table.get_key_value(*key)) else { break };
        offset = name.span().start;
        table = DeValue::as_table(value.get_ref());
    }
    line_at(text, offset)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Span;

    fn load(toml: &[u8], dotenv: &str, fixed: Vec<Override>) -> Result<Settings> {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(project.path().join(SETTINGS_FILE), toml).unwrap();
        std::fs::write(project.path().join(".env"), dotenv).unwrap();
        Ok(Source { project: project.path().into(), fixed }.load()?.settings)
    }

    fn fault(toml: &str) -> String {
        load(toml.as_bytes(), "", Vec::new()).unwrap_err().message
    }

    #[test]
    fn each_source_outranks_the_one_before() {
        let flag = || Override { variable: TIMEOUT.into(), value: "3m".into(), origin: "-".into() };
        let timeout = |toml, dotenv, fixed| load(toml, dotenv, fixed).unwrap().timeout;
        assert_eq!(timeout(b"", "", vec![]), Span::minutes(30));
        assert_eq!(timeout(b"timeout = '1m'", "KAOS_TIMEOUT=", vec![]), Span::minutes(1));
        assert_eq!(timeout(b"timeout = '1m'", "KAOS_TIMEOUT=2m", vec![]), Span::minutes(2));
        assert_eq!(timeout(b"timeout = '1m'", "KAOS_TIMEOUT=2m", vec![flag()]), Span::minutes(3));
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line_and_the_nearest_known_one() {
        assert_eq!(
            fault("attempts = 2\n\n[limits]\nmemroy = '1G'"),
            "kaos.toml:4: unknown key \"memroy\"; the nearest known one is \"memory\""
        );
        assert_eq!(
            load(b"", "\nKAOS_TIMOUT=1m", vec![]).unwrap_err().message,
            ".env:2: unknown key \"KAOS_TIMOUT\"; the nearest known one is \"KAOS_TIMEOUT\""
        );
    }

    #[test]
    fn values_that_make_no_sense_are_named_with_their_line() {
        assert!(fault("\ntimeout = 300").starts_with("kaos.toml:2: \"300\" is not a length"));
        assert!(fault("\n[roles.coder]\nagent = 'cluade'").starts_with("kaos.toml:3: no agent"));
        assert!(fault("\n[agents.mine]\nkind = 'command'").starts_with("kaos.toml:2: agent"));
        assert!(fault("[[checks]]\nname = 't'\nrun = ' '").contains("no command"));
        assert!(fault("copy = ['../x']").contains("../x"));
        assert!(fault("max_parallel = 0").starts_with("kaos.toml:1:"));
    }

    #[test]
    fn built_in_agents_can_be_adjusted_one_key_at_a_time() {
        let toml = b"[agents.claude]\npass_env = ['KEY']\n[agents.fast]\nkind = 'codex'";
        let agents = load(toml, "", vec![]).unwrap().agents;
        assert_eq!(agents["claude"].kind, AgentKind::Claude);
        assert_eq!(agents["claude"].command, ["claude"]);
        assert_eq!(agents["fast"].command, ["codex"]);
        assert!(agents.contains_key("codex"));
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let text = "\u{feff}attempts = 5\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            assert_eq!(load(bytes, "", vec![]).unwrap().attempts.get(), 5);
        }
    }
}
