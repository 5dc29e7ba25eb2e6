//! The `KAOS_*` keys of a project's `.env`. Its other lines belong to other programs.

use std::path::Path;

use crate::{Error, Result, t};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub value: String,
    pub line: usize,
}

pub fn read(project: &Path) -> Result<Vec<Entry>> {
    let path = project.join(".env");
    // A folder of that name is a virtualenv.
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let bytes = std::fs::read(&path).map_err(Error::at(&path))?;
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
}

fn parse(text: &str) -> Result<Vec<Entry>> {
    let is_ours = |line: &str| line.trim_start_matches("export").trim_start().starts_with("KAOS_");
    text.lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim)
        .zip(1..)
        .filter(|(text, _)| is_ours(text))
        .map(|(text, line)| match dotenvy::from_read_iter(text.as_bytes()).next() {
            Some(Ok((name, value))) => Ok(Entry { name, value, line }),
            _ => Err(Error::invalid(t!("config-env-syntax", line = line))),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_programs_lines_are_not_our_business() {
        let entries = parse("not a setting\r\nSECRET='x\r\nexport KAOS_TIMEOUT=\"5m\" # why\r\n");
        let expected = Entry { name: "KAOS_TIMEOUT".into(), value: "5m".into(), line: 3 };
        assert_eq!(entries, Ok(vec![expected]));
    }

    #[test]
    fn any_line_end_ends_a_line() {
        let entries = parse("# mine\rKAOS_PORT=1\r\nKAOS_TIMEOUT=5m\r").unwrap();
        assert_eq!(entries.iter().map(|entry| entry.line).collect::<Vec<_>>(), [2, 3]);
    }

    #[test]
    fn a_broken_line_of_ours_is_named() {
        assert!(parse("A=1\nKAOS_TIMEOUT: 5m\n").unwrap_err().message.starts_with(".env:2:"));
    }
}
