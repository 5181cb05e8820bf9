//! Where notices go. `docs/notifications.md` describes each key.

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::digest::TimeOfDay;
use picket_core::finding::Severity;
use picket_core::notice::Topic;
use picket_core::secret::Secret;
use picket_core::text::is_name;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::document::Document;
use super::spanned::Spanned;

const OPENCLAW_URL: &str = "http://127.0.0.1:18789";
const OPENCLAW_TOKEN: &str = "OPENCLAW_HOOKS_TOKEN";
/// A part of a URL that is this long is taken for its key.
const KEY_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub name: String,
    pub service: Service,
    /// A valid HTTP or HTTPS address.
    url: Secret,
    pub token: Option<Secret>,
    pub min_severity: Severity,
    /// Names, which may end in `*`. None means all, as for `events`.
    pub targets: Option<Vec<String>>,
    pub events: Option<Vec<Topic>>,
    pub digest: Option<TimeOfDay>,
    pub openclaw: OpenClaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    OpenClaw,
    WeCom,
    Discord,
    Slack,
    Webhook,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OpenClaw {
    pub forward_session_key: bool,
    pub agent_id: Option<String>,
    /// The gateway's channel for the agent's reply, and whom it goes to there.
    pub reply_to: Option<(String, String)>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenChannel {
    /// Unique among channels: the kind, by default.
    name: Option<Spanned<String>>,
    /// The service.
    kind: Spanned<Service>,
    /// The webhook, or the OpenClaw gateway's base address.
    url: Option<Spanned<String>>,
    /// A bearer token, for `openclaw` and `webhook`.
    token: Option<Spanned<String>>,
    /// The least that is sent: "warning" by default.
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
    /// The OpenClaw channel for that agent's reply. It needs `to`.
    channel: Option<String>,
    /// Whom the reply goes to in `channel`.
    to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"expected a time in quotes, such as "09:00", or true or false"#)]
enum WrittenDigest {
    Switch(bool),
    Time(String),
}

impl Service {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenClaw => "openclaw",
            Self::WeCom => "wecom",
            Self::Discord => "discord",
            Self::Slack => "slack",
            Self::Webhook => "webhook",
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

    /// The token, the URL, and the parts of it that would give it away.
    pub fn secrets(&self) -> Vec<Secret> {
        let url = self.url();
        let segments = url.path().split('/');
        let values = url.query().unwrap_or_default().split(['&', '=']);
        let keys = segments.chain(values).filter(|part| part.len() >= KEY_BYTES);
        let parts = keys.chain(url.password()).chain([url.as_str()]).map(Secret::from);
        parts.chain([self.url.clone()]).chain(self.token.clone()).collect()
    }

    /// Changes with whatever could turn a refusal into a delivery.
    pub fn settings_digest(&self) -> String {
        let OpenClaw { forward_session_key, agent_id, reply_to } = &self.openclaw;
        let address = (self.service.name(), self.url.reveal());
        let token = self.token.as_ref().map(Secret::reveal);
        let settings = (address, token, forward_session_key, agent_id, reply_to);
        blake3::hash(&serde_json::to_vec(&settings).expect("plain data")).to_string()
    }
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
        Ok(Channel {
            name: name.into_inner(),
            service: *self.kind.get_ref(),
            url: self.url(document)?,
            openclaw: self.openclaw(document)?,
            token: self.token(document)?,
            digest: self.digest(document)?,
            min_severity: self.min_severity.unwrap_or(Severity::Warning),
            targets: self.targets.map(|all| all.into_iter().map(Spanned::into_inner).collect()),
            events: self.events,
        })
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
        let hint = "copy the webhook's whole address, which starts with https://";
        let Some(url) = &self.url else {
            return match self.kind.get_ref() {
                Service::OpenClaw => Ok(OPENCLAW_URL.into()),
                _ => Err(document.error_at(&self.kind, "this channel has no `url`", hint)),
            };
        };
        match Url::parse(url.get_ref().trim()) {
            Ok(parsed) if matches!(parsed.scheme(), "http" | "https") => {
                Ok(url.get_ref().trim().into())
            }
            _ => Err(document.error_at(url, "this is not a web address", hint)),
        }
    }

    fn token(&self, document: &Document) -> Result<Option<Secret>, Diagnostic> {
        let diagnostic = |message, hint| Err(document.error_at(&self.kind, message, hint));
        let token = match (self.kind.get_ref(), &self.token) {
            (Service::OpenClaw | Service::Webhook, Some(token)) => token.get_ref().clone(),
            (Service::OpenClaw, None) => std::env::var(OPENCLAW_TOKEN).unwrap_or_default(),
            (_, Some(_)) => {
                return diagnostic("this kind takes no `token`", "its key is in its `url`");
            }
            (_, None) => return Ok(None),
        };
        match token.trim() {
            "" if *self.kind.get_ref() == Service::OpenClaw => diagnostic(
                "this channel has no token",
                "set `token`, or the variable OPENCLAW_HOOKS_TOKEN, to the gateway's hooks.token",
            ),
            token if token.is_empty() || token.contains(char::is_control) => diagnostic(
                "this channel's token is empty, or has a control character",
                "copy it again",
            ),
            token => Ok(Some(token.into())),
        }
    }

    fn openclaw(&self, document: &Document) -> Result<OpenClaw, Diagnostic> {
        let diagnostic = |message, hint| Err(document.error_at(&self.kind, message, hint));
        if self.channel.is_some() != self.to.is_some() {
            return diagnostic("`channel` and `to` go together", "give both, or neither");
        }
        if self.channel.as_deref() == Some("last") {
            return diagnostic(
                "the gateway refuses the channel `last`",
                "name one, such as telegram",
            );
        }
        let options = OpenClaw {
            forward_session_key: self.forward_session_key.unwrap_or_default(),
            agent_id: self.agent_id.clone(),
            reply_to: self.channel.clone().zip(self.to.clone()),
        };
        if *self.kind.get_ref() != Service::OpenClaw && options != OpenClaw::default() {
            let message =
                "only openclaw takes `forward_session_key`, `agent_id`, `channel` and `to`";
            return diagnostic(message, "remove them");
        }
        Ok(options)
    }
}
