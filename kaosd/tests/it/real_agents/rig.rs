//! A project whose every command runs in a network namespace that holds only loopback and the
//! mock API, with a throw-away home, an environment made from nothing and a dummy key.

use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::needs;
use crate::support::project::Project;

pub const KEY: &str = "sk-dummy-0123456789-abcdefghij";

const ISOLATE: [&str; 2] = ["--map-root-user", "--net"];
const SERVE: &str = r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec python3 -B "$@""#;

const SETTINGS: &str = "
    default_agent = 'claude'
    agents.claude.pass_env = ['ANTHROPIC_*', 'CLAUDE_CODE_*', 'DISABLE_TELEMETRY']
    agents.codex.pass_env = ['MOCK_KEY']";

pub struct Rig {
    /// The mock, which also holds the namespaces open.
    api: Child,
    pub project: Project,
}

impl Rig {
    /// `script` maps a task's ID to the model's replies in that task's conversation. `None` if
    /// the test must be skipped.
    pub fn new(mut project: Project, script: Value) -> Option<Self> {
        let bin = link_programs(&project)?;
        let routes = script.as_object().unwrap().iter();
        let routes = routes.map(|(id, steps)| (format!("Your task: {id} "), steps.clone()));
        fs::write(project.root.join("script.json"), Value::Object(routes.collect()).to_string())
            .unwrap();
        let mut api = (project.command("unshare").args(ISOLATE).args(["sh", "-c", SERVE, "sh"]))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agents/mock_model_api.py"))
            .args(["script.json", "--log", "requests.jsonl"])
            .current_dir(&project.root)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(api.stdout.take().unwrap()).lines().next().unwrap().unwrap();

        let enter = format!("nsenter --target {} --user --net --preserve-credentials", api.id());
        project.launcher = enter.split(' ').map(String::from).collect();
        point_at(&mut project, &url, &bin);
        let ours = fs::read_link("/proc/self/ns/net").unwrap();
        assert_ne!(Path::new(&project.sh("readlink /proc/self/ns/net")), ours, "not isolated");
        Some(Self { api, project: project.settings(SETTINGS) })
    }

    /// Has Claude Code pay with a subscription's token in place of the key.
    pub fn subscribed(mut self) -> Self {
        self.project.env.remove("ANTHROPIC_API_KEY");
        self.project.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), KEY.into());
        self
    }

    /// Saves a task for which the script holds the work.
    pub fn add(&self, id: &str, fields: &str) {
        let text = format!("# {id}: Task {id}\n\n**Status:** pending\n{fields}\n\nDo it.\n");
        self.write(&format!("TASKS/{id}.md"), &text);
    }

    /// What the model was sent in a task's conversations, in order.
    pub fn requests(&self, id: &str) -> Vec<Request> {
        let log = fs::read_to_string(self.root.join("requests.jsonl")).unwrap_or_default();
        let logged = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let of_the_loop = logged.filter(|logged| logged["body"]["tools"][0].is_object());
        let requests = of_the_loop.map(|logged| {
            let body = &logged["body"];
            Request {
                time: logged["time"].as_f64().unwrap(),
                model: body["model"].as_str().unwrap().to_owned(),
                conversation: body.get("messages").unwrap_or(&body["input"]).to_string(),
            }
        });
        requests.filter(|it| it.conversation.contains(&format!("Your task: {id} "))).collect()
    }

    /// Asserts that the task's last request holds `parts` in this order, and its introduction
    /// only once: the conversation went on, and did not start again.
    #[track_caller]
    pub fn assert_one_conversation(&self, id: &str, parts: &[&str]) {
        let whole = self.requests(id).pop().unwrap().conversation;
        assert_eq!(whole.matches(&format!("Your task: {id} ")).count(), 1, "{whole}");
        parts.iter().fold(whole.as_str(), |rest, part| {
            rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {rest}")).1
        });
    }
}

pub struct Request {
    /// In Unix seconds.
    pub time: f64,
    pub model: String,
    /// As JSON.
    pub conversation: String,
}

impl Deref for Rig {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        _ = self.api.kill();
        _ = self.api.wait();
    }
}

/// Gives a folder that holds `claude` and `codex`, so that no other copy of them can be reached.
fn link_programs(project: &Project) -> Option<PathBuf> {
    let modules = std::env::var_os("KAOS_TEST_AGENTS").map(PathBuf::from);
    needs::available("KAOS_TEST_AGENTS (see docs/agents.md)", modules.is_some());
    let modules = modules?.canonicalize().unwrap();
    let isolates = Command::new("unshare").args(ISOLATE).arg("true").output();
    needs::available("user namespaces", isolates.is_ok_and(|it| it.status.success()))
        .then_some(())?;
    let bin = project.root.join("bin");
    fs::create_dir(&bin).unwrap();
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    for (name, file) in [
        ("claude", format!("@anthropic-ai/claude-code-linux-{processor}/claude")),
        ("codex", "@openai/codex/bin/codex.js".into()),
    ] {
        symlink(modules.join(file).canonicalize().unwrap(), bin.join(name)).unwrap();
    }
    Some(bin)
}

fn point_at(project: &mut Project, url: &str, bin: &Path) {
    let (home, temporary) = (project.root.join("home"), project.root.join("tmp"));
    for folder in [&temporary, &home.join(".codex")] {
        fs::create_dir(folder).unwrap();
    }
    let provider = format!(
        "model = 'mock-model'\nmodel_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\n\
         base_url = '{url}/v1'\nwire_api = 'responses'\nenv_key = 'MOCK_KEY'\n"
    );
    fs::write(home.join(".codex/config.toml"), provider).unwrap();
    let path = format!("{}:{}", bin.display(), project.env["PATH"]);
    let temporary = temporary.display().to_string();
    let variables = [
        ("PATH", &*path),
        ("TMPDIR", &temporary),
        ("CLAUDE_CODE_TMPDIR", &temporary),
        ("ANTHROPIC_API_KEY", KEY),
        ("ANTHROPIC_BASE_URL", url),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("MOCK_KEY", KEY),
        ("KAOS_CONTAINMENT", "subreaper"),
    ];
    project.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
}

pub fn say(text: &str) -> Value {
    json!({"text": text})
}

/// Claude Code's.
pub fn bash(command: &str) -> Value {
    json!({"tool": "Bash", "input": {"command": command}})
}

/// Claude Code's.
pub fn write(file: &str, content: &str) -> Value {
    json!({"tool": "Write", "input": {"file_path": file, "content": content}})
}

/// Codex's.
pub fn exec(command: &str) -> Value {
    json!({"tool": "exec_command", "input": {"cmd": command}})
}
