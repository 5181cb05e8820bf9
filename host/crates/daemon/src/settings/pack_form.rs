//! The form of a pack's switches and settings, for all targets or for one.

use picket_config::Target;
use picket_connectors::Check;
use picket_core::diagnostic::Diagnostic;
use picket_core::redact::names_a_secret;
use picket_engine::loading::is_about;
use picket_engine::packs::{ActivePack, PackSet};
use toml_edit::Value;

use super::editor::{Editor, Place, typed};
use super::form::{Field, Filled, Form, Part, switch};
use super::reach::{self, Reach};
use super::{Source, Subject, lists, no_such};
use crate::checkup::Checks;
use crate::setup::{Kind, YES};

const ENABLED: &str = "pack.enabled";
const RULE: &str = "rule.";
const SETTING: &str = "setting.";

/// What the config says of one pack, for all targets or for one.
struct Choices<'a> {
    active: &'a ActivePack,
    target: Option<&'a Target>,
    /// A pack can have several, by its other names. The last is written to, as its settings win.
    tables: Vec<Table<'a>>,
}

struct Table<'a> {
    place: Place,
    enabled: bool,
    disabled_rules: &'a [String],
}

pub fn read(
    source: &Source,
    name: &str,
    target: Option<&str>,
    packs: &PackSet,
) -> Result<Form, Diagnostic> {
    let own = Choices::find(source, name, target, packs)?;
    let for_all = Choices::find(source, name, None, packs)?;
    let active = own.active;
    let manifest = &active.pack.manifest;
    let is_for_one = target.is_some();
    let off_for_all =
        |is_off: bool| (is_for_one && is_off).then(|| "it is off for all targets".into());

    let is_on = own.is_on() && for_all.is_on();
    let mut enabled = Field::new(ENABLED.into(), Kind::Switch, "Use this pack", switch(is_on));
    enabled.locked = off_for_all(!for_all.is_on());
    if Reach::of(active, &source.config).is_some() {
        enabled.help = "Once it is off, only the config's file can turn it on again.".to_owned();
        let why = "it sends requests or commands of its own".to_owned();
        enabled.locked = enabled.locked.or((!is_on).then_some(why));
    }
    let rules = manifest.rules.iter().map(|rule| {
        let is_off = own.disables(&rule.id) || for_all.disables(&rule.id);
        let label = if rule.title.is_empty() { &rule.id } else { &rule.title };
        Field {
            help: rule.id.clone(),
            locked: off_for_all(for_all.disables(&rule.id)),
            ..Field::new(format!("{RULE}{}", rule.id), Kind::Switch, label, switch(!is_off))
        }
    });
    let settings = manifest.settings.iter().map(|setting| {
        let name = &setting.name;
        let written = own.setting(source, name);
        let inherited = for_all.setting(source, name).filter(|_| is_for_one);
        let mut field = Field::new(format!("{SETTING}{name}"), Kind::Text, name, "");
        field.help.clone_from(&setting.description);
        field.locked = reach::why_setting_is_locked(active, name, &source.config);
        if names_a_secret(name) {
            field.kind = Kind::Secret;
            field.is_set = written.is_some();
        } else {
            let usual = inherited.unwrap_or_else(|| source.mask(&setting.default));
            field.help = format!("{} If empty: {usual:?}.", field.help).trim_start().to_owned();
            field.value = written.unwrap_or_default();
        }
        field
    });
    let part =
        |id, title, about: &str, fields| Part { id, title, about: about.into(), when: &[], fields };
    let mut parts = vec![
        part("pack", "Pack", &manifest.description, vec![enabled]),
        part("settings", "Settings", "", settings.collect()),
        part("rules", "Rules", "", rules.collect()),
    ];
    parts.retain(|part| !part.fields.is_empty());
    let is_astray = active.shadow
        && source.config.policy.packs.iter().all(|(table, choices)| {
            !(choices.shadow
                && (active.answers_to(table) || is_about(table, choices, &active.pack)))
        });
    if is_astray && !is_for_one {
        for field in parts.iter_mut().flat_map(|part| &mut part.fields) {
            field.locked = Some("a table of its own would take it out of shadow mode".to_owned());
        }
    }
    let subject = Subject::Pack { name: name.to_owned(), target: target.map(Into::into) };
    Ok(Form::new(subject, Some(own.written_to().clone()), parts))
}

