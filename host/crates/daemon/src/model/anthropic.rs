//! Anthropic's Messages API.

use std::collections::BTreeMap;

use picket_config::Llm;
use serde_json::{Map, Value, json};

use super::chat::{
    Assembly, Prompt, Reply, ReplyPart, Stop, Tool, ToolCall, ToolResult, Turn, arguments, count,
    string,
};

pub const VERSION: &str = "2026-10-21";

pub fn body(llm: &Llm, prompt: &Prompt, streamed: bool) -> Value {
    let mut body = json!({
        "model": llm.model,
        "max_tokens": llm.max_tokens,
        "system": prompt.instructions,
        "messages": prompt.turns.iter().map(message).collect::<Value>(),
        "stream": streamed,
    });
    if let Some(effort) = &llm.effort {
        body["output_config"]["effort"] = json!(effort);
    }
    if let Some(schema) = &prompt.schema {
        body["output_config"]["format"] = json!({ "type": "json_schema", "schema": schema });
    }
    if !prompt.tools.is_empty() {
        let tool = |tool: &Tool| {
            json!({
                "name": tool.name,
                "description": tool.description,
                "input_schema": tool.parameters,
            })
        };
        body["tools"] = prompt.tools.iter().map(tool).collect();
        if prompt.must_answer {
            body["tool_choice"] = json!({ "type": "none" });
        }
    }
    body
}

fn message(turn: &Turn) -> Value {
    let block = |part: &ReplyPart| match part {
        // The API writes blank text blocks, but refuses them in a request.
        ReplyPart::Text(text) if text.trim().is_empty() => None,
        ReplyPart::Text(text) => Some(json!({ "type": "text", "text": text })),
        ReplyPart::Call(call) => Some(
            json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.input }),
        ),
        ReplyPart::Thinking(block) => Some(block.clone()),
    };
    let result = |result: &ToolResult| {
        json!({
            "type": "tool_result",
            "tool_use_id": result.id,
            "content": result.text,
            "is_error": result.is_error,
        })
    };
    let (role, content) = match turn {
        Turn::User(text) => ("user", json!(text)),
        Turn::Model(parts) => ("assistant", parts.iter().filter_map(block).collect()),
        Turn::Results(results) => ("user", results.iter().map(result).collect()),
    };
    json!({ "role": role, "content": content })
}

pub fn reply(json: &Value) -> Option<Reply> {
    let part = |block: &Value| match block["type"].as_str()? {
        "text" => Some(ReplyPart::Text(string(&block["text"]))),
        "tool_use" => Some(ReplyPart::Call(ToolCall {
            id: string(&block["id"]),
            name: string(&block["name"]),
            input: block["input"].clone(),
        })),
        "thinking" | "redacted_thinking" => Some(ReplyPart::Thinking(block.clone())),
        _ => None,
    };
    let stop = match json["stop_reason"].as_str()? {
        "end_turn" | "tool_use" | "stop_sequence" => Stop::Finished,
        "max_tokens" | "model_context_window_exceeded" => Stop::CutOff,
        "refusal" => Stop::Refused,
        other => Stop::Other(other.to_owned()),
    };
    let used = |name: &str| count(&json["usage"][name]);
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = used("input_tokens")
        .map(|uncached| cached.into_iter().filter_map(used).fold(uncached, u32::saturating_add));
    let parts = json["content"].as_array()?.iter().filter_map(part).collect();
    Some(Reply { parts, stop, usage: input.zip(used("output_tokens")) })
}

#[derive(Default)]
pub struct Stream {
    blocks: BTreeMap<u64, Map<String, Value>>,
    usage: Map<String, Value>,
    stop_reason: Value,
    is_whole: bool,
}

impl Stream {
    fn note_usage(&mut self, usage: &Value) {
        let given = usage.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        self.usage.extend(given.map(|(name, value)| (name.clone(), value.clone())));
    }

    fn extend_block(&mut self, index: u64, delta: &Value) -> Option<String> {
        let key = match delta["type"].as_str()? {
            "text_delta" => "text",
            "input_json_delta" => "partial_json",
            "thinking_delta" => "thinking",
            "signature_delta" => "signature",
            _ => return None,
        };
        let block = self.blocks.get_mut(&index)?;
        let more = delta[key].as_str()?;
        match block.entry(key).or_insert(Value::Null) {
            Value::String(text) => text.push_str(more),
            other => *other = more.into(),
        }
        (key == "text").then(|| more.to_owned())
    }
}

impl Assembly for Stream {
    fn take(&mut self, event: &Value) -> Option<String> {
        match event["type"].as_str()? {
            "message_start" => self.note_usage(&event["message"]["usage"]),
            "content_block_start" => {
                self.blocks
                    .insert(event["index"].as_u64()?, event["content_block"].as_object()?.clone());
            }
            "content_block_delta" => {
                return self.extend_block(event["index"].as_u64()?, &event["delta"]);
            }
            "message_delta" => {
                self.stop_reason = event["delta"]["stop_reason"].clone();
                self.note_usage(&event["usage"]);
            }
            "message_stop" => self.is_whole = true,
            _ => {}
        }
        None
    }

    fn finish(&mut self) -> Option<Value> {
        for block in self.blocks.values_mut() {
            if let Some(input) = block.remove("partial_json") {
                block.insert("input".into(), arguments(&string(&input)));
            }
        }
        let content: Vec<_> = self.blocks.values().collect();
        self.is_whole.then(
            || json!({ "content": content, "stop_reason": self.stop_reason, "usage": self.usage }),
        )
    }
}
