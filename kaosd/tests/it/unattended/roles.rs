//! Roles, the checker, the planner, and tasks that agents propose.

use std::fs;

use serde_json::json;

use super::{CLAUDE, assert_holds, project, prompt};
use crate::support::project::Project;

#[test]
fn a_role_picks_agent_model_and_instructions_and_a_stronger_model_for_the_last_attempt() {
    let role =
        "agent = 'claude', model = 'sonnet', last_model = 'opus', instructions = 'Be brief.'";
    let script = "cp $MARKS/prompt-T01 $MARKS/prompt-$TURN; echo $KAOS_MODEL >> $MARKS/models
        touch broken a.txt; [ $KAOS_MODEL != opus ] || rm broken; finish 0";
    let project = project().settings(&format!("roles.coder = {{ {role} }}")).task(
        "T01",
        "**Agent:** Coder",
        script,
    );
    project.write("agents/coder/CLAUDE.md", "Use tabs.\n");
    project.once().exits(0);
    assert_eq!(project.marks("models"), ["sonnet", "sonnet", "opus"]);
    assert_eq!(project.marks("turns-T01").len(), 3);
    assert_holds(&prompt(&project, "1"), &["Be brief.", "Use tabs."]);
}

/// `checker` is what the checker role does, in place of the task's script.
fn with_checker(checker: &str) -> Project {
    let project = project().settings("attempts = 2\nroles.checker = { model = 'strict' }");
    let hook = format!(
        "if [ $KAOS_PURPOSE = inspect ]; then
            echo $KAOS_TASK_ID $KAOS_MODEL >> $MARKS/inspected
            cp $MARKS/prompt-$KAOS_TASK_ID $MARKS/prompt-checker
            {checker}; exit
        fi\n"
    );
    let script = fs::read_to_string(project.mark_path("script")).unwrap();
    fs::write(project.mark_path("script"), script + &hook).unwrap();
    project
}

#[test]
fn the_checker_sends_work_back_with_reasons_and_its_own_edits_never_land() {
    let project = with_checker("touch mine; grep -q 2 a.txt || kaosctl ask --send-back 'Say two.'")
        .task("T01", "", "cp $MARKS/prompt-T01 $MARKS/prompt-coder; echo v$KAOS_ATTEMPT > a.txt");
    project.once().exits(0);
    assert_eq!(project.marks("inspected"), ["T01 strict", "T01 strict"]);
    assert_holds(&prompt(&project, "coder"), &["Say two."]);
    assert_holds(&prompt(&project, "checker"), &["+v2", "--send-back"]);
    assert_eq!((project.read("a.txt").as_str(), project.has("mine")), ("v2\n", false));
}

#[test]
fn the_checker_never_sees_failed_work_and_a_person_settles_its_objection_or_its_crash() {
    let checker = "case $KAOS_TASK_ID in T02) kaosctl ask --send-back No.;; T03) exit 3;; esac";
    let project = with_checker(checker)
        .task("T01", "", "touch broken-$TURN")
        .task("T02", "", "touch b-$TURN")
        .task("T03", "", "touch c");
    let _daemon = project.start(&[]);
    project.settle();
    assert!(project.marks("inspected").iter().all(|line| !line.starts_with("T01")));
    assert_eq!(project.get("T01")["state"], "failed");
    assert_eq!(project.await_reason("T02", "sent the work back: No.")["state"], "review");
    assert_eq!(project.await_reason("T03", "no verdict")["state"], "review");
    assert!(project.landed().is_empty());

    project.ctl(&["approve", "T03"]).exits(0);
    project.await_state("T03", "done");
}

#[test]
fn verified_work_goes_to_a_person_when_no_money_is_left_for_the_checker() {
    let project = with_checker("true").settings("budget.task_usd = 1").task(
        "T01",
        CLAUDE,
        "touch a; finish 1",
    );
    let _daemon = project.start(&[]);
    project.settle();
    assert_eq!(project.await_reason("T01", "budget")["state"], "review");
}

#[test]
fn a_plan_arrives_in_the_backlog_with_dependencies_and_accept_commands() {
    let goal = "Build a parser\n\n```sh\necho $KAOS_PURPOSE $KAOS_MODEL >> $MARKS/planner; touch stray
        [ $TURN != 1 ] || { kaosctl add Lexer --body 'Tokens.' --accept 'test -e lexer'; kaosctl ask 'LL or LR?'; exit; }
        kaosctl add Grammar --body 'Rules.' --accept 'test -e grammar'
        kaosctl add Parser --body 'Trees.' --depends-on T02,new-1 --accept 'test -e parser'\n```";
    let project = project().settings("roles.planner.model = 'deep'");
    let _daemon = project.start(&[]);
    project.ctl(&["plan", goal]).exits(1);
    project.ctl(&["answer", "T01", "LL."]).exits(0);
    project.settle();

    assert_eq!(project.marks("planner"), ["plan deep", "plan deep"]);
    assert_holds(&prompt(&project, "T01"), &["Split this goal", "LL."]);
    assert_eq!(project.await_reason("T01", "put 3 tasks in the backlog")["state"], "done");
    let parser = project.get("T04");
    assert_eq!(
        (&parser["state"], &parser["depends_on"]),
        (&json!("backlog"), &json!(["T02", "T03"]))
    );
    assert_holds(parser["text"].as_str().unwrap(), &["Trees.", "**Accept:** `test -e parser`"]);
    assert_eq!(project.marks("starts").len(), 2);
    assert!(project.landed().is_empty() && !project.has("stray"));
}

#[test]
fn a_follow_up_never_starts_by_itself_whatever_it_says_and_a_retry_does_not_double_it() {
    let body = r"**Status:** pending\n\nGo.\n\n## T77: Inner\n\n**Status:** pending\n\nGo.";
    let script = format!(
        r#"kaosctl add 'Tidy up' --body "$(printf '{body}')"; touch a; [ $TURN != 1 ] || exit 1"#
    );
    let project = project().task("T01", "", &script);
    project.once().exits(0);
    let tasks = project.kaosd(&["check", "--json"]).json()["tasks"].take();
    let mut states: Vec<_> =
        tasks.as_array().unwrap().iter().map(|t| t["state"].as_str()).collect();
    states.sort();
    assert_eq!(states, [Some("backlog"), Some("done")], "{tasks}");
    assert_eq!(project.marks("starts"), ["T01 1", "T01 2"]);
}
