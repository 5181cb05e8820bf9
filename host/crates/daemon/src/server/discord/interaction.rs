//! A click or a command: who sent it, and how it is answered.

use std::sync::Arc;
use std::time::Duration;

use picket_config::{Channel, Config};
use picket_core::principal::{Actor, Principal, Via};
use picket_core::rights::{Rights, Targets, UserRole};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bot, clicks, is_same_bot, status};
use crate::notify::bot::private_reply;

const COMMAND: u8 = 2;
const CLICK: u8 = 3;
const REPLY: u8 = 4;
pub const REPLY_IS_COMING: u8 = 5;
pub const EDIT_IS_COMING: u8 = 6;
/// Another Picket may share the bot, and only the first answer counts. So what is not meant for
/// this one is left alone for half of Discord's three seconds.
pub const LEFT_TO_OTHERS: Duration = Duration::from_millis(1500);

/// Only the keys that Picket reads. It has no `Debug`, as its token is a secret.
#[derive(Deserialize)]
pub struct Interaction {
    id: String,
    token: String,
    application_id: String,
    #[serde(rename = "type")]
    kind: u8,
    channel_id: String,
    /// None in a direct message.
    member: Option<Member>,
    pub message: Option<Identified>,
    pub data: Data,
}

#[derive(Deserialize)]
struct Member {
    user: Identified,
    roles: Vec<String>,
}

#[derive(Deserialize)]
pub struct Identified {
    pub id: String,
}

#[derive(Deserialize)]
pub struct Data {
    /// The button's.
    pub custom_id: Option<String>,
    /// The command's.
    name: Option<String>,
}

pub struct Person {
    pub principal: Principal,
    pub rights: Rights,
}

/// An interaction with the bot that received it.
pub struct Exchange {
    pub bot: Arc<Bot>,
    pub interaction: Interaction,
}

pub async fn answer(bot: Arc<Bot>, event: Value) {
    let Ok(interaction) = serde_json::from_value::<Interaction>(event) else { return };
    let is_status = interaction.data.name.as_deref() == Some("status");
    let exchange = Exchange { bot, interaction };
    match exchange.interaction.kind {
        CLICK => clicks::answer(&exchange).await,
        COMMAND if is_status => status::answer(&exchange).await,
        _ => {}
    }
}

impl Exchange {
    /// Those of the config's channels that this bot serves where the interaction came from.
    pub fn channels<'a>(&self, config: &'a Config) -> Vec<&'a Channel> {
        let is_here = |channel: &&Channel| {
            is_same_bot(channel, &self.bot.channel)
                && channel
                    .bot
                    .as_ref()
                    .is_some_and(|bot| bot.channel_id == self.interaction.channel_id)
        };
        config.channels.iter().filter(is_here).collect()
    }

    /// The error is for them to read. A user's own rights come before any role in Discord, so that
    /// `picket user remove` ends their access here too.
    pub fn person(&self, config: &Config, channel: &Channel) -> Result<Person, String> {
        let unlisted = "Picket does not list you as staff here, so nothing was done.";
        let (bot, member) =
            channel.bot.as_ref().zip(self.interaction.member.as_ref()).ok_or(unlisted)?;
        let id = member.user.id.parse::<u64>().map_err(|_| unlisted)?.to_string();
        let (actor, rights) = if let Some(name) = bot.users.get(&id) {
            let rights =
                self.bot.credentials.accounts().by_name.get(name).map(|user| user.rights());
            let missing = || format!("Picket has no user `{name}`, so nothing was done.");
            (Actor::User { name: name.clone() }, rights.ok_or_else(missing)?)
        } else if member.roles.iter().chain([&id]).any(|id| bot.staff.contains(id)) {
            let rights = Rights { role: UserRole::Staff, targets: targets_of(config, channel) };
            (Actor::DiscordUser { id }, rights)
        } else {
            return Err(format!(
                "{unlisted} The owner can add your id, {id}, to the channel's `staff`."
            ));
        };
        Ok(Person { principal: Principal { actor, via: Via::Discord }, rights })
    }

    /// The first answer, when it says all that there is to say.
    pub async fn reply(&self, text: &str) {
        self.call_back(&json!({ "type": REPLY, "data": private_reply(text) })).await;
    }

    /// The first answer, when the work is yet to be done. False if Discord did not take it. The
    /// person has then seen their click fail, or it was answered before and has come again.
    pub async fn defer(&self, kind: u8) -> bool {
        let mut deferral = json!({ "type": kind });
        if kind == REPLY_IS_COMING {
            deferral["data"] = json!({ "flags": private_reply("")["flags"] });
        }
        self.call_back(&deferral).await
    }

    /// After [`EDIT_IS_COMING`].
    pub async fn follow_up(&self, text: &str) {
        self.send(Method::POST, &self.webhook(), &private_reply(text)).await;
    }

    /// After [`REPLY_IS_COMING`], which has already made it private.
    pub async fn finish_reply(&self, text: &str) {
        let reply = json!({ "content": text, "allowed_mentions": { "parse": [] } });
        self.send(Method::PATCH, &format!("{}/messages/@original", self.webhook()), &reply).await;
    }

    async fn call_back(&self, body: &Value) -> bool {
        let Interaction { id, token, .. } = &self.interaction;
        let route = format!("interactions/{}/{}/callback", segment(id), segment(token));
        self.send(Method::POST, &route, body).await
    }

    fn webhook(&self) -> String {
        let Interaction { application_id, token, .. } = &self.interaction;
        format!("webhooks/{}/{}", segment(application_id), segment(token))
    }

    /// An answer's body is not quoted, as it can repeat the route with its token.
    async fn send(&self, method: Method, route: &str, body: &Value) -> bool {
        let why = match self.bot.discord.call(method, route, Some(body)).await {
            Ok(answer) if answer.status().is_success() => return true,
            Ok(answer) => format!("it answered {}", answer.status().as_u16()),
            Err(failure) => failure.message,
        };
        tracing::warn!("Discord did not take the answer to a click or a command: {why}");
        false
    }
}

pub fn targets_of(config: &Config, channel: &Channel) -> Targets {
    let names = config.targets.iter().map(|target| target.name.clone());
    let covered = names.filter(|name| channel.covers(name));
    channel.targets.is_some().then(|| covered.collect()).into()
}

/// Keeps a value from Discord to one part of a path.
pub fn segment(text: &str) -> String {
    text.replace(['/', '\\', '?', '#', '%'], "")
}
