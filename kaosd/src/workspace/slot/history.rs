//! What an agent did with git in its slot: its commits, on any branch or in the stash, and what it
//! staged.
//!
//! Its refs are read as plain files and only its objects and its index are shown to git, so nothing
//! that it configured takes effect.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use proto::{Error, Result};
use walkdir::WalkDir;

use super::private_git::{self, BRANCH};
use super::site::{Handover, Site};
use crate::workspace::diff::{self, Delta};
use crate::workspace::git::{Git, both, records};
use crate::workspace::{CommitId, TreeId};

/// Past this many, commits are not saved one by one. The files still are.
const MOST_COMMITS: usize = 2000;
const LARGEST_REF_FILE: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct History {
    /// Those of the checked-out branch, oldest first.
    pub messages: Vec<String>,
    /// The paths that the checked-out branch or the index changed.
    pub touched: BTreeMap<PathBuf, Touch>,
    /// Children before their parents.
    commits: Vec<AgentCommit>,
}

/// What became of a path in the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Committed,
    Staged,
    Removed,
}

struct AgentCommit {
    id: CommitId,
    parents: Vec<CommitId>,
    message: String,
    changes: Vec<Delta>,
}

impl History {
    pub fn read(site: &Site, handover: &Handover, base: &CommitId) -> Self {
        let folder = site.path().join(".git");
        if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Self::default();
        }
        let (mut history, staged) = both(
            || Self::of_commits(site, &folder, &[&handover.head, base]).unwrap_or_else(unreadable),
            || staged(site, &folder, &handover.tree).unwrap_or_else(unreadable),
        );
        for change in staged {
            let touch = history.touched.entry(change.path).or_insert(Touch::Staged);
            match (change.new, *touch) {
                (None, _) => *touch = Touch::Removed,
                (Some(_), Touch::Removed) => *touch = Touch::Staged,
                _ => {}
            }
        }
        history
    }

    /// `known` are the commits that the agent started from.
    fn of_commits(site: &Site, folder: &Path, known: &[&CommitId]) -> Result<Self> {
        let (head, mut tips) = read_refs(folder);
        tips.retain(|tip| !known.contains(&tip));
        if tips.is_empty() || !is_plain(&folder.join("objects")) {
            return Ok(Self::default());
        }
        fs::create_dir_all(folder.join("objects/info"))
            .and_then(|()| private_git::borrow_objects(site))
            .map_err(Error::at(folder))?;
        let mut history = Self { commits: log(site, &tips, known)?, ..Self::default() };
        let mut on_branch: HashSet<_> = head.iter().collect();
        for commit in &history.commits {
            if on_branch.contains(&commit.id) {
                on_branch.extend(&commit.parents);
                history.messages.push(commit.message.clone());
                for change in &commit.changes {
                    let touch =
                        if change.new.is_some() { Touch::Committed } else { Touch::Removed };
                    history.touched.entry(change.path.clone()).or_insert(touch);
                }
            }
        }
        history.messages.reverse();
        Ok(history)
    }

    /// Copies the commits to the user's repository, and gives those that lead to all the others.
    /// If any has a path that `is_private`, they are first made anew without such paths.
    pub fn import(&self, site: &Site, is_private: impl Fn(&Path) -> bool) -> Result<Vec<CommitId>> {
        if self.commits.is_empty() || self.commits.len() > MOST_COMMITS {
            return Ok(Vec::new());
        }
        let changed = self.commits.iter().flat_map(|commit| &commit.changes);
        let paths: BTreeSet<_> = changed.map(|change| &change.path).collect();
        let private: Vec<_> = paths.into_iter().filter(|path| is_private(path)).cloned().collect();
        let remade = if private.is_empty() { HashMap::new() } else { self.remake(site, &private)? };

        let parents: HashSet<_> = self.commits.iter().flat_map(|commit| &commit.parents).collect();
        let own: HashSet<_> = self.commits.iter().map(|commit| &commit.id).collect();
        let tips = self.commits.iter().map(|commit| &commit.id).filter(|id| !parents.contains(id));
        let tips: Vec<_> = tips.map(|id| remade.get(id).unwrap_or(id).clone()).collect();
        let wanted = tips.iter().map(|tip| format!("{tip}\n"));
        let range: String =
            wanted.chain(parents.difference(&own).map(|p| format!("^{p}\n"))).collect();
        let pack = theirs(site).call("pack-objects", ["--revs", "--window=0", "--stdout", "-q"]);
        pack.input(range).pipe_to(site.core.git.call("unpack-objects", ["-q"]))?;
        Ok(tips)
    }

    fn remake(&self, site: &Site, without: &[PathBuf]) -> Result<HashMap<&CommitId, CommitId>> {
        let (git, _index) =
            site.core.with_some_identity(&theirs(site))?.with_scratch_index(None)?;
        let mut remade = HashMap::new();
        for commit in self.commits.iter().rev() {
            git.read_tree(commit.id.as_str())?;
            git.unstage(without)?;
            let parents = commit.parents.iter().map(|parent| remade.get(parent).unwrap_or(parent));
            let id = git.commit(&git.write_tree()?, parents, &commit.message)?;
            remade.insert(&commit.id, id);
        }
        Ok(remade)
    }
}

