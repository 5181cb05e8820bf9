//! `license-key`: Cfx.re would not license the server.

use picket_rule_sdk::{Finding, PatternId, Rule, Severity};

use super::exit::is_aftermath;
use super::trouble::{self, Account, ranked};
use crate::line::Line;
use crate::registry::Registry;
use crate::rules::phase::Harm;
use crate::sighting::Sighting;
use crate::text::{contains_any, shorten};

pub const RULE: &str = "license-key";
const MISSING: &str = "This server does not have a license key";

pub fn declare(registry: &mut Registry, aftermath: PatternId) {
    registry.rule(Rule::new(RULE, "The licence key is missing or was refused"));
    let lines = registry.lines("icense key|svadhesive").for_rule(RULE);
    registry.read(lines.trace(aftermath), read);
}

/// The check is closed source and its wording varies, so this goes by the words used.
pub fn is_refusal(line: &Line) -> bool {
    const FAILURE: [&str; 10] = [
        "could not",
        "couldn't",
        "unable",
        "failed",
        "error",
        "invalid",
        "not accepted",
        "expired",
        "revoked",
        "does not",
    ];
    let message = message(line);
    let lower = message.to_ascii_lowercase();
    let is_about_key = match &line.channel {
        Some(channel) if channel.name() == "svadhesive" => {
            contains_any(&lower, &["license key", "invalid key", "sv_licensekey"])
        }
        _ if line.is_from_script() => false,
        // A colon before it would end a chatting player's name.
        _ => lower.split_once("server license key").is_some_and(|(start, _)| !start.contains(':')),
    };
    message.starts_with(MISSING) || (is_about_key && contains_any(&lower, &FAILURE))
}

/// The notice that the check has begun may lack a line break.
fn message(line: &Line) -> &str {
    let rest = line.message().strip_prefix("Authenticating server license key...");
    rest.map_or(line.message(), |rest| crate::line::without_labels(rest.trim_start()))
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let line = &sighting.line;
    if !is_refusal(line) {
        return None;
    }
    let message = message(line);
    let outage = ["HTTP 5", "429", "CURL", "curl", "imed out", "resolve", "contact", "onnect"];
    let finding = if message.starts_with(MISSING) {
        Finding::new(RULE, Severity::Critical, "The server has no licence key")
            .cause("sv_licenseKey is not set, or the file that sets it is not run.")
            .advice(
                "Create a key at portal.cfx.re, put `sv_licenseKey \"...\"` in server.cfg, and \
                 start the server with `+exec server.cfg`.",
            )
            .key("missing")
            .worth_retrying(false)
    } else if contains_any(&without_keys(message), &outage) {
        Finding::new(RULE, Severity::Critical, "The licence key could not be checked")
            .cause("Cfx.re's key service is down, unreachable, or limiting this address.")
            .advice(
                "Check status.cfx.re and this machine's DNS and outbound HTTPS. Wait some minutes \
                 between tries, as a restart loop prolongs a rate limit.",
            )
            .field("reason", without_keys(message))
            .key("unreachable")
            .worth_retrying(true)
    } else {
        Finding::new(RULE, Severity::Critical, "The licence key was refused")
            .cause("The key is mistyped, was revoked, or belongs to another server.")
            .advice(
                "Compare sv_licenseKey with the key at portal.cfx.re, or make a new one there \
                 with the account that owns the server's paid resources.",
            )
            .field("reason", without_keys(message))
            .key("refused")
            .worth_retrying(false)
    };
    let finding = trouble::from_log(sighting, ranked(finding, Account::Cause), Harm::BarsStart);
    Some(finding.covers(0, sighting.count_after(is_aftermath)))
}

/// Fields go into notifications, where a key must not.
fn without_keys(message: &str) -> String {
    let is_key = |word: &str| word.contains("cfxk_") || word.len() >= 32 && !word.contains('/');
    let words = message.split(' ').take(60).map(|word| if is_key(word) { "***" } else { word });
    shorten(&words.collect::<Vec<_>>().join(" "), 200)
}
