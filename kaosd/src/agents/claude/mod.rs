//! Claude Code: its command line here, its events in `events`, and its money in `cost`.

mod cost;
mod events;

use std::path::PathBuf;

pub use cost::total;
pub use events::{Listener, steps};

use super::launch::{Invocation, Setting, path_text, settings_folder};

/// The default set also has tools for scheduling, worktrees and messages to other sessions.
const TOOLS: &str =
    "Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,WebFetch,WebSearch,Task,TodoWrite,Skill";

pub const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
pub const CREDENTIALS: [&str; 3] =
    ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"];

/// Where the CLI keeps its login and its conversations.
pub fn folder() -> Option<PathBuf> {
    settings_folder(FOLDER_VARIABLE, ".claude")
}

pub fn own_files() -> Vec<PathBuf> {
    folder().into_iter().chain(std::env::home_dir().map(|home| home.join(".claude.json"))).collect()
}

pub fn invocation(setting: &Setting) -> Invocation {
    let turn = setting.turn;
    let mut call = Invocation::default();
    if !turn.interactive {
        call.add(["-p", "--output-format", "stream-json", "--verbose"]);
        call.add(["--permission-prompts", "none"]);
        // The CLI refuses a cap of nothing, and looks at it only after each reply.
        call.add(["--max-budget-usd", &format!("{:.4}", turn.budget_usd.max(0.0001))]);
    }
    match turn.resumes() {
        Some(conversation) => call.add(["--resume", &conversation.id]),
        None => {
            let id = uuid::Uuid::new_v4().to_string();
            call.add(["--session-id", &id]);
            call.new_id = Some(id);
        }
    }
    if let Some(model) = &turn.assignment.model {
        call.add(["--model", model]);
    }
    for folder in turn.settings.writable.iter().filter(|path| path.is_dir()) {
        call.add(["--add-dir", &path_text(folder)]);
    }
    call.add(["--tools", TOOLS]);
    call.add([
        "--allowedTools",
        &super::allow::rules(setting.host.sandboxed, &setting.allow).join(","),
    ]);
    call.add(["--permission-mode", "acceptEdits"]);

    // A command that hangs should fail, and the agent go on, well before the run counts as stalled.
    let patience = turn.settings.limits.stall.0 / 2;
    call.env = vec![
        // With a command in the background, the CLI stays after its result and then starts again.
        ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1".into()),
        ("DISABLE_AUTOUPDATER", "1".into()),
        ("BASH_DEFAULT_TIMEOUT_MS", patience.as_millis().max(120_000).to_string()),
        ("BASH_MAX_TIMEOUT_MS", turn.timeout.as_millis().max(600_000).to_string()),
    ];
    // Quotes inside a JSON string are escaped, so no text that a tool printed can match these.
    call.heartbeat = Some(r#"^\{"type":"tool_progress""#);
    call.last_line =
        Some(r#"(?-u)"type":"result".*"total_cost_usd":|"total_cost_usd":.*"type":"result""#);
    call
}
