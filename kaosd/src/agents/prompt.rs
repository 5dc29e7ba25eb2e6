//! What an agent is told. A new conversation gets an introduction (the task, and how work is done
//! here) and then the news: why it has this turn. A resumed one gets only the news.

use std::io::{ErrorKind, Read};
use std::path::Path;

use proto::{Error, Result, t};

use super::turn::{Brief, Purpose, Turn};
use crate::config::AgentKind;
use crate::text::fenced;

const TEMPLATE: &str = "prompt.md";
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_PATCH_BYTES: usize = 200 << 10;

/// Empty where a person takes over and there is no news: the next word is theirs.
pub fn compose(turn: &Turn) -> Result<String> {
    let Some(conversation) = turn.resumes() else {
        return Ok(paragraphs([introduction(turn)?, news(turn), conflicts(turn)]));
    };
    let unheard = conversation.unheard.as_deref().unwrap_or_default();
    let news = match turn.brief {
        Brief::Continue if turn.interactive || !unheard.is_empty() => String::new(),
        Brief::Start => t!("prompt-continue"),
        Brief::Rewritten => paragraphs([news(turn), turn.markdown.clone(), checks(turn)]),
        _ => news(turn),
    };
    let is_new = |part: &String| !unheard.contains(part.trim());
    let parts = [news, conflicts(turn)].into_iter().filter(is_new);
    Ok(paragraphs([unheard.to_owned()].into_iter().chain(parts)))
}

fn introduction(turn: &Turn) -> Result<String> {
    let (id, title) = (turn.id.as_str(), turn.title.as_str());
    let instructions = instructions(turn)?;
    let text = format!("<task>\n{}\n</task>", turn.markdown.trim());
    let (opening, closing) = match turn.purpose {
        Purpose::Work => {
            if let Some(template) = read(&turn.project.join(TEMPLATE))? {
                return Ok(fill(&template, |name| placeholder(name, turn, &instructions)));
            }
            (t!("prompt-work", id = id, title = title), paragraphs([checks(turn), rules(turn)]))
        }
        Purpose::Plan => (t!("prompt-plan", id = id, title = title), t!("prompt-plan-rules")),
        Purpose::Inspect => (t!("prompt-inspect", id = id, title = title), String::new()),
    };
    Ok(paragraphs([opening, t!("prompt-read-rules"), instructions, text, closing]))
}

fn placeholder(name: &str, turn: &Turn, instructions: &str) -> Option<String> {
    Some(match name.to_lowercase().as_str() {
        "id" => turn.id.to_string(),
        "title" => turn.title.clone(),
        "text" | "description" => turn.markdown.trim().to_owned(),
        "attempt" => turn.attempt.to_string(),
        "role" => turn.assignment.role.clone().unwrap_or_default(),
        "instructions" => instructions.to_owned(),
        "checks" => checks(turn),
        "rules" => rules(turn),
        _ => return None,
    })
}

/// Replaces each known `{name}` or `{{name}}` in one pass, so a value is never itself expanded.
fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let Ok(pattern) = regex::Regex::new(r"\{\{ *([A-Za-z]+) *\}\}|\{([A-Za-z]+)\}") else {
        return template.to_owned();
    };
    let replacement = |found: &regex::Captures| {
        let (whole, [name]) = found.extract();
        value_of(name).unwrap_or_else(|| whole.to_owned())
    };
    pattern.replace_all(template, replacement).into_owned()
}

/// The role's file comes from the user's checkout, where no agent can have changed it.
fn instructions(turn: &Turn) -> Result<String> {
    let Some(role) = turn.assignment.role.as_deref() else { return Ok(String::new()) };
    let mut file = None;
    if role.len() <= 100 && !role.starts_with('.') && !role.contains(['/', '\0']) {
        let read_in =
            |folder: &str| read(&turn.project.join("agents").join(folder).join("CLAUDE.md"));
        file = read_in(role).transpose().or_else(|| read_in(&role.to_lowercase()).transpose());
    }
    let configured = turn.settings.roles.get(role).and_then(|role| role.instructions.clone());
    let text = paragraphs(file.transpose()?.into_iter().chain(configured));
    Ok(if text.is_empty() { text } else { paragraphs([t!("prompt-role", role = role), text]) })
}

fn checks(turn: &Turn) -> String {
    let listed = (!turn.checks.is_empty())
        .then(|| paragraphs([t!("prompt-checks"), fenced(&turn.checks.join("\n"))]));
    let accept = turn.accept.as_ref().map(|run| paragraphs([t!("prompt-accept"), fenced(run)]));
    paragraphs([listed.unwrap_or_else(|| t!("prompt-no-checks"))].into_iter().chain(accept))
}

fn rules(turn: &Turn) -> String {
    let tasks = turn.settings.tasks_dir.file_name().unwrap_or_default().to_string_lossy();
    let asking = match (turn.interactive, turn.assignment.kind) {
        (true, _) => t!("prompt-ask-in-terminal"),
        (false, AgentKind::Command) => t!("prompt-ask"),
        (false, _) => paragraphs([t!("prompt-ask"), t!("prompt-ask-in-words")]),
    };
    paragraphs([t!("prompt-rules", tasks = tasks), asking, t!("prompt-propose")])
}

