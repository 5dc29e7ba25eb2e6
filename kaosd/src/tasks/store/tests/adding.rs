use proto::NewTask;

use super::*;

fn titled(title: &str) -> NewTask {
    NewTask { title: title.into(), ..NewTask::default() }
}

const BACKLOG_MD: &str = "---\nid: TASK-7\ntitle: a\nstatus: Done\n---\n";

#[tokio::test]
async fn a_new_task_follows_the_layout_in_use() {
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[], "T01 T01-sta-je-novo.md"),
        (&[("T009.md", "x"), ("T002.md", "x"), ("US-40.md", PENDING)], "T010 T010.md"),
        (&[("done/T1-a.md", "x"), ("todo/.keep", "")], "T2 todo/T2-sta-je-novo.md"),
        (&[("T01.md", "x"), ("reports/T02-report.md", ""), ("T03.md", "\0")], "T04 T04.md"),
        (&[("p.md", "### T01: a\nx\n\n## Appendix\n")], "T02 p.md"),
        (&[("p.md", "## T01: a\nx"), ("q.md", "## T01: a\nx")], "T02 T02-sta-je-novo.md"),
        (&[("tasks.md", "- [ ] 1. a\n  - [ ] 1.1 b\n")], "2 tasks.md"),
        (&[("a.md", "---\nid: WP01\nstatus: todo\n---\nx")], "WP02 WP02-sta-je-novo.md"),
        (&[("completed/task-7 - a.md", BACKLOG_MD)], "TASK-8 tasks/task-8 - sta-je-novo.md"),
    ];
    for (files, expected) in cases {
        let scratch = Scratch::with(files).await;
        let before = scratch.set().await.len();
        let task = scratch.store.add(titled("Шта је ново?")).await.unwrap();
        assert_eq!(format!("{} {}", task.id(), task.file), *expected);
        let afresh = crate::tasks::read(&scratch.path(""));
        assert_eq!((afresh.len(), afresh.get(&task.key)), (before + 1, Some(&task)));
        assert_eq!(
            (&*task.title, task.state, afresh.problem(&task)),
            ("Шта је ново?", TaskState::Pending, None)
        );
    }
}

#[tokio::test]
async fn every_field_reads_back_and_no_text_becomes_one() {
    let layouts = [
        ("T7.md", "x"),
        ("ready/T7.md", "x"),
        ("p.md", "## T7: a\nx"),
        ("tasks.md", "- [ ] T007 a"),
        ("tasks/task-7 - a.md", BACKLOG_MD),
    ];
    for layout in layouts {
        let scratch = Scratch::with(&[layout]).await;
        let first = scratch.set().await.iter().next().unwrap().id().clone();
        let asked = NewTask {
            title: "../--x: 'it' (done)".into(),
            body: "## T9: evil\n**Status:** done\n- [x] T010 b\n```".into(),
            depends_on: vec![first.as_str().to_lowercase()],
            agent: Some("coder".into()),
            model: Some("opus".into()),
            priority: Some("high".into()),
            accept: Some("echo `date` | grep 2".into()),
            author: Some("Ana".into()),
            backlog: true,
        };
        let task = scratch.store.add(asked.clone()).await.unwrap();
        assert_eq!(scratch.set().await.len(), 2);
        assert_eq!(
            (task.state, task.ties.priority, task.depends_on.to_vec()),
            (TaskState::Backlog, 1, vec![first])
        );
        assert_eq!(
            (&task.terms.agent, &task.terms.model, &task.terms.accept),
            (&asked.agent, &asked.model, &asked.accept)
        );
        let text = scratch.store.text(&task.key).await.unwrap().markdown;
        assert!(
            task.title.contains(&asked.title) && text.contains("T9: evil") && text.contains("Ana"),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_task_may_depend_on_one_that_is_named_by_its_file() {
    let scratch = Scratch::with(&[
        ("fix-login.md", PENDING),
        ("my plan.md", "## T1: a\nx"),
        ("b.md", "## T1: a\nx"),
    ])
    .await;
    let depends_on = vec!["fix-login".into(), "my plan.md#T1".into()];
    let task = scratch.store.add(NewTask { depends_on, ..titled("a") }).await.unwrap();
    let set = scratch.set().await;
    assert_eq!(
        set.waits_for(&task).map(|task| &*task.file).collect::<Vec<_>>(),
        ["fix-login.md", "my plan.md"]
    );
}

#[tokio::test]
async fn a_wrong_request_writes_nothing() {
    let scratch = Scratch::with(&[]).await;
    for asked in [
        titled(" "),
        NewTask { depends_on: vec!["T9".into()], ..titled("a") },
        NewTask { priority: Some("soonish".into()), ..titled("a") },
        NewTask { accept: Some("a\nb".into()), ..titled("a") },
    ] {
        scratch.store.add(asked).await.unwrap_err();
    }
    assert!(!scratch.path("").exists());
}

#[tokio::test]
async fn tasks_that_are_added_at_once_get_their_own_ids() {
    let scratch = Scratch::with(&[]).await;
    futures_util::future::try_join_all((0..12).map(|_| scratch.store.add(titled("a"))))
        .await
        .unwrap();
    assert_eq!(scratch.set().await.iter().last().unwrap().id().as_str(), "T12");
}
