//! Codex: its command line and its events. It reports tokens but no cost, and its failures only
//! in words.

use std::path::PathBuf;

use proto::t;
use serde_json::Value;

use super::account::Usage;
use super::launch::{Invocation, Setting, path_text, settings_folder};
use super::stream::{Cause, Heard, Step, Trouble, conversation_id, items, text};
use super::turn::Purpose;

pub const FOLDER_VARIABLE: &str = "CODEX_HOME";
pub const CREDENTIALS: [&str; 2] = ["CODEX_API_KEY", "OPENAI_API_KEY"];

/// Where the CLI keeps its login and its conversations.
pub fn folder() -> Option<PathBuf> {
    settings_folder(FOLDER_VARIABLE, ".codex")
}

pub fn invocation(setting: &Setting) -> Invocation {
    let turn = setting.turn;
    let mut call = Invocation::default();
    if turn.interactive {
        // A shared server would run the commands outside the sandbox and the limits.
        call.add(["--no-daemon"]);
    } else {
        call.add(["exec", "--json", "-c", r#"approval_policy="never""#]);
    }
    // A login shell resets PATH, and kaosctl is lost with it.
    call.add(["-c", "allow_login_shell=false"]);
    if setting.host.sandboxed {
        // Its own sandbox would only take away what KAOS's has chosen to allow.
        call.add(["-s", "danger-full-access"]);
    } else {
        call.add(["-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"]);
        let git = (turn.purpose == Purpose::Work).then(|| turn.slot.join(".git"));
        for folder in git.iter().chain(&setting.host.caches).chain(&turn.settings.writable) {
            if folder.is_dir() {
                call.add(["--add-dir", &path_text(folder)]);
            }
        }
    }
    if let Some(model) = &turn.assignment.model {
        call.add(["--model", model]);
    }
    if let Some(conversation) = turn.resumes() {
        call.add(["resume", &conversation.id]);
    }
    if !turn.interactive {
        call.add(["-"]);
    }
    // It waits for an unreachable server for ever, and says so about once a minute.
    call.heartbeat = Some(r#"^\{"type":"error","message":"Reconnecting"#);
    call.last_line = Some(r#"^\{"type":"turn\.(completed|failed)""#);
    call
}

pub fn hear(event: &Value, heard: &mut Heard) {
    let item = &event["item"];
    match (text(&event["type"]), text(&item["type"])) {
        ("thread.started", _) => heard.id = conversation_id(&event["thread_id"]),
        // An error among the items is only a warning.
        (_, "error") => {}
        ("item.completed", "agent_message") => {
            heard.note_reply();
            text(&item["text"]).clone_into(&mut heard.last_message);
        }
        ("item.started" | "item.completed", kind) => {
            heard.note_reply();
            if matches!(kind, "command_execution" | "file_change" | "mcp_tool_call") {
                heard.acted = true;
                heard.last_message.clear();
            }
            if item["status"] == "failed" {
                heard.note_failed_command(text(&item["aggregated_output"]));
            }
        }
        ("error", _) => heard.retrying = Some(trouble(text(&event["message"]))),
        ("turn.failed", _) => heard.verdict = Some(Err(trouble(text(&event["error"]["message"])))),
        ("turn.completed", _) => {
            heard.spending.total = Some(usage(&event["usage"]));
            heard.verdict = Some(Ok(()));
        }
        _ => {}
    }
}

pub fn usage(counts: &Value) -> Usage {
    let count = |key| counts[key].as_u64().unwrap_or_default();
    Usage::new(0.0, count("input_tokens"), count("output_tokens"))
}

/// Phrases of the CLI's own error messages; the first that occurs decides.
const PHRASES: [(&[&str], Cause); 6] = [
    (&["usage limit", "usage_limit"], Cause::UsageLimit(None)),
    (&["quota exceeded", "insufficient_quota", "billing", "upgrade to", "credits"], Cause::Billing),
    (&["missing environment variable", "sign in", "log in", "logged in", "api key"], Cause::Login),
    (&["model_not_found", "model is not supported"], Cause::UnknownModel),
    (&["context window", "context_length", "invalid_request_error"], Cause::BadConversation),
    (
        &[
            "high demand",
            "capacity",
            "overloaded",
            "rate limit",
            "connect",
            "network",
            "timed out",
            "error sending request",
        ],
        Cause::Transient,
    ),
];

fn trouble(message: &str) -> Trouble {
    let lower = message.to_lowercase();
    let status = (lower.split_once("status"))
        .and_then(|(_, rest)| rest.trim_start_matches([':', ' ']).get(..3)?.parse().ok());
    let by_phrase = PHRASES.iter().find(|(phrases, _)| phrases.iter().any(|p| lower.contains(p)));
    let cause = match (by_phrase.map(|(_, cause)| *cause), status) {
        (Some(cause @ (Cause::UsageLimit(_) | Cause::Billing)), _) | (Some(cause), None) => cause,
        (_, Some(status)) => Cause::of_status(status),
        (None, None) => Cause::Other,
    };
    cause.with(message)
}

pub fn steps(event: &Value) -> Vec<Step<'_>> {
    let item = &event["item"];
    let called = |tool, subject: &str| Step::Called { tool, subject: subject.to_owned() };
    let step = match (text(&event["type"]), text(&item["type"])) {
        ("item.completed", "agent_message") => Step::Said(text(&item["text"])),
        ("item.started", "command_execution") => called("$", text(&item["command"])),
        ("item.completed", "command_execution") => Step::Returned {
            output: text(&item["aggregated_output"]).to_owned(),
            failed: item["status"] != "completed",
        },
        ("item.completed", "file_change") => {
            let changes = items(&item["changes"]);
            return changes.map(|c| called(text(&c["kind"]), text(&c["path"]))).collect();
        }
        ("item.started", "mcp_tool_call") => called(text(&item["server"]), text(&item["tool"])),
        ("item.completed", "web_search") => called("web_search", text(&item["query"])),
        ("item.completed", "error") => Step::Remark(text(&item["message"]).to_owned()),
        // `turn.failed` repeats the last of these.
        ("error", _) => Step::Remark(text(&event["message"]).to_owned()),
        ("turn.completed", _) => {
            let tokens = usage(&event["usage"]).tokens;
            Step::Remark(t!("agent-tokens-so-far", input = tokens.input, output = tokens.output))
        }
        _ => return Vec::new(),
    };
    vec![step]
}
