//! Opening the user's repository, and the plain questions about it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use proto::text::shell_word;
use proto::{Error, Result, t};

use super::diff::Delta;
use super::git::{Git, as_path};
use super::listing::{Kind, Listing};
use super::memo::{Memo, lock};
use super::objects::Objects;
use super::profile::Profile;
use super::{Branch, CommitId, TreeId};
use crate::config::Settings;
use crate::disk;

const OLDEST_GIT: (u32, u32) = (2, 39);

/// The commit that all work on an unborn target starts from, so that it has a merge base. It
/// never enters the target's history.
const EMPTY_BASE: &str = "author KAOS <kaos@localhost> 1 +0000
committer KAOS <kaos@localhost> 1 +0000

Empty base
";

#[derive(Clone)]
pub struct Repo(Arc<Core>);

/// The blocking side of [`Repo`].
pub(crate) struct Core {
    pub git: Git,
    pub state_dir: PathBuf,
    pub(super) git_dir: PathBuf,
    /// Differs from `git_dir` where the project is a linked worktree.
    pub(super) common_dir: PathBuf,
    pub(super) objects: Objects,
    pub(super) profile: Mutex<Option<Arc<Profile>>>,
    pub(super) diffs: Memo<(TreeId, TreeId), Vec<Delta>, 32>,
    listings: Memo<TreeId, Listing, 4>,
    empty_base: CommitId,
    moving: Mutex<()>,
}

impl Repo {
    /// Opens the repository whose top is `project`. Waits, for a bounded time, for the git
    /// commands that a killed daemon left running. Call it only under the daemon's lock.
    pub async fn open(project: &Path, state_dir: &Path) -> Result<Self> {
        let (project, state_dir) = (project.to_owned(), state_dir.to_owned());
        disk::blocking(move || Self::open_with(&project, &state_dir, &[])).await
    }

    pub(super) fn open_with(
        project: &Path,
        state_dir: &Path,
        environment: &[(&str, &str)],
    ) -> Result<Self> {
        let project = project.canonicalize().map_err(Error::at(project))?;
        let state_dir = std::path::absolute(state_dir).map_err(Error::at(state_dir))?;
        let git = Git::start(&project, &state_dir.join("git"))?;
        let git = environment.iter().fold(git, |git, (name, value)| git.with_variable(name, value));
        let Location { git_dir, common_dir, empty_tree } = Location::of(&git)?;
        let git = git.with_repository(&git_dir).with_work_tree(&project);
        Ok(Self(Arc::new(Core {
            empty_base: hash_empty_base(&git, empty_tree, &[])?,
            objects: Objects::new(&git),
            git,
            state_dir,
            git_dir,
            common_dir,
            profile: Mutex::default(),
            diffs: Memo::new(),
            listings: Memo::new(),
            moving: Mutex::default(),
        })))
    }

    pub(crate) async fn job<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Core) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let core = self.0.clone();
        disk::blocking(move || job(&core)).await
    }

    pub fn project(&self) -> &Path {
        self.0.project()
    }

    /// The tasks folder from the top of the project; `None` if it is outside.
    pub fn tasks_prefix(&self, settings: &Settings) -> Option<String> {
        self.0.inside(&settings.tasks_dir).map(|path| path.to_string_lossy().into_owned())
    }

    /// The user's object store, which a run must be able to read.
    pub fn objects_dir(&self) -> PathBuf {
        self.0.common_dir.join("objects")
    }

    /// Fails, with the remedy, if git is too old or cannot make commits.
    pub async fn check_ready(&self) -> Result<()> {
        self.job(|core| {
            let version = core.git.call("version", []).line()?;
            let mut numbers = version.split([' ', '.']).filter_map(|word| word.parse().ok());
            if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
                let error = Error::host(t!("git-too-old", version = version));
                return Err(error.hint(t!("git-install-hint")));
            }
            core.profile()?.identity().map(drop)
        })
        .await
    }

    /// `None` where HEAD is detached.
    pub async fn current_branch(&self) -> Result<Option<Branch>> {
        self.job(|core| core.head_of(&core.git_dir)).await
    }

    /// `None` if the branch is missing. One that is checked out with no commit yet gives the
    /// empty base.
    pub async fn tip(&self, branch: &Branch) -> Result<Option<CommitId>> {
        let branch = branch.clone();
        self.job(move |core| core.tip(&branch)).await
    }

    /// What is checked out; `None` before its first commit.
    pub async fn head(&self) -> Result<Option<CommitId>> {
        self.job(|core| core.objects.resolve("HEAD")).await
    }

    pub fn is_empty_base(&self, commit: &CommitId) -> bool {
        self.0.is_empty_base(commit)
    }

    pub async fn tree(&self, commit: &CommitId) -> Result<TreeId> {
        let commit = commit.clone();
        self.job(move |core| core.tree(&commit)).await
    }

    /// The first parent; the empty base for a root commit.
    pub async fn parent(&self, commit: &CommitId) -> Result<CommitId> {
        let commit = commit.clone();
        self.job(move |core| core.parent(&commit)).await
    }

    /// The paths of all files and symbolic links, sorted.
    pub async fn files(&self, commit: &CommitId) -> Result<Vec<String>> {
        let commit = commit.clone();
        self.job(move |core| {
            let listing = core.listing(&core.tree(&commit)?)?;
            let paths = listing.paths(|kind| matches!(kind, Kind::File | Kind::Symlink));
            Ok(paths.map(|path| path.to_string_lossy().into_owned()).collect())
        })
        .await
    }

    /// A file as it is stored, with no filter applied.
    pub async fn read(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let (commit, path) = (commit.clone(), PathBuf::from(path));
        self.job(move |core| {
            let entry = core.listing(&core.tree(&commit)?)?.entry(&path);
            let file = entry.filter(|entry| matches!(entry.kind(), Kind::File | Kind::Symlink));
            file.map(|file| core.objects.contents(&file.id)).transpose()
        })
        .await
    }

    /// Whether a file of the user's checkout is tracked, and the same as in HEAD.
    pub async fn is_unmodified(&self, path: impl AsRef<Path>) -> Result<bool> {
        let path = path.as_ref().to_owned();
        self.job(move |core| {
            let Some(path) = core.inside(&path).filter(|path| core.project().join(path).is_file())
            else {
                return Ok(false);
            };
            let Some(stored) = core.objects.header(&format!("HEAD:{}", path.display()))? else {
                return Ok(false);
            };
            Ok(core.git.call("hash-object", ["--"]).args([path]).line()? == stored.id)
        })
        .await
    }
}

