//! What a connector is to do, and the permit to do it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A connector's own type for what it can be asked. Its serialized form is hashed into approvals,
/// so a change to that form makes those that are waiting lapse.
pub trait OperationBody: Serialize + DeserializeOwned {
    const CONNECTOR: &'static str;

    /// As it will be sent, for approvals and the audit.
    fn describe(&self) -> String;

    /// Text that it stores on the target.
    fn written_text(&self) -> Option<&str> {
        None
    }

    /// The text that Picket 0.1.0 hashed for it, where the description leaves something out or may
    /// be masked. Approvals that 0.1.0 stored are checked against this.
    fn released_form(&self) -> Option<String> {
        None
    }
}

/// Exactly what a connector is to do. It is plain data, so the connector gets nothing that the
/// approval's digest does not cover.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub(super) connector: &'static str,
    pub(super) body: Value,
    pub(super) description: String,
    pub(super) written_text: Option<String>,
    pub(super) released_form: Option<String>,
}

impl Operation {
    pub fn new<T: OperationBody>(body: &T) -> Self {
        Self {
            connector: T::CONNECTOR,
            body: serde_json::to_value(body).expect("plain data"),
            description: body.describe(),
            written_text: body.written_text().map(str::to_owned),
            released_form: body.released_form(),
        }
    }

    pub fn connector(&self) -> &'static str {
        self.connector
    }

    pub fn description(&self) -> &str {
        &self.description
    }

    /// None if it is for another connector.
    pub fn body<T: OperationBody>(&self) -> Option<T> {
        T::deserialize(&self.body).ok().filter(|_| self.connector == T::CONNECTOR)
    }
}

/// Permission to carry out one operation, once. Only the executor can make one, and does so only
/// after its intent is in the audit. Connectors change nothing without one.
#[derive(Debug)]
pub struct Permit {
    pub(super) operation: Operation,
}

impl Permit {
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// None if it is for another connector.
    pub fn redeem<T: OperationBody>(self) -> Option<T> {
        self.operation.body()
    }
}

/// The words as a shell would need them quoted, or as a list if they can be no command.
pub fn describe_words(words: &[impl AsRef<str>]) -> String {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let has_program =
        words.first().is_some_and(|first| !first.is_empty() && !first.starts_with('-'));
    let line = shlex::try_join(words.iter().copied()).ok().filter(|_| has_program);
    line.unwrap_or_else(|| format!("{words:?}"))
}
