//! A reply in each API's words, whole or as a stream.

use axum::Json;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Api, Fault};

/// This text holds an address, which a redactor would change.
const THOUGHT: &str = "Could it be 198.51.100.7?";
const SIGNATURE: &str = "c2lnbmVk";

pub struct Reply {
    pub api: Api,
    pub text: String,
    pub call: Option<(String, Value)>,
    pub fault: Option<Fault>,
}

pub fn thinking() -> Value {
    json!({ "type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE })
}

impl Reply {
    pub fn respond(&self, streamed: bool) -> Response {
        let mut events = match (self.api, streamed) {
            (Api::Anthropic, false) => return Json(self.message()).into_response(),
            (Api::OpenAi, false) => return Json(self.completion()).into_response(),
            (Api::Anthropic, true) => self.message_events(),
            (Api::OpenAi, true) => self.completion_events(),
        };
        if matches!(self.fault, Some(Fault::BreaksOff | Fault::ErrorInStream)) {
            events.truncate(events.len() / 2);
        }
        if self.fault == Some(Fault::ErrorInStream) {
            events.push(json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } }));
        }
        let framed = |event: &Value| match self.api {
            Api::Anthropic => {
                format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
            }
            Api::OpenAi => format!("data: {event}\n\n"),
        };
        let end = if self.api == Api::OpenAi { "data: [DONE]\n\n" } else { "" };
        (
            [(header::CONTENT_TYPE, "text/event-stream")],
            events.iter().map(framed).collect::<String>() + end,
        )
            .into_response()
    }

    fn stop(&self) -> &'static str {
        let (anthropic, openai) = match self.fault {
            Some(Fault::Refuses) => ("refusal", "content_filter"),
            Some(Fault::CutOff) => ("max_tokens", "length"),
            _ if self.call.is_some() => ("tool_use", "tool_calls"),
            _ => ("end_turn", "stop"),
        };
        if self.api == Api::Anthropic { anthropic } else { openai }
    }

    fn usage(&self, output: u32) -> Value {
        match self.api {
            Api::Anthropic => json!({
                "input_tokens": 70, "cache_read_input_tokens": 30, "cache_creation_input_tokens": null, "output_tokens": output,
            }),
            Api::OpenAi => json!({ "prompt_tokens": 100, "completion_tokens": output }),
        }
    }

    fn message(&self) -> Value {
        let content = [thinking(), json!({ "type": "text", "text": self.text })];
        json!({ "type": "message", "content": content, "stop_reason": self.stop(), "usage": self.usage(20) })
    }

    fn completion(&self) -> Value {
        let message = json!({ "role": "assistant", "content": self.text });
        json!({ "choices": [{ "message": message, "finish_reason": self.stop() }], "usage": self.usage(20) })
    }

    fn message_events(&self) -> Vec<Value> {
        let start = |index: u32, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
        let delta = |index: u32, kind: &str, key: &str, text: &str| json!({ "type": "content_block_delta", "index": index, "delta": { "type": kind, key: text } });
        let mut events = vec![
            json!({ "type": "message_start", "message": { "usage": self.usage(1) } }),
            start(0, json!({ "type": "thinking", "thinking": "" })),
            delta(0, "thinking_delta", "thinking", THOUGHT),
            delta(0, "signature_delta", "signature", SIGNATURE),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "ping" }),
        ];
        if let Some((name, input)) = &self.call {
            events.push(start(
                1,
                json!({ "type": "tool_use", "id": "toolu_1", "name": name, "input": {} }),
            ));
            events.extend(
                pieces(&input.to_string())
                    .iter()
                    .map(|piece| delta(1, "input_json_delta", "partial_json", piece)),
            );
        } else {
            events.push(start(1, json!({ "type": "text", "text": "" })));
            events.extend(
                pieces(&self.text).iter().map(|piece| delta(1, "text_delta", "text", piece)),
            );
        }
        events.extend([
            json!({ "type": "content_block_stop", "index": 1 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": self.stop() }, "usage": { "output_tokens": 20 } }),
            json!({ "type": "message_stop" }),
        ]);
        events
    }

    fn completion_events(&self) -> Vec<Value> {
        let delta =
            |delta: Value| json!({ "choices": [{ "delta": delta, "finish_reason": null }] });
        let mut events = vec![delta(json!({ "role": "assistant", "content": null }))];
        events.extend(pieces(&self.text).iter().map(|piece| delta(json!({ "content": piece }))));
        if let Some((name, input)) = &self.call {
            let call = |call: Value| delta(json!({ "tool_calls": [call] }));
            events.push(call(json!({ "index": 0, "id": "call_1", "function": { "name": name } })));
            let more =
                |piece: &String| call(json!({ "index": 0, "function": { "arguments": piece } }));
            events.extend(pieces(&input.to_string()).iter().map(more));
        }
        events.push(json!({ "choices": [{ "delta": {}, "finish_reason": self.stop() }] }));
        events.push(json!({ "choices": [], "usage": self.usage(20) }));
        events
    }
}

fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(5).map(String::from_iter).collect()
}
