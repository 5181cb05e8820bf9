//! Discord's HTTP API, as a bot uses it.

use std::time::Duration;

use picket_config::{Channel, DiscordBot, Service};
use picket_connectors::http::{Http, HttpResponse, Limits, Request, secret_header};
use picket_connectors::{Check, Failure};
use picket_core::outbox::{DeliveryOutcome, OutboxMessage};
use picket_core::redact::Redactor;
use picket_core::time::Millis;
use picket_platform::clock;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, USER_AGENT};
use reqwest::{Method, StatusCode, Url};
use serde_json::{Value, json};

use super::{Button, View};
use crate::notify::sender::{ANSWER_BYTES, CONNECT_WITHIN, DISCORD_AGENT, quote};
use crate::notify::{body, layout, outcome};

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const NONCE_LENGTH: usize = 25;
const EPHEMERAL: u32 = 1 << 6;
/// Discord allows only so many edits to messages that are over an hour old.
const TOO_MANY_OLD_EDITS: u32 = 30_046;
const OLD_EDIT_WAIT: Millis = 20_000;
/// View Channel, Send Messages, Mention All Roles, and Send Messages in Threads. Without the third,
/// a role that members cannot mention is not pinged.
const PERMISSIONS: u64 = 1 << 10 | 1 << 11 | 1 << 17 | 1 << 38;
/// A category, a directory, a forum and a media channel.
const CHANNEL_TYPES_WITHOUT_MESSAGES: [u64; 4] = [4, 14, 15, 16];
pub const CHECK_TOKEN: &str = "set `token` to the one on the Bot page of your Discord application";

pub struct DiscordApi {
    http: Http,
    headers: HeaderMap,
    url: Url,
    bot: DiscordBot,
}

pub struct ApiAnswer {
    pub json: Value,
    response: HttpResponse,
}

impl ApiAnswer {
    pub fn status(&self) -> StatusCode {
        self.response.status
    }
}

/// A reply to a click or a command that only its sender sees.
pub fn private_reply(text: &str) -> Value {
    let mut reply = body::quiet_discord(text);
    reply["flags"] = (reply["flags"].as_u64().unwrap_or_default() | u64::from(EPHEMERAL)).into();
    reply
}

impl DiscordApi {
    /// None unless the channel is a bot's.
    pub fn of(channel: &Channel) -> Option<Self> {
        let bot = channel.bot.clone()?;
        let token = channel.token.as_ref()?.reveal();
        let token = secret_header(&format!("Bot {}", token.trim_start_matches("Bot ")))?;
        let agent = HeaderValue::from_static(DISCORD_AGENT);
        let headers = HeaderMap::from_iter([(AUTHORIZATION, token), (USER_AGENT, agent)]);
        let mut url = channel.url();
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let limits = Limits { connect: CONNECT_WITHIN, body_bytes: ANSWER_BYTES };
        Some(Self { http: Http::new("Discord", url.clone(), None, limits), headers, url, bot })
    }

    /// Sends it once. Any status is an answer.
    pub async fn call(
        &self,
        method: Method,
        route: &str,
        json: Option<&Value>,
    ) -> Result<ApiAnswer, Failure> {
        let headers = self.headers.clone();
        let request = Request { method, route, headers, json, deadline: ANSWER_WITHIN };
        let response = self.http.send(request).await?;
        Ok(ApiAnswer { json: serde_json::from_slice(&response.body).unwrap_or_default(), response })
    }

    /// Posts the message, or edits the post that the view is of.
    pub async fn deliver(
        &self,
        channel: &Channel,
        message: &OutboxMessage,
        view: Option<&View>,
        redactor: &Redactor,
    ) -> DeliveryOutcome {
        let quote = |text: &str| quote(text, &self.url, redactor);
        let answer = match self.post_or_edit(channel, message, view).await {
            Ok(answer) => answer,
            Err(failure) => {
                return DeliveryOutcome::Later { why: quote(&failure.to_string()), after: 0 };
            }
        };
        let said = |hint: &str| {
            let words = quote(answer.json["message"].as_str().unwrap_or_default());
            format!("it answered {} {words} (hint: {hint})", answer.status().as_u16())
        };
        let id = answer.json["id"].as_str().filter(|id| id.parse::<u64>().is_ok());
        let is_old_edit = answer.json["code"] == TOO_MANY_OLD_EDITS;
        match outcome::of(Service::Discord, &answer.response, clock::now(), quote) {
            DeliveryOutcome::Delivered { .. } if id.is_none() => {
                DeliveryOutcome::Refused(said("that is not Discord's answer; check `url`"))
            }
            DeliveryOutcome::Delivered { pause, .. } => {
                DeliveryOutcome::Delivered { pause, id: id.map(str::to_owned) }
            }
            // Discord bans an address that keeps trying a bad token.
            _ if answer.status() == StatusCode::UNAUTHORIZED => {
                DeliveryOutcome::Gone(said(CHECK_TOKEN))
            }
            DeliveryOutcome::Later { after, .. } if is_old_edit => {
                DeliveryOutcome::PutOff(after.max(OLD_EDIT_WAIT))
            }
            _ if is_old_edit => DeliveryOutcome::PutOff(OLD_EDIT_WAIT),
            // The post may have been deleted, or be another bot's. That says nothing of the channel.
            DeliveryOutcome::Rejected(_)
            | DeliveryOutcome::Refused(_)
            | DeliveryOutcome::Gone(_)
                if view.is_some_and(|view| view.post.is_some()) =>
            {
                DeliveryOutcome::DELIVERED
            }
            DeliveryOutcome::Refused(_) | DeliveryOutcome::Gone(_) => {
                DeliveryOutcome::Refused(said(
                    "check `channel`, and that the bot may view it and send messages there; \
                 `picket doctor` gives the link that invites it",
                ))
            }
            other => other,
        }
    }

