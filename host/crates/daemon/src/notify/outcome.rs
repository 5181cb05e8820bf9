//! What a service's answer means.

use picket_config::Service;
use picket_connectors::http::HttpResponse;
use picket_core::outbox::DeliveryOutcome;
use picket_core::time::{MINUTE, Millis};
use serde_json::Value;

const DISCORD_UNKNOWN_CHANNEL: u32 = 10_003;
const DISCORD_NEEDS_THREAD: u32 = 220_001;
const NTFY_BAD_TOPIC: [u64; 2] = [40_009, 40_010];
const NTFY_DAILY_LIMIT: u32 = 42_908;
/// Telegram answers 400 to nearly everything. With these words the fault is not the message's.
const TELEGRAM_CHAT_WORDS: [&str; 6] = ["chat", "channel", "thread", "topic", "rights", "peer"];
/// It takes about one message a second in any one chat.
const TELEGRAM_PAUSE: Millis = 1000;

/// `quote` makes the service's own words safe to keep.
pub fn of(
    service: Service,
    answer: &HttpResponse,
    now: Millis,
    quote: impl Fn(&str) -> String,
) -> DeliveryOutcome {
    let status = answer.status.as_u16();
    let text = String::from_utf8_lossy(&answer.body);
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let header = |name: &str| answer.headers.get(name).and_then(|value| value.to_str().ok());
    let why = |hint: &str| {
        let said = format!("it answered {status} {}", quote(text.trim()));
        format!("{}{hint}", said.trim_end())
    };
    let later = |least: Millis| {
        let asked = json["retry_after"].as_f64().or(json["parameters"]["retry_after"].as_f64());
        let asked = asked.map(millis);
        let asked = asked.max(header("retry-after").and_then(|value| retry_after(value, now)));
        DeliveryOutcome::Later { why: why(""), after: asked.unwrap_or(least) }
    };
    let check_url = " (hint: check `url`)";
    let says = |word: &str| text.to_lowercase().contains(word);
    match (service, status) {
        (Service::WeCom, 200..300) => match json["errcode"].as_i64() {
            Some(0) => DeliveryOutcome::DELIVERED,
            Some(45009) => later(MINUTE),
            Some(40058) => DeliveryOutcome::Rejected(why("")),
            Some(93000) | None => DeliveryOutcome::Refused(why(check_url)),
            Some(_) => later(0),
        },
        // Another program at that address may well answer 200.
        (Service::OpenClaw | Service::Telegram, 200..300) if json["ok"] != true => {
            DeliveryOutcome::Refused(why(check_url))
        }
        (Service::Slack, 200..300) if text.trim() != "ok" => {
            DeliveryOutcome::Refused(why(check_url))
        }
        (Service::Ntfy, 200..300) if json["event"] != "message" => {
            DeliveryOutcome::Refused(why(check_url))
        }
        (Service::PagerDuty, 200..300) if json["status"] != "success" => {
            DeliveryOutcome::Refused(why(check_url))
        }
        (Service::Telegram, 200..300) => {
            DeliveryOutcome::Delivered { pause: TELEGRAM_PAUSE, id: None }
        }
        (_, 200..300) => {
            let is_spent = header("x-ratelimit-remaining") == Some("0");
            let reset = header("x-ratelimit-reset-after").filter(|_| is_spent);
            DeliveryOutcome::Delivered {
                pause: reset.and_then(|seconds| seconds.parse().ok()).map_or(0, millis),
                id: None,
            }
        }
        (_, 300..400) => DeliveryOutcome::Refused(format!(
            "it answered {status}, and Picket follows no redirect (hint: set `url` to the final address)"
        )),
        // Neither of these two says how long to wait.
        (Service::Ntfy, 429) if json["code"] == NTFY_DAILY_LIMIT => later(15 * MINUTE),
        (Service::Ntfy | Service::PagerDuty, 429) => later(MINUTE / 2),
        (_, 408 | 425 | 429 | 500..) => later(0),
        (_, 409) => DeliveryOutcome::Busy(why("")),
        (Service::OpenClaw, 400) if says("sessionkey") => DeliveryOutcome::Rejected(why(
            " (hint: set the gateway's hooks.allowRequestSessionKey and hooks.allowedSessionKeyPrefixes, or turn off `forward_session_key`)",
        )),
        (Service::Discord, 400) if json["code"] == DISCORD_NEEDS_THREAD => {
            DeliveryOutcome::Refused(why(
                " (hint: this webhook is a forum's; make a post there, and add `?thread_id=` and the post's id to `url`)",
            ))
        }
        (Service::Discord, 400 | 404) if json["code"] == DISCORD_UNKNOWN_CHANNEL => {
            DeliveryOutcome::Refused(why(" (hint: check the `thread_id` in `url`)"))
        }
        (Service::Ntfy, 400) if NTFY_BAD_TOPIC.iter().any(|code| json["code"] == *code) => {
            DeliveryOutcome::Refused(why(" (hint: choose another topic in `url`)"))
        }
        (Service::PagerDuty, 400) if says("routing key") || says("routing_key") => {
            DeliveryOutcome::Refused(why(
                " (hint: set `token` to the key of an Events API v2 integration)",
            ))
        }
        (Service::Telegram, 400) if json["parameters"]["migrate_to_chat_id"].is_i64() => {
            let id = &json["parameters"]["migrate_to_chat_id"];
            DeliveryOutcome::Refused(why(&format!(
                " (hint: the group has a new id; set `to` to {id})"
            )))
        }
        (Service::Telegram, 400 | 403)
            if status == 403 || TELEGRAM_CHAT_WORDS.into_iter().any(says) =>
        {
            DeliveryOutcome::Refused(why(
                " (hint: check `to` and `thread_id`; add the bot to the group, or send it /start)",
            ))
        }
        (_, 400 | 413 | 422) => DeliveryOutcome::Rejected(why("")),
        (Service::Discord, 404) => {
            DeliveryOutcome::Gone(why(" (hint: make a new webhook, and set `url`)"))
        }
        (Service::OpenClaw, 404) => {
            DeliveryOutcome::Refused(why(" (hint: check `url`, and the gateway's hooks.enabled)"))
        }
        (Service::OpenClaw | Service::Webhook | Service::Ntfy, 401 | 403)
        | (Service::Telegram, 401 | 404) => DeliveryOutcome::Refused(why(" (hint: check `token`)")),
        _ => DeliveryOutcome::Refused(why(check_url)),
    }
}

/// The header holds seconds, or a date.
fn retry_after(header: &str, now: Millis) -> Option<Millis> {
    header.trim().parse().ok().map(millis).or_else(|| {
        let date = jiff::fmt::rfc2822::parse(header).ok()?;
        Some(Millis::try_from(date.timestamp().as_millisecond()).ok()?.saturating_sub(now))
    })
}

fn millis(seconds: f64) -> Millis {
    (seconds * 1000.0).ceil() as Millis
}
