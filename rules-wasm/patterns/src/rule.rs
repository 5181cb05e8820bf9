//! Decides when a rule fires, and when it recovers.

use picket_rule_sdk::probe::Answer;
use picket_rule_sdk::record::Level;
use picket_rule_sdk::timing::{Deadline, Sequence, Threshold};
use picket_rule_sdk::{
    Context, Finding, Hit, Instant, Lookup, Pairs, PatternId, Signal, Span, WakeUp, captures, state,
};

use crate::ending::{Ending, EndingEvent};
use crate::entry::Entry;
use crate::filter::FieldPattern;
use crate::forms::OtherForms;
use crate::note::{Note, add_missing};
use crate::report::{Facts, OUTLASTS_INCIDENT, Report};
use crate::round::{self, Round};
use crate::sample::{HEALTH, Sample};
use crate::steps::Steps;

pub struct Rule {
    pub condition: Condition,
    /// If there are any, a record of level `info` or `debug` counts only by a first line that matches one.
    pub at_info: Vec<PatternId>,
    /// Lines just before the hit that match this belong to the finding.
    pub lead: Option<PatternId>,
    /// One line that matches this belongs to it too, just before those.
    pub heading: Option<PatternId>,
    pub extracts: Vec<Extract>,
    /// These take fields from those of the hit's record.
    pub of_record: Vec<FieldPattern>,
    /// An extract uses a line that matches this only if it matches no other.
    pub last_resort: Option<PatternId>,
    /// If there are any, a hit counts only when it has one of these fields.
    pub require_any: Vec<String>,
    pub shows: Span,
    pub report: Report,
    pub endings: Vec<Ending>,
    /// The line that `silence` or `without` waits for ends the incident.
    pub ends_by_awaited_line: bool,
}

pub enum Condition {
    EveryHit,
    Count(Threshold),
    /// Each step is a choice of patterns.
    Sequence(Sequence, Vec<Vec<PatternId>>),
    /// Hits of these patterns meet the deadline; any other starts it.
    Without(Deadline, Vec<PatternId>),
    Silence(Deadline),
    Steps(Steps),
    /// Each signal of this kind.
    Signal(String),
    Sample(Sample),
}

pub struct Extract {
    pub pattern: PatternId,
    pub last: bool,
}

impl Extract {
    pub fn fields<'a>(&self, lines: impl DoubleEndedIterator<Item = &'a str>) -> Pairs {
        self.search(lines).unwrap_or_default()
    }

    fn search<'a>(&self, mut lines: impl DoubleEndedIterator<Item = &'a str>) -> Option<Pairs> {
        let search = |line| captures(self.pattern, line);
        if self.last { lines.rev().find_map(search) } else { lines.find_map(search) }
    }
}

impl Rule {
    pub fn on_hit(&self, hit: &Hit, rounds: &[Round], context: &mut Context) {
        let event = EndingEvent::Line(hit.trigger);
        if self.endings.iter().any(|ending| ending.event == event) {
            let facts = Facts { fields: &hit.captures, line: &hit.text, whole: hit.whole };
            return self.end(&event, &facts, context);
        }
        if self.is_routine(hit, context) {
            return;
        }
        let others = OtherForms::new(context);
        let lead = self.lead_length(hit, &others);
        let mut fields = self.fields(hit, lead, &others);
        self.add_fields_of_record(&mut fields, context);
        if self.lacks_required(&fields) {
            return;
        }
        // An empty group is how a pattern says that it needs no more proof.
        fields.retain(|(name, value)| !(value.is_empty() && self.require_any.contains(name)));
        if let Condition::Steps(steps) = &self.condition {
            return self.on_step(steps, hit, lead, fields, context);
        }
        let facts = Facts { fields: &fields, line: &hit.text, whole: hit.whole };
        let state_key = || self.state_key(&facts, context);
        let note = || Note::new(hit, fields.clone(), context);
        let finding = match &self.condition {
            Condition::EveryHit => Some(self.report.finding(&facts, context)),
            Condition::Count(threshold) => threshold
                .observe(&state_key(), hit.time)
                .then(|| self.report.finding(&facts, context)),
            Condition::Sequence(sequence, steps) => {
                let is_in_line = |&pattern: &PatternId| {
                    matches(pattern, &hit.text, || others.of_line(hit.before.len()))
                };
                let fits = |step: &usize| steps[*step].iter().any(is_in_line);
                let steps: Vec<usize> = (0..steps.len()).filter(fits).collect();
                let notes = sequence.observe(&state_key(), &steps, hit.time, note());
                notes.map(|notes| self.joint_finding(notes, Some(hit), context))
            }
            Condition::Without(_, meets) if meets.contains(&hit.pattern) => {
                self.on_awaited_line(&facts, context);
                return Deadline::meet(&state_key());
            }
            Condition::Without(deadline, _) => {
                return deadline.start(&state_key(), hit.time, &note());
            }
            Condition::Silence(deadline) => {
                self.on_awaited_line(&facts, context);
                return deadline.restart(&state_key(), hit.time, &note());
            }
            Condition::Steps(_) | Condition::Sample(_) | Condition::Signal(_) => None,
        };
        if let Some(finding) = finding {
            round::remember(rounds, &finding, hit.time, context);
            let finding = finding.covers(lead as u32, hit.trace_length);
            self.report.tell(
                Finding { shows: self.shows, ..finding },
                Some(hit),
                hit.time,
                context,
            );
        }
    }

