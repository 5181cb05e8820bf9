use picket_config::{BodyTemplate, Service};
use picket_connectors::http::HttpResponse;
use picket_core::notice::Owner;
use picket_core::redact::Redactor;
use proptest::prelude::*;
use reqwest::StatusCode;

use super::*;
use crate::notify::{body, layout, message};

const PIECES: [&str; 18] = [
    "@everyone",
    "@",
    "here",
    "<@1>",
    "<!channel>",
    "<",
    "`",
    "```",
    "&",
    "\n",
    "\r",
    "\x1b",
    "汉字",
    "😀",
    "https://x.example",
    "www.",
    "**",
    " word ",
];

fn hostile(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 0..most)
        .prop_map(|pieces| pieces.concat())
}

fn written(notice: &Notice) -> OutboxMessage {
    message::write(notice, Cause::Other, 0, &Redactor::default()).unwrap()
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(24))]

    #[test]
    fn any_text_fits_pings_nobody_and_stays_in_its_block(
        title in hostile(200),
        details in prop::collection::vec(hostile(400), 0..4),
        lines in prop::collection::vec(hostile(60), 0..30),
    ) {
        let mut message = written(&Notice { details, lines, ..notice(&title, &title) });
        message.folded = 7;
        message.folded_titles = vec![message.notice.title.clone(); 3];
        for service in [Service::Discord, Service::Slack, Service::WeCom, Service::OpenClaw] {
            let text = layout::text(service, &message);
            match service {
                Service::Discord => prop_assert!(text.encode_utf16().count() <= 2000),
                Service::Slack => prop_assert!(text.chars().count() <= 4000 && !text.contains('<')),
                Service::WeCom => prop_assert!(text.len() <= 2048 && !text.contains("://")),
                _ => prop_assert!(text.len() <= 16 << 10),
            }
            let inside = match service {
                Service::WeCom => &text,
                _ => text.strip_prefix("```\n").unwrap().strip_suffix("\n```").unwrap(),
            };
            for active in ["``", "@everyone", "@here", "<@", "<!", "\r", "\x1b"] {
                prop_assert!(!inside.contains(active), "{active:?} in {inside}");
            }
            prop_assert!(inside.starts_with("ERROR on ") && inside.contains("7 more notices"));
        }

        message.notice.severity = Severity::Critical;
        message.link = Some("https://ops.example/#/incidents/1".into());
        let sent = |kind, keys| {
            let channel = format!("kind = '{kind}'\nurl = 'http://hook.invalid/topic'\n{keys}");
            let config = Config::parse(&format!("state_dir = 's'\n[[notify]]\n{channel}")).unwrap();
            body::of(&config.channels[0], &message)
        };
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let pinging = text(&sent("discord", "ping_role = '18446744073709551615'")["content"]);
        prop_assert!(pinging.encode_utf16().count() <= 2000 && pinging.matches("<@").count() == 1);
        let telegram = text(&sent("telegram", "token = 'abcd'\nto = 1")["text"]);
        prop_assert!(telegram.encode_utf16().count() <= 4096);
        let summary = text(&sent("pagerduty", "token = 'abcd'")["payload"]["summary"]);
        prop_assert!(summary.chars().count() <= 1024);
        prop_assert!(sent("ntfy", "").to_string().len() <= 4000);
        let own = sent("webhook", "body = { block = '{markdown}', bare = '{text}' }");
        let block = text(&own["block"]);
        let bare = text(&own["bare"]);
        prop_assert!(block.len() <= 4000 && block.matches("``").count() == 2);
        let broken = bare.matches("@\u{200b}").count();
        prop_assert!(bare.len() <= 4000 && bare.matches('@').count() == broken);
        for active in ["@here", "@everyone", "<@", "<!", "https://x"] {
            prop_assert!(!block.contains(active) && !bare.contains(active), "{active}");
        }
    }
}

