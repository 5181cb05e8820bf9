//! The config's text: variables, paths, and errors with their lines.
//!
//! An error never quotes a value, since the value may be a secret.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::redact::names_a_secret;
use picket_core::secret::Secret;
use picket_core::text::{read_up_to, with_lf};
use picket_core::time::Millis;
use picket_core::{lines, time, unicode_hints};
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue, Deserializer, ValueDeserializer};

use super::spanned::Spanned;

const MAX_BYTES: u64 = 1 << 20;

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}").expect("a valid regex"));

/// What to write so that no part of `value` is taken for a variable.
pub fn literal(value: &str) -> String {
    value.replace("${", "$${")
}

/// One target's tables that are left to the connectors, by key.
pub(super) type UnreadTables<'a> = BTreeMap<String, toml::Spanned<DeValue<'a>>>;

pub struct Document {
    path: PathBuf,
    text: String,
    /// Met while parsing: the values of keys and variables that are named like secrets.
    secrets: RefCell<Vec<Secret>>,
}

impl Document {
    pub fn new(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text: with_lf(&text), secrets: RefCell::default() }
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let diagnostic = match File::open(path).and_then(|file| read_up_to(file, MAX_BYTES)) {
            Ok(Some(text)) => return Ok(Self::new(path, text)),
            Ok(None) => Diagnostic::new("it is over 1 MiB", "check that this is Picket's config"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Diagnostic::new(
                "there is no config here",
                "check the path; `picket init` writes a config, and takes --config too",
            ),
            Err(error) => Diagnostic::unreadable(path, &error),
        };
        Err(diagnostic.in_file(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has nothing but comments and blank space.
    pub fn is_blank(&self) -> bool {
        DeTable::parse(&self.text).is_ok_and(|table| table.get_ref().is_empty())
    }

    /// Parses the top-level keys that are `wanted`.
    pub fn parse<T: DeserializeOwned>(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<T, Diagnostic> {
        let table = self.expanded(wanted)?;
        T::deserialize(Deserializer::from(table)).map_err(|error| self.unreadable(&error, &[]))
    }

    /// Parses the whole file but for these keys of each target, which it gives in the targets' order.
    pub(super) fn parse_all_but<T: DeserializeOwned>(
        &self,
        keys: &[&str],
    ) -> Result<(T, Vec<UnreadTables<'_>>), Diagnostic> {
        let mut root = self.expanded(|_| true)?;
        let mut unread = Vec::new();
        let mut other_keys = Vec::new();
        if let Some(DeValue::Array(targets)) =
            root.get_mut().get_mut("target").map(toml::Spanned::get_mut)
        {
            for target in targets.iter_mut() {
                let mut tables = UnreadTables::new();
                if let DeValue::Table(target) = target.get_mut() {
                    tables.extend(
                        keys.iter().filter_map(|key| Some((key.to_string(), target.remove(*key)?))),
                    );
                    other_keys.extend(target.keys().map(toml::Spanned::span));
                }
                unread.push(tables);
            }
        }
        let written = T::deserialize(Deserializer::from(root)).map_err(|error| {
            let is_key_of_target = error.span().is_some_and(|span| other_keys.contains(&span));
            self.unreadable(&error, if is_key_of_target { keys } else { &[] })
        })?;
        Ok((written, unread))
    }

    pub(super) fn parse_table<T: DeserializeOwned>(
        &self,
        table: toml::Spanned<DeValue>,
    ) -> Result<T, Diagnostic> {
        T::deserialize(ValueDeserializer::from(table)).map_err(|error| self.unreadable(&error, &[]))
    }

    fn expanded(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<toml::Spanned<DeTable<'_>>, Diagnostic> {
        let mut table = DeTable::parse(&self.text).map_err(|error| self.unreadable(&error, &[]))?;
        let entries = std::mem::take(table.get_mut()).into_iter();
        *table.get_mut() = entries.filter(|(key, _)| wanted(key.get_ref())).collect();
        for (key, value) in table.get_mut().iter_mut() {
            self.expand(key.get_ref(), value)?;
        }
        Ok(table)
    }

    pub fn parse_without_variables<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        toml::from_str(&self.text).map_err(|error| self.unreadable(&error, &[]))
    }

    /// A part of the config with its variables put in. None if one is not set.
    pub fn with_variables(&self, table: &toml::Value) -> Option<toml::Value> {
        Self::new(&self.path, table.as_table()?.to_string()).parse(|_| true).ok()
    }

    /// Relative paths start at the config's folder, and `~/` at the user's home.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let resolved = match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.path.with_file_name("").join(path),
        };
        resolved.components().collect()
    }

    pub fn duration(&self, text: &Spanned<String>) -> Result<Millis, Diagnostic> {
        time::parse_length(text.get_ref()).map_err(|_| {
            let hint = r#"write a number and a unit, such as "30s", "5m" or "14d""#;
            self.error_at(text, "this is not a length of time", hint)
        })
    }

    pub fn duration_of_at_least(
        &self,
        text: &Spanned<String>,
        least: &str,
    ) -> Result<Millis, Diagnostic> {
        let duration = self.duration(text)?;
        if duration >= self.duration(&Spanned::new(0..0, least.to_owned()))? {
            Ok(duration)
        } else {
            Err(self.error_at(text, "this is too short", format!("use {least} or more")))
        }
    }

    pub fn check_unique<'a>(
        &self,
        plural: &str,
        mut names: impl Iterator<Item = &'a Spanned<String>>,
    ) -> Result<(), Diagnostic> {
        let mut seen = HashSet::new();
        let Some(name) = names.find(|name| !seen.insert(name.get_ref())) else { return Ok(()) };
        Err(self.error_at(
            name,
            format!("two {plural} are named `{}`", name.get_ref()),
            "rename one",
        ))
    }

