//! Writes the OpenAPI document from the table of routes.

use serde_json::{Value, json};

use super::access::is_public;
use super::route::Shape::{self, Fields, List, Number, Object, OrNull, Text};
use super::route::{KEY, Route, Verb};
use crate::mcp::schema::{Parameter, object_schema};

/// What [`crate::peer::whole_memory_json`] writes.
const MEMORY: Shape = Fields(&[
    ("content", Text),
    ("content_hash", Text),
    ("tags", List(&Text)),
    ("memory_type", OrNull(&Text)),
    ("metadata", Object),
    ("created_at", Number),
    ("updated_at", Number),
    ("created_at_iso", Text),
    ("updated_at_iso", Text),
    ("state", Text),
    ("superseded_by", List(&Text)),
    ("origin", OrNull(&Object)),
]);

pub(super) fn document(routes: &[Route]) -> Value {
    let mut paths = json!({});
    for route in routes {
        let method = match route.verb {
            Verb::Get => "get",
            Verb::Post | Verb::Upload => "post",
            Verb::Put => "put",
            Verb::Delete => "delete",
        };
        paths[route.path][method] = operation(route);
    }
    let mut refusal = schema(Fields(&[("detail", Text)]));
    refusal["properties"]["remedy"] = schema(Text);
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Waybook", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"apiKey": []}, {"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": {"Memory": schema(MEMORY), "Refusal": refusal},
            "securitySchemes": {
                "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
                "bearer": {"type": "http", "scheme": "bearer"},
            },
        },
    })
}

fn operation(route: &Route) -> Value {
    let as_json = |schema| json!({"application/json": {"schema": schema}});
    let in_query = |it: &Parameter| json!({"name": it.name, "in": "query", "required": it.is_required, "schema": it.schema()});
    let mut operation = json!({
        "summary": route.summary,
        "responses": {
            "200": {"description": "Done", "content": as_json(schema(route.reply))},
            "default": {"description": "Refused", "content": as_json(reference("Refusal"))},
        },
    });
    let key = json!({"name": KEY, "in": "path", "required": true, "schema": schema(Text)});
    let mut in_address = Vec::from_iter(route.has_key().then_some(key));
    let parameters = route.parameters.concat();
    match route.verb {
        Verb::Post | Verb::Put if !parameters.is_empty() => {
            let is_required = parameters.iter().any(|it| it.is_required);
            let content = as_json(object_schema(&parameters).into());
            operation["requestBody"] = json!({"required": is_required, "content": content});
        }
        _ => in_address.extend(parameters.iter().map(in_query)),
    }
    if route.verb == Verb::Upload {
        let file = json!({"schema": {"type": "string", "format": "binary"}});
        operation["requestBody"] =
            json!({"required": true, "content": {"application/octet-stream": file}});
    }
    if is_public(route.path) {
        operation["security"] = json!([]);
    }
    operation["parameters"] = in_address.into();
    operation
}

fn schema(shape: Shape) -> Value {
    match shape {
        Text => json!({"type": "string"}),
        Shape::Integer => json!({"type": "integer"}),
        Number => json!({"type": "number"}),
        Shape::Boolean => json!({"type": "boolean"}),
        Object => json!({"type": "object"}),
        Shape::Memory => reference("Memory"),
        List(item) => json!({"type": "array", "items": schema(*item)}),
        OrNull(shape) => json!({"anyOf": [schema(*shape), {"type": "null"}]}),
        Fields(fields) => json!({
            "type": "object",
            "properties": Value::from_iter(fields.iter().map(|&(name, it)| (name, schema(it)))),
            "required": Value::from_iter(fields.iter().map(|&(name, _)| name)),
        }),
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}
