//! The form of one channel.

use picket_core::diagnostic::Diagnostic;
use toml_edit::Item;

use super::editor::{Editor, Place};
use super::form::{Filled, Form, Part, write_list};
use super::{Source, Subject, no_such};
use crate::setup::Kind::{Choice, Lines, Secret, Text};
use crate::setup::{Condition, NO, Question, YES, ask};

/// The config has no such kind: a bot is a `discord` channel with a token.
pub const DISCORD_BOT: &str = "discord-bot";

/// What `digest = true` means.
const USUAL_DIGEST: &str = "09:00";
const BOT: Condition = ("notify.kind", &[DISCORD_BOT]);
const KINDS: &[(&str, &str)] = &[
    ("discord", "Discord, by a webhook"),
    (DISCORD_BOT, "Discord, by a bot with buttons"),
    ("slack", "Slack"),
    ("wecom", "WeCom"),
    ("openclaw", "OpenClaw"),
    ("webhook", "Another webhook"),
    ("ntfy", "ntfy"),
    ("telegram", "Telegram"),
    ("email", "E-mail"),
    ("pagerduty", "PagerDuty"),
];
const WITH_DIGESTS: &[&str] =
    &["discord", DISCORD_BOT, "slack", "wecom", "openclaw", "webhook", "ntfy", "telegram", "email"];
const SEVERITIES: &[(&str, &str)] = &[
    ("", "The usual: warnings, or for PagerDuty critical ones"),
    ("info", "Info"),
    ("warning", "Warning"),
    ("error", "Error"),
    ("critical", "Critical"),
];
const FURTHER: &[Question] = &[
    ask("notify.discord_token", Secret, "Bot's token")
        .at("notify.token")
        .help("It is on the Bot page of your Discord application.")
        .when(&[BOT]),
    ask("notify.channel", Text, "Channel's id")
        .help("With Developer Mode on, right-click the channel, and choose Copy Channel ID.")
        .when(&[BOT]),
    ask("notify.staff", Lines, "Who may use the buttons")
        .help("Ids of Discord roles or people, one a line. They can approve actions.")
        .optional()
        .when(&[BOT]),
    ask("notify.name", Text, "Name").help("Needed only for a second one of a kind.").optional(),
    ask("notify.min_severity", Choice(SEVERITIES), "Least severity").optional(),
    ask("notify.targets", Lines, "Only these targets")
        .help("One name a line, which may end in *. Leave it empty for all.")
        .optional(),
    ask("notify.digest", Text, "Daily digest at")
        .help("A time such as 09:00. Leave it empty for none.")
        .optional()
        .when(&[("notify.kind", WITH_DIGESTS)]),
];

pub fn read(source: &Source, name: Option<&str>) -> Result<Form, Diagnostic> {
    let channels = &source.config.channels;
    let position = |name| {
        let found = channels.iter().position(|channel| channel.name == name);
        found.ok_or_else(|| no_such("channel", name))
    };
    let position = name.map(position).transpose()?;
    let table = position.map(|position| Place::of("notify").nth(position));
    let parts = vec![Part::of_setup("notify", FURTHER)];
    let mut form = Form::new(Subject::Channel(name.map(Into::into)), table.clone(), parts);
    let channel = position.map(|position| &channels[position]);
    let kind = form.field_mut("notify.kind");
    kind.kind = Choice(KINDS);
    kind.place = None;
    kind.value = match channel {
        Some(channel) if channel.bot.is_some() => DISCORD_BOT,
        Some(channel) => channel.service.name(),
        None => KINDS[0].0,
    }
    .to_owned();
    form.field_mut("notify.to").help = "Put commas between several.".to_owned();
    let Some((channel, table)) = channel.zip(table) else { return Ok(form) };

    form.field_mut("notify.gateway").if_absent = "http://127.0.0.1:18789";
    form.read_values(source, &["kind"]);
    form.field_mut("notify.name").value.clone_from(&channel.name);
    let to = form.field_mut("notify.to");
    to.value = to.value.replace('\n', ", ");
    let digest = &mut form.field_mut("notify.digest").value;
    match digest.as_str() {
        YES => *digest = USUAL_DIGEST.to_owned(),
        NO => digest.clear(),
        _ => {}
    }
    form.lock(&["notify.kind", "notify.name"], "that would make it another channel");
    if source.get(&table.key("body")).is_some() {
        form.lock(&["notify.url"], "its `body` may hold a key");
    }
    Ok(form)
}

/// Gives the channel's table.
pub fn write(filled: &Filled, editor: &mut Editor, source: &Source) -> Place {
    let table = filled.form.table.clone().unwrap_or_else(|| {
        let table = editor.append(&Place::of("notify"));
        let kind = filled.answer("notify.kind").filter(|kind| *kind != DISCORD_BOT);
        editor.set(&table.key("kind"), kind.unwrap_or("discord"));
        table
    });
    let to = table.key("to");
    let list = editor.get(&to).and_then(Item::as_array).cloned();
    filled.write_values(&table, editor, source);
    let several = filled.answer("notify.to").filter(|typed| list.is_some() || typed.contains(','));
    if let Some(several) = several.filter(|_| filled.has_changed("notify.to")) {
        let each = several.split(',').map(str::trim).filter(|one| !one.is_empty());
        editor.set(&to, list.unwrap_or_default());
        write_list(editor.list(&to), &Vec::from_iter(each), source);
    }
    table
}