    pub fn check_argv(&self, argv: &Spanned<Vec<String>>) -> Result<(), Diagnostic> {
        let hint = r#"give each word by itself, as in ["systemctl", "restart", "nginx"]"#;
        match &argv.get_ref()[..] {
            [] => Err(self.error_at(argv, "this names no program", hint)),
            [only] if only.contains(' ') && !only.starts_with('/') => Err(self.error_at(
                argv,
                "this is a whole command line, and no shell reads it",
                hint,
            )),
            _ => Ok(()),
        }
    }

    pub fn secrets(&self) -> Vec<Secret> {
        self.secrets.borrow().clone()
    }

    pub fn error_at<T>(
        &self,
        at: &Spanned<T>,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Diagnostic {
        self.place(Diagnostic::new(message, hint), at.span())
    }

    pub fn place(&self, diagnostic: Diagnostic, span: Range<usize>) -> Diagnostic {
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        diagnostic.at(Some(lines::count(before) as u32 + 1)).in_file(&self.path)
    }

    /// Puts variables in. This comes after parsing, so that their values are never read as TOML.
    fn expand(&self, key: &str, value: &mut toml::Spanned<DeValue>) -> Result<(), Diagnostic> {
        let mut missing = None;
        match value.get_mut() {
            DeValue::Array(items) => {
                items.iter_mut().try_for_each(|item| self.expand(key, item))?
            }
            DeValue::Table(table) => {
                // The keys of `args` are the names of arguments, and its values only their types.
                let name = |inner: &str| if key == "args" { key } else { inner }.to_owned();
                table
                    .iter_mut()
                    .try_for_each(|(inner, value)| self.expand(&name(inner.get_ref()), value))?
            }
            // In double quotes, `C:\txData` is valid TOML with a tab in it.
            DeValue::String(text) if has_escaped_folder(text) => {
                let hint = r"put text with \ in single quotes";
                let diagnostic = Diagnostic::new(r"the \ in this path was read as an escape", hint);
                return Err(self.place(diagnostic, value.span()));
            }
            DeValue::String(text) => {
                let expanded = VARIABLE.replace_all(text, |found: &Captures| match found.get(1) {
                    None => "${".to_owned(),
                    Some(name) => std::env::var(name.as_str())
                        .inspect(|value| self.note_if_secret(name.as_str(), value))
                        .inspect_err(|_| missing = Some(name.as_str().to_owned()))
                        .unwrap_or_default(),
                });
                *text = expanded.into_owned().into();
                self.note_if_secret(key, text);
            }
            _ => {}
        }
        let Some(name) = missing else { return Ok(()) };
        let hint = "set it in Picket's environment, or write $${ for a plain ${";
        Err(self
            .place(Diagnostic::new(format!("the variable {name} is not set"), hint), value.span()))
    }

    fn note_if_secret(&self, name: &str, value: &str) {
        if names_a_secret(name) {
            self.secrets.borrow_mut().push(value.into());
        }
    }

    /// `connector_keys` are valid where the error is, although the parser does not know them.
    fn unreadable(&self, error: &toml::de::Error, connector_keys: &[&str]) -> Diagnostic {
        let message = error.message();
        // The parser's messages put each name in backticks.
        let mut names = message.split('`').skip(1).step_by(2);
        let see_docs = "docs/configuration.md lists what each key takes";
        let diagnostic = if message.starts_with("unknown field") {
            let unknown = names.next().unwrap_or_default();
            let mut known: Vec<&str> = names.collect();
            // The manual has the connectors right after the logs.
            let at = known.iter().position(|key| *key == "log").map_or(0, |at| at + 1);
            known.splice(at..at, connector_keys.iter().copied());
            Diagnostic::new(format!("unknown key `{unknown}`"), suggest(unknown, known))
        } else if message.contains("map, expected a sequence") {
            Diagnostic::new("this table can repeat", "give it double brackets, as in [[target]]")
        } else if let Some((_, expected)) = message.rsplit_once(", expected ").filter(|_| {
            ["invalid type", "invalid value", "unknown variant"]
                .iter()
                .any(|start| message.starts_with(start))
        }) {
            let is_integer = matches!(expected, "u16" | "u32" | "u64" | "usize");
            let expected = if is_integer { "a whole number, with no quotes" } else { expected };
            Diagnostic::new(format!("expected {expected}"), see_docs)
        } else if message.contains("escape") || message.contains("unicode") {
            Diagnostic::new(message, r"put text with \ in single quotes")
        } else {
            Diagnostic::new(message, see_docs)
        };
        unicode_hints::explain(self.place(diagnostic, error.span().unwrap_or_default()), &self.text)
    }
}

fn has_escaped_folder(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':', ..b' ', ..] if drive.is_ascii_alphabetic())
}
