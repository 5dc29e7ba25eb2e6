//! Finding the checks and the set-up of a project that names none, at its root and one folder down.
//!
//! A candidate gets its base's checks as well as its own, so removing a manifest or a script
//! escapes nothing. Set-up follows the candidate alone.

mod node;
mod python;

use std::collections::BTreeSet;
use std::path::Path;

use proto::t;
use proto::text::shell_word;
use walkdir::WalkDir;

use super::plan::{Plan, Setup, Step, StepKind};
use super::shell;
use super::tree::{Tree, join, split};
use crate::config::{Check, Settings};

pub(super) const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// Folders whose manifests and tests are not the project's own.
const FOREIGN: [&str; 12] = [
    "node_modules",
    "target",
    "venv",
    "vendor",
    "third_party",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "testdata",
    "fuzz",
];

/// Beside those of Node and Python: the files that a configured set-up is likely to install from.
const OTHER_MANIFESTS: [&str; 7] =
    ["go.mod", "go.sum", "Cargo.toml", "Gemfile", "Pipfile", "composer.json", "pom.xml"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tool {
    Go,
    Cargo,
    /// A script of `package.json`, by its place in [`node::SCRIPTS`].
    Node(usize),
    Pytest,
    Make,
}

/// A tool, and the folder that it runs in.
type Project = (Tool, String);

/// What detection takes from the machine.
#[derive(Debug, Clone, Copy)]
pub(super) struct Host {
    pub has_pytest: bool,
}

/// The checks that would be detected in the folder `project`, as settings.
pub fn suggested(project: &Path) -> Vec<Check> {
    let entries = WalkDir::new(project).max_depth(5).into_iter().filter_entry(|entry| {
        entry.depth() == 0 || entry.file_name().to_str().is_some_and(is_own_folder)
    });
    let mut tree =
        Tree::new(entries.flatten().filter(|e| !e.file_type().is_dir()).filter_map(|entry| {
            Some(entry.path().strip_prefix(project).ok()?.to_str()?.to_owned())
        }));
    for path in manifests(&tree) {
        let bytes = std::fs::read(project.join(&path)).unwrap_or_default();
        tree.learn(path, &bytes);
    }
    let steps =
        plan(&Settings::default(), &tree, &tree, Host { has_pytest: true }).steps.into_iter();
    steps.map(|s| Check { name: s.name, run: s.command, exclusive: false, results: None }).collect()
}

/// The files whose text [`plan`] needs.
pub(super) fn manifests(tree: &Tree) -> Vec<String> {
    let names = ["package.json", "Cargo.toml"].iter().chain(&MAKEFILES).chain(&python::READ);
    let paths = folders(tree).into_iter().flat_map(|f| names.clone().map(move |n| join(f, n)));
    paths.filter(|path| tree.has(path)).collect()
}

pub(super) fn plan(settings: &Settings, base: &Tree, tree: &Tree, host: Host) -> Plan {
    let detected = if settings.checks.is_empty() { together(base, tree) } else { Vec::new() };
    let mut plan = Plan { steps: settings.checks.iter().map(Step::from).collect(), setups: vec![] };
    plan.setups = match settings.setup.as_deref().map(str::trim) {
        Some("") => Vec::new(),
        Some(command) => vec![configured_setup(command, tree)],
        None => (folders(tree).into_iter())
            .flat_map(|folder| {
                let runs_pytest = detected.iter().any(|(p, _)| *p == (Tool::Pytest, folder.into()));
                [node::setup(tree, folder), python::setup(tree, folder, runs_pytest, host)]
            })
            .flatten()
            .collect(),
    };
    for ((tool, folder), is_new) in &detected {
        let is_one_of_several = detected.iter().any(|((t, f), _)| t == tool && f != folder);
        for step in checks(*tool, folder, tree, &plan.setups) {
            let shows_folder = is_one_of_several && !folder.is_empty();
            let name = if shows_folder { format!("{folder}: {}", step.name) } else { step.name };
            let command = in_folder(folder, &step.command);
            plan.steps.push(Step { name, command, is_new: *is_new, ..step });
        }
    }
    plan
}

/// The projects of both trees, each with whether only the later one has it.
fn together(base: &Tree, tree: &Tree) -> Vec<(Project, bool)> {
    let (old, new) = (projects(base), projects(tree));
    let mut arrived: Vec<_> = new.difference(&old).collect();
    let mut all = Vec::new();
    for project in &old {
        // A project that went from one folder and came to another has moved.
        let moved = arrived.iter().position(|to| to.0 == project.0 && !new.contains(project));
        all.push((moved.map_or(project, |at| arrived.remove(at)).clone(), false));
    }
    all.extend(arrived.into_iter().map(|project| (project.clone(), true)));
    all.sort();
    all
}

fn projects(tree: &Tree) -> BTreeSet<Project> {
    let mut found = BTreeSet::new();
    let in_workspace = tree.toml("Cargo.toml").contains_key("workspace");
    for folder in folders(tree) {
        let has = |name| tree.has(&join(folder, name));
        let mut tools: Vec<_> = node::scripts(tree, folder).map(Tool::Node).collect();
        // Go fails on a module that has no package yet.
        if has("go.mod") && tree.under(folder).any(|path| path.ends_with(".go")) {
            tools.push(Tool::Go);
        }
        if has("Cargo.toml") && (folder.is_empty() || !in_workspace) {
            tools.push(Tool::Cargo);
        }
        if python::runs_tests(tree, folder) {
            tools.push(Tool::Pytest);
        }
        // The root's `make test` is taken to cover the folders below.
        if !found.contains(&(Tool::Make, String::new())) && make_adds_tests(tree, folder, &tools) {
            tools.push(Tool::Make);
        }
        found.extend(tools.into_iter().map(|tool| (tool, folder.to_owned())));
    }
    found
}

fn checks(tool: Tool, folder: &str, tree: &Tree, setups: &[Setup]) -> Vec<Step> {
    let step = |name: &str, command: &str| Step::new(StepKind::Check, name, command);
    match tool {
        Tool::Go => vec![
            step("go build", "go build -o /dev/null ./..."),
            step("go vet", "go vet ./..."),
            // Go's cache of results does not see the scripts and programs that a test starts.
            step("go test", "go test -count=1 ./..."),
        ],
        Tool::Cargo => vec![step("cargo test", "cargo test --workspace")],
        Tool::Node(script) => vec![node::check(tree, folder, script)],
        Tool::Pytest => vec![python::check(tree, folder, setups)],
        Tool::Make => vec![step("make test", &make_command(tree, folder))],
    }
}

fn makefile(tree: &Tree, folder: &str) -> &'static str {
    MAKEFILES.into_iter().find(|name| tree.has(&join(folder, name))).unwrap_or("Makefile")
}

