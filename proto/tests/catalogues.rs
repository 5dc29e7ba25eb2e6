//! The two catalogues and the code that uses them agree.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each message's key, with the variables that it uses.
fn catalogue(language: &str) -> BTreeMap<String, BTreeSet<String>> {
    let entry = Regex::new(r"(?m)^([a-z][\w-]*) *=(.*(?:\n(?:[ }].*)?$)*)").unwrap();
    let variable = Regex::new(r"\{ *\$(\w+)").unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("locales").join(language);
    let mut messages = BTreeMap::new();
    for file in fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
        let source = fs::read_to_string(&file).unwrap();
        if let Err((_, errors)) = fluent_bundle::FluentResource::try_new(source.clone()) {
            panic!("{}: {errors:?}", file.display());
        }
        let area = file.file_stem().unwrap().to_str().unwrap();
        for found in entry.captures_iter(&source) {
            let key = found[1].to_owned();
            assert!(key.starts_with(&format!("{area}-")), "{key} is in {area}.ftl");
            let variables = variable.captures_iter(&found[2]).map(|v| v[1].to_owned()).collect();
            assert!(messages.insert(key, variables).is_none(), "{} is there twice", &found[1]);
        }
    }
    messages
}

fn product_sources() -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    ["proto/src", "kaosd/src", "kaosd/templates", "kaosctl/src"]
        .into_iter()
        .flat_map(|folder| WalkDir::new(root.join(folder)))
        .filter_map(|file| fs::read_to_string(file.ok()?.path()).ok())
        .collect::<String>()
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The text up to the bracket that closes a call whose opening bracket came before.
fn rest_of_call(text: &str) -> &str {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    &text[..end.unwrap_or(text.len())]
}

#[test]
fn both_languages_have_the_same_keys_and_variables() {
    let (english, serbian) = (catalogue("en"), catalogue("sr"));
    for key in english.keys().chain(serbian.keys()) {
        assert_eq!(english.get(key), serbian.get(key), "{key}");
    }
}

#[test]
fn every_use_has_a_message_and_supplies_its_variables() {
    let (english, sources) = (catalogue("en"), product_sources());
    for found in Regex::new(r#"\bt!\(\s*"([^"]+)""#).unwrap().captures_iter(&sources) {
        let key = &found[1];
        let arguments = rest_of_call(&sources[found.get(0).unwrap().end()..]);
        for variable in english.get(key).unwrap_or_else(|| panic!("{key} has no message")) {
            assert!(arguments.contains(&format!("{variable} =")), "{key} needs {variable}");
        }
    }
}

#[test]
fn every_message_is_used() {
    let sources = product_sources();
    let mut unused = catalogue("en");
    unused.retain(|key, _| !sources.contains(&format!("\"{key}\"")));
    assert_eq!(unused.keys().collect::<Vec<_>>(), Vec::<&String>::new());
}
