//! Recognising in a job's output that the sandbox refused a write.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// Cargo and rustup name the path some lines above the cause.
const LINES_ABOVE: usize = 6;

static PATH: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"['"`‘](/[^'"`’\n]+)['"`’]|(?:^|[\s=(])(/[^\s:'"`,;)]+)"#).ok());

/// The line of `kaos.toml` that would allow the last write that `output` shows as refused.
pub fn refused_write(output: &str) -> Option<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let folder = folder_to_open(&refused_path(output)?, &home);
    Some(format!("writable = [{}]", toml::Value::from(folder.to_string_lossy().as_ref())))
}

fn refused_path(output: &str) -> Option<PathBuf> {
    let is_refusal = |line: &str| line.contains("ead-only file system") || line.contains("EROFS");
    let mut from_refusal = output.lines().rev().skip_while(|line| !is_refusal(line));
    let last_path = |line: &str| {
        let found = PATH.as_ref()?.captures_iter(line).last()?;
        // A line may open with the program that complains, as in `/bin/sh: 1: cannot create x`.
        let path = found.get(1).or(found.get(2)).filter(|path| path.start() > 0)?;
        Some(PathBuf::from(path.as_str()))
    };
    from_refusal.by_ref().take(LINES_ABOVE).find_map(last_path)
}

/// A tool's whole folder in the home, since one refused file is rarely the last; elsewhere the
/// folder around the file.
fn folder_to_open(path: &Path, home: &Path) -> PathBuf {
    let in_home = path.strip_prefix(home).ok().filter(|_| home.parent().is_some());
    let Some(inside) = in_home else {
        return path.parent().filter(|it| it.parent().is_some()).unwrap_or(path).to_owned();
    };
    let depth = match inside.components().next().map(Component::as_os_str) {
        Some(first) if first == ".local" => 3,
        Some(first) if first == ".config" || first == ".cargo" || first == "go" => 2,
        Some(first) if first.as_encoded_bytes().starts_with(b".") => 1,
        _ => inside.components().count().saturating_sub(1).max(1),
    };
    Path::new("~").join(inside.components().take(depth).collect::<PathBuf>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(output: &str) -> Option<String> {
        let folder = folder_to_open(&refused_path(output)?, Path::new("/home/me"));
        Some(folder.to_str()?.to_owned())
    }

    #[test]
    fn each_tool_s_wording_gives_the_folder() {
        for (output, folder) in [
            ("/bin/sh: 1: cannot create /srv/data/x: Read-only file system", "/srv/data"),
            ("touch: cannot touch '/home/me/my notes/a': Read-only file system", "~/my notes"),
            ("mkdir /home/me/.config/tool/a/b: read-only file system", "~/.config/tool"),
            ("Error: EROFS: read-only file system, open '/home/me/.tool/a/b'", "~/.tool"),
            ("OSError: [Errno 30] Read-only file system: '/opt'", "/opt"),
            (
                "error: failed to open `/home/me/.cargo/bin/x`\n\nCaused by:\n  Read-only file system",
                "~/.cargo/bin",
            ),
        ] {
            assert_eq!(advice(output).as_deref(), Some(folder), "{output}");
        }
    }

    #[test]
    fn other_failures_give_no_advice() {
        assert_eq!(advice("cat: /etc/shadow: Permission denied"), None);
        assert_eq!(advice("/bin/sh: 1: cannot create x: Read-only file system"), None);
    }

    #[test]
    fn the_advice_is_a_line_of_settings() {
        let line = refused_write("open /srv/data/x: read-only file system");
        assert_eq!(line.as_deref(), Some(r#"writable = ["/srv/data"]"#));
    }
}
