use std::io;
use std::os::fd::{AsFd, OwnedFd};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use proto::api::ApiClient;
use proto::{t, transport};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use tokio::net::UnixStream;

use crate::context::{Context, FOREVER};
use crate::exit::Outcome;
use crate::ui::style;

/// End the runs and the daemon, and return when it has gone
///
/// The agents' work is kept and no attempt is spent: the next daemon goes on from there.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> Outcome {
    let socket = context.socket().await?;
    let process = process_behind(&socket)?;
    let client = transport::client(socket, FOREVER);
    let daemon = client.stop().await?;
    match process {
        Some(process) => {
            let exit = PollFd::new(process.as_fd(), PollFlags::POLLIN);
            poll(&mut [exit], PollTimeout::NONE).map_err(io::Error::from)?;
        }
        None => _ = client.on_disconnect().await,
    }
    context.show(&daemon, |page, _| page.text(0, style::PLAIN, &t!("cli-stopped")))
}

/// A descriptor that is readable once the daemon has exited; `None` from another PID namespace.
fn process_behind(socket: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let pid = socket.peer_cred()?.pid().and_then(Pid::from_raw);
    Ok(pid.and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok()))
}
