//! Chooses the form of a record that a trigger hits. `docs/log-formats.md` gives the order.

use picket_core::records::{Layer, Level, Line, Record, Records};

use super::budget::Matching;
use super::{Choices, Match};
use crate::contract::types::Pairs;
use crate::diagnosis::forms::{Kind, sees_header, within_a_line};
use crate::packs::Origin;

pub fn matches<'a>(
    records: &'a Records<'a>,
    index: usize,
    record: &'a Record<'a>,
    choices: Choices,
    matching: &mut Matching,
) -> Vec<Match<'a>> {
    let is_builtin = matching.pack.origin == Origin::Builtin;
    let mut trial = Trial { record, choices, is_builtin, matching };
    let first = records.line(index, 0);
    let mut found = Vec::new();
    let selection = choices.selection;
    if selection.is_some_and(|selection| selection.as_written) {
        found.extend(trial.in_layers(first, None));
    }
    if found.is_empty() {
        let is_once = selection.is_some_and(|selection| selection.each_record);
        let parts = 0..if is_once { 1 } else { record.line_count() };
        found.extend(parts.filter_map(|part| trial.in_line(records.line(index, part))));
        match &found[..] {
            [] => found.extend(trial.in_layers(first, None)),
            // The order of a trigger's patterns matters, as where one calls off what another begins.
            [only] if record.line_count() == 1 && !is_builtin && only.kind == Kind::Message => {
                found =
                    trial.in_layers(first, Some(only.pattern)).map_or(found, |better| vec![better]);
            }
            _ => {}
        }
    }
    if !found.is_empty() && trial.is_envelope_excluded(&found[0]) {
        return Vec::new();
    }
    found.retain(|matched| !trial.is_line_excluded(matched.line));
    found
}

struct Trial<'a, 'm, 'p> {
    record: &'a Record<'a>,
    choices: Choices<'m>,
    is_builtin: bool,
    matching: &'m mut Matching<'p>,
}

impl<'a> Trial<'a, '_, '_> {
    fn in_line(&mut self, line: Line<'a>) -> Option<Match<'a>> {
        let record = self.record;
        let in_message = self.in_text(line, Kind::Message, line.text, record.is_sure(line.part));
        let is_sure = record.is_headed_line_sure(line.part);
        let is_wanted = self.sees_header() || in_message.is_some() && is_sure;
        let headed = is_wanted.then(|| line.headed()).flatten();
        let in_headed = headed.and_then(|text| self.in_text(line, Kind::Headed, &text, is_sure));
        match (in_message, in_headed) {
            (Some(message), Some(headed)) if self.prefers(&headed, &message) => Some(headed),
            (Some(mut message), Some(headed)) if message.pattern == headed.pattern => {
                let agrees =
                    message.captures.iter().all(|capture| headed.captures.contains(capture));
                message.is_borne_out = headed.is_sure && agrees;
                if self.sees_header() {
                    add_missing(&mut message.captures, headed.captures);
                }
                Some(message)
            }
            (in_message, in_headed) => in_message.or(in_headed),
        }
    }

    fn in_text(
        &mut self,
        line: Line<'a>,
        kind: Kind,
        text: &str,
        is_sure: bool,
    ) -> Option<Match<'a>> {
        let pattern = self.choices.first_match(text, self.matching)?;
        let captures = self.matching.pack.pattern(pattern).groups(text);
        Some(Match { line, kind, pattern, captures, is_sure, is_borne_out: false })
    }

