//! The keys of a Discord channel.

use std::collections::{BTreeMap, BTreeSet};

use picket_core::diagnostic::Diagnostic;
use picket_core::principal::user_name;
use serde::Deserialize;

use super::Service;
use super::written::{Id, WrittenChannel};
use crate::{Document, Spanned};

/// Every id is all digits.
#[derive(Clone, Debug, PartialEq)]
pub struct DiscordBot {
    pub channel_id: String,
    /// Discord gives no role the id of a person, so one list holds both.
    pub staff: BTreeSet<String>,
    /// The names of Picket's users, by Discord id.
    pub users: BTreeMap<String, String>,
}

impl DiscordBot {
    pub fn lists_nobody(&self) -> bool {
        self.staff.is_empty() && self.users.is_empty()
    }
}

/// The keys that say who may click, and for what. They can be read while the rest has an error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct WrittenPeople {
    staff: Vec<Id>,
    users: BTreeMap<String, Id>,
    targets: Option<Vec<String>>,
}

impl WrittenPeople {
    /// Whether everyone keeps the rights that they have under this bot and these targets.
    pub(crate) fn keeps(&self, bot: &DiscordBot, targets: &Option<Vec<String>>) -> bool {
        let staff: BTreeSet<String> = self.staff.iter().map(Id::text).collect();
        let users = self.users.iter().map(|(name, id)| Some((id.text(), user_name(name).ok()?)));
        staff.is_superset(&bot.staff)
            && users.collect::<Option<BTreeMap<_, _>>>().as_ref() == Some(&bot.users)
            && self.targets == *targets
    }
}

impl WrittenChannel {
    pub(super) fn ping_role(&self, document: &Document) -> Result<Option<String>, Diagnostic> {
        self.ping_role.as_ref().map(|role| id(role, "role", "Role", document)).transpose()
    }

    pub(super) fn bot(&self, document: &Document) -> Result<Option<DiscordBot>, Diagnostic> {
        let has_bot_keys = self.channel.is_some() || self.staff.is_some() || self.users.is_some();
        if *self.kind.get_ref() != Service::Discord || (self.token.is_none() && !has_bot_keys) {
            return Ok(None);
        }
        if let Some(url) = self.url.as_ref().filter(|url| url.get_ref().contains("/webhooks/")) {
            let message = "a webhook cannot have buttons, so it takes no `token`, `channel`, `staff` or `users`";
            let hint = "for a bot, remove `url`, and give `token` and `channel`";
            return Err(document.error_at(url, message, hint));
        }
        if self.token.is_none() {
            let hint = "set `token` to the one on the Bot page of your Discord application";
            return Err(document.error_at(&self.kind, "this bot has no token", hint));
        }
        let Some(channel) = &self.channel else {
            let hint = format!("set `channel` to its id; {}", how_to_copy("channel", "Channel"));
            return Err(document.error_at(&self.kind, "this bot has no channel to post in", hint));
        };
        let listed = self.staff.iter().flatten();
        let staff = listed.map(|one| id(one, "role or person", "Role ID or Copy User", document));
        Ok(Some(DiscordBot {
            channel_id: id(channel, "channel", "Channel", document)?,
            staff: staff.collect::<Result<_, _>>()?,
            users: self.linked_users(document)?,
        }))
    }

    fn linked_users(&self, document: &Document) -> Result<BTreeMap<String, String>, Diagnostic> {
        let mut users = BTreeMap::new();
        for (name, written) in self.users.iter().flatten() {
            let hint = r#"give a name from `picket user list` and its id, as in ana = "1300000000000000007""#;
            let name = user_name(name).map_err(|why| document.error_at(written, why, hint))?;
            if let Some(other) = users.insert(id(written, "person", "User", document)?, name) {
                let message = format!("this id is also given for {other}");
                return Err(document.error_at(written, message, "give each person one name"));
            }
        }
        Ok(users)
    }
}

/// `menu_word` is what Discord's menu calls the `thing`.
fn id(
    written: &Spanned<Id>,
    thing: &str,
    menu_word: &str,
    document: &Document,
) -> Result<String, Diagnostic> {
    written.get_ref().text().parse::<u64>().map(|id| id.to_string()).map_err(|_| {
        let message = format!("this is not a {thing}'s id, which is a long number");
        document.error_at(written, message, how_to_copy(thing, menu_word))
    })
}

fn how_to_copy(thing: &str, menu_word: &str) -> String {
    format!(
        "turn on Developer Mode in Discord, right-click the {thing}, and choose Copy {menu_word} ID"
    )
}
