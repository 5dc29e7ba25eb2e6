use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::{env, fs};

use proto::api::ApiClient;
use proto::mailbox::{Letter, Mailbox};
use proto::text::shell_word;
use proto::{Error, NewTask, t};

use crate::context::Context;
use crate::exit::{Failure, Outcome, Result};
use crate::ui::{self, style};
use crate::values;

/// Write a new task, with the next free ID
///
/// Without a title, the task is read from standard input or, on a terminal, written in $VISUAL or
/// $EDITOR: the first line is its title and the rest its text. If it cannot be added, what you
/// wrote is kept in a file.
///
/// Inside a run, this proposes a follow-up, which arrives in the backlog.
#[derive(clap::Args)]
pub struct Args {
    /// The task's title
    title: Vec<String>,

    /// The title, as an option
    #[arg(
        long = "title",
        value_name = "TITLE",
        conflicts_with = "title",
        allow_hyphen_values = true
    )]
    named_title: Option<String>,

    /// What is to be done, in markdown, or - to read it from standard input
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,

    /// Finish writing it in your editor
    #[arg(short, long)]
    edit: bool,

    /// The tasks that must be done first
    #[arg(short, long, value_name = "ID", value_delimiter = ',', add = values::task_ids())]
    depends_on: Vec<String>,

    /// The role or agent that does it
    #[arg(long)]
    agent: Option<String>,

    /// The agent's model
    #[arg(long)]
    model: Option<String>,

    /// Its priority, such as high
    #[arg(short, long)]
    priority: Option<String>,

    /// A command that must pass on the finished work
    #[arg(long, value_name = "COMMAND")]
    accept: Option<String>,

    /// Who wrote it [default: git's user.name]
    #[arg(long, value_name = "NAME")]
    author: Option<String>,

    /// Keep it from starting by itself
    #[arg(long)]
    backlog: bool,
}

pub async fn run(args: Args, context: &Context) -> Outcome {
    let mut task = NewTask {
        title: args.named_title.unwrap_or_else(|| args.title.join(" ")),
        body: String::new(),
        depends_on: args.depends_on.iter().map(|id| id.trim().to_owned()).collect(),
        agent: args.agent,
        model: args.model,
        priority: args.priority,
        accept: args.accept,
        author: args.author,
        backlog: args.backlog,
    };
    let mailbox = Mailbox::of_this_run();
    if mailbox.is_none() {
        // Before anything is typed.
        context.socket().await?;
    }
    let is_typed = task.title.is_empty() || args.edit || args.body.as_deref() == Some("-");
    let in_editor = args.edit || (task.title.is_empty() && io::stdin().is_terminal());
    match args.body {
        Some(body) => task.body = values::text_or_stdin(body)?,
        None if task.title.is_empty() && !in_editor => take_text(&mut task, &values::read_stdin()?),
        None if !in_editor && mailbox.is_none() && stdin_is_a_pipe() => {
            ui::note(&t!("cli-stdin-unread"))
        }
        None => {}
    }
    match mailbox {
        Some(mailbox) => propose(&mailbox, task, context),
        None if is_typed => add_from_draft(task, in_editor, context).await,
        None => add(task, context).await,
    }
}

fn stdin_is_a_pipe() -> bool {
    use std::os::unix::fs::FileTypeExt;
    fs::metadata("/dev/stdin").is_ok_and(|stdin| stdin.file_type().is_fifo())
}

fn propose(mailbox: &Mailbox, task: NewTask, context: &Context) -> Outcome {
    let name = mailbox.leave(&Letter::Proposal(task))?.unwrap_or_default();
    context.show(&serde_json::json!({ "id": name }), |page, _| {
        page.text(0, style::PLAIN, &t!("cli-proposed", name = name.as_str()));
    })
}

async fn add(task: NewTask, context: &Context) -> Outcome {
    if task.title.trim().is_empty() {
        return Err(Error::invalid(t!("cli-no-title")).hint(t!("cli-no-title-hint")).into());
    }
    let NewTask { title, body, depends_on, agent, model, priority, accept, author, backlog } = task;
    let author = author.or_else(|| git_user(&context.paths().ok()?.project));
    let (body, depends_on, backlog) = (Some(body), Some(depends_on), Some(backlog));
    let client = context.connect().await?;
    let task = client.add(title, body, depends_on, agent, model, priority, accept, author, backlog);
    let task = task.await?;
    // The task is written whatever becomes of this call.
    let path = client.get(task.reference().into()).await.map_or(task.file.clone(), |it| it.path);
    context.show(&task, |page, task| {
        page.text(0, style::PLAIN, &t!("cli-written-to", file = path));
        ui::task::standing(page, task);
    })
}

fn git_user(project: &Path) -> Option<String> {
    let mut git = std::process::Command::new("git");
    let output = git.args(["config", "user.name"]).current_dir(project).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The draft is on disk from before the editor opens until the task is.
async fn add_from_draft(mut task: NewTask, in_editor: bool, context: &Context) -> Outcome {
    let draft = new_draft(context, &task)?;
    let added = async {
        if in_editor {
            edit(&draft).await?;
            take_text(&mut task, &fs::read_to_string(&draft).map_err(Error::at(&draft))?);
        }
        add(task, context).await
    };
    match added.await {
        Err(Failure::Error(error)) if !fs::read(&draft).is_ok_and(|text| is_blank(&text)) => {
            let kept =
                t!("cli-draft-kept", file = shell_word(&draft.to_string_lossy()).into_owned());
            let hint = error.hint.iter().chain([&kept]).cloned().collect::<Vec<_>>().join("\n");
            Err(error.hint(hint).into())
        }
        other => {
            _ = fs::remove_file(&draft);
            other
        }
    }
}

fn is_blank(draft: &[u8]) -> bool {
    draft.iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'#')
}

fn new_draft(context: &Context, task: &NewTask) -> Result<PathBuf> {
    let folder = context.paths()?.state.join("drafts");
    let write = || {
        fs::create_dir_all(&folder)?;
        let file = tempfile::Builder::new().prefix("task-").suffix(".md").tempfile_in(&folder)?;
        fs::write(&file, format!("# {}\n\n{}", task.title, task.body))?;
        Ok(file.into_temp_path().keep()?)
    };
    Ok(write().map_err(Error::at(&folder))?)
}

async fn edit(draft: &Path) -> Result<()> {
    let named = |name| env::var(name).ok().filter(|editor| !editor.trim().is_empty());
    let editor = named("VISUAL").or_else(|| named("EDITOR")).unwrap_or_else(|| "vi".into());
    // Ctrl-C is meant for the editor.
    let _caught = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    // Through the shell, as git does, since the variable may hold arguments.
    let mut shell = tokio::process::Command::new("sh");
    let status =
        shell.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(draft).status().await?;
    if !status.success() {
        return Err(Error::host(t!("cli-editor-failed", editor = editor)).into());
    }
    Ok(())
}

/// The first line is the title, with or without a heading's marks.
fn take_text(task: &mut NewTask, text: &str) {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let (title, body) = text.split_once('\n').unwrap_or((text, ""));
    let after_marks = title.trim_start_matches('#');
    let is_heading = after_marks.is_empty() || after_marks.starts_with(char::is_whitespace);
    task.title = if is_heading { after_marks } else { title }.trim().to_owned();
    task.body = body.trim_start_matches(['\r', '\n']).trim_end().to_owned();
}
