//! Checks a pattern pack, and turns it into a manifest and runnable rules.

mod accounts;
mod anchoring;
mod condition;
mod endings;
mod filters;
mod inline_tests;
mod lines;
mod probes;
mod problems;
mod records;
mod regexes;
mod reports;
mod rounds;
mod signals;
mod steps;

use std::collections::{BTreeMap, HashMap, HashSet};

use picket_rule_sdk::{self as sdk, Manifest, Millis, PatternId, Problem};

use self::probes::DeclaredProbe;
use self::problems::Source;
use self::rounds::DeclaredRound;
use crate::format::{self, AnyFile, File, Located, Scalar, Text, each, located};
use crate::round::Round;
use crate::rule::Rule;
use crate::spanned::Spanned;
use crate::template::Labels;
use crate::{Listener, PatternPack};

const FORMAT: u32 = 1;
/// In a rule's metadata, the patterns that end its incident, for `picket pack check` to judge.
const ENDING_PATTERNS: &str = "picket:ending-patterns";

type Result<T> = std::result::Result<T, Problem>;

struct Compiler<'a> {
    source: Source,
    defines: &'a BTreeMap<String, Text>,
    labels: BTreeMap<String, Labels>,
    manifest: Manifest,
    /// Rules that share a regex share its compiled form through this.
    declared: HashMap<String, PatternId>,
    pack_exclusions: Vec<PatternId>,
    at_info: Vec<PatternId>,
    probes: Vec<DeclaredProbe>,
    rounds: Vec<Round>,
}

pub fn compile(text: &str) -> Result<(PatternPack, Manifest)> {
    let source = Source::new(text);
    let file = read(text, &source)?;
    let mut compiler = Compiler::new(source, &file)?;
    let probes = file.probe.iter().map(|probe| compiler.probe(probe)).collect::<Result<_>>()?;
    let mut rules = Vec::new();
    let mut listeners = Vec::new();
    // Rounds come first, so that an error on the line that starts one belongs to it.
    for (position, written) in file.round.iter().enumerate() {
        let DeclaredRound { round, marks } = compiler.round(written, &file)?;
        listeners.extend(marks.into_iter().map(|mark| Listener::Round(position, mark)));
        compiler.rounds.push(round);
    }
    let mut ids = HashSet::new();
    for rule in &file.rule {
        let Located { text: id, at } = located(&rule.get_ref().id);
        compiler.check_name(id, at)?;
        if !ids.insert(id) {
            let hint = "give one another id, or join them: `pattern` can be a list";
            return Err(compiler.source.problem(at, format!("two rules have the id `{id}`"), hint));
        }
        rules.push(compiler.rule(rule)?);
        listeners.resize(compiler.manifest.triggers.len(), Listener::Rule(rules.len() - 1));
    }
    compiler.check_probes_are_used()?;
    Ok((PatternPack { probes, rules, rounds: compiler.rounds, listeners }, compiler.manifest))
}

/// The format is judged first, since a newer one has keys that are unknown here.
fn read(text: &str, source: &Source) -> Result<File> {
    let check = |format: &Option<Spanned<u32>>| {
        let Some(format) = format else { return Ok(()) };
        let number = *format.get_ref();
        let at = format.span().start;
        match number {
            0 => Err(source.problem(at, "there is no format 0", format!("use {FORMAT}"))),
            FORMAT => Ok(()),
            _ => {
                let message = format!("the pack needs a newer Picket, as its format is {number}");
                Err(source.problem(at, message, format!("upgrade: this one reads format {FORMAT}")))
            }
        }
    };
    match toml::from_str::<File>(text) {
        Ok(file) => check(&file.pack.format).map(|()| file),
        Err(error) => {
            toml::from_str::<AnyFile>(text).map_or(Ok(()), |file| check(&file.pack.format))?;
            Err(source.unreadable(&error))
        }
    }
}

