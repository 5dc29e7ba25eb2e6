//! The lines of tasks, reports and docs that hold a text.

use proto::SearchHit;

use super::prelude::*;
use crate::tasks::fold;

const MOST_GROUPS: usize = 100;
const LINES_A_GROUP: usize = 5;

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    q: String,
}

#[derive(Template)]
#[template(path = "search.html")]
struct Page<'a> {
    frame: Frame,
    text: &'a str,
    groups: Vec<Group<'a>>,
    is_cut: bool,
}

/// The hits in one task, report or doc.
struct Group<'a> {
    name: &'a str,
    kind: String,
    file: &'a str,
    url: String,
    hits: &'a [SearchHit],
}

pub async fn page(State(handle): State<Handle>, Query(choice): Query<Choice>) -> Reply {
    let text = choice.q.trim();
    let hits = if text.is_empty() { Vec::new() } else { handle.search(text).await? };
    let mut groups = hits.chunk_by(|a, b| a.file == b.file && a.task == b.task).filter_map(group);
    html(&Page {
        frame: Frame::new(&handle, Section::Other, &t!("web-search")).await?,
        groups: groups.by_ref().take(MOST_GROUPS).collect(),
        is_cut: groups.next().is_some(),
        text,
    })
}

fn group(hits: &[SearchHit]) -> Option<Group<'_>> {
    let SearchHit { file, task, .. } = hits.first()?;
    let (kind, url) = match task {
        Some(task) if file.ends_with("-report.md") => {
            (t!("web-tab-report"), show::task_url(task) + "?tab=report")
        }
        Some(task) => (t!("web-tab-text"), show::task_url(task) + "?tab=text"),
        None => (t!("web-doc"), show::doc_url(file)),
    };
    let name = task.as_deref().or_else(|| file.rsplit('/').next())?;
    Some(Group { name, kind, file, url, hits })
}

/// A line before, at and after its first match, which may differ in case, accents or script.
fn around<'a>(line: &'a str, wanted: &str) -> (&'a str, &'a str, &'a str) {
    // Folding letter by letter keeps their places, and loses the spaces.
    let squeezed = |text: &str| fold(text).replace(' ', "");
    let (mut folded, mut sources) = (String::new(), Vec::new());
    for (at, letter) in line.char_indices() {
        folded += &squeezed(letter.encode_utf8(&mut [0; 4]));
        sources.resize(folded.len(), at..at + letter.len_utf8());
    }
    let wanted = squeezed(wanted);
    let found = folded.find(&wanted).and_then(|start| {
        let matched = sources.get(start..start + wanted.len())?;
        Some(matched.first()?.start..matched.last()?.end)
    });
    found.map_or((line, "", ""), |at| (&line[..at.start], &line[at.clone()], &line[at.end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_match_is_marked_as_the_line_spells_it() {
        assert_eq!(around("Нови Извештај је ту", "izvestaj je"), ("Нови ", "Извештај је", " ту"));
        assert_eq!(around("cut short", "beyond"), ("cut short", "", ""));
    }
}