fn news(turn: &Turn) -> String {
    let quoted = |opening: String, text: &str| {
        paragraphs([opening].into_iter().chain((!text.trim().is_empty()).then(|| fenced(text))))
    };
    match &turn.brief {
        Brief::Start => String::new(),
        Brief::Continue => t!("prompt-continue"),
        Brief::Rewritten => t!("prompt-rewritten"),
        Brief::Failed { reason, output } => {
            let opening = t!("prompt-failed", attempt = turn.attempt, reason = reason.as_str());
            paragraphs([quoted(opening, output), t!("prompt-failed-next")])
        }
        Brief::Guard { findings } => {
            paragraphs([t!("prompt-guard"), list(findings), t!("prompt-guard-next")])
        }
        Brief::Answered { answer } => quoted(t!("prompt-answered"), answer),
        Brief::Rejected { reason } => quoted(t!("prompt-rejected"), reason),
        Brief::SentBack { reasons } => quoted(t!("prompt-sent-back"), reasons),
        Brief::Inspect { patch } => {
            let shown = patch.get(..patch.floor_char_boundary(MAX_PATCH_BYTES)).unwrap_or_default();
            let cut =
                if shown.len() < patch.len() { t!("prompt-patch-cut") } else { String::new() };
            paragraphs([quoted(t!("prompt-patch"), shown), cut, t!("prompt-inspect-rules")])
        }
    }
}

fn conflicts(turn: &Turn) -> String {
    if turn.conflicts.is_empty() {
        return String::new();
    }
    paragraphs([t!("prompt-conflicts"), list(&turn.conflicts)])
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.trim().is_empty()).collect();
    parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n")
}

fn list(items: &[String]) -> String {
    items.iter().map(|item| format!("- {item}\n")).collect()
}

/// A file of the user's; `None` if it is missing or blank.
fn read(path: &Path) -> Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    let length = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::at(path))?;
    if length as u64 > MAX_FILE_BYTES {
        return Err(Error::at(path)(ErrorKind::FileTooLarge.into()));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::agents::Conversation;

    fn failed() -> Brief {
        Brief::Failed { reason: "test failed".into(), output: "want ``` 2".into() }
    }

    fn resumed(brief: Brief, unheard: Option<&str>) -> Turn {
        let conversation = Conversation {
            agent: "claude".into(),
            kind: AgentKind::Claude,
            id: "id".into(),
            totals: Default::default(),
            acted: true,
            unheard: unheard.map(String::from),
            letters: Vec::new(),
        };
        Turn { brief, conversation: Some(conversation), ..Turn::example("claude") }
    }

    #[test]
    fn an_agent_with_no_conversation_gets_everything() {
        let project = tempfile::tempdir().unwrap();
        fs::create_dir_all(project.path().join("agents/coder")).unwrap();
        fs::write(project.path().join("agents/coder/CLAUDE.md"), "Use tabs.").unwrap();
        let turn = Turn {
            project: project.path().into(),
            accept: Some("./accept.sh".into()),
            conflicts: vec!["a.go".into()],
            brief: failed(),
            ..Turn::example("Coder")
        };
        let prompt = compose(&turn).unwrap();
        for part in [
            "T03",
            "Add a parser",
            "Parse dates.",
            "CLAUDE.md",
            "Use tabs.",
            "go test ./...",
            "./accept.sh",
            "kaosctl ask --blocked",
            "kaosctl add",
            "test failed",
            "````text\nwant ``` 2\n````",
            "- a.go",
        ] {
            assert!(prompt.contains(part), "no {part} in {prompt}");
        }
    }

    #[test]
    fn a_resumed_conversation_gets_only_what_is_new() {
        let prompt = compose(&resumed(failed(), None)).unwrap();
        assert!(prompt.contains("test failed") && !prompt.contains("Parse dates."), "{prompt}");
        assert!(compose(&resumed(Brief::Rewritten, None)).unwrap().contains("Parse dates."));
        let taken_over = Turn { interactive: true, ..resumed(Brief::Continue, None) };
        assert_eq!(compose(&taken_over).unwrap(), "");
        let other_agent = Turn { assignment: Turn::example("codex").assignment, ..taken_over };
        assert!(compose(&other_agent).unwrap().contains("Parse dates."));
    }

    #[test]
    fn a_prompt_that_got_no_reply_is_given_again_and_does_not_grow() {
        let first = compose(&resumed(failed(), None)).unwrap();
        for brief in [Brief::Continue, failed()] {
            assert_eq!(compose(&resumed(brief, Some(&first))).unwrap(), first);
        }
    }

    #[test]
    fn a_template_is_filled_once_and_the_news_follows_it() {
        let project = tempfile::tempdir().unwrap();
        fs::write(project.path().join(TEMPLATE), "{ID} {{ title }} {text} {unknown}\n").unwrap();
        let turn = Turn {
            project: project.path().into(),
            markdown: "Keep {id} and { $title }.".into(),
            brief: failed(),
            ..Turn::example("claude")
        };
        let prompt = compose(&turn).unwrap();
        assert!(prompt.starts_with("T03 Add a parser Keep {id} and { $title }. {unknown}\n\n"));
        assert!(prompt.contains("test failed"));
    }

    #[test]
    fn a_role_cannot_name_a_file_outside_its_folder() {
        let project = tempfile::tempdir().unwrap();
        fs::create_dir(project.path().join("agents")).unwrap();
        fs::write(project.path().join("CLAUDE.md"), "Not a role's.").unwrap();
        for role in ["..", project.path().to_str().unwrap()] {
            let turn = Turn { project: project.path().into(), ..Turn::example(role) };
            assert_eq!(instructions(&turn).unwrap(), "");
        }
    }
}
