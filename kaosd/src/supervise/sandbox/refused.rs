//! Recognising in a job's output that the sandbox refused a write.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use proto::paths::Paths;
use proto::t;
use regex::Regex;

use super::places;
use crate::supervise::{Variables, environment};

/// Cargo and rustup name the path some lines above the cause.
const LINES_ABOVE: usize = 6;

static PATH: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"['"`‘](/[^'"`’\n]+)['"`’]|(?:^|[\s=(])(/[^\s:'"`,;)]+)"#).ok());

static MAKES_FOLDER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)mkdir|makedirs|creat\w* (\w+ ){0,2}(dir|folder)").ok());

#[derive(Debug, Clone, PartialEq)]
pub struct RefusedWrite {
    path: PathBuf,
    is_folder: bool,
}

impl RefusedWrite {
    /// The line of `kaos.toml` that would allow it.
    pub fn line(&self) -> String {
        self.line_in(&std::env::home_dir().unwrap_or_default())
    }

    /// What to say instead of advising that line, where adding it would do harm.
    pub fn caution(&self, paths: &Paths) -> Option<String> {
        self.caution_in(&environment::of_daemon(), paths)
    }

    fn line_in(&self, home: &Path) -> String {
        let folder = folder_to_open(&self.path, home);
        format!("writable = [{}]", toml::Value::from(folder.to_string_lossy().as_ref()))
    }

    fn caution_in(&self, env: &Variables, paths: &Paths) -> Option<String> {
        let home = places::home(env).unwrap_or_default();
        let (path, line) = (self.path.to_string_lossy().into_owned(), self.line_in(&home));
        let lies_in = |place: &PathBuf| self.path.starts_with(place);
        let folder = folder_to_open(&self.path, &home);
        let opens_itself = home.join(folder.strip_prefix("~").unwrap_or(&folder)) == self.path;
        // Where the home folder is the repository, every tool of the user's lies in the checkout.
        if lies_in(&paths.state) || lies_in(&paths.project) && !home.starts_with(&paths.project) {
            Some(t!("supervise-refused-project", path = path))
        } else if opens_itself && !self.is_folder && !self.path.exists() {
            // It would be made as a folder, and a folder named `~/.gitconfig` breaks all git.
            Some(t!("supervise-refused-new-file", path = path, line = line))
        } else if places::credentials(env).iter().any(lies_in) {
            Some(t!("supervise-refused-credentials", path = path, line = line))
        } else {
            None
        }
    }
}

/// The last write that `output` shows as refused.
pub fn refused_write(output: &str) -> Option<RefusedWrite> {
    let is_refusal = |line: &str| line.contains("ead-only file system") || line.contains("EROFS");
    let from_refusal = output.lines().rev().skip_while(|line| !is_refusal(line));
    let lines: Vec<_> = from_refusal.take(LINES_ABOVE).collect();
    let last_path = |line: &str| {
        let found = PATH.as_ref()?.captures_iter(line).last()?;
        // A line may open with the program that complains, as in `/bin/sh: 1: cannot create x`.
        let path = found.get(1).or(found.get(2)).filter(|path| path.start() > 0)?;
        Some(PathBuf::from(path.as_str()))
    };
    let makes_folder = MAKES_FOLDER.as_ref()?;
    let is_folder = lines.iter().any(|line| makes_folder.is_match(line));
    Some(RefusedWrite { path: lines.into_iter().find_map(last_path)?, is_folder })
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
        let folder = folder_to_open(&refused_write(output)?.path, Path::new("/home/me"));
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
        let line = refused_write("open /srv/data/x: read-only file system").unwrap().line();
        assert_eq!(line, r#"writable = ["/srv/data"]"#);
    }

    #[test]
    fn a_line_that_would_do_harm_is_not_plainly_advised() {
        let env = Variables::from([("HOME".into(), "/absent".into())]);
        let paths =
            Paths { project: "/src/app".into(), state: "/state".into(), socket: "/s".into() };
        let caution = |what: &str| {
            let refused = refused_write(&format!("{what}: Read-only file system")).unwrap();
            refused.caution_in(&env, &paths)
        };
        for what in ["open /src/app/README", "mkdir /state/slots/other"] {
            assert!(!caution(what).unwrap().contains("writable"), "{what}");
        }
        for what in
            ["open /absent/.ssh/known_hosts", "could not lock config file /absent/.gitconfig"]
        {
            assert!(caution(what).unwrap().contains("writable"), "{what}");
        }
        for what in
            ["cannot create directory '/absent/.tool'", "open /absent/.tool/a", "open /src/apple/a"]
        {
            assert_eq!(caution(what), None, "{what}");
        }
    }
}
