//! Posts a message to a channel, once.

use std::time::Duration;

use picket_config::{Channel, Service, host_of};
use picket_connectors::http::{Http, Limits, Request};
use picket_connectors::{Check, Failure};
use picket_core::outbox::OutboxMessage;
use picket_core::redact::{Level, Redactor};
use picket_core::text::{clipped, printable};
use picket_platform::clock;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, USER_AGENT};
use reqwest::{Method, Url};
use tokio::net::TcpStream;

use super::{DeliveryOutcome, body, message, outcome};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
/// OpenClaw may take 15 seconds to admit a run.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);
const ANSWER_BYTES: usize = 1 << 20;
const QUOTED_BYTES: usize = 200;
/// Discord may block an agent of any other form. It asks for an address where the name is, and
/// Picket has none.
const DISCORD_AGENT: &str = concat!("DiscordBot (picket, ", env!("CARGO_PKG_VERSION"), ")");

pub struct Sender {
    pub channel: Channel,
    http: Http,
}

impl Sender {
    pub fn new(channel: Channel) -> Self {
        let limits = Limits { connect: CONNECT_WITHIN, body_bytes: ANSWER_BYTES };
        Self { http: Http::new("the service", endpoint(&channel), None, limits), channel }
    }

    pub async fn send(&self, message: &OutboxMessage, redactor: &Redactor) -> DeliveryOutcome {
        let mut headers = HeaderMap::new();
        let bearer = self.channel.token.as_ref().map(|token| format!("Bearer {}", token.reveal()));
        for (name, value) in
            [(AUTHORIZATION.as_str(), &bearer), ("idempotency-key", &Some(message.key.clone()))]
        {
            if let Some(value) = value {
                let value = HeaderValue::from_str(value).expect("it has no control character");
                headers.insert(name, value);
            }
        }
        if self.channel.service == Service::Discord {
            headers.insert(USER_AGENT, HeaderValue::from_static(DISCORD_AGENT));
        }
        let body = body::of(&self.channel, &message::masked_again(message, redactor));
        let request = Request {
            method: Method::POST,
            route: "",
            headers,
            json: Some(&body),
            deadline: ANSWER_WITHIN,
        };
        let quote = |text: &str| self.quote(text, redactor);
        match self.http.send(request).await {
            Ok(answer) => outcome::of(self.channel.service, &answer, clock::now(), quote),
            Err(failure) => DeliveryOutcome::Later { why: quote(&failure.to_string()), after: 0 },
        }
    }

    /// An error page often repeats the path that was asked for.
    fn quote(&self, text: &str, redactor: &Redactor) -> String {
        let url = self.channel.url();
        let parts = [url.path(), url.query().unwrap_or_default()];
        let parts = parts.into_iter().filter(|part| part.len() > 1);
        let text = parts.fold(redactor.redact(text, Level::Outgoing), |text, part| {
            text.replace(part, "[secret]")
        });
        clipped(printable(&text), QUOTED_BYTES)
    }
}

/// For `doctor`. It opens a connection and sends nothing, so it cannot vouch for a key.
pub async fn check(channel: &Channel) -> Vec<Check> {
    let name = &channel.name;
    let url = channel.url();
    let host = host_of(&url);
    let connect = TcpStream::connect((host, url.port_or_known_default().unwrap_or_default()));
    let connected =
        tokio::time::timeout(CONNECT_WITHIN, connect).await.map_err(Into::into).flatten();
    let peer = match connected.and_then(|stream| stream.peer_addr()) {
        Ok(peer) => peer,
        Err(error) => {
            let failure = Failure::not_sent(format!("cannot connect to {name}: {error}"));
            return vec![failure.hint("check its `url`, that it runs, and any firewall").into()];
        }
    };
    let reached = format!("{name} takes connections; `picket notify test {name}` sends to it");
    let exposed = (url.scheme() == "http" && !peer.ip().is_loopback()).then(|| {
        Check::warning(format!("{name} gets its notices in clear text"), "use https, or a tunnel")
    });
    [Check::ok(reached)].into_iter().chain(exposed).collect()
}

fn endpoint(channel: &Channel) -> Url {
    let mut url = channel.url();
    match channel.service {
        Service::OpenClaw => {
            let base = url.path().trim_end_matches('/').trim_end_matches("/hooks/agent").to_owned();
            url.set_path(&format!("{base}/hooks/agent"));
        }
        // Without `wait`, Discord answers before it has saved the message, and reports no failure.
        Service::Discord if !url.query_pairs().any(|(name, _)| name == "wait") => {
            url.query_pairs_mut().append_pair("wait", "true");
        }
        _ => {}
    }
    url
}