    fn is_routine(&self, hit: &Hit, context: &Context) -> bool {
        let is_excepted = || self.at_info.iter().any(|&id| captures(id, &hit.text).is_some());
        !self.at_info.is_empty()
            && context.record().is_some_and(|record| {
                matches!(record.level, Level::Debug | Level::Info)
                    && !(record.line == 0 && is_excepted())
            })
    }

    fn on_step(
        &self,
        steps: &Steps,
        hit: &Hit,
        lead: usize,
        mut fields: Pairs,
        context: &mut Context,
    ) {
        let entry = match steps.stamped {
            Some(stamped) => {
                Entry::around(hit, stamped, &format!("{}/entry", self.report.rule), context)
            }
            None => Some(Entry::line(hit)),
        };
        let Some(Entry { text, span }) = entry else { return };
        let in_other_form = |fields: &mut Pairs| {
            OtherForms::new(context)
                .of_line(hit.before.len())
                .find_map(|text| steps.fit(text, fields))
        };
        let fit = steps.fit(&text, &mut fields);
        let Some(fit) = fit.or_else(|| in_other_form(&mut fields)) else { return };
        let facts = Facts { fields: &fields, line: &hit.text, whole: hit.whole };
        let key = self.state_key(&facts, context);
        for notes in steps.observe(&key, fit, hit.time, Note::new(hit, fields, context)) {
            let finding = self.joint_finding(notes, Some(hit), context);
            let before = span.before.max(lead as u32);
            let finding = Finding { shows: self.shows, ..finding.covers(before, span.after) };
            self.report.tell(finding, Some(hit), hit.time, context);
        }
    }

    pub fn on_signal(&self, signal: &Signal, context: &mut Context) {
        let facts = Facts::of(signal);
        self.end(&EndingEvent::Signal(signal.kind.clone()), &facts, context);
        match &self.condition {
            Condition::Signal(kind) if *kind == signal.kind => {
                self.report.tell(self.report.finding(&facts, context), None, signal.time, context);
            }
            Condition::Sample(sample) if signal.kind == HEALTH && sample.probe.is_none() => {
                let stretch_key = self.state_key(&facts, context);
                sample.observe(&facts, signal.time, &stretch_key, &self.report, context);
            }
            _ => {}
        }
    }

    pub fn on_answer(&self, answer: &Answer, fields: &Pairs, time: Instant, context: &mut Context) {
        if let Some(inquiry) = &self.report.inquiry {
            inquiry.amend(answer, fields, &self.report, context);
        }
        let Condition::Sample(sample) = &self.condition else { return };
        sample.end_if_revoked(answer, &self.report.rule, context);
        if sample.goes_by(answer) && !self.lacks_required(fields) {
            // A good answer may lack the key's fields, and must still end the stretch.
            let facts = Facts { fields, line: "", whole: !answer.is_cut };
            sample.observe(&facts, time, &self.state_prefix(), &self.report, context);
        }
    }

    fn lacks_required(&self, fields: &Pairs) -> bool {
        !self.require_any.is_empty()
            && self.require_any.iter().all(|name| fields.value(name).is_none())
    }

    pub fn on_wake_up(&self, wake_up: &WakeUp, context: &mut Context) {
        if let Condition::Steps(steps) = &self.condition {
            for notes in steps.wake_up(wake_up) {
                let finding = self.joint_finding(notes, None, context);
                self.report.tell(finding, None, wake_up.time, context);
            }
            return;
        }
        let Some(note) = Deadline::missed::<Note>(wake_up) else { return };
        // Every file ends, so the end of the input does not count as silence. It does show that an
        // awaited line never came.
        if wake_up.input_ended && matches!(self.condition, Condition::Silence(_)) {
            return;
        }
        let facts = Facts { fields: &note.fields, line: &note.quote.text, whole: note.whole };
        let finding = self.report.finding(&facts, context).quote(note.quote.clone());
        if self.ends_by_awaited_line {
            let expires = wake_up.time.saturating_add(OUTLASTS_INCIDENT);
            state::set_until(&self.overdue_key(&finding.key), &true, expires);
        }
        self.report.tell(finding, None, wake_up.time, context);
    }