/// Plain `make test` can pass without running anything: with no Makefile through a built-in rule,
/// and beside a file or folder named `test` because that is up to date.
fn make_command(tree: &Tree, folder: &str) -> String {
    let name = makefile(tree, folder);
    let mut phony = tree.text(&join(folder, name)).lines().filter(|l| l.starts_with(".PHONY"));
    let is_phony = phony.any(|line| line.split([' ', ':']).any(|target| target == "test"));
    let always = if tree.holds(&join(folder, "test")) && !is_phony { " -B" } else { "" };
    format!("make{always} -f {name} test")
}

/// Whether there is a `test` target that does more than start a runner which is detected anyway.
fn make_adds_tests(tree: &Tree, folder: &str, tools: &[Tool]) -> bool {
    let mut lines = tree.text(&join(folder, makefile(tree, folder))).lines();
    let Some(needs) = lines.find_map(|line| {
        let (targets, needs) = line.split_once(':').filter(|_| !line.starts_with(['\t', '#']))?;
        let is_test = !targets.contains('=') && targets.split_whitespace().any(|t| t == "test");
        (is_test && !needs.starts_with('=')).then_some(needs)
    }) else {
        return false;
    };
    let recipe: Vec<_> = lines.take_while(|line| line.starts_with('\t')).collect();
    let is_detected = |mut words: Vec<String>| {
        words.retain(|word| !["-v", "-q", "./...", "-m", "python", "python3"].contains(&&**word));
        match words.join(" ").as_str() {
            "go test" => tools.contains(&Tool::Go),
            "cargo test" | "cargo test --workspace" => tools.contains(&Tool::Cargo),
            "pytest" => tools.contains(&Tool::Pytest),
            "npm test" | "pnpm test" | "yarn test" => tools.contains(&Tool::Node(node::TEST)),
            _ => false,
        }
    };
    !needs.trim().is_empty() || !shell::commands(&recipe.join("\n")).into_iter().all(is_detected)
}

fn configured_setup(command: &str, tree: &Tree) -> Setup {
    let commands = shell::commands(command);
    let named: BTreeSet<_> = commands.iter().flatten().map(|word| join("", word)).collect();
    let is_input = |path: &&str| {
        let name = split(path).1;
        let is_manifest = name.ends_with(".lock") || OTHER_MANIFESTS.contains(&name);
        (is_manifest || node::is_input(path) || python::is_input(path))
            || (named.contains(*path) || MAKEFILES.contains(&name))
    };
    let inputs = tree.under("").filter(is_input).map(String::from).collect();
    Setup {
        step: Step::new(StepKind::Setup, t!("verify-setup"), command),
        product: None,
        inputs: Some(inputs).filter(|_| !commands.iter().any(|w| python::installs_a_copy(w))),
    }
}

fn detected_setup(
    folder: &str,
    name: &str,
    command: &str,
    product: &str,
    from: Vec<&str>,
) -> Setup {
    Setup {
        step: Step::new(StepKind::Setup, name, in_folder(folder, command)),
        product: Some(join(folder, product)),
        inputs: Some(from.into_iter().map(String::from).collect()),
    }
}

/// The root, and then the project's own folders in it.
fn folders(tree: &Tree) -> BTreeSet<&str> {
    tree.top_folders().filter(|folder| is_own_folder(folder)).chain([""]).collect()
}

fn is_own_folder(name: &str) -> bool {
    !name.starts_with(['.', '-']) && !FOREIGN.contains(&name)
}

fn in_folder(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ => format!("cd {} && {command}", shell_word(folder)),
    }
}

#[cfg(test)]
mod tests;
