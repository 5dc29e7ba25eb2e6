//! The references in docs/ are made here. `INSTA_UPDATE=always cargo test --workspace` rewrites them.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Place;

const MARK: &str =
    "<!-- The rest is generated: INSTA_UPDATE=always cargo test --workspace reference -->\n";

fn assert_current(page: &str, reference: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    let found = fs::read_to_string(&path).unwrap();
    let expected = format!("{}{MARK}{reference}", found.split_once(MARK).unwrap().0);
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        return fs::write(path, expected).unwrap();
    }
    assert!(found == expected, "docs/{page} is out of date. {MARK}");
}

#[test]
fn the_command_reference_is_the_help() {
    let place = Place::new();
    let help = |args: &[&str]| {
        let help = place.stdout(args);
        help.lines().map(|line| line.trim_end().to_owned() + "\n").collect::<String>()
    };
    let mut reference = format!("\n```text\n{}```\n", help(&["--help"]));
    for command in place.commands() {
        let help = help(&[&command, "--help"]);
        // What follows is the same for every command.
        let (own, _) = help.split_once("  -C <DIR>").unwrap();
        let own = own.trim_end().trim_end_matches("Options:").trim_end();
        write!(reference, "\n### {command}\n\n```text\n{own}\n```\n").unwrap();
    }
    assert_current("cli.md", &reference);
}

#[test]
fn the_method_reference_is_the_openrpc_document() {
    let document = proto::api::openrpc();
    let mut reference = String::from("\n| Method | Parameters | Result | |\n|---|---|---|---|\n");
    for method in document["methods"].as_array().unwrap() {
        let params = method["params"].as_array().unwrap().iter().map(|param| {
            let name = param["name"].as_str().unwrap();
            let optional = if param["required"] == true { "" } else { "?" };
            let about =
                if name == "id" && optional.is_empty() { String::new() } else { about(param) };
            let schema = type_name(&param["schema"]).replace(" or null", "");
            format!(
                "`{name}{optional}`: {schema}{}{about}",
                if about.is_empty() { "" } else { ". " }
            )
        });
        let result = match &method["x-notification"] {
            Value::Null => type_name(&method["result"]["schema"]),
            sent => format!("sends {}", type_name(&sent["schema"])),
        };
        let (name, params) =
            (method["name"].as_str().unwrap(), params.collect::<Vec<_>>().join("<br>"));
        writeln!(reference, "| `{name}` | {params} | {result} | {} |", about(method)).unwrap();
    }
    reference += "\n## Types\n\n| Type | Holds |\n|---|---|\n";
    for (name, schema) in document["components"]["schemas"].as_object().unwrap() {
        writeln!(reference, "| {name} | {} |", type_name(schema)).unwrap();
    }
    assert_current("rpc.md", &reference);
}

fn about(described: &Value) -> String {
    described["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn type_name(schema: &Value) -> String {
    let either = |each: &[Value], name: fn(&Value) -> String| {
        each.iter().map(name).collect::<Vec<_>>().join(" or ")
    };
    let word = |word: &Value| format!("`{word}`");
    let has = |key| schema.get(key).and_then(Value::as_array);
    if let Some(reference) = schema["$ref"].as_str() {
        reference.rsplit('/').next().unwrap().to_owned()
    } else if let Some(options) = has("oneOf").or(has("anyOf")).or(has("allOf")) {
        either(options, type_name)
    } else if let Some(words) = has("enum") {
        either(words, word)
    } else if let Some(constant) = schema.get("const") {
        word(constant)
    } else if let Some(items) = schema.get("items") {
        format!("list of {}", type_name(items))
    } else if let Some(fields) = schema["properties"].as_object() {
        let fields = fields.iter().map(|(name, field)| format!("`{name}`: {}", type_name(field)));
        format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
    } else if let Some(types) = has("type") {
        either(types, |name| name.as_str().unwrap().to_owned())
    } else {
        schema["type"].as_str().unwrap_or("object").to_owned()
    }
}
