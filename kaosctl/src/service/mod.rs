//! A project's instance of the user unit, and the calls to systemd that manage it.

mod files;

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use proto::paths::{Paths, unique_name};
use proto::{Error, Result, t};
use serde::Serialize;

const PACKAGED_UNIT: &str = "/usr/lib/systemd/user/kaos@.service";

pub struct Unit {
    name: String,
    paths: Paths,
    /// The instance's variables, where the unit looks for them.
    variables: PathBuf,
    /// The instance's own copy of the unit, for programs that are not the package's.
    copy: PathBuf,
}

#[derive(Serialize)]
pub struct Status {
    pub unit: String,
    pub installed: bool,
    pub enabled: bool,
    pub running: bool,
    /// systemd's word for it.
    pub state: String,
    /// The daemon's status line.
    pub summary: String,
    /// Whether the user's services run while the user is logged out.
    pub linger: bool,
}

impl Unit {
    /// Fails where the user has no service manager.
    pub fn of(paths: &Paths) -> Result<Self> {
        // The manager's idea of these folders counts, not this shell's.
        let environment = systemctl(&["show-environment"]).map_err(|error| {
            Error::host(t!("service-no-manager", cause = error.message))
                .hint(t!("service-no-manager-hint"))
        })?;
        let folder = |name| Some(PathBuf::from(value_of(name, &environment)?));
        let folder = |name| folder(name).filter(|path| path.is_absolute());
        let home = folder("HOME").or_else(std::env::home_dir);
        let home = home.ok_or_else(|| Error::invalid(t!("config-no-home")))?;
        let config = folder("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let instance = unique_name(&paths.project);
        let name = format!("kaos@{instance}.service");
        Ok(Self {
            variables: home.join(format!(".config/kaos/{instance}.env")),
            copy: config.join("systemd/user").join(&name),
            paths: paths.clone(),
            name,
        })
    }

    /// The file that the user keeps for all instances.
    pub fn own_variables(&self) -> PathBuf {
        self.variables.with_file_name("env")
    }

    pub fn install(&self) -> Result<()> {
        let kaosctl = std::env::current_exe().map_err(Error::at("kaosctl"))?;
        let kaosd = crate::kaosd::program()?;
        let shell = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        write(&self.variables, &files::variables(&self.paths, shell.collect())?)?;
        if kaosd == Path::new("/usr/bin/kaosd") && Path::new(PACKAGED_UNIT).exists() {
            remove(&self.copy)?;
        } else {
            write(&self.copy, &files::unit(&kaosd, &kaosctl)?)?;
        }
        // A link from an earlier installation may lead to the other file.
        systemctl(&["reenable", &self.name])?;
        // Where it is refused, the status gives the command for an administrator.
        let user = nix::unistd::getuid().to_string();
        _ = run("loginctl", &["--no-ask-password", "enable-linger", &user]);
        Ok(())
    }

    pub fn restart(&self) -> Result<()> {
        _ = systemctl(&["reset-failed", &self.name]);
        systemctl(&["restart", &self.name]).map(drop).map_err(|_| {
            // Or systemd would go on trying.
            _ = systemctl(&["stop", &self.name]);
            let journal = format!("journalctl --user -u {} -n 20", self.name);
            Error::host(t!("service-failed", unit = self.name.as_str()))
                .hint(t!("service-failed-hint", command = journal))
        })
    }

    pub fn uninstall(&self) -> Result<()> {
        if !self.variables.exists() && !self.copy.exists() {
            return Ok(());
        }
        systemctl(&["disable", "--now", &self.name])?;
        _ = systemctl(&["reset-failed", &self.name]);
        remove(&self.variables).and(remove(&self.copy))?;
        systemctl(&["daemon-reload"]).map(drop)
    }

    pub fn status(&self) -> Result<Status> {
        let wanted = "--property=ActiveState,UnitFileState,StatusText";
        let shown = systemctl(&["show", wanted, &self.name])?;
        let property = |name| value_of(name, &shown).unwrap_or_default();
        let user = nix::unistd::getuid().to_string();
        let linger = run("loginctl", &["show-user", "--property=Linger", &user]);
        Ok(Status {
            unit: self.name.clone(),
            installed: self.variables.exists(),
            enabled: property("UnitFileState") == "enabled",
            running: matches!(property("ActiveState"), "active" | "reloading"),
            state: property("ActiveState").into(),
            summary: property("StatusText").into(),
            linger: linger.is_ok_and(|shown| value_of("Linger", &shown) == Some("yes")),
        })
    }
}

fn value_of<'a>(name: &str, lines: &'a str) -> Option<&'a str> {
    lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    run("systemctl", &[&["--user"], arguments].concat())
}

fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).output().map_err(Error::at(program))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::host(format!("{program}: {}", complaint.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Whole or not at all, and for the user's eyes only: a proxy's address may hold a password.
fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(Error::at(path))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        other => other.map_err(Error::at(path)),
    }
}
