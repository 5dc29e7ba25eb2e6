use super::*;

const HOST: Host = Host { has_pytest: true };
const GO: [(&str, &str); 2] = [("go.mod", ""), ("main.go", "")];
const NODE_TEST: &str = r#"{"scripts": {"test": "node --test"}}"#;
const NODE_DEPENDENCY: &str = r#"{"scripts": {"test": "x"}, "devDependencies": {"x": "file:x"}}"#;

type Files<'a> = &'a [(&'a str, &'a str)];

fn between(base: Files, candidate: Files) -> Plan {
    plan(&Settings::default(), &Tree::with(base), &Tree::with(candidate), HOST)
}

fn names(plan: Plan) -> Vec<String> {
    plan.steps.into_iter().map(|step| step.name).collect()
}

/// Set-up and checks.
fn commands(files: Files) -> Vec<String> {
    let plan = between(files, files);
    let steps = plan.setups.into_iter().map(|setup| setup.step).chain(plan.steps);
    steps.map(|step| step.command).collect()
}

#[test]
fn a_project_one_folder_down_is_found_but_not_an_example_or_a_deeper_one() {
    let files = [("my code/go.mod", ""), ("my code/a/a.go", ""), ("examples/Cargo.toml", "")];
    let files = [&files[..], &[("a/b/Cargo.toml", ""), ("empty/go.mod", "")]].concat();
    assert_eq!(names(between(&[], &files)), ["go build", "go vet", "go test"]);
    assert_eq!(commands(&files)[1], "cd 'my code' && go vet ./...");
}

#[test]
fn removing_a_manifest_or_a_script_escapes_nothing() {
    assert_eq!(names(between(&GO, &[])), ["go build", "go vet", "go test"]);
    let plan =
        between(&[("package.json", NODE_TEST)], &[("package.json", "{}"), ("Cargo.toml", "")]);
    let found: Vec<_> = plan.steps.iter().map(|step| (&*step.name, step.is_new)).collect();
    assert_eq!(found, [("cargo test", true), ("npm test", false)]);
}

#[test]
fn checks_follow_a_project_that_moves() {
    let plan = between(&[("Cargo.toml", "")], &[("code/Cargo.toml", "")]);
    assert_eq!(
        plan.steps,
        [Step::new(StepKind::Check, "cargo test", "cd code && cargo test --workspace")]
    );
}

