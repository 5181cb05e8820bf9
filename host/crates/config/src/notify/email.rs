//! A channel of the kind `email`: its server, its login and its addresses.

use std::sync::LazyLock;

use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::WrittenChannel;
use crate::{Address, Document};

const SUBMISSION_PORT: u16 = 587;
const IMPLICIT_TLS_PORT: u16 = 465;
const MAX_RECIPIENTS: usize = 20;

static MAILBOX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]{1,64}@[A-Za-z0-9.-]{1,253}$")
        .expect("a valid regex")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Email {
    pub server: Address,
    pub tls: MailTls,
    /// Only with TLS, or on loopback.
    pub login: Option<MailLogin>,
    /// These are bare addresses in ASCII, so they are safe in a command and in a header.
    pub from: String,
    pub to: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MailLogin {
    pub user: String,
    pub password: Secret,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MailTls {
    Implicit,
    StartTls,
    None,
}

impl WrittenChannel {
    pub(super) fn email(&self, document: &Document) -> Result<Email, Diagnostic> {
        let missing = |key: &str, hint| {
            document.error_at(&self.kind, format!("this channel has no `{key}`"), hint)
        };
        let address = (self.address.as_ref()).ok_or_else(|| {
            missing("address", r#"name its mail server, as in "smtp.example.com""#)
        })?;
        let server = Address::check(address, SUBMISSION_PORT, document)?;
        let tls = self.tls.unwrap_or(match server.port {
            IMPLICIT_TLS_PORT => MailTls::Implicit,
            // A machine's own mail server seldom has a certificate for `localhost`.
            _ if server.is_loopback() => MailTls::None,
            _ => MailTls::StartTls,
        });
        let login = match (&self.user, &self.password) {
            (None, None) => None,
            (Some(user), Some(password)) => {
                Some(MailLogin { user: user.clone(), password: password.clone() })
            }
            (None, Some(_)) => return Err(missing("user", "add it, or remove `password`")),
            (Some(_), None) => return Err(missing("password", "add it, or remove `user`")),
        };
        if login.is_some() && tls == MailTls::None && !server.is_loopback() {
            let message = "the password would cross the network in clear text";
            return Err(document.error_at(address, message, "remove `tls`, or the login"));
        }

        let not_an_address = "this is not an e-mail address";
        let bare = r#"give the address alone, as in "ann@example.com", and several as a list"#;
        let from = match (&self.from, &self.user) {
            (Some(from), _) if MAILBOX.is_match(from.get_ref()) => from.get_ref().clone(),
            (Some(from), _) => {
                let hint = r#"give the address alone, as in "picket@example.com""#;
                return Err(document.error_at(from, not_an_address, hint));
            }
            (None, Some(user)) if MAILBOX.is_match(user) => user.clone(),
            (None, _) => return Err(missing("from", "give an address that it may send as")),
        };
        let written = self.to.as_ref().ok_or_else(|| missing("to", bare))?;
        let to = written.get_ref().all();
        if to.is_empty() || !to.iter().all(|address| MAILBOX.is_match(address)) {
            return Err(document.error_at(written, not_an_address, bare));
        }
        if to.len() > MAX_RECIPIENTS {
            let message = format!("a channel takes {MAX_RECIPIENTS} addresses at most");
            return Err(document.error_at(written, message, "use a mailing list"));
        }
        Ok(Email { server, tls, login, from, to })
    }
}
