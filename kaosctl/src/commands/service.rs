use proto::{Error, t};

use crate::context::Context;
use crate::exit::{Exit, Outcome, Result};
use crate::service::{Status, Unit};
use crate::ui::{self, Page, style};

/// Logins that a shell may hold. They are never copied to the disk unasked.
const SECRETS: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "OPENAI_API_KEY",
];

/// Run this project's daemon as a systemd user service
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set the service up, start it, and have it start at boot
    ///
    /// It gets this shell's PATH, locale, proxies and toolchain variables. Run this again when they
    /// change: runs go on through the restart. API keys are not copied; put them in
    /// ~/.config/kaos/env.
    Install {
        /// Leave starting it to the next boot, or to systemctl
        #[arg(long)]
        no_start: bool,
    },
    /// Stop the service and remove it. Tasks, logs and saved work stay
    Uninstall,
    /// Say whether the service is installed and running; exit with 3 if it is not running
    Status,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let unit = Unit::of(context.paths()?)?;
    match args.action {
        Action::Install { no_start } => install(&unit, !no_start, context).await?,
        Action::Uninstall => unit.uninstall()?,
        Action::Status => {}
    }
    let status = unit.status()?;
    context.show(&status, render)?;
    let is_down = matches!(args.action, Action::Status) && !status.running;
    Ok(if is_down { Exit::NoDaemon } else { Exit::Success })
}

async fn install(unit: &Unit, start: bool, context: &Context) -> Result<()> {
    let project = &context.paths()?.project;
    if !project.join(".git").exists() {
        let folder = project.display().to_string();
        return Err(Error::invalid(t!("service-no-repository", folder = folder)).into());
    }
    let before = unit.status()?;
    if start && !before.running && context.socket().await.is_ok() {
        let refusal = Error::refused(t!("service-other-daemon"));
        return Err(refusal.hint(t!("service-other-daemon-hint")).into());
    }
    unit.install()?;
    let own = std::fs::read_to_string(unit.own_variables()).unwrap_or_default();
    for name in SECRETS.into_iter().filter(|it| std::env::var_os(it).is_some() && !own.contains(it))
    {
        let file = unit.own_variables().display().to_string();
        ui::note(&t!("service-secret-left", name = name, file = file));
    }
    if start {
        unit.restart()?;
    }
    Ok(())
}

fn render(page: &mut Page, status: &Status) {
    let unit = status.unit.as_str();
    if !status.installed {
        page.text(0, style::PLAIN, &t!("service-not-installed"));
        return page.command(2, "kaosctl service install");
    }
    if status.running {
        page.text(0, style::GOOD, &t!("service-running", unit = unit));
        page.text(2, style::PLAIN, &status.summary);
    } else {
        let state = status.state.as_str();
        page.text(0, style::WARNING, &t!("service-not-running", unit = unit, state = state));
        page.command(2, &format!("systemctl --user start {unit}"));
    }
    page.command(2, &format!("journalctl --user -u {unit} -f"));
    if !status.enabled {
        page.text(0, style::WARNING, &t!("service-disabled"));
        page.command(2, &format!("systemctl --user enable {unit}"));
    }
    if !status.linger {
        page.text(0, style::WARNING, &t!("service-no-linger"));
        page.command(2, &format!("sudo loginctl enable-linger {}", nix::unistd::getuid()));
    }
}
