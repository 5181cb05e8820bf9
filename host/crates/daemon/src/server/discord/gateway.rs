//! Keeps a bot connected to Discord's Gateway.
//!
//! The library handles heartbeats and resumes within one connection. It is given a new shard for
//! each, since by itself it would reconnect at once and identify without limit.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::{FutureExt, StreamExt};
use picket_core::diagnostic::Diagnostic;
use picket_core::text::length_in_words;
use reqwest::{Method, StatusCode, Url};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use twilight_gateway::{ConfigBuilder, Intents, Message, Session, Shard, ShardId, ShardState};

use super::{Bot, interaction};
use crate::notify::bot::CHECK_TOKEN;

/// Discord resets the token of a bot that uses up its 1,000 identifies of a day. It does the
/// counting, so this holds across restarts and machines.
const IDENTIFIES_KEPT: u64 = 100;
/// Heartbeats are answered about every 41 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// A connection that lasted this long was a good one, so the next is tried soon.
const STEADY: Duration = Duration::from_secs(30);
/// Discord often asks for a reconnection, which is not worth a word.
const QUIET_FAILURES: u32 = 2;
/// Further clicks are dropped, and Discord tells whoever made them.
const MAX_IN_HAND: usize = 32;

enum Break {
    /// With the reason.
    Lost(String),
    /// Discord has asked for this wait.
    Held(String, Duration),
    /// It must not be tried again.
    Refused(String),
}

struct Connection {
    bot: Arc<Bot>,
    /// With the address at which it can be resumed.
    session: Option<(Session, String)>,
    failures: u32,
    /// They outlast a break, as they are answered over HTTP.
    in_hand: JoinSet<()>,
}

pub async fn keep_up(bot: Arc<Bot>) {
    let backoff = ExponentialBuilder::new().with_max_delay(LONGEST_BACKOFF).with_jitter();
    let backoff = backoff.without_max_times();
    let mut waits = backoff.build();
    let mut connection = Connection { bot, session: None, failures: 0, in_hand: JoinSet::new() };
    loop {
        let began = Instant::now();
        // The library panics if it cannot set up TLS.
        let ended = AssertUnwindSafe(connection.run()).catch_unwind().await;
        if began.elapsed() >= STEADY {
            waits = backoff.build();
        }
        let wait = waits.next().unwrap_or(LONGEST_BACKOFF);
        connection.failures += 1;
        let wait = match ended.unwrap_or_else(|_| Break::Lost("TLS cannot be set up".into())) {
            Break::Lost(why) if connection.failures > QUIET_FAILURES => {
                connection.report(&why, "check the network; Picket keeps trying");
                wait
            }
            Break::Lost(_) => wait,
            Break::Held(why, asked) => {
                connection.report(&why, "look for a Picket that keeps restarting with this token");
                asked.clamp(wait, LONGEST_WAIT)
            }
            Break::Refused(why) => return connection.report(&why, CHECK_TOKEN),
        };
        tokio::time::sleep(wait).await;
    }
}

impl Connection {
    fn report(&self, why: &str, hint: &str) {
        let name = &self.bot.channel.name;
        let error =
            Diagnostic::new(format!("{name}'s buttons and /status do not work: {why}"), hint);
        self.bot.api.shared.report_bot_error(name, Some(error));
    }

    async fn run(&mut self) -> Break {
        let token = self.bot.channel.token.as_ref().map(|token| token.reveal().to_owned());
        let builder = ConfigBuilder::new(token.unwrap_or_default(), Intents::empty());
        let builder = match self.session.take() {
            Some((session, address)) => builder.session(session).resume_url(address),
            None => match self.address_for_identify().await {
                Ok(address) => builder.proxy_url(address),
                Err(why) => return why,
            },
        };
        let mut shard = Shard::with_config(ShardId::ONE, builder.build());
        let ended = self.listen(&mut shard).await;
        let address = shard.resume_url().and_then(|address| self.usable(address));
        self.session = shard.session().cloned().zip(address);
        ended
    }

