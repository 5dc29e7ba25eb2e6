//! A whole plan in an empty repository: Claude Code writes a Go module, which Go itself checks.

use serde_json::{Map, Value, json};

use super::rig::{Rig, bash, say, write};
use crate::support::needs;
use crate::support::project::Project;

/// Each task with those that it depends on.
const TASKS: [(&str, &[&str]); 7] = [
    ("T01", &[]),
    ("T02", &["T01"]),
    ("T03", &["T02"]),
    ("T04", &["T01"]),
    ("T05", &["T03", "T04"]),
    ("T06", &["T02", "T03", "T04", "T05"]),
    ("T07", &["T06"]),
];
/// Its first attempt fails its own test.
const SLOPPY: &str = "T04";

#[test]
fn the_plan_of_the_specification_runs_to_the_end() {
    let Some(plan) = needs::shared("spec/plan-v0.1.md") else { return };
    runs_to_the_end(&std::fs::read_to_string(plan).unwrap());
}

#[test]
fn a_plan_of_the_same_shape_runs_to_the_end() {
    let sections = TASKS.map(|(id, after)| {
        let after = if after.is_empty() { "—".into() } else { after.join(", ") };
        format!(
            "## {id}: Count the steps up to {id}\n\n**Status:** pending\n**Agent:** coder\n\
             **Model:** Sonnet\n**Depends on:** {after}\n\nAdd the function to `code/`.\n\n---\n"
        )
    });
    runs_to_the_end(&format!("# Plan\n\n{}", sections.join("\n")));
}

fn runs_to_the_end(plan: &str) {
    let Some(_) = needs::program("go") else { return };
    let Some(rig) = Rig::new(Project::unborn(), script()) else { return };
    rig.write("TASKS/plan.md", plan);
    rig.once().exits(0);

    let landed = rig.landed();
    let place = |id: &str| landed.iter().position(|other| other == id).unwrap();
    assert_eq!(rig.sh("git rev-list --count main"), "7");
    for (id, after) in TASKS {
        assert!(after.iter().all(|other| place(other) < place(id)), "{landed:?}");
        let (report, attempts) = (rig.report(id), if id == SLOPPY { 2 } else { 1 });
        for part in ["go vet", "go test", "$0.0", &format!("**Attempts:** {attempts}")] {
            assert!(report.contains(part), "no {part} in {report}");
        }
        assert!(rig.requests(id).iter().all(|request| request.model.contains("sonnet")));
    }
    rig.assert_one_conversation(SLOPPY, &["return 0", "attempt 2", "T04 counts 0", "Mended"]);
    let expected = plan.replace("**Status:** pending", "**Status:** done");
    assert_eq!(rig.read("TASKS/plan.md"), expected);
    assert_eq!(rig.sh("cd code && go test -v ./... | grep -c '^--- PASS'"), "7");
}

/// Each task's function calls those of its dependencies, so no other order compiles.
fn script() -> Value {
    let mut script = Map::new();
    for (id, after) in TASKS {
        let file = format!("code/{}", id.to_lowercase());
        let function = |sum: &str| format!("package kaos\n\nfunc {id}() int {{ return {sum} }}\n");
        let sum = after.iter().fold("1".to_owned(), |sum, other| format!("{sum} + {other}()"));
        let test = format!(
            "package kaos\n\nimport \"testing\"\n\nfunc Test{id}(t *testing.T) {{\n\
             \tif {id}() < 1 {{\n\t\tt.Fatal(\"{id} counts\", {id}())\n\t}}\n}}\n"
        );
        let mut steps = vec![
            write(&format!("{file}.go"), &function(if id == SLOPPY { "0" } else { &sum })),
            write(&format!("{file}_test.go"), &test),
        ];
        if after.is_empty() {
            steps.push(bash("cd code && go mod init example.invalid/kaos"));
        }
        steps.extend([bash(&format!("git add -A && git commit -m 'Add {id}'")), say("Added.")]);
        if id == SLOPPY {
            let mut mend = bash(&format!("sed -i 's/return 0/return {sum}/' {file}.go"));
            mend["text"] = json!("Mended.");
            steps.push(mend);
        }
        script.insert(id.into(), steps.into());
    }
    script.into()
}
