//! The `.git` that a run sees. It is written afresh at each use, so that no stash, branch, hook or
//! half-finished operation carries over. It borrows the user's objects and has no remote.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use proto::{Error, Result};

use super::files;
use super::site::Site;
use crate::workspace::CommitId;
use crate::workspace::index::copy_index;
use crate::workspace::profile::Profile;

pub(super) const BRANCH: &str = "refs/heads/kaos";

/// Starts the configuration, and tells this repository from one that a run made in its place.
pub(super) const MARK: &str = "# Written by KAOS, anew at each use of this slot.\n";

/// The user's settings that decide what a file looks like to git.
const CARRIED: [&str; 6] = [
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "filter.",
    "merge.conflictstyle",
];

/// `hidden` are the paths that `git add -A` is not to pick up; `tags` is a `packed-refs` file.
pub(super) fn write(site: &Site, head: &CommitId, hidden: &[PathBuf], tags: &[u8]) -> Result<()> {
    let (folder, config) = (site.path().join(".git"), config(&*site.core.profile()?, head));
    let theirs = |name: &str| fs::read(site.common_dir.join(name)).unwrap_or_default();
    let contents = [
        ("HEAD", format!("ref: {BRANCH}\n").into()),
        (BRANCH, format!("{head}\n").into()),
        ("config", config.into()),
        ("info/attributes", theirs("info/attributes")),
        ("info/exclude", excludes(theirs("info/exclude"), hidden)),
        ("packed-refs", tags.into()),
        ("shallow", theirs("shallow")),
    ];
    let write = || {
        files::remove(&folder)?;
        for name in ["", "info", "objects", "objects/info", "refs", "refs/heads"] {
            fs::create_dir(folder.join(name))?;
        }
        for (name, bytes) in contents.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            fs::write(folder.join(name), bytes)?;
        }
        borrow_objects(site)
    };
    write().map_err(Error::at(&folder))?;
    copy_index(&site.index, &folder.join("index"))
}

pub(super) fn borrow_objects(site: &Site) -> io::Result<()> {
    let line = [site.common_dir.join("objects").as_os_str().as_bytes(), b"\n"].concat();
    fs::write(site.path().join(".git/objects/info/alternates"), line)
}

fn config(profile: &Profile, head: &CommitId) -> String {
    let mut settings = match head.as_str().len() {
        64 => vec![("core.repositoryformatversion", "1"), ("extensions.objectformat", "sha256")],
        _ => vec![("core.repositoryformatversion", "0")],
    };
    settings.extend(["commit.gpgsign", "tag.gpgsign", "maintenance.auto"].map(|k| (k, "false")));
    settings.extend([("core.fsmonitor", "false"), ("core.splitindex", "false"), ("gc.auto", "0")]);
    if let Ok(identity) = profile.identity() {
        settings.extend([("user.name", &*identity.name), ("user.email", &*identity.email)]);
    }
    let all = profile.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    settings.extend(all.filter(|(key, _)| CARRIED.iter().any(|start| key.starts_with(start))));
    let sections = settings.into_iter().filter_map(|(key, value)| setting(key, value));
    [MARK.to_owned()].into_iter().chain(sections).collect()
}

fn setting(key: &str, value: &str) -> Option<String> {
    let quoted = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let (section, name) = key.rsplit_once('.')?;
    let section = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} \"{}\"", quoted(subsection)),
        None => section.to_owned(),
    };
    Some(format!("[{section}]\n\t{name} = \"{}\"\n", quoted(value)))
}

fn excludes(mut text: Vec<u8>, hidden: &[PathBuf]) -> Vec<u8> {
    for path in hidden {
        text.push(b'\n');
        text.extend(exclude_pattern(path));
    }
    text.push(b'\n');
    text
}

/// The `.gitignore` pattern for just this path.
pub(super) fn exclude_pattern(path: &Path) -> Vec<u8> {
    let mut pattern = vec![b'/'];
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'\n' => pattern.push(b'?'),
            b'*' | b'?' | b'[' | b'\\' | b' ' => pattern.extend([b'\\', byte]),
            _ => pattern.push(byte),
        }
    }
    pattern
}
