//! Works out when a rule fires.

use anyhow::{Context, Result, bail, ensure};
use picket_core::pattern::Pattern;

use super::go_duration::millis;
use super::go_regex;
use super::reach::can_match;
use super::schema::{Fields, Group, Term, Terms};

/// These limits are what a pattern pack's rule can hold.
const MAX_TERMS: usize = 64;
const MAX_LINES: u64 = 500;
const MAX_TERM_BYTES: usize = 8 * 1024;
/// Depth is limited because named terms can name each other in a circle.
const MAX_DEPTH: usize = 8;

pub struct Condition {
    pub ordered: bool,
    pub steps: Vec<Step>,
    pub within: i64,
    pub excuses: Vec<Excuse>,
}

pub struct Step {
    pub search: Search,
    /// How many lines must match.
    pub count: u32,
}

pub struct Search {
    /// In Rust's syntax.
    pub regex: String,
    /// The plain text that it stands for, if it was given as such.
    pub text: Option<String>,
}

pub struct Excuse {
    pub search: Search,
    pub anchor: u32,
    pub slide: i64,
    pub window: i64,
    pub absolute: bool,
}

impl Condition {
    pub fn of(rule: &Fields, terms: &Terms) -> Result<Self> {
        let (group, ordered) =
            innermost(rule, terms)?.group().context("it has no set or sequence")?;
        let (positive, negative) = parts(group, ordered)?;
        ensure!(positive.len().max(negative.len()) <= MAX_TERMS, "it has over {MAX_TERMS} terms");
        let mut steps: Vec<Step> = Vec::new();
        for term in positive {
            let term = innermost(resolve(term, terms), terms)?;
            let search = search(term, group, terms)?;
            let count = term.count.unwrap_or(1).max(1);
            // A set that lists a term twice needs two lines.
            match steps.iter_mut().find(|step| !ordered && step.search.regex == search.regex) {
                Some(same) => same.count = same.count.saturating_add(count),
                None => steps.push(Step { search, count }),
            }
        }
        let lines: u64 = steps.iter().map(|step| u64::from(step.count)).sum();
        ensure!(lines <= MAX_LINES, "it counts over {MAX_LINES} lines");
        let within = millis(group.window.as_deref())?;
        ensure!(within > 0 || lines == 1, "it needs several lines, but has no window");
        let excuse = |term| Excuse::of(term, group, terms, lines);
        let excuses = negative.iter().map(excuse).collect::<Result<_>>()?;
        Ok(Self { ordered, steps, within: if lines == 1 { 0 } else { within }, excuses })
    }
}

impl Excuse {
    fn of(term: &Term, group: &Group, terms: &Terms, lines: u64) -> Result<Self> {
        let named = resolve(term, terms);
        let period = if term.0.has_period() { &term.0 } else { named };
        let anchor = period.anchor.unwrap_or(0);
        ensure!(u64::from(anchor) < lines, "a negation's anchor is past the last term");
        ensure!(named.count.unwrap_or(1) <= 1, "a negation has a count");
        Ok(Self {
            search: search(innermost(named, terms)?, group, terms)?,
            anchor,
            slide: millis(period.slide.as_deref())?,
            window: millis(period.window.as_deref())?,
            absolute: period.absolute.unwrap_or(false),
        })
    }
}

/// A value that is the name of a term stands for that term.
fn resolve<'a>(term: &'a Term, terms: &'a Terms) -> &'a Fields {
    &term.0.value.as_ref().and_then(|name| terms.get(name)).unwrap_or(term).0
}

/// Takes off the groups that hold nothing but one other group.
fn innermost<'a>(mut fields: &'a Fields, terms: &'a Terms) -> Result<&'a Fields> {
    for _ in 0..MAX_DEPTH {
        match only_term(fields, terms)?.filter(|inner| inner.group().is_some()) {
            Some(inner) => fields = inner,
            None => return Ok(fields),
        }
    }
    bail!("its terms nest too deeply, or name each other")
}

/// The one term of a group that asks for nothing else.
fn only_term<'a>(fields: &'a Fields, terms: &'a Terms) -> Result<Option<&'a Fields>> {
    let Some((group, ordered)) = fields.group() else { return Ok(None) };
    let ([term], []) = parts(group, ordered)? else { return Ok(None) };
    let term = resolve(term, terms);
    Ok([fields, term].iter().all(|level| level.count.unwrap_or(1) <= 1).then_some(term))
}

/// The positive terms and the negative.
fn parts(group: &Group, ordered: bool) -> Result<(&[Term], &[Term])> {
    // One target's logs are taken to be one host's.
    if let Some(name) = group.correlations.iter().flatten().find(|name| *name != "hostname") {
        bail!("it correlates events by `{name}`");
    }
    let (key, positive) = if ordered { ("order", &group.order) } else { ("match", &group.matches) };
    let positive = positive.as_deref().unwrap_or_default();
    ensure!(!positive.is_empty(), "it has nothing under `{key}`");
    Ok((positive, group.negate.as_deref().unwrap_or_default()))
}

fn search(term: &Fields, group: &Group, terms: &Terms) -> Result<Search> {
    let (term, group) = match term.group() {
        None => (term, group),
        Some((inner, _)) => {
            let only = only_term(term, terms)?;
            (only.context("it nests a group of several terms in another group")?, inner)
        }
    };
    let length = [&term.value, &term.regex].into_iter().flatten().map(String::len).sum::<usize>();
    ensure!(length <= MAX_TERM_BYTES, "a term is over {MAX_TERM_BYTES} bytes");
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    ensure!(!term.unquoted, "a term is a bare number or boolean: put it in quotes");
    ensure!(given(&term.jq).is_none(), "it queries JSON with jq, which no regex can do exactly");
    // For any other source, the catalogue's tools search the whole line.
    let source = group.event.as_ref().and_then(|event| event.source.as_deref()).unwrap_or_default();
    if let Some(field) = given(&term.field).filter(|_| source.contains("k8s")) {
        bail!("it tests the field `{field}` of a Kubernetes event");
    }
    let search = match (given(&term.value), given(&term.regex)) {
        (Some(text), None) => {
            let regex = go_regex::literal(&text);
            // A pack refuses a raw backspace, as most likely a mistyped word boundary.
            Search { regex, text: Some(text).filter(|text| !text.contains('\u{8}')) }
        }
        (None, Some(go)) => {
            Search { regex: go_regex::translate(&go).context("invalid regex")?, text: None }
        }
        (Some(_), Some(_)) => bail!("a term has both `value` and `regex`"),
        (None, None) => bail!("a term has no `value` or `regex`"),
    };
    if let Err(error) = Pattern::new(&search.regex) {
        bail!(error.message);
    }
    ensure!(
        can_match(&regex_syntax::parse(&search.regex)?),
        "a term needs a line ending, an escape code or a NUL, which Picket takes out of a log"
    );
    Ok(search)
}
