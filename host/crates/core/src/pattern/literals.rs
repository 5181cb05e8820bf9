//! Finds text without which a regex cannot match.

use std::cmp::Reverse;

use regex_syntax::hir::{Class, Hir, HirKind};

/// Longer literals grow the prefilter and reject few more lines.
const MAX_LENGTH: usize = 48;
/// Shorter ones are in most lines.
const MIN_LENGTH: usize = 3;
const MAX_PRODUCT: usize = 16;
const MAX_CHOICES: usize = 256;
const MAX_PARTS: usize = 3;
const MAX_CLASS_SIZE: usize = 4;

/// The two characters outside ASCII that ignore-case takes for an ASCII letter.
const ODD_FOLDS: [(char, char); 2] = [('\u{212a}', 'k'), ('\u{17f}', 's')];

/// Every match holds one of these, ASCII case aside.
pub type Literals = Vec<Vec<u8>>;

#[derive(Default)]
struct Known {
    /// Every match is one of these.
    exact: Option<Literals>,
    required: Option<Literals>,
}

pub fn required(hir: &Hir) -> Option<Literals> {
    let mut odd_folds = Literals::new();
    let mut literals = analyse(hir, &mut odd_folds).required?;
    if shortest(&literals) < MIN_LENGTH {
        return None;
    }
    // Spelling out each odd fold would multiply the literals. Instead it is a literal by itself.
    literals.extend(odd_folds);
    Some(tidy(literals))
}

/// The longest few runs of plain text in a pattern that is a sequence of several.
pub fn parts(hir: &Hir) -> impl Iterator<Item = &[u8]> {
    let sequence = if let HirKind::Concat(parts) = hir.kind() { &parts[..] } else { &[] };
    let mut parts: Vec<&[u8]> = (sequence.iter())
        .filter_map(
            |part| if let HirKind::Literal(text) = part.kind() { Some(&*text.0) } else { None },
        )
        .collect();
    parts.sort_by_key(|part| Reverse(part.len()));
    parts.into_iter().take(MAX_PARTS)
}

fn analyse(hir: &Hir, odd_folds: &mut Literals) -> Known {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => exactly(vec![Vec::new()]),
        HirKind::Literal(literal) => exactly(vec![literal.0.to_ascii_lowercase()]),
        HirKind::Class(class) => active(class, odd_folds).map(exactly).unwrap_or_default(),
        HirKind::Capture(capture) => analyse(&capture.sub, odd_folds),
        HirKind::Repetition(repeat) => {
            let inner = analyse(&repeat.sub, odd_folds);
            match (repeat.min, repeat.max, inner.exact) {
                (0, Some(1), Some(once)) => exactly([once, vec![Vec::new()]].concat()),
                (0, ..) => Known::default(),
                _ => Known { exact: None, required: inner.required },
            }
        }
        HirKind::Alternation(branches) => {
            let (exact, required) = branches
                .iter()
                .map(|branch| analyse(branch, odd_folds))
                .map(|known| (known.exact, known.required))
                .unzip();
            Known { exact: union(exact), required: union(required) }
        }
        HirKind::Concat(parts) => concatenate(parts.iter().map(|part| analyse(part, odd_folds))),
    }
}

fn concatenate(parts: impl Iterator<Item = Known>) -> Known {
    // The texts that the latest unbroken run of exact parts can be.
    let mut run = vec![Vec::new()];
    let mut unbroken = true;
    let mut best = None;
    for part in parts {
        let has_room = shortest(&run) < MAX_LENGTH;
        run = match part.exact {
            Some(next) if has_room && run.len() * next.len() <= MAX_PRODUCT => {
                run.iter().flat_map(|a| next.iter().map(move |b| [&a[..], b].concat())).collect()
            }
            next => {
                unbroken = false;
                next.unwrap_or_else(|| vec![Vec::new()])
            }
        };
        let candidates = [best, part.required, Some(tidy(run.clone()))];
        best = candidates.into_iter().flatten().max_by_key(quality);
    }
    Known { exact: unbroken.then_some(run), required: best }
}

/// Ranks literals first by whether they are long enough to be rare, and then by how few they are.
fn quality(literals: &Literals) -> impl Ord + use<> {
    const RARE_LENGTH: usize = 15;
    (shortest(literals).min(RARE_LENGTH), Reverse(literals.len()), shortest(literals))
}

fn active(class: &Class, odd_folds: &mut Literals) -> Option<Literals> {
    let class = match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class()?,
    };
    let all = class.iter().flat_map(|range| range.start()..=range.end());
    let mut active: Vec<char> = all.take(MAX_CLASS_SIZE + 1).collect();
    if active.is_empty() || active.len() > MAX_CLASS_SIZE {
        return None;
    }
    for (odd, plain) in ODD_FOLDS {
        if active.contains(&odd) && active.contains(&plain) {
            active.retain(|&character| character != odd);
            odd_folds.push(odd.to_string().into());
        }
    }
    Some(tidy(
        active.iter().map(|character| character.to_ascii_lowercase().to_string().into()).collect(),
    ))
}

fn exactly(texts: Literals) -> Known {
    Known { required: Some(tidy(texts.clone())), exact: Some(texts) }
}

fn union(sets: Vec<Option<Literals>>) -> Option<Literals> {
    let all = sets.into_iter().collect::<Option<Vec<_>>>()?.concat();
    (all.len() <= MAX_CHOICES).then_some(all)
}

fn tidy(mut literals: Literals) -> Literals {
    for literal in &mut literals {
        literal.truncate(MAX_LENGTH);
    }
    literals.sort();
    literals.dedup();
    literals
}

fn shortest(literals: &Literals) -> usize {
    literals.iter().map(Vec::len).min().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    fn of(regex: &str) -> Option<Vec<String>> {
        let literals = super::required(&regex_syntax::parse(regex).unwrap())?;
        Some(literals.into_iter().map(|literal| String::from_utf8(literal).unwrap()).collect())
    }

    #[test]
    fn the_most_telling_literals_are_chosen() {
        assert_eq!(of(r"^\w+ pay (\d+) Timed out$").unwrap(), [" timed out"]);
        assert_eq!(of(r"(?i)\b(fatal|panic)\b").unwrap(), ["fatal", "panic"]);
        assert_eq!(of(r"(?i)disk").unwrap(), ["disk", "ſ", "\u{212a}"]);
        assert_eq!(of(r"E(NOENT|ACCES)").unwrap(), ["eacces", "enoent"]);
        assert_eq!(of(r"error|\d+"), None);
        assert_eq!(of(r"(warning)?\d"), None);
    }
}
