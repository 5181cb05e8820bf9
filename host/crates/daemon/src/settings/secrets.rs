//! A secret that is kept goes only where it went before.

use picket_config::Config;

use super::form::Filled;
use super::{Objection, objection};
use crate::setup::{Kind, YES};

/// The answers that decide where their section's secrets are sent, or who can read them on the way.
const ADDRESSES: [&str; 15] = [
    "ssh.address",
    "txadmin.url",
    "txadmin.tunnel",
    "rcon.address",
    "game.address",
    "game.tunnel",
    "mariadb.address",
    "mariadb.tunnel",
    "mariadb.tls",
    "notify.url",
    "notify.topic",
    "notify.gateway",
    "notify.mail_server",
    "model.provider",
    "model.base_url",
];
/// It only opens a file on this machine.
const NEVER_SENT: &str = "ssh.passphrase";
const API_KEY: &str = "model.api_key";

pub fn check_kept(filled: &Filled) -> Result<(), Objection> {
    for part in &filled.form.parts {
        let is_tunnelled = filled.answer(&format!("{}.tunnel", part.id)) == Some(YES);
        let mut own = part.fields.iter().filter(|field| ADDRESSES.contains(&field.key.as_str()));
        let has_moved = own.any(|field| filled.has_changed(&field.key))
            || (is_tunnelled && filled.has_changed("ssh.address"));
        let kept = part.fields.iter().find(|field| {
            field.kind == Kind::Secret
                && field.key != NEVER_SENT
                // One that is needed but not written comes from the environment.
                && (field.is_set || !field.is_optional)
                && filled.answer(&field.key).is_some()
                && !filled.is_given(&field.key)
        });
        if let Some(field) = kept.filter(|_| has_moved) {
            return Err(retype(&field.key));
        }
    }
    Ok(())
}

/// The key from the environment is in no form, and can go to a `base_url` that no form shows.
pub fn check_model_key(filled: &Filled, old: &Config, new: &Config) -> Result<(), Objection> {
    let Some(llm) = new.llm.as_ref().filter(|llm| llm.api_key.is_some()) else { return Ok(()) };
    let is_typed = filled.answer(API_KEY).is_some_and(|key| !key.is_empty());
    let is_as_before = (old.llm.as_ref())
        .is_some_and(|old| (&old.api_key, &old.endpoint) == (&llm.api_key, &llm.endpoint));
    if is_typed || is_as_before || llm.is_at_anthropic() { Ok(()) } else { Err(retype(API_KEY)) }
}

fn retype(key: &str) -> Objection {
    objection(Some(key), "a saved secret is never sent to a new address", "type it again")
}
