//! The command line of `kaosd`.

mod check;
mod demo;
mod init;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use kaosd::config::{Loaded, Override, Source};
use kaosd::engine::{self, Options};
use kaosd::{daemon, service};
use proto::paths::Paths;
use proto::text::Language;
use proto::{Error, Result, t};

/// Turns a folder of markdown tasks into verified commits
///
/// Watches the project's TASKS folder, starts a coding agent on each ready task, checks the result,
/// lands what passed and writes a report. It runs in the foreground; kaosctl talks to it.
///
/// Ctrl-C ends the running agents and keeps their work. SIGTERM leaves them to the next daemon.
/// SIGHUP reloads the settings.
#[derive(Parser)]
#[command(name = "kaosd", version)]
#[command(
    after_long_help = "Exit status: 0 on success; 1 if --once leaves a task that failed, waits on a person or could still run, \
    or check finds a problem; 2 if the daemon could not start."
)]
pub struct Arguments {
    /// The project, or a folder inside it [default: the working directory]
    #[arg(short = 'C', long, global = true, value_name = "DIR")]
    directory: Option<PathBuf>,

    /// Exit when nothing more can run
    #[arg(long)]
    once: bool,

    /// Start only what `kaosctl run` names, until `kaosctl resume`
    #[arg(long)]
    paused: bool,

    /// The folder of task files, from the top of the project [default: TASKS]
    #[arg(long, global = true, value_name = "DIR")]
    tasks_dir: Option<String>,

    /// The time allowed for each agent run and each check [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,

    /// The board's port on 127.0.0.1 [default: a free one, remembered]
    #[arg(long)]
    port: Option<String>,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Read the tasks and list their problems, starting and writing nothing
    Check {
        /// Print the tasks and the problems as JSON
        #[arg(long)]
        json: bool,
    },
    /// Run the example tasks in a scratch repository, with a scripted agent
    Demo,
    /// What `kaosctl init` runs
    #[command(hide = true)]
    Init,
    /// What `kaosctl doctor` runs when there is no daemon to ask
    #[command(hide = true)]
    Doctor,
    /// Supervise one run
    #[command(hide = true)]
    Shim { dir: PathBuf },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Man { dir: PathBuf },
    /// Print a shell's completion script
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // The shim forks, so no runtime or thread may exist yet.
    if let Some(Command::Shim { dir }) = &arguments.command {
        return kaosd::supervise::shim::main(dir);
    }
    if arguments.command.is_none() {
        kaosd::heap::share_between_threads();
    }
    Language::from_locale().make_current();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let result = runtime.map_err(|cause| Error::host(cause.to_string())).and_then(|runtime| {
        let result = runtime.block_on(arguments.run());
        // A push that hangs is not waited for.
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(all_well) => ExitCode::from(u8::from(!all_well)),
        Err(error) => {
            let hint = error.hint.as_ref().map(|hint| format!("\n  {hint}")).unwrap_or_default();
            _ = writeln!(
                std::io::stderr(),
                "kaosd: {}",
                kaosd::text::plain(&format!("{error}{hint}"))
            );
            ExitCode::from(2)
        }
    }
}

impl Arguments {
    async fn run(self) -> Result<bool> {
        match &self.command {
            None => {
                let paths = self.paths()?;
                let settings = self.settings(&paths.project)?;
                self.refuse_inner_tasks(&paths, &settings.1)?;
                service::init_logging();
                daemon::run(
                    paths,
                    settings,
                    Options { once: self.once, paused: self.paused, observe: false },
                )
                .await
            }
            Some(Command::Check { json }) => {
                // A folder of tasks can be checked wherever it lies.
                let project = self
                    .inner_tasks()
                    .map_or_else(|| self.paths().map(|paths| paths.project), Ok)?;
                let paths = self.paths().ok().filter(|paths| paths.project == project);
                check::run(paths, &self.settings(&project)?.1.settings, *json).await
            }
            Some(Command::Demo) => {
                service::init_logging();
                demo::run().await
            }
            Some(Command::Init) => {
                let project = self.paths()?.project;
                print_json(
                    &self
                        .settings(&project)
                        .and_then(|(_, loaded)| init::run(&project, &loaded.settings)),
                )
            }
            Some(Command::Doctor) => {
                let paths = self.paths()?;
                print_json(&match self.settings(&paths.project) {
                    Ok(settings) => daemon::doctor(paths, settings).await,
                    Err(fault) => Ok(vec![engine::settings_finding(Some(&fault.message))]),
                })
            }
            Some(Command::Man { dir }) => clap_mangen::generate_to(Self::command(), dir)
                .map(|()| true)
                .map_err(Error::at(dir)),
            Some(Command::Completions { shell }) => {
                clap_complete::generate(
                    *shell,
                    &mut Self::command(),
                    "kaosd",
                    &mut std::io::stdout(),
                );
                Ok(true)
            }
            Some(Command::Shim { .. }) => Ok(false),
        }
    }

    fn paths(&self) -> Result<Paths> {
        let paths = Paths::find(self.directory.as_deref())?;
        paths.language().make_current();
        Ok(paths)
    }

    fn settings(&self, project: &Path) -> Result<(Source, Loaded)> {
        let flags =
            [("tasks-dir", &self.tasks_dir), ("timeout", &self.timeout), ("port", &self.port)];
        let flags = flags.into_iter().filter_map(|(flag, value)| {
            let variable = format!("KAOS_{}", flag.to_uppercase().replace('-', "_"));
            Some(Override { variable, value: value.clone()?, origin: format!("--{flag}") })
        });
        let source = Source::new(project, flags.collect());
        let loaded = source.load()?;
        loaded.settings.language.make_current();
        Ok((source, loaded))
    }

    /// The folder that `-C` names, if it has a TASKS of its own.
    fn inner_tasks(&self) -> Option<PathBuf> {
        self.directory.as_ref()?.canonicalize().ok().filter(|folder| folder.join("TASKS").is_dir())
    }

    /// Serving other tasks than those that the user pointed at would be a bad surprise.
    fn refuse_inner_tasks(&self, paths: &Paths, loaded: &Loaded) -> Result<()> {
        let is_other = |folder: &PathBuf| {
            *folder != paths.project && folder.join("TASKS") != loaded.settings.tasks_dir
        };
        let Some(inner) = self.inner_tasks().filter(is_other) else { return Ok(()) };
        let tasks = inner
            .strip_prefix(&paths.project)
            .unwrap_or(&inner)
            .join("TASKS")
            .display()
            .to_string();
        let (folder, project) = (inner.display().to_string(), paths.project.display().to_string());
        Err(Error::invalid(t!("engine-not-the-top", folder = folder, project = project))
            .hint(t!("engine-not-the-top-hint", tasks = tasks)))
    }
}

/// A reader that has gone away is no error.
fn print(text: &str) {
    _ = std::io::stdout().write_all(text.as_bytes());
}

/// For kaosctl, which shows the value or the error.
fn print_json(result: &Result<impl serde::Serialize>) -> Result<bool> {
    print(&serde_json::to_string(result).map_err(|cause| Error::host(cause.to_string()))?);
    Ok(result.is_ok())
}
