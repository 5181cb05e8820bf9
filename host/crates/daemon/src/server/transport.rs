//! How a request reached Picket, as far as a password's safety goes.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri, header};

use super::Failure;

#[derive(Clone, Copy)]
pub struct Transport {
    pub peer: IpAddr,
    pub is_tls: bool,
}

impl Transport {
    /// Only a proxy on this machine is believed, and only the address that it added itself.
    pub fn client(self, headers: &HeaderMap) -> IpAddr {
        let forwarded = || {
            let list = headers.get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?;
            list.rsplit(',').next()?.trim().parse().ok()
        };
        forwarded().filter(|_| self.is_local()).unwrap_or(self.peer)
    }

    /// Refuses a password that has crossed a network in clear text, so that nobody gets used to it.
    pub fn check_private(self, headers: &HeaderMap) -> Result<(), Failure> {
        if self.is_tls || self.is_local() && is_private_up_to_proxy(headers) {
            return Ok(());
        }
        Err(Failure::forbidden(
            "Picket takes no password over plain HTTP from another machine; use an https address, \
             as docs/team.md shows",
        ))
    }

    fn is_local(self) -> bool {
        self.peer.to_canonical().is_loopback()
    }
}

/// Behind a proxy every connection is local, so the headers must tell where the browser was.
fn is_private_up_to_proxy(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let origin = text(header::ORIGIN.as_str()).map(|origin| origin.parse::<Uri>().ok());
    match (text("x-forwarded-proto"), origin) {
        (Some(scheme), _) if !scheme.eq_ignore_ascii_case("https") => false,
        (_, Some(origin)) => origin.is_some_and(|origin| {
            origin.scheme_str() == Some("https") || origin.host().is_some_and(is_loopback)
        }),
        (Some(_), None) => true,
        (None, None) => {
            let host = text(header::HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
            host.is_some_and(|host| is_loopback(host.host()))
        }
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(lines: &'static str) -> HeaderMap {
        let pairs = lines.split("; ").map(|line| line.split_once(": ").unwrap());
        pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    fn from(peer: &str, is_tls: bool) -> Transport {
        Transport { peer: peer.parse().unwrap(), is_tls }
    }

    #[test]
    fn a_password_needs_tls_or_loopback_all_the_way() {
        for (lines, is_private) in [
            ("host: 127.0.0.1:7411", true),
            ("host: [::1]:7411; origin: http://[::1]:7411", true),
            ("host: ops.example; x-forwarded-proto: https", true),
            ("host: 127.0.0.1:7411; origin: https://ops.example", true),
            ("host: ops.example", false),
            ("host: 127.0.0.1:7411; origin: http://ops.example", false),
            ("host: localhost; x-forwarded-proto: http", false),
            ("host: ops.example; x-forwarded-proto: https; origin: http://ops.example", false),
        ] {
            let takes = |transport: Transport| transport.check_private(&headers(lines)).is_ok();
            assert_eq!(takes(from("::ffff:127.0.0.1", false)), is_private, "{lines}");
            assert!(!takes(from("192.0.2.1", false)) && takes(from("192.0.2.1", true)), "{lines}");
        }
    }

    #[test]
    fn a_client_cannot_choose_its_own_address() {
        let forwarded = headers("x-forwarded-for: 192.0.2.7, 192.0.2.8");
        assert_eq!(from("127.0.0.1", false).client(&forwarded).to_string(), "192.0.2.8");
        assert_eq!(from("192.0.2.1", true).client(&forwarded).to_string(), "192.0.2.1");
    }
}
