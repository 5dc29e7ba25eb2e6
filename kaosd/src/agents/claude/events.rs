//! Claude Code's `stream-json` events.

use std::collections::VecDeque;

use jiff::Timestamp;
use proto::{Billing, t};
use serde_json::Value;

use super::cost;
use crate::agents::Quota;
use crate::agents::account::Usage;
use crate::agents::allow::Denial;
use crate::agents::stream::{Cause, Heard, Step, Trouble, conversation_id, items, text};

/// Calls are remembered so that a refusal can be named even if no `result` lists it.
const CALLS_KEPT: usize = 32;

#[derive(Default)]
pub struct Listener {
    /// A subscription's token was passed.
    has_token: bool,
    /// A gateway's token was passed, whose dollars are real though the CLI sees no API key.
    has_gateway: bool,
    reply_id: String,
    calls: VecDeque<(String, Denial)>,
    /// The kind of the API error that took the place of the last reply.
    error: Option<String>,
    /// Set while the subscription refuses work.
    limit: Option<Cause>,
}

impl Listener {
    pub fn new(passed: &[String]) -> Self {
        let [_, has_token, has_gateway] = super::CREDENTIALS.map(|c| passed.iter().any(|p| p == c));
        Self { has_token, has_gateway, ..Self::default() }
    }

    pub fn hear(&mut self, event: &Value, heard: &mut Heard) {
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => self.begin(event, heard),
            ("system", "api_retry") => {
                let cause = self.cause(text(&event["error"]), &event["error_status"]);
                heard.retrying = Some(cause.with(&retry_text(event)));
            }
            ("system", "permission_denied") => {
                if let Some((_, call)) = self.calls.iter().find(|c| event["tool_use_id"] == c.0) {
                    heard.note_denial(call.clone());
                }
            }
            ("assistant", _) if event["error"].is_string() => {
                self.error = Some(text(&event["error"]).to_owned());
            }
            ("assistant", _) => self.reply(event, heard),
            ("user", _) => {
                for block in items(&event["message"]["content"]).filter(|b| b["is_error"] == true) {
                    heard.note_failed_command(&tool_output(block));
                }
            }
            ("rate_limit_event", _) => self.quota(&event["rate_limit_info"], heard),
            ("result", _) => self.result(event, heard),
            _ => {}
        }
    }

    fn begin(&self, event: &Value, heard: &mut Heard) {
        heard.id = conversation_id(&event["session_id"]);
        let is_direct = event["served_by_anthropic"] == true;
        heard.billing = match text(&event["apiKeySource"]) {
            "none" if self.has_gateway => Billing::ApiKey,
            "none" if self.has_token || is_direct => Billing::Subscription,
            // A cloud's account may pay, so only a quota event shows that the dollars are notional.
            "none" | "" => heard.billing,
            _ => Billing::ApiKey,
        };
    }

    fn reply(&mut self, event: &Value, heard: &mut Heard) {
        let message = &event["message"];
        let is_first_block = message["id"] != self.reply_id;
        text(&message["id"]).clone_into(&mut self.reply_id);
        self.error = None;
        heard.note_reply();
        heard.spending.estimate =
            heard.spending.estimate.plus(cost::estimate(message, is_first_block));
        for block in items(&message["content"]).filter(|block| block["type"] == "tool_use") {
            let tool = text(&block["name"]);
            heard.acted |= !["Read", "Glob", "Grep", "WebFetch", "WebSearch"].contains(&tool);
            let call = Denial { tool: tool.to_owned(), subject: subject(&block["input"]) };
            self.calls.push_front((text(&block["id"]).to_owned(), call));
            self.calls.truncate(CALLS_KEPT);
        }
    }

    fn quota(&mut self, info: &Value, heard: &mut Heard) {
        let (rejected, overage) = (info["status"] == "rejected", info["isUsingOverage"] == true);
        self.limit = (rejected && !overage).then(|| Cause::UsageLimit(resets_at(info)));
        if heard.billing == Billing::Unknown {
            heard.billing = Billing::Subscription;
        }
        let windows = &info["unifiedWindows"];
        let named = text(&info["rateLimitType"]);
        let is_used_up = rejected || overage;
        let name =
            if !is_used_up && windows["seven_day"].is_object() { "seven_day" } else { named };
        let window = if windows[name].is_object() { &windows[name] } else { info };
        if let Some(utilization) = window["utilization"].as_f64().or(is_used_up.then_some(1.0)) {
            let resets_at = resets_at(window);
            let earlier = heard.quota.take().filter(|earlier| earlier.window == name);
            let at_first = earlier.map_or(utilization, |it| it.at_first.min(utilization));
            let window = name.to_owned();
            heard.quota = Some(Quota { window, utilization, at_first, resets_at, overage });
        }
    }

    fn result(&self, event: &Value, heard: &mut Heard) {
        let spending = &mut heard.spending;
        if let Some(total) = cost::total(event, "total_cost_usd") {
            spending.total = Some(total);
            spending.own = spending.own.plus(own_usage(event));
            spending.estimate = Usage::default();
        }
        for denial in items(&event["permission_denials"]) {
            let tool = text(&denial["tool_name"]).to_owned();
            heard.note_denial(Denial { tool, subject: subject(&denial["tool_input"]) });
        }
        text(&event["result"]).clone_into(&mut heard.last_message);
        heard.verdict = Some(if is_failure(event) { Err(self.trouble(event)) } else { Ok(()) });
    }

    fn trouble(&self, result: &Value) -> Trouble {
        let status = &result["api_error_status"];
        let cause = match &self.error {
            _ if result["subtype"] == "error_max_budget_usd" => Cause::Budget,
            _ if result["startup_failure_reason"].is_string() => Cause::Startup,
            _ if result["api_error"] == "usage_limit_reached" => {
                self.limit.unwrap_or(Cause::UsageLimit(None))
            }
            Some(error) => self.cause(error, status),
            None if status.is_u64() => self.cause("", status),
            None => Cause::Other,
        };
        cause.with(&failure_text(result))
    }

    fn cause(&self, error: &str, status: &Value) -> Cause {
        match (error, status.as_u64()) {
            ("authentication_failed", _) => Cause::Login,
            ("billing_error", _) => Cause::Billing,
            ("model_not_found", _) => Cause::UnknownModel,
            ("rate_limit", _) | (_, Some(429)) => self.limit.unwrap_or(Cause::Transient),
            ("invalid_request", None) => Cause::BadConversation,
            (_, Some(status)) => Cause::of_status(status),
            ("server_error" | "overloaded" | "unknown", None) => Cause::Transient,
            (_, None) => Cause::Other,
        }
    }
}

