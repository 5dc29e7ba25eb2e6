//! The `notify` command. It gets each event that needs a person as JSON on standard input, and
//! is started with no shell, so a task's text stays text.

use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use proto::{Event, t};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedSender;

use super::steps::News;
use super::{Events, Handle};

const TIMEOUT: Duration = Duration::from_secs(10);

pub async fn deliver(handle: Handle, mut events: Events, post: UnboundedSender<News>) {
    while let Some(event) = events.next().await {
        let settings = handle.settings();
        let (true, Some((program, arguments))) =
            (event.needs_person, settings.notify.split_first())
        else {
            continue;
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&handle.services().paths.project);
        let failure = run(command, &event).await.err();
        let warning = failure.map(|cause| t!("engine-notify-failed", cause = cause.to_string()));
        // A command that hangs must not hold up a daemon that is stopping.
        if let Some(warning) = &warning
            && handle.services().shutdown.is_cancelled()
        {
            return tracing::warn!("{warning}");
        }
        _ = post.send(News::Notified(warning));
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
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(status) => Err(std::io::Error::other(status?.to_string())),
        Err(_) => {
            group.map(|group| killpg(group, Signal::SIGKILL));
            child.wait().await?;
            Err(std::io::Error::other(t!("engine-notify-hung", seconds = TIMEOUT.as_secs())))
        }
    }
}
