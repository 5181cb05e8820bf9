//! Converts Common Reliability Enumeration rules into a pattern pack.
//!
//! `schema` is the YAML as written, `condition` works out what a rule means, and `pack` says the
//! same in TOML. Whatever would change its meaning on the way is an error.

mod condition;
mod files;
mod go_duration;
mod go_regex;
mod pack;
mod reach;
mod required_text;
mod schema;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use picket_core::text::{clipped, is_name};
use serde::Serialize;

use self::condition::Condition;
use self::schema::{Rule, Terms};

const MAX_RULES: usize = 5000;
const REASON_BYTES: usize = 300;

pub struct Options<'a> {
    pub name: &'a str,
    pub license: &'a str,
    /// Only the rules for one of these are wanted, if there are any.
    pub applications: &'a [String],
}

pub struct Import {
    pub toml: String,
    pub outcomes: Vec<Outcome>,
}

/// What became of a rule, or of a file whose rules could not be read.
#[derive(Serialize)]
pub struct Outcome {
    pub id: Option<String>,
    pub file: String,
    pub imported: bool,
    pub reason: Option<String>,
}

pub fn import(path: &Path, options: &Options) -> Result<Import> {
    let mut pack = pack::Pack::new(options);
    let mut outcomes = Vec::new();
    let mut imported: HashMap<String, PathBuf> = HashMap::new();
    for file in files::list(path)? {
        let outcome = |id: Option<&str>, result: Result<()>| Outcome {
            id: id.map(|id| clipped(id, REASON_BYTES)),
            file: file.to_string_lossy().into_owned(),
            imported: result.is_ok(),
            reason: result.err().map(|error| clipped(format!("{error:#}"), REASON_BYTES)),
        };
        let (rules, terms) = match files::read(&file) {
            Ok(read) => read,
            Err(error) => {
                outcomes.push(outcome(None, Err(error)));
                continue;
            }
        };
        for rule in rules.iter().filter(|rule| is_wanted(rule, options.applications)) {
            ensure!(outcomes.len() < MAX_RULES, "there are over {MAX_RULES} rules: import fewer");
            let result = convert(rule, &terms, &imported).and_then(|(id, condition)| {
                pack.add(id, rule, &condition)?;
                imported.insert(id.to_owned(), file.clone());
                Ok(())
            });
            outcomes.push(outcome(rule.cre.id.as_deref(), result));
            pack.check_size()?;
        }
    }
    Ok(Import { toml: pack.into_toml(), outcomes })
}

fn convert<'a>(
    rule: &'a Rule,
    terms: &Terms,
    imported: &HashMap<String, PathBuf>,
) -> Result<(&'a str, Condition)> {
    let Some(id) = rule.cre.id.as_deref() else { bail!("it has no `cre.id`") };
    ensure!(is_name(id), "an id takes up to 64 letters, digits, `-`, `_` and `.`");
    if let Some(file) = imported.get(id) {
        bail!("a rule in {} has the same id", file.display());
    }
    Ok((id, Condition::of(&rule.rule, terms)?))
}

/// A name fits from the start of any word, since the catalogue has `postgres`, `postgresql` and
/// `crunchy-postgres-operator` alike.
fn is_wanted(rule: &Rule, applications: &[String]) -> bool {
    let words = |name: &str| {
        format!(
            " {}",
            name.trim().to_lowercase().replace(|character: char| !character.is_alphanumeric(), " ")
        )
    };
    let source = rule
        .rule
        .source()
        .map(|source| source.trim_start_matches("cre.").trim_start_matches("log."));
    let names = rule.cre.application_names().into_iter().chain(source);
    let names: Vec<String> = names.map(words).collect();
    let fits = |wanted: &String| names.iter().any(|name| name.contains(&words(wanted)));
    applications.is_empty() || applications.iter().any(fits)
}
