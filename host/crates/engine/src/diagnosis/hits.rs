//! Runs the regexes on a candidate line, and makes its hits.

mod budget;
mod exclusions;
mod in_record;

use std::cell::OnceCell;
use std::sync::Arc;

use picket_core::records::{Field, Line, Record, Records};

use self::budget::{Matching, Scratch};
pub use self::budget::{ORDINARY_LINE_BYTES, Spent};
use super::context::{self, Shown, Wait};
use super::forms::{Form, Kind};
use crate::contract::records::Selection;
use crate::contract::types::{Hit, Pairs, Trigger};
use crate::packs::{Candidate, Origin, PackSet};
use crate::sandbox::{WrappedLine, Wrapping};

/// The most hits that one pack gets from one line. Any more are shed.
const MAX_HITS_PER_LINE: usize = 64;
/// The same for all the lines of one record.
const MAX_HITS_PER_RECORD: usize = 256;

/// Finds hits on one thread, and stops matching for a pack whose patterns are too slow.
pub struct HitFinder<'a> {
    packs: &'a PackSet,
    /// One for each pack. None for a pack that is not served.
    spent: &'a [Option<Spent>],
    records: &'a Records<'a>,
    /// The running number of the first of the records.
    first_number: u64,
    scratch: Scratch,
}

/// A line's hits. Their time is not set yet.
#[derive(Default)]
pub struct LineHits {
    pub hits: Vec<FoundHit>,
    /// The longest wait for more lines that any of the hits asks for.
    pub wait: Wait,
    /// The positions of the packs that had too many hits on it.
    pub shed: Vec<usize>,
}

pub struct FoundHit {
    /// The pack's position in the set.
    pub pack_index: usize,
    pub hit: Hit,
    pub wrapping: Option<Arc<Wrapping>>,
}

impl FoundHit {
    pub fn bytes(&self) -> usize {
        let Hit { before, text, after, .. } = &self.hit;
        before.iter().chain([text]).chain(after).map(|line| size_of::<String>() + line.len()).sum()
    }
}

/// One trigger, with those of its patterns that are candidates on a line.
#[derive(Clone, Copy)]
struct Choices<'a> {
    trigger: &'a Trigger,
    selection: Option<&'a Selection>,
    candidates: &'a [Candidate],
}

/// A pattern that matched one form of a line.
struct Match<'a> {
    line: Line<'a>,
    kind: Kind,
    pattern: u32,
    captures: Pairs,
    is_sure: bool,
    /// It is not sure, but the sure line of the log gives the same match.
    is_borne_out: bool,
}

/// What all the triggers on one raw line share.
struct Subject<'a> {
    line: Line<'a>,
    is_whole: bool,
    fields: OnceCell<Vec<Field>>,
    owned: OnceCell<Arc<Record<'static>>>,
}

impl<'a> HitFinder<'a> {
    pub fn new(
        packs: &'a PackSet,
        spent: &'a [Option<Spent>],
        records: &'a Records<'a>,
        first_number: u64,
    ) -> Self {
        Self { packs, spent, records, first_number, scratch: Scratch::new() }
    }

    pub fn on_line(&mut self, index: usize, is_whole: bool, candidates: &[Candidate]) -> LineHits {
        let Self { packs, records, first_number, .. } = *self;
        let line = records.line(index, 0);
        let subject = Subject { line, is_whole, fields: OnceCell::new(), owned: OnceCell::new() };
        let has_several_lines = line.record.is_some_and(|record| record.line_count() > 1);
        let most = if has_several_lines { MAX_HITS_PER_RECORD } else { MAX_HITS_PER_LINE };
        let mut found = LineHits::default();
        for candidates in candidates.chunk_by(|a, b| a.pack_index == b.pack_index) {
            let pack_index = candidates[0].pack_index;
            let Some(spent) = &self.spent[pack_index] else { continue };
            let pack = &*packs.active[pack_index].pack;
            let mut matching = Matching::new(packs, pack_index, spent, &mut self.scratch);
            let earlier = found.hits.len();
            'triggers: for candidates in candidates.chunk_by(|a, b| a.trigger == b.trigger) {
                let number = candidates[0].trigger;
                let trigger = &pack.manifest.triggers[number];
                let choices = Choices { trigger, selection: pack.selection(number), candidates };
                for matched in subject.matches(choices, records, &mut matching) {
                    if found.hits.len() - earlier == most {
                        found.shed.push(pack_index);
                        break 'triggers;
                    }
                    let form = Form { kind: matched.kind, records, pack };
                    let before = context::before(form, matched.line, trigger.before);
                    let in_time = |line: &str| matching.may_search(line);
                    let after = context::after(form, matched.line, trigger, pack, in_time);
                    found.wait = found.wait.max(after.wait);
                    let own = form.show(matched.line);
                    let lines = before.iter().chain([&own]).chain(&after.lines);
                    let wrapping =
                        subject.wrapping(&matched, form, lines, before.len(), first_number);
                    let text = |shown: Shown| shown.text.into_owned();
                    let mut hit = Hit {
                        trigger: number as u32,
                        pattern: matched.pattern,
                        time: 0,
                        line: first_number + index as u64,
                        text: text(own),
                        whole: subject.is_whole && (matched.is_sure || matched.is_borne_out),
                        captures: matched.captures,
                        before: before.into_iter().map(text).collect(),
                        after: after.lines.into_iter().map(text).collect(),
                        trace_length: after.trace_length as u32,
                    };
                    if let Some(wrapping) = wrapping.as_ref().filter(|_| form.is_layer()) {
                        mask_secrets(&mut hit, wrapping, records, first_number);
                    }
                    found.hits.push(FoundHit { pack_index, hit, wrapping });
                }
            }
            matching.charge();
        }
        if has_several_lines {
            found.hits.sort_by_key(|found| found.wrapping.as_ref().map(|wrapping| wrapping.part));
        }
        found
    }
}

