//! Checks JSON against the part of JSON Schema that both providers enforce: `type`, `enum`,
//! `const`, `anyOf`, `items`, `properties`, `required` and `additionalProperties: false`.

use serde_json::Value;

/// The JSON in a reply. Some servers let a model put it in a code fence.
pub fn parse(text: &str, schema: &Value) -> Result<Value, String> {
    let text = text.trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let text = fenced.map_or(text, |inside| inside.trim_start_matches("json"));
    let json = serde_json::from_str(text).map_err(|error| format!("it is not JSON ({error})"))?;
    check(&json, schema, "answer").map(|()| json)
}

pub fn check(json: &Value, schema: &Value, place: &str) -> Result<(), String> {
    let has_type = match &schema["type"] {
        Value::Null => true,
        Value::Array(names) => names.iter().any(|name| is_of_type(json, name)),
        name => is_of_type(json, name),
    };
    if !has_type {
        return Err(format!("`{place}` is not of the type {}", schema["type"]));
    }
    let fits = |option: &Value| check(json, option, place).is_ok();
    if schema["enum"].as_array().is_some_and(|choices| !choices.contains(json))
        || schema.get("const").is_some_and(|only| only != json)
        || schema["anyOf"].as_array().is_some_and(|options| !options.iter().any(fits))
    {
        return Err(format!("`{place}` is none of its choices"));
    }
    for item in json.as_array().into_iter().flatten() {
        check(item, &schema["items"], &format!("{place}[]"))?;
    }
    let Some(object) = json.as_object() else { return Ok(()) };
    let mut required =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(name) = required.find(|name| !object.contains_key(*name)) {
        return Err(format!("`{place}` lacks `{name}`"));
    }
    object.iter().try_for_each(|(name, value)| match schema["properties"].get(name) {
        Some(schema) => check(value, schema, &format!("{place}.{name}")),
        None if schema["additionalProperties"] == false => {
            Err(format!("`{place}` has the unknown key `{name}`"))
        }
        None => Ok(()),
    })
}

fn is_of_type(json: &Value, name: &Value) -> bool {
    match name.as_str().unwrap_or_default() {
        "object" => json.is_object(),
        "array" => json.is_array(),
        "string" => json.is_string(),
        "integer" => json.is_i64() || json.is_u64(),
        "number" => json.is_number(),
        "boolean" => json.is_boolean(),
        "null" => json.is_null(),
        _ => false,
    }
}
