//! A file of rules as it is written. As in the catalogue's own tools, unknown keys are ignored.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::Value;

pub type Terms = BTreeMap<String, Term>;

#[derive(Deserialize)]
pub struct Document {
    pub rules: Option<Vec<Rule>>,
    pub terms: Option<Terms>,
}

#[derive(Deserialize)]
pub struct Rule {
    #[serde(default)]
    pub cre: Description,
    #[serde(default)]
    pub rule: Fields,
}

/// What is said to people. Its shapes vary, and none of them bears on when the rule fires.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Description {
    pub id: Option<String>,
    pub severity: Value,
    pub title: Value,
    pub category: Value,
    pub author: Value,
    pub description: Value,
    pub cause: Value,
    pub impact: Value,
    pub mitigation: Value,
    pub references: Value,
    pub tags: Value,
    pub applications: Value,
}

#[derive(Deserialize)]
pub struct Group {
    pub window: Option<String>,
    pub event: Option<Event>,
    pub correlations: Option<Vec<String>>,
    #[serde(rename = "match")]
    pub matches: Option<Vec<Term>>,
    pub order: Option<Vec<Term>>,
    pub negate: Option<Vec<Term>>,
}

#[derive(Deserialize)]
pub struct Event {
    pub source: Option<String>,
}

/// A bare string is a term with only a `value`.
pub struct Term(pub Box<Fields>);

#[derive(Default, Deserialize)]
pub struct Fields {
    pub value: Option<String>,
    pub regex: Option<String>,
    pub jq: Option<String>,
    pub field: Option<String>,
    pub count: Option<u32>,
    pub set: Option<Group>,
    pub sequence: Option<Group>,
    pub window: Option<String>,
    pub slide: Option<String>,
    pub anchor: Option<u32>,
    pub absolute: Option<bool>,
    /// YAML read it as a number or a boolean, so how it was spelt is lost.
    #[serde(skip)]
    pub unquoted: bool,
}

impl Description {
    pub fn application_names(&self) -> Vec<&str> {
        let applications = self.applications.as_array().into_iter().flatten();
        applications
            .filter_map(|application| application["name"].as_str().or(application.as_str()))
            .collect()
    }
}

impl Fields {
    /// The group, and whether it is ordered. Where a rule has both kinds, the catalogue's tools run
    /// the sequence.
    pub fn group(&self) -> Option<(&Group, bool)> {
        self.sequence
            .as_ref()
            .map(|group| (group, true))
            .or(self.set.as_ref().map(|group| (group, false)))
    }

    pub fn source(&self) -> Option<&str> {
        self.group()?.0.event.as_ref()?.source.as_deref()
    }

    pub fn has_period(&self) -> bool {
        self.window.is_some()
            || self.slide.is_some()
            || self.anchor.is_some()
            || self.absolute.is_some()
    }
}

// This is written by hand, because an untagged enum would read `value: 0x10` as 16.
impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrFields).map(|fields| Self(Box::new(fields)))
    }
}

struct TextOrFields;

impl<'de> Visitor<'de> for TextOrFields {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text, or a mapping such as `regex: ...`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Fields, E> {
        Ok(Fields { value: Some(text.to_owned()), ..Fields::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Fields, A::Error> {
        Fields::deserialize(de::value::MapAccessDeserializer::new(map))
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<Fields, E> {
        Ok(Fields { unquoted: true, ..Fields::default() })
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<Fields, E> {
        self.visit_bool(true)
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<Fields, E> {
        self.visit_bool(true)
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Fields, E> {
        self.visit_bool(true)
    }
}
