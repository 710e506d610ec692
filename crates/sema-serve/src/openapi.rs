//! The OpenAPI document, with the very schemas that the decoder enforces.

use std::collections::BTreeMap;

use sema_driver::Function;
use sema_runtime::FailureKind;
use sema_schema::SchemaWriter;
use serde_json::{Map, Value, json};

use crate::Api;
use crate::reply::telling;

const SCHEMAS: &str = "#/components/schemas/";
/// With a dot, which the name of none of a program's types has.
const ERROR: &str = "sema.Error";

/// What can go wrong outside of a model call.
const REFUSALS: [(u16, &str); 7] = [
    (401, "the bearer token is missing or wrong"),
    (403, "the Host or the Origin is foreign"),
    (413, "the body is too large"),
    (422, "the body has defects or breaks a `require`, or the function gave an error"),
    (500, "the call ended in a fault"),
    (503, "the server is busy"),
    (504, "the call passed its time limit"),
];

impl Api {
    pub fn openapi(&self, needs_token: bool) -> Value {
        let mut writer = SchemaWriter::new(self.app.types(), SCHEMAS);
        let path = |function: Function| {
            (format!("/{}", function.export.name), json!({"post": operation(function, &mut writer)}))
        };
        let paths: Map<String, Value> = self.functions().map(path).collect();
        let mut schemas = writer.finish();
        schemas.insert(ERROR.into(), error_schema());
        let title = self.app.layout.entry.file_stem().unwrap_or_default().to_string_lossy();
        let mut document = json!({
            "openapi": "3.1.0",
            "info": {"title": title, "version": sema_schema::ABI_VERSION.to_string()},
            "paths": paths,
            "components": {"schemas": schemas},
        });
        if needs_token {
            document["components"]["securitySchemes"] =
                json!({"token": {"type": "http", "scheme": "bearer"}});
            document["security"] = json!([{"token": []}]);
        }
        document
    }
}

fn operation(function: Function, writer: &mut SchemaWriter) -> Value {
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let (value, error) = function.result_types();
    let mut reasons: BTreeMap<u16, Vec<&str>> = BTreeMap::new();
    let failures = error
        .iter()
        .flat_map(|_| FailureKind::ALL.map(telling))
        .map(|(status, words)| (status.as_u16(), words));
    REFUSALS
        .into_iter()
        .chain(failures)
        .for_each(|(status, words)| reasons.entry(status).or_default().push(words));
    let mut responses =
        json!({"200": {"description": "The function's value", "content": content(writer.schema(value))}});
    for (status, mut reasons) in reasons {
        reasons.dedup();
        let schema = json!({"$ref": format!("{SCHEMAS}{ERROR}")});
        responses[status.to_string()] =
            json!({"description": reasons.join("; "), "content": content(schema)});
    }
    let required = function.parameters().iter().any(|field| function.types().is_required(field));
    let mut operation = json!({
        "operationId": function.export.name,
        "requestBody": {"required": required, "content": content(writer.schema(function.arguments))},
        "responses": responses,
    });
    if let Some(doc) = &function.export.doc {
        operation["description"] = doc.trim().into();
    }
    operation
}

fn error_schema() -> Value {
    let (text, stage) =
        (json!({"type": "string"}), json!({"type": "string", "enum": ["R0", "R1", "R2", "R3"]}));
    let defect = json!({
        "type": "object",
        "properties": {"stage": stage, "path": text, "message": text},
        "required": ["stage", "path", "message"],
    });
    let error = json!({
        "type": "object",
        "properties": {
            "kind": text,
            "message": text,
            "stage": stage,
            "defects": {"type": "array", "items": defect},
            "value": {"description": "An error of the program's own type"},
        },
        "required": ["kind", "message"],
    });
    json!({"type": "object", "properties": {"error": error}, "required": ["error"]})
}
