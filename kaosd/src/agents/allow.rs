//! What Claude Code may do. In KAOS's sandbox that is anything. Without it, it is a list of
//! ordinary development commands: a guard against mistakes, which confines nothing, since a test
//! runner runs any code.

use std::path::Path;

use proto::t;

const PROGRAMS: &str = "kaosctl git make cmake ctest ninja meson just task bazel \
    go gofmt goimports golangci-lint staticcheck cargo rustc rustfmt rustup \
    node npm npx pnpm yarn bun bunx deno tsc eslint prettier jest vitest \
    python python3 pip pip3 pytest uv uvx poetry tox ruff mypy black flake8 \
    java javac mvn gradle dotnet swift zig gcc g++ cc clang clang-format \
    ruby bundle rake rspec php composer mix protoc shellcheck sqlite3 \
    ls cat head tail wc grep rg find sed awk sort uniq cut tr tee diff cmp patch jq xargs \
    echo printf pwd cd test true false which file stat du tree date sleep timeout env export \
    basename dirname realpath mktemp mkdir rmdir touch cp mv rm ln chmod tar gzip unzip";

/// Folders of the project whose programs may run.
const FOLDERS: [&str; 5] = ["./", "bin/", "scripts/", ".venv/bin/", "node_modules/.bin/"];

/// Tools that need no more than the sandbox to be safe.
const IN_SANDBOX: [&str; 7] =
    ["Bash", "Read", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"];

/// Claude Code's permission rules. `allow` holds programs, or rules in the CLI's own form.
pub fn rules(sandboxed: bool, allow: &[String]) -> Vec<String> {
    let (tools, programs): (Vec<&str>, Vec<&str>) =
        allow.iter().map(String::as_str).partition(|entry| names_a_tool(entry));
    let mut rules: Vec<String> = tools.into_iter().map(String::from).collect();
    if sandboxed {
        rules.extend(IN_SANDBOX.map(String::from));
    } else {
        let programs = PROGRAMS.split_whitespace().chain(programs);
        rules.extend(programs.map(|program| format!("Bash({program} *)")));
        rules.extend(FOLDERS.map(|folder| format!("Bash({folder}*)")));
    }
    rules
}

fn names_a_tool(entry: &str) -> bool {
    IN_SANDBOX.contains(&entry) || entry.starts_with("mcp__") || entry.ends_with(')')
}

/// The programs that a shell command starts, near enough for advice and for the checks' own.
pub fn programs_in(command: &str) -> impl Iterator<Item = &str> {
    let is_program = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "-_./+".contains(c));
    let is_keyword = |word: &str| ["do", "then", "else", "if", "while", "!"].contains(&word);
    (command.lines().take(1).flat_map(|line| line.split(['|', ';', '&'])))
        .filter_map(move |part| {
            part.split_whitespace().find(|word| !word.contains('=') && !is_keyword(word))
        })
        .filter(is_program)
        .filter(|word| !["for", "done", "fi", "1", "2"].contains(word))
}

/// A call that Claude Code refused.
#[derive(Debug, Clone, PartialEq)]
pub struct Denial {
    pub tool: String,
    /// Its command, path or address.
    pub subject: String,
}

impl Denial {
    /// The setting that would allow it.
    pub fn remedy(&self, agent: &str, allow: &[String], slot: &Path, checkout: &Path) -> String {
        let allow_it = |entry: &str| {
            t!("agent-denial-allow", entry = toml::Value::from(entry).to_string(), agent = agent)
        };
        let is_allowed = |program: &str| {
            PROGRAMS
                .split_whitespace()
                .chain(allow.iter().map(String::as_str))
                .any(|p| p == program)
                || FOLDERS.iter().any(|folder| program.starts_with(folder))
        };
        let path = Path::new(&self.subject);
        match self.tool.as_str() {
            "Bash" => {
                allow_it(programs_in(&self.subject).find(|p| !is_allowed(p)).unwrap_or("Bash"))
            }
            "Write" | "Edit" | "NotebookEdit" if path.starts_with(slot) => {
                t!("agent-denial-sensitive")
            }
            "Write" | "Edit" | "NotebookEdit" if path.starts_with(checkout) => {
                t!("agent-denial-checkout")
            }
            "Write" | "Edit" | "NotebookEdit" => {
                let folder = path.parent().unwrap_or(path).to_string_lossy();
                t!("agent-denial-writable", entry = toml::Value::from(&*folder).to_string())
            }
            "Glob" | "Grep" => allow_it("Read"),
            tool => allow_it(tool),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_generous_and_extendable_and_the_sandbox_needs_none() {
        let allow = ["docker compose", "mcp__db", "WebFetch(domain:docs.rs)"].map(String::from);
        let listed = rules(false, &allow);
        for rule in ["Bash(kaosctl *)", "Bash(uv *)", "Bash(./*)", "Bash(docker compose *)"] {
            assert!(listed.contains(&rule.into()), "{rule}");
        }
        assert!(!listed.contains(&"Bash".into()));
        assert_eq!(rules(true, &allow)[..3], ["mcp__db", "WebFetch(domain:docs.rs)", "Bash"]);
    }

    #[test]
    fn a_denial_names_the_setting_that_allows_it() {
        for (tool, subject, setting) in [
            ("Bash", "cd x && A=1 terraform plan 2>&1 | head", r#"allow = ["terraform"]"#),
            ("Bash", "echo x > /other/p.txt", r#"allow = ["Bash"]"#),
            ("Write", "/other/o.txt", r#"writable = ["/other"]"#),
            ("mcp__db__query", "", r#"allow = ["mcp__db__query"]"#),
        ] {
            let denial = Denial { tool: tool.into(), subject: subject.into() };
            let remedy = denial.remedy("claude", &[], Path::new("/slot"), Path::new("/app"));
            assert!(remedy.contains(setting), "{remedy}");
        }
    }

    #[test]
    fn no_denial_advises_opening_the_checkout() {
        let denial = Denial { tool: "Edit".into(), subject: "/app/src/a.rs".into() };
        let remedy = denial.remedy("claude", &[], Path::new("/slot"), Path::new("/app"));
        assert!(!remedy.contains("writable"), "{remedy}");
    }
}
