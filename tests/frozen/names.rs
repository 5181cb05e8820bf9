//! Commands, flags, keys, routes and tools only ever gain.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use regex::Regex;
use serde_json::{Value, json};

use super::release;
use crate::help_files::commands;
use crate::support::{Daemon, Scratch};

/// The names that each place takes, such as a command's flags or a table's keys.
#[derive(Default)]
struct Names(BTreeMap<String, BTreeSet<String>>);

impl Names {
    fn add(&mut self, place: &str, name: &str) {
        self.0.entry(place.to_owned()).or_default().insert(name.to_owned());
    }

    fn add_commands(&mut self, scratch: &Scratch) {
        let flags = Regex::new(r"(?m)^  (?:(-\w)(?:, )?|    )(--[\w-]+)?").unwrap();
        for (words, help) in commands(scratch) {
            let place = format!("picket {}", words.join(" "));
            for found in flags.captures_iter(&help) {
                for flag in found.iter().skip(1).flatten() {
                    self.add(place.trim(), flag.as_str());
                }
            }
        }
    }

    /// By their paths, as the names of a schema's types are not public.
    fn add_keys(&mut self, place: &str, schema: &Value, root: &Value) {
        if let Some(target) = schema["$ref"].as_str() {
            self.add_keys(place, root.pointer(&target[1..]).expect(target), root);
        }
        for (key, inner) in entries(&schema["properties"]) {
            self.add(place, key);
            self.add_keys(&format!("{place}.{key}"), inner, root);
        }
        for choice in
            items(&schema["enum"]).chain([&schema["const"]]).filter(|value| value.is_string())
        {
            self.add(place, &choice.to_string());
        }
        for form in ["anyOf", "oneOf", "allOf"].iter().flat_map(|key| items(&schema[key])) {
            self.add_keys(place, form, root);
        }
        for (key, mark) in [("items", "[]"), ("additionalProperties", ".*")] {
            if schema[key].is_object() {
                self.add_keys(&format!("{place}{mark}"), &schema[key], root);
            }
        }
    }

    fn add_routes(&mut self, api: &Value) {
        for (path, methods) in entries(&api["paths"]) {
            for (method, operation) in entries(methods) {
                self.add(path, method);
                let route = format!("{path} {method}");
                for parameter in items(&operation["parameters"]) {
                    self.add(&route, parameter["name"].as_str().unwrap());
                }
                let bodies =
                    [("in", &operation["requestBody"]), ("out", &operation["responses"]["200"])];
                for (way, body) in bodies {
                    for (_, content) in entries(&body["content"]) {
                        self.add_keys(&format!("{route} {way}"), &content["schema"], api);
                    }
                }
            }
        }
    }

    fn add_tools(&mut self, scratch: &Scratch) {
        let mut command = scratch.command(&["mcp", "--config", "picket.toml"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        for message in [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
        ] {
            writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
        }
        let listed = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
        server.wait().unwrap();
        for tool in items(&serde_json::from_str::<Value>(&listed).unwrap()["result"]["tools"]) {
            let name = tool["name"].as_str().unwrap();
            let schema = &tool["inputSchema"];
            self.add("mcp", name);
            self.add_keys(&format!("mcp {name}"), schema, schema);
        }
    }

    fn listing(&self) -> String {
        let line = |(place, names): (&String, &BTreeSet<String>)| {
            format!("{place}: {}\n", Vec::from_iter(names.iter().cloned()).join(" "))
        };
        self.0.iter().map(line).collect()
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn every_released_name_is_still_there() {
    let scratch = Scratch::new();
    let mut today = Names::default();
    today.add_commands(&scratch);
    for kind in ["config", "pack"] {
        let schema = serde_json::from_str(&scratch.run(&["schema", kind]).stdout).unwrap();
        today.add_keys(kind, &schema, &schema);
    }
    today.add_routes(&Daemon::start(&scratch).json("openapi.json"));
    today.add_tools(&scratch);
    // For the next release's fixtures.
    fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join("names.txt"), today.listing()).unwrap();

    let released = fs::read_to_string(release().join("names.txt")).unwrap();
    let mut lost = Vec::new();
    for (place, names) in released.lines().map(|line| line.split_once(": ").unwrap()) {
        let is_lost = |name: &&str| today.0.get(place).is_none_or(|all| !all.contains(*name));
        lost.extend(names.split(' ').filter(is_lost).map(|name| format!("{place}: {name}")));
    }
    assert!(lost.is_empty(), "released names have gone: {lost:#?}");
}
