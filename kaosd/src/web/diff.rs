//! A patch from git, as files of numbered lines.

use proto::Diff;

/// A browser gets slow beyond this.
const MOST_LINES: usize = 6000;
const LONGEST_LINE: usize = 2000;

#[derive(Debug, Default)]
pub struct Changes {
    pub files: Vec<File>,
    /// The command that shows all of it, if some is left out here.
    pub whole: Option<String>,
}

#[derive(Debug, Default)]
pub struct File {
    pub name: String,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<Line>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// Its CSS class.
    pub kind: &'static str,
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: String,
}

impl Changes {
    pub fn of(diff: &Diff) -> Self {
        let (mut files, mut is_cut) = (Vec::<File>::new(), diff.truncated);
        // The next line's numbers, once a file's header is over.
        let mut next = None;
        // Not `lines`, which would hide a change of line endings.
        for (count, text) in diff.patch.split_terminator('\n').enumerate() {
            if let Some(names) = text.strip_prefix("diff --git ") {
                files.push(File { name: new_name(names), ..File::default() });
                next = None;
            } else if let Some(file) = files.last_mut()
                && let Some(line) = read(text, &mut next)
            {
                file.added += usize::from(line.kind == "added");
                file.removed += usize::from(line.kind == "removed");
                is_cut |= count >= MOST_LINES || text.chars().nth(LONGEST_LINE).is_some();
                file.lines.extend((count < MOST_LINES).then_some(line));
            }
        }
        let whole = is_cut.then(|| format!("git diff {:.12} {:.12}", diff.base, diff.commit));
        Self { files, whole }
    }

    /// Lines added and removed.
    pub fn totals(&self) -> (usize, usize) {
        self.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed))
    }
}

/// Of `a/NAME b/NAME`. A name may itself hold ` b/`, but unless it changed, it starts halfway.
fn new_name(names: &str) -> String {
    let names = names.replace('"', "");
    let halves = names.split_at_checked(names.len() / 2);
    let unchanged = halves.and_then(|(old, new)| {
        new.strip_prefix(" b/").filter(|new| old.strip_prefix("a/") == Some(new))
    });
    visible(unchanged.or_else(|| Some(names.rsplit_once(" b/")?.1)).unwrap_or(&names))
}

fn read(text: &str, next: &mut Option<[u32; 2]>) -> Option<Line> {
    let line = |kind, old, new, text| Some(Line { kind, old, new, text: visible(text) });
    if let Some(ranges) = text.strip_prefix("@@ ") {
        let mut starts = ranges.split(' ').map(|it| it.get(1..)?.split(',').next()?.parse().ok());
        *next = Some([(); 2].map(|()| starts.next().flatten().unwrap_or(0)));
        return line("hunk", None, None, text);
    }
    let Some([old, new]) = next else {
        let says_little = ["index ", "--- ", "+++ ", "similarity ", "new file mode 100644"];
        let is_worth_showing = !says_little.iter().any(|start| text.starts_with(start));
        return line("note", None, None, text).filter(|_| is_worth_showing);
    };
    let take = |number: &mut u32| Some(std::mem::replace(number, number.saturating_add(1)));
    match text.split_at_checked(1) {
        Some(("+", rest)) => line("added", None, take(new), rest),
        Some(("-", rest)) => line("removed", take(old), None, rest),
        Some((" ", rest)) => line("kept", take(old), take(new), rest),
        None if text.is_empty() => line("kept", take(old), take(new), text),
        _ => line("note", None, None, text),
    }
}

/// Spells out what a reviewer would not see, or would see in another order than a compiler does.
fn visible(text: &str) -> String {
    let text = format!("{text:.LONGEST_LINE$}");
    text.split('\t').map(crate::service::harmless).collect::<Vec<_>>().join("\t")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(patch: &str) -> Changes {
        Changes::of(&Diff {
            base: "a".into(),
            commit: "b".into(),
            patch: patch.into(),
            truncated: false,
        })
    }

    #[test]
    fn lines_are_numbered_and_none_is_taken_for_a_header() {
        let patch = "diff --git a/x b/y b/x b/y\nindex 1..2\n--- a/x\n+++ b/x\n@@ -3,2 +7,2 @@ fn\n \
            same\n--- gone\n+++ new\u{202e}\n\\ No newline at end of file\n";
        let file = changes(patch).files.remove(0);
        let lines: Vec<_> =
            file.lines.iter().map(|it| (it.kind, it.old, it.new, &*it.text)).collect();
        assert_eq!((&*file.name, file.added, file.removed), ("x b/y", 1, 1));
        assert_eq!(lines[1], ("kept", Some(3), Some(7), "same"));
        assert_eq!(lines[2], ("removed", Some(4), None, "-- gone"));
        assert_eq!(lines[3], ("added", None, Some(8), r"++ new\u{202e}"));
    }

    #[test]
    fn a_long_patch_is_cut_says_so_and_still_names_every_file() {
        let long = "+x\n".repeat(MOST_LINES + 10);
        let cut =
            changes(&format!("diff --git a/a b/a\n@@ -0,0 +1 @@\n{long}diff --git a/b b/c\n"));
        assert_eq!(cut.whole.as_deref(), Some("git diff a b"));
        assert_eq!((cut.totals(), &*cut.files[1].name), ((MOST_LINES + 10, 0), "c"));
    }
}