    /// Whether a match on the headed line wins over one on the message.
    fn prefers(&self, headed: &Match, message: &Match) -> bool {
        // A pack that acts is given what may be plain text as it stands. A guess then neither stops
        // it from acting nor hides from it who wrote the line.
        let may_be_plain = self.record.has_tags() || self.record.may_be_plain_text();
        if self.matching.pack.can_act && may_be_plain && !message.is_sure {
            return true;
        }
        if self.is_builtin {
            return false;
        }
        if headed.pattern != message.pattern {
            let first =
                self.choices.patterns().find(|id| [headed.pattern, message.pattern].contains(id));
            return first == Some(headed.pattern);
        }
        // A pattern that takes the header apart was written for it. One that only swallows it was not.
        let takes_apart = |(name, value): &(String, String)| {
            headed.captures.iter().any(|(other, whole)| other == name && !whole.ends_with(value))
        };
        self.matching.pack.pattern(headed.pattern).text().starts_with('^')
            && message.captures.iter().any(takes_apart)
    }

    /// With `before`, only the patterns that come before that one are tried.
    fn in_layers(&mut self, line: Line<'a>, before: Option<u32>) -> Option<Match<'a>> {
        let record = self.record;
        for (depth, layer) in record.layers.iter().enumerate() {
            if !self.may_hit(layer) {
                continue;
            }
            let text = within_a_line(&layer.text);
            let mut patterns = self.choices.patterns().take_while(|&id| Some(id) != before);
            if let Some(pattern) =
                patterns.find(|&id| self.matching.matches(id, &text) == Some(true))
            {
                return Some(Match {
                    line,
                    kind: Kind::Layer(depth),
                    pattern,
                    captures: self.matching.pack.pattern(pattern).groups(&text),
                    is_sure: record.is_layer_sure(depth),
                    is_borne_out: false,
                });
            }
        }
        None
    }

    /// A logger may give the reason for a failure in any field. But a visitor's words are in the
    /// fields too, so a built-in pack looks there only if the record may be one of a failure.
    /// It also reads a syslog line whole, so that a typed `#012` hides no failure.
    fn may_hit(&self, layer: &Layer) -> bool {
        let level = self.record.level;
        let goes_by_level =
            self.choices.selection.is_some_and(|selection| !selection.levels.is_empty());
        !self.is_builtin
            || layer.is_syslog()
                && !layer.text.starts_with('{')
                && self.record.has_escaped_break()
                && !goes_by_level
            || layer.is_logged()
                && self.record.line_count() == 1
                && level.is_none_or(|level| level > Level::Info && !goes_by_level)
    }

    fn sees_header(&self) -> bool {
        sees_header(self.matching.pack, self.record)
    }

    fn is_line_excluded(&mut self, line: Line) -> bool {
        let headed = self.sees_header().then(|| line.headed()).flatten();
        let mut texts = [line.text].into_iter().chain(headed.as_deref());
        let none_of = &self.choices.trigger.none_of;
        texts.any(|text| self.matching.excludes(none_of, text))
    }

    /// An exclusion that matches a line of the message is about that line, and not the envelope.
    /// But anyone can type `#012`, so there the first line speaks for all that follow it.
    fn is_envelope_excluded(&mut self, matched: &Match) -> bool {
        let record = self.record;
        let headed = matched.line.headed();
        for (depth, layer) in record.layers.iter().enumerate() {
            let is_hit = matched.kind == Kind::Layer(depth);
            let is_text_syslog = layer.is_syslog() && !layer.text.starts_with('{');
            let is_read = is_hit || !self.is_builtin || is_text_syslog;
            if !is_read || self.sees_header() && headed.as_deref() == Some(&layer.text) {
                continue;
            }
            let text = within_a_line(&layer.text);
            for &id in &self.choices.trigger.none_of {
                let mut excludes = |text: &str| self.matching.excludes(&[id], text);
                if excludes(&text)
                    && (is_hit
                        || record.has_escaped_break() && excludes(record.line(0))
                        || !record.lines().any(&mut excludes))
                {
                    return true;
                }
            }
        }
        false
    }
}

fn add_missing(captures: &mut Pairs, more: Pairs) {
    for capture in more {
        if captures.iter().all(|(name, _)| *name != capture.0) {
            captures.push(capture);
        }
    }
}