#[test]
fn a_long_notice_keeps_each_paragraph_and_both_ends_of_its_lines() {
    let details = vec!["x".repeat(5000), "the reason".into()];
    let lines = (0..90).map(|n| format!("frame {n} of the trace")).collect();
    let text =
        layout::text(Service::Discord, &written(&Notice { details, lines, ..notice("", "") }));
    for part in ["x…[cut]", "the reason", "| frame 0 ", "lines left out", "| frame 89 "] {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn a_body_can_name_every_key_of_the_plain_webhook_and_each_name_has_a_value() {
    let message = written(&notice("rp", "it broke"));
    let sent = |keys: &str| body::of(&config("webhook", keys).channels[0], &message);
    let keys = BodyTemplate::NAMES.map(|name| format!("{name} = '{{{name}}}'")).join("\n");
    let filled = sent(&format!("[notify.body]\n{keys}"));
    let mut wanted = sent("");
    wanted["headline"] = "ERROR on rp: it broke".into();
    wanted["text"] = "ERROR on rp: it broke".into();
    wanted["markdown"] = "```\nERROR on rp: it broke\n```".into();
    assert_eq!(filled, wanted);
}

#[test]
fn code_in_a_block_can_be_pasted_and_bare_text_has_no_mention_or_link() {
    let code = "shared_script '@es_extended/imports.lua' exports['a']:b() [a](b.example)";
    let message = written(&Notice { details: vec![code.into()], ..notice("rp", "") });
    let sent = |kind, keys| body::of(&config(kind, keys).channels[0], &message);
    let own = sent("webhook", "body = { block = '{markdown}', bare = '{text} {details}' }");
    for block in [&own["block"], &sent("telegram", "token = 'abcd'\nto = 1")["text"]] {
        assert!(block.as_str().unwrap().contains(code), "{block}");
    }
    let bare = own["bare"].as_str().unwrap();
    assert!(bare.contains("['a']:b()") && !bare.contains("@es") && !bare.contains("]("), "{bare}");
}

#[test]
fn a_session_key_goes_only_where_it_is_wanted() {
    let owner = Some(Owner { agent: true, session_key: Some("mine".into()), channels: Vec::new() });
    let message = written(&Notice { owner, ..notice("watch/dev", "") });
    let sent = |kind, keys| {
        body::of(&config(kind, &format!("token = 'abcd'\n{keys}")).channels[0], &message)
    };
    assert_eq!(sent("openclaw", "forward_session_key = true")["sessionKey"], "mine");
    for kind in ["openclaw", "webhook"] {
        assert!(!sent(kind, "").to_string().contains("mine"));
    }
}

#[test]
fn an_answer_is_read_by_its_body_and_headers_too() {
    let later = |after| DeliveryOutcome::Later { why: String::new(), after };
    let refused = DeliveryOutcome::Refused(String::new());
    let rejected = DeliveryOutcome::Rejected(String::new());
    let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset-after", "1.5")];
    for (service, status, headers, body, wanted) in [
        (Service::WeCom, 200, &[][..], r#"{"errcode":45009}"#, later(60_000)),
        (Service::WeCom, 200, &[], r#"{"errcode":93000}"#, refused.clone()),
        (Service::WeCom, 200, &[], r#"{"errcode":40058}"#, rejected),
        (Service::OpenClaw, 200, &[], "<html>", refused.clone()),
        (Service::Slack, 410, &[], "channel_is_archived", refused),
        (Service::Slack, 429, &[("retry-after", "7")], "", later(7000)),
        (
            Service::Webhook,
            503,
            &[("retry-after", "Thu, 01 Jan 1970 00:01:00 GMT")],
            "",
            later(59_000),
        ),
        (Service::Telegram, 429, &[], r#"{"parameters":{"retry_after":9}}"#, later(9000)),
        (Service::Ntfy, 429, &[], r#"{"code":42908}"#, later(900_000)),
        (Service::PagerDuty, 429, &[], "", later(30_000)),
        (Service::Discord, 429, &[], r#"{"retry_after":0.25}"#, later(250)),
        (Service::Discord, 200, &spent, "{}", DeliveryOutcome::Delivered { pause: 1500, id: None }),
    ] {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let status = StatusCode::from_u16(status).unwrap();
        let answer = HttpResponse { status, headers: headers.collect(), body: body.into() };
        let mut outcome = crate::notify::outcome::of(service, &answer, 1000, str::to_owned);
        if let DeliveryOutcome::Later { why, .. }
        | DeliveryOutcome::Refused(why)
        | DeliveryOutcome::Rejected(why) = &mut outcome
        {
            why.clear();
        }
        assert_eq!(outcome, wanted, "{body}");
    }
}
