//! Running a plan on one commit, up to its first failure.

use std::path::{Path, PathBuf};

use proto::{Result, t};
use tokio_util::sync::CancellationToken;

use super::blame::Cause;
use super::evidence::CheckResult;
use super::plan::{Plan, Step, StepKind};
use super::results::{self, ResultFiles, Tests};
use super::setup::Ledger;
use super::tree::split;
use super::{Stop, Verifier};
use crate::config::{Secrets, Settings};
use crate::disk;
use crate::supervise::log::{self, Stream};
use crate::supervise::{Ending, Job, refused_write};
use crate::text::{each_line, shortened};
use crate::workspace::{CommitId, Slot};

/// Of each stream of a failed check, for the agent and the report.
const KEPT_OUTPUT: usize = 6 << 10;

/// They make installers go to the network, to see whether it is there.
const NO_CACHES: [(&str, &str); 3] =
    [("npm_config_prefer_online", "true"), ("PIP_NO_CACHE_DIR", "1"), ("UV_NO_CACHE", "1")];

/// The circumstances of a run.
#[derive(Clone)]
pub struct Order<'a> {
    pub settings: &'a Settings,
    pub logs: PathBuf,
    pub cancel: &'a CancellationToken,
    pub task: Option<&'a str>,
    pub alone: bool,
    /// Set-up runs although the slot has had it, and without the installers' caches.
    pub from_cold: bool,
}

impl<'a> Order<'a> {
    pub fn new(settings: &'a Settings, logs: PathBuf, cancel: &'a CancellationToken) -> Self {
        Self { settings, logs, cancel, task: None, alone: false, from_cold: false }
    }

    /// The same, with its logs in a folder of their own.
    pub fn stage(&self, name: &str) -> Self {
        Self { logs: self.logs.join(name), ..self.clone() }
    }
}

#[derive(Debug, Default)]
pub struct Run {
    pub checks: Vec<CheckResult>,
    /// Of the checks, without `Accept`.
    pub tests: Tests,
    pub accept_tests: Tests,
    /// `Accept` started a test runner, which skipped or filtered out every test.
    pub accept_is_hollow: bool,
    /// Tracked files that were not left as the commit has them.
    pub rewritten: Vec<String>,
    /// A check or `Accept` passed, and not for want of tests.
    pub proves_something: bool,
    /// The failed command had others running beside it.
    pub crowded: bool,
    /// The outside cause that its failure speaks of, truly or not.
    pub suspect: Option<Cause>,
    result_files: Vec<PathBuf>,
}

impl Run {
    pub fn failed(&self) -> Option<&CheckResult> {
        self.checks.last().filter(|check| !check.passed)
    }

    pub fn passed(&self) -> bool {
        self.failed().is_none()
    }
}

/// What a command left behind.
#[derive(Default)]
struct Traces {
    tests: Tests,
    result_files: Vec<PathBuf>,
    output: String,
    none_matched: bool,
}

impl Verifier {
    pub(super) async fn run(
        &self,
        order: &Order<'_>,
        commit: &CommitId,
        plan: &Plan,
    ) -> Result<Run, Stop> {
        if *plan == Plan::default() {
            return Ok(Run::default());
        } else if order.cancel.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let slot = self.pool.take();
        slot.checkout(commit, order.settings).await?;
        let mut run = self.run_in(&slot, order, plan).await?;
        if run.passed() {
            run.rewritten = slot.modified().await?;
            // Cargo brings its lock file up to date in any build of that tree.
            run.rewritten.retain(|path| {
                split(path).1 != "Cargo.lock" && !run.result_files.iter().any(|file| file == path)
            });
        }
        Ok(run)
    }

    /// Like [`Self::run`], but a failure beside other checks is tried again alone.
    pub(super) async fn run_undisturbed(
        &self,
        order: &Order<'_>,
        commit: &CommitId,
        plan: &Plan,
    ) -> Result<Run, Stop> {
        match self.run(order, commit, plan).await? {
            run if run.crowded => {
                self.run(&Order { alone: true, ..order.stage("alone") }, commit, plan).await
            }
            run => Ok(run),
        }
    }

    /// Runs `plan` on what `slot` holds now.
    pub(super) async fn run_in(
        &self,
        slot: &Slot,
        order: &Order<'_>,
        plan: &Plan,
    ) -> Result<Run, Stop> {
        let mut run = Run::default();
        let ledger = Ledger::of(slot, order.settings);
        for due in ledger.due(plan.setups.clone(), order.from_cold).await? {
            self.step(slot, order, plan, &due.setup.step, &mut run).await?;
            if !run.passed() {
                return Ok(run);
            }
            ledger.record(due).await?;
        }
        for step in &plan.steps {
            self.step(slot, order, plan, step, &mut run).await?;
            if !run.passed() {
                break;
            }
        }
        Ok(run)
    }

