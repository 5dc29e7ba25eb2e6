use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use super::*;
use crate::tasks::limit;

#[tokio::test]
async fn the_folder_may_come_go_and_come_back() {
    let scratch = Scratch::with(&[]).await;
    for _ in 0..2 {
        scratch.save("a/b/T1.md", PENDING);
        scratch.becomes("a/b/T1.md pending").await;
        fs::remove_dir_all(scratch.top.path().join("project")).unwrap();
        scratch.becomes("").await;
    }
    save(scratch.top.path().join("project/new/T2.md"), PENDING);
    fs::rename(scratch.top.path().join("project/new"), scratch.path("")).unwrap();
    scratch.becomes("T2.md pending").await;
    scratch.save("T2.md", "**Status:** done");
    scratch.becomes("T2.md done").await;
}

#[tokio::test]
async fn a_renamed_folder_is_still_watched() {
    let scratch = Scratch::with(&[("a/b/T1.md", PENDING), ("a-b/T3.md", PENDING)]).await;
    fs::rename(scratch.path("a"), scratch.path("c")).unwrap();
    scratch.becomes("c/b/T1.md pending, a-b/T3.md pending").await;
    scratch.save("c/b/T2.md", PENDING);
    scratch.becomes("c/b/T1.md pending, c/b/T2.md pending, a-b/T3.md pending").await;
    fs::rename(scratch.path("c"), scratch.path("../away")).unwrap();
    scratch.becomes("a-b/T3.md pending").await;
}

#[tokio::test]
async fn an_editor_s_save_never_shows_the_task_as_gone() {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    scratch.save(".T1.md.tmp", "**Status:** done");
    fs::rename(scratch.path(".T1.md.tmp"), scratch.path("T1.md")).unwrap();
    scratch.becomes("T1.md done").await;

    // The old file goes first, and the store looks in between.
    let mut folder = scratch.store.folder.lock().unwrap();
    fs::rename(scratch.path("T1.md"), scratch.path("T1.md~")).unwrap();
    folder.changes.drain();
    assert!(folder.changes.settles().is_some());
    scratch.save("T1.md", PENDING);
    folder.catch_up();
    assert_eq!(listed(&folder.set()), "T1.md pending");
}

#[tokio::test]
async fn a_half_written_file_is_not_read() {
    let scratch = Scratch::with(&[("T1.md", "**Status:** done")]).await;
    let mut writers = ["T1.md", "T2.md"].map(|file| fs::File::create(scratch.path(file)).unwrap());
    writers.iter_mut().for_each(|file| file.write_all(b"Do it.\n\n").unwrap());
    assert_eq!(listed(&*scratch.set().await), "T1.md done");
    writers.into_iter().for_each(|mut file| file.write_all(b"**Status:** backlog\n").unwrap());
    scratch.becomes("T1.md backlog, T2.md backlog").await;
}

#[tokio::test]
async fn a_save_touches_only_its_own_tasks_and_other_files_touch_none() {
    let scratch = Scratch::with(&[("T1.md", PENDING), ("T2.md", PENDING)]).await;
    let (set, other) = (scratch.set().await, scratch.task("T2").await);
    for file in
        ["reports/T3.md", "README.md", "T00-template.md", ".T4.md", "T5.txt", "../T6.md", "T1.md"]
    {
        scratch.save(file, PENDING);
    }
    assert!(Arc::ptr_eq(&set, &scratch.set().await));
    assert_eq!(scratch.store.folder.lock().unwrap().changes.next_due(), None);

    // A write through a second name raises no event here, so it shows only if T2 is read again.
    fs::hard_link(scratch.path("T2.md"), scratch.top.path().join("twin")).unwrap();
    scratch.store.sync().await;
    fs::write(scratch.top.path().join("twin"), "**Status:** done").unwrap();
    scratch.save("T1.md", "**Status:** done");
    assert_eq!(listed(&*scratch.set().await), "T1.md done, T2.md pending");
    assert!(Arc::ptr_eq(&other, &scratch.task("T2").await));
    // What is about to be used is checked against the disk.
    assert_eq!(scratch.store.text(&other.key).await.unwrap().task.state, TaskState::Done);
}

#[tokio::test]
async fn an_overflow_of_events_loses_nothing() {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    let capacity = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let mut noise = ["a.txt", "b.txt"].map(|file| fs::File::create(scratch.path(file)).unwrap());
    // This runtime has one thread, so nothing reads the queue meanwhile.
    for at in 0..=capacity.trim().parse::<usize>().unwrap() {
        noise[at % 2].write_all(b"x").unwrap();
    }
    fs::remove_file(scratch.path("T1.md")).unwrap();
    scratch.save("new/T2.md", PENDING);
    scratch.becomes("new/T2.md pending").await;
    scratch.save("new/T2.md", "**Status:** done");
    scratch.becomes("new/T2.md done").await;
}

