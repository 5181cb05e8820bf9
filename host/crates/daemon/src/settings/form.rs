//! A form as the config fills it in, and the answers that differ from that.

use std::collections::BTreeMap;

use picket_core::diagnostic::suggest;
use picket_core::text::clipped;
use toml_edit::Array;

use super::editor::{Editor, Place, typed};
use super::{Objection, Source, Subject, allowed, lists, objection};
use crate::setup::{Condition, Kind, NO, Question, SECTIONS, YES};

/// Setup writes these tables' keys straight into the target, the channel or the model.
const OWN_TABLES: [&str; 3] = ["target.", "notify.", "model."];

pub struct Form {
    pub subject: Subject,
    pub title: String,
    pub parts: Vec<Part>,
    /// What else its table has, in words.
    pub kept: Vec<String>,
    /// Its table, if the config has that.
    pub(super) table: Option<Place>,
}

pub struct Part {
    pub id: &'static str,
    pub title: &'static str,
    pub about: String,
    pub when: &'static [Condition],
    pub fields: Vec<Field>,
}

pub struct Field {
    pub key: String,
    pub label: String,
    pub help: String,
    pub kind: Kind,
    pub is_optional: bool,
    /// With those of its part.
    pub when: Vec<Condition>,
    /// Never a secret.
    pub value: String,
    pub is_set: bool,
    pub locked: Option<String>,
    /// Its dotted key in the form's table. None if its form reads and writes it in another way.
    pub(super) place: Option<&'static str>,
    /// The answer that leaving its key out gives.
    pub(super) if_absent: &'static str,
}

/// It has no `Debug`, since it holds secrets.
pub struct Filled<'a> {
    pub form: &'a Form,
    /// Only what differs from the form, and each secret that was typed or removed.
    given: BTreeMap<String, String>,
}

pub fn switch(is_on: bool) -> &'static str {
    if is_on { YES } else { NO }
}

/// The values that stay are left as they are written.
pub fn write_list(list: &mut Array, wanted: &[&str], source: &Source) {
    lists::retain(list, |value| wanted.contains(&source.shown(value).as_str()));
    let kept: Vec<String> = list.iter().map(|value| source.shown(value)).collect();
    for new in wanted.iter().filter(|one| kept.iter().all(|old| old != *one)) {
        lists::push(list, typed(new));
    }
}

impl Field {
    pub(super) fn new(key: String, kind: Kind, label: &str, value: &str) -> Self {
        Self {
            key,
            label: label.to_owned(),
            help: String::new(),
            kind,
            is_optional: true,
            when: Vec::new(),
            value: value.to_owned(),
            is_set: false,
            locked: None,
            place: None,
            if_absent: if kind == Kind::Switch { NO } else { "" },
        }
    }
}

impl Part {
    /// A section of setup, with further questions after its own.
    pub(super) fn of_setup(id: &str, further: &[Question]) -> Self {
        let section = SECTIONS.iter().find(|section| section.id == id).expect("one of setup's");
        let field = |question: &Question| {
            let own = OWN_TABLES.iter().find_map(|table| question.place.strip_prefix(table));
            Field {
                help: question.help.to_owned(),
                is_optional: question.is_optional,
                when: [section.when, question.when].concat(),
                place: Some(own.unwrap_or(question.place)).filter(|place| !place.is_empty()),
                ..Field::new(
                    question.key.to_owned(),
                    question.kind,
                    question.label,
                    question.default,
                )
            }
        };
        Self {
            id: section.id,
            title: section.title,
            about: section.about.to_owned(),
            when: section.when,
            fields: section.questions.iter().chain(further).map(field).collect(),
        }
    }
}

impl Form {
    pub(super) fn new(subject: Subject, table: Option<Place>, parts: Vec<Part>) -> Self {
        let words = subject.in_words();
        let title = format!("{} {words}", if table.is_some() { "Change" } else { "Add" });
        Self { subject, title, parts, kept: Vec::new(), table }
    }

    pub fn is_removable(&self) -> bool {
        self.table.is_some()
            && matches!(self.subject, Subject::Target(_) | Subject::Channel(_) | Subject::Model)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.parts.iter().flat_map(|part| &part.fields)
    }

    pub(super) fn field(&self, key: &str) -> Option<&Field> {
        self.fields().find(|field| field.key == key)
    }

    pub(super) fn field_mut(&mut self, key: &str) -> &mut Field {
        let mut fields = self.parts.iter_mut().flat_map(|part| &mut part.fields);
        fields.find(|field| field.key == key).expect("a key of this form")
    }

    pub(super) fn lock(&mut self, keys: &[&str], why: &str) {
        for key in keys {
            self.field_mut(key).locked.get_or_insert_with(|| why.to_owned());
        }
    }