impl<'a> Compiler<'a> {
    fn new(source: Source, file: &'a File) -> Result<Self> {
        let header = &file.pack;
        let version = header.version.get_ref();
        // A version must be quoted, because as a number 1.10 is the same as 1.1.
        if matches!(version, Scalar::Fraction(_) | Scalar::Flag(_)) {
            let at = header.version.span().start;
            let hint = r#"quote it, as in version = "1.10""#;
            return Err(source.problem(at, "the version is not a string", hint));
        }
        let Located { text: name, at } = located(&header.name);
        if file.rule.is_empty() {
            let hint = "add a [[rule]] with an id, a pattern and a summary";
            return Err(source.problem(at, "the pack has no rules", hint));
        }
        let mut manifest = Manifest::new(name, version.to_string());
        manifest.description = header.description.clone();
        manifest.metadata = format::pairs(&header.metadata);
        for (name, default) in format::pairs(&file.settings) {
            manifest.setting(&name, &default, "");
        }
        let labels =
            file.labels.iter().map(|(field, words)| (field.clone(), Labels::new(words.clone())));
        let mut compiler = Self {
            source,
            defines: &file.define,
            labels: labels.collect(),
            manifest,
            declared: HashMap::new(),
            pack_exclusions: Vec::new(),
            at_info: Vec::new(),
            probes: Vec::new(),
            rounds: Vec::new(),
        };
        compiler.check_name(name, at)?;
        compiler.pack_exclusions = compiler.regexes(header.exclude.as_ref(), false)?;
        compiler.at_info = compiler.regexes(header.at_info.as_ref(), false)?;
        Ok(compiler)
    }

    fn rule(&mut self, spanned: &Spanned<format::Rule>) -> Result<Rule> {
        let written = spanned.get_ref();
        let id = written.id.get_ref();
        let patterns = self.line_patterns(spanned)?;
        let condition = self.condition(written, &patterns)?;
        let lines = self.lines(written, &condition, patterns.clone())?;
        let endings = self.endings(written, &condition, &patterns)?;
        let report = self.report(written, &condition, &lines, &endings)?;
        self.inline_tests(written)?;
        for id in each(&written.yields_to) {
            self.check_name(id.text, id.at)?;
        }
        let mut metadata = format::pairs(&written.metadata);
        let rounds = self.rounds.iter().filter(|round| round.covers_rule(id));
        let ending_patterns =
            endings.patterns.iter().chain(rounds.flat_map(|round| &round.patterns));
        let ids: Vec<String> = ending_patterns.map(PatternId::to_string).collect();
        if !ids.is_empty() {
            metadata.insert(0, (ENDING_PATTERNS.to_owned(), ids.join(",")));
        }
        self.manifest.rule(sdk::Rule {
            fallback: written.fallback,
            yields_to: each(&written.yields_to).iter().map(|id| id.text.to_owned()).collect(),
            actions: written.action.iter().map(|action| action.kind.get_ref().clone()).collect(),
            metadata,
            ..sdk::Rule::new(id, written.title.as_ref().unwrap_or(id))
        });
        let require_any = self.required_fields(written, &lines)?;
        let last_resort = written.last_resort.as_ref().map(|text| self.regex(located(text), false));
        let lines::Lines { lead, heading, extracts, of_record, shows, .. } = lines;
        Ok(Rule {
            at_info: self.at_info_for(written, &condition),
            condition,
            lead,
            heading,
            extracts,
            of_record,
            last_resort: last_resort.transpose()?,
            require_any,
            shows,
            report,
            endings: endings.written,
            ends_by_awaited_line: endings.by_awaited_line,
        })
    }

    fn check_name(&self, name: &str, at: usize) -> Result<()> {
        let allowed =
            |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
        if (1..=64).contains(&name.len()) && name.chars().all(allowed) {
            return Ok(());
        }
        let hint = "use up to 64 letters, digits, `-`, `_` and `.`";
        Err(self.source.problem(at, format!("`{name}` cannot be a name or an id"), hint))
    }

    fn duration(&self, Located { text, at }: Located) -> Result<Millis> {
        let duration = humantime::parse_duration(&text.to_lowercase()).ok();
        // A capital M is refused, because it means months to some people and minutes to others.
        let duration = duration.filter(|_| !text.ends_with('M'));
        duration.and_then(|duration| duration.as_millis().try_into().ok()).ok_or_else(|| {
            let hint = r#"write a number and a unit, such as "30s", "5m" or "2h""#;
            self.source.problem(at, format!("`{text}` is not a length of time"), hint)
        })
    }
}
