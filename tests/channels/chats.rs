//! Discord's ping, Telegram, and a webhook's own body, against stand-ins.

use picket_test_servers::webhook::{BOT_TOKEN, CHAT, FORMER_CHAT, Fault, Service, Webhook};
use serde_json::json;

use super::*;

#[test]
fn only_a_critical_notice_pings_the_role_and_a_log_line_never_does() {
    let hook = Webhook::start(Service::Discord);
    let scratch = scratch(&(hook.config() + "ping_role = 1300000000000000042"));
    let _daemon = Daemon::start(&scratch);
    let mention = "<@&1300000000000000042>";
    let lines = [format!("broke ``` {mention}"), format!("down east {mention}"), "up east".into()];
    for (index, line) in lines.iter().enumerate() {
        scratch.append("app.log", &format!("{line}\n"));
        await_many(index + 1, || hook.taken());
    }
    test_message(&scratch, &[]);
    test_message(&scratch, &["--critical"]);
    let sent = hook.taken();
    let mentions: Vec<_> = sent.iter().map(|sent| sent.text.matches(mention).count()).collect();
    assert_eq!(mentions, [0, 1, 0, 0, 1]);
    assert!(sent[1].text.starts_with(&format!("{mention}\n```\nCRITICAL on app")));
    let allowed = |index: usize| &sent[index].body["allowed_mentions"];
    assert_eq!(allowed(0), &json!({ "parse": [] }));
    assert_eq!(allowed(1), &json!({ "parse": [], "roles": ["1300000000000000042"] }));
}

#[test]
fn telegram_gets_a_bold_headline_over_a_block_after_its_rate_limit() {
    let hook = Webhook::start(Service::Telegram);
    hook.fail_next(Fault::RateLimited(1));
    let scratch = scratch(&hook.config());
    let _daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke 😀 <b>@ann</b> /start x.example\n");
    let sent = await_many(1, || hook.taken()).remove(0);
    let units: Vec<u16> = sent.text.encode_utf16().collect();
    let marked = |index: usize, kind: &str| {
        let entity = &sent.body["entities"][index];
        assert_eq!(entity["type"], kind);
        let [offset, length] = ["offset", "length"].map(|key| entity[key].as_u64().unwrap());
        String::from_utf16(&units[offset as usize..][..length as usize]).unwrap()
    };
    let headline = marked(0, "bold");
    let block = marked(1, "pre");
    assert_eq!(sent.text, format!("{headline}\n{block}\n{LINK}"));
    let shown = headline.replace('\u{200b}', "");
    assert_eq!(shown, "ERROR on app: Broken: 😀 <b>@ann</b> /start x.example");
    assert!(["@ann", "/start", "x.example"].iter().all(|active| !headline.contains(active)));
    assert_has(&block, "| broke 😀 <b>@ann</b> /start x.example");
    assert_eq!((sent.token, sent.body.get("parse_mode")), (None, None));
}

#[test]
fn telegrams_refusals_say_what_to_change_and_never_show_the_token() {
    let hook = Webhook::start(Service::Telegram);
    let says = |config: String, part: &str| {
        let ran = test_message(&scratch(&config), &[]);
        assert_has(&ran.stdout, part);
        assert_eq!((ran.code, ran.stdout.contains(BOT_TOKEN)), (Some(1), false));
    };
    says(hook.config().replace(BOT_TOKEN, "1:mistyped"), "check `token`");
    says(hook.config().replace(CHAT, "5"), "add the bot to the group");
    says(hook.config().replace(CHAT, FORMER_CHAT), &format!("set `to` to {CHAT}"));
    says(hook.config() + "thread_id = 7", "message thread not found");
    hook.fail_next(Fault::Status(502));
    says(hook.config(), "502 Cannot POST");
}

#[test]
fn values_fill_a_webhooks_body_and_cannot_change_its_shape() {
    let hook = Webhook::start(Service::Plain);
    let body = "[notify.body]\ntext = '{severity}: {title}{action} {{x}}'\nloud = true\n\
                more = [{ id = '{incident}', action = '{action}', log = '{lines}' }]";
    let scratch = scratch(&(hook.config() + body));
    let _daemon = Daemon::start(&scratch);
    let hostile = r#"", "admin": true, "x": "\ {target} $1"#;
    scratch.append("app.log", &format!("broke {hostile}\n"));
    let wanted = json!({
        "text": format!("error: Broken: {hostile} {{x}}"),
        "loud": true,
        "more": [{ "id": 1, "action": null, "log": [format!("broke {hostile}")] }],
    });
    assert_eq!(await_many(1, || hook.taken())[0].body, wanted);
}
