//! Writes converted rules as a pattern pack.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value, value};

use super::Options;
use super::condition::{Condition, Excuse, Search, Step};
use super::required_text::required_patterns;
use super::schema::Rule;

/// The most that Picket loads.
const MAX_BYTES: usize = 4 << 20;

pub struct Pack<'a> {
    toml: String,
    license: &'a str,
}

impl<'a> Pack<'a> {
    pub fn new(options: &Options<'a>) -> Self {
        let mut header = Table::new();
        header["name"] = value(options.name);
        header["version"] = value("1.0.0");
        header["description"] = value("Common Reliability Enumeration rules.");
        header["metadata"] = value(InlineTable::from_iter([("license", options.license)]));
        let notice = "# Converted by `picket pack import-cre`. Each rule names its author.";
        Self { toml: format!("{notice}\n\n[pack]\n{header}"), license: options.license }
    }

    pub fn add(&mut self, id: &str, rule: &Rule, condition: &Condition) -> Result<()> {
        let cre = &rule.cre;
        let title =
            Some(one_line(&cre.title)).filter(|title| !title.is_empty()).unwrap_or(id.to_owned());
        let mut table = Table::new();
        table["id"] = value(id);
        table["title"] = value(&title);
        table["severity"] = value(severity(&cre.severity)?);
        when(condition, &mut table);
        let cause = [("", &cre.description), ("", &cre.cause), ("Impact: ", &cre.impact)];
        let advice = [("", &cre.mitigation), ("See:\n", &cre.references)];
        let templates =
            [("summary", title), ("cause", paragraphs(&cause)), ("advice", paragraphs(&advice))];
        for (key, text) in templates.iter().filter(|(_, text)| !text.is_empty()) {
            table[key] = value(text.replace('{', "{{").replace('}', "}}"));
        }
        let metadata = [
            ("author", one_line(&cre.author)),
            ("license", self.license.to_owned()),
            ("category", one_line(&cre.category)),
            ("tags", one_line(&cre.tags)),
            ("applications", cre.application_names().join(", ")),
            ("source", rule.rule.source().unwrap_or_default().to_owned()),
            ("references", one_line(&cre.references)),
        ];
        let mut metadata: Table =
            metadata.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        metadata.set_dotted(true);
        table["metadata"] = Item::Table(metadata);
        self.toml += &format!("\n[[rule]]\n{}", DocumentMut::from(table));
        Ok(())
    }

    pub fn check_size(&self) -> Result<()> {
        let fits = self.toml.len() <= MAX_BYTES;
        let limit = MAX_BYTES >> 20;
        ensure!(fits, "the pack would be over {limit} MiB: import fewer rules at a time");
        Ok(())
    }

    pub fn into_toml(self) -> String {
        self.toml
    }
}

fn when(condition: &Condition, table: &mut Table) {
    let Condition { ordered, steps, within, excuses } = condition;
    let searches =
        || steps.iter().map(|step| &step.search).chain(excuses.iter().map(|excuse| &excuse.search));
    // Plain text is in an entry if it is in one of its lines.
    let spans = searches().any(may_span_lines);
    if let ([Step { search: Search { regex, text }, count: 1 }], [], false) =
        (&steps[..], &excuses[..], spans)
    {
        table[if text.is_some() { "text" } else { "pattern" }] =
            value(text.as_ref().unwrap_or(regex));
        return;
    }
    if spans {
        let patterns = |search: &Search| {
            let found = may_span_lines(search).then(|| required_patterns(&search.regex)).flatten();
            found.unwrap_or_else(|| vec![search.regex.clone()])
        };
        table["pattern"] = list(searches().flat_map(patterns).map(Value::from));
    }
    table["multiline"] = value(true);
    table[if *ordered { "order" } else { "all" }] = list(steps.iter().map(step));
    if *within > 0 {
        table["within"] = value(time(*within));
    }
    if !excuses.is_empty() {
        table["unless"] = list(excuses.iter().map(excuse));
    }
}

/// A wrong yes costs only time, so this says yes when in doubt.
fn may_span_lines(search: &Search) -> bool {
    search.text.is_none() && search.regex.contains(['*', '+', '{', '^', '$', '['])
}

fn step(Step { search, count }: &Step) -> Value {
    let mut table = InlineTable::from_iter([("pattern", &search.regex)]);
    if *count > 1 {
        table.insert("count", i64::from(*count).into());
    }
    shortest(table, search)
}

fn excuse(Excuse { search, anchor, slide, window, absolute }: &Excuse) -> Value {
    let mut table = InlineTable::from_iter([("pattern", &search.regex)]);
    if *anchor > 0 {
        table.insert("from", (i64::from(*anchor) + 1).into());
    }
    if *slide != 0 {
        table.insert("shift", time(*slide).into());
    }
    if *absolute || *window != 0 {
        table.insert(if *absolute { "for" } else { "extend" }, time(*window).into());
    }
    shortest(table, search)
}

fn shortest(table: InlineTable, search: &Search) -> Value {
    if table.len() == 1 { Value::from(&search.regex) } else { table.into() }
}

/// With a line for each item, if there are several.
fn list(items: impl Iterator<Item = Value>) -> Item {
    let mut array: Array = items.collect();
    if array.len() > 1 {
        for item in array.iter_mut() {
            item.decor_mut().set_prefix("\n  ");
        }
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
    value(array)
}

fn time(millis: i64) -> String {
    let length = humantime::format_duration(Duration::from_millis(millis.unsigned_abs()));
    format!("{}{length}", if millis < 0 { "-" } else { "" })
}

fn severity(written: &Json) -> Result<&'static str> {
    Ok(match prose(written).to_lowercase().as_str() {
        "0" | "critical" => "critical",
        "1" | "high" | "" => "error",
        "2" | "medium" | "3" | "low" => "warning",
        "4" | "info" => "info",
        other => bail!("`{other}` is not a severity from 0 to 4"),
    })
}

fn paragraphs(parts: &[(&str, &Json)]) -> String {
    let parts = parts.iter().map(|(label, written)| (label, prose(written)));
    let given = parts.filter(|(_, text)| !text.is_empty());
    given.map(|(label, text)| format!("{label}{text}")).collect::<Vec<_>>().join("\n")
}

fn one_line(written: &Json) -> String {
    prose(written).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn prose(written: &Json) -> String {
    let lines: Vec<String> = match written {
        Json::Null => Vec::new(),
        Json::String(text) => vec![text.trim().to_owned()],
        Json::Array(items) => items.iter().map(prose).collect(),
        // A list item with a colon in it.
        Json::Object(pairs) => {
            pairs.iter().map(|(key, value)| format!("{key}: {}", prose(value))).collect()
        }
        other => vec![other.to_string()],
    };
    lines.join("\n")
}