/// Gives a warning for each value that is not of its default's type.
pub fn write(filled: &Filled, editor: &mut Editor, source: &Source, packs: &PackSet) -> Checks {
    let Subject::Pack { name, target } = &filled.form.subject else { return Vec::new() };
    let choices = Choices::find(source, name, target.as_deref(), packs).expect("its form was read");
    let table = choices.written_to();
    let mut checks = Checks::new();
    for (field, answer) in filled.changes() {
        if let Some(rule) = field.key.strip_prefix(RULE) {
            if answer == YES {
                choices.enable_rule(rule, editor);
            } else {
                lists::push(editor.list(&table.key("disabled_rules")), rule.into());
            }
        } else if let Some(setting) = field.key.strip_prefix(SETTING) {
            if answer.is_empty() {
                for table in &choices.tables {
                    editor.remove(&table.place.key("settings").key(setting));
                }
            } else {
                editor.set(&table.key("settings").key(setting), value_of(answer, field.kind));
                checks.extend(misfit(choices.active, setting, answer).map(|check| ("pack", check)));
            }
        } else if answer == YES {
            choices.enable(source, editor);
        } else {
            editor.set(&table.key("enabled"), false);
        }
    }
    checks
}

impl<'a> Choices<'a> {
    fn find(
        source: &'a Source,
        name: &str,
        target: Option<&str>,
        packs: &'a PackSet,
    ) -> Result<Self, Diagnostic> {
        let active = packs.loaded().find(|active| active.pack.name() == name);
        let active = active.ok_or_else(|| no_such("pack", name))?;
        let policy = &source.config.policy;
        let mut tables = Vec::new();
        let above = if let Some(target) = target {
            let above = source.place_of_target(target)?.key("pack");
            let all = policy.on_targets.get(target).into_iter().flatten();
            for (key, choices) in all.filter(|(key, _)| active.answers_to(key)) {
                let disabled_rules = &choices.disabled_rules;
                tables.push(Table {
                    place: above.key(key),
                    enabled: choices.enabled,
                    disabled_rules,
                });
            }
            above
        } else {
            let above = Place::of("packs");
            for (key, choices) in &policy.packs {
                if active.answers_to(key) || is_about(key, choices, &active.pack) {
                    let disabled_rules = &choices.disabled_rules;
                    tables.push(Table {
                        place: above.key(key),
                        enabled: choices.enabled,
                        disabled_rules,
                    });
                }
            }
            above
        };
        if tables.is_empty() {
            tables.push(Table { place: above.key(name), enabled: true, disabled_rules: &[] });
        }
        let target = target.map(|name| source.config.target(name)).transpose()?;
        Ok(Self { active, target, tables })
    }

    fn written_to(&self) -> &Place {
        &self.tables.last().expect("there is always one").place
    }

    fn is_on(&self) -> bool {
        self.tables.iter().all(|table| table.enabled) && !self.is_left_out()
    }

    /// By the target's `packs`.
    fn is_left_out(&self) -> bool {
        self.target.is_some_and(|target| !self.active.is_among(target.packs.as_deref()))
    }

    fn disables(&self, rule: &str) -> bool {
        self.tables.iter().any(|table| table.disabled_rules.iter().any(|id| id == rule))
    }

    fn setting(&self, source: &Source, name: &str) -> Option<String> {
        let mut tables = self.tables.iter().rev();
        tables.find_map(|table| source.shown_at(&table.place.key("settings").key(name)))
    }

    fn enable(&self, source: &Source, editor: &mut Editor) {
        for table in self.tables.iter().filter(|table| !table.enabled) {
            editor.set(&table.place.key("enabled"), true);
        }
        let target = self.target.filter(|_| self.is_left_out());
        if let Some(table) = target.and_then(|target| source.place_of_target(&target.name).ok()) {
            lists::push(editor.list(&table.key("packs")), self.active.pack.name().into());
        }
    }

    fn enable_rule(&self, rule: &str, editor: &mut Editor) {
        for table in self.tables.iter().filter(|table| !table.disabled_rules.is_empty()) {
            let disabled = editor.list(&table.place.key("disabled_rules"));
            lists::retain(disabled, |id| id.as_str() != Some(rule));
        }
    }
}

/// A number or a flag is written as one, if the pack then gets the very text that was typed.
fn value_of(answer: &str, kind: Kind) -> Value {
    let number = answer.parse::<i64>().ok().filter(|number| number.to_string() == answer);
    let plain = number.map(Value::from).or_else(|| answer.parse::<bool>().ok().map(Value::from));
    // The loader masks only strings.
    plain.filter(|_| kind != Kind::Secret).unwrap_or_else(|| typed(answer))
}

fn misfit(active: &ActivePack, name: &str, answer: &str) -> Option<Check> {
    let mut settings = active.pack.manifest.settings.iter();
    let default = &settings.find(|setting| setting.name == name)?.default;
    let kind_of = |text: &str| {
        let number = text.parse::<f64>().ok().map(|_| "a number");
        number.or_else(|| text.parse::<bool>().ok().map(|_| "true or false"))
    };
    let wanted = kind_of(default).filter(|wanted| kind_of(answer) != Some(wanted))?;
    Some(Check::warning(
        format!("`{name}` is usually {wanted}, so the pack may ignore this value"),
        format!("write it as its default is written: {default}"),
    ))
}
