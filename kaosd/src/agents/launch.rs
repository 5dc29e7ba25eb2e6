//! Starting a turn.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use proto::{Error, Result, mailbox, t};
use serde::{Deserialize, Serialize};

use super::desk::Desk;
use super::turn::{Purpose, Turn};
use super::{Assignment, Conversation, allow, claude, codex, prompt};
use crate::config::{Agent, AgentKind, Settings, secrets};
use crate::disk;
use crate::supervise::{Job, Process, Supervisor};

/// Linux takes at most 128 KiB in one argument.
const LONGEST_ARGUMENT: usize = 100 << 10;

/// Writes the task's copy and the prompt, and starts the agent.
pub async fn start(supervisor: &Supervisor, turn: Turn) -> Result<Process> {
    let (dir, settings) = (turn.dir.clone(), turn.settings.clone());
    let host = supervisor.clone();
    let job = disk::blocking(move || {
        // The one beside the daemon is of the same version.
        let beside_kaosd = host.kaosd_exe().with_file_name("kaosctl");
        let kaosctl = which::which(beside_kaosd).or_else(|_| which::which("kaosctl")).ok();
        let sandboxed = host.sandboxed(&turn.settings);
        let brings_own_sandbox = !sandboxed && turn.assignment.kind == AgentKind::Codex;
        let caches = if brings_own_sandbox { host.tool_caches() } else { Vec::new() };
        let job = prepare(&turn, &Surroundings { sandboxed, caches, kaosctl })?;
        // In the sandbox the CLI could not make its own folder, and so would save no conversation.
        if let Some(folder) = job.writable.first() {
            _ = fs::DirBuilder::new().mode(0o700).create(folder);
        }
        Ok(job)
    });
    supervisor.start(dir, job.await?, &settings).await
}

/// What the host offers a turn.
#[derive(Default)]
pub(super) struct Surroundings {
    pub sandboxed: bool,
    /// Folders that build tools write to, for an agent that brings its own sandbox.
    pub caches: Vec<PathBuf>,
    pub kaosctl: Option<PathBuf>,
}

/// What a kind of agent makes its command line from.
pub(super) struct Setting<'a> {
    pub turn: &'a Turn,
    pub host: &'a Surroundings,
    /// What the agent may run beside the usual commands.
    pub allow: Vec<String>,
}

#[derive(Default)]
pub(super) struct Invocation {
    arguments: Vec<String>,
    /// Defaults, which give way to a variable of the same name in `pass_env`.
    pub env: Vec<(&'static str, String)>,
    pub heartbeat: Option<&'static str>,
    pub last_line: Option<&'static str>,
    /// The ID of a new conversation, where the CLI takes one in advance.
    pub new_id: Option<String>,
}

impl Invocation {
    pub fn add<const N: usize>(&mut self, arguments: [&str; N]) {
        self.arguments.extend(arguments.map(String::from));
    }
}

/// All that concluding a turn needs from its start. It holds the names of secrets, never values.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub assignment: Assignment,
    pub purpose: Purpose,
    pub program: String,
    pub interactive: bool,
    pub started: SystemTime,
    pub resumed: Option<Conversation>,
    pub new_id: Option<String>,
    pub prompt: String,
    pub markdown: String,
    pub budget_usd: f64,
    /// The model is the task's choice, so a wrong one is that task's fault alone.
    pub model_is_the_tasks: bool,
    pub allow: Vec<String>,
    /// The variables that this agent got, and those that any agent may.
    pub passed: Vec<String>,
    pub secret: Vec<String>,
}

impl Record {
    pub fn path(dir: &Path) -> PathBuf {
        dir.join("agent.json")
    }
}