#[tokio::test]
async fn links_are_followed_once_and_their_targets_watched() {
    let scratch = Scratch::with(&[
        ("real/T1.md", PENDING),
        ("../docs/T2.md", PENDING),
        ("../more/T3.md", PENDING),
    ])
    .await;
    for (target, link) in [
        ("real", "alias"),
        (".", "self"),
        ("/", "all"),
        ("../docs/T2.md", "T2.md"),
        ("../more", "more"),
        ("../more", "twice"),
    ] {
        symlink(target, scratch.path(link)).unwrap();
    }
    scratch.becomes("real/T1.md pending, T2.md pending, more/T3.md pending").await;
    scratch.save("../docs/new", "**Status:** done");
    fs::rename(scratch.path("../docs/new"), scratch.path("../docs/T2.md")).unwrap();
    scratch.save("../more/T3.md", "**Status:** done");
    scratch.becomes("real/T1.md pending, T2.md done, more/T3.md done").await;
    let problems: Vec<_> =
        scratch.set().await.problems().iter().map(|problem| problem.file.clone()).collect();
    assert_eq!(problems, ["twice"]);
}

#[tokio::test]
async fn what_cannot_be_read_is_named_and_hides_nothing() {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    scratch.save("T2.md", b"# a\n\nZavr\x9aeno");
    scratch.save("T3.md", b"#\0 \0a\0");
    nix::unistd::mkfifo(&scratch.path("T4.md"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    symlink("T5.md", scratch.path("T5.md")).unwrap();
    symlink("nowhere", scratch.path("T6.md")).unwrap();
    fs::File::create(scratch.path("T7.md")).unwrap().set_len(limit::FILE_BYTES << 10).unwrap();
    fs::write(scratch.path("").join(OsStr::from_bytes(b"T8\xff.md")), PENDING).unwrap();
    scratch.save(&format!("{}T9.md", "d/".repeat(40)), PENDING);
    for set in [scratch.set().await, Arc::new(crate::tasks::read(&scratch.path("")))] {
        assert_eq!(listed(&set), "T1.md pending");
        let places: Vec<_> = set
            .problems()
            .iter()
            .map(|problem| format!("{:.2}:{}", problem.file, problem.line))
            .collect();
        assert_eq!(places, ["T2:3", "T3:1", "T4:1", "T5:1", "T6:1", "T7:1", "T8:1", "d/:1"]);
    }
}

#[tokio::test]
async fn a_file_that_turns_invalid_holds_its_tasks_and_is_not_rewritten() {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    let damaged = [PENDING.as_bytes(), b"\xe8"].concat();
    scratch.save("T1.md", &damaged);
    assert!(scratch.set().await.problem(&*scratch.task("T1").await).is_some());
    assert!(
        scratch
            .set_state("T1", TaskState::Done)
            .await
            .unwrap_err()
            .message
            .starts_with("T1.md:4: ")
    );
    assert_eq!(fs::read(scratch.path("T1.md")).unwrap(), damaged);
    scratch.save("T1.md", PENDING);
    assert_eq!(scratch.set().await.problems(), []);
}

#[tokio::test]
async fn the_set_that_is_kept_current_equals_one_read_afresh() {
    let scratch = Scratch::with(&[("T1.md", "x")]).await;
    let files = ["T1.md", "ready/T2.md", "done/T2.md", "plan.md"];
    let texts = [
        "x",
        "**Status:** done\nx",
        "**Depends on:** t02\nx",
        "**Depends on:** T1, T3\nx",
        "**Status:** ?\nx",
        "## T3: a\nx\n## T4: b\nx",
        "\n## T3: a\n**Status:** done\n## T4: b\nx",
    ];
    let report = |set: &TaskSet| crate::tasks::check::Report::new(set, |_| false).json();
    for step in 0..150u32 {
        let choice = super::super::files::digest(&step.to_le_bytes()) as usize;
        let file = files[choice % files.len()];
        match texts.get(choice / 8 % (texts.len() + 1)) {
            Some(text) => scratch.save(file, text),
            None => {
                _ = fs::rename(scratch.path(file), scratch.path(files[choice / 512 % files.len()]))
            }
        }
        assert_eq!(
            report(&*scratch.set().await),
            report(&crate::tasks::read(&scratch.path(""))),
            "step {step}"
        );
    }
}
