//! What a known_hosts file says about one host.
//!
//! russh's own reader ignores `@revoked` and wildcards, and takes an unreadable file for an
//! empty one.

use std::{fs, io};

use aws_lc_rs::hmac;
use picket_config::Address;
use regex::Regex;
use russh::keys::ssh_key::known_hosts::{HostPatterns, Marker};
use russh::keys::ssh_key::public::KeyData;
use russh::keys::{Algorithm, PublicKey};

use super::Config;
use crate::Failure;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostKeyStatus {
    Known,
    /// The file has no key for this host.
    Unknown,
    /// The file has keys for this host, but not this one.
    Changed,
    Revoked,
}

#[derive(Default)]
pub struct KnownHost {
    keys: Vec<KeyData>,
    revoked: Vec<KeyData>,
    /// It has a line, though perhaps with a key that cannot be read.
    listed: bool,
}

impl KnownHost {
    pub fn read(config: &Config) -> Result<Self, Failure> {
        let bytes = match fs::read(&config.known_hosts) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| {
                Failure::not_sent(format!("cannot read {}: {error}", config.known_hosts.display()))
                    .hint("make it readable, or set `known_hosts` to another file")
            })?,
        };
        Ok(Self::parse(&String::from_utf8_lossy(&bytes), &host_name(&config.address)))
    }

    pub(super) fn parse(text: &str, name: &str) -> Self {
        let mut host = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let mut words = line.split_whitespace().peekable();
            let marker = words.next_if(|word| word.starts_with('@')).map(str::parse::<Marker>);
            let Some(hosts) = words.next().filter(|word| !word.starts_with('#')) else { continue };
            let key = PublicKey::from_openssh(&words.take(2).collect::<Vec<_>>().join(" "));
            let key = key.ok().map(|key| key.key_data().clone());
            match marker {
                // A key that was stolen is no better under another name.
                Some(Ok(Marker::Revoked)) => host.revoked.extend(key),
                None if hosts.parse().is_ok_and(|hosts| covers(&hosts, name)) => {
                    host.listed = true;
                    host.keys.extend(key);
                }
                _ => {}
            }
        }
        host
    }

    pub fn status(&self, key: &PublicKey) -> HostKeyStatus {
        match key.key_data() {
            key if self.revoked.contains(key) => HostKeyStatus::Revoked,
            key if self.keys.contains(key) => HostKeyStatus::Known,
            // Whatever its algorithm, or an impostor could pass for new by offering another.
            _ if self.listed => HostKeyStatus::Changed,
            _ => HostKeyStatus::Unknown,
        }
    }

    /// Puts the algorithms of the keys on file first, so that the server shows one of those.
    pub fn preferring_its_own(&self, algorithms: &[Algorithm]) -> Vec<Algorithm> {
        let on_file = |algorithm: &Algorithm| {
            self.keys.iter().filter(|key| !self.revoked.contains(key)).any(|key| match algorithm {
                Algorithm::Rsa { .. } => key.is_rsa(),
                _ => key.algorithm() == *algorithm,
            })
        };
        let mut algorithms = algorithms.to_vec();
        // That one signs with SHA-1.
        algorithms.retain(|algorithm| *algorithm != Algorithm::Rsa { hash: None });
        algorithms.sort_by_key(|algorithm| !on_file(algorithm));
        algorithms
    }
}

/// The host as known_hosts spells it.
pub fn host_name(address: &Address) -> String {
    let host = address.host.to_lowercase();
    if address.port == 22 { host } else { format!("[{host}]:{}", address.port) }
}

fn covers(hosts: &HostPatterns, name: &str) -> bool {
    let matches = |pattern: &str| {
        if !pattern.contains(['*', '?']) {
            return pattern.eq_ignore_ascii_case(name);
        }
        let regex = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
        Regex::new(&format!("(?i)^{regex}$")).is_ok_and(|regex| regex.is_match(name))
    };
    match hosts {
        HostPatterns::HashedName { salt, hash } => {
            let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt);
            hmac::verify(&key, name.as_bytes(), hash).is_ok()
        }
        HostPatterns::Patterns(patterns) => {
            patterns.iter().any(|pattern| matches(pattern))
                && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
        }
    }
}
