//! Who and what the board turns away, and that users' text stays text.

use super::Board;
use crate::support::needs;
use crate::support::project::Project;

const SOCKET: &str = "GET /console/T01/socket";
const UPGRADE: [(&str, &str); 4] = [
    ("connection", "upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-version", "13"),
    ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
];
const CHANGES: [&str; 5] =
    ["POST /tasks/T01/run", "POST /queue/resume", "POST /new", "POST /rpc", SOCKET];
const READS: &str = "/ /?live= /frame?live= /tasks/T01 /console /graph /digest /docs \
    /docs/README.md /search?q=a /log /new /metrics /assets/1/base.css /nowhere";

/// Sends every request that changes something, with the headers of a WebSocket where it is one.
fn try_changes(board: &Board, headers: &[(&str, &str)], status: u16) {
    for line in CHANGES {
        let upgrade = if line == SOCKET { &UPGRADE[..] } else { &[] };
        board.send(line, &[headers, upgrade].concat(), "title=New").is(status);
    }
}

fn try_reads(board: &Board, headers: &[(&str, &str)], status: u16) {
    for page in READS.split(' ') {
        board.send(&format!("GET {page}"), headers, "").is(status).lacks("Task T01");
    }
}

fn assert_untouched(project: &Project) {
    let tasks = project.rpc("task.list", serde_json::json!({}));
    assert_eq!((tasks.as_array().unwrap().len(), &tasks[0]["state"]), (1, &"pending".into()));
}

#[test]
fn every_route_needs_the_secret() {
    let project = Project::new().task("T01", "", "echo > a");
    let _daemon = project.start(&["--paused"]);
    let board = Board::of(&project);
    let (origin, name) = (board.origin(), board.cookie.split('=').next().unwrap());
    let (stale, as_bearer) =
        (format!("{name}=0"), format!("Bearer {}", &board.cookie[name.len() + 1..]));
    for proof in [("accept", "text/html"), ("cookie", &stale), ("authorization", &as_bearer)] {
        try_reads(&board, &[proof], 401);
        try_changes(&board, &[proof, ("origin", &origin)], 401);
    }
    let wrong = board.send("GET /?secret=0", &[], "").is(401).has("kaosctl board");
    assert_eq!(wrong.header("set-cookie"), None);
    assert_untouched(&project);
    assert!(!project.log().contains(&board.secret));
}