impl<'a> Subject<'a> {
    fn matches(
        &self,
        choices: Choices,
        records: &'a Records<'a>,
        matching: &mut Matching,
    ) -> Vec<Match<'a>> {
        if choices.selection.is_some_and(|selection| !self.is_selected(selection, matching)) {
            return Vec::new();
        }
        if let Some(record) = self.line.record {
            return in_record::matches(records, self.line.index, record, choices, matching);
        }
        let text = self.line.text;
        let Some(pattern) = choices.first_match(text, matching) else { return Vec::new() };
        if matching.excludes(&choices.trigger.none_of, text) {
            return Vec::new();
        }
        let captures = matching.pack.pattern(pattern).groups(text);
        let kind = Kind::Headed;
        vec![Match { line: self.line, kind, pattern, captures, is_sure: true, is_borne_out: false }]
    }

    /// A field that is missing counts as empty.
    fn is_selected(&self, selection: &Selection, matching: &mut Matching) -> bool {
        let record = self.line.record.filter(|record| !record.layers.is_empty());
        let level = record.and_then(|record| record.level).into();
        let fits = |(name, pattern): &(String, u32)| {
            let fields = self.fields.get_or_init(|| record.map(Record::fields).unwrap_or_default());
            let field = fields.iter().find(|field| field.name == *name);
            matching.matches(*pattern, field.map_or("", |field| &field.value)) == Some(true)
        };
        // A collector gives a level even to the blank lines of a program's output.
        let says_something =
            |record: &Record| record.is_logged() || !self.line.text.trim().is_empty();
        (!selection.each_record || record.is_some_and(says_something))
            && (selection.levels.is_empty() || selection.levels.contains(&level))
            && selection.fields.iter().all(fits)
    }

    fn wrapping<'s>(
        &self,
        matched: &Match,
        form: Form<'a>,
        lines: impl Iterator<Item = &'s Shown<'a>> + Clone,
        own: usize,
        first_number: u64,
    ) -> Option<Arc<Wrapping>>
    where
        'a: 's,
    {
        let is_plain_and_next = |(position, shown): (usize, &Shown)| {
            shown.line.record.is_none() && shown.line.index + own == self.line.index + position
        };
        if lines.clone().enumerate().all(is_plain_and_next) {
            return None;
        }
        let wrapped = |shown: &Shown<'a>| WrappedLine {
            number: first_number + shown.line.index as u64,
            other: form.other_to_keep(shown.line),
        };
        let record = self.line.record;
        let part = matched.line.part;
        let owned = |record: &Record| {
            self.owned.get_or_init(|| Arc::new(record.clone().into_owned())).clone()
        };
        let is_only_guessed = |record: &&Record| !matched.is_sure && record.is_own_line(part);
        Some(Arc::new(Wrapping {
            record: record.map(owned),
            part,
            shows_layers: form.pack.origin != Origin::Builtin && !form.is_layer(),
            is_sure: matched.is_sure,
            guess: record.filter(is_only_guessed).map(Record::format),
            lines: lines.map(wrapped).collect(),
            own,
        }))
    }
}

impl Choices<'_> {
    fn patterns(self) -> impl Iterator<Item = u32> {
        self.candidates.iter().map(move |candidate| self.trigger.any_of[candidate.choice])
    }

    fn first_match(self, text: &str, matching: &mut Matching) -> Option<u32> {
        self.patterns().find(|&id| matching.matches(id, text) == Some(true))
    }
}

/// A hit on a record as it was written has the record's fields in it.
fn mask_secrets(hit: &mut Hit, wrapping: &Wrapping, records: &Records, first_number: u64) {
    let secrets_of = |line: &WrappedLine| {
        records.get((line.number - first_number) as usize).map(Record::secrets).unwrap_or_default()
    };
    let texts = hit.before.iter_mut().chain([&mut hit.text]).chain(&mut hit.after);
    for (position, (text, line)) in texts.zip(&wrapping.lines).enumerate() {
        let secrets = secrets_of(line);
        *text = secrets.mask(text);
        if position == wrapping.own {
            for (_, value) in &mut hit.captures {
                *value = secrets.mask(value);
            }
        }
    }
}
