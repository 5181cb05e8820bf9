//! Sends a message to a channel, once.

use std::time::Duration;

use picket_config::{Channel, Service};
use picket_connectors::http::{Http, Limits, Request, secret_header};
use picket_core::outbox::OutboxMessage;
use picket_core::redact::{Level, Redactor};
use picket_core::text::{clipped, printable};
use picket_platform::clock;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, USER_AGENT};
use reqwest::{Method, Url};

use super::bot::{DiscordApi, View};
use super::{DeliveryOutcome, body, email, message, outcome};

pub const CONNECT_WITHIN: Duration = Duration::from_secs(10);
/// OpenClaw may take 15 seconds to admit a run.
pub const ANSWER_WITHIN: Duration = Duration::from_secs(30);
pub const ANSWER_BYTES: usize = 1 << 20;
const QUOTED_BYTES: usize = 200;
/// Discord may block an agent of any other form. It asks for an address where the name is, and
/// Picket has none.
pub const DISCORD_AGENT: &str = concat!("DiscordBot (picket, ", env!("CARGO_PKG_VERSION"), ")");

pub struct Sender {
    pub channel: Channel,
    http: Http,
    bot: Option<DiscordApi>,
}

impl Sender {
    pub fn new(channel: Channel) -> Self {
        let limits = Limits { connect: CONNECT_WITHIN, body_bytes: ANSWER_BYTES };
        let http = Http::new("the service", endpoint(&channel), None, limits);
        Self { http, bot: DiscordApi::of(&channel), channel }
    }

    pub async fn send(&self, message: &OutboxMessage, redactor: &Redactor) -> DeliveryOutcome {
        self.send_as(message, None, redactor).await
    }

    /// A bot shows the `view` in place of the message.
    pub async fn send_as(
        &self,
        message: &OutboxMessage,
        view: Option<&View>,
        redactor: &Redactor,
    ) -> DeliveryOutcome {
        let message = message::masked_again(message, redactor);
        if let Some(bot) = &self.bot {
            return bot.deliver(&self.channel, &message, view, redactor).await;
        }
        let url = self.channel.url();
        let quote = |text: &str| quote(text, &url, redactor);
        if let Some(settings) = &self.channel.email {
            return email::send(settings, &message, quote).await;
        }
        let body = body::of(&self.channel, &message);
        let request = Request {
            method: Method::POST,
            route: "",
            headers: self.headers(&message),
            json: Some(&body),
            deadline: ANSWER_WITHIN,
        };
        match self.http.send(request).await {
            Ok(answer) => outcome::of(self.channel.service, &answer, clock::now(), quote),
            Err(failure) => DeliveryOutcome::Later { why: quote(&failure.to_string()), after: 0 },
        }
    }

    fn headers(&self, message: &OutboxMessage) -> HeaderMap {
        let value = |text: &str| secret_header(text).expect("it has no control character");
        let Channel { service, token, .. } = &self.channel;
        let mut headers = HeaderMap::new();
        // All of an alert's messages have one key, so it would mark the later ones as repeats.
        if *service != Service::PagerDuty {
            headers.insert("idempotency-key", value(&message.key));
        }
        // Telegram's token goes in the path, and PagerDuty's in the body.
        if let Some(token) = token
            && !matches!(service, Service::Telegram | Service::PagerDuty)
        {
            headers.insert(AUTHORIZATION, value(&format!("Bearer {}", token.reveal())));
        }
        if *service == Service::Discord {
            headers.insert(USER_AGENT, HeaderValue::from_static(DISCORD_AGENT));
        }
        headers
    }
}

/// Makes a service's own words safe to keep. An error page often repeats the path that was asked for.
pub fn quote(text: &str, url: &Url, redactor: &Redactor) -> String {
    let parts = [url.path(), url.query().unwrap_or_default()];
    let parts = parts.into_iter().filter(|part| part.len() > 1);
    let text = parts
        .fold(redactor.redact(text, Level::Outgoing), |text, part| text.replace(part, "[secret]"));
    clipped(printable(&text), QUOTED_BYTES)
}

fn endpoint(channel: &Channel) -> Url {
    let mut url = channel.url();
    let path = url.path().trim_end_matches('/').to_owned();
    match (channel.service, &channel.token) {
        (Service::OpenClaw, _) => {
            url.set_path(&format!("{}/hooks/agent", path.trim_end_matches("/hooks/agent")));
        }
        // Without `wait`, Discord answers before it has saved the message, and reports no failure.
        (Service::Discord, _) if !url.query_pairs().any(|(name, _)| name == "wait") => {
            url.query_pairs_mut().append_pair("wait", "true");
        }
        // JSON goes to the server's root, and names the topic itself.
        (Service::Ntfy, _) => url.set_path(&path[..=path.rfind('/').unwrap_or_default()]),
        (Service::Telegram, Some(token)) => {
            url.set_path(&format!("{path}/bot{}/sendMessage", token.reveal()));
        }
        (Service::PagerDuty, _) if path.is_empty() => url.set_path("/v2/enqueue"),
        _ => {}
    }
    url
}
