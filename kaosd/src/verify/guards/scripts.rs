//! The scripts and Makefiles that a command runs, directly or through one another.

use std::collections::BTreeSet;

use super::files::has_harness_name;
use crate::verify::detect::MAKEFILES;
use crate::verify::shell;
use crate::verify::tree::{Tree, join, split};

/// Programs whose first argument is a file to run.
const INTERPRETERS: [&str; 16] = [
    ".", "source", "include", "sh", "bash", "dash", "zsh", "python", "node", "tsx", "ts-node",
    "bun", "ruby", "perl", "php", "lua",
];

const NODE_MANAGERS: [&str; 6] = ["npm", "pnpm", "yarn", "bun", "run-s", "npm-run-all"];

/// Far more texts than any real check goes through.
const MOST_TEXTS: usize = 256;

/// Shell text, with the folders that its relative paths may start from.
struct Script {
    text: String,
    folders: Vec<String>,
    /// A check's own command or a script of `package.json`: all that it starts is of interest.
    is_entry: bool,
}

/// Follows only the files whose text `tree` has read; ask again after reading more.
pub fn reached<'a>(commands: impl Iterator<Item = &'a str>, tree: &Tree) -> BTreeSet<String> {
    let entry = |text: &str| Script { text: text.into(), folders: vec!["".into()], is_entry: true };
    let mut search =
        Search { tree, files: BTreeSet::new(), scripts: BTreeSet::new(), next: vec![] };
    search.next.extend(commands.map(entry));
    for _ in 0..MOST_TEXTS {
        let Some(mut script) = search.next.pop() else { break };
        for words in shell::commands(&script.text) {
            search.follow(&words, &mut script);
        }
    }
    search.files
}

/// Whether the file's text is worth reading as shell.
pub fn is_shell(path: &str) -> bool {
    split(path).1.rsplit_once('.').is_none_or(|(_, end)| ["sh", "bash", "mk"].contains(&end))
}

struct Search<'a> {
    tree: &'a Tree,
    files: BTreeSet<String>,
    /// Manifests and the names of their scripts.
    scripts: BTreeSet<(String, String)>,
    next: Vec<Script>,
}

impl Search<'_> {
    fn follow(&mut self, words: &[String], from: &mut Script) {
        for pair in words.windows(2).filter(|pair| ["cd", "-C", "--prefix"].contains(&&*pair[0])) {
            let folder = join(from.folders.first().map_or("", String::as_str), &pair[1]);
            if !from.folders.contains(&folder) && self.tree.holds(&folder) {
                from.folders.insert(0, folder);
            }
        }
        for word in files_run_by(words) {
            // `$(dirname "$0")/x` and `$ROOT/x` start from one of the known folders.
            let word = word.strip_prefix('$').and_then(|w| w.split_once('/')).map_or(word, |w| w.1);
            for path in from.folders.iter().map(|folder| join(folder, word)) {
                self.reach_file(path, from);
            }
        }
        if words.iter().any(|word| NODE_MANAGERS.contains(&word.as_str())) {
            for folder in &from.folders {
                self.reach_node_scripts(folder, words);
            }
        }
    }

    fn reach_file(&mut self, path: String, from: &Script) {
        let matters = from.is_entry || is_shell(&path) || has_harness_name(&path);
        if matters && self.tree.has(&path) && self.files.insert(path.clone()) && is_shell(&path) {
            let mut folders = from.folders.clone();
            folders.push(split(&path).0.into());
            self.next.push(Script { text: self.tree.text(&path).into(), folders, is_entry: false });
        }
    }

    fn reach_node_scripts(&mut self, folder: &str, words: &[String]) {
        let path = join(folder, "package.json");
        let manifest = self.tree.json(&path);
        for name in words.iter().flat_map(|w| ["pre", "", "post"].map(|when| format!("{when}{w}")))
        {
            if let Some(text) = manifest["scripts"][&name].as_str()
                && self.scripts.insert((path.clone(), name))
            {
                let folders = vec![folder.into()];
                self.next.push(Script { text: text.into(), folders, is_entry: true });
            }
        }
    }
}

fn files_run_by(words: &[String]) -> Vec<&str> {
    let mut files: Vec<_> =
        words.iter().take(1).filter(|w| w.contains('/')).map(|w| &**w).collect();
    let is_make = words.iter().any(|word| word == "make");
    if is_make {
        files.extend(MAKEFILES);
    }
    let mut expects_file = false;
    for (at, word) in words.iter().enumerate() {
        let program = split(word).1.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if expects_file && !word.starts_with('-') {
            files.push(word);
            expects_file = false;
        }
        expects_file |= (INTERPRETERS.contains(&program) || (at == 0 && word == "."))
            || (word == "--config" || (is_make && word == "-f"));
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(command: &str, files: &[(&str, &str)]) -> Vec<String> {
        reached([command].into_iter(), &Tree::with(files)).into_iter().collect()
    }

    #[test]
    fn files_that_are_only_read_are_not_run() {
        let files = [("out.txt", ""), ("a.py", ""), ("b.py", "")];
        assert_eq!(
            found("test -f out.txt && grep -c x b.py && python3.11 -u a.py", &files),
            ["a.py"]
        );
    }

    #[test]
    fn scripts_are_followed_through_make_and_one_another() {
        let files = [
            (
                "code/Makefile",
                "include rules.mk\nrun:\n\tpython3 app.py\ntest:\n\t@./tools/go.sh\n",
            ),
            ("code/rules.mk", ""),
            ("code/app.py", ""),
            ("code/tools/go.sh", ". \"$(dirname \"$0\")/lib.sh\"\n$DIR/go.sh"),
            ("code/tools/lib.sh", ""),
        ];
        let expected = ["code/Makefile", "code/rules.mk", "code/tools/go.sh", "code/tools/lib.sh"];
        assert_eq!(found("make -C code test", &files), expected);
    }

    #[test]
    fn only_the_node_scripts_that_are_called_are_followed() {
        let manifest = r#"{"scripts": {"pretest": "node a.js", "test": "npm run unit && npm test",
            "unit": "jest --config b.js", "start": "node c.js"}}"#;
        let files = [("package.json", manifest), ("a.js", ""), ("b.js", ""), ("c.js", "")];
        assert_eq!(found("npm test", &files), ["a.js", "b.js"]);
    }
}
