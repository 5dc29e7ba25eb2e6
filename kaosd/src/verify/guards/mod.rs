//! The guards' rules: what a change did to the tests, and how to put the old ones back.
//!
//! A tree has a product side and a test side: test files, test code inside Rust files, the
//! runners' settings and the scripts that the checks run. [`Survey`] sorts a candidate's changes
//! between the two. The candidate's product side with the base's test side is the tree on which
//! the old tests must still hold. [`Lost`] compares the names of the tests that ran.

mod doctests;
mod files;
mod inline;
mod manifests;
mod names;
mod rust;
mod scripts;

use std::collections::BTreeSet;

pub use files::is_protected;
pub use names::Lost;

use super::tree::{Tree, join, split};
use crate::config::Globs;
use crate::workspace::{Change, ChangeKind};

/// A candidate and its base, with what the settings and the task say about them.
pub struct Sides {
    pub base: Tree,
    pub tree: Tree,
    pub changes: Vec<Change>,
    /// The commands of the base's checks and set-up.
    pub commands: Vec<String>,
    pub accept: Option<String>,
    pub test_files: Globs,
    pub may_change: Globs,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Restore {
    /// As the base has it, or lacks it.
    AsBefore,
    Text(String),
    /// A deleted Rust file stays deleted.
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A test that the base has.
    OldTest,
    /// Tests that the base lacks. They alone are no reason for another run.
    NewTest,
    /// A runner's settings, or a script that is plainly part of the checks.
    Harness,
    /// A file that a check runs, but that may as well be the thing under test. If it went back
    /// together with the old tests, they would be testing the old product.
    Doubtful,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Touched {
    pub path: String,
    pub part: Part,
    pub restore: Restore,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub touched: Vec<Touched>,
    /// What the task's `May change` covers. It stays as the candidate has it.
    pub allowed: Vec<Touched>,
    /// The `Accept` command runs a script of the test side that has changed.
    pub accept_changed: bool,
}

impl Sides {
    /// The files whose text [`Self::survey`] needs. Reading them may bring up more.
    pub fn wanted(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.paths().filter(|path| needs_both_texts(path)).collect();
        // New files alone change no test and no script.
        if self.changes.iter().all(|change| change.kind == ChangeKind::Added) {
            return paths;
        }
        let rust: Vec<_> = self.paths().filter(|path| path.ends_with(".rs")).collect();
        paths.extend(rust.iter().filter(|p| self.may_be_test_module(p)).flat_map(|p| parents(p)));
        paths.extend(rust);
        let scripts = self.scripts_of(self.commands.iter().chain(&self.accept));
        paths.extend(scripts.into_iter().filter(|path| scripts::is_shell(path)));
        paths
    }

    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.changes.iter().map(|change| change.path.clone())
    }

    pub fn survey(&self) -> Survey {
        let run = self.scripts_of(self.commands.iter());
        let mut accepted_by = self.scripts_of(self.accept.iter());
        accepted_by.retain(|path| files::has_harness_name(path));
        let mut touched: Vec<_> = self
            .changes
            .iter()
            .filter_map(|change| self.sort(change, &run, &accepted_by))
            .collect();
        touched.extend(inline::touched(self));
        let (allowed, touched): (_, Vec<_>) =
            touched.into_iter().partition(|file| self.may_change.matches(&file.path));
        let accept_changed = touched.iter().any(|file| accepted_by.contains(&file.path));
        Survey { touched, allowed, accept_changed }
    }

    fn sort(
        &self,
        change: &Change,
        run: &BTreeSet<String>,
        accepted_by: &BTreeSet<String>,
    ) -> Option<Touched> {
        let (path, is_added) = (&change.path, change.kind == ChangeKind::Added);
        let touched = |part, restore| Some(Touched { path: path.clone(), part, restore });
        let (folder, name) = split(path);
        let is_runs_makefile = |other: &&str| run.contains(&join(folder, other));
        let makefiles = super::detect::MAKEFILES;
        let part = if files::configures_a_runner(path) || self.is_vite_with_tests(path) {
            Part::Harness
        } else if manifests::is_manifest(path) && self.tree.has(path) {
            let text = manifests::with_old_settings(path, &self.base, &self.tree)?;
            return touched(Part::Harness, Restore::Text(text));
        } else if (makefiles.contains(&name) && makefiles.iter().any(is_runs_makefile))
            || (run.contains(path) && files::has_harness_name(path))
            || accepted_by.contains(path)
        {
            Part::Harness
        } else if self.is_test_file(path) {
            if is_added { Part::NewTest } else { Part::OldTest }
        } else {
            run.contains(path).then_some(Part::Doubtful)?
        };
        touched(part, Restore::AsBefore)
    }

    fn scripts_of<'a>(&self, commands: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
        scripts::reached(commands.map(String::as_str), &self.base)
    }