    fn end(&self, event: &EndingEvent, facts: &Facts, context: &Context) {
        let fits = |ending: &&Ending| ending.event == *event && ending.filter.fits(facts.fields);
        if let Some(ending) = self.endings.iter().find(fits) {
            ending.recover(&self.report.rule, facts, context);
        }
    }

    fn on_awaited_line(&self, facts: &Facts, context: &Context) {
        // The host ignores a recovery from a cut line, so the mark must stay for the next one.
        if !self.ends_by_awaited_line || !facts.whole {
            return;
        }
        let key = self.report.key(facts, context);
        let overdue_key = self.overdue_key(&key);
        if state::get::<bool>(&overdue_key).is_some() {
            state::delete(&overdue_key);
            self.report.recover(&key, facts, context);
        }
    }

    /// Names the mark that an awaited line is overdue. Lines that come in time then say nothing.
    fn overdue_key(&self, key: &str) -> String {
        format!("{}/overdue/{key}", self.report.rule)
    }

    pub fn owns(&self, state_key: &str) -> bool {
        state_key.starts_with(&self.state_prefix())
    }

    /// The key has the rule's id, so that counts outlast edits, and its kind, so that one kind of
    /// condition never reads another's state.
    fn state_prefix(&self) -> String {
        let kind = match self.condition {
            Condition::EveryHit | Condition::Count(_) => "count",
            Condition::Sequence(..) => "then",
            Condition::Steps(_) => "steps",
            Condition::Without(..) => "without",
            Condition::Silence(_) => "silence",
            Condition::Sample(_) | Condition::Signal(_) => "sample",
        };
        format!("{}/{kind}/", self.report.rule)
    }

    fn state_key(&self, facts: &Facts, context: &Context) -> String {
        self.state_prefix() + &self.report.key(facts, context)
    }

    /// One finding for several lines, of which the hit may be the last.
    fn joint_finding(&self, mut notes: Vec<Note>, hit: Option<&Hit>, context: &Context) -> Finding {
        let mut fields = Pairs::new();
        for note in &notes {
            add_missing(&mut fields, note.fields.clone());
        }
        let whole = notes.iter().all(|note| note.whole);
        let line = hit.map(|hit| &hit.text).or(notes.last().map(|note| &note.quote.text));
        let facts = Facts { fields: &fields, line: line.map_or("", String::as_str), whole };
        let finding = self.report.finding(&facts, context);
        notes.pop_if(|last| hit.is_some_and(|hit| hit.line == last.quote.line));
        Finding { quotes: notes.into_iter().map(|note| note.quote).collect(), ..finding }
    }

    fn lead_length(&self, hit: &Hit, others: &OtherForms) -> usize {
        let mut length = 0;
        for (index, line) in hit.before.iter().rev().enumerate() {
            let in_others = || others.of_line(hit.before.len() - 1 - index);
            let fits = |pattern: Option<PatternId>| {
                pattern.is_some_and(|pattern| matches(pattern, line, in_others))
            };
            match line.trim() {
                "" => {}
                _ if fits(self.lead) => length = index + 1,
                _ if fits(self.heading) => return index + 1,
                _ => break,
            }
        }
        length
    }

    fn fields(&self, hit: &Hit, lead: usize, others: &OtherForms) -> Pairs {
        let mut fields = hit.captures.clone();
        let positions = hit.before.len() - lead..hit.before.len() + 1 + hit.trace().len();
        let lead = &hit.before[hit.before.len() - lead..];
        let lines = lead.iter().chain([&hit.text]).chain(hit.trace()).map(String::as_str);
        let (avoided, preferred): (Vec<&str>, Vec<&str>) = lines.partition(|line| {
            self.last_resort.is_some_and(|pattern| captures(pattern, line).is_some())
        });
        for extract in &self.extracts {
            let found = extract.search(preferred.iter().copied());
            let found = found.or_else(|| extract.search(avoided.iter().copied()));
            let found = found.or_else(|| extract.search(others.of_lines(positions.clone())));
            add_missing(&mut fields, found.unwrap_or_default());
        }
        fields
    }

    fn add_fields_of_record(&self, fields: &mut Pairs, context: &Context) {
        if self.of_record.is_empty() {
            return;
        }
        let record = context.record();
        for FieldPattern { field, pattern } in &self.of_record {
            let value = record.as_ref().and_then(|record| record.field(field)).unwrap_or_default();
            add_missing(fields, captures(*pattern, value).unwrap_or_default());
        }
    }
}

fn matches<'a, Forms: Iterator<Item = &'a str>>(
    pattern: PatternId,
    line: &str,
    other_forms: impl FnOnce() -> Forms,
) -> bool {
    captures(pattern, line).is_some() || other_forms().any(|text| captures(pattern, text).is_some())
}
