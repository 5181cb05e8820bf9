//! The outside address that is told, again and again, that Picket works.

use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use picket_core::time::{MINUTE, Millis};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::notify::{secrets_in, web_address};
use super::{Document, Spanned};

#[derive(Clone, Debug, PartialEq)]
pub struct Heartbeat {
    /// A valid HTTP or HTTPS address.
    url: Secret,
    pub every: Millis,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenHeartbeat {
    /// The address to fetch while Picket works. It is kept secret.
    url: Spanned<String>,
    /// How often: "1m" by default.
    every: Option<Spanned<String>>,
}

impl Heartbeat {
    pub fn url(&self) -> Url {
        self.url.reveal().parse().expect("checked with the config")
    }

    pub(super) fn secrets(&self) -> Vec<Secret> {
        [secrets_in(&self.url()), vec![self.url.clone()]].concat()
    }
}

impl WrittenHeartbeat {
    pub fn check(self, document: &Document) -> Result<Heartbeat, Diagnostic> {
        let hint = "copy the monitor's whole ping or push address, which starts with https://";
        let every = self.every.map(|every| document.duration_of_at_least(&every, "1s"));
        Ok(Heartbeat {
            url: web_address(&self.url, hint, document)?,
            every: every.transpose()?.unwrap_or(MINUTE),
        })
    }
}
