//! The actions and queries that the operator defines.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use picket_core::action::{Arguments, Parameter, Type};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::text::is_name;
use picket_core::time::{MINUTE, Millis};
use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Document;
use super::spanned::Spanned;

/// `{{` is left alone, for the templates of programs such as docker.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$?\{+([A-Za-z_][A-Za-z0-9_]*)\}+").expect("a valid regex"));

#[derive(Clone, Debug, PartialEq)]
pub struct DefinedAction {
    pub name: String,
    argv: Vec<String>,
    pub parameters: Vec<Parameter>,
    pub safe: bool,
    /// It runs beside Picket even if the target has SSH.
    pub local: bool,
    pub timeout: Millis,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedQuery {
    pub name: String,
    /// With `?` for each placeholder.
    pub sql: String,
    /// The argument for each `?`.
    pub order: Vec<String>,
    pub parameters: Vec<Parameter>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenAction {
    /// Letters, digits, `-` and `_`.
    pub name: Spanned<String>,
    /// The program and its arguments. `{name}` is filled in from `args`.
    argv: Spanned<Vec<String>>,
    /// The type of each argument, by its name.
    #[serde(default)]
    args: WrittenParameters,
    /// Whether it is SAFE, and so can be granted. Otherwise it always waits for approval.
    #[serde(default)]
    safe: bool,
    /// Run it on this machine although the target has SSH.
    #[serde(default)]
    local: bool,
    /// How long it may run: "1m" by default.
    timeout: Option<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenQuery {
    /// What `db.query` calls it.
    pub name: Spanned<String>,
    /// The statement. Write `{name}` for an argument, with no quotes around it.
    sql: Spanned<String>,
    /// The type of each argument, by its name.
    #[serde(default)]
    args: WrittenParameters,
}

type WrittenParameters = BTreeMap<String, Spanned<WrittenType>>;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"expected "name", "integer", "text" or a list of choices"#)]
enum WrittenType {
    #[schemars(extend("enum" = ["name", "integer", "text"]))]
    Named(String),
    Choices(Vec<String>),
}

impl DefinedAction {
    /// A value stays inside its word, and is not searched for placeholders in turn.
    pub fn argv(&self, arguments: &Arguments) -> Vec<String> {
        self.argv.iter().map(|word| fill(word, |name| arguments[name].clone())).collect()
    }
}

impl WrittenAction {
    pub fn check(self, document: &Document) -> Result<DefinedAction, Diagnostic> {
        let name = self.name.get_ref();
        if !is_name(name) || name.contains('.') {
            let hint = "use letters, digits, `-` and `_`; names with a dot are Picket's own";
            return Err(document.error_at(&self.name, "this cannot be an action's name", hint));
        }
        let argv = self.argv.get_ref();
        document.check_argv(&self.argv)?;
        if !placeholders(&argv[0]).is_empty() {
            let hint = "name the program itself, and put placeholders after it";
            return Err(document.error_at(&self.argv, "the program cannot be an argument", hint));
        }
        let used: Vec<String> = argv.iter().flat_map(|word| placeholders(word)).collect();
        let timeout = self.timeout.map(|text| document.duration_of_at_least(&text, "1s"));
        Ok(DefinedAction {
            parameters: parameters(self.args, Type::Words, &used, &self.argv, document)?,
            name: self.name.into_inner(),
            argv: self.argv.into_inner(),
            safe: self.safe,
            local: self.local,
            timeout: timeout.transpose()?.unwrap_or(MINUTE),
        })
    }
}

impl WrittenQuery {
    pub fn check(self, document: &Document) -> Result<NamedQuery, Diagnostic> {
        if !is_name(self.name.get_ref()) {
            let hint = "use up to 64 letters, digits, `-`, `_` and `.`";
            return Err(document.error_at(&self.name, "this cannot be a query's name", hint));
        }
        if let Some(taken) = self.args.get("query") {
            let message = "the argument `query` already says which query to run";
            return Err(document.error_at(taken, message, "give this one another name"));
        }
        let order = placeholders(self.sql.get_ref());
        Ok(NamedQuery {
            parameters: parameters(self.args, Type::Line, &order, &self.sql, document)?,
            name: self.name.into_inner(),
            sql: fill(self.sql.get_ref().trim(), |_| "?".to_owned()),
            order,
        })
    }
}

/// The declared parameters must be exactly those that are `used` in the text at that place.
fn parameters<T>(
    written: WrittenParameters,
    text: Type,
    used: &[String],
    place: &Spanned<T>,
    document: &Document,
) -> Result<Vec<Parameter>, Diagnostic> {
    if let Some(name) = used.iter().find(|name| !written.contains_key(*name)) {
        let hint = format!(r#"give its type, as in `args = {{ {name} = "name" }}`"#);
        return Err(document.error_at(place, format!("`{{{name}}}` is not declared"), hint));
    }
    let parameter = |(name, takes): (&String, &Spanned<WrittenType>)| {
        if !used.contains(name) {
            let hint = format!("write {{{name}}} where it belongs, or remove it");
            return Err(document.error_at(
                takes,
                format!("the argument `{name}` is not used"),
                hint,
            ));
        }
        let takes = match takes.get_ref() {
            WrittenType::Choices(choices) => Type::OneOf(choices.clone()),
            WrittenType::Named(named) => match named.to_lowercase().as_str() {
                "name" => Type::Name,
                "integer" => Type::Integer,
                "text" => text.clone(),
                _ => {
                    let hint = suggest(named, ["name", "integer", "text"]);
                    return Err(document.error_at(takes, "this is not a type", hint));
                }
            },
        };
        Ok(Parameter::new(name, takes))
    };
    written.iter().map(parameter).collect()
}

pub fn placeholders(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    fill(text, |name| {
        names.push(name.to_owned());
        String::new()
    });
    names
}

pub fn fill(text: &str, mut value: impl FnMut(&str) -> String) -> String {
    let replace = |found: &Captures| {
        if found[0].len() == found[1].len() + "{}".len() {
            value(&found[1])
        } else {
            found[0].to_owned()
        }
    };
    PLACEHOLDER.replace_all(text, replace).into_owned()
}
