//! The `notify` command. It gets each event that needs a person as JSON on standard input, and
//! is started with no shell, so a task's text stays text.

use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use proto::Event;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{Events, Handle};

const TIMEOUT: Duration = Duration::from_secs(10);

pub async fn deliver(handle: Handle, mut events: Events) {
    while let Some(event) = events.next().await {
        let settings = handle.settings();
        let (true, Some((program, arguments))) =
            (event.needs_person, settings.notify.split_first())
        else {
            continue;
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&handle.services().paths.project);
        if let Err(cause) = run(command, &event).await {
            tracing::warn!("the notify command failed: {cause}");
            // A command that hangs must not hold up a daemon that is stopping.
            if handle.services().shutdown.is_cancelled() {
                return;
            }
        }
    }
}

async fn run(mut command: Command, event: &Event) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(event)?;
    line.push(b'\n');
    command
        .env_remove("NOTIFY_SOCKET")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .process_group(0);
    let mut child = command.spawn()?;
    let group = child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw);
    let ended = tokio::time::timeout(TIMEOUT, async {
        if let Some(mut input) = child.stdin.take() {
            // A command need not read its input.
            _ = input.write_all(&line).await;
        }
        child.wait().await
    });
    match ended.await {
        Ok(status) => status?
            .success()
            .then_some(())
            .ok_or_else(|| std::io::Error::other("its exit code was not 0")),
        Err(elapsed) => {
            group.map(|group| killpg(group, Signal::SIGKILL));
            child.wait().await?;
            Err(elapsed.into())
        }
    }
}
