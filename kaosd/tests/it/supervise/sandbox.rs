//! What a sandboxed job can reach. Every file and socket here is the test's own.

use std::os::unix::net::UnixListener;

use kaosd::supervise::refused_write;

use super::*;

/// Those of `paths` for which the shell command succeeds, with the path in `$p`.
async fn those_that(bench: &Bench, command: &str, paths: &str) -> String {
    let script = format!(
        "cd $ROOT; for p in {paths}; do if ({command}) >/dev/null 2>&1; then echo $p; fi; done"
    );
    bench.sh(&script).await.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn only_the_slot_the_temporary_folder_and_caches_are_writable() {
    let Some(mut bench) = Bench::sandboxed().await else { return };
    let open = "state/slots/one/file home/.cache/file in-temporary";
    let closed = "project/file project/.git/refs/heads/main home/Documents/letter home/.bashrc \
        home/.cargo/bin/cargo state/slots/two/file state/daemon.json";
    let all = format!("{open} {closed}");
    all.split(' ').for_each(|name| bench.write(name, "mine"));
    assert_eq!(those_that(&bench, "echo >$p || rm $p || mv $p $p.old", &all).await, open);
    assert_eq!(those_that(&bench, "mv $p $p.old", "project home state").await, "");
    for name in closed.split(' ') {
        assert_eq!(fs::read_to_string(bench.path(name)).unwrap(), "mine");
    }

    bench.settings.sandbox = Sandbox::Off;
    assert_eq!(those_that(&bench, "echo >$p", &all).await, all);
}

#[tokio::test]
async fn credentials_and_other_slots_are_hidden_until_the_settings_name_them() {
    let Some(mut bench) = Bench::sandboxed().await else { return };
    let all = "project/file home/.gitconfig home/.ssh/id_ed25519 home/.aws/credentials \
        home/.netrc home/.config/kaos/env home/.config/gh/hosts.yml state/slots/two/file \
        home/.local/state/kaos/other/file dotfiles/gnupg/key";
    all.split(' ').for_each(|name| bench.write(name, "secret"));
    std::os::unix::fs::symlink(bench.path("dotfiles/gnupg"), bench.path("home/.gnupg")).unwrap();
    assert_eq!(those_that(&bench, "grep secret $p", all).await, "project/file home/.gitconfig");

    bench.settings.readable = vec![bench.path("home/.aws")];
    let keys = "home/.ssh/id_ed25519 home/.aws/credentials";
    assert_eq!(those_that(&bench, "grep secret $p", keys).await, "home/.aws/credentials");
    assert_eq!(those_that(&bench, "echo >$p", keys).await, "");
}

#[tokio::test]
async fn the_control_socket_the_service_manager_and_other_processes_are_out_of_sight() {
    let with_runtime = |root: &Path, variables: &mut Variables| {
        fs::create_dir(root.join("runtime")).unwrap();
        variables.insert("XDG_RUNTIME_DIR".into(), root.join("runtime").into());
    };
    let level = Containment::Subreaper;
    let bench = Bench::with(level, Sandbox::Required, KAOSD.as_ref(), with_runtime).await;
    let Some(bench) = bench else { return };
    let sockets = ["state/kaos.sock", "runtime/bus", "project/app.sock"];
    let _bound = sockets.map(|name| UnixListener::bind(bench.path(name)).unwrap());
    assert_eq!(those_that(&bench, "test -S $p", &sockets.join(" ")).await, "project/app.sock");
    assert_eq!(those_that(&bench, "test -e /proc/$p", &std::process::id().to_string()).await, "");
}

#[tokio::test]
async fn the_line_that_a_refused_write_suggests_allows_it() {
    let Some(mut bench) = Bench::sandboxed().await else { return };
    bench.write("home/my data/old", "");
    let script = "touch \"$HOME/my data/new\"";
    let (outcome, output) = bench.run(bench.job(script)).await;
    assert_eq!(outcome.ending, Ending::Exited(1));
    let advised: Settings = toml::from_str(&refused_write(&output).unwrap().line()).unwrap();
    assert_eq!(advised.writable, [bench.path("home/my data")]);
    bench.settings.writable = advised.writable;
    bench.sh(script).await;
}

#[tokio::test]
async fn without_bubblewrap_jobs_run_with_a_warning_unless_it_is_required() {
    let no_programs = |root: &Path, variables: &mut Variables| {
        variables.insert("PATH".into(), root.into());
    };
    let bench = Bench::with(Containment::Subreaper, Sandbox::Off, KAOSD.as_ref(), no_programs);
    let mut bench = bench.await.unwrap();
    let job = Job::new(vec!["/bin/sh".into()], bench.slot(), LONG);
    bench.settings.sandbox = Sandbox::Auto;
    assert!(bench.supervisor.warnings(&bench.settings)[0].starts_with("no sandbox"));
    assert_eq!(bench.run(job.clone()).await.0.ending, Ending::Exited(0));
    bench.settings.sandbox = Sandbox::Required;
    assert!(bench.supervisor.start(bench.new_dir(), job, &bench.settings).await.is_err());
}
