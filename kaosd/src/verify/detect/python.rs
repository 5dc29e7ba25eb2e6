//! Python: pytest, in a virtualenv of the slot's own wherever there is something to install.

use proto::text::shell_word;
use toml::Value;

use super::{Host, detected_setup, folders, is_own_folder};
use crate::verify::plan::{Setup, Step, StepKind};
use crate::verify::shell;
use crate::verify::tree::{Tree, join, split};

/// The files whose text matters here.
pub const READ: [&str; 4] = ["pyproject.toml", "setup.cfg", "requirements.txt", "uv.lock"];

const REQUIREMENTS: [&str; 9] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
    "requirements/dev.txt",
    "requirements/test.txt",
    "tests/requirements.txt",
];

/// The extras and dependency groups that tests usually need.
const FOR_TESTS: [&str; 4] = ["dev", "test", "testing", "tests"];

const PYTEST_FOUND_NO_TESTS: i32 = 5;

/// The root runs all tests, unless it is no Python project and a folder in it is.
pub fn runs_tests(tree: &Tree, folder: &str) -> bool {
    if is_project(tree, folder) {
        return has_tests(tree, folder, usize::MAX);
    }
    // With no manifest, a test file deep in the tree is more likely some other project's data.
    folder.is_empty()
        && has_tests(tree, "", 2)
        && !folders(tree).iter().any(|f| is_project(tree, f))
}

fn is_project(tree: &Tree, folder: &str) -> bool {
    let has_manifest = |folder: &str| {
        (READ.iter().chain(&["setup.py", "pytest.ini", "tox.ini"]).chain(&REQUIREMENTS))
            .any(|name| tree.has(&join(folder, name)))
    };
    has_manifest(folder) && (folder.is_empty() || !has_manifest(""))
}

fn has_tests(tree: &Tree, folder: &str, deepest: usize) -> bool {
    tree.under(folder).any(|path| {
        let (parents, name) = split(path);
        name.strip_suffix(".py").is_some_and(|n| n.starts_with("test_") || n.ends_with("_test"))
            && parents.split('/').count() <= deepest
            && parents.split('/').all(is_own_folder)
    })
}

pub fn check(tree: &Tree, folder: &str, setups: &[Setup]) -> Step {
    let venv = join(folder, ".venv");
    let has_src = tree.under(&join(folder, "src")).any(|path| path.ends_with(".py"));
    let command = match (setups.iter().any(|s| s.product.as_ref() == Some(&venv)), has_src) {
        (true, false) => ".venv/bin/python -m pytest",
        (true, true) => "PYTHONPATH=src .venv/bin/python -m pytest",
        // The slot's code must win over any installed copy of it.
        (false, false) => "PYTHONPATH=. pytest",
        (false, true) => "PYTHONPATH=src:. pytest",
    };
    let step = Step::new(StepKind::Check, "pytest", command);
    Step { no_tests_status: Some(PYTEST_FOUND_NO_TESTS), ..step }
}

pub fn setup(tree: &Tree, folder: &str, runs_pytest: bool, host: Host) -> Option<Setup> {
    if !runs_pytest && !is_project(tree, folder) {
        return None;
    }
    let wants_pytest = runs_pytest || has_tests(tree, folder, usize::MAX);
    let (name, command) = if tree.has(&join(folder, "uv.lock")) {
        ("uv sync", uv_command(tree, folder, wants_pytest))
    } else {
        let mut arguments = pip_arguments(tree, folder);
        if arguments.is_empty() && (host.has_pytest || !runs_pytest) {
            return None;
        }
        arguments.extend(wants_pytest.then(|| "pytest".into()));
        let install = ".venv/bin/python -m pip install --disable-pip-version-check -q";
        ("pip install", format!("python3 -m venv .venv && {install} {}", arguments.join(" ")))
    };
    let mut inputs: Vec<_> = tree.under(folder).filter(|path| is_input(path)).collect();
    // pip copies a local package that is not marked editable.
    let listed = tree.text(&join(folder, "requirements.txt")).lines();
    for local in listed.filter(|line| line.starts_with('.')) {
        inputs.extend(tree.under(&join(folder, local.split(['[', ' ']).next().unwrap_or(local))));
    }
    Some(detected_setup(folder, name, &command, ".venv", inputs))
}

fn uv_command(tree: &Tree, folder: &str, wants_pytest: bool) -> String {
    let manifest = Value::Table(tree.toml(&join(folder, "pyproject.toml")));
    let mut command = String::from("uv sync --locked");
    for (flag, table) in
        [("extra", extras(&manifest)), ("group", manifest.get("dependency-groups"))]
    {
        command.extend(for_tests(table).map(|(name, _)| format!(" --{flag} {name}")));
    }
    if wants_pytest && !tree.text(&join(folder, "uv.lock")).contains("name = \"pytest\"") {
        command.push_str(" && uv pip install pytest");
    }
    command
}

