//! The public names keep to the style that `ARCHITECTURE.md` gives.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::support::{Daemon, Scratch, repository};

#[derive(Default)]
struct Names {
    keys: BTreeSet<String>,
    choices: BTreeSet<String>,
}

impl Names {
    fn gather(&mut self, schema: &Value) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let properties = schema["properties"].as_object().into_iter().flatten();
        self.keys.extend(properties.map(|(key, _)| key.clone()));
        self.keys.extend(text(&schema["name"]).filter(|_| schema["in"] == "query"));
        let choices = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
        self.choices.extend(choices.filter_map(text));
        match schema {
            Value::Object(parts) => {
                for part in parts.values() {
                    self.gather(part);
                }
            }
            Value::Array(parts) => {
                for part in parts {
                    self.gather(part);
                }
            }
            _ => {}
        }
    }
}

#[test]
fn the_api_the_config_and_packs_name_things_alike() {
    let scratch = Scratch::new();
    let mut names = Names::default();
    names.gather(&Daemon::start(&scratch).json("openapi.json"));
    for file in ["schemas/config.schema.json", "schemas/pack.schema.json"] {
        names.gather(&serde_json::from_slice(&fs::read(repository().join(file)).unwrap()).unwrap());
    }
    assert!(["min_severity", "step_ms", "must_fire"].iter().all(|key| names.keys.contains(*key)));
    assert!(names.choices.contains("task-failed"));

    let [snake_case, kebab_case, other_unit] =
        ["^[a-z0-9_]+$", "^[a-z0-9-]+$", "(^|_)(secs|seconds|millis|minutes|kb|mb|gb)$"]
            .map(|pattern| Regex::new(pattern).unwrap());
    let keys =
        names.keys.iter().filter(|key| !snake_case.is_match(key) || other_unit.is_match(key));
    let odd: Vec<_> =
        keys.chain(names.choices.iter().filter(|choice| !kebab_case.is_match(choice))).collect();
    assert!(odd.is_empty(), "{odd:?}");
}
