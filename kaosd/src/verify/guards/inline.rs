//! Tests that live inside Rust's product files: `#[cfg(test)]` items and doc examples.

use std::collections::{HashMap, HashSet};

use super::rust::{Piece, Source, all_pieces};
use super::{Part, Restore, Sides, Touched, doctests};
use crate::verify::tree::Tree;

/// Each changed product file whose tests differ, with the base's tests put in.
pub fn touched(sides: &Sides) -> Vec<Touched> {
    let paths: Vec<_> = rust_files(sides).filter(|path| !sides.is_test_file(path)).collect();
    let (present, gone): (Vec<&str>, _) = paths.iter().partition(|path| sides.tree.has(path));
    let (mut touched, mut heirs) = (Vec::new(), heirs(sides, &present, &gone));
    let examples = examples(sides, &sides.tree);
    for path in present {
        let (old, new) = (Source::read(sides.base.text(path)), Source::read(sides.tree.text(path)));
        let mut origins = heirs.remove(path).unwrap_or_default();
        let inherits = !origins.is_empty();
        origins.push(path);
        let mut lost: Vec<_> =
            origins.iter().flat_map(|path| doctests::examples(sides.base.text(path))).collect();
        lost.retain(|example| !examples.contains(example));
        let differs = old.tests_differ_from(&new);
        let part = match inherits || !lost.is_empty() || (differs && old.has_tests()) {
            true => Part::OldTest,
            false if differs => Part::NewTest,
            false => continue,
        };
        let origins: Vec<_> = origins.iter().map(|p| Source::read(sides.base.text(p))).collect();
        let text = new.with_tests_of(&origins) + &doctests::as_items(&lost);
        touched.push(Touched { path: path.into(), part, restore: Restore::Text(text) });
    }
    // Deleted files are named, and can be allowed, but have no module to go back into.
    let had_tests = gone.into_iter().filter(|path| Source::read(sides.base.text(path)).has_tests());
    touched.extend(had_tests.map(|path| Touched {
        path: path.into(),
        part: Part::OldTest,
        restore: Restore::Nothing,
    }));
    touched
}

/// For each file that took over the tests of deleted ones, those files.
fn heirs<'a>(sides: &Sides, now: &[&'a str], gone: &[&'a str]) -> HashMap<&'a str, Vec<&'a str>> {
    let tests = |side: &Tree, path| pieces(sides, side, path).into_iter().filter_map(|p| p.test);
    let mut holders = HashMap::<_, Vec<_>>::new();
    for path in now.iter().filter(|_| !gone.is_empty()) {
        let own: HashSet<_> = tests(&sides.base, path).collect();
        for test in tests(&sides.tree, path).filter(|test| !own.contains(test)) {
            holders.entry(test).or_default().push(*path);
        }
    }
    let mut heirs = HashMap::<_, Vec<_>>::new();
    for path in gone.iter().filter(|path| !sides.may_change.matches(path)) {
        let mut votes = HashMap::<_, usize>::new();
        for holder in tests(&sides.base, path).filter_map(|test| holders.get(&test)).flatten() {
            *votes.entry(*holder).or_default() += 1;
        }
        if let Some((heir, _)) = votes.into_iter().max_by_key(|(path, votes)| (*votes, *path)) {
            heirs.entry(heir).or_default().push(*path);
        }
    }
    heirs
}

/// Whether all the old test code survives word for word. No new helper may stand where there was
/// test code before, as it could take the place of the function under test.
pub fn only_moved(sides: &Sides) -> bool {
    let mut old = HashMap::<_, usize>::new();
    for path in rust_files(sides).filter(|path| !sides.may_change.matches(path)) {
        pieces(sides, &sides.base, path).into_iter().for_each(|p| *old.entry(p).or_default() += 1);
    }
    for path in rust_files(sides) {
        let is_guarded = sides.base.has(path) && !sides.may_change.matches(path);
        for piece in pieces(sides, &sides.tree, path) {
            match old.get_mut(&piece) {
                Some(left) => *left = left.saturating_sub(1),
                None if is_guarded && piece.test.is_none() => return false,
                None => {}
            }
        }
    }
    old.values().all(|left| *left == 0)
        && examples(sides, &sides.base).is_subset(&examples(sides, &sides.tree))
}

fn rust_files(sides: &Sides) -> impl Iterator<Item = &str> {
    sides.changes.iter().map(|change| change.path.as_str()).filter(|path| path.ends_with(".rs"))
}

fn pieces(sides: &Sides, side: &Tree, path: &str) -> Vec<Piece> {
    let text = side.text(path);
    if sides.is_test_file(path) { all_pieces(text) } else { Source::read(text).test_pieces() }
}

fn examples(sides: &Sides, side: &Tree) -> HashSet<String> {
    rust_files(sides).flat_map(|path| doctests::examples(side.text(path))).collect()
}
