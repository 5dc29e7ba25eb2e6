//! A verifier on a scratch repository, without the daemon around it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use kaosd::config::{Globs, Settings};
use kaosd::supervise::Supervisor;
use kaosd::verify::{Evidence, Trial, Verdict, Verifier};
use kaosd::workspace::{Candidate, CommitId, Pool, Repo, TreeId};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

const ROOT: &str = "KAOS_TEST_BENCH";

/// Runs the calling test again in a process of its own, and `test` there. The verifier hands its
/// environment on to git and to the checks, so that must have a scratch home.
pub fn isolated(test: impl AsyncFnOnce()) {
    if env::var_os(ROOT).is_some() {
        return tokio::runtime::Runtime::new().unwrap().block_on(test());
    }
    let root = TempDir::new().unwrap();
    let home = root.path().join("home");
    fs::create_dir(&home).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env_clear();
    command.env(ROOT, root.path()).env("HOME", home).env("PATH", env::var_os("PATH").unwrap());
    let output = command.env("GIT_CONFIG_NOSYSTEM", "1").envs(toolchains()).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|out| String::from_utf8_lossy(out));
    assert!(stdout.contains("ok. 1 passed"), "{stdout}{stderr}");
}

/// What the toolchains need under another home. Go's cache is kept, as it is slow to fill.
pub fn toolchains() -> [(&'static str, PathBuf); 2] {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache");
    fs::create_dir_all(&cache).unwrap();
    let rustup = env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let rustup = rustup.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".rustup"));
    [("GOCACHE", cache), ("RUSTUP_HOME", rustup)]
}

pub struct Bench {
    pub verifier: Verifier,
    pub settings: Arc<Settings>,
    pub repo: Repo,
    pub base: CommitId,
    /// A folder that checks may write to; `@SHARED` in a setting, a file or a script.
    pub shared: PathBuf,
    pub root: PathBuf,
}

impl Bench {
    pub async fn new(files: &[(&str, &str)], settings: &str) -> Self {
        let root = TempDir::new_in(env::var_os(ROOT).unwrap()).unwrap().keep();
        let (project, shared) = (root.join("project"), root.join("shared"));
        let expand = |text: &str| text.replace("@SHARED", shared.to_str().unwrap());
        fs::create_dir(&shared).unwrap();
        for (path, text) in [&[("README", "")], files].concat() {
            fs::create_dir_all(project.join(path).parent().unwrap()).unwrap();
            fs::write(project.join(path), expand(text)).unwrap();
        }
        sh(&project, "git init -q -b main; git config user.name T; git config user.email t@t");
        let base = CommitId::new(&sh(&project, COMMIT)).unwrap();
        let mut settings: Settings = toml::from_str(&expand(settings)).unwrap();
        (settings.tasks_dir, settings.writable) = (project.join("TASKS"), vec![shared.clone()]);
        let repo = Repo::open(&project, &root.join("state")).await.unwrap();
        let verifier = verifier(&repo, &root).await;
        Self { verifier, settings: settings.into(), repo, base, shared, root }
    }

    /// With one check.
    pub async fn checked_by(command: &str, files: &[(&str, &str)]) -> Self {
        Self::new(files, &format!("[[checks]]\nname = 'check'\nrun = '''{command} '''")).await
    }

    /// The trial of what `script` makes of the base.
    pub fn trial(&self, script: &str) -> Trial {
        self.trial_on(&self.base, script)
    }

    pub fn trial_on(&self, parent: &CommitId, script: &str) -> Trial {
        let script = script.replace("@SHARED", self.shared.to_str().unwrap());
        let script = format!("git checkout -q --detach {parent}\n{script}\n{COMMIT} HEAD^{{tree}}");
        let output = sh(self.repo.project(), &script);
        let mut ids = output.lines().rev();
        let tree = TreeId::new(ids.next().unwrap()).unwrap();
        let commit = CommitId::new(ids.next().unwrap()).unwrap();
        Trial {
            settings: self.settings.clone(),
            logs: self.root.join("state/runs").join(commit.short()),
            candidate: Candidate { commit, tree, parent: parent.clone() },
            task: "T1".into(),
            accept: None,
            may_change: Globs::default(),
            approved: false,
            alone: false,
            speculative: false,
        }
    }

    /// Makes the base what `script` makes of it.
    pub fn advance(&mut self, script: &str) {
        self.base = self.trial(script).candidate.commit;
    }

    pub async fn judge(&self, trial: Trial) -> Verdict {
        self.verifier.judge(trial, CancellationToken::new()).await.unwrap()
    }

    pub async fn check_base(&self) -> Evidence {
        let settings = self.settings.clone();
        self.verifier.base(settings, &self.base, CancellationToken::new()).await.unwrap()
    }

    /// `expected` is the verdict's name, and after a colon a part of its report.
    pub async fn expect(&self, script: &str, expected: &str) -> Evidence {
        println!("{script}");
        self.expect_of(self.trial(script), expected).await
    }

    pub async fn expect_of(&self, trial: Trial, expected: &str) -> Evidence {
        let (name, evidence) = match self.judge(trial).await {
            Verdict::Passed(pass) => ("passed", pass.evidence().clone()),
            Verdict::Failed(failure) if failure.of_base.is_some() => {
                ("both fail", failure.evidence)
            }
            Verdict::Failed(failure) => ("failed", failure.evidence),
            Verdict::Outside(failure) => ("outside", failure.evidence),

            Verdict::Guarded(guarded) => ("guarded", guarded.evidence),
            Verdict::Unchecked(evidence) => ("unchecked", evidence),
            Verdict::Cancelled => panic!("cancelled"),
        };
        let (expected_name, part) = expected.split_once(": ").unwrap_or((expected, ""));
        let report = evidence.markdown();
        assert!(name == expected_name && report.contains(part), "not {expected}: {name}\n{report}");
        evidence
    }

    /// The lines that checks have written to a file in the shared folder.
    pub fn lines(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.shared.join(name)).unwrap_or_default();
        text.lines().map(String::from).collect()
    }

    pub async fn wait_for_lines(&self, name: &str, count: usize) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.lines(name).len() < count {
            assert!(Instant::now() < deadline, "{name} never had {count} lines");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

const COMMIT: &str = "git add -A; git commit -q --allow-empty -m work; git rev-parse HEAD";

/// A verifier as a new daemon has it.
pub async fn verifier(repo: &Repo, root: &Path) -> Verifier {
    let state = root.join("state");
    let (project, socket) = (repo.project().to_owned(), state.join("kaos.sock"));
    let paths = proto::paths::Paths { project, state: state.clone(), socket };
    let supervisor = Supervisor::detect(env!("CARGO_BIN_EXE_kaosd").into(), &paths).await;
    Verifier::new(
        repo.clone(),
        Pool::new(repo.clone(), state.join("slots"), "check"),
        supervisor,
        state,
    )
}

pub fn sh(folder: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
