//! Finding a text in tasks, reports and the project's docs, whatever its case, accents or script.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proto::{Error, Result, SearchHit, t};
use walkdir::WalkDir;

use super::views::in_project;
use super::{Handle, Services};
use crate::disk;
use crate::schedule::World;
use crate::tasks::{Task, fold};

const MOST_HITS: usize = SearchHit::MOST;
const LARGEST_FILE: u64 = 8 << 20;
const LONGEST_EXCERPT: usize = 240;

impl Handle {
    pub async fn search(&self, text: &str) -> Result<Vec<SearchHit>> {
        let wanted = fold(text.trim());
        if wanted.is_empty() {
            return Err(Error::invalid(t!("engine-empty-search")));
        }
        let (world, docs, services) =
            (self.world().await, self.docs().await?, self.services().clone());
        disk::blocking(move || Ok(search(&services, &world, &docs, &wanted))).await
    }

    /// The project's markdown files outside the tasks folder, as the target has them: paths from
    /// the top of the project. What git ignores, such as dependencies, is thereby left out.
    pub async fn docs(&self) -> Result<Vec<String>> {
        let (world, repo) = (self.snapshot(), &self.services().repo);
        let Some(tip) = &world.ground.tip else { return Ok(Vec::new()) };
        let tasks = repo.tasks_prefix(&world.settings);
        let mut files = repo.files(tip).await?;
        files.retain(|file| {
            is_markdown(Path::new(file))
                && !tasks.as_ref().is_some_and(|tasks| Path::new(file).starts_with(tasks))
        });
        Ok(files)
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn search(services: &Services, world: &World, docs: &[String], wanted: &str) -> Vec<SearchHit> {
    let folder = &world.settings.tasks_dir;
    let in_folder = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_map(|entry| Some(entry.ok()?.into_path()));
    let files = in_folder
        .filter(|path| is_markdown(path))
        .chain(docs.iter().map(|doc| services.paths.project.join(doc)));
    let lines = |path: PathBuf| {
        matching_lines(&path, wanted)
            .into_iter()
            .map(move |(line, text)| (path.clone(), line, text))
    };
    let found: Vec<_> = files.flat_map(lines).take(MOST_HITS).collect();

    // The tasks of each file that has a hit, with the line from which it speaks of each.
    let mut owners: HashMap<_, Vec<(u32, &Arc<Task>)>> =
        found.iter().map(|(path, ..)| (path.clone(), Vec::new())).collect();
    for task in world.tasks.iter() {
        if let Some(tasks) = owners.get_mut(&folder.join(&*task.file)) {
            tasks.push((task.line, task));
        }
        if let Some(tasks) = owners.get_mut(&folder.join(world.tasks.report_file(task))) {
            *tasks = vec![(0, task)];
        }
    }
    let owner = |path: &Path, line: u32| {
        let tasks = owners.get(path)?;
        let above = tasks.iter().filter(|(start, _)| *start <= line || tasks.len() == 1);
        let (_, task) = above.max_by_key(|(start, _)| *start)?;
        Some(world.tasks.name(task))
    };
    let hit = |(path, line, text): (PathBuf, u32, String)| SearchHit {
        file: in_project(services, &path),
        line,
        text,
        task: owner(&path, line),
    };
    found.into_iter().map(hit).collect()
}

/// A symbolic link may lead out of the project, so only plain files are read.
fn matching_lines(path: &Path, wanted: &str) -> Vec<(u32, String)> {
    let is_plain =
        path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE);
    let bytes = is_plain.then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let found = (1..).zip(text.lines()).filter(|(_, line)| fold(line).contains(wanted));
    found.take(MOST_HITS).map(|(number, line)| (number, excerpt(line.trim(), wanted))).collect()
}

/// Of a long line, a part that holds the match.
fn excerpt(line: &str, wanted: &str) -> String {
    let starts = line.char_indices().step_by(LONGEST_EXCERPT / 2).map(|(start, _)| start);
    let part = |start: usize| (start, format!("{:.LONGEST_EXCERPT$}", &line[start..]));
    let found = starts.map(part).find(|(_, part)| fold(part).contains(wanted));
    let (start, part) = found.unwrap_or_else(|| part(0));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{part}{}", dots(start > 0), dots(start + part.len() < line.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_excerpt_of_a_long_line_holds_the_match() {
        assert_eq!(excerpt("Šifra", "sifra"), "Šifra");
        for before in 0..600 {
            let found =
                excerpt(&format!("{}Šifra{}", "č".repeat(before), "x".repeat(600)), "sifra");
            assert!(found.contains("Šifra") && found.ends_with('…'), "{found}");
            assert!(found.chars().count() <= LONGEST_EXCERPT + 2);
        }
    }
}
