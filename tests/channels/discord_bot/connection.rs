use picket_test_servers::discord::{APPLICATION, CHANNEL, FORUM};

use super::*;

#[test]
fn an_ended_session_is_begun_again_but_a_refusal_is_final() {
    let discord = Discord::start();
    let scratch = scratch(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    discord.end_session();
    eventually("it identifies again", || (discord.connections() == (2, 0)).then_some(()));
    await_reply(&discord, discord.command(MODERATOR, "status"));
    discord.close_with(4004);
    daemon.await_status("buttons and /status do not work: Discord refused the bot, with code 4004");
    // A notice waits for longer than another try would.
    scratch.append("app.log", "broke it\n");
    await_text(&discord, 0, "Broken: it");
    assert_eq!(discord.connections(), (2, 0));
}

#[test]
fn the_days_last_identifies_are_kept_and_notices_still_go_out() {
    let discord = Discord::start();
    discord.set_identifies(900);
    let scratch = scratch(&with_staff(&discord));
    let daemon = Daemon::start(&scratch);
    daemon.await_status("only 100 of its daily connections left");
    scratch.append("app.log", "down east\n");
    await_text(&discord, 0, "is down");
    assert_eq!(discord.connections(), (900, 0));
}

#[test]
fn a_wrong_token_is_not_tried_again_until_it_is_mended() {
    let discord = Discord::start();
    let scratch = scratch(&with_staff(&discord).replace(TOKEN, "a.mistyped.token"));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "down east\nbroke it\n");
    assert_has(&await_error(&daemon, "gone"), "the Bot page");
    daemon.await_status("Discord refused the token");
    // A notice waits for longer than another try would.
    scratch.append("app.log", "broke more\n");
    eventually("it waits", || (daemon.status()["channels"][0]["waiting"] == 3).then_some(()));
    assert_eq!(discord.bad_tokens(), 2);

    configure(&scratch, &with_staff(&discord));
    await_many(3, || discord.messages());
    eventually("the error goes", || daemon.status()["errors"].as_array()?.is_empty().then_some(()));
    eventually("it connects", || (discord.connections() == (1, 0)).then_some(()));
}

#[test]
fn doctor_names_each_mistake_of_the_setup_and_posts_nothing() {
    let discord = Discord::start();
    let doctor =
        |channel: &str| scratch(channel).run(&["doctor", "--config", "picket.toml"]).stdout;
    assert_has(&doctor(&with_staff(&discord)), "bot can see its channel");
    assert_has(&doctor(&discord.config()), "lists nobody");
    assert_has(&doctor(&discord.config().replace(TOKEN, "a.mistyped.token")), "the Bot page");
    let invitation = format!("oauth2/authorize?client_id={APPLICATION}&scope=bot");
    assert_has(&doctor(&discord.config().replace(CHANNEL, "5")), &invitation);
    assert_has(&doctor(&discord.config().replace(CHANNEL, FORUM)), "a category or a forum");
    discord.set_interactions_endpoint("https://bot.example/interactions");
    assert_has(&doctor(&with_staff(&discord)), "empty the Interactions Endpoint URL");
    assert!(discord.messages().is_empty());

    assert_eq!(test_message(&scratch(&discord.config()), &[]).code, Some(0));
    assert_eq!((discord.messages().len(), discord.connections()), (1, (0, 0)));
}
