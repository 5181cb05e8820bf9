//! A `[[notify]]` table as it is written, and its checks.

use std::collections::BTreeMap;

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::digest::TimeOfDay;
use picket_core::finding::Severity;
use picket_core::notice::Topic;
use picket_core::secret::Secret;
use picket_core::text::is_name;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use super::{
    BodyTemplate, Channel, DISCORD_URL, MailTls, OpenClaw, PAGERDUTY_URL, Service, TELEGRAM_URL,
    TelegramChat, ntfy_topic, web_address,
};
use crate::{Document, Spanned};

const OPENCLAW_URL: &str = "http://127.0.0.1:18789";
const OPENCLAW_TOKEN: &str = "OPENCLAW_HOOKS_TOKEN";
const MAX_TOPIC_BYTES: usize = 64;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenChannel {
    /// Unique among channels: the kind, by default.
    name: Option<Spanned<String>>,
    /// The service.
    pub(super) kind: Spanned<Service>,
    /// The webhook, the ntfy topic, or the OpenClaw gateway's base address.
    pub(super) url: Option<Spanned<String>>,
    /// A bearer token for `openclaw`, `webhook` and `ntfy`, the bot's token for `discord` and
    /// `telegram`, or the integration key for `pagerduty`.
    pub(super) token: Option<Spanned<String>>,
    /// The least that is sent: "warning" by default, or "critical" for `pagerduty`.
    min_severity: Option<Severity>,
    /// Only these targets' notices are sent. A name may end in `*`.
    targets: Option<Vec<Spanned<String>>>,
    /// Only these kinds of notice are sent.
    events: Option<Vec<Topic>>,
    /// Send a digest of the last day at this time by the machine's clock, such as "09:00", which
    /// `true` also means.
    digest: Option<Spanned<WrittenDigest>>,
    /// For `openclaw`: send the owner's `sessionKey`.
    forward_session_key: Option<bool>,
    /// The OpenClaw agent to wake.
    agent_id: Option<String>,
    /// The id of the channel where a Discord bot posts, or the OpenClaw channel for that agent's
    /// reply, which needs `to`.
    pub(super) channel: Option<Spanned<Id>>,
    /// The ids of the Discord roles and people who may use the bot's buttons.
    pub(super) staff: Option<Vec<Spanned<Id>>>,
    /// Picket's users with their Discord ids, as in { ana = "1300000000000000007" }. In Discord
    /// they then have their own name, role and targets.
    pub(super) users: Option<BTreeMap<String, Spanned<Id>>>,
    /// The addresses for `email`, the chat's id for `telegram`, or whom OpenClaw's reply goes to in
    /// `channel`.
    pub(super) to: Option<Spanned<Recipients>>,
    /// The topic, in a Telegram group that has topics.
    thread_id: Option<u32>,
    /// The id of a Discord role, which critical notices ping.
    pub(super) ping_role: Option<Spanned<Id>>,
    /// For `webhook`: the JSON to send, with parts of the notice in braces, as in "{title}".
    body: Option<Spanned<Map<String, Value>>>,
    /// The mail server, as HOST or HOST:PORT. The port is 587 by default.
    pub(super) address: Option<Spanned<String>>,
    /// By default "implicit" on port 465, "none" on loopback, and otherwise "starttls".
    pub(super) tls: Option<MailTls>,
    /// The login at the mail server.
    pub(super) user: Option<String>,
    /// The password of `user`.
    pub(super) password: Option<Secret>,
    /// The address that e-mail comes from: `user` by default.
    pub(super) from: Option<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an id, in quotes")]
pub(super) enum Id {
    Text(String),
    Number(i64),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a recipient in quotes, or a list of them")]
pub(super) enum Recipients {
    One(Id),
    Several(Vec<String>),
}

impl Id {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Text(text) => text.trim().to_owned(),
            Self::Number(number) => number.to_string(),
        }
    }
}

