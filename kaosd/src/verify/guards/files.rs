//! What a path's name says about the file.

use crate::config::Guards;
use crate::verify::tree::split;

const TEST_FOLDERS: [&str; 10] = [
    "test",
    "tests",
    "__tests__",
    "spec",
    "e2e",
    "testdata",
    "fixtures",
    "snapshots",
    "__snapshots__",
    "__mocks__",
];

/// The names of runners' settings and hooks.
const RUNNER_FILES: [&str; 13] = [
    "conftest.py",
    "pytest.py",
    "sitecustomize.py",
    "noxfile.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    "nextest.toml",
    "node.config.json",
    ".rspec",
    ".npmrc",
];

/// The same, where the extension varies.
const RUNNER_PREFIXES: [&str; 12] = [
    "jest.config.",
    "jest.setup.",
    "vitest.config.",
    "vitest.setup.",
    "vitest.workspace.",
    "setupTests.",
    ".mocharc.",
    "playwright.config.",
    "cypress.config.",
    "karma.conf.",
    "ava.config.",
    "phpunit.xml",
];

const CI: [&str; 17] = [
    ".github/workflows/",
    ".github/actions/",
    ".gitlab-ci.yml",
    ".gitlab/ci/",
    ".gitea/workflows/",
    ".forgejo/workflows/",
    ".circleci/",
    ".buildkite/",
    ".builds/",
    ".ci/",
    ".woodpecker",
    ".travis.yml",
    ".drone.yml",
    ".cirrus.yml",
    "Jenkinsfile",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
];

pub fn is_protected(path: &str, guards: &Guards) -> bool {
    path == "kaos.toml"
        || CI.iter().any(|start| path.starts_with(start))
        || guards.protected.matches(path)
}

pub fn in_test_folder(path: &str) -> bool {
    !path.ends_with(".md") && split(path).0.split('/').any(|folder| TEST_FOLDERS.contains(&folder))
}

pub fn has_test_name(path: &str) -> bool {
    let Some((stem, extension)) = split(path).1.rsplit_once('.') else { return false };
    let ends = |ends: &[&str]| ends.iter().any(|end| stem.ends_with(end));
    match extension {
        "go" => stem.ends_with("_test"),
        "snap" | "golden" | "bats" | "t" => true,
        "java" | "kt" | "cs" | "php" | "swift" | "scala" => ends(&["Test", "Tests", "Spec"]),
        "md" | "yml" | "yaml" | "toml" | "json" => false,
        _ => {
            ["test", "tests"].contains(&stem)
                || (stem.starts_with("test_") || stem.starts_with("test-"))
                || ends(&["_test", "_tests", "-test", ".test", "_spec", ".spec"])
        }
    }
}

pub fn configures_a_runner(path: &str) -> bool {
    let (folder, name) = split(path);
    RUNNER_FILES.contains(&name)
        || RUNNER_PREFIXES.iter().any(|start| name.starts_with(start))
        || (split(folder).1 == ".cargo" && name.starts_with("config"))
}

/// Whether a script that a check runs is, by its name, there to check and not to be checked.
pub fn has_harness_name(path: &str) -> bool {
    let marks = ["test", "tests", "check", "checks", "verify", "accept", "lint", "smoke", "ci"];
    let path = path.to_lowercase();
    path.split(|c: char| !c.is_alphabetic()).any(|word| marks.contains(&word))
        || (path.ends_with("makefile") || path.ends_with(".mk"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_sorts(rule: impl Fn(&str) -> bool, yes: &str, no: &str) {
        yes.split(' ').for_each(|path| assert!(rule(path), "{path}"));
        no.split(' ').for_each(|path| assert!(!rule(path), "{path}"));
    }

    #[test]
    fn test_files_have_the_usual_names_or_folders() {
        assert_sorts(
            |path| has_test_name(path) || in_test_folder(path),
            "a/a_test.go test_a.py a.spec.ts src/a.test.jsx test.sh a/testdata/x AddTest.java",
            "test_helpers.go contest.py latest/a.js tests/README.md test.yml Latest.java test",
        );
    }

    #[test]
    fn runner_configuration_is_known_at_any_depth() {
        assert_sorts(
            configures_a_runner,
            "a/conftest.py pytest.ini jest.config.mjs .config/nextest.toml a/.cargo/config.toml",
            "config.toml jest.js pytest_plugin.py tox.py",
        );
    }

    #[test]
    fn settings_add_to_the_protected_paths() {
        let guards = toml::from_str("protected = ['deploy/']").unwrap();
        assert_sorts(
            |path| is_protected(path, &guards),
            "kaos.toml .github/workflows/ci.yml .ci/run deploy/a/b",
            "docs/kaos.toml .github/README.md deployment.rs",
        );
    }
}