    async fn post_or_edit(
        &self,
        channel: &Channel,
        message: &OutboxMessage,
        view: Option<&View>,
    ) -> Result<ApiAnswer, Failure> {
        let messages = format!("channels/{}/messages", self.bot.channel_id);
        if let Some(view) = view
            && let Some(post) = &view.post
        {
            let edit = with_buttons(body::quiet_discord(&view.text), &view.buttons);
            let route = format!("{messages}/{}", post.id);
            return self.call(Method::PATCH, &route, Some(&edit)).await;
        }
        let mut post = match view {
            Some(view) => with_buttons(body::discord(channel, message, &view.text), &view.buttons),
            None => body::discord(channel, message, &layout::text(Service::Discord, message)),
        };
        // With these, a repeat after a lost answer makes no second message.
        post["nonce"] = message.key[message.key.len().saturating_sub(NONCE_LENGTH)..].into();
        post["enforce_nonce"] = true.into();
        self.call(Method::POST, &messages, Some(&post)).await
    }

    /// For `doctor`. It only reads.
    pub async fn check(&self, channel: &Channel, next_step: &str) -> Vec<Check> {
        let name = &channel.name;
        let failed = |why: String, hint: &str| Failure::not_sent(why).hint(hint.to_owned()).into();
        let application = match self.call(Method::GET, "applications/@me", None).await {
            Ok(answer) if answer.status().is_success() => answer.json,
            Ok(answer) => {
                let status = answer.status().as_u16();
                let hint = if status == 401 { CHECK_TOKEN } else { "try again in a minute" };
                return vec![failed(format!("Discord answered {status} to {name}"), hint)];
            }
            Err(failure) => return vec![failure.into()],
        };
        let id: u64 = application["id"].as_str().and_then(|id| id.parse().ok()).unwrap_or_default();
        let route = format!("channels/{}", self.bot.channel_id);
        let mut checks = vec![match self.call(Method::GET, &route, None).await {
            Ok(answer)
                if CHANNEL_TYPES_WITHOUT_MESSAGES
                    .iter()
                    .any(|kind| answer.json["type"] == *kind) =>
            {
                let hint = "set `channel` to the id of a text channel, or of one post in a forum";
                failed(format!("{name}'s channel is a category or a forum"), hint)
            }
            Ok(answer) if answer.status().is_success() => {
                Check::ok(format!("{name}'s bot can see its channel; {next_step}"))
            }
            Ok(_) => failed(
                format!("{name}'s bot cannot see the channel {}", self.bot.channel_id),
                &format!(
                    "invite it with https://discord.com/oauth2/authorize?client_id={id}&scope=bot\
                     &permissions={PERMISSIONS} and, if the channel is private, add it there"
                ),
            ),
            Err(failure) => failure.into(),
        }];
        if application["interactions_endpoint_url"].as_str().is_some_and(|url| !url.is_empty()) {
            let hint = "empty the Interactions Endpoint URL on your Discord application's page";
            checks.push(failed(format!("Discord sends the clicks on {name} elsewhere"), hint));
        }
        if self.bot.lists_nobody() {
            let hint = "list the ids of roles or people in `staff`";
            checks.push(Check::warning(format!("{name} lists nobody, so it has no buttons"), hint));
        }
        checks
    }
}

/// An empty list takes a post's buttons away.
fn with_buttons(mut body: Value, buttons: &[Button]) -> Value {
    let row: Vec<Value> = buttons.iter().map(Button::component).collect();
    let rows = (!row.is_empty()).then(|| json!({ "type": 1, "components": row }));
    body["components"] = rows.into_iter().collect();
    body
}
