//! The answers that a pack's inline tests give to its probes.

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::probe::{Answer, Ask, Entry, EntryKind, Outcome, Question, Reply};
use picket_core::text::clipped;

use crate::contract::types::Pairs;
use crate::packs::Pack;

/// Answers the oldest fitting question in `waiting`, and removes it.
pub fn answer(pack: &Pack, fields: &Pairs, waiting: &mut Vec<Ask>) -> Result<Answer, Diagnostic> {
    let field = |wanted: &str| {
        fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    };
    let name = clipped(field("probe").unwrap_or_default(), 64);
    let Some(probe) = pack.probe(&name) else {
        let hint = suggest(&name, pack.probes.iter().map(|probe| probe.name.as_str()));
        return Err(Diagnostic::new(format!("there is no probe `{name}` to answer"), hint));
    };
    let fits = |ask: &Ask| {
        ask.probe == name && field("path").is_none_or(|path| path == ask.question.path())
    };
    let ask = match waiting.iter().position(fits) {
        Some(position) => waiting.remove(position),
        None if probe.every.is_some() => Ask {
            pack: pack.name().to_owned(),
            probe: name,
            question: Question::AsDeclared,
            tag: String::new(),
            is_live: true,
        },
        None => {
            let hint = "put what makes the pack ask before the answer, and check any `path`";
            return Err(Diagnostic::new(format!("the probe `{name}` was not asked"), hint));
        }
    };
    let outcome = field("outcome").unwrap_or(Outcome::Answered.name());
    let outcome =
        Outcome::ALL.into_iter().find(|known| known.name() == outcome).ok_or_else(|| {
            Diagnostic::new(
                "an answer has an unknown `outcome`",
                suggest(outcome, Outcome::ALL.map(Outcome::name)),
            )
        })?;
    let status = field("status").map(str::parse).transpose();
    let status = status.map_err(|_| {
        Diagnostic::new("an answer's `status` is not a number", "write one such as 200")
    })?;
    let entries = field("entries").unwrap_or_default().lines().map(|path| Entry {
        path: path.trim_end_matches('/').to_owned(),
        kind: if path.ends_with('/') { EntryKind::Folder } else { EntryKind::File },
        size: 0,
        modified: 0,
    });
    let reply = Reply {
        outcome,
        why: field("why").unwrap_or_default().to_owned(),
        status,
        data: field("text").unwrap_or_default().into(),
        entries: entries.collect(),
        ..Reply::default()
    };
    Ok(Answer { ask, reply })
}