#[test]
fn a_workspace_covers_its_members() {
    assert_eq!(commands(&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", "")]).len(), 1);
    let apart = [("a/Cargo.toml", ""), ("b/Cargo.toml", "")];
    assert_eq!(names(between(&[], &apart)), ["a: cargo test", "b: cargo test"]);

    let root = r#"{"workspaces": ["a"], "scripts": {"build": "x"}}"#;
    let member = r#"{"scripts": {"build": "x", "test": "x"}, "dependencies": {"x": "1"}}"#;
    assert_eq!(
        commands(&[("package.json", root), ("yarn.lock", ""), ("a/package.json", member)]),
        ["yarn install --frozen-lockfile", "yarn run build", "cd a && yarn test"]
    );
}

#[test]
fn the_lock_file_names_the_manager() {
    for (lock, install) in [
        ("package-lock.json", "npm ci "),
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("README.md", "npm install --no-package-lock"),
    ] {
        let found = commands(&[("package.json", NODE_DEPENDENCY), (lock, "")]);
        assert!(found[0].starts_with(install), "{found:?}");
    }
}

#[test]
fn a_copied_local_package_is_an_input_of_set_up() {
    for (lock, is_input) in [("package-lock.json", false), ("yarn.lock", true)] {
        let plan = between(&[], &[("package.json", NODE_DEPENDENCY), (lock, ""), ("x/a.js", "")]);
        let inputs = plan.setups[0].inputs.clone().unwrap();
        assert!(inputs.contains(&lock.into()));
        assert_eq!(inputs.contains(&"x/a.js".into()), is_input);
    }
}

#[test]
fn npms_placeholder_and_a_broken_manifest_are_no_checks() {
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    for manifest in [placeholder, "{", "[]", r#"{"scripts": 1}"#] {
        assert!(commands(&[("package.json", manifest)]).is_empty(), "{manifest}");
    }
}

#[test]
fn python_gets_a_virtualenv_only_where_something_must_be_installed() {
    let test = ("tests/test_a.py", "");
    assert_eq!(commands(&[test, ("requirements.txt", "# none\n")]), ["PYTHONPATH=. pytest"]);
    assert!(commands(&[("a/b/c/test_a.py", ""), ("testdata/test_a.py", "")]).is_empty());

    let tree = Tree::with(&[test]);
    let bare_host = plan(&Settings::default(), &tree, &tree, Host { has_pytest: false });
    assert!(bare_host.setups[0].step.command.ends_with("-q pytest"));
    assert_eq!(bare_host.steps[0].command, ".venv/bin/python -m pytest");

    for (file, text, end) in [
        ("requirements.txt", "six", "-q -r requirements.txt pytest"),
        ("pyproject.toml", "[project]\ndependencies = ['a>=1']", "-q 'a>=1' pytest"),
        (
            "pyproject.toml",
            "[build-system]\n[project.optional-dependencies]\ntest = []",
            "-q -e '.[test]' pytest",
        ),
        (
            "pyproject.toml",
            "[build-system]\n[tool.poetry.group.dev.dependencies]\na = '^3.1'\nb.path = 'b'",
            "-q 'a>=3.1,==3.*' -e . pytest",
        ),
        (
            "pyproject.toml",
            "[build-system]\n[tool.poetry]\npackage-mode = false
            dependencies = { a = { version = '^0.2.1', extras = ['x'] }, python = '^3' }",
            "-q 'a[x]>=0.2.1,==0.2.*' pytest",
        ),
        ("uv.lock", "name = \"pytest\"", "uv sync --locked"),
        ("uv.lock", "", "uv sync --locked && uv pip install pytest"),
    ] {
        let found = commands(&[test, (file, text)]);
        assert!(found[0].ends_with(end), "{found:?}");
    }
}

#[test]
fn make_test_runs_unless_it_only_repeats_a_detected_check() {
    let runs_make = |makefile| {
        commands(&[GO[0], GO[1], ("Makefile", makefile)]).contains(&"make -f Makefile test".into())
    };
    assert!(runs_make(".PHONY: test\ntest:\n\t./run.sh\n"));
    assert!(runs_make("test: lint\n\tgo test ./...\n"));
    assert!(!runs_make("test:\n\t@go test -v ./...\nother:\n\tx\n"));
    assert!(!runs_make("test := 1\n.PHONY: test\nretest:\n\tx\n"));
}

#[test]
fn settings_replace_detection() {
    let tree = Tree::with(&[("package.json", NODE_DEPENDENCY), ("prepare.sh", ""), ("a.js", "")]);
    let with = |text: &str| plan(&toml::from_str(text).unwrap(), &tree, &tree, HOST);
    let configured = with("[[checks]]\nname = 'mine'\nrun = 'true'");
    assert_eq!(configured.setups.len(), 1);
    assert_eq!(names(configured), ["mine"]);
    assert!(with("setup = ''").setups.is_empty());
    let inputs = |text| with(text).setups.remove(0).inputs;
    assert_eq!(inputs("setup = './prepare.sh'").unwrap(), ["package.json", "prepare.sh"]);
    assert_eq!(inputs("setup = '.venv/bin/pip install .'"), None);
}

#[test]
fn suggestions_come_from_the_folder_as_it_is() {
    let project = tempfile::tempdir().unwrap();
    std::fs::write(project.path().join("package.json"), NODE_TEST).unwrap();
    assert_eq!(suggested(project.path())[0].run, "npm test");
}