/// An API failure has the subtype `success`.
fn is_failure(result: &Value) -> bool {
    result["is_error"] == true || text(&result["subtype"]).starts_with("error")
}

fn own_usage(result: &Value) -> Usage {
    cost::of_models(&result["model_usage_since_last_result"])
}

fn resets_at(window: &Value) -> Option<Timestamp> {
    Timestamp::from_second(window["resetsAt"].as_i64()?).ok()
}

fn failure_text(result: &Value) -> String {
    let errors = items(&result["errors"]).map(text).collect::<Vec<_>>().join("; ");
    match text(&result["result"]) {
        _ if text(&result["terminal_reason"]).starts_with("aborted") => t!("agent-interrupted"),
        _ if !errors.is_empty() => errors,
        "" => text(&result["subtype"]).to_owned(),
        words => words.to_owned(),
    }
}

fn retry_text(event: &Value) -> String {
    let error = text(&event["error"]);
    match event["error_status"].as_u64() {
        Some(status) => t!("agent-retrying", error = format!("{status} {error}")),
        None => t!("agent-retrying-unanswered"),
    }
}

/// What a call is about.
fn subject(input: &Value) -> String {
    let keys = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description"];
    keys.iter().find_map(|key| input[key].as_str()).unwrap_or_default().to_owned()
}

fn tool_output(block: &Value) -> String {
    match &block["content"] {
        Value::String(output) => output.clone(),
        parts => items(parts).map(|part| text(&part["text"])).collect::<Vec<_>>().join("\n"),
    }
}

pub fn steps(event: &Value) -> Vec<Step<'_>> {
    let blocks = items(&event["message"]["content"]);
    match (text(&event["type"]), text(&event["subtype"])) {
        ("system", "init") => vec![Step::Began { model: text(&event["model"]) }],
        ("system", "api_retry") => vec![Step::Remark(retry_text(event))],
        // The result repeats an API error.
        ("assistant", _) if event["error"].is_string() => Vec::new(),
        ("assistant", _) => blocks.filter_map(reply_step).collect(),
        ("user", _) => (blocks.filter(|block| block["type"] == "tool_result"))
            .map(|b| Step::Returned { output: tool_output(b), failed: b["is_error"] == true })
            .collect(),
        ("result", _) => {
            let failure = is_failure(event).then(|| failure_text(event));
            let Usage { usd, tokens } = own_usage(event);
            let (input, output) = (tokens.input, tokens.output);
            let spent =
                t!("agent-spent", usd = format!("{usd:.4}"), input = input, output = output);
            failure.into_iter().chain((usd > 0.0).then_some(spent)).map(Step::Remark).collect()
        }
        _ => Vec::new(),
    }
}

fn reply_step(block: &Value) -> Option<Step<'_>> {
    match text(&block["type"]) {
        "text" => Some(Step::Said(text(&block["text"]))),
        "tool_use" => {
            Some(Step::Called { tool: text(&block["name"]), subject: subject(&block["input"]) })
        }
        _ => None,
    }
}
