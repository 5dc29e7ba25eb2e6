//! One task: what it needs from a person, its text, report, changes and transcript, and its facts.

use proto::{LogItem, Result, TaskDetail, text};

use super::prelude::*;
use crate::engine::{LogQuery, Neighbours};
use crate::web::actions::{Offer, offers};
use crate::web::diff::Changes;
use crate::web::files;
use crate::web::markdown::{self, Markup};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Tab {
    Text,
    Report,
    Changes,
    Transcript,
}

#[derive(Deserialize)]
pub struct Choice {
    tab: Option<Tab>,
    turn: Option<u32>,
}

enum Content {
    Prose(Markup),
    Changes(Changes),
    /// With whether it is all there.
    Transcript(String, bool),
    /// Why there is nothing to show.
    Nothing(String),
}

#[derive(Template)]
#[template(path = "task.html")]
struct Page {
    frame: Frame,
    detail: TaskDetail,
    url: String,
    offers: Vec<Offer>,
    neighbours: Neighbours,
    tab: Tab,
    content: Content,
}

pub async fn page(
    State(handle): State<Handle>,
    Path(task): Path<String>,
    Query(choice): Query<Choice>,
) -> Reply {
    let detail = handle.task(&task).await?;
    let view = &detail.task;
    let frame =
        Frame::new(&handle, Section::Other, &format!("{}: {}", view.id, view.title)).await?;
    let usual = if view.state == TaskState::Review { Tab::Changes } else { Tab::Text };
    let tab = choice.tab.unwrap_or(usual);
    let content = match tab {
        Tab::Text => Ok(Content::Prose(markdown::without_title(&detail.text, &detail.path))),
        Tab::Report => report(&handle, &detail).await,
        Tab::Changes => handle.diff(&task).await.map(|diff| Content::Changes(Changes::of(&diff))),
        Tab::Transcript => transcript(&handle, &task, choice.turn).await,
    };
    html(&Page {
        url: show::task_url(view.reference()),
        offers: offers(view, &detail.moves),
        neighbours: handle.neighbours(&task).await?,
        content: content.unwrap_or_else(|error| Content::Nothing(error.message)),
        frame,
        detail,
        tab,
    })
}

async fn report(handle: &Handle, detail: &TaskDetail) -> Result<Content> {
    let Some(report) = &detail.report else { return Ok(Content::Nothing(t!("web-no-report"))) };
    // The tasks folder may lie outside the project.
    let (folder, path) =
        (handle.settings().tasks_dir.clone(), handle.services().paths.project.join(report));
    let name = path.strip_prefix(&folder).unwrap_or(&path).display().to_string();
    Ok(Content::Prose(markdown::without_title(&files::read_text(folder, name).await?, report)))
}

async fn transcript(handle: &Handle, task: &str, turn: Option<u32>) -> Result<Content> {
    let (mut all, mut is_whole) = (String::new(), false);
    for item in handle.logs(task, LogQuery { turn, ..LogQuery::default() }).await? {
        match item {
            LogItem::Turn { position, .. } => {
                all += &format!("\n── {} ──\n", t!("web-turn", number = position.turn));
            }
            LogItem::Text { text, .. } => all += &text,
            LogItem::End { .. } => is_whole = true,
            LogItem::Bytes { .. } => {}
        }
    }
    Ok(Content::Transcript(all.trim().into(), is_whole))
}

impl Page {
    /// Each with its name in the address, and whether it is the one shown.
    fn tabs(&self) -> [(&'static str, String, bool); 4] {
        [
            ("text", t!("web-tab-text"), self.tab == Tab::Text),
            ("report", t!("web-tab-report"), self.tab == Tab::Report),
            ("changes", t!("web-tab-changes"), self.tab == Tab::Changes),
            ("transcript", t!("web-tab-transcript"), self.tab == Tab::Transcript),
        ]
    }

    fn question(&self) -> Option<Markup> {
        self.detail.question.as_deref().map(|question| markdown::document(question, ""))
    }
}
