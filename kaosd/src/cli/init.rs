//! What `kaosctl init` writes: settings, the state folders and a task template. Nothing that is
//! there already is touched.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use kaosd::config::{Check, Settings};
use kaosd::verify::detect;
use proto::paths::SETTINGS_FILE;
use proto::{Error, Initialized, Result, t};

const STATE_FOLDERS: [&str; 6] = ["backlog", "ready", "active", "review", "done", "failed"];

pub fn run(project: &Path, settings: &Settings) -> Result<Initialized> {
    let checks = if settings.checks.is_empty() {
        detect::suggested(project)
    } else {
        settings.checks.clone()
    };
    let mut result = Initialized {
        checks: checks.iter().map(|check| check.run.clone()).collect(),
        ..Default::default()
    };
    let mut note = |path: &Path, made: std::io::Result<()>| {
        let name = path.strip_prefix(project).unwrap_or(path).display().to_string();
        match made {
            Ok(()) => result.created.push(name),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => result.kept.push(name),
            Err(cause) => return Err(Error::at(path)(cause)),
        }
        Ok(())
    };
    let create = |path: &Path, text: String| fs::File::create_new(path)?.write_all(text.as_bytes());

    let path = project.join(SETTINGS_FILE);
    note(&path, create(&path, settings_text(&checks)))?;
    fs::create_dir_all(&settings.tasks_dir).map_err(Error::at(&settings.tasks_dir))?;
    for path in STATE_FOLDERS.map(|name| settings.tasks_dir.join(name).join("")) {
        note(&path, fs::create_dir(&path))?;
    }
    let path = settings.tasks_dir.join("TEMPLATE.md");
    note(&path, create(&path, t!("config-init-template") + "\n"))?;
    Ok(result)
}

fn settings_text(checks: &[Check]) -> String {
    let table = |name: &str, run: &str| {
        format!(
            "[[checks]]\nname = {}\nrun = {}\n",
            toml::Value::from(name),
            toml::Value::from(run)
        )
    };
    let checks = if checks.is_empty() {
        let example: String =
            table("test", "make test").lines().map(|line| format!("# {line}\n")).collect();
        format!("# {}\n{example}", t!("config-init-no-checks"))
    } else {
        let tables: Vec<_> = checks.iter().map(|check| table(&check.name, &check.run)).collect();
        format!("# {}\n{}", t!("config-init-checks"), tables.join("\n"))
    };
    format!(
        "# {}\n\
         # default_agent = \"claude\"\n\
         # max_parallel = 2\n\
         # timeout = \"30m\"\n\
         # attempts = 3\n\n\
         # {}\n\
         # [agents.claude]\n\
         # pass_env = [\"ANTHROPIC_API_KEY\"]\n\n\
         # [budget]\n\
         # task_usd = 10\n\
         # day_usd = 100\n\n\
         {checks}",
        t!("config-init-defaults"),
        t!("config-init-key"),
    )
}