/// An agent that broke its `.git` still has its files captured.
pub(super) fn unreadable<T: Default>(error: Error) -> T {
    tracing::warn!(%error, "could not read the agent's repository");
    T::default()
}

/// How the agent's index differs from what it was given. That of a repository which it made anew
/// says nothing about the files that it lacks.
fn staged(site: &Site, folder: &Path, given: &TreeId) -> Result<Vec<Delta>> {
    let index = folder.join("index");
    let written =
        |file: &Path| file.symlink_metadata().ok().filter(|found| found.is_file())?.modified().ok();
    if written(&index).is_none_or(|time| Some(time) == written(&site.index))
        || !read_plain(&folder.join("config")).contains(private_git::MARK)
    {
        return Ok(Vec::new());
    }
    let options =
        ["-z", "--cached", "--diff-filter=u", "--ignore-submodules=none", given.as_str(), "--"];
    Ok(diff::parse(&site.git.clone().with_index(&index).call("diff-index", options).run()?))
}

/// Commands that see the agent's objects, and the user's through them.
fn theirs(site: &Site) -> Git {
    let settings = ["core.commitGraph=false", "core.multiPackIndex=false", "pack.useBitmaps=false"];
    let git = site.git.clone().with_settings(&settings);
    git.with_variable("GIT_OBJECT_DIRECTORY", site.path().join(".git/objects"))
}

fn log(site: &Site, tips: &BTreeSet<CommitId>, known: &[&CommitId]) -> Result<Vec<AgentCommit>> {
    let options = "-z --format=%H%x20%P%n%B --encoding=UTF-8 --no-show-signature --no-color \
        --raw --no-abbrev --no-renames --root --diff-merges=first-parent --topo-order \
        --ignore-submodules=none --ignore-missing --stdin --not --branches --tags";
    let range: String = (tips.iter().map(|tip| format!("{tip}\n")))
        .chain(known.iter().map(|commit| format!("^{commit}\n")))
        .collect();
    let call = theirs(site).call("log", options.split(' ')).input(range);
    let output = call.args([format!("--max-count={}", MOST_COMMITS + 1)]).run()?;

    let (mut commits, mut records) = (Vec::<AgentCommit>::new(), records(&output));
    while let Some(record) = records.next().map(<[u8]>::trim_ascii_start) {
        if record.starts_with(b":") {
            let change = records.next().and_then(|path| Delta::parse(record, path));
            if let Some(commit) = commits.last_mut() {
                commit.changes.extend(change);
            }
        } else if let Some((ids, message)) = String::from_utf8_lossy(record).split_once('\n') {
            let mut ids = ids.split_whitespace().filter_map(|id| CommitId::new(id).ok());
            if let Some(id) = ids.next() {
                let (parents, message) = (ids.collect(), message.to_owned());
                commits.push(AgentCommit { id, parents, message, changes: Vec::new() });
            }
        }
    }
    Ok(commits)
}

/// The commit that is checked out, and all that a ref or a stash entry names.
fn read_refs(folder: &Path) -> (Option<CommitId>, BTreeSet<CommitId>) {
    let mut refs = HashMap::new();
    let packed = read_plain(&folder.join("packed-refs"));
    for (id, name) in packed.lines().filter_map(|line| line.split_once(' ')) {
        // The packed tags are the user's.
        if !name.starts_with("refs/tags/") {
            refs.insert(folder.join(name), id.to_owned());
        }
    }
    for file in WalkDir::new(folder.join("refs")).follow_root_links(false).into_iter().flatten() {
        refs.insert(file.path().into(), read_plain(file.path()));
    }
    let id = |text: &str| CommitId::new(text.trim()).ok();
    let head = read_plain(&folder.join("HEAD"));
    let head = id(&head).or_else(|| {
        id(refs.get(&folder.join(head.trim().strip_prefix("ref: ").unwrap_or(BRANCH)))?)
    });
    let stashes = read_plain(&folder.join("logs/refs/stash"));
    let stashes = stashes.lines().filter_map(|line| line.split(' ').nth(1));
    let tips = refs.values().map(String::as_str).chain(stashes).filter_map(id);
    (head.clone(), tips.chain(head).collect())
}

/// Nothing for a link, or for a pipe, which would never end.
fn read_plain(path: &Path) -> String {
    let mut bytes = Vec::new();
    if path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        _ = File::open(path).and_then(|file| file.take(LARGEST_REF_FILE).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether there are only files and folders at and below `path`.
fn is_plain(path: &Path) -> bool {
    WalkDir::new(path).follow_root_links(false).into_iter().all(|entry| {
        entry.is_ok_and(|entry| entry.file_type().is_file() || entry.file_type().is_dir())
    })
}