fn pip_arguments(tree: &Tree, folder: &str) -> Vec<String> {
    let has = |name: &str| tree.has(&join(folder, name));
    let lists_nothing = shell::commands(tree.text(&join(folder, REQUIREMENTS[0]))).is_empty();
    let files = REQUIREMENTS.iter().skip(lists_nothing.into()).filter(|name| has(name));
    let mut arguments: Vec<_> = files.map(|name| format!("-r {name}")).collect();

    let manifest = Value::Table(tree.toml(&join(folder, "pyproject.toml")));
    let mut lists: Vec<_> = for_tests(manifest.get("dependency-groups")).map(|g| g.1).collect();
    let poetry = manifest.get("tool").and_then(|tool| tool.get("poetry"));
    let is_package = poetry.and_then(|p| p.get("package-mode")) != Some(&Value::Boolean(false));
    arguments.extend(poetry.into_iter().flat_map(|poetry| poetry_requirements(poetry, is_package)));
    if is_package && (has("setup.py") || manifest.get("build-system").is_some()) {
        // Only a build backend knows the extras of `setup.py`; pip passes over unknown ones.
        let declared: Vec<_> = for_tests(extras(&manifest)).map(|(name, _)| name).collect();
        arguments.push(match if has("setup.py") { &FOR_TESTS[..] } else { &declared } {
            [] => "-e .".into(),
            names => format!("-e '.[{}]'", names.join(",")),
        });
    } else {
        lists.extend(manifest.get("project").and_then(|project| project.get("dependencies")));
        lists.extend(for_tests(extras(&manifest)).map(|(_, list)| list));
    }
    let named = lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    arguments.extend(named.filter(|name| !name.starts_with('-')).map(|n| shell_word(n).into()));
    arguments
}

/// What Poetry's own tables list and installing the project does not bring.
fn poetry_requirements(poetry: &Value, is_package: bool) -> Vec<String> {
    let groups = for_tests(poetry.get("group")).map(|(_, group)| group.get("dependencies"));
    let own = poetry.get("dependencies").filter(|_| !is_package);
    let tables = groups.chain([poetry.get("dev-dependencies"), own]).flatten();
    let listed = tables.filter_map(Value::as_table).flatten();
    listed
        .filter(|(name, _)| *name != "python" && !name.starts_with('-'))
        .filter_map(|(name, source)| {
            // One without a version comes from a path or a repository, not from the index.
            let version = source.get("version").unwrap_or(source).as_str()?;
            let extras = source.get("extras").and_then(Value::as_array).into_iter().flatten();
            let extras = extras.filter_map(Value::as_str).collect::<Vec<_>>().join(",");
            let extras = if extras.is_empty() { extras } else { format!("[{extras}]") };
            Some(shell_word(&format!("{name}{extras}{}", pip_range(version))).into())
        })
        .collect()
}

/// Poetry's `^1.2`, `~1.2`, `1.2` and `*`, as pip spells them.
fn pip_range(version: &str) -> String {
    let least = version.trim_start_matches(['^', '~']);
    let within = |parts| {
        let fixed: Vec<_> = least.split('.').take(parts).collect();
        format!(">={least},=={}.*", fixed.join("."))
    };
    match version.chars().next() {
        None | Some('*') => String::new(),
        Some('^') if !least.starts_with('0') => within(1),
        Some('^' | '~') if !least.starts_with('=') => within(2),
        Some('0'..='9') => format!("=={version}"),
        _ => version.into(),
    }
}

fn extras(manifest: &Value) -> Option<&Value> {
    manifest.get("project")?.get("optional-dependencies")
}

fn for_tests(table: Option<&Value>) -> impl Iterator<Item = (&'static str, &Value)> {
    FOR_TESTS.into_iter().filter_map(move |name| Some((name, table?.get(name)?)))
}

pub fn is_input(path: &str) -> bool {
    let name = split(path).1;
    let is_list = path.contains("requirements") || path.contains("constraints");
    (READ.contains(&name) || ["setup.py", "uv.toml", ".python-version"].contains(&name))
        || (is_list && name.ends_with(".txt") || name.ends_with(".whl"))
}

/// Whether a command copies local sources into a virtualenv, where they would go stale.
pub fn installs_a_copy(words: &[String]) -> bool {
    let is_local = |word: &str| word == "." || word.starts_with(".[") || word.starts_with("./");
    words.iter().any(|word| word == "install")
        && words.windows(2).any(|pair| {
            is_local(&pair[1]) && !["-e", "--editable", "-r"].contains(&pair[0].as_str())
        })
}
