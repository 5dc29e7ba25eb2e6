#!/bin/sh
# Stands in for a coding agent in `kaosd demo`. It calls no model: it writes prepared code.
set -eu
echo "[scripted agent, not a model] $KAOS_TASK_ID, attempt $KAOS_ATTEMPT"
# Long enough for a person to see two tasks run side by side.
sleep 1

case $KAOS_TASK_ID in
T01)
    cat >src/words.rs <<'END'
pub fn count(text: &str) -> usize {
    text.split_whitespace().count()
}

#[test]
fn counts_across_lines() {
    assert_eq!(count(" one two\nthree "), 3);
}
END
    ;;
T02)
    if [ "$KAOS_ATTEMPT" = 1 ]; then
        echo "This attempt has a bug on purpose, and claims success all the same."
        cat >src/slug.rs <<'END'
pub fn from(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

#[test]
fn punctuation_leaves_no_trace() {
    assert_eq!(from("Hello, World!"), "hello-world");
}
END
    else
        echo "The prompt holds the failing test's output. Dropping the empty words."
        sed -i 's/is_alphanumeric());/is_alphanumeric()).filter(|word| !word.is_empty());/' src/slug.rs
    fi
    ;;
T03)
    cat >src/summary.rs <<'END'
pub fn of(title: &str, text: &str) -> String {
    format!("{}: {} words", crate::slug::from(title), crate::words::count(text))
}

#[test]
fn has_the_slug_and_the_count() {
    assert_eq!(of("A Title", "a b c"), "a-title: 3 words");
}
END
    ;;
T04)
    cat >src/main.rs <<'END'
fn main() {
    let argument = |index| std::env::args().nth(index).unwrap_or_default();
    println!("{}", textkit::summary::of(&argument(1), &argument(2)));
}
END
    ;;
esac
echo "Done."
