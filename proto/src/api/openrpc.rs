//! The table of methods as an OpenRPC document.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{Kind, METHODS, Method, Param};
use crate::Error;

pub fn openrpc() -> Value {
    let mut schemas = SchemaSettings::draft07()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let methods: Vec<_> = METHODS.iter().map(|method| describe(method, &mut schemas)).collect();
    let error = schemas.subschema_for::<Error>();
    json!({
        "openrpc": "1.3.2",
        "info": { "title": "KAOS", "version": env!("CARGO_PKG_VERSION") },
        "methods": methods,
        "x-error-data": error,
        "components": { "schemas": schemas.take_definitions(true) },
    })
}

fn describe(method: &Method, schemas: &mut SchemaGenerator) -> Value {
    let params: Vec<_> = method.params.iter().map(|param| describe_param(param, schemas)).collect();
    let mut described = json!({
        "name": method.name,
        "description": method.doc.trim(),
        "params": params,
        "result": { "name": "result", "schema": (method.result)(schemas) },
    });
    // OpenRPC has no word for subscriptions.
    if let Kind::Subscribe { notification, item } = method.kind {
        described["x-notification"] = json!({ "method": notification, "schema": item(schemas) });
    }
    described
}

fn describe_param(param: &Param, schemas: &mut SchemaGenerator) -> Value {
    let description = match (param.doc.trim(), param.name) {
        ("", "id") => "A task's ID, or `file#id`.",
        (doc, _) => doc,
    };
    json!({
        "name": param.name,
        "description": description,
        "required": param.is_required(),
        "schema": (param.schema)(schemas),
    })
}
