//! Serving HTTPS on a port of its own. `listen` stays plain, for the command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use picket_core::diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Document, Spanned, socket_address};

#[derive(Clone, Debug, PartialEq)]
pub struct Tls {
    pub listen: SocketAddr,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenTls {
    /// The address to serve HTTPS on, such as `0.0.0.0:7443`.
    listen: Spanned<String>,
    /// A PEM file with the certificate, and then its chain. It is read again when it changes.
    certificate: PathBuf,
    /// A PEM file with the certificate's private key.
    key: PathBuf,
}

impl WrittenTls {
    pub fn check(self, public_url: Option<&Url>, document: &Document) -> Result<Tls, Diagnostic> {
        let listen = socket_address(&self.listen, "0.0.0.0:7443", document)?;
        if public_url.is_none_or(|url| url.scheme() != "https") {
            let hint = format!(
                r#"put public_url = "https://picket.example.com:{}" at the top, with the name that is in the certificate"#,
                listen.port()
            );
            return Err(document.error_at(&self.listen, "[tls] needs an https `public_url`", hint));
        }
        Ok(Tls {
            listen,
            certificate: document.resolve(&self.certificate),
            key: document.resolve(&self.key),
        })
    }
}
