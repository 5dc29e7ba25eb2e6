//! What kaosctl does without a real daemon. The tests with one are in kaosd's `it`.
#![cfg(test)]

mod alone;
mod pages;
mod reference;

use std::process::{Command, Output};

/// kaosctl in a folder of its own, with no trace of the user's environment.
struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join(".git")).unwrap();
        Self(folder)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kaosctl"));
        command.args(args).current_dir(&self.0).env_clear().env("KAOS_STATE_DIR", "state");
        command.env("TZ", "UTC").env("COLUMNS", "80");
        command
    }

    fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    fn stdout(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "{output:?}");
        text(&output.stdout)
    }

    /// The commands that the help lists.
    fn commands(&self) -> Vec<String> {
        let help = self.stdout(&["-h"]);
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        (listed.take_while(|line| !line.is_empty()))
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next().map(str::to_owned))
            .filter(|name| name != "help")
            .collect()
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}
