//! Withdraws a `[[grant]]` that the operator wrote, by making a comment of it. No other byte of
//! the config changes, and the operator can bring it back.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use picket_config::Policy;
use toml_edit::Document;

use super::files::Staged;

/// The config without its grants for this pack, if it has any.
pub fn without(config: &Path, policy: &Policy, pack: &Path) -> Result<Option<Staged>> {
    if policy.written_grant(pack).is_none() {
        return Ok(None);
    }
    let edit = || {
        let config = config.canonicalize()?;
        let chosen: Vec<bool> =
            policy.written_grants.iter().map(|grant| grant.is_for(pack)).collect();
        let text = comment_out(&fs::read_to_string(&config)?, &chosen)
            .context("its grants are not written as [[grant]] tables")?;
        Staged::new(&config, text.as_bytes(), &config.metadata()?, 0o7777)
    };
    let config = config.display();
    let pack = pack.display();
    edit().map(Some).with_context(|| format!("first delete the grant for {pack} from {config}"))
}

fn comment_out(text: &str, chosen: &[bool]) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let document = Document::parse(body).ok()?;
    let tables = document
        .get("grant")?
        .as_array_of_tables()
        .filter(|tables| tables.len() == chosen.len())?;
    let mut edited = text[..text.len() - body.len()].to_owned();
    let mut done = 0;
    for (table, _) in tables.iter().zip(chosen).filter(|(_, chosen)| **chosen) {
        let start = table.span()?.start;
        let end = table.iter().filter_map(|(_, value)| Some(value.span()?.end)).max()?;
        edited += &body[done..start];
        edited.extend(body[start..end].split_inclusive('\n').flat_map(|line| ["# ", line]));
        done = end;
    }
    Some(edited + &body[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chosen_tables_change() {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let before =
            "# Why\n[[grant]] # a\npath = 'a'\nactions = [\n  'x',\n] # b\n\n[[grant]]\npath = 'b'";
        let after = "# Why\n# [[grant]] # a\n# path = 'a'\n# actions = [\n#   'x',\n# ] # b\n\n[[grant]]\npath = 'b'";
        assert_eq!(comment_out(&saved(before), &[true, false]), Some(saved(after)));
        assert_eq!(comment_out("grant = [{ path = 'a' }]", &[true]), None);
    }
}