impl Core {
    pub fn project(&self) -> &Path {
        self.git.folder()
    }

    /// `path` from the top of the project, if it is below it.
    pub(super) fn inside(&self, path: &Path) -> Option<PathBuf> {
        let full = self.project().join(path);
        let below = |full: &Path| {
            let path: PathBuf = full.strip_prefix(self.project()).ok()?.components().collect();
            (path.file_name().is_some() && path.iter().all(|name| name != "..")).then_some(path)
        };
        below(&full).or_else(|| below(&full.canonicalize().ok()?))
    }

    /// Held while KAOS moves a branch or the record of landings.
    pub fn moving(&self) -> MutexGuard<'_, ()> {
        lock(&self.moving)
    }

    pub fn tip(&self, branch: &Branch) -> Result<Option<CommitId>> {
        match self.objects.resolve(&branch.full_name())? {
            None if self.checkout_of(branch)?.is_some() => self.empty_base().map(Some),
            tip => Ok(tip),
        }
    }

    pub fn is_empty_base(&self, commit: &CommitId) -> bool {
        *commit == self.empty_base
    }

    /// Stored only when it is needed, as most repositories never need it.
    fn empty_base(&self) -> Result<CommitId> {
        if self.objects.header(self.empty_base.as_str())?.is_none() {
            let tree = self.git.call("hash-object", ["-w", "-t", "tree", "--stdin"]).line()?;
            hash_empty_base(&self.git, &tree, &["-w"])?;
        }
        Ok(self.empty_base.clone())
    }

    pub(super) fn tree(&self, commit: &CommitId) -> Result<TreeId> {
        Ok(self.objects.commit(commit)?.tree)
    }

    pub(super) fn parent(&self, commit: &CommitId) -> Result<CommitId> {
        let first = self.objects.commit(commit)?.parents.into_iter().next();
        first.map_or_else(|| self.empty_base(), Ok)
    }

    pub(super) fn listing(&self, tree: &TreeId) -> Result<Arc<Listing>> {
        self.listings.get(tree.clone(), || Listing::read(&self.git, tree.as_str()))
    }

    /// Whether `commit` is `tip` or in its history.
    pub fn contains(&self, tip: &CommitId, commit: &CommitId) -> Result<bool> {
        if tip == commit || self.objects.commit(tip)?.parents.contains(commit) {
            return Ok(true);
        }
        let question = ["--is-ancestor", commit.as_str(), tip.as_str()];
        Ok(self.objects.header(commit.as_str())?.is_some()
            && self.git.call("merge-base", question).holds()?)
    }
}

fn hash_empty_base(git: &Git, empty_tree: &str, options: &[&str]) -> Result<CommitId> {
    let call = git.call("hash-object", ["-t", "commit", "--stdin"]).args(options);
    CommitId::new(&call.input(format!("tree {empty_tree}\n{EMPTY_BASE}")).line()?)
}

/// Where the repository is whose top is a command's working folder.
pub(super) struct Location {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    empty_tree: &'static str,
}

impl Location {
    pub fn of(git: &Git) -> Result<Self> {
        let top = git.folder();
        let not_a_top = || {
            let folder = top.to_string_lossy();
            let hint = t!("git-not-a-repository-hint", folder = shell_word(&folder).into_owned());
            Error::invalid(t!("git-not-a-repository", folder = folder.into_owned())).hint(hint)
        };
        if !top.join(".git").exists() {
            return Err(not_a_top());
        }
        let questions =
            ["--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
        let output = git.call("rev-parse", questions).run()?;
        let lines: Vec<_> = output.split(|&byte| byte == b'\n').collect();
        let [found_top, git_dir, common_dir, format, _] = lines[..] else {
            return Err(not_a_top());
        };
        let real = |path| top.join(as_path(path)).canonicalize().map_err(Error::at(top));
        if real(found_top)? != real(b".")? {
            return Err(not_a_top());
        }
        let empty_tree = match format {
            b"sha256" => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
            _ => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
        };
        Ok(Self { git_dir: real(git_dir)?, common_dir: real(common_dir)?, empty_tree })
    }
}
