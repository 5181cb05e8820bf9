//! Why a connector could not do what it was asked.

/// Its text may be shown and stored, so it never holds a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}{}", hint.as_ref().map(|hint| format!(" (hint: {hint})")).unwrap_or_default())]
pub struct Failure {
    pub reach: Reach,
    pub message: String,
    /// How to mend it.
    pub hint: Option<String>,
}

/// How far a request got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// It never left, so it had no effect.
    NotSent,
    /// The other side answered that it failed.
    Rejected,
    /// It was sent, and may have taken effect.
    Unknown,
}

/// Fills in the target's name, which a connector does not know, in a failure's text.
pub fn for_target(text: &str, target: &str) -> String {
    text.replace("picket trust TARGET", &format!("picket trust {target}"))
}

impl Failure {
    pub fn not_sent(message: impl Into<String>) -> Self {
        Self { reach: Reach::NotSent, message: message.into(), hint: None }
    }

    pub fn rejected(message: impl Into<String>) -> Self {
        Self { reach: Reach::Rejected, ..Self::not_sent(message) }
    }

    pub fn unknown(message: impl Into<String>) -> Self {
        Self { reach: Reach::Unknown, ..Self::not_sent(message) }
    }

    /// A request that only reads has had no effect, however far it got.
    pub(crate) fn of_a_read(self) -> Self {
        Self {
            reach: if self.reach == Reach::Unknown { Reach::Rejected } else { self.reach },
            ..self
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
