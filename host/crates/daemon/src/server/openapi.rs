//! The OpenAPI description of a table of routes.

use picket_api::wire::Refusal;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::routes::{Operation, Route};

pub fn describe<'a, S: 'a>(routes: impl IntoIterator<Item = &'a Route<S>>) -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.definitions_path = "/components/schemas".into();
    let mut requests = settings.clone().for_deserialize().into_generator();
    let mut replies = settings.for_serialize().into_generator();
    let refusal = json!({
        "description": "Why it was not done",
        "content": { "application/json": { "schema": replies.subschema_for::<Refusal>() } },
    });
    let mut paths = json!({});
    for route in routes {
        let json = json!({
            "summary": route.summary,
            "x-access": route.access.name(),
            "x-role": route.need.role,
            "x-all-targets": route.need.all_targets,
            "parameters": [],
            "responses": { "default": refusal },
        });
        let mut operation = Operation { json, requests: &mut requests, replies: &mut replies };
        (route.describe)(&mut operation);
        paths[&route.path][route.method.as_str().to_lowercase()] = operation.json;
    }
    let mut schemas = requests.take_definitions(true);
    schemas.extend(replies.take_definitions(true));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Picket", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}