impl Recipients {
    pub(super) fn all(&self) -> Vec<String> {
        match self {
            Self::One(only) => vec![only.text()],
            Self::Several(all) => all.clone(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"expected a time in quotes, such as "09:00", or true or false"#)]
enum WrittenDigest {
    Switch(bool),
    Time(String),
}

pub fn check(
    written: Vec<WrittenChannel>,
    targets: &[&str],
    document: &Document,
) -> Result<Vec<Channel>, Diagnostic> {
    let names: Vec<_> = written.iter().map(WrittenChannel::name).collect();
    document.check_unique("channels", names.iter())?;
    written.into_iter().map(|channel| channel.check(targets, document)).collect()
}

impl WrittenChannel {
    fn name(&self) -> Spanned<String> {
        let of_kind = || Spanned::new(self.kind.span(), self.kind.get_ref().name().to_owned());
        self.name.clone().unwrap_or_else(of_kind)
    }

    fn check(self, targets: &[&str], document: &Document) -> Result<Channel, Diagnostic> {
        let name = self.name();
        if !is_name(name.get_ref()) {
            let hint = "use up to 64 letters, digits, `-`, `_` and `.`";
            return Err(document.error_at(&name, "this cannot be a channel's name", hint));
        }
        for wanted in self.targets.iter().flatten() {
            let text = wanted.get_ref().as_str();
            let is_job = text.starts_with("watch/") || text.starts_with("task/");
            if !is_job && !text.ends_with('*') && !targets.contains(&text) {
                let known = targets.iter().copied().chain(["watch/*", "task/*"]);
                let hint = suggest(text, known);
                return Err(document.error_at(wanted, "there is no such target", hint));
            }
        }
        self.check_keys_fit_kind(document)?;
        let service = *self.kind.get_ref();
        let email = (service == Service::Email).then(|| self.email(document)).transpose()?;
        let bot = self.bot(document)?;
        let url = match &email {
            Some(email) => format!("smtp://{}", email.server).as_str().into(),
            None => self.url(document)?,
        };
        let body = self.body.as_ref().map(|body| BodyTemplate::check(body, document));
        // PagerDuty wakes people, and only these events have an end that closes their alerts.
        let pages = service == Service::PagerDuty;
        let least = if pages { Severity::Critical } else { Severity::Warning };
        let events = pages.then(|| vec![Topic::Incident, Topic::Escalation]);
        Ok(Channel {
            name: name.into_inner(),
            service,
            url,
            openclaw: self.openclaw(document)?,
            token: self.token(document)?,
            digest: self.digest(document)?,
            ping_role: self.ping_role(document)?,
            bot,
            chat: (service == Service::Telegram).then(|| self.chat(document)).transpose()?,
            body: body.transpose()?,
            email,
            min_severity: self.min_severity.unwrap_or(least),
            targets: self.targets.map(|all| all.into_iter().map(Spanned::into_inner).collect()),
            events: self.events.or(events),
        })
    }

    fn check_keys_fit_kind(&self, document: &Document) -> Result<(), Diagnostic> {
        use Service::*;
        let kind = *self.kind.get_ref();
        let only = |kinds: &[Service], key: &str, is_written: bool| {
            if !is_written || kinds.contains(&kind) {
                return Ok(());
            }
            let message = match kinds {
                [only] => format!("only {} takes `{key}`", only.name()),
                _ => format!("{} takes no `{key}`", kind.name()),
            };
            let hint = match (kind, key) {
                (Email, "url" | "token") => "it takes `address`, `user` and `password`",
                (_, "token") => "its key is in its `url`",
                _ => "remove it",
            };
            Err(document.error_at(&self.kind, message, hint))
        };
        let chats = [OpenClaw, WeCom, Discord, Slack, Webhook, Ntfy, Telegram];
        only(&[&chats[..], &[PagerDuty]].concat(), "url", self.url.is_some())?;
        only(&[&chats[..], &[Email]].concat(), "digest", self.digest.is_some())?;
        let with_tokens = [OpenClaw, Discord, Webhook, Ntfy, Telegram, PagerDuty];
        only(&with_tokens, "token", self.token.is_some())?;
        only(&[OpenClaw], "forward_session_key", self.forward_session_key == Some(true))?;
        only(&[OpenClaw], "agent_id", self.agent_id.is_some())?;
        only(&[OpenClaw, Discord], "channel", self.channel.is_some())?;
        only(&[Discord], "staff", self.staff.is_some())?;
        only(&[Discord], "users", self.users.is_some())?;
        only(&[OpenClaw, Telegram, Email], "to", self.to.is_some())?;
        only(&[Telegram], "thread_id", self.thread_id.is_some())?;
        only(&[Discord], "ping_role", self.ping_role.is_some())?;
        only(&[Webhook], "body", self.body.is_some())?;
        only(&[Email], "address", self.address.is_some())?;
        only(&[Email], "tls", self.tls.is_some())?;
        only(&[Email], "user", self.user.is_some())?;
        only(&[Email], "password", self.password.is_some())?;
        only(&[Email], "from", self.from.is_some())
    }

    fn digest(&self, document: &Document) -> Result<Option<TimeOfDay>, Diagnostic> {
        let Some(written) = &self.digest else {
            if self.events.iter().flatten().any(|event| *event == Topic::Digest) {
                let message = "`events` has `digest`, but this channel does not say when";
                return Err(document.error_at(&self.kind, message, r#"add digest = "09:00""#));
            }
            return Ok(None);
        };
        match written.get_ref() {
            WrittenDigest::Switch(is_on) => Ok(is_on.then(TimeOfDay::default)),
            WrittenDigest::Time(time) => time.parse().map(Some).map_err(|_| {
                let hint = r#"use the 24-hour clock, as in "09:00" or "21:30""#;
                document.error_at(written, "this is not a time of day", hint)
            }),
        }
    }

    fn url(&self, document: &Document) -> Result<Secret, Diagnostic> {
        let kind = *self.kind.get_ref();
        let hint = match kind {
            Service::Ntfy => r#"give the server and the topic, as in "https://ntfy.sh/TOPIC""#,
            _ => "copy the webhook's whole address, which starts with https://",
        };
        let Some(written) = &self.url else {
            return match kind {
                Service::OpenClaw => Ok(OPENCLAW_URL.into()),
                Service::Discord if self.token.is_some() => Ok(DISCORD_URL.into()),
                Service::Telegram => Ok(TELEGRAM_URL.into()),
                Service::PagerDuty => Ok(PAGERDUTY_URL.into()),
                _ => Err(document.error_at(&self.kind, "this channel has no `url`", hint)),
            };
        };
        let url = web_address(written, hint, document)?;
        let has_topic = |url: Url| {
            let topic = ntfy_topic(&url);
            (1..=MAX_TOPIC_BYTES).contains(&topic.len())
                && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        if kind == Service::Ntfy && !Url::parse(url.reveal()).is_ok_and(has_topic) {
            let message = "this does not end in a topic of up to 64 letters, digits, `-` and `_`";
            return Err(document.error_at(written, message, hint));
        }
        Ok(url)
    }

    fn token(&self, document: &Document) -> Result<Option<Secret>, Diagnostic> {
        let diagnostic = |message, hint| Err(document.error_at(&self.kind, message, hint));
        let kind = *self.kind.get_ref();
        let written = self.token.as_ref().map(|token| token.get_ref().clone());
        let where_to_get = match kind {
            Service::OpenClaw => Some(
                "set `token`, or the variable OPENCLAW_HOOKS_TOKEN, to the gateway's hooks.token",
            ),
            Service::Telegram => Some("set `token` to the one that @BotFather gave for your bot"),
            Service::PagerDuty => Some("set `token` to the key of an Events API v2 integration"),
            _ if written.is_none() => return Ok(None),
            _ => None,
        };
        let of_openclaw =
            || std::env::var(OPENCLAW_TOKEN).ok().filter(|_| kind == Service::OpenClaw);
        let token = written.or_else(of_openclaw).unwrap_or_default();
        match (token.trim(), where_to_get) {
            ("", Some(hint)) => diagnostic("this channel has no token", hint),
            (token, _) if token.is_empty() || token.contains(char::is_control) => diagnostic(
                "this channel's token is empty, or has a control character",
                "copy it again",
            ),
            (token, _) => Ok(Some(token.into())),
        }
    }

    /// For the kinds that take only one.
    fn recipient(&self, document: &Document) -> Result<Option<String>, Diagnostic> {
        let Some(written) = &self.to else { return Ok(None) };
        match &written.get_ref().all()[..] {
            [only] => Ok(Some(only.clone())),
            _ => Err(document.error_at(
                written,
                "this kind takes one recipient",
                "add a [[notify]] with its own `name` for each",
            )),
        }
    }

    fn chat(&self, document: &Document) -> Result<TelegramChat, Diagnostic> {
        let hint = r#"set `to` to the chat's id, as in "-1001234567890", or a channel's "@name""#;
        let Some((written, id)) = self.to.as_ref().zip(self.recipient(document)?) else {
            return Err(document.error_at(&self.kind, "this channel names no chat", hint));
        };
        if id.parse::<i64>().is_err() && !id.strip_prefix('@').is_some_and(is_name) {
            return Err(document.error_at(written, "this is not a chat's id", hint));
        }
        Ok(TelegramChat { id, thread_id: self.thread_id })
    }

    fn openclaw(&self, document: &Document) -> Result<OpenClaw, Diagnostic> {
        let diagnostic = |message, hint| Err(document.error_at(&self.kind, message, hint));
        if *self.kind.get_ref() != Service::OpenClaw {
            return Ok(OpenClaw::default());
        }
        if self.channel.is_some() != self.to.is_some() {
            return diagnostic("`channel` and `to` go together", "give both, or neither");
        }
        let channel = self.channel.as_ref().map(|channel| channel.get_ref().text());
        if channel.as_deref() == Some("last") {
            return diagnostic(
                "the gateway refuses the channel `last`",
                "name one, such as telegram",
            );
        }
        Ok(OpenClaw {
            forward_session_key: self.forward_session_key.unwrap_or_default(),
            agent_id: self.agent_id.clone(),
            reply_to: channel.zip(self.recipient(document)?),
        })
    }
}
