//! Manifests configure the test runner and list dependencies in one file. The old tests get the
//! base's runner settings and the candidate's dependencies.

use serde_json::Value;
use toml::Table;

use crate::verify::tree::{Tree, split};

const NODE_RUNNERS: [&str; 6] = ["jest", "mocha", "ava", "tap", "c8", "nyc"];
const PYPROJECT: [&[&str]; 2] = [&["tool", "pytest"], &["tool", "tox"]];
const CARGO: [&[&str]; 6] = [
    &["test"],
    &["package", "autotests"],
    &["lib", "test"],
    &["lib", "doctest"],
    &["lib", "harness"],
    &["profile", "test"],
];

pub fn is_manifest(path: &str) -> bool {
    ["package.json", "pyproject.toml", "Cargo.toml", "setup.cfg"].contains(&split(path).1)
}

/// The candidate's manifest with the base's runner settings; `None` if it has those already.
pub fn with_old_settings(path: &str, base: &Tree, tree: &Tree) -> Option<String> {
    match split(path).1 {
        "package.json" if base.has(path) => package(&base.json(path), &tree.json(path)),
        "pyproject.toml" => tables(&base.toml(path), &tree.toml(path), &PYPROJECT),
        "Cargo.toml" => tables(&base.toml(path), &tree.toml(path), &CARGO),
        "setup.cfg" => {
            let ((old, _), (new, rest)) = (sections(base.text(path)), sections(tree.text(path)));
            (old != new).then(|| format!("{rest}\n{old}"))
        }
        _ => None,
    }
}

fn package(old: &Value, new: &Value) -> Option<String> {
    let mut mixed = new.as_object()?.clone();
    for key in NODE_RUNNERS {
        mixed.remove(key);
        mixed.extend(old.get(key).map(|value| (key.into(), value.clone())));
    }
    if let Some(old_scripts) = old["scripts"].as_object() {
        // A new script changes nothing, unless npm runs it around an old one.
        let mut scripts = new["scripts"].as_object().cloned().unwrap_or_default();
        scripts.retain(|name, _| {
            let around = name.strip_prefix("pre").or_else(|| name.strip_prefix("post"));
            around.is_none_or(|script| !old_scripts.contains_key(script))
        });
        scripts.extend(old_scripts.clone());
        mixed.insert("scripts".into(), scripts.into());
    }
    Some(Value::Object(mixed)).filter(|mixed| mixed != new).map(|mixed| format!("{mixed:#}\n"))
}

fn tables(old: &Table, new: &Table, keys: &[&[&str]]) -> Option<String> {
    let mut mixed = new.clone();
    for key in keys {
        copy(Some(old), &mut mixed, key);
    }
    (mixed != *new).then(|| mixed.to_string())
}

/// Gives `into` the value that `from` has at `key`, or none.
fn copy(from: Option<&Table>, into: &mut Table, key: &[&str]) {
    let Some((first, rest)) = key.split_first() else { return };
    let value = from.and_then(|table| table.get(*first));
    if rest.is_empty() {
        into.remove(*first);
        into.extend(value.map(|value| (first.to_string(), value.clone())));
        return;
    }
    let mut inner = into.get(*first).and_then(|v| v.as_table()).cloned().unwrap_or_default();
    copy(value.and_then(|value| value.as_table()), &mut inner, rest);
    if !inner.is_empty() || into.contains_key(*first) {
        into.insert(first.to_string(), inner.into());
    }
}

/// The pytest section of a `setup.cfg`, and the rest.
fn sections(text: &str) -> (String, String) {
    let mut is_pytest = false;
    text.split_inclusive('\n').partition(|line| {
        is_pytest = if line.starts_with('[') { line.trim() == "[tool:pytest]" } else { is_pytest };
        is_pytest
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mixed(name: &str, old: &str, new: &str) -> Option<String> {
        with_old_settings(name, &Tree::with(&[(name, old)]), &Tree::with(&[(name, new)]))
    }

    #[test]
    fn new_dependencies_and_scripts_change_no_setting() {
        let new = r#"{"scripts": {"test": "a", "dev": "b"}, "devDependencies": {"x": "1"}}"#;
        assert_eq!(mixed("package.json", r#"{"scripts": {"test": "a"}}"#, new), None);
        assert_eq!(mixed("Cargo.toml", "[lib]\npath = 'a'", "[dev-dependencies]\nx = '1'"), None);
        assert_eq!(mixed("setup.cfg", "[a]\nb = 1\n", "[a]\nb = 2\n"), None);
    }

    #[test]
    fn old_settings_return_and_new_dependencies_stay() {
        let new =
            r#"{"scripts": {"test": "true", "pretest": "rm t"}, "jest": {}, "dependencies": 1}"#;
        let package = mixed("package.json", r#"{"scripts": {"test": "a"}}"#, new).unwrap();
        let expected = serde_json::json!({"scripts": {"test": "a"}, "dependencies": 1});
        assert_eq!(serde_json::from_str::<Value>(&package).unwrap(), expected);

        let new = "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '-k x'";
        let project = mixed("pyproject.toml", "", new).unwrap();
        assert!(project.contains("name") && !project.contains("addopts"), "{project}");
        assert!(!mixed("Cargo.toml", "", "[lib]\ntest = false").unwrap().contains("false"));
        assert_eq!(mixed("setup.cfg", "", "[tool:pytest]\na = 1\n[b]\n").unwrap(), "[b]\n\n");
    }
}
