//! Node: the scripts of `package.json`, under the manager that the lock file names.

use super::detected_setup;
use crate::verify::plan::{Setup, Step, StepKind};
use crate::verify::tree::{Tree, join, split};

pub const SCRIPTS: [&str; 4] = ["typecheck", "type-check", "build", "test"];
pub const TEST: usize = 3;

const DEPENDENCIES: [&str; 4] =
    ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// Lock file, manager, and the install that keeps to the lock file.
const MANAGERS: [(&str, &str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci --no-audit --no-fund"),
    ("npm-shrinkwrap.json", "npm", "npm ci --no-audit --no-fund"),
];

/// The places in [`SCRIPTS`] of those that are checks in `folder`.
pub fn scripts(tree: &Tree, folder: &str) -> impl Iterator<Item = usize> {
    let has = |folder: &str, script: &str| {
        let manifest = tree.json(&join(folder, "package.json"));
        manifest["scripts"][script].as_str().is_some_and(|run| !is_placeholder(run))
    };
    // A workspace's own script is taken to cover its members.
    (0..SCRIPTS.len()).filter(move |at| {
        has(folder, SCRIPTS[*at]) && !(is_member(tree, folder) && has("", SCRIPTS[*at]))
    })
}

/// What `npm init` writes.
fn is_placeholder(script: &str) -> bool {
    script.trim().is_empty() || script.starts_with("echo") && script.contains("no test specified")
}

pub fn check(tree: &Tree, folder: &str, script: usize) -> Step {
    let (manager, _) = manager(tree, if is_member(tree, folder) { "" } else { folder });
    let run = if script == TEST { "" } else { "run " };
    let command = format!("{manager} {run}{}", SCRIPTS[script]);
    Step::new(StepKind::Check, &command, &command)
}

pub fn setup(tree: &Tree, folder: &str) -> Option<Setup> {
    let manifest = tree.json(&join(folder, "package.json"));
    let sources: Vec<_> = (DEPENDENCIES.iter().filter_map(|key| manifest[key].as_object()))
        .flat_map(|dependencies| dependencies.values().filter_map(|source| source.as_str()))
        .collect();
    if is_member(tree, folder) || (sources.is_empty() && !is_workspace(tree, folder)) {
        return None;
    }
    let (manager, install) = manager(tree, folder);
    let mut inputs: Vec<_> = tree.under(folder).filter(|path| is_input(path)).collect();
    for local in sources.iter().filter_map(|source| source.strip_prefix("file:")) {
        // npm links a local package; the others copy it.
        inputs.extend(tree.under(&join(folder, local)).filter(|_| manager != "npm"));
    }
    let name = install.split(" --").next().unwrap_or(install);
    Some(detected_setup(folder, name, install, "node_modules", inputs))
}

pub fn is_input(path: &str) -> bool {
    let name = split(path).1;
    let settings = ["package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml"];
    (settings.contains(&name) || MANAGERS.iter().any(|(lock, ..)| *lock == name))
        || (name.ends_with(".patch") || name.ends_with(".tgz"))
}

fn manager(tree: &Tree, folder: &str) -> (&'static str, &'static str) {
    match MANAGERS.iter().find(|(lock, ..)| tree.has(&join(folder, lock))) {
        Some((_, "yarn", _)) if tree.has(&join(folder, ".yarnrc.yml")) => {
            ("yarn", "yarn install --immutable")
        }
        Some((_, manager, install)) => (manager, install),
        None => ("npm", "npm install --no-package-lock --no-audit --no-fund"),
    }
}

fn is_workspace(tree: &Tree, folder: &str) -> bool {
    tree.has(&join(folder, "pnpm-workspace.yaml"))
        || !tree.json(&join(folder, "package.json"))["workspaces"].is_null()
}

fn is_member(tree: &Tree, folder: &str) -> bool {
    let has_lock = MANAGERS.iter().any(|(lock, ..)| tree.has(&join(folder, lock)));
    !folder.is_empty() && !has_lock && is_workspace(tree, "")
}
