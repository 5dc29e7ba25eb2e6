//! What a file's path says: whether it can hold tasks, and which state folder it lies in.

use proto::TaskState;

use super::{ids, words};

/// A path relative to the tasks folder, split around its innermost state folder.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub path: &'a str,
    /// The folders above the state folder, with a final slash.
    pub above: &'a str,
    pub folder: Option<TaskState>,
    pub below: &'a str,
}

const BACKLOG_FOLDERS: [&str; 7] =
    ["tasks", "drafts", "completed", "archive", "docs", "decisions", "milestones"];

impl<'a> Place<'a> {
    pub fn of(path: &'a str) -> Self {
        let mut place = Self { path, above: "", folder: None, below: path };
        let mut rest = path;
        while let Some((name, below)) = rest.split_once('/') {
            // Backlog.md's own folder is called `backlog` too.
            let inner = below.split_once('/').map_or("", |(inner, _)| inner);
            let tool = name.ends_with("backlog") && BACKLOG_FOLDERS.contains(&inner);
            let archived = place.folder == Some(TaskState::Cancelled);
            if let Some(state) = words::folder(name).filter(|_| !tool && !archived) {
                place = Self { path, above: ids::before(path, rest), folder: Some(state), below };
            }
            rest = below;
        }
        place
    }

    /// The path less its state folder. For Backlog.md, `tasks/` is one too.
    pub fn key_file(self, backlog: bool) -> String {
        let file = format!("{}{}", self.above, self.below);
        match split(&file) {
            (folder, name) if backlog && split(folder.trim_end_matches('/')).1 == "tasks" => {
                format!("{}{name}", folder.trim_end_matches("tasks/"))
            }
            _ => file,
        }
    }

    pub fn stem(self) -> &'a str {
        stem(self.path)
    }

    /// The ID that the file's name starts with. A date is none.
    pub fn id(self) -> Option<ids::Found<'a>> {
        let dated = |found: &ids::Found| {
            let digits = found.id.bytes().all(|byte| byte.is_ascii_digit());
            digits && matches!(found.id.len(), 4 | 8) && found.id.starts_with("20")
        };
        ids::leading(self.stem()).filter(|found| !dated(found))
    }

    /// The file's name without its ID.
    pub fn topic(self) -> &'a str {
        self.id().map_or(self.stem(), |found| found.rest).trim_start_matches([' ', '-', '_', '.'])
    }
}

/// The folder, with a final slash, and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn stem(path: &str) -> &str {
    let name = split(path).1;
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn is_markdown(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
    })
}

pub fn is_task_folder(name: &str) -> bool {
    !name.starts_with('.') && !words::SKIPPED_FOLDERS.has(name)
}

/// Whether a file of this name is read at all.
pub fn is_task_file(name: &str) -> bool {
    if name.starts_with(['.', '_', '#', '~']) || !is_markdown(name) {
        return false;
    }
    let place = Place::of(name);
    let topic = words::fold(place.topic());
    match place.id() {
        // `T07-template.md` is a task about templates, and `T00-template.md` is one.
        Some(found) => found.id.contains(|c| ('1'..='9').contains(&c)) || !is_template(&topic),
        None => !is_template(&topic) && !words::NEVER_TASKS.has_folded(first_word(&topic)),
    }
}

fn first_word(folded: &str) -> &str {
    if folded.starts_with("readme") { "readme" } else { folded }
}

fn is_template(folded: &str) -> bool {
    words::TEMPLATE.has_folded(folded) || folded.ends_with(" template")
}
