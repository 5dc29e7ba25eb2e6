//! Joining the user's terminal to an agent's: its output is copied here, and keys and sizes there.

mod detach;
mod screen;

use std::io::Read;
use std::time::Duration;

pub use detach::DetachKey;
use jsonrpsee::core::client::{Subscription, SubscriptionKind};
use jsonrpsee::types::SubscriptionId;
use proto::api::ApiClient;
use proto::text::shell_word;
use proto::transport::Client;
use proto::{Bytes, ErrorKind, TaskView, TerminalItem, t};
use screen::Screen;
pub use screen::size;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome, Result};
use crate::follow::Follower;
use crate::ui;

/// An agent that takes no keys for this long must not keep the detach key from being read.
const KEYS_TAKEN: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Keys {
    /// Leave the terminal, with the agent still in it, on Ctrl and this key
    #[arg(long, value_name = "KEY", default_value = "]")]
    detach_key: DetachKey,
}

enum Parting {
    Detached,
    /// The agent left the terminal, or the task ended without one.
    Ended,
    Signalled,
}

/// Shows the task's terminal, once it has one; when the agent leaves, follows the task to its end.
pub async fn attach(context: &Context, client: Client, task: &TaskView, keys: &Keys) -> Outcome {
    let id = task.reference();
    let mut keyboard = None;
    let session = context.across_restarts(client, async |client| {
        let Some(output) = await_terminal(client, id).await? else { return Ok(Parting::Ended) };
        if context.json {
            return print_items(output).await;
        }
        let attached = t!("cli-attached", id = id, key = keys.detach_key.to_string());
        ui::note(&attached);
        let _screen = Screen::take(&attached)?;
        relay(client, output, keyboard.get_or_insert_with(read_keyboard), keys.detach_key).await
    });
    let parting = tokio::select! {
        parting = session => parting?,
        caught = ending_signal() => caught.map(|()| Parting::Signalled)?,
    };
    match parting {
        Parting::Ended => tokio::select! {
            outcome = async { Follower::new(context).await?.task(task).await } => outcome,
            // Once caught, these signals no longer end the process by themselves.
            _ = termination() => Ok(Exit::Interrupted),
        },
        Parting::Detached | Parting::Signalled => {
            ui::note(&t!("cli-detached", id = shell_word(id)));
            Ok(if let Parting::Detached = parting { Exit::Success } else { Exit::Interrupted })
        }
    }
}

async fn ending_signal() -> std::io::Result<()> {
    tokio::select! {
        caught = tokio::signal::ctrl_c() => caught,
        caught = termination() => caught,
    }
}

async fn termination() -> std::io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let (mut hangup, mut quit) = (signal(SignalKind::hangup())?, signal(SignalKind::quit())?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
        _ = quit.recv() => Ok(()),
    }
}

/// The task's terminal, if its agent is in one now.
pub async fn open(client: &Client, id: &str) -> Result<Option<Subscription<TerminalItem>>> {
    match client.terminal(id.to_owned()).await.map_err(Failure::from) {
        Err(failure) if failure.is(ErrorKind::Refused) => Ok(None),
        other => other.map(Some),
    }
}

/// `None` if the task comes to rest without one.
async fn await_terminal(client: &Client, id: &str) -> Result<Option<Subscription<TerminalItem>>> {
    let mut changes = client.changes().await?;
    let mut settled = std::pin::pin!(client.wait(Some(id.to_owned())));
    loop {
        if let Some(output) = open(client, id).await? {
            return Ok(Some(output));
        }
        tokio::select! {
            tasks = &mut settled => return Ok(tasks.map(|_| None)?),
            change = changes.next() => { change.ok_or_else(Failure::lost)??; }
        }
    }
}

async fn print_items(mut output: Subscription<TerminalItem>) -> Result<Parting> {
    loop {
        let item = output.next().await.ok_or_else(Failure::lost)??;
        ui::print_json(&item)?;
        if item == TerminalItem::End {
            return Ok(Parting::Ended);
        }
    }
}

/// A thread of its own, which nothing waits for: a read from a terminal cannot be cancelled.
fn read_keyboard() -> mpsc::Receiver<Vec<u8>> {
    let (sender, keys) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(read @ 1..) = std::io::stdin().read(&mut buffer)
            && sender.blocking_send(buffer[..read].to_vec()).is_ok()
        {}
    });
    keys
}

async fn relay(
    client: &Client,
    mut output: Subscription<TerminalItem>,
    keyboard: &mut mpsc::Receiver<Vec<u8>>,
    detach_key: DetachKey,
) -> Result<Parting> {
    let SubscriptionKind::Subscription(SubscriptionId::Str(name)) = output.kind() else {
        return Err(Failure::lost());
    };
    let name = name.to_string();
    // A failure to send means that the terminal or the daemon has gone, which its output tells.
    let keys = async {
        while let Some(keys) = keyboard.recv().await {
            let before = detach_key.before(&keys);
            let sent = client.input(name.clone(), Bytes(before.unwrap_or(&keys).to_vec()));
            _ = tokio::time::timeout(KEYS_TAKEN, sent).await;
            if before.is_some() {
                return Parting::Detached;
            }
        }
        std::future::pending().await
    };
    let mut resized = signal(SignalKind::window_change())?;
    let sizes = async {
        loop {
            if let Some((rows, columns)) = size() {
                _ = client.resize(name.clone(), rows, columns).await;
            }
            resized.recv().await;
        }
    };
    let screen = async {
        while let TerminalItem::Output { data } =
            output.next().await.ok_or_else(Failure::lost)??
        {
            ui::print_raw(&data.0)?;
        }
        Ok(Parting::Ended)
    };
    tokio::select! {
        biased;
        never = sizes => never,
        parting = keys => Ok(parting),
        parting = screen => parting,
    }
}
