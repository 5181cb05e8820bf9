//! Holds the daemon's answers to its own description, from which the dashboard's types are made.

use std::sync::OnceLock;

use serde_json::Value;

use super::Daemon;

impl Daemon<'_> {
    /// As [`Self::json`], but it fails unless the answer is as the description says.
    #[track_caller]
    pub fn described(&self, route: &str) -> Value {
        let (status, answer) = self.send_as(&self.token("token"), "GET", route, &Value::Null);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }

    /// The token of a browser that the operator has signed in.
    pub fn browser(&self) -> String {
        let (_, session) = self.send_as(&self.token("token"), "POST", "sessions", &Value::Null);
        session["token"].as_str().unwrap().to_owned()
    }

    /// Gives the status and the answer, which must be as the description says.
    #[track_caller]
    pub fn send_as(&self, token: &str, method: &str, route: &str, body: &Value) -> (u16, Value) {
        static DESCRIPTION: OnceLock<Value> = OnceLock::new();
        let description = DESCRIPTION.get_or_init(|| self.json("openapi.json"));
        let request = self.request(method, &format!("/api/v1/{route}")).bearer_auth(token);
        let response = if body.is_null() { request } else { request.json(body) }.send().unwrap();
        let status = response.status().as_u16();
        let answer: Value = response.json().unwrap();
        let mut parts: Vec<&str> = route.split('?').next().unwrap().split('/').collect();
        if parts.len() > 1 && parts[0] != "audit" {
            parts[1] = "{id}";
        }
        let operation = &description["paths"][format!("/api/v1/{}", parts.join("/"))];
        let responses = &operation[method.to_lowercase()]["responses"];
        let content = &responses[if status == 200 { "200" } else { "default" }]["content"];
        if let Err(why) = check(&answer, &content["application/json"]["schema"], description) {
            panic!("{method} {route}: {why}\n{answer}");
        }
        (status, answer)
    }
}

/// This is stricter than JSON Schema: each key of an answer must be described.
fn check(value: &Value, schema: &Value, root: &Value) -> Result<(), String> {
    let require = |holds: bool| holds.then_some(()).ok_or(format!("{value} is not {schema}"));
    require(!schema.is_null())?;
    if let Some(target) = schema["$ref"].as_str() {
        return check(value, root.pointer(&target[1..]).unwrap(), root);
    }
    if let Some(forms) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return require(forms.iter().any(|form| check(value, form, root).is_ok()));
    }
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let types = &schema["type"];
    require(types == kind || types.as_array().is_some_and(|all| all.contains(&kind.into())))?;
    require(schema["enum"].as_array().is_none_or(|choices| choices.contains(value)))?;
    require(schema.get("const").is_none_or(|only| only == value))?;
    for key in schema["required"].as_array().into_iter().flatten() {
        require(value.is_null() || value.get(key.as_str().unwrap()).is_some())?;
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        let described = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
        check(inner, described, root).map_err(|why| format!("{key}: {why}"))?;
    }
    value.as_array().into_iter().flatten().try_for_each(|item| check(item, &schema["items"], root))
}
