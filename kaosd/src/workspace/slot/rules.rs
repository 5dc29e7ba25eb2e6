//! Which paths of a slot are not the project's source.

use std::path::{Component, Path, PathBuf};

use crate::workspace::Core;
use crate::workspace::listing::Listing;

/// KAOS's own folder in a slot.
pub(super) const OWN_FOLDER: &str = ".kaos";

/// Files that make a folder the top of a package, where tools put their caches.
const MANIFESTS: [&str; 16] = [
    "CMakeLists.txt",
    "Cargo.toml",
    "Gemfile",
    "Makefile",
    "Package.swift",
    "Pipfile",
    "build.gradle",
    "build.gradle.kts",
    "build.sbt",
    "composer.json",
    "mix.exs",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "requirements.txt",
    "setup.py",
];

pub(super) struct Rules {
    /// The tasks folder, under its own name and its real one, if it is in the repository.
    tasks: Vec<PathBuf>,
    pub keep: Vec<PathBuf>,
    pub copy: Vec<PathBuf>,
}

impl Rules {
    pub fn new(core: &Core, tasks_dir: &Path, keep: &[String], copy: &[PathBuf]) -> Self {
        let real = core.project().join(tasks_dir).canonicalize().ok();
        let tasks = [Some(tasks_dir), real.as_deref()].into_iter().flatten();
        let plain = |name: &String| -> PathBuf {
            Path::new(name).components().filter(|c| matches!(c, Component::Normal(_))).collect()
        };
        let is_usable = |path: &PathBuf| path.file_name().is_some() && !path.starts_with(".git");
        Self {
            tasks: tasks.filter_map(|path| core.inside(path)).collect(),
            keep: keep.iter().map(plain).filter(is_usable).collect(),
            copy: copy.iter().filter_map(|path| core.inside(path)).filter(is_usable).collect(),
        }
    }

    pub fn is_under_tasks(&self, path: &Path) -> bool {
        self.tasks.iter().any(|tasks| path.starts_with(tasks))
    }

    /// Whether `path` itself is a kept cache: named in `keep`, untracked, and at the top or beside
    /// a manifest. So a new `src/target/` is source.
    pub fn is_cache(&self, path: &Path, tracked: &Listing, exists: impl Fn(&Path) -> bool) -> bool {
        self.keep.iter().filter(|name| path.ends_with(name)).any(|name| {
            let package = path.ancestors().nth(name.iter().count()).unwrap_or(Path::new(""));
            !tracked.contains(path)
                && (package.as_os_str().is_empty()
                    || MANIFESTS.iter().any(|manifest| exists(&package.join(manifest))))
        })
    }

    /// Whether a cache such as `build/cache` may lie below `folder`.
    pub fn leads_to_cache(&self, folder: &Path) -> bool {
        let mut leading = self.keep.iter().flat_map(|name| name.ancestors().skip(1));
        leading.any(|start| start.file_name().is_some() && folder.ends_with(start))
    }
}
