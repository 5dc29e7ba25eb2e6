//! The text of a new task, in each layout.
//!
//! Nothing in a title or a body may become a field or another task: a title that would is put in
//! quotes, and a body that would is put in a fence. The result is read back before it is used.

use proto::{Error, NewTask, Result, TaskState, t};

use super::headline::Headline;
use super::page::{Kind, Page};
use super::splice::Splices;
use super::{Document, depends, fields, front};
use crate::tasks::task::{Layout, Need, Target, Task, printable};
use crate::tasks::words::{self, Label, Tongue};
use crate::tasks::{ids, limit};

pub struct Draft<'a> {
    pub id: &'a str,
    /// Its dependencies are spelt as they are to be written.
    pub task: &'a NewTask,
    pub date: &'a str,
    /// A task of the layout to follow, in its document.
    pub like: Option<(&'a Document<'a>, &'a Task)>,
}

impl Draft<'_> {
    /// The whole text of the file at `path`: a new one, or the plan with the task added.
    pub fn write(&self, path: &str) -> Result<String> {
        if self.plain_title().is_empty() {
            return Err(Error::invalid(t!("tasks-needs-title")));
        }
        if self.task.accept.as_deref().is_some_and(|command| command.trim().contains(['\n', '\r']))
        {
            return Err(cannot_add(Label::Accept, path));
        }
        let model =
            self.like.and_then(|(document, task)| Some((document, document.section(&task.key)?)));
        let tongue = match model {
            Some((_, section)) => section.tongue(),
            None if proto::text::Language::current() == proto::text::Language::Sr => Tongue::Latin,
            None => Tongue::English,
        };
        let in_folder = crate::tasks::place::Place::of(path).folder.is_some();
        let text = match model {
            Some((document, section)) if document.layout.shares_file() => {
                let page = &document.page;
                let lines = match page.line(section.lines.start).level() {
                    Some(level) => format!("\n{}", self.headed(level, tongue, true)),
                    None => self.item(tongue),
                };
                let end = document.sections.last().map_or(page.len(), |last| last.lines.end);
                let mut splices = Splices::on(page.text);
                splices.insert(page, end, &lines.lines().map(String::from).collect::<Vec<_>>());
                splices.apply()
            }
            Some((document, section)) if section.in_front(Label::Id).is_some() => {
                self.fronted(document.layout, !in_folder)
            }
            _ => self.headed(1, tongue, !in_folder),
        };
        self.confirm(path, &text)?;
        Ok(text)
    }

    fn state(&self) -> TaskState {
        if self.task.backlog { TaskState::Backlog } else { TaskState::Pending }
    }

    fn plain_title(&self) -> String {
        printable(
            &self.task.title.split_whitespace().collect::<Vec<_>>().join(" "),
            limit::TITLE_CHARS - 10,
        )
    }

    fn title(&self) -> String {
        let title = self.plain_title();
        let line = format!("T1: {title}");
        let literal = Headline::of(&line).title() == title
            && depends::in_title(&title).is_none()
            && super::signs::mark_in_title(&title).is_none()
            && !title.ends_with('#');
        if literal { title } else { format!("“{title}”") }
    }

    /// `level` is that of the task's heading.
    fn body(&self, level: u8) -> String {
        let body = self.task.body.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
        let body = if body.trim().is_empty() {
            self.plain_title()
        } else {
            body.trim_matches('\n').trim_end().into()
        };
        let page = Page::new(&body);
        let fielded = fields::scan(&page, 0..page.len(), false).iter().any(|field| {
            !matches!(field.label, Label::Other | Label::Description | Label::Details)
        });
        let structured = page.lines(0..page.len()).any(|(_, line)| {
            let headline = line.item().map(|(_, rest)| rest).or(line.level().map(|_| line.title()));
            line.level().is_some_and(|own| own <= level)
                || line.kind == Kind::Rule && level == 6
                || headline.is_some_and(|text| Headline::of(text).found.is_some())
        });
        let hidden = page.unclosed.is_some() || !page.front.is_empty() || body.contains("<!--");
        let tabled = body.contains('|')
            && page.lines(0..page.len()).any(|(_, line)| line.is_table_rule())
            && words::fold(&body).contains("status");
        if fielded || structured || hidden || tabled || super::notes::is_placeholder(&body) {
            let fence = ticks(&body, 3);
            return format!("{fence}markdown\n{body}\n{fence}");
        }
        body
    }

    fn dependencies(&self) -> Vec<String> {
        let spelt =
            |name: &String| if name.contains('#') { format!("`{name}`") } else { name.clone() };
        self.task.depends_on.iter().map(spelt).collect()
    }

    fn fields(&self, status: Option<&str>) -> Vec<(Label, String)> {
        let task = self.task;
        let line = |text: &Option<String>| text.as_deref().map(|text| printable(text.trim(), 200));
        let author = line(&task.author).map(|author| author.replace([':', '*', '|', '`'], ""));
        let depends =
            if task.depends_on.is_empty() { "—".into() } else { self.dependencies().join(", ") };
        let accept = task.accept.as_deref().map(str::trim).map(|command| {
            let (ticks, space) = (ticks(command, 1), if command.contains('`') { " " } else { "" });
            format!("{ticks}{space}{command}{space}{ticks}")
        });
        let all = [
            (Label::Status, status.map(String::from)),
            (Label::Author, author),
            (Label::Date, Some(self.date.into())),
            (Label::Agent, line(&task.agent)),
            (Label::Model, line(&task.model)),
            (Label::Priority, line(&task.priority)),
            (Label::Depends, Some(depends)),
            (Label::Accept, accept),
        ];
        all.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }

    fn headed(&self, level: u8, tongue: Tongue, with_status: bool) -> String {
        let word = if ids::prefix(self.id).is_empty() { "Task " } else { "" };
        let mut text =
            format!("{} {word}{}: {}\n\n", "#".repeat(level.into()), self.id, self.title());
        for (label, value) in self.fields(with_status.then(|| self.state().as_str())) {
            text += &format!("**{}:** {value}\n", label.written(tongue));
        }
        format!("{text}\n{}\n", self.body(level))
    }

    fn item(&self, tongue: Tongue) -> String {
        let dot = if ids::prefix(self.id).is_empty() { "." } else { "" };
        let mut text = format!("- [ ] {}{dot} {}\n", self.id, self.title());
        if self.task.backlog {
            text += "  - KAOS: backlog\n";
        }
        for (label, value) in self.fields(None) {
            text += &format!("  - **{}:** {value}\n", label.written(tongue));
        }
        if !self.task.body.trim().is_empty() {
            text.push('\n');
            text.extend(
                self.body(6).lines().map(|line| format!("{}\n", format!("  {line}").trim_end())),
            );
        }
        text
    }

    fn fronted(&self, layout: Layout, with_status: bool) -> String {
        let backlog = layout == Layout::Backlog;
        let mut text = format!(
            "---\nid: {}\ntitle: {}\n",
            front::quoted(self.id),
            front::quoted(&self.plain_title())
        );
        let status =
            if backlog { Some("To Do") } else { with_status.then(|| self.state().as_str()) };
        for (label, value) in self.fields(status) {
            let (key, value) = match label {
                Label::Depends => {
                    let ids: Vec<_> =
                        self.dependencies().iter().map(|id| front::quoted(id)).collect();
                    ("dependencies".into(), format!("[{}]", ids.join(", ")))
                }
                Label::Date if backlog => {
                    ("assignee: []\nlabels: []\ncreated_date".into(), front::quoted(&value))
                }
                Label::Author if backlog => ("reporter".into(), front::quoted(&value)),
                _ => (label.written(Tongue::English).to_lowercase(), front::quoted(&value)),
            };
            text += &format!("{key}: {value}\n");
        }
        let body = self.body(2);
        if backlog {
            format!(
                "{text}---\n\n## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n{body}\n<!-- SECTION:DESCRIPTION:END -->\n"
            )
        } else {
            format!("{text}---\n\n{body}\n")
        }
    }

    /// Refuses unless the new task reads back as it was asked for, and the others as they were.
    fn confirm(&self, path: &str, text: &str) -> Result<()> {
        let mut tasks = Document::new(path, text).tasks();
        let new = tasks.pop().filter(|new| new.id().as_str() == self.id && new.fault.is_none());
        let earlier = self
            .like
            .map(|(document, _)| document)
            .filter(|document| document.layout.shares_file());
        let essence = |task: &Task| (task.fingerprint, task.state);
        let undisturbed = earlier
            .map(Document::tasks)
            .unwrap_or_default()
            .iter()
            .map(essence)
            .eq(tasks.iter().map(essence));
        let asked = self.task;
        let same = |read: &Option<String>, asked: &Option<String>| {
            read.as_deref() == asked.as_deref().map(str::trim)
        };
        let priority = asked.priority.as_deref().map_or(Some(words::USUAL_PRIORITY), |text| {
            words::priority(text).filter(|_| text.trim().chars().all(char::is_alphanumeric))
        });
        let wrong = match &new {
            _ if priority.is_none() => Label::Priority,
            Some(new) if !same(&new.terms.agent, &asked.agent) => Label::Agent,
            Some(new) if !same(&new.terms.model, &asked.model) => Label::Model,
            Some(new) if !same(&new.terms.accept, &asked.accept) => Label::Accept,
            Some(new) if !new.ties.needs.iter().flatten().map(named).eq(&asked.depends_on) => {
                Label::Depends
            }
            Some(new)
                if undisturbed
                    && new.state == self.state()
                    && text.len() as u64 <= limit::FILE_BYTES =>
            {
                return Ok(());
            }
            _ => Label::Description,
        };
        Err(cannot_add(wrong, path))
    }
}

fn named(need: &Need) -> &str {
    match &need.target {
        Target::Id(id) => id.as_str(),
        Target::Words(words) => words,
        Target::Range(..) | Target::AllAbove => "",
    }
}

fn cannot_add(wrong: Label, path: &str) -> Error {
    Error::invalid(t!("tasks-cannot-add", field = wrong.written(Tongue::English), file = path))
        .hint(t!("tasks-cannot-add-hint"))
}

/// More backticks than any run of them in `text`.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}
