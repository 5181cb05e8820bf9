//! What `doctor` finds out.

use super::Failure;

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub grade: Grade,
    pub message: String,
    /// How to mend it.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    Ok,
    Warning,
    Failed,
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failed => "failed",
        }
    }
}

impl Check {
    pub fn ok(message: impl Into<String>) -> Self {
        Self { grade: Grade::Ok, message: message.into(), hint: None }
    }

    pub fn warning(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { grade: Grade::Warning, message: message.into(), hint: Some(hint.into()) }
    }
}

impl From<Failure> for Check {
    fn from(failure: Failure) -> Self {
        Self { grade: Grade::Failed, message: failure.message, hint: failure.hint }
    }
}
