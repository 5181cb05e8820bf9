//! Where an address leads, and who could listen on the way.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use picket_config::Address;

use crate::Failure;

const LOOKUP_DEADLINE: Duration = Duration::from_secs(5);

/// Prefers IPv4, which is all that FXServer listens on by default.
pub async fn resolve(address: &Address) -> Result<SocketAddr, Failure> {
    let lookup = tokio::net::lookup_host((address.host.as_str(), address.port));
    let found = match tokio::time::timeout(LOOKUP_DEADLINE, lookup).await {
        Ok(Ok(all)) => all.min_by_key(SocketAddr::is_ipv6).ok_or("it has no address".to_owned()),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("the lookup timed out".to_owned()),
    };
    found.map_err(|cause| {
        Failure::not_sent(format!("cannot resolve {}: {cause}", address.host))
            .hint("check the name, or give an IP address")
    })
}

/// Whether clear text sent there may cross a network that strangers run.
pub fn is_public(ip: IpAddr) -> bool {
    let is_near = match ip.to_canonical() {
        IpAddr::V4(ip) => {
            // Carrier-grade NAT's range, which Tailscale and other VPNs use.
            let is_shared = matches!(ip.octets(), [100, 64..=127, ..]);
            ip.is_private() || ip.is_link_local() || is_shared
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    !(is_near || ip.to_canonical().is_loopback() || ip.is_unspecified())
}

/// Whether FXServer's default `sv_proxyIPRanges` spares this address its rate limits.
pub fn is_exempt(ip: IpAddr) -> bool {
    matches!(ip.to_canonical(), IpAddr::V4(ip) if ip.is_loopback() || ip.is_private())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_judged_by_their_range() {
        let judged = |addresses: &str, public, exempt| {
            for ip in addresses.split(' ').map(|address| address.parse().unwrap()) {
                assert_eq!((is_public(ip), is_exempt(ip)), (public, exempt), "{ip}");
            }
        };
        judged("127.8.0.1 10.1.2.3 172.16.0.1 172.31.0.1 192.168.1.1 ::ffff:10.0.0.1", false, true);
        judged("100.64.0.1 100.127.0.1 169.254.1.1 0.0.0.0 ::1 fd7a::1 fe80::1", false, false);
        judged("203.0.113.7 172.32.0.1 100.63.0.1 100.128.0.1", true, false);
        judged("2001:db8::1 ::ffff:203.0.113.7", true, false);
    }
}
