use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use proto::TaskState::*;

use super::*;

#[tokio::test]
async fn an_edit_keeps_the_encoding_the_mode_and_the_link() {
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    };
    for order in [None, Some(u16::to_le_bytes as fn(_) -> _), Some(u16::to_be_bytes)] {
        let encode = |text: &str| order.map_or(text.into(), |order| utf16(text, order));
        let text = "\u{feff}# T1: Ж 🙂\r\n**Status:** pending  \r\nx";
        let scratch = Scratch::with(&[("../real.md", ""), (".keep", "")]).await;
        scratch.save("../real.md", encode(text));
        fs::set_permissions(scratch.path("../real.md"), fs::Permissions::from_mode(0o440)).unwrap();
        symlink("../real.md", scratch.path("T1.md")).unwrap();
        assert_eq!(scratch.set_state("T1", Done).await.unwrap().unwrap().state, Done);
        assert_eq!(
            fs::read(scratch.path("../real.md")).unwrap(),
            encode(&text.replace("pending", "done"))
        );
        assert!(scratch.path("T1.md").is_symlink());
        assert_eq!(scratch.path("T1.md").metadata().unwrap().permissions().mode() & 0o777, 0o440);
        assert_eq!(fs::read_dir(scratch.path("..")).unwrap().count(), 2);
    }
}

#[tokio::test]
async fn a_file_moves_through_the_folders_in_use_and_is_published_once() {
    let scratch = Scratch::with(&[("todo/T1.md", "x"), ("completed/T0.md", "x")]).await;
    for (state, file) in
        [(Running, "active/T1.md"), (Done, "completed/T1.md"), (Pending, "todo/T1.md")]
    {
        assert_eq!(&*scratch.set_state("T1", state).await.unwrap().unwrap().file, file);
        let set = scratch.store.watch().borrow().clone();
        assert_eq!(listed(&set), format!("completed/T0.md done, {file} {}", state.as_str()));
        assert!(Arc::ptr_eq(&set, &scratch.set().await));
        assert_eq!(scratch.read(file), "x");
    }
}

#[tokio::test]
async fn a_move_overwrites_nothing() {
    let scratch = Scratch::with(&[
        ("ready/T1.md", "new"),
        ("done/T1.md", "old"),
        ("ready/T2.md", "x"),
        ("done/T2.md", "x"),
    ])
    .await;
    assert!(
        scratch
            .set_state("T1", Done)
            .await
            .unwrap_err()
            .message
            .contains("done/T1.md is in the way")
    );
    assert_eq!([scratch.read("ready/T1.md"), scratch.read("done/T1.md")], ["new", "old"]);
    // A `git stash` leaves such a copy.
    assert_eq!(&*scratch.set_state("T2", Pending).await.unwrap().unwrap().file, "ready/T2.md");
    assert_eq!(scratch.displaced(), ["x"]);
}

#[tokio::test]
async fn a_task_that_is_gone_is_not_brought_back() {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    let (key, path) = (scratch.task("T1").await.key.clone(), scratch.path("T1.md"));
    let edit = move |_: &Task| fs::remove_file(&path).map(|()| vec![Edit::state(Done)]).unwrap();
    assert_eq!(scratch.store.edit(&key, edit).await.unwrap(), None);
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 0);
    assert_eq!(scratch.store.text(&key).await.unwrap_err().kind, proto::ErrorKind::NotFound);
}

#[tokio::test]
async fn an_edit_is_decided_again_on_a_save_that_gets_in_between() {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    let path = scratch.path("T1.md");
    let decide = move |task: &Task| {
        if task.state == Pending {
            fs::write(&path, "**Status:** review\n\nChanged.\n").unwrap();
        }
        vec![Edit::state(if task.state == Pending { Running } else { Done })]
    };
    scratch.store.edit(&scratch.task("T1").await.key, decide).await.unwrap();
    assert_eq!(scratch.read("T1.md"), "**Status:** done\n\nChanged.\n");
}

#[tokio::test]
async fn a_save_into_the_displaced_file_is_put_back_or_kept() {
    let scratch = Scratch::with(&[("ready/T1.md", PENDING), ("T2.md", PENDING)]).await;
    let open = |file| fs::OpenOptions::new().append(true).open(scratch.path(file)).unwrap();
    let editors = [open("ready/T1.md"), open("T2.md")];
    for (name, state) in [("T1", Running), ("T1", Done), ("T2", Done)] {
        scratch.set_state(name, state).await.unwrap();
    }
    scratch.save("T2.md", "Newer.\n");
    editors.into_iter().for_each(|mut editor| editor.write_all(b"More.\n").unwrap());
    scratch.store.sync().await;
    assert_eq!(scratch.read("done/T1.md"), format!("{PENDING}More.\n"));
    assert_eq!(scratch.read("T2.md"), "Newer.\n");
    assert_eq!(scratch.displaced(), [format!("{PENDING}More.\n")]);
}

#[tokio::test]
async fn what_a_dead_daemon_had_in_hand_is_kept() {
    let scratch = Scratch::with(&[("T1.md", PENDING), (".kaos-abc.swap", "a save")]).await;
    assert_eq!(scratch.displaced(), ["a save"]);
    assert!(!scratch.path(".kaos-abc.swap").exists());
}

/// Saves 300 versions while the status is edited without pause. Each must be there afterwards.
async fn race(save: fn(&std::path::Path, String)) {
    let scratch = Scratch::with(&[("T1.md", PENDING)]).await;
    let (store, key) = (scratch.store.clone(), scratch.task("T1").await.key.clone());
    let over = Arc::new(AtomicBool::new(false));
    let stop = over.clone();
    let editor = tokio::spawn(async move {
        let flip =
            |task: &Task| vec![Edit::state(if task.state == Running { Done } else { Running })];
        while !stop.load(Relaxed) {
            store.edit(&key, flip).await.unwrap().unwrap();
        }
    });
    for version in 0..300 {
        let line = format!("Version {version}.\n");
        save(&scratch.path("T1.md"), format!("{PENDING}{line}"));
        // Not a wait for anything: it spreads the saves over the steps of an edit.
        std::thread::sleep(Duration::from_micros(version * 37 % 3000));
        scratch.store.sync().await;
        let _no_edit = scratch.store.folder.lock().unwrap();
        assert!(scratch.read("T1.md").ends_with(&line), "{line} was lost");
    }
    over.store(true, Relaxed);
    editor.await.unwrap();
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_save_by_rename_is_lost() {
    race(|path, text| {
        fs::write(path.with_extension("tmp"), text).unwrap();
        fs::rename(path.with_extension("tmp"), path).unwrap();
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn no_save_in_place_is_lost() {
    race(|path, text| fs::write(path, text).unwrap()).await;
}

#[tokio::test]
async fn a_checklist_item_points_to_the_documents_beside_it() {
    let files = [
        ("001/tasks.md", "- [ ] T001 a"),
        ("001/spec.md", ""),
        ("001/contracts/api.yml", ""),
        ("../.git/HEAD", ""),
    ];
    let scratch = Scratch::with(&files).await;
    let text = scratch.store.text(&scratch.task("T001").await.key).await.unwrap().markdown;
    assert!(text.contains("TASKS/001/contracts/, TASKS/001/spec.md."), "{text}");
}