    async fn step(
        &self,
        slot: &Slot,
        order: &Order<'_>,
        plan: &Plan,
        step: &Step,
        run: &mut Run,
    ) -> Result<(), Stop> {
        let dir = order.logs.join(format!("step-{}", run.checks.len() + 1));
        let (root, job) = (slot.path().to_owned(), self.job(slot, order, plan, step));
        let files = match step.results.clone() {
            Some(pattern) => {
                Some(disk::blocking(move || ResultFiles::note(&root, &pattern)).await?)
            }
            None => None,
        };
        let alone = order.alone || step.exclusive;
        let launched = self.launcher.run(&dir, job, order.settings, alone, order.cancel).await?;
        let ending = &launched.outcome.ending;
        let succeeded = *ending == Ending::Exited(0);
        let passed =
            succeeded || step.no_tests_status.is_some_and(|s| *ending == Ending::Exited(s));
        let mut traces = disk::blocking(move || Ok(Traces::read(&dir, files, passed))).await?;
        let passed = passed || (step.fails_by_name && traces.tests.failed().next().is_none());
        // A check gets no secret, but may print a file in which an agent left one.
        traces.output = Secrets::of(order.settings).mask(&traces.output);

        let mut hint = None;
        if !passed {
            (run.crowded, run.suspect) = (launched.crowded, Cause::suspect(ending, &traces.output));
            hint = refused_write(&traces.output).map(|write| {
                let caution = write.caution(self.launcher.supervisor.paths());
                caution.unwrap_or_else(|| t!("verify-writable", line = write.line()))
            });
        }
        run.proves_something |= succeeded && step.kind != StepKind::Setup;
        run.checks.push(CheckResult {
            kind: step.kind,
            name: step.name.clone(),
            command: step.command.clone(),
            passed,
            outcome: launched.outcome,
            tests: traces.tests.count(),
            output: Some(traces.output).filter(|output| !output.is_empty()),
            hint,
        });
        run.result_files.extend(traces.result_files);
        match step.kind {
            StepKind::Setup => {}
            StepKind::Check => run.tests.merge(traces.tests),
            StepKind::Accept => {
                let count = traces.tests.count();
                run.accept_is_hollow = count.map_or(traces.none_matched, |count| count.passed == 0);
                run.accept_tests = traces.tests;
            }
        }
        Ok(())
    }

    fn job(&self, slot: &Slot, order: &Order, plan: &Plan, step: &Step) -> Job {
        let argv = ["sh", "-c", &step.command].map(String::from).into();
        let mut job = Job::new(argv, slot.path().to_owned(), order.settings.timeout.0);
        let port = self.launcher.port(slot.number()).to_string();
        let cold = NO_CACHES.into_iter().filter(|_| order.from_cold);
        let variables = [("CI", "1"), ("PORT", &port)].into_iter().chain(cold);
        job.env = variables.map(|(name, value)| (name.into(), value.into())).collect();
        job.env.extend(results::naming_environment());
        job.path_first = plan.program_folders().map(|folder| slot.path().join(folder)).collect();
        job.task = order.task.map(String::from);
        job
    }
}

impl Traces {
    fn read(dir: &Path, files: Option<ResultFiles>, passed: bool) -> Self {
        let (tests, result_files) = files.map(|files| files.read_fresh()).unwrap_or_default();
        let mut traces = Self { tests, result_files, ..Self::default() };
        let are_in_output = traces.tests.is_empty();
        for stream in [Stream::Stderr, Stream::Stdout] {
            if are_in_output {
                traces.tests.merge(results::read(log::open(dir, stream)));
            }
            if !passed {
                traces.output += &telling_lines(log::open(dir, stream));
            }
        }
        if traces.tests.is_empty() {
            each_line(log::open(dir, Stream::Stdout), |line| {
                traces.none_matched |= results::says_none_matched(line);
            });
        }
        traces
    }
}

/// Both ends of `output`, without the lines of tests that passed.
fn telling_lines(output: impl std::io::BufRead) -> String {
    let mut kept = String::new();
    each_line(output, |line| {
        if !results::is_routine(line) {
            kept.extend([line, "\n"]);
        }
        if kept.len() > 4 * KEPT_OUTPUT {
            kept = shortened(&kept, 2 * KEPT_OUTPUT);
        }
    });
    shortened(kept.trim_start_matches('\n'), KEPT_OUTPUT)
}
