//! What every command is given: the project, the way to its daemon, and the form of the output.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use proto::paths::Paths;
use proto::text::{Language, shell_word};
use proto::transport::{self, Client};
use proto::{Error, ErrorKind, TaskView, t};
use serde::Serialize;
use tokio::net::UnixStream;

use crate::exit::{Exit, Outcome, Result};
use crate::ui::{self, Page};

const PATIENCE: Duration = Duration::from_secs(60);
pub const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
const RETRY: Duration = Duration::from_millis(100);

pub struct Context {
    /// An error only matters to the commands that need the project.
    paths: proto::Result<Paths>,
    pub json: bool,
}

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

impl Context {
    pub fn new(directory: Option<&Path>, json: bool) -> Self {
        Language::from_locale().make_current();
        let paths = Paths::find(directory).inspect(|paths| paths.language().make_current());
        Self { paths, json }
    }

    pub fn paths(&self) -> Result<&Paths> {
        Ok(self.paths.as_ref().map_err(Clone::clone)?)
    }

    /// Fails with [`ErrorKind::Unavailable`] where no daemon runs.
    pub async fn connect(&self) -> Result<Client> {
        Ok(transport::client(self.socket().await?, PATIENCE))
    }

    /// For calls that may take as long as a run does.
    pub async fn connect_patiently(&self) -> Result<Client> {
        Ok(transport::client(self.socket().await?, FOREVER))
    }

    pub async fn socket(&self) -> Result<UnixStream> {
        let paths = self.paths()?;
        Ok(transport::connect(&paths.socket).await.map_err(|cause| match cause.kind() {
            _ if proto::mailbox::Mailbox::of_this_run().is_some() => {
                Error::new(ErrorKind::Forbidden, t!("rpc-inside-run"))
                    .hint(t!("rpc-inside-run-hint"))
            }
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => no_daemon(&paths.project),
            _ => Error::at(&paths.socket)(cause),
        })?)
    }

    /// Runs `attempt`, and again on a new connection each time that the daemon restarts under it.
    pub async fn across_restarts<T>(
        &self,
        mut client: Client,
        mut attempt: impl AsyncFnMut(&Client) -> Result<T>,
    ) -> Result<T> {
        loop {
            match attempt(&client).await {
                Err(failure) if failure.is(ErrorKind::Unavailable) => {
                    client = self.reconnect().await?;
                }
                other => return other,
            }
        }
    }

    async fn reconnect(&self) -> Result<Client> {
        let (lost, mut told) = (Instant::now(), false);
        loop {
            tokio::time::sleep(RETRY).await;
            match self.connect_patiently().await {
                Err(failure) if failure.is(ErrorKind::Unavailable) && lost.elapsed() < PATIENCE => {
                    if !std::mem::replace(&mut told, true) {
                        ui::note(&t!("cli-reconnecting", seconds = PATIENCE.as_secs()));
                    }
                }
                other => return other,
            }
        }
    }

    /// Prints `value` as JSON, or the page that `render` makes of it.
    pub fn show<T: Serialize>(&self, value: &T, render: impl FnOnce(&mut Page, &T)) -> Outcome {
        if self.json {
            ui::print_json(value)?;
        } else {
            let mut page = Page::for_stdout();
            render(&mut page, value);
            page.print()?;
        }
        Ok(Exit::Success)
    }

    /// Where a task stands, after a command that acted on it.
    pub fn show_task(&self, task: &TaskView) -> Outcome {
        self.show(task, ui::task::standing)
    }
}

fn no_daemon(project: &Path) -> Error {
    let project = project.to_string_lossy();
    let start = format!("kaosd -C {}", shell_word(&project));
    Error::new(ErrorKind::Unavailable, t!("cli-no-daemon", project = &*project))
        .hint(t!("cli-no-daemon-hint", command = start))
}