pub(super) fn prepare(turn: &Turn, host: &Surroundings) -> Result<Job> {
    let agent = agent_named(&turn.settings, &turn.assignment.agent)?;
    let checked_by = turn.checks.iter().chain(&turn.accept).flat_map(|run| allow::programs_in(run));
    let allow = agent.allow.iter().cloned().chain(checked_by.map(String::from)).collect();
    let setting = Setting { turn, host, allow };
    let invocation = match agent.kind {
        AgentKind::Claude => claude::invocation(&setting),
        AgentKind::Codex => codex::invocation(&setting),
        AgentKind::Command => Invocation::default(),
    };
    let record = Record {
        assignment: turn.assignment.clone(),
        purpose: turn.purpose,
        program: agent.command.first().cloned().unwrap_or_default(),
        interactive: turn.interactive,
        started: SystemTime::now(),
        resumed: turn.resumes().cloned(),
        new_id: invocation.new_id.clone(),
        prompt: prompt::compose(turn)?,
        markdown: turn.markdown.clone(),
        budget_usd: turn.budget_usd,
        model_is_the_tasks: model_is_the_tasks(turn, agent),
        allow: setting.allow,
        passed: secrets::set_variables(&agent.pass_env),
        secret: secrets::passed_by_any(&turn.settings),
    };
    // Not synced: it is written before the agent starts, and only a power cut can lose it.
    let (path, bytes) = (Record::path(&turn.dir), disk::encode(&record)?);
    fs::create_dir_all(&turn.dir)
        .and_then(|()| fs::write(&path, bytes))
        .map_err(Error::at(path))?;

    let desk = Desk::in_slot(&turn.slot);
    let mut letters = turn.resumes().map(|held| held.letters.clone()).unwrap_or_default();
    // A person at the terminal hears the question there.
    letters.retain(|letter| !turn.interactive || matches!(letter, mailbox::Letter::Proposal(_)));
    desk.lay(&turn.markdown, &letters)?;

    let mut job = job_of(agent, turn.slot.clone(), turn.timeout);
    job.argv.extend(invocation.arguments);
    job.env = variables(turn, &desk);
    let defaults = invocation.env.into_iter().map(|(name, value)| (name.to_owned(), value));
    job.env.extend(defaults.filter(|(name, _)| !record.passed.contains(name)));
    job.task = Some(turn.id.to_string());
    job.heartbeat = invocation.heartbeat.map(String::from);
    job.last_line = invocation.last_line.map(String::from);
    if let Some(kaosctl) = &host.kaosctl {
        job.path_first.push(desk.provide(kaosctl)?);
        job.readable.push(kaosctl.clone());
    }
    hand_over(record.prompt, turn, &desk, &mut job)?;
    Ok(job)
}

pub(super) fn agent_named<'a>(settings: &'a Settings, name: &str) -> Result<&'a Agent> {
    settings.agents.get(name).ok_or_else(|| Error::invalid(t!("agent-unknown", agent = name)))
}

/// The agent's program, with its variables and its own settings in reach.
pub(super) fn job_of(agent: &Agent, slot: PathBuf, timeout: Duration) -> Job {
    let mut job = Job::new(agent.command.clone(), slot, timeout);
    job.pass_env.clone_from(&agent.pass_env);
    let (variable, own_files) = match agent.kind {
        AgentKind::Claude => (claude::FOLDER_VARIABLE, claude::own_files()),
        AgentKind::Codex => (codex::FOLDER_VARIABLE, codex::folder().into_iter().collect()),
        AgentKind::Command => return job,
    };
    job.pass_env.push(variable.into());
    job.writable = own_files;
    job
}

fn model_is_the_tasks(turn: &Turn, agent: &Agent) -> bool {
    let role = turn.assignment.role.as_ref().and_then(|role| turn.settings.roles.get(role));
    let of_role = role.into_iter().flat_map(|role| [&role.model, &role.last_model]);
    let model = &turn.assignment.model;
    model.is_some() && !of_role.chain([&agent.model]).any(|configured| configured == model)
}

fn variables(turn: &Turn, desk: &Desk) -> Vec<(String, String)> {
    let purpose = match turn.purpose {
        Purpose::Work => "work",
        Purpose::Plan => "plan",
        Purpose::Inspect => "inspect",
    };
    [
        ("KAOS_TASK_ID", Some(turn.id.to_string())),
        ("KAOS_ATTEMPT", Some(turn.attempt.to_string())),
        ("KAOS_TASK_FILE", Some(path_text(&desk.task_file()))),
        (mailbox::VARIABLE, Some(path_text(&desk.mailbox()))),
        ("KAOS_PURPOSE", Some(purpose.to_owned())),
        ("KAOS_ROLE", turn.assignment.role.clone()),
        ("KAOS_MODEL", turn.assignment.model.clone()),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name.to_owned(), value?.replace('\0', ""))))
    .collect()
}

/// Gives the prompt on standard input, or in a terminal as the last argument.
fn hand_over(prompt: String, turn: &Turn, desk: &Desk, job: &mut Job) -> Result<()> {
    job.terminal = turn.interactive;
    if !turn.interactive {
        job.stdin = format!("{prompt}\n").into_bytes();
        return Ok(());
    }
    if prompt.is_empty() {
        return Ok(());
    }
    if turn.assignment.kind != AgentKind::Command {
        job.argv.push("--".into());
    }
    job.argv.push(if prompt.len() <= LONGEST_ARGUMENT && !prompt.contains('\0') {
        prompt
    } else {
        t!("prompt-in-file", file = path_text(&desk.put_prompt(&prompt)?))
    });
    Ok(())
}

/// The folder that `variable` names, else `name` in the home folder.
pub(super) fn settings_folder(variable: &str, name: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(name)))
}

pub(super) fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
