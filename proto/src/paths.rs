//! Finding a project, its state directory and its socket. Daemon and client share this, so that
//! they always agree.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::text::Language;
use crate::{Error, Result, dotenv, t};

pub const SETTINGS_FILE: &str = "kaos.toml";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    /// The top of the user's checkout.
    pub project: PathBuf,
    pub state: PathBuf,
    pub socket: PathBuf,
}

impl Paths {
    /// The paths of the project around `directory`, else `KAOS_PROJECT_PATH`, else the working
    /// directory.
    pub fn find(directory: Option<&Path>) -> Result<Self> {
        if let Some(start) = directory.map(Path::to_owned).or_else(|| variable(PROJECT_PATH)) {
            return Self::of(project_around(&start)?);
        }
        let here = project_around(Path::new("."))?;
        match path_setting(&here, &dotenv::read(&here)?, PROJECT_PATH) {
            Some(named) => Self::of(project_around(&named)?),
            None => Self::of(here),
        }
    }

    pub fn of(project: PathBuf) -> Result<Self> {
        let entries = dotenv::read(&project)?;
        let state = match path_setting(&project, &entries, "KAOS_STATE_DIR") {
            Some(state) => state,
            None => state_home()?.join("kaos").join(unique_name(&project)),
        };
        let socket = path_setting(&project, &entries, "KAOS_SOCKET");
        Ok(Self { socket: socket.unwrap_or_else(|| state.join("kaos.sock")), project, state })
    }

    /// The project's language, for a client. Faults in the settings are the daemon's to report.
    pub fn language(&self) -> Language {
        #[derive(serde::Deserialize)]
        struct Choice {
            language: Language,
        }
        let bytes = std::fs::read(self.project.join(SETTINGS_FILE)).unwrap_or_default();
        toml::from_str::<Choice>(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_or_else(|_| Language::from_locale(), |choice| choice.language)
    }
}

const PROJECT_PATH: &str = "KAOS_PROJECT_PATH";

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn path_setting(project: &Path, entries: &[dotenv::Entry], name: &str) -> Option<PathBuf> {
    let in_file = || entries.iter().rfind(|entry| entry.name == name && !entry.value.is_empty());
    let path = variable(name).or_else(|| in_file().map(|entry| PathBuf::from(&entry.value)))?;
    Some(resolve(project, &path))
}

/// A path from the settings: `~` is the home folder, and a relative one starts at the project.
pub fn resolve(project: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => project.join(path),
    }
}

/// The nearest repository at or above `start`; outside any, `start` itself.
fn project_around(start: &Path) -> Result<PathBuf> {
    let start = start.canonicalize().map_err(Error::at(start))?;
    let top = start.ancestors().find(|folder| folder.join(".git").exists());
    Ok(top.unwrap_or(&start).to_owned())
}

fn state_home() -> Result<PathBuf> {
    variable("XDG_STATE_HOME")
        .filter(|path| path.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")))
        .ok_or_else(|| Error::invalid(t!("config-no-home")))
}

/// `<name>-<hash of the path>`: safe in a path or a unit's name, and short, since a socket's
/// whole path may have only 108 bytes.
pub fn unique_name(project: &Path) -> String {
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    let name: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(24).collect();
    let hash = format!("{:x}", Sha256::digest(project.as_os_str().as_bytes()));
    format!("{name}-{hash:.10}")
}

/// The systemd slice that holds a project's runs. Each dash in it is a level of nesting.
pub fn run_slice(project: &Path) -> String {
    format!("kaos-runs-{}.slice", unique_name(project).replace('-', "_"))
}
