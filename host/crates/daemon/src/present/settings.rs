//! What can be changed, and the forms for it.

use picket_api::wire::{
    Edit, Settings, SettingsForm, SettingsItem, SettingsQuestion, SettingsSection, timestamp,
};
use picket_config::{Channel, Config, Target};
use picket_connectors::SshConfig;
use picket_core::redact::Level;
use picket_core::text::counted;
use picket_engine::packs::{ActivePack, PackSet};

use super::setup::{conditions, kind_and_choices};
use crate::settings::{Field, Form, Source, Subject};

/// With no edits yet.
pub fn settings(
    path: String,
    config: &Config,
    packs: &PackSet,
    read_only: Option<String>,
) -> Settings {
    let item = |name: &str, subject: Subject, summary: String| SettingsItem {
        name: name.to_owned(),
        form: subject.to_string(),
        summary: config.redactor.redact(&summary, Level::Configured),
    };
    let target = |target: &Target| {
        let ssh = target.connections.get::<SshConfig>();
        let place = ssh.map_or("this machine".to_owned(), |ssh| ssh.address.to_string());
        let summary = format!("{} on {place}", counted(target.logs.len() as u64, "log"));
        item(&target.name, Subject::Target(Some(target.name.clone())), summary)
    };
    let channel = |channel: &Channel| {
        let targets =
            channel.targets.as_ref().map_or("all targets".into(), |names| names.join(", "));
        let summary = format!("{}, for {targets}", channel.service.name());
        item(&channel.name, Subject::Channel(Some(channel.name.clone())), summary)
    };
    let pack = |active: &ActivePack, summary: String| {
        let name = active.pack.name();
        item(name, Subject::Pack { name: name.to_owned(), target: None }, summary)
    };
    let rules = |active: &ActivePack| {
        let all = &active.pack.manifest.rules;
        let on = all.iter().filter(|rule| !active.disabled_rules.contains(&rule.id)).count();
        format!("{on} of {} on", counted(all.len() as u64, "rule"))
    };
    let mut packs: Vec<SettingsItem> =
        (packs.active.iter().map(|active| pack(active, rules(active))))
            .chain(packs.switched_off.iter().map(|active| pack(active, "off".to_owned())))
            .collect();
    packs.sort_by(|one, other| one.name.cmp(&other.name));
    let dry_run = config.targets.iter().filter(|target| target.safety.dry_run);
    Settings {
        path,
        read_only,
        targets: config.targets.iter().map(target).collect(),
        channels: config.channels.iter().map(channel).collect(),
        model: (config.llm.as_ref())
            .map(|llm| item(llm.provider.name(), Subject::Model, llm.model.clone())),
        packs,
        dry_run: dry_run.map(|target| target.name.clone()).collect(),
        edits: Vec::new(),
    }
}

pub fn edit(picket_store::Edit { time, actor, via, summary }: picket_store::Edit) -> Edit {
    Edit { time: timestamp(time), actor, via, summary }
}

pub fn settings_form(form: Form, source: &Source) -> SettingsForm {
    let removable = form.is_removable();
    let sections = form.parts.into_iter().map(|part| SettingsSection {
        id: part.id,
        title: part.title,
        about: part.about,
        when: conditions(part.when),
        questions: part.fields.into_iter().map(question).collect(),
    });
    SettingsForm {
        title: form.title,
        revision: source.file.revision.clone(),
        read_only: source.file.check_writable().err().map(|error| error.to_string()),
        removable,
        sections: sections.collect(),
        kept: form.kept,
    }
}

fn question(field: Field) -> SettingsQuestion {
    let (kind, choices) = kind_and_choices(field.kind);
    SettingsQuestion {
        key: field.key,
        label: field.label,
        help: field.help,
        kind,
        choices,
        default: field.value,
        optional: field.is_optional,
        when: conditions(&field.when),
        is_set: field.is_set,
        locked: field.locked,
    }
}
