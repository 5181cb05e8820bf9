//! When a server's TLS certificate expires, and whether this machine trusts it.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, UNIX_EPOCH};

use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, Reader, SliceReader, Tag, Tagged};
use picket_core::probe::Reply;
use rustls_platform_verifier::Verifier;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
};

use super::ask::{Asked, DEADLINE, NoAnswer, too_slow};
use super::route::Route;
use crate::{Connectors, Failure};

const HTTPS_PORT: u16 = 443;
const DAY_SECONDS: i64 = 24 * 60 * 60;

/// Verifies as any client would, and keeps what it was shown. So a bad certificate can be read
/// without ever being accepted.
#[derive(Debug)]
struct Witness {
    verifier: Verifier,
    shown: OnceLock<Shown>,
}

#[derive(Debug)]
struct Shown {
    expires: der::Result<Duration>,
    distrust: Option<Error>,
    now: UnixTime,
}

pub async fn ask(set: &Connectors, address: &str) -> Asked {
    let route = Route::parse(set, address, Some(HTTPS_PORT))?;
    let address = &route.address;
    let name = ServerName::try_from(address.host.clone()).map_err(|_| {
        NoAnswer::Unavailable(format!("no certificate can be for the name `{}`", address.host))
    })?;
    let (connector, witness) = client().map_err(|error| {
        NoAnswer::Unavailable(format!(
            "cannot set up TLS: {error}; install the system's CA certificates"
        ))
    })?;
    let handshake = timeout(DEADLINE, connector.connect(name, route.connect().await?)).await;
    let why = match (witness.shown.get(), handshake) {
        (Some(shown), _) => return shown.reply(),
        (None, Ok(Err(error))) if is_another_protocol(&error) => {
            format!("{address} does not speak TLS")
        }
        (None, Ok(Err(error))) => format!("{address} showed no certificate: {error}"),
        (None, _) => too_slow(&format!("{address} showed no certificate"), DEADLINE),
    };
    Err(route.blame(Failure::unknown(why)).await)
}

fn is_another_protocol(error: &std::io::Error) -> bool {
    matches!(error.get_ref().and_then(|inner| inner.downcast_ref()), Some(Error::InvalidMessage(_)))
}

fn client() -> Result<(TlsConnector, Arc<Witness>), Error> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = Verifier::new(provider.clone())?;
    let witness = Arc::new(Witness { verifier, shown: OnceLock::new() });
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(witness.clone())
        .with_no_client_auth();
    Ok((Arc::new(config).into(), witness))
}

impl Shown {
    fn reply(&self) -> Asked {
        let expires = self.expires.map_err(|error| {
            NoAnswer::Failed(format!("the certificate cannot be read: {error}"))
        })?;
        let left = expires.as_secs() as i64 - self.now.as_secs() as i64;
        let mut text = format!(
            "expires: {}\ndays_left: {}\ntrusted: {}\n",
            humantime::format_rfc3339_seconds(UNIX_EPOCH + expires),
            left.div_euclid(DAY_SECONDS),
            self.distrust.is_none(),
        );
        if let Some(error) = &self.distrust {
            text += &format!("problem: {}\n", problem(error));
        }
        Ok(Reply { data: text.into(), ..Reply::default() })
    }
}

fn problem(error: &Error) -> String {
    use CertificateError::*;
    let Error::InvalidCertificate(error) = error else { return error.to_string() };
    match error {
        Expired | ExpiredContext { .. } => "it, or one in its chain, has expired".into(),
        NotValidYet | NotValidYetContext { .. } => "it is not valid yet".into(),
        NotValidForName | NotValidForNameContext { .. } => "it is for another name".into(),
        UnknownIssuer => "its issuer is unknown, or its chain is incomplete".into(),
        // This is how a certificate made by a plain `openssl req -x509` is refused.
        Other(other) if other.to_string().contains("CaUsedAsEndEntity") => {
            "it is self-signed, or is an authority's own".into()
        }
        other => other.to_string(),
    }
}

/// The `notAfter` of RFC 5280, section 4.1, as the time since 1970.
fn expiry(certificate: &[u8]) -> der::Result<Duration> {
    let mut parts = SliceReader::new(AnyRef::from_der(certificate)?.value())?;
    let mut fields = SliceReader::new(parts.decode::<AnyRef>()?.value())?;
    // The version is optional, and comes before the serial number.
    if fields.decode::<AnyRef>()?.tag().is_context_specific() {
        fields.decode::<AnyRef>()?;
    }
    let _algorithm: AnyRef = fields.decode()?;
    let _issuer: AnyRef = fields.decode()?;
    let mut validity = SliceReader::new(fields.decode::<AnyRef>()?.value())?;
    let _not_before: AnyRef = validity.decode()?;
    let not_after: AnyRef = validity.decode()?;
    Ok(match not_after.tag() {
        Tag::UtcTime => not_after.decode_as::<UtcTime>()?.to_unix_duration(),
        _ => not_after.decode_as::<GeneralizedTime>()?.to_unix_duration(),
    })
}

impl ServerCertVerifier for Witness {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict = self.verifier.verify_server_cert(certificate, chain, name, ocsp, now);
        let distrust = verdict.as_ref().err().cloned();
        self.shown.get_or_init(|| Shown { expires: expiry(certificate), distrust, now });
        verdict
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.verifier.supported_verify_schemes()
    }
}
