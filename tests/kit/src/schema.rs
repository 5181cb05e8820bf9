//! Derives the files in `schemas/`, in a test of each parser.

use std::{env, fs};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// Fails unless the file holds the schema of `T`. With `UPDATE_SCHEMAS` set, writes it first.
pub fn check<T: JsonSchema>(title: &str, file: &str) {
    let path = &format!("{}/../../schemas/{file}", env!("CARGO_MANIFEST_DIR"));
    let settings = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(fit_to_toml));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    if env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(path, serde_json::to_string_pretty(&schema).unwrap() + "\n").unwrap();
    }
    let published: Value = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    assert!(
        published == *schema.as_value(),
        "{path} is out of date: run `UPDATE_SCHEMAS=1 cargo test --workspace published_schema`, and then `cargo xtask bundle`"
    );
}

/// TOML has no null, and validators do not know Rust's formats for numbers.
fn fit_to_toml(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, value| key != "format" && !value.is_null());
    let nulls =
        [("anyOf", json!({ "type": "null" })), ("type", json!("null")), ("enum", json!(null))];
    for (key, null) in nulls {
        let Some(Value::Array(choices)) = schema.get_mut(key) else { continue };
        choices.retain(|choice| *choice != null);
        match (key, choices.clone().as_slice()) {
            ("type", [only]) => schema[key] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                schema.remove(key);
                for (key, value) in only {
                    schema.entry(key).or_insert(value.clone());
                }
            }
            _ => {}
        }
    }
    for (key, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten()
    {
        assert!(property["description"].is_string(), "`{key}` needs a doc comment");
    }
}
