//! The `kaosd` program, for what needs the project's rules when no daemon runs.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use proto::{Error, t};
use serde::de::DeserializeOwned;

use crate::context::Context;
use crate::exit::Result;

/// The one beside this program, which is of the same version.
pub fn program() -> proto::Result<PathBuf> {
    let path = std::env::current_exe().map_err(Error::at("kaosctl"))?.with_file_name("kaosd");
    if !path.is_file() {
        let missing = t!("cli-no-kaosd", path = path.to_string_lossy());
        return Err(Error::host(missing).hint(t!("cli-no-kaosd-hint")));
    }
    Ok(path)
}

/// Runs one of its hidden commands, which print their result or their error as JSON.
pub fn ask<T: DeserializeOwned>(context: &Context, command: &str) -> Result<T> {
    let (program, project) = (program()?, &context.paths()?.project);
    let mut kaosd = Command::new(&program);
    kaosd.arg("-C").arg(project).arg(command).stdin(Stdio::null());
    let output = kaosd.output().map_err(Error::at(&program))?;
    let result: proto::Result<T> = serde_json::from_slice(&output.stdout).map_err(|_| {
        let said = String::from_utf8_lossy(&output.stderr);
        Error::host(format!("kaosd {command}: {}\n{}", output.status, said.trim()))
    })?;
    Ok(result?)
}
