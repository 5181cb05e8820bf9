//! What earns a 400.

use axum::http::HeaderMap;
use serde_json::Value;

use super::replies::thinking;
use super::{Api, PLAIN_MODEL, REASONING_MODEL};

type Validity = Result<(), &'static str>;

pub fn check(api: Api, headers: &HeaderMap, body: &Value) -> Validity {
    let messages = body["messages"]
        .as_array()
        .filter(|messages| !messages.is_empty())
        .ok_or("messages: required")?;
    require(body["model"].is_string(), "model: required")?;
    match api {
        Api::Anthropic => anthropic(headers, body, messages),
        Api::OpenAi => openai(body, messages),
    }
}

fn anthropic(headers: &HeaderMap, body: &Value, messages: &[Value]) -> Validity {
    let version = headers.get("anthropic-version");
    require(
        version.is_some_and(|version| version == "2026-10-21" || version == "2023-06-01"),
        "anthropic-version: unknown",
    )?;
    require(body["max_tokens"].is_u64(), "max_tokens: required")?;
    require(
        ["temperature", "top_p", "top_k"].iter().all(|key| body.get(key).is_none()),
        "sampling cannot be set",
    )?;
    require(body["thinking"]["type"] != "disabled", "thinking cannot be turned off")?;
    require(
        !matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool")),
        "a tool cannot be forced",
    )?;
    require(messages[messages.len() - 1]["role"] == "user", "prefill is not supported")?;
    for (position, message) in messages.iter().enumerate() {
        require(message["role"] == "user" || message["role"] == "assistant", "role: unknown")?;
        for block in items(&message["content"]) {
            require(block["text"] != "", "text blocks must not be empty")?;
            if block["type"] == "tool_use" {
                require(message["content"][0] == thinking(), "thinking blocks cannot be modified")?;
                let mut results =
                    messages.get(position + 1).into_iter().flat_map(|next| items(&next["content"]));
                require(
                    results.any(|result| result["tool_use_id"] == block["id"]),
                    "tool_use without tool_result",
                )?;
            }
        }
    }
    schema(&body["output_config"]["format"]["schema"])
}

fn schema(node: &Value) -> Validity {
    require(
        node["type"] != "object" || node["additionalProperties"] == false,
        "additionalProperties must be false",
    )?;
    let bounds = ["minimum", "maximum", "minLength", "maxLength", "maxItems"];
    require(bounds.iter().all(|bound| node.get(bound).is_none()), "bounds are not supported")?;
    let properties = node["properties"].as_object().into_iter().flat_map(|all| all.values());
    properties.chain(node.get("items")).chain(items(&node["anyOf"])).try_for_each(schema)
}

fn openai(body: &Value, messages: &[Value]) -> Validity {
    if body["model"] == REASONING_MODEL {
        require(
            body["max_tokens"].is_null(),
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        )?;
        require(
            body["reasoning_effort"] != "none",
            "Unsupported value: 'reasoning_effort' does not support 'none' with this model. Supported values are: 'low', 'medium', and 'high'.",
        )?;
    } else if body["model"] == PLAIN_MODEL {
        require(
            body["reasoning_effort"].is_null(),
            "Unrecognized request argument supplied: reasoning_effort",
        )?;
    } else {
        require(
            body["max_completion_tokens"].is_null(),
            "max_completion_tokens: Extra inputs are not permitted",
        )?;
    }
    let format = &body["response_format"];
    require(
        format.is_null() || format["json_schema"]["schema"].is_object(),
        "response_format: no schema",
    )?;
    for call in messages.iter().flat_map(|message| items(&message["tool_calls"])) {
        require(call["function"]["arguments"].is_string(), "arguments: must be a string")?;
        require(
            messages.iter().any(|message| message["tool_call_id"] == call["id"]),
            "a tool call has no result",
        )?;
    }
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn require(holds: bool, otherwise: &'static str) -> Validity {
    if holds { Ok(()) } else { Err(otherwise) }
}