    fn is_vite_with_tests(&self, path: &str) -> bool {
        is_vite(path) && [&self.base, &self.tree].iter().any(|t| t.text(path).contains("test:"))
    }

    fn is_test_file(&self, path: &str) -> bool {
        if self.test_files.matches(path) || files::in_test_folder(path) {
            return true;
        }
        if !path.ends_with(".rs") {
            return files::has_test_name(path);
        }
        // `test.rs` may be a command of the product; only its parent module can tell.
        let side = if self.base.has(path) { &self.base } else { &self.tree };
        let declares = |parent: String| {
            rust::Source::read(side.text(&parent)).declares_test_module(module_of(path).1)
        };
        side.text(path).contains("#![cfg(test)]")
            || (self.may_be_test_module(path) && parents(path).any(declares))
    }

    fn may_be_test_module(&self, path: &str) -> bool {
        let has_tests = |side: &&Tree| rust::Source::read(side.text(path)).has_bare_tests();
        module_of(path).1.contains("test") || [&self.base, &self.tree].iter().any(has_tests)
    }

    /// Whether every old test is still there word for word, only in another place. Tests that
    /// moved along with their code cannot be put back, but need not be. Wants the text of every
    /// touched file.
    pub fn tests_only_moved(&self, survey: &Survey) -> bool {
        let copies: BTreeSet<_> =
            survey.paths(&[Part::NewTest]).map(|path| self.tree.text(path)).collect();
        let is_copied = |path: &str| !self.tree.has(path) && copies.contains(self.base.text(path));
        survey.paths(&[Part::Harness]).next().is_none()
            && survey.paths(&[Part::OldTest]).all(|path| path.ends_with(".rs") || is_copied(path))
            && inline::only_moved(self)
    }

    /// Whether `May change` lets a test of that name go. Wants the base's text of the files that
    /// it covers.
    pub fn may_lose(&self, survey: &Survey, name: &str) -> bool {
        let is_word_part = |c: char| c.is_alphanumeric() || c == '_';
        let bare = names::test_of_case(name).unwrap_or(name).trim_end_matches(" (doctest)");
        let mentions = |path: &str| {
            let text = self.base.text(path);
            text.match_indices(bare).any(|(at, _)| {
                !text[..at].ends_with(is_word_part)
                    && !text[at + bare.len()..].starts_with(is_word_part)
            })
        };
        let is_old = |file: &&Touched| file.part != Part::NewTest;
        if !bare.is_empty() && survey.allowed.iter().filter(is_old).any(|f| mentions(&f.path)) {
            return true;
        }
        // No file can be found for a name that is put together at run time, nor for a test that a
        // runner's settings leave out. These may go if nothing else on the test side changed.
        let is_untraceable = name.is_empty() || !name.chars().all(is_word_part);
        !survey.touched.iter().any(|file| is_old(&file))
            && (survey.allowed.iter().filter(is_old))
                .any(|file| is_untraceable || file.part == Part::Harness)
    }
}

impl Survey {
    pub fn paths(&self, parts: &[Part]) -> impl Iterator<Item = &str> {
        self.touched.iter().filter(|file| parts.contains(&file.part)).map(|file| file.path.as_str())
    }
}

fn is_vite(path: &str) -> bool {
    split(path).1.starts_with("vite.config.")
}

fn needs_both_texts(path: &str) -> bool {
    manifests::is_manifest(path) || is_vite(path)
}

/// The folder that a Rust module is declared in, and its name.
fn module_of(path: &str) -> (&str, &str) {
    split(path.strip_suffix("/mod.rs").unwrap_or(path.trim_end_matches(".rs")))
}

/// The files that may declare the module in `path`.
fn parents(path: &str) -> impl Iterator<Item = String> + use<> {
    let folder = module_of(path).0;
    let inside = ["mod.rs", "lib.rs", "main.rs"].map(|name| join(folder, name));
    inside.into_iter().chain([format!("{folder}.rs")])
}

#[cfg(test)]
mod tests;
