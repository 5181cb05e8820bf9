//! Checks and declares a pack's probes, and what its rules ask of them.

use picket_rule_sdk::probe::{self as sdk, Exchange, Source};

use super::problems::suggest;
use super::reports::Known;
use super::{Compiler, Result};
use crate::format::{self, Located, located};
use crate::inquiry::Inquiry;
use crate::probe::{OTHER_FIELDS, OUTCOME_FIELDS, Percent, Probe};
use crate::report::SETTING_PREFIX;
use crate::spanned::Spanned;
use crate::template::Choices;

/// What the rules need to know of a probe.
pub(super) struct DeclaredProbe {
    name: String,
    at: usize,
    fields: Vec<String>,
    reads_files: bool,
    is_scheduled: bool,
    is_used: bool,
}

impl Compiler<'_> {
    pub(super) fn probe(&mut self, spanned: &Spanned<format::Probe>) -> Result<Probe> {
        let written = spanned.get_ref();
        let Located { text: name, at } = located(&written.name);
        self.check_name(name, at)?;
        if self.probes.iter().any(|other| other.name == name) {
            let message = format!("two probes have the name `{name}`");
            return Err(self.source.problem(at, message, "rename one"));
        }
        let source = self.probe_source(written, at)?;
        let every = written.every.as_ref().map(|time| self.duration(located(time))).transpose()?;

        let mut fields: Vec<String> =
            OUTCOME_FIELDS.into_iter().chain(OTHER_FIELDS).map(str::to_owned).collect();
        let own_fields = fields.len();
        let mut extracts = Vec::new();
        for written in &written.extract {
            let extract = self.extract(written)?;
            for group in self.groups(extract.pattern) {
                self.check_is_new(&group, &fields[..own_fields], written.span().start)?;
                fields.push(group);
            }
            extracts.push(extract);
        }
        let mut percents = Vec::new();
        for (name, percent) in &written.percent {
            self.check_is_new(name, &fields, percent.part.span().start)?;
            let settings = self.manifest.settings.iter();
            let settings = settings.map(|setting| format!("{SETTING_PREFIX}{}", setting.name));
            let known: Vec<String> = fields.iter().cloned().chain(settings).collect();
            self.check_field(located(&percent.part), &known)?;
            self.check_field(located(&percent.of), &known)?;
            percents.push(Percent {
                name: name.clone(),
                part: percent.part.get_ref().clone(),
                of: percent.of.get_ref().clone(),
            });
            fields.push(name.clone());
        }

        sdk::Probe { every, ..sdk::Probe::new(name, &written.description, source) }.declare();
        self.probes.push(DeclaredProbe {
            name: name.to_owned(),
            at,
            fields,
            reads_files: written.files,
            is_scheduled: every.is_some(),
            is_used: false,
        });
        Ok(Probe { name: name.to_owned(), extracts, percents })
    }

    fn probe_source(&self, written: &format::Probe, at: usize) -> Result<Source> {
        if let (Some(send), None) = (&written.send, &written.tcp) {
            let hint = "it is the text for a `tcp` probe";
            return Err(self.source.problem(send.span().start, "`send` has no effect here", hint));
        }
        let send = written.send.as_ref().map(|send| send.get_ref().clone()).unwrap_or_default();
        let sources = [
            written.http.clone().map(Source::Http),
            written.tcp.clone().map(|address| Source::Tcp(Exchange { address, send })),
            written.certificate.clone().map(Source::Certificate),
            written.query.clone().map(Source::Query),
            written.argv.clone().map(Source::Command),
            written.files.then_some(Source::Files),
        ];
        let mut sources = sources.into_iter().flatten();
        sources.next().filter(|_| sources.next().is_none()).ok_or_else(|| {
            let hint = "give it one of `http`, `tcp`, `certificate`, `query`, `argv` and `files`";
            self.source.problem(at, "this probe reaches nothing, or two things", hint)
        })
    }

    fn check_is_new(&self, name: &str, fields: &[String], at: usize) -> Result<()> {
        if fields.iter().all(|field| field != name) {
            return Ok(());
        }
        let message = format!("the probe has a field `{name}` already");
        Err(self.source.problem(at, message, "choose another name"))
    }

    pub(super) fn check_field(&self, name: Located, fields: &[String]) -> Result<()> {
        let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
        if fields.contains(&name.text) {
            return Ok(());
        }
        let message = format!("the probe gives no field `{}`", name.text);
        Err(self.source.problem(name.at, message, suggest(name.text, &fields)))
    }

    /// The fields of the probe that a `sample` goes by.
    pub(super) fn sampled_fields(&mut self, name: Located) -> Result<Vec<String>> {
        let probe = self.use_probe(name)?;
        if probe.is_scheduled {
            return Ok(probe.fields.clone());
        }
        let message = format!("the probe `{}` has no schedule, so it gives no samples", name.text);
        Err(self.source.problem(name.at, message, r#"add a line such as `every = "30s"` to it"#))
    }

    /// The fields that the answer to a rule's `ask` adds.
    pub(super) fn asked_fields(&mut self, rule: &format::Rule) -> Result<Vec<String>> {
        let Some(ask) = &rule.ask else { return Ok(Vec::new()) };
        Ok(self.use_probe(asked_probe(ask))?.fields.clone())
    }

    pub(super) fn inquiry(&mut self, ask: &Spanned<format::Ask>, known: Known) -> Result<Inquiry> {
        let name = asked_probe(ask);
        let path = match ask.get_ref() {
            format::Ask::Named(_) => None,
            format::Ask::File { path, .. } => path.as_ref(),
        };
        let path = match (self.use_probe(name)?.reads_files, path) {
            (true, Some(path)) => Some(Choices(vec![self.template(path, name.at, known)?])),
            (false, None) => None,
            (true, None) => {
                let hint = format!(r#"write ask = {{ probe = "{}", path = "FILE" }}"#, name.text);
                return Err(self.source.problem(name.at, "a probe of files needs a path", hint));
            }
            (false, Some(_)) => {
                let hint = "what any other probe reaches is fixed when it is granted";
                return Err(self.source.problem(
                    name.at,
                    "only a probe of files takes a path",
                    hint,
                ));
            }
        };
        Ok(Inquiry { probe: name.text.to_owned(), path })
    }

    /// The operator should not be asked to grant what the pack has no use for.
    pub(super) fn check_probes_are_used(&self) -> Result<()> {
        let Some(probe) = self.probes.iter().find(|probe| !probe.is_used) else { return Ok(()) };
        let message = format!("no rule uses the probe `{}`", probe.name);
        Err(self.source.problem(
            probe.at,
            message,
            "name it in a `sample` or an `ask`, or remove it",
        ))
    }

    fn use_probe(&mut self, Located { text: name, at }: Located) -> Result<&DeclaredProbe> {
        let Some(position) = self.probes.iter().position(|probe| probe.name == name) else {
            let known: Vec<&str> = self.probes.iter().map(|probe| probe.name.as_str()).collect();
            let hint =
                if known.is_empty() { "add a [[probe]]".to_owned() } else { suggest(name, &known) };
            return Err(self.source.problem(at, format!("there is no probe `{name}`"), hint));
        };
        self.probes[position].is_used = true;
        Ok(&self.probes[position])
    }
}

fn asked_probe(ask: &Spanned<format::Ask>) -> Located<'_> {
    let (format::Ask::Named(name) | format::Ask::File { probe: name, .. }) = ask.get_ref();
    Located { text: name, at: ask.span().start }
}