    /// Fills in the fields that have a place, and lists the table's other keys but those `beside` them.
    pub(super) fn read_values(&mut self, source: &Source, beside: &[&str]) {
        let Some(table) = self.table.clone() else { return };
        let mut covered = beside.to_vec();
        // A condition names an earlier field, which has been read by then.
        for key in Vec::from_iter(self.fields().map(|field| field.key.clone())) {
            let is_asked = self.answer(&key, &BTreeMap::new()).is_some();
            let field = self.field_mut(&key);
            let Some(place) = field.place.filter(|_| is_asked) else { continue };
            covered.push(place);
            let place = table.keys(place);
            if field.kind == Kind::Secret {
                field.is_set = source.get(&place).is_some_and(|item| item.as_str() != Some(""));
                continue;
            }
            field.value = match source.get(&place).and_then(toml_edit::Item::as_bool) {
                Some(is_on) => switch(is_on).to_owned(),
                None => source.shown_at(&place).unwrap_or_else(|| field.if_absent.to_owned()),
            };
        }
        let is_covered = |key: &String| {
            covered.iter().any(|own| key == own || key.starts_with(&format!("{own}.")))
        };
        let others = source.get(&table).map(allowed::keys_under).unwrap_or_default();
        let others = others.iter().filter(|key| !is_covered(key));
        self.kept.extend(others.map(|key| format!("the key `{}`", source.mask(key))));
    }

    pub(super) fn fill(
        &self,
        answers: &BTreeMap<String, Option<String>>,
    ) -> Result<Filled<'_>, Objection> {
        let mut given = BTreeMap::new();
        for (key, answer) in answers {
            let field = self.field(key).ok_or_else(|| {
                let key = clipped(key.as_str(), 64);
                let hint = suggest(&key, self.fields().map(|field| field.key.as_str()));
                objection(None, format!("there is no question `{key}`"), hint)
            })?;
            let text = field.kind.tidy(answer.as_deref().unwrap_or_default());
            let differs = match field.kind {
                Kind::Secret => !text.is_empty() || (answer.is_none() && field.is_set),
                kind => text != kind.tidy(&field.value),
            };
            if differs {
                given.insert(key.clone(), text);
            }
        }
        let filled = Filled { form: self, given };
        for (field, answer) in filled.changes() {
            let key = Some(field.key.as_str());
            if let Some(why) = field.locked.as_ref().filter(|_| filled.is_given(&field.key)) {
                let message = format!("this cannot be changed here, as {why}");
                return Err(objection(key, message, "edit the config's file"));
            }
            if let Some((message, hint)) = field.kind.fault(&field.key, field.is_optional, answer) {
                return Err(objection(key, message, hint));
            }
        }
        Ok(filled)
    }

    /// None if other answers leave the question out.
    fn answer<'a>(&'a self, key: &str, given: &'a BTreeMap<String, String>) -> Option<&'a str> {
        self.answer_to(self.field(key)?, given)
    }

    fn answer_to<'a>(
        &'a self,
        field: &'a Field,
        given: &'a BTreeMap<String, String>,
    ) -> Option<&'a str> {
        let is_asked = self.meets(&field.when, given);
        is_asked.then(|| given.get(&field.key).unwrap_or(&field.value).as_str())
    }

    fn meets(&self, conditions: &[Condition], given: &BTreeMap<String, String>) -> bool {
        conditions
            .iter()
            .all(|(key, values)| self.answer(key, given).is_some_and(|got| values.contains(&got)))
    }
}

impl Filled<'_> {
    /// None if the question is not asked.
    pub fn answer(&self, key: &str) -> Option<&str> {
        self.form.answer(key, &self.given)
    }

    pub fn meets(&self, conditions: &[Condition]) -> bool {
        self.form.meets(conditions, &self.given)
    }

    pub fn is_given(&self, key: &str) -> bool {
        self.given.contains_key(key)
    }

    pub fn was_asked(&self, field: &Field) -> bool {
        self.form.table.is_some() && self.form.meets(&field.when, &BTreeMap::new())
    }

    /// The answers that are to be written: those that differ, and those to questions that are new.
    pub fn changes(&self) -> impl Iterator<Item = (&Field, &str)> {
        let changed = |field: &&Field| self.is_given(&field.key) || !self.was_asked(field);
        let fields = self.form.fields().filter(changed);
        fields.filter_map(|field| Some((field, self.form.answer_to(field, &self.given)?)))
    }

    /// The questions that the config answers, but that the new answers leave out.
    pub fn dropped(&self) -> impl Iterator<Item = &Field> {
        self.form.fields().filter(|field| self.was_asked(field) && !self.meets(&field.when))
    }

    pub fn has_changed(&self, key: &str) -> bool {
        let Some(field) = self.form.field(key) else { return false };
        let before = if self.was_asked(field) { field.value.as_str() } else { field.if_absent };
        let is_typed = field.kind == Kind::Secret && self.is_given(key);
        self.answer(key).map_or(before != field.if_absent, |after| is_typed || after != before)
    }

    /// Writes the fields that have a place into this table.
    pub fn write_values(&self, table: &Place, editor: &mut Editor, source: &Source) {
        for place in self.dropped().filter_map(|field| field.place) {
            editor.remove(&table.keys(place));
        }
        for (field, answer) in self.changes() {
            let Some(place) = field.place.map(|place| table.keys(place)) else { continue };
            let is_needless = !self.was_asked(field) && answer == field.if_absent;
            match field.kind {
                _ if answer.is_empty() || is_needless => editor.remove(&place),
                Kind::Switch => editor.set(&place, answer == YES),
                Kind::Lines => {
                    write_list(editor.list(&place), &Vec::from_iter(answer.lines()), source)
                }
                Kind::Text | Kind::Secret | Kind::Choice(_) => editor.set(&place, typed(answer)),
            }
        }
    }
}
