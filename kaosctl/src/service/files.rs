//! The text of the files that an instance needs. Paths and values stay text in them.

use std::collections::BTreeMap;
use std::path::Path;

use proto::paths::Paths;
use proto::variables::{fits, is_allowed};
use proto::{Error, Result, t};

const TEMPLATE: &str = include_str!("../../../systemd/kaos@.service");

/// What the daemon itself reads, beside what it passes on to runs.
const OF_THE_DAEMON: &str = "KAOS_CONTAINMENT KAOS_LOG KAOS_PORT KAOS_SOCKET KAOS_STATE_DIR
    KAOS_TASKS_DIR KAOS_TIMEOUT XDG_STATE_HOME CLAUDE_CONFIG_DIR CODEX_HOME";

/// What ends with the shell, or is systemd's to set.
const OF_THE_SESSION: &str = "COLORTERM LOGNAME TERM* TMPDIR USER";

/// The template, for programs that are not in `/usr/bin`.
pub fn unit(kaosd: &Path, kaosctl: &Path) -> Result<String> {
    let word = |path: &Path| {
        // systemd refuses a program with one of these in its path.
        let is_plain =
            |text: &&str| !text.contains(|c: char| c.is_control() || "\"'\\$".contains(c));
        let text = path.to_str().filter(is_plain).ok_or_else(|| unusable(path))?;
        Ok::<_, Error>(format!("\"{}\"", text.replace('%', "%%")))
    };
    let (kaosd, kaosctl) = (word(kaosd)?, word(kaosctl)?);
    let parts = TEMPLATE.split("/usr/bin/kaosd").map(|it| it.replace("/usr/bin/kaosctl", &kaosctl));
    Ok(parts.collect::<Vec<_>>().join(&kaosd))
}

/// An `EnvironmentFile=` under which the daemon behaves as it would in the user's shell.
pub fn variables(paths: &Paths, mut shell: BTreeMap<String, String>) -> Result<String> {
    let project = paths.project.to_str().ok_or_else(|| unusable(&paths.project))?;
    let path = lasting_path(&shell);
    let is_in = |list: &str, name: &str| list.split_whitespace().any(|pattern| fits(pattern, name));
    shell.retain(|name, _| {
        is_in(OF_THE_DAEMON, name) || is_allowed(name) && !is_in(OF_THE_SESSION, name)
    });
    shell.extend(path.map(|path| ("PATH".into(), path)));
    shell.insert("KAOS_PROJECT_PATH".into(), project.into());
    let mut text = format!("# {}\n", t!("service-file-heading"));
    for (name, value) in shell {
        let escape = |value: String, c: char| value.replace(c, &format!("\\{c}"));
        text += &format!("{name}=\"{}\"\n", "\\\"$`".chars().fold(value, escape));
    }
    Ok(text)
}

/// Version managers put links in the runtime folder, which a reboot empties. An active virtualenv
/// is the shell's alone.
fn lasting_path(shell: &BTreeMap<String, String>) -> Option<String> {
    let is_in = |name, entry: &Path| {
        shell.get(name).is_some_and(|folder| !folder.is_empty() && entry.starts_with(folder))
    };
    let entries = std::env::split_paths(shell.get("PATH")?)
        .filter(|entry| entry.is_absolute() && !is_in("VIRTUAL_ENV", entry))
        .map(|entry| match is_in("XDG_RUNTIME_DIR", &entry) {
            true => entry.canonicalize().unwrap_or(entry),
            false => entry,
        });
    std::env::join_paths(entries).ok()?.into_string().ok()
}

fn unusable(path: &Path) -> Error {
    Error::invalid(t!("service-unusable-path", path = path.display().to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_service_gets_the_shell_s_tools_but_not_its_secrets_or_its_terminal() {
        let shell = [
            ("ANTHROPIC_API_KEY", "secret"),
            ("CARGO_HOME", "/c"),
            ("KAOS_STATE_DIR", "/s"),
            ("PATH", "/venv/bin:.:/tools:/usr/bin"),
            ("TERM", "xterm"),
            ("VIRTUAL_ENV", "/venv"),
        ];
        let shell = shell.map(|(name, value)| (name.into(), value.into())).into();
        let paths =
            Paths { project: r#"/a "b" $c\"#.into(), state: "/s".into(), socket: "".into() };
        let text = variables(&paths, shell).unwrap();
        let expected = [
            r#"CARGO_HOME="/c""#,
            r#"KAOS_PROJECT_PATH="/a \"b\" \$c\\""#,
            r#"KAOS_STATE_DIR="/s""#,
            r#"PATH="/tools:/usr/bin""#,
        ];
        assert_eq!(text.lines().skip(1).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_program_s_path_is_one_word_of_the_unit_or_refused() {
        let text = unit("/my 100%/kaosd".as_ref(), "/my 100%/kaosctl".as_ref()).unwrap();
        assert!(text.contains("\nExecStart=\"/my 100%%/kaosd\"\n") && !text.contains("/usr/bin"));
        assert!(unit("/a\nExecStartPre=/b/kaosd".as_ref(), "/kaosctl".as_ref()).is_err());
    }
}