#[test]
fn the_secret_becomes_a_cookie_and_leaves_the_address() {
    let project = Project::new();
    let _daemon = project.start(&[]);
    let board = Board::of(&project);
    let welcome = board.send(&format!("GET //log?secret={}&warnings=true", board.secret), &[], "");
    assert_eq!(welcome.header("location"), Some("/log?warnings=true"));
    let cookie = welcome.header("set-cookie").unwrap();
    assert!(cookie.contains("HttpOnly; SameSite=Strict") && !cookie.contains(&board.secret));

    for (page, has_inline_styles) in [("/", false), ("/docs", false), ("/console", true)] {
        let page = board.get(page).is(200).lacks(&board.secret).lacks("://");
        let policy = page.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
        assert_eq!(policy.contains("unsafe"), has_inline_styles, "{policy}");
    }
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_cookie() {
    let project = Project::new().task("T01", "", "echo > a");
    let _daemon = project.start(&["--paused"]);
    let board = Board::of(&project);
    let cookie = ("cookie", board.cookie.as_str());
    let host = format!("rebound.test:{}", board.port);
    let rebound = [cookie, ("host", &host), ("origin", &format!("http://{host}"))];
    try_reads(&board, &rebound[..2], 403);
    try_changes(&board, &rebound, 403);

    let other_port = format!("http://127.0.0.1:{}", board.port ^ 1);
    for origin in ["http://other.test", "null", &other_port] {
        try_reads(&board, &[cookie, ("origin", origin)], 403);
        try_changes(&board, &[cookie, ("origin", origin)], 403);
    }
    try_changes(&board, &[cookie], 403);
    board.get("/tasks/T01/run").is(405);
    assert_untouched(&project);

    let own = [cookie, ("origin", &board.origin())];
    board.send(SOCKET, &[&own[..], &UPGRADE].concat(), "").is(101);
}

#[test]
fn docs_are_only_markdown_and_images_inside_the_project() {
    let project = Project::new();
    project.write("../outside/hidden.md", "private");
    for file in [".env", ".git/hidden.md", "docs/page.html"] {
        project.write(file, "private");
    }
    project.write("docs/a b.svg", "<svg/>");
    project.write("docs/huge.md", &"x".repeat(3 << 20));
    project.sh("ln -s ../outside/hidden.md link.md; ln -s ../outside linked; ln -s .env env.png; mkfifo pipe.md");
    project.sh("git rm -q README.md; git add link.md; git commit -qm Link");
    let _daemon = project.start(&[]);
    let board = Board::of(&project);

    let absolute = project.root.join("outside/hidden.md").display().to_string();
    let outside = "../outside/hidden.md %2e%2e/outside/hidden.md ..%2Foutside%2Fhidden.md link.md \
        linked/hidden.md env.png .env .git/hidden.md docs/page.html docs/../.env pipe.md .env%00.md";
    for path in outside.split(' ').chain([&*absolute, &absolute.replace('/', "%2F")]) {
        board.get(&format!("/docs/{path}")).is(404).lacks("private");
    }
    board.get("/docs").is(200).lacks("private");
    board.get("/search?q=privat").is(200).lacks("hidden.md").lacks("link.md");
    board.get("/docs/docs/huge.md").is(413).has("2 MiB");
    let image = board.get("/docs/docs/a%20b.svg").is(200).has("<svg/>");
    assert!(image.header("content-security-policy").unwrap().ends_with("sandbox"));
}

#[test]
fn markup_in_a_title_a_log_or_a_diff_is_shown_as_text() {
    const MARKUP: &str = "<img src=x onerror=\"alert(1)\"><!--/live-->";
    let project = Project::new().task("T02", "**Depends on:** T01", "");
    let script = format!("echo '{MARKUP}'; echo '{MARKUP}' > '<img src=x>'");
    let fields =
        format!("**Review:** yes\n**Model:** <img src=x>\n\n{MARKUP} [a](javascript:alert(1))");
    project.save_task("T01", &fields, &script);
    project.replace("TASKS/T01.md", "Task T01", &format!("`{MARKUP}`"));
    project.write("README.md", MARKUP);
    let _daemon = project.start(&[]);
    project.await_state("T01", "review");
    let board = Board::of(&project);

    let pages = "/ /tasks/T02 /console/T01 /graph /digest /log /docs /search?q=alert \
        /?filter=%22%3E%3Cimg%20src /search?q=%22%3E%3Cimg%20src /tasks/%3Cimg%20src";
    let tabs = ["text", "changes", "transcript"].map(|tab| format!("/tasks/T01?tab={tab}"));
    for page in pages.split(' ').chain(tabs.iter().map(String::as_str)) {
        let mut shown =
            board.get(page).lacks("<img src=x").lacks("><img src").lacks("href=\"javascript");
        // The title is on most pages, so a tab's own text is looked for below it.
        shown.body = shown.body.rsplit(r#"id="content""#).next().unwrap().replace("&#60;", "&lt;");
        shown.body = shown.body.replace("<mark>", "");
        shown.has("&lt;img src");
    }
}

#[test]
fn a_run_is_refused_even_if_it_has_the_secret() {
    let Some(_) = needs::program("curl") else { return };
    let ask = "curl -s --noproxy '*' -w '%{http_code}' -o /dev/null -X POST \
        -H \"Authorization: Bearer $(cat $MARKS/secret)\" $(cat $MARKS/origin)/queue/pause";
    let project =
        Project::new().task("T01", "", &format!("await go; {ask} > $MARKS/status; echo > a"));
    let _daemon = project.start(&[]);
    let board = Board::of(&project);
    project.write("../marks/secret", &board.secret);
    project.write("../marks/origin", &board.origin());
    project.mark("go");
    project.await_state("T01", "done");
    assert_eq!(project.marks("status"), ["403"]);
    assert_eq!(project.sh(&format!("MARKS=../marks; {ask}")), "303");
}
