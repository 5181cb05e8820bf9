//! `[[target.check]]`: plain checks of a page, a port or a certificate.

use picket_core::diagnostic::Diagnostic;
use picket_core::probe::Source;
use picket_core::text::is_risky;
use picket_core::time::{MINUTE, Millis};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Address, Document, Spanned};

const EVERY: Millis = MINUTE / 2;
const CERTIFICATE_EVERY: Millis = 60 * MINUTE;
/// Automatic renewal should have happened by then, even for a certificate that lasts 45 days.
const WARN_DAYS: u32 = 14;
const HTTPS_PORT: u16 = 443;
const MAX_NAME_BYTES: usize = 100;
const MAX_CHECKS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct UptimeCheck {
    pub name: String,
    /// The host and any unusual port. A URL's other parts may be secret.
    pub host: String,
    pub source: Source,
    pub every: Millis,
    /// None for any from 200 to 399.
    pub status: Option<u32>,
    pub text: Option<String>,
    pub warn_days: u32,
    pub self_signed: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenCheck {
    /// What messages call it: its host by default.
    name: Option<Spanned<String>>,
    /// A URL to GET.
    http: Option<Spanned<String>>,
    /// A `HOST:PORT` that must accept connections.
    tcp: Option<Spanned<String>>,
    /// A host whose TLS certificate must be good, with a port if it is not 443.
    certificate: Option<Spanned<String>>,
    /// How often to check: "30s" by default, and "1h" for a certificate.
    every: Option<Spanned<String>>,
    /// For `http`: the status to expect. By default, any from 200 to 399.
    status: Option<Spanned<u32>>,
    /// For `tcp`: text to send, which must get an answer.
    send: Option<Spanned<String>>,
    /// For `http` and `tcp`: text that the answer must have.
    text: Option<Spanned<String>>,
    /// For `certificate`: warn when fewer days than this are left. 14 by default.
    warn_days: Option<Spanned<u32>>,
    /// For `certificate`: judge only its expiry, and not whether it is trusted.
    self_signed: Option<Spanned<bool>>,
}

impl UptimeCheck {
    pub fn kind(&self) -> &'static str {
        match self.source {
            Source::Http { .. } => "http",
            Source::Certificate { .. } => "certificate",
            _ => "tcp",
        }
    }

    pub fn is_of_certificate(&self) -> bool {
        matches!(self.source, Source::Certificate { .. })
    }
}

pub fn check_all(
    written: &[Spanned<WrittenCheck>],
    document: &Document,
) -> Result<Vec<UptimeCheck>, Diagnostic> {
    if let Some(extra) = written.get(MAX_CHECKS) {
        let message = format!("a target can have {MAX_CHECKS} checks at most");
        return Err(document.error_at(extra, message, "move some to another target"));
    }
    let mut checks: Vec<UptimeCheck> = Vec::new();
    for table in written {
        let check = check(table, document)?;
        if checks.iter().any(|other| other.name == check.name) {
            let message = format!("two checks are called `{}`", check.name);
            return Err(document.error_at(table, message, "give this one a `name` of its own"));
        }
        checks.push(check);
    }
    Ok(checks)
}

fn check(table: &Spanned<WrittenCheck>, document: &Document) -> Result<UptimeCheck, Diagnostic> {
    let written = table.get_ref();
    let (source, host) = source_and_host(table, document)?;
    let is_of_certificate = written.certificate.is_some();
    let keys = [
        (written.status.as_ref().map(Spanned::span), written.http.is_some(), "`http`"),
        (written.send.as_ref().map(Spanned::span), written.tcp.is_some(), "`tcp`"),
        (written.text.as_ref().map(Spanned::span), !is_of_certificate, "`http` or `tcp`"),
        (written.warn_days.as_ref().map(Spanned::span), is_of_certificate, "`certificate`"),
        (written.self_signed.as_ref().map(Spanned::span), is_of_certificate, "`certificate`"),
    ];
    for (span, applies, kinds) in keys {
        if let Some(span) = span.filter(|_| !applies) {
            let hint = format!("it is for a check with {kinds}");
            return Err(document.place(Diagnostic::new("this key has no effect here", hint), span));
        }
    }
    if let Some(status) = written.status.as_ref().filter(|at| !(100..600).contains(at.get_ref())) {
        return Err(document.error_at(status, "this is no HTTP status", "write one such as 200"));
    }
    let name = match &written.name {
        Some(name) => check_name(name, document)?,
        None if is_of_certificate => format!("TLS on {host}"),
        None => host.clone(),
    };
    let every = match &written.every {
        Some(every) => document.duration_of_at_least(every, "1s")?,
        None if is_of_certificate => CERTIFICATE_EVERY,
        None => EVERY,
    };
    Ok(UptimeCheck {
        name,
        host,
        source,
        every,
        status: written.status.as_ref().map(|status| *status.get_ref()),
        text: written.text.as_ref().map(|text| text.get_ref().clone()),
        warn_days: written.warn_days.as_ref().map_or(WARN_DAYS, |days| *days.get_ref()),
        self_signed: written.self_signed.as_ref().is_some_and(|flag| *flag.get_ref()),
    })
}

fn source_and_host(
    table: &Spanned<WrittenCheck>,
    document: &Document,
) -> Result<(Source, String), Diagnostic> {
    let written = table.get_ref();
    match (&written.http, &written.tcp, &written.certificate) {
        (Some(text), None, None) => {
            let url = Url::parse(text.get_ref()).ok();
            let Some((address, url)) = url.and_then(|url| Some((Address::of_site(&url)?, url)))
            else {
                let hint = r#"write the whole URL, as in "https://example.com/health""#;
                return Err(document.error_at(text, "this is not a web address", hint));
            };
            let host = if url.port().is_some() { address.to_string() } else { address.host };
            Ok((Source::Http { url: url.into() }, host))
        }
        (None, Some(text), None) => {
            let address = Address::parse(text.get_ref(), None).ok_or_else(|| {
                let hint = r#"give a host and a port, as in "example.com:25""#;
                document.error_at(text, "this is not an address with a port", hint)
            })?;
            let send = written.send.as_ref().map(|send| send.get_ref().clone()).unwrap_or_default();
            Ok((Source::Tcp { address: address.to_string(), send }, address.to_string()))
        }
        (None, None, Some(text)) => {
            let address = Address::check(text, HTTPS_PORT, document)?;
            let source = Source::Certificate { address: address.to_string() };
            Ok((
                source,
                if address.port == HTTPS_PORT { address.host } else { address.to_string() },
            ))
        }
        _ => Err(document.error_at(
            table,
            "this checks nothing, or several things",
            "give each [[target.check]] one of `http`, `tcp` and `certificate`",
        )),
    }
}

fn check_name(written: &Spanned<String>, document: &Document) -> Result<String, Diagnostic> {
    let name = written.get_ref().trim();
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(is_risky) {
        let hint = "use a few words on one line";
        return Err(document.error_at(written, "this cannot be a check's name", hint));
    }
    Ok(name.to_owned())
}
