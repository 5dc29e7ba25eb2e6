//! A scratch repository for unit tests, which nothing in the user's git configuration affects.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

use super::{Branch, Candidate, Captured, CommitId, Message, Pool, Repo, Stacked, Trailers, Work};
use crate::config::Settings;

const ISOLATED: [(&str, &str); 4] = [
    ("GIT_CONFIG_COUNT", "0"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("XDG_CONFIG_HOME", "/dev/null"),
];

pub(crate) struct TestRepo {
    pub repo: Repo,
    pub project: PathBuf,
    pub state: PathBuf,
    pub main: Branch,
    pub agents: Pool,
    pub settings: Settings,
    _root: TempDir,
}

impl TestRepo {
    /// A repository on `main` with no commit yet.
    pub fn unborn() -> Self {
        Self::made_by("git init -q -b main")
    }

    /// A repository on `main` with one commit of these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let test = Self::unborn();
        test.commit(files);
        test
    }

    /// The repository that a script makes in an empty folder. It may use the folder above too.
    pub fn made_by(script: &str) -> Self {
        let root = TempDir::new().unwrap();
        let [project, state] = ["project", "state"].map(|name| root.path().join(name));
        fs::create_dir(&project).unwrap();
        let project = project.canonicalize().unwrap();
        sh(&project, script);
        sh(&project, "git config user.name Tester; git config user.email tester@example.com");
        let repo = open(&project, &state).unwrap();
        let agents = Pool::new(repo.clone(), state.join("slots"), "agent");
        let settings = Settings { tasks_dir: project.join("TASKS"), ..Settings::default() };
        let main = Branch::new("main").unwrap();
        Self { repo, project, state, main, agents, settings, _root: root }
    }

    /// Runs a script in the checkout, which must succeed, and gives its trimmed output.
    pub fn sh(&self, script: &str) -> String {
        sh(&self.project, script)
    }

    /// Writes these files in the checkout and commits them.
    pub fn commit(&self, files: &[(&str, &str)]) -> CommitId {
        write(&self.project, files);
        let paths: Vec<_> = files.iter().map(|(path, _)| proto::text::shell_word(path)).collect();
        self.sh(&format!("git add -f -- {}; git commit -q --allow-empty -m edit", paths.join(" ")));
        self.head()
    }

    pub fn head(&self) -> CommitId {
        CommitId::new(&self.sh("git rev-parse HEAD")).unwrap()
    }

    pub async fn tip(&self) -> CommitId {
        self.repo.tip(&self.main).await.unwrap().unwrap()
    }

    /// What an agent leaves that runs `script` on the tip.
    pub async fn capture(&self, task: &str, script: &str) -> Captured {
        let (slot, tip, message) = (self.agents.take(), self.tip().await, message(task));
        slot.resume(None, &tip, &self.settings).await.unwrap();
        sh(slot.path(), script);
        let save_as = (message.trailers.run.as_str(), 1);
        slot.capture(&tip, None, &message, save_as, &self.settings).await.unwrap()
    }

    pub async fn work(&self, task: &str, script: &str) -> Work {
        self.capture(task, script).await.work.unwrap()
    }

    /// The candidate of an agent that runs `script` on the tip.
    pub async fn candidate(&self, task: &str, script: &str) -> Candidate {
        self.stack(&self.work(task, script).await).await
    }

    pub async fn stack(&self, work: &Work) -> Candidate {
        match self.repo.stack(work, &self.tip().await).await.unwrap() {
            Stacked::Candidate(candidate) => candidate,
            other => panic!("{other:?}"),
        }
    }
}

pub(crate) fn open(project: &Path, state: &Path) -> proto::Result<Repo> {
    Repo::open_with(project, state, &ISOLATED)
}

/// The message of task `T1` has the run `run-T1` and the fingerprint `print-T1`.
pub(crate) fn message(task: &str) -> Message {
    let (run, fingerprint) = (format!("run-{task}"), Some(format!("print-{task}")));
    let trailers = Trailers { task: task.into(), run, fingerprint };
    Message { subject: format!("{task}: title"), trailers }
}

pub(crate) fn write(folder: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// Runs a script that must succeed, and gives its trimmed output.
pub(crate) fn sh(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder).env_clear().envs(ISOLATED);
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_EDITOR", "true");
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] =
        [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(status.success(), "{script}\n{stdout}{stderr}");
    stdout.trim().to_owned()
}
