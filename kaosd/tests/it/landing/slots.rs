//! What an agent and a check find in their slots.

use super::{assert_has, attempts, commit};
use crate::support::needs;
use crate::support::project::Project;
use crate::verify::samples::PYTEST;

#[test]
fn set_up_and_copied_files_reach_agents_and_checks_and_never_land() {
    let both = "test -f node_modules/dep && grep -q secret local/settings";
    let project = Project::new()
        .settings("setup = 'mkdir -p node_modules; touch node_modules/dep'")
        .settings("copy = ['local/settings']")
        .check(both)
        .task("T01", "", &format!("{both} && touch a; echo more >> local/settings; git add -Af"));
    project.write("local/settings", "secret\n");
    project.once().exits(0);
    assert_eq!(project.sh("git diff --name-only main~ main"), "a");
    assert_eq!(project.read("local/settings"), "secret\n");
}

#[test]
fn submodules_are_there_for_agents_and_checks() {
    let project = Project::new().check("test -f lib/part").task("T01", "", "cp lib/part copy");
    project.sh("git init -q ../lib; cd ../lib; touch part; git add part; git commit -qm Part");
    project.sh("git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Lib");
    project.once().exits(0);
    assert_eq!(project.sh("git diff --name-only main~ main"), "copy");
}

#[test]
fn no_source_and_no_git_operation_carries_over_to_the_next_task() {
    let mess = "pwd >> $MARKS/slots; echo ignored > .gitignore; touch ignored untracked
        git checkout -qb side; echo a > README.md; git commit -qam a
        git checkout -q -; echo b > README.md; git commit -qam b
        git rebase side || touch .git/index.lock; exit 1";
    let look = "pwd >> $MARKS/slots; LC_ALL=C git status --ignored > $MARKS/status
        ls > $MARKS/files; touch a; git add a; git commit -qm a";
    let project = Project::new().settings("max_parallel = 1\nattempts = 1").task("T01", "", mess);
    project.once().exits(1);
    project.save_task("T02", "", look);
    project.once().exits(1);
    let slots = project.marks("slots");
    assert_eq!(slots[0], slots[1]);
    assert_eq!(project.marks("files"), ["README.md"]);
    assert!(!project.marks("status").concat().contains("rebase"));
    assert_eq!(project.sh("git diff --name-only main~ main"), "a");
}

#[test]
fn an_active_editable_virtualenv_neither_passes_broken_code_nor_is_repointed() {
    let has_venv = || std::process::Command::new("python3").args(["-c", "import venv"]).output();
    if !PYTEST.is_available()
        || !needs::available("venv", has_venv().is_ok_and(|o| o.status.success()))
    {
        return;
    }
    let agent =
        "python3 -c 'import sys; print(sys.prefix)' > $MARKS/python; echo 'def (' > src/calc.py";
    let mut project = Project::unborn().settings("attempts = 1").task("T01", "", agent);
    commit(&project, &[("src/calc.py", ""), ("test_calc.py", "import calc\ndef test_a(): pass")]);
    // What `pip install -e .` and `activate` leave.
    project.sh("python3 -m venv --without-pip --system-site-packages .venv
        echo $PWD/src > \"$(echo .venv/lib/*/site-packages)/calc.pth\"");
    let venv = project.path.join(".venv").display().to_string();
    project.env.insert("PATH".into(), format!("{venv}/bin:{}", project.env["PATH"]));
    project.env.insert("PYTHONPATH".into(), project.path.join("src").display().to_string());
    project.env.insert("VIRTUAL_ENV".into(), venv.clone());
    project.once().exits(1);
    assert_eq!(attempts(&project, "T01"), [1]);
    assert_has(&project.report("T01"), &["SyntaxError"]);
    assert!(!project.marks("python").concat().contains(&venv));
}

/// `lock` makes the lock file of a project that uses the local package `dep`. An agent uses it
/// too, and another drops it from the manifest, which must not pass on what is still installed.
fn installs_from_its_lock_file(files: &[(&str, &str)], lock: &str, uses: &str, drops: &str) {
    let lock = format!("export CI=1; {lock}");
    let project = Project::unborn()
        .settings("attempts = 1\nmax_parallel = 1")
        .check(uses)
        .task("T01", "", &format!("{uses}; touch a"))
        .task("T02", "**Depends on:** T01", &format!("{drops}; {lock}"));
    commit(&project, files);
    project.sh(&format!("{lock}; rm -rf node_modules .venv; git add *lock*; git commit -qm Lock"));
    project.once().exits(1);
    assert_eq!(project.landed(), ["T01"]);
    assert_eq!(project.sh("git diff --name-only main~ main"), "a");
    assert_has(&project.report("T02"), &["❌ test", "'dep'"]);
}

fn node_installs_with(manager: &str, lock: &str) {
    let manifest = r#"{"dependencies": {"dep": "file:vendor/dep"}}"#;
    let dep = r#"{"name": "dep", "version": "1.0.0"}"#;
    let files =
        [("package.json", manifest), ("vendor/dep/package.json", dep), ("vendor/dep/index.js", "")];
    if needs::program(manager).is_some() {
        let uses = "node -e \"require('dep')\"";
        installs_from_its_lock_file(&files, lock, uses, "echo '{}' > package.json");
    }
}

#[test]
fn npm_installs_from_its_lock_file() {
    node_installs_with("npm", "npm install --offline --no-audit");
}

#[test]
fn pnpm_installs_from_its_lock_file() {
    node_installs_with("pnpm", "pnpm install --offline --no-frozen-lockfile");
}

#[test]
fn yarn_installs_from_its_lock_file() {
    node_installs_with("yarn", "yarn install --offline");
}

#[test]
fn uv_installs_from_its_lock_file() {
    let manifest = "[project]\nname = 'app'\nversion = '1'\ndependencies = ['dep']\n";
    let files = [
        ("pyproject.toml", manifest),
        ("uv.toml", "offline = true\nno-index = true\nfind-links = ['.']\n"),
        ("dep.py", ""),
        ("dep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1\n"),
        ("dep-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"),
        ("dep-1.dist-info/RECORD", ""),
    ];
    let lock =
        "test -f *.whl || { python3 -m zipfile -c dep-1-py3-none-any.whl dep.py dep-1.dist-info
        git add *.whl; }; uv lock";
    if needs::program("uv").is_some() {
        let uses = ".venv/bin/python -I -c 'import dep'";
        installs_from_its_lock_file(&files, lock, uses, "sed -i /^dependencies/d pyproject.toml");
    }
}
