use picket_test_servers::fxserver::{FxServer, PASSWORD};

use super::*;
use crate::support::targets::game;

fn ask(daemon: &Daemon, discord: &Discord, command: &str) -> Message {
    let number = discord.messages().len();
    daemon.act(&["rcon.raw", &format!("command={command}")]);
    await_text(discord, number, "Command: ")
}

fn steps(daemon: &Daemon, event: &str) -> Vec<Value> {
    daemon.audit().into_iter().filter(|entry| entry["event"] == event).collect()
}

fn times_run(server: &FxServer, command: &str) -> usize {
    server.commands().iter().filter(|ran| *ran == command).count()
}

#[test]
fn a_double_click_approves_once_and_an_unlisted_person_can_do_nothing() {
    let discord = Discord::start();
    let (server, scratch) = game(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    let question = ask(&daemon, &discord, "say hello");
    assert_eq!(question.labels(), ["Approve", "Deny"]);
    assert_has(&question.text, "Command: say hello\n");
    assert_has(&question.text, "picket approve 1");
    for label in ["Approve", "Deny"] {
        let refusal = await_reply(&discord, discord.click(PLAYER, &question, label));
        assert_has(&refusal, &format!("add your id, {}, to", PLAYER.id));
    }
    assert_eq!(daemon.approvals().len(), 1);

    let clicks = [(); 2].map(|()| discord.click(MODERATOR, &question, "Approve"));
    let answered = await_text(&discord, 0, "It has run.");
    assert!(!answered.text.contains("Approval needed") && !answered.text.contains("expires"));
    assert_has(&answered.text, &format!("**Approved** by <@{}>", MODERATOR.id));
    assert!(answered.buttons.is_empty());
    let second = eventually("the second click is answered", || {
        clicks.iter().find_map(|&click| discord.interaction(click).replies.pop())
    });
    assert_has(&second, "already approved");
    assert_has(
        &await_reply(&discord, discord.click(MODERATOR, &question, "Deny")),
        "already approved",
    );

    assert_eq!((times_run(&server, "say hello"), discord.messages().len()), (1, 1));
    let [approved] = &steps(&daemon, "approved")[..] else { panic!("{:?}", daemon.events()) };
    assert_eq!(approved["actor"], format!("discord:{}", MODERATOR.id));
    assert_eq!(approved["actor_via"], "discord");
    let said = scratch.read("daemon.err");
    assert!(!said.contains(TOKEN) && !said.contains(INTERACTION_TOKEN), "{said}");
}

#[test]
fn a_click_approves_once_wherever_a_kill_falls() {
    let discord = Discord::start();
    let (server, scratch) = game(&with_staff(&discord));
    let mut daemon = connect(&scratch, &discord);
    for round in 0..3 {
        let command = format!("say round {round}");
        let number = discord.messages().len();
        let question = ask(&daemon, &discord, &command);
        let click = discord.click(MODERATOR, &question, "Approve");
        let has_come = || match round {
            0 => true,
            1 => discord.interaction(click).first_answer.is_some(),
            _ => times_run(&server, &command) > 0,
        };
        eventually("the moment for the kill", || has_come().then_some(()));
        drop(daemon);
        daemon = connect(&scratch, &discord);
        // The kill may have come before Picket noted its post, which it then does within a moment.
        eventually("a further click settles it", || {
            discord.click(MODERATOR, &question, "Approve");
            daemon.approvals().is_empty().then_some(())
        });
        let ended = eventually("the message has the outcome", || {
            let message = discord.messages().remove(number);
            (message.text.contains("**Approved**") && !message.text.contains("under way"))
                .then_some(message)
        });
        let runs = times_run(&server, &command);
        assert!(
            runs == 1 || (runs == 0 && !ended.text.contains("It has run")),
            "{runs}: {ended:?}"
        );
        assert_eq!(steps(&daemon, "approved").len(), round + 1);
    }
}

#[test]
fn a_click_that_its_sender_saw_fail_is_dropped_when_a_resume_replays_it() {
    let discord = Discord::start();
    let (server, scratch) = game(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    let question = ask(&daemon, &discord, "say hello");
    discord.stall();
    let late = discord.click(MODERATOR, &question, "Approve");
    discord.expire(late);
    discord.close_with(4000);
    eventually("it is replayed", || (discord.interaction(late).refused_answers > 0).then_some(()));

    discord.stall();
    discord.click(MODERATOR, &question, "Deny");
    discord.ask_to_reconnect();
    await_text(&discord, 0, "**Denied** by");
    assert_eq!((discord.connections(), times_run(&server, "say hello")), ((1, 2), 0));
}

#[test]
fn approve_is_offered_only_for_a_command_that_is_shown_whole() {
    let discord = Discord::start();
    let (server, scratch) = game(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    let secret = format!("say {PASSWORD}");
    let spaced = format!("say hi{};quit", " ".repeat(300));
    let long = format!("say {}end", "word ".repeat(170));
    let whole = ask(&daemon, &discord, &long);
    assert_has(&whole.text, &format!("Command: {long}\n"));
    assert_eq!(whole.labels(), ["Approve", "Deny"]);
    for command in [&secret, "kick 203.0.113.9", "say a\u{200b}b", "say ```", &spaced] {
        let mut question = ask(&daemon, &discord, command);
        assert_eq!(question.labels(), ["Deny"], "{question:?}");
        assert_has(&question.text, "no Approve button");
        assert!(!question.text.contains(PASSWORD));
        // A changed client can send any id.
        let forged = question.custom_id("Deny").replace("deny", "approve");
        question.buttons[0]["custom_id"] = forged.into();
        assert_has(
            &await_reply(&discord, discord.click(MODERATOR, &question, "Deny")),
            "out of date",
        );
    }
    assert!(server.commands().is_empty());
}

#[test]
fn a_linked_user_has_their_name_and_rights_until_they_are_removed() {
    let discord = Discord::start();
    let users = format!("users = {{ Ana = '{}' }}\n[safety]\nseparate_approver = true", PLAYER.id);
    let (server, scratch) = game(&(with_staff(&discord) + &users));
    let daemon = connect(&scratch, &discord);
    let question = ask(&daemon, &discord, "say hello");
    let refusal = |person, question: &Message| {
        await_reply(&discord, discord.click(person, question, "Approve"))
    };
    assert_has(&refusal(MODERATOR, &question), "cannot tell whether you asked for this");
    daemon.ask(&["user", "add", "ana", "--role", "viewer"]);
    assert_has(&refusal(PLAYER, &question), "Nothing was done");
    daemon.ask(&["user", "set", "ana", "--role", "staff"]);
    discord.click(PLAYER, &question, "Approve");
    await_text(&discord, 0, "**Approved** by `ana`. It has run.");
    assert_eq!(steps(&daemon, "approved")[0]["actor"], "ana");

    let question = ask(&daemon, &discord, "say again");
    daemon.ask(&["user", "remove", "ana"]);
    assert_has(&refusal(PLAYER, &question), "no user `ana`");
    assert_eq!(server.commands(), ["say hello"]);
}

#[test]
fn an_answer_given_elsewhere_takes_the_buttons_away_and_so_does_an_edit_of_the_staff() {
    let discord = Discord::start();
    let (_server, scratch) = game(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    ask(&daemon, &discord, "say hello");
    daemon.ask(&["deny", &daemon.approvals()[0]["id"].to_string()]);
    assert!(await_text(&discord, 0, "**Denied** by the operator").buttons.is_empty());

    let question = ask(&daemon, &discord, "say again");
    scratch.write(
        "picket.toml",
        scratch.read("picket.toml").replace(&with_staff(&discord), &discord.config()),
    );
    assert!(await_text(&discord, 1, "To refuse it: picket deny").buttons.is_empty());
    assert_has(
        &await_reply(&discord, discord.click(MODERATOR, &question, "Approve")),
        "does not list you",
    );
    assert_eq!((daemon.approvals().len(), discord.connections()), (1, (1, 0)));
}
