//! Takes one right out of a `[[grant]]`. Nothing here can give one.

use std::path::Path;

use picket_config::{Config, Grant, Pin};
use picket_connectors::CONNECTORS;
use picket_core::diagnostic::Diagnostic;

use super::Source;
use super::editor::{Editor, Place};

const TRUST: &str = "trust";

/// A probe is named without its digest, as `picket pack revoke` names it.
pub fn rights_in(grant: &Grant) -> Vec<String> {
    let probes = grant.probes.iter().map(|right| name_of_probe(right));
    let trust = grant.trust.then(|| TRUST.to_owned());
    grant.actions.iter().cloned().chain(probes).chain(trust).collect()
}

/// The config's new text, and what that loads as. None if no `[[grant]]` gives the right.
pub fn without(
    source: &Source,
    pack: &Path,
    right: &str,
) -> Result<Option<(String, Config)>, Diagnostic> {
    let mut editor = Editor::new(source.document.clone());
    let mut is_given = false;
    for (index, grant) in source.config.policy.written_grants.iter().enumerate() {
        if !grant.is_for(pack) || rights_in(grant).iter().all(|given| given != right) {
            continue;
        }
        is_given = true;
        let table = Place::of("grant").nth(index);
        if right == TRUST {
            editor.set(&table.key("trust"), false);
        }
        // A list stays even when it is empty, since a grant with only its path gives trust.
        let probes = grant.probes.iter().map(|probe| name_of_probe(probe)).collect();
        for (key, names) in [("actions", grant.actions.clone()), ("probes", probes)] {
            for (position, _) in names.iter().enumerate().rev().filter(|(_, name)| *name == right) {
                editor.remove(&table.key(key).nth(position));
            }
        }
    }
    if !is_given {
        return Ok(None);
    }
    let text = editor.into_text();
    let config = Config::from_text(&source.file.path, &text, CONNECTORS)?;
    Ok(Some((text, config)))
}

fn name_of_probe(right: &str) -> String {
    format!("{}{}", Pin::PROBE, right.split('@').next().unwrap_or_default())
}
