//! Where notices go. `docs/notifications.md` describes each key.

mod discord;
mod email;
mod template;
mod written;

use picket_core::diagnostic::Diagnostic;
use picket_core::digest::TimeOfDay;
use picket_core::finding::Severity;
use picket_core::notice::Topic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

pub use self::discord::DiscordBot;
pub(crate) use self::discord::WrittenPeople;
pub use self::email::{Email, MailLogin, MailTls};
pub use self::template::BodyTemplate;
pub use self::written::{WrittenChannel, check};
use super::{Document, Spanned};

const DISCORD_URL: &str = "https://discord.com/api/v10";
const TELEGRAM_URL: &str = "https://api.telegram.org";
const PAGERDUTY_URL: &str = "https://events.pagerduty.com/v2/enqueue";
/// A part of a URL that is this long is taken for its key.
const KEY_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub name: String,
    pub service: Service,
    /// A valid HTTP or HTTPS address, or for e-mail `smtp://HOST:PORT`.
    url: Secret,
    pub token: Option<Secret>,
    pub min_severity: Severity,
    /// Names, which may end in `*`. None means all, as for `events`.
    pub targets: Option<Vec<String>>,
    pub events: Option<Vec<Topic>>,
    pub digest: Option<TimeOfDay>,
    pub openclaw: OpenClaw,
    /// The id of the Discord role that critical notices ping. It is all digits.
    pub ping_role: Option<String>,
    /// None for a Discord webhook. With it, there is a `token`, and `url` is that of Discord's API.
    pub bot: Option<DiscordBot>,
    pub chat: Option<TelegramChat>,
    pub email: Option<Email>,
    pub body: Option<BodyTemplate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TelegramChat {
    /// A number, or `@NAME`.
    pub id: String,
    pub thread_id: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    OpenClaw,
    WeCom,
    Discord,
    Slack,
    Webhook,
    Ntfy,
    Email,
    Telegram,
    PagerDuty,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenClaw {
    pub forward_session_key: bool,
    pub agent_id: Option<String>,
    /// The gateway's channel for the agent's reply, and whom it goes to there.
    pub reply_to: Option<(String, String)>,
}

impl Service {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenClaw => "openclaw",
            Self::WeCom => "wecom",
            Self::Discord => "discord",
            Self::Slack => "slack",
            Self::Webhook => "webhook",
            Self::Ntfy => "ntfy",
            Self::Email => "email",
            Self::Telegram => "telegram",
            Self::PagerDuty => "pagerduty",
        }
    }
}

impl Channel {
    pub fn url(&self) -> Url {
        self.url.reveal().parse().expect("checked with the config")
    }

    /// Whether its `targets` include this one.
    pub fn covers(&self, target: &str) -> bool {
        let names_it = |pattern: &String| match pattern.strip_suffix('*') {
            Some(start) => target.starts_with(start),
            None => target == pattern,
        };
        self.targets.as_ref().is_none_or(|all| all.iter().any(names_it))
    }

    /// The token, the password, the URL, and the parts of it that would give it away.
    pub fn secrets(&self) -> Vec<Secret> {
        let mut secrets = Vec::from_iter(self.token.clone());
        if let Some(email) = &self.email {
            secrets.extend(email.login.iter().map(|login| login.password.clone()));
        } else if ![DISCORD_URL, TELEGRAM_URL, PAGERDUTY_URL].contains(&self.url.reveal()) {
            secrets.extend(secrets_in(&self.url()));
            secrets.push(self.url.clone());
        }
        secrets
    }

    /// Changes with whatever could turn a refusal into a delivery.
    pub fn settings_digest(&self) -> String {
        let OpenClaw { forward_session_key, agent_id, reply_to } = &self.openclaw;
        let email = self.email.as_ref().map(|Email { tls, login, from, to, .. }| {
            let login = login.as_ref().map(|login| json!([login.user, login.password.reveal()]));
            json!([*tls as u8, login, from, to])
        });
        let settings = json!([
            [self.service.name(), self.url.reveal()],
            self.token.as_ref().map(Secret::reveal),
            [forward_session_key, agent_id, reply_to],
            self.ping_role,
            self.bot.as_ref().map(|bot| &bot.channel_id),
            self.chat.as_ref().map(|chat| json!([chat.id, chat.thread_id])),
            self.body.as_ref().map(|template| &template.0),
            email,
        ]);
        blake3::hash(settings.to_string().as_bytes()).to_string()
    }
}

/// The URL, and the parts of it that would give it away.
pub(super) fn secrets_in(url: &Url) -> Vec<Secret> {
    let segments = url.path().split('/');
    let values = url.query().unwrap_or_default().split(['&', '=']);
    let keys = segments.chain(values).filter(|part| part.len() >= KEY_BYTES);
    keys.chain(url.password()).chain([url.as_str()]).map(Secret::from).collect()
}

pub(super) fn web_address(
    written: &Spanned<String>,
    hint: &str,
    document: &Document,
) -> Result<Secret, Diagnostic> {
    let text = written.get_ref().trim();
    match Url::parse(text) {
        Ok(parsed) if matches!(parsed.scheme(), "http" | "https") => Ok(text.into()),
        _ => Err(document.error_at(written, "this is not a web address", hint)),
    }
}

/// The last part of the path.
pub fn ntfy_topic(url: &Url) -> &str {
    url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
