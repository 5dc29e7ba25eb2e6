//! The examples in Rust's doc comments. They use only a crate's public names, so an old one runs
//! wherever it is put.

/// Each fenced block of the doc comments in `source`, without the comment marks.
pub fn examples(source: &str) -> Vec<String> {
    let (mut found, mut open) = (Vec::new(), None::<String>);
    for line in source.lines().map(str::trim) {
        let Some(text) = line.strip_prefix("///").or_else(|| line.strip_prefix("//!")) else {
            open = None;
            continue;
        };
        let is_fence = text.trim_start().starts_with("```");
        let closes = is_fence && open.is_some();
        if is_fence || open.is_some() {
            open.get_or_insert_default().extend([text.strip_prefix(' ').unwrap_or(text), "\n"]);
        }
        found.extend(open.take_if(|_| closes));
    }
    found
}

/// Items that carry `examples`, for the end of a file.
pub fn as_items(examples: &[String]) -> String {
    let item = |(number, example): (usize, &String)| {
        let comment: String = example.lines().map(|line| format!("/// {line}\n")).collect();
        format!("\n{comment}#[cfg(doctest)]\npub struct EarlierExample{number};\n")
    };
    examples.iter().enumerate().map(item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_survive_being_put_elsewhere() {
        let source = "//! ```\nfn a() {}\n  /// Text.\n  /// ```no_run\n  ///   a();\n  /// ```\n";
        let found = examples(source);
        assert_eq!(found, ["```no_run\n  a();\n```\n"]);
        assert_eq!(examples(&as_items(&found)), found);
    }
}