    async fn listen(&mut self, shard: &mut Shard) -> Break {
        loop {
            // The library's errors are not quoted, as they can hold a whole event with its token.
            match tokio::time::timeout(LONGEST_SILENCE, shard.next()).await {
                Ok(Some(Ok(Message::Text(text)))) => self.take(&text),
                Ok(Some(Ok(Message::Close(Some(frame)))))
                    if shard.state() == ShardState::FatallyClosed =>
                {
                    return Break::Refused(format!(
                        "Discord refused the bot, with code {}",
                        frame.code
                    ));
                }
                Ok(Some(Ok(Message::Close(_))) | None) => {
                    return Break::Lost("Discord's Gateway keeps closing the connection".into());
                }
                Ok(Some(Err(_))) => {
                    return Break::Lost("cannot connect to Discord's Gateway".into());
                }
                Err(_) => return Break::Lost("Discord's Gateway does not answer".into()),
            }
            if matches!(shard.state(), ShardState::Disconnected { .. }) {
                return Break::Lost("Discord's Gateway keeps ending the session".into());
            }
        }
    }

    fn take(&mut self, text: &str) {
        let mut event: Value = serde_json::from_str(text).unwrap_or_default();
        let data = event.get_mut("d").map(Value::take).unwrap_or_default();
        while self.in_hand.try_join_next().is_some() {}
        match event["t"].as_str() {
            Some("INTERACTION_CREATE") if self.in_hand.len() >= MAX_IN_HAND => {
                tracing::warn!("a click in Discord was dropped, as too many came at once");
            }
            Some("INTERACTION_CREATE") => {
                self.in_hand.spawn(interaction::answer(self.bot.clone(), data));
            }
            Some(name @ ("READY" | "RESUMED")) => {
                self.failures = 0;
                self.bot.api.shared.report_bot_error(&self.bot.channel.name, None);
                if name == "READY" {
                    tracing::info!("{}'s bot is connected to Discord", self.bot.channel.name);
                    self.in_hand.spawn(offer_status(self.bot.clone(), data));
                }
            }
            _ => {}
        }
    }

    async fn address_for_identify(&self) -> Result<String, Break> {
        let answer = self.bot.discord.call(Method::GET, "gateway/bot", None).await;
        let answer = answer.map_err(|failure| Break::Lost(failure.message))?;
        let limit = &answer.json["session_start_limit"];
        let address = answer.json["url"].as_str().and_then(|address| self.usable(address));
        match (answer.status(), address, limit["remaining"].as_u64()) {
            (StatusCode::UNAUTHORIZED, ..) => {
                Err(Break::Refused("Discord refused the token".into()))
            }
            (StatusCode::TOO_MANY_REQUESTS, ..) => {
                let asked = answer.json["retry_after"].as_f64().unwrap_or_default();
                let asked = Duration::try_from_secs_f64(asked).unwrap_or(LONGEST_BACKOFF);
                Err(Break::Held("Discord has asked for a pause".into(), asked))
            }
            (StatusCode::OK, Some(address), Some(left)) if left > IDENTIFIES_KEPT => Ok(address),
            (StatusCode::OK, Some(_), Some(left)) => {
                let reset = limit["reset_after"].as_u64().unwrap_or_default();
                let why = format!(
                    "the bot has only {left} of its daily connections left, and Discord would reset \
                     its token after the last; Picket waits {} for more",
                    length_in_words(reset)
                );
                Err(Break::Held(why, Duration::from_millis(reset)))
            }
            (status, ..) => Err(Break::Lost(format!(
                "Discord answered {}, and named no Gateway",
                status.as_u16()
            ))),
        }
    }

    /// In the form that the library takes. The token goes there, so it needs TLS if the API has it.
    fn usable(&self, address: &str) -> Option<String> {
        let url = Url::parse(address).ok()?;
        let allows_plain = self.bot.channel.url().scheme() == "http";
        let is_safe = url.scheme() == "wss" || (url.scheme() == "ws" && allows_plain);
        is_safe.then(|| url.as_str().trim_end_matches('/').to_owned())
    }
}

/// A command of the same name is replaced, and the application's others are left alone.
async fn offer_status(bot: Arc<Bot>, ready: Value) {
    let Some(application) = ready["application"]["id"].as_str() else { return };
    let route = format!("applications/{}/commands", interaction::segment(application));
    let description = "How the servers that Picket watches are doing";
    let in_servers_only = [0];
    let command = json!({ "name": "status", "type": 1, "description": description, "contexts": in_servers_only });
    let failure = match bot.discord.call(Method::POST, &route, Some(&command)).await {
        Ok(answer) if answer.status().is_success() => return,
        Ok(answer) => format!("it answered {}", answer.status().as_u16()),
        Err(failure) => failure.message,
    };
    tracing::warn!("Discord may not offer /status until Picket next connects: {failure}");
}
