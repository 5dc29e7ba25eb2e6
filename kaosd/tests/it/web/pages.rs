//! The pages as a browser without scripts has them: links and forms.

use super::Board;
use crate::support::project::Project;

#[test]
fn forms_alone_take_a_task_from_its_writing_to_its_landing() {
    let project = Project::new().settings("review = 'always'");
    let script =
        "[ -e $MARKS/asked ] && echo $KAOS_ATTEMPT >> a || { mark asked; kaosctl ask Which?; }";
    project.write("../marks/script", script);
    let _daemon = project.start(&[]);
    let board = Board::of(&project);
    board.get("/").has("No tasks yet");
    board.post("/new", "title=+&body=Kept").is(422).has("Kept</textarea>");

    let added = board.post("/new", "title=Paint+it&body=One%0D%0ATwo&then=backlog").is(303);
    let page = added.header("location").unwrap();
    let id = page.strip_prefix("/tasks/").unwrap();
    assert!(project.await_state(id, "backlog")["text"].as_str().unwrap().contains("One\nTwo"));
    board.post(&format!("{page}/move"), "to=review").is(409).has("review");
    board.post(&format!("{page}/move"), "to=pending").is(303);

    project.await_state(id, "waiting");
    board.get(page).has("<p>Which?</p>").has(&format!("{page}/answer"));
    board.post(&format!("{page}/answer"), "text=Blue").is(303);
    project.await_state(id, "review");
    board.post(&format!("{page}/reject"), "text=Darker").is(303);
    assert!(project.await_state(id, "review")["turns"][2].is_object());
    assert!(project.marks(&format!("prompt-{id}")).concat().contains("Darker"));
    board.get(page).has(r#"<tr class="added">"#).has(&format!("{page}/approve"));
    board.post(&format!("{page}/approve"), "text=").is(303);

    project.await_state(id, "done");
    project.settle();
    board.get(&format!("{page}?tab=report")).has("Verification");
    board.get("/digest").has("Paint it");
    board.get("/log").has("landed as");
    board.get("/search?q=PAINT").has("<mark>Paint</mark>").has(&format!("{page}?tab=report"));
}

#[test]
fn run_cancel_retry_and_a_pause_with_its_cause() {
    let project = Project::new().task("T01", "", "mark began; await go; echo > a");
    let _daemon = project.start(&["--paused"]);
    let board = Board::of(&project);
    board.get("/").has("the queue is paused").has("/queue/resume").has("/tasks/T01/run");
    board.post("/tasks/T01/run", "").is(303);
    project.await_mark("began");
    board.get("/").has("/tasks/T01/cancel").has("/console/T01");
    board.post("/tasks/T01/cancel", "").is(303);
    board.get("/").has("/tasks/T01/retry");
    project.mark("go");
    board.post("/tasks/T01/retry", "").is(303);
    board.post("/queue/resume", "").is(303);
    project.await_state("T01", "done");
    board.get("/").lacks("the queue is paused").has("/queue/pause");
}

#[test]
fn a_card_names_its_agent_and_model_after_the_run_has_ended() {
    let project = Project::new().settings("agents.script.model = 'm1'").task("T01", "", "echo > a");
    project.once().exits(0);
    let _daemon = project.start(&[]);
    Board::of(&project).get("/").has(">script · m1<");
}

#[test]
fn long_columns_and_graphs_are_paged_and_filtered() {
    let project = Project::new();
    for number in 1..=160 {
        let after = format!("**Depends on:** T{}", number - 1);
        project.save_task(
            &format!("T{number}"),
            if number == 1 || number == 159 { "" } else { &after },
            "",
        );
    }
    let _daemon = project.start(&["--paused"]);
    let board = Board::of(&project);
    let cards = |page| board.get(page).body.matches("data-task=").count();
    assert_eq!(["/", "/?pending=7", "/?pending=99", "/?filter=t16"].map(cards), [25, 10, 10, 2]);
    board.get("/?filter=task&pending=2").has("26–50 of 160").has("/?filter=task&#38;pending=3");
    // What can start comes before what cannot.
    board.get("/").has("Task T159").lacks("Task T25<");

    let nodes = |page| board.get(page).body.matches("<foreignObject").count();
    assert_eq!(["/graph", "/graph?page=2", "/graph?task=t160"].map(nodes), [150, 10, 2]);
}

#[test]
fn a_name_that_two_tasks_share_leads_to_each() {
    let project = Project::new();
    project.write("TASKS/a b/plan.md", "# Plan\n\n## T01: First\n\n**Status:** backlog\n");
    project.write("TASKS/other.md", "# Plan\n\n## T01: Second\n\n**Status:** backlog\n");
    let _daemon = project.start(&["--paused"]);
    let (board, page) = (Board::of(&project), "/tasks/a%20b%2Fplan.md%23T01");
    board.get("/").has(page);
    board.get(page).is(200).has("<h1>First</h1>");
    board.get("/tasks/T01").is(409).has("other.md#T01");
}

#[test]
fn every_page_speaks_the_projects_language() {
    let project = Project::new().settings("language = 'sr'").task("T01", "", "echo > a");
    let _daemon = project.start(&[]);
    project.await_state("T01", "done");
    let board = Board::of(&project);
    for page in
        "/ /tasks/T01 /console /console/T01 /graph /digest /docs /search /log /new".split(' ')
    {
        board.get(page).is(200).has(r#"lang="sr""#).has("Novi zadatak").lacks("web-");
    }
}
