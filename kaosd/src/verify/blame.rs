//! Whose failure it is. Output only raises a suspicion, since the candidate's code wrote it. A
//! cause counts as outside once KAOS has seen it for itself, or the base fails in the same way now.

use std::path::Path;
use std::sync::LazyLock;

use proto::{Result, t};
use regex::Regex;

use super::evidence::CheckResult;
use super::plan::{Plan, Step, StepKind};
use super::run::{Order, Run};
use super::{Evidence, Failure, Stop, Verifier, shell};
use crate::supervise::{Ending, refused_write};
use crate::text::code;
use crate::workspace::CommitId;

/// With less than this left, a disk counts as full.
const FULL_DISK: u64 = 16 << 20;
const COMMAND_NOT_FOUND: i32 = 127;

const SHELL_WORDS: [&str; 16] = [
    "cd", "exit", "export", "set", "unset", "for", "done", "fi", "case", "esac", "trap", "wait",
    "read", "eval", "command", "umask",
];

const DISK_FULL: [&str; 3] = ["no space left on device", "enospc", "disk quota exceeded"];
const PORT_TAKEN: [&str; 3] = ["address already in use", "eaddrinuse", "is already used"];
const NO_NETWORK: [&str; 12] = [
    "enotfound",
    "eai_again",
    "econnrefused",
    "etimedout",
    "could not resolve host",
    "failure in name resolution",
    "network is unreachable",
    "connection refused",
    "dial tcp",
    "failed to establish a new connection",
    "failed to download",
    "failed to fetch",
];

static MISSING_TOOL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r"([A-Za-z0-9_][A-Za-z0-9_.+-]*)";
    let forms = [
        format!(r": {name}: (?:command )?not found"),
        format!(r"make(?:\[[0-9]+\])?: {name}: No such file"),
        format!(r"env: ['‘]?{name}['’]?: No such file"),
        format!(r#"exec: "{name}": executable file not found"#),
        format!(r"linker `{name}` not found"),
        format!(r"no such command: `{name}`"),
        format!(r"python[0-9.]*: No module named {name}"),
    ];
    Regex::new(&forms.join("|")).ok()
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    MissingTool(String),
    PortTaken,
    NoNetwork,
    DiskFull,
    RefusedWrite,
    /// The command did not start, or its shim went away.
    Lost,
}

impl Cause {
    pub fn suspect(ending: &Ending, output: &str) -> Option<Self> {
        if matches!(ending, Ending::Lost | Ending::NotStarted(_) | Ending::Stopped) {
            return Some(Self::Lost);
        }
        let lower = output.to_lowercase();
        // At a word's start only: ModuleNotFoundError is no ENOTFOUND.
        let starts_word = |at: usize| !lower[..at].ends_with(char::is_alphabetic);
        let has = |words: &&str| lower.match_indices(words).any(|(at, _)| starts_word(at));
        let says = |wordings: &[&str], cause| wordings.iter().any(has).then_some(cause);
        let tool = || MISSING_TOOL.as_ref()?.captures(output)?.iter().skip(1).flatten().next();
        (says(&DISK_FULL, Self::DiskFull))
            .or_else(|| tool().map(|name| Self::MissingTool(name.as_str().into())))
            .or_else(|| says(&PORT_TAKEN, Self::PortTaken))
            .or_else(|| refused_write(output).map(|_| Self::RefusedWrite))
            .or_else(|| says(&NO_NETWORK, Self::NoNetwork))
    }

    /// Whether the failure says nothing of the tree, even of one that is expected to fail.
    pub fn spoils_a_run(&self) -> bool {
        matches!(self, Self::Lost | Self::DiskFull)
    }

    /// Whether it may be gone a moment later, as when an agent's own test run held the port.
    pub fn is_fleeting(&self) -> bool {
        matches!(self, Self::PortTaken | Self::NoNetwork)
    }

    pub fn signature(&self) -> String {
        format!("{self:?}")
    }

    fn describe(&self) -> String {
        match self {
            Self::MissingTool(name) => t!("verify-missing-tool", tool = code(name)),
            Self::PortTaken => t!("verify-port-taken"),
            Self::NoNetwork => t!("verify-no-network"),
            Self::DiskFull => t!("verify-disk-full"),
            Self::RefusedWrite => t!("verify-refused-write"),
            Self::Lost => t!("verify-lost"),
        }
    }
}

