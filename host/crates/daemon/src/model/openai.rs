//! Chat completions, as OpenAI, llama.cpp and Ollama serve them.

use picket_config::Llm;
use serde_json::{Value, json};

use super::chat::{
    Assembly, Prompt, Reply, ReplyPart, Stop, Tool, ToolCall, ToolResult, Turn, arguments,
    calls_in, count, string, text_of,
};

/// The settings on which servers of this API disagree.
///
/// OpenAI's reasoning models refuse `max_tokens`, while other servers refuse its successor, or
/// ignore it and so have no limit. An address or a model's name does not say which is behind a
/// proxy, but a refusal does.
#[derive(Clone, PartialEq)]
pub struct Dialect {
    limit_key: &'static str,
    effort: Option<String>,
}

impl Dialect {
    pub fn usual(llm: &Llm) -> Self {
        Self { limit_key: "max_tokens", effort: llm.effort.clone() }
    }

    /// What to try after this refusal, if it names one of these settings. Each changes only once.
    pub fn after_refusal(&self, refusal: &str) -> Option<Self> {
        let mut next = self.clone();
        if refusal.contains("max_completion_tokens") && refusal.contains("not supported") {
            next.limit_key = "max_completion_tokens";
        } else if refusal.contains("reasoning_effort") && self.effort.as_deref() == Some("none") {
            // A model that always thinks lists its levels. One that never does knows none.
            next.effort = refusal.contains("'low'").then(|| "low".to_owned());
        }
        (next != *self).then_some(next)
    }
}

pub fn body(llm: &Llm, dialect: &Dialect, prompt: &Prompt, streamed: bool) -> Value {
    let mut body = json!({ "model": llm.model, "stream": streamed });
    body[dialect.limit_key] = llm.max_tokens.into();
    let mut system = prompt.instructions.clone();
    if let Some(schema) = &prompt.schema {
        // These servers hold the model to the schema, but do not show it to the model.
        system += &format!("\n\nReply with JSON alone, of this schema:\n{schema}");
        body["response_format"] =
            json!({ "type": "json_schema", "json_schema": { "name": "answer", "schema": schema } });
    }
    let system = json!({ "role": "system", "content": system });
    body["messages"] = [system].into_iter().chain(prompt.turns.iter().flat_map(messages)).collect();
    if let Some(effort) = &dialect.effort {
        body["reasoning_effort"] = json!(effort);
    }
    if streamed {
        body["stream_options"] = json!({ "include_usage": true });
    }
    // Ollama has no `tool_choice`, so the way to get an answer is to offer no tools.
    if !prompt.tools.is_empty() && !prompt.must_answer {
        let tool = |tool: &Tool| {
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
            json!({ "type": "function", "function": function })
        };
        body["tools"] = prompt.tools.iter().map(tool).collect();
    }
    body
}

fn messages(turn: &Turn) -> Vec<Value> {
    let result = |result: &ToolResult| json!({ "role": "tool", "tool_call_id": result.id, "content": result.text });
    match turn {
        Turn::User(text) => vec![json!({ "role": "user", "content": text })],
        Turn::Results(results) => results.iter().map(result).collect(),
        Turn::Model(parts) => {
            let mut message = json!({ "role": "assistant", "content": text_of(parts) });
            let calls: Vec<_> = calls_in(parts)
                .map(|asked| call(&asked.id, &asked.name, &asked.input.to_string()))
                .collect();
            if !calls.is_empty() {
                message["tool_calls"] = calls.into();
            }
            vec![message]
        }
    }
}

fn call(id: &str, name: &str, arguments: &str) -> Value {
    json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
}

pub fn reply(json: &Value) -> Option<Reply> {
    let choice = &json["choices"][0];
    let message = choice.get("message")?;
    let call = |(position, written): (usize, &Value)| {
        ReplyPart::Call(ToolCall {
            id: Some(string(&written["id"]))
                .filter(|id| !id.is_empty())
                .unwrap_or(format!("call_{position}")),
            name: string(&written["function"]["name"]),
            input: arguments(&string(&written["function"]["arguments"])),
        })
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten().enumerate().map(call);
    let stop = match choice["finish_reason"].as_str() {
        _ if !string(&message["refusal"]).is_empty() => Stop::Refused,
        None | Some("stop" | "tool_calls") => Stop::Finished,
        Some("length") => Stop::CutOff,
        Some("content_filter") => Stop::Refused,
        Some(other) => Stop::Other(other.to_owned()),
    };
    Some(Reply {
        parts: [ReplyPart::Text(string(&message["content"]))].into_iter().chain(calls).collect(),
        stop,
        usage: count(&json["usage"]["prompt_tokens"])
            .zip(count(&json["usage"]["completion_tokens"])),
    })
}

#[derive(Default)]
pub struct Stream {
    content: String,
    refusal: String,
    calls: Vec<PartialCall>,
    finish_reason: Option<String>,
    usage: Value,
}

struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Stream {
    fn extend_call(&mut self, delta: &Value) {
        let index = delta["index"].as_u64();
        let id = string(&delta["id"]);
        let [name, arguments] = ["name", "arguments"].map(|key| string(&delta["function"][key]));
        // A new id is a new call, also where a server gives them all one index.
        match self
            .calls
            .iter_mut()
            .rfind(|call| call.index == index && (id.is_empty() || call.id == id))
        {
            Some(call) => call.arguments += &arguments,
            None => self.calls.push(PartialCall { index, id, name, arguments }),
        }
    }
}

impl Assembly for Stream {
    fn take(&mut self, event: &Value) -> Option<String> {
        if event["usage"].is_object() {
            self.usage = event["usage"].clone();
        }
        let choice = &event["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        let delta = &choice["delta"];
        for piece in delta["tool_calls"].as_array().into_iter().flatten() {
            self.extend_call(piece);
        }
        self.refusal += &string(&delta["refusal"]);
        let text = string(&delta["content"]);
        self.content += &text;
        Some(text).filter(|text| !text.is_empty())
    }

    fn finish(&mut self) -> Option<Value> {
        let calls: Value = self
            .calls
            .iter()
            .map(|partial| call(&partial.id, &partial.name, &partial.arguments))
            .collect();
        let message =
            json!({ "content": self.content, "refusal": self.refusal, "tool_calls": calls });
        let choice = json!({ "message": message, "finish_reason": self.finish_reason.as_ref()? });
        Some(json!({ "choices": [choice], "usage": self.usage }))
    }
}
