//! Addresses as the operator writes them. Nothing here resolves or opens one.

use std::fmt;

use picket_core::diagnostic::Diagnostic;
use url::Url;

use super::{Document, Spanned};

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: u16,
}

impl Address {
    pub fn check(
        written: &Spanned<String>,
        default_port: u16,
        document: &Document,
    ) -> Result<Self, Diagnostic> {
        let url = Url::parse(&format!("tcp://{}", written.get_ref().trim())).ok();
        let address = url.filter(|url| is_bare(url) && url.path().is_empty()).and_then(|url| {
            let host = url.host_str()?.trim_matches(['[', ']']).to_lowercase();
            Some(Self { host, port: url.port().unwrap_or(default_port) })
        });
        address.filter(|address| address.port != 0).ok_or_else(|| {
        let hint = format!(
            r#"give only a host and perhaps a port, as in "example.com:{default_port}" or "[::1]""#
        );
        document.error_at(written, "this is not an address", hint)
    })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

/// An HTTP address that other paths can be joined to.
pub fn site(written: &str) -> Option<Url> {
    let url = Url::parse(&format!("{}/", written.trim().trim_end_matches('/'))).ok()?;
    (matches!(url.scheme(), "http" | "https") && is_bare(&url)).then_some(url)
}

fn is_bare(url: &Url) -> bool {
    url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none()
}
