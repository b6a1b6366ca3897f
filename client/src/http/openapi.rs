//! Writes the OpenAPI document from the table of routes.

use axum::http::Method;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::access::is_public;
use super::refusal::Refusal;
use super::route::Route;

pub(super) fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let settings = settings.with(|it| it.definitions_path = "/components/schemas".into());
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Waybook", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"apiKey": []}, {"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": {
                "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
                "bearer": {"type": "http", "scheme": "bearer"},
            },
        },
    })
}

fn operation(route: &Route, schemas: &mut SchemaGenerator) -> Value {
    let as_json = |schema: Value| json!({"application/json": {"schema": schema}});
    let (reply, refusal) = ((route.reply)(schemas), schemas.subschema_for::<Refusal>());
    let is_in_path = |name: &str| route.path.contains(&format!("{{{name}}}"));
    let has_body = matches!(route.method, Method::POST | Method::PUT) && !route.is_upload;
    let parameters = route.form.listed().filter(|(name, _)| is_in_path(name) || !has_body);
    let parameters = parameters.map(|(name, schema)| {
        let place = if is_in_path(name) { "path" } else { "query" };
        let is_required = route.form.required().any(|it| it == name);
        json!({"name": name, "in": place, "required": is_required, "schema": schema})
    });
    let mut operation = json!({
        "operationId": route.id,
        "summary": route.summary,
        "parameters": Value::from_iter(parameters),
        "responses": {
            "200": {"description": "Done", "content": as_json(reply.into())},
            "default": {"description": "Refused", "content": as_json(refusal.into())},
        },
    });
    let body = route.form.schema(|name| !is_in_path(name));
    if route.is_upload {
        let file = json!({"schema": {"type": "string", "format": "binary"}});
        operation["requestBody"] =
            json!({"required": true, "content": {"application/octet-stream": file}});
    } else if has_body && body["properties"] != json!({}) {
        let is_required = body.contains_key("required");
        operation["requestBody"] =
            json!({"required": is_required, "content": as_json(body.into())});
    }
    if is_public(route.path) {
        operation["security"] = json!([]);
    }
    operation
}