impl Evidence {
    /// For a run whose output is believed: one that no agent's work had a part in, or confirmed.
    pub(super) fn naming_the_cause(mut self, run: &Run) -> Self {
        if let Some((check, cause)) = self.checks.last_mut().zip(run.suspect.as_ref()) {
            check.hint.get_or_insert_with(|| cause.describe());
        }
        self
    }
}

impl Failure {
    pub(super) fn outside(run: &Run, evidence: Evidence) -> Self {
        Self::of(run, evidence.naming_the_cause(run))
    }
}

impl Verifier {
    /// Whether `run` failed for a cause outside the tree that it ran on.
    pub(super) async fn is_outside(
        &self,
        order: &Order<'_>,
        run: &Run,
        (base, base_plan): (&CommitId, &Plan),
    ) -> Result<bool, Stop> {
        let (Some(failed), Some(cause)) = (run.failed(), &run.suspect) else { return Ok(false) };
        let is_accept = failed.kind == StepKind::Accept;
        match cause {
            Cause::Lost => return Ok(true),
            Cause::DiskFull if is_full(&order.logs) || is_full(&std::env::temp_dir()) => {
                return Ok(true);
            }
            Cause::MissingTool(tool) if self.lacks(tool, failed, base_plan) => return Ok(true),
            // No task is to write pytest, which `python -m` may lack although it is on PATH.
            Cause::MissingTool(tool) if tool == "pytest" => {}
            // `Accept` is meant to fail on the base, perhaps for want of the program to be written.
            Cause::MissingTool(_) | Cause::NoNetwork if is_accept => return Ok(false),
            // A neighbour is the likelier cause, and a run alone will tell.
            Cause::PortTaken if run.crowded => return Ok(false),
            _ if self.repo.is_empty_base(base) => return Ok(false),
            _ => {}
        }
        let in_setup = failed.kind == StepKind::Setup;
        let alone = order.alone || *cause == Cause::PortTaken;
        let order = Order { alone, from_cold: in_setup, ..order.stage("blame") };
        let accept = is_accept.then(|| Step::accept(&failed.command));
        let again = self.run(&order, base, &base_plan.only(|_| !in_setup).and(accept)).await?;
        Ok(again.suspect == run.suspect && again.failed().is_some_and(|f| f.name == failed.name))
    }

    /// Whether the command itself, which no agent wrote, names a program that the machine lacks.
    fn lacks(&self, tool: &str, failed: &CheckResult, plan: &Plan) -> bool {
        // A candidate decides what its virtualenv holds.
        let is_the_machines = failed.kind == StepKind::Setup || plan.program_folders().count() == 0;
        is_the_machines
            && failed.outcome.ending == Ending::Exited(COMMAND_NOT_FOUND)
            && !SHELL_WORDS.contains(&tool)
            && !failed.command.contains("PATH=")
            && shell::commands(&failed.command).iter().any(|w| w.first().is_some_and(|p| p == tool))
            && !self.launcher.supervisor.has_program(tool)
    }
}

fn is_full(path: &Path) -> bool {
    path.ancestors().find_map(crate::disk::free).is_some_and(|free| free < FULL_DISK)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_raises_a_suspicion() {
        let tool = |name: &str| Some(Cause::MissingTool(name.into()));
        for (output, expected) in [
            ("sh: 1: golangci-lint: not found", tool("golangci-lint")),
            ("sh: line 1: go: command not found", tool("go")),
            ("make[1]: protoc: No such file or directory", tool("protoc")),
            ("/usr/bin/python3: No module named pytest", tool("pytest")),
            ("sh: 1: ./build/tool: not found", None),
            ("ModuleNotFoundError: No module named 'calc'", None),
            ("listen tcp :80: bind: address already in use", Some(Cause::PortTaken)),
            ("npm error code ENOTFOUND", Some(Cause::NoNetwork)),
            ("write: No space left on device", Some(Cause::DiskFull)),
            ("assertion failed", None),
        ] {
            assert_eq!(Cause::suspect(&Ending::Exited(1), output), expected, "{output}");
        }
        assert_eq!(Cause::suspect(&Ending::Lost, ""), Some(Cause::Lost));
    }
}
