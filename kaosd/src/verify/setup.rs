//! Which set-ups a slot needs again. Its ledger lies beside it, out of a run's reach, and says what
//! was installed there from which files. An entry is written only after its set-up has passed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use proto::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::launch::remove_folder;
use super::plan::Setup;
use crate::config::Settings;
use crate::disk;
use crate::workspace::Slot;

const PRODUCTS: [&str; 2] = ["node_modules", ".venv"];

/// What installers drop beside the sources, and nothing misses.
const LITTER: [&str; 4] = [".git", "__pycache__", ".egg-info", ".husky"];

#[derive(Clone)]
pub struct Ledger {
    root: PathBuf,
    file: PathBuf,
    keep: Vec<String>,
}

/// By the folder that each filled; the empty name is a configured set-up's.
type Entries = BTreeMap<String, Entry>;

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// A hash of the command, the inputs and the names of the installed packages.
    state: String,
    /// All that it made survives the cleaning of the slot.
    lasts: bool,
}

/// A set-up that must run.
pub struct Due {
    pub setup: Setup,
    files_before: BTreeSet<(PathBuf, i64, i64)>,
}

impl Ledger {
    pub fn of(slot: &Slot, settings: &Settings) -> Self {
        let (root, file) = (slot.path().to_owned(), slot.meta_dir().join("setup.json"));
        Self { root, file, keep: settings.keep.clone() }
    }

    /// Also removes the packages that an earlier set-up installed from other inputs, so that none
    /// hides a dependency that the tree no longer declares.
    pub async fn due(&self, setups: Vec<Setup>, regardless: bool) -> Result<Vec<Due>> {
        let ledger = self.clone();
        disk::blocking(move || ledger.find_due(setups, regardless)).await
    }

    pub async fn record(&self, due: Due) -> Result<()> {
        let ledger = self.clone();
        disk::blocking(move || {
            // A configured set-up may have built the sources into another kept cache.
            let has_other_cache = (ledger.keep.iter())
                .any(|cache| !PRODUCTS.contains(&&**cache) && ledger.root.join(cache).exists());
            let lasts = due.setup.inputs.is_some()
                && (due.setup.product.is_some() || !has_other_cache)
                && ledger.passing_files().is_subset(&due.files_before);
            let mut entries = ledger.entries();
            entries
                .insert(key(&due.setup).into(), Entry { state: ledger.state(&due.setup), lasts });
            disk::save(&ledger.file, &entries)
        })
        .await
    }

    fn find_due(&self, setups: Vec<Setup>, regardless: bool) -> Result<Vec<Due>> {
        let mut earlier = self.entries();
        let (mut entries, mut due, mut stale) = (Entries::new(), Vec::new(), Vec::new());
        for setup in setups {
            let valid = earlier.remove(key(&setup));
            let valid = valid.filter(|entry| !regardless && entry.state == self.state(&setup));
            if let Some(entry) = valid.as_ref().filter(|entry| entry.lasts) {
                entries
                    .insert(key(&setup).into(), Entry { state: entry.state.clone(), lasts: true });
                continue;
            }
            stale.extend(setup.product.clone().filter(|_| valid.is_none()));
            entries.insert(key(&setup).into(), Entry::default());
            due.push(setup);
        }
        if due.is_empty() && earlier.is_empty() {
            return Ok(Vec::new());
        }
        stale.extend(earlier.into_keys().filter(|product| !product.is_empty()));
        for product in stale {
            self.remove(&product)?;
        }
        disk::save(&self.file, &entries)?;
        let files_before = self.passing_files();
        Ok(due.into_iter().map(|setup| Due { setup, files_before: files_before.clone() }).collect())
    }

    /// Never through a link: the tree may have one where the product's folder was.
    fn remove(&self, product: &str) -> Result<()> {
        let path = self.root.join(product);
        match path.parent().is_some_and(|parent| parent != self.root && parent.is_symlink()) {
            false if path.is_dir() => remove_folder(&path),
            _ => Ok(()),
        }
    }

    /// A damaged ledger only costs another install.
    fn entries(&self) -> Entries {
        disk::load(&self.file).ok().flatten().unwrap_or_default()
    }

    fn state(&self, setup: &Setup) -> String {
        let mut hash = Sha256::new_with_prefix(&setup.step.command);
        for input in setup.inputs.iter().flatten() {
            let path = self.root.join(input);
            let bytes = path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
            hash.update(format!("\0{input}\0{}\0", bytes.len()));
            hash.update(bytes);
        }
        for product in setup.product.as_deref().map_or(PRODUCTS.to_vec(), |product| vec![product]) {
            for package in packages(&self.root.join(product)) {
                hash.update(package.as_os_str().as_encoded_bytes());
            }
        }
        format!("{:x}", hash.finalize())
    }

    /// The files that the next cleaning would remove or restore, with when each was last written.
    fn passing_files(&self) -> BTreeSet<(PathBuf, i64, i64)> {
        let entries = WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            !LITTER.iter().any(|litter| name.ends_with(litter))
                && !self.keep.iter().any(|cache| entry.path().ends_with(cache))
        });
        let stamped = |entry: walkdir::DirEntry| {
            let file = entry.metadata().ok().filter(|file| !file.is_dir())?;
            Some((entry.into_path(), file.mtime(), file.mtime_nsec()))
        };
        entries.flatten().filter_map(stamped).collect()
    }
}

fn key(setup: &Setup) -> &str {
    setup.product.as_deref().unwrap_or_default()
}

/// What is installed in a `node_modules` or a virtualenv, so that a run's own changes show.
fn packages(product: &Path) -> impl Iterator<Item = PathBuf> {
    // lib/python3.x/site-packages/<package>
    let (folder, depth) =
        if product.ends_with(".venv") { (product.join("lib"), 3) } else { (product.into(), 1) };
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    let is_cache = |name: &str| name.starts_with('.') || name == "__pycache__";
    entries.filter(move |e| !e.file_name().to_str().is_some_and(is_cache)).map(|e| e.into_path())
}
