//! Addresses as the operator writes them. Nothing here resolves or opens one.

use std::fmt;
use std::net::IpAddr;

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
        Self::parse(written.get_ref(), Some(default_port)).ok_or_else(|| {
            let hint = format!(
                r#"give only a host and perhaps a port, as in "example.com:{default_port}" or "[::1]""#
            );
            document.error_at(written, "this is not an address", hint)
        })
    }

    /// With no default, the text must have a port.
    pub fn parse(text: &str, default_port: Option<u16>) -> Option<Self> {
        let url = Url::parse(&format!("tcp://{}", text.trim())).ok()?;
        if !is_bare(&url) || !url.path().is_empty() {
            return None;
        }
        Self::on(&url, url.port().or(default_port)?)
    }

    /// Where an HTTP or HTTPS address leads.
    pub fn of_site(url: &Url) -> Option<Self> {
        let is_http = matches!(url.scheme(), "http" | "https");
        Self::on(url, url.port_or_known_default().filter(|_| is_http)?)
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost"
            || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
    }

    fn on(url: &Url, port: u16) -> Option<Self> {
        let host = url.host_str()?.trim_matches(['[', ']']).to_lowercase();
        (port != 0).then_some(Self { host, port })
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
