//! What KAOS needs of the user's git configuration, and their tags. Reading it takes several
//! processes, so it is kept while the files that it came from are unchanged.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use proto::{Error, Result, t};

use super::Core;
use super::git::{as_path, both, records};
use super::memo::lock;
use super::objects::Signature;

/// Covers the changes that no watched file shows, such as a tag in a subfolder.
const MAX_AGE: Duration = Duration::from_secs(60);

pub(super) struct Profile {
    /// Every setting, weakest first.
    pub settings: Vec<(String, String)>,
    /// In the form of `packed-refs`.
    pub tags: Vec<u8>,
    identity: Option<Signature>,
    sources: Vec<(PathBuf, Stamp)>,
    read_at: Instant,
}

type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

impl Profile {
    pub fn is_on(&self, key: &str) -> bool {
        self.settings.iter().rfind(|(name, _)| name == key).is_some_and(|(_, value)| {
            !matches!(value.to_lowercase().as_str(), "false" | "no" | "off" | "0" | "")
        })
    }

    pub fn signs(&self) -> bool {
        self.is_on("commit.gpgsign")
    }

    pub fn identity(&self) -> Result<&Signature> {
        let missing = || Error::invalid(t!("git-no-identity")).hint(t!("git-no-identity-hint"));
        self.identity.as_ref().ok_or_else(missing)
    }

    fn is_current(&self) -> bool {
        self.identity.is_some()
            && self.read_at.elapsed() < MAX_AGE
            && self.sources.iter().all(|(path, then)| stamp(path) == *then)
    }
}

impl Core {
    pub(super) fn profile(&self) -> Result<Arc<Profile>> {
        let mut known = lock(&self.profile);
        match known.as_ref().filter(|profile| profile.is_current()) {
            Some(profile) => Ok(profile.clone()),
            None => Ok(known.insert(Arc::new(self.read_profile()?)).clone()),
        }
    }

    fn read_profile(&self) -> Result<Profile> {
        let shared = ["config", "packed-refs", "refs/tags"].map(|name| self.common_dir.join(name));
        let files = shared.into_iter().chain(std::env::home_dir().map(|h| h.join(".gitconfig")));
        let mut sources: Vec<_> = files.map(|path| (path.clone(), stamp(&path))).collect();

        let identity = |role| Signature::parse(&self.git.call("var", [role]).line().ok()?);
        let ((listed, tags), identity) = both(
            || {
                let listed = self.git.call("config", ["--list", "--show-origin", "-z"]).run();
                (listed, self.git.call("show-ref", ["--tags"]).run().unwrap_or_default())
            },
            || identity("GIT_COMMITTER_IDENT").and(identity("GIT_AUTHOR_IDENT")),
        );
        let (listed, mut settings) = (listed?, Vec::new());
        let mut records = records(&listed);
        while let Some((origin, setting)) = records.next().zip(records.next()) {
            if let Some(file) = origin.strip_prefix(b"file:")
                && let file = self.project().join(as_path(file))
                && !sources.iter().any(|(known, _)| *known == file)
            {
                sources.push((file.clone(), stamp(&file)));
            }
            let setting = String::from_utf8_lossy(setting);
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            settings.push((key.to_owned(), value.to_owned()));
        }
        Ok(Profile { settings, tags, identity, sources, read_at: Instant::now() })
    }
}
