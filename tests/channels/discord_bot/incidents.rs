use super::*;

#[test]
fn one_incident_is_one_message_from_its_ping_to_its_end() {
    let discord = Discord::start();
    let scratch = scratch(&format!("{}ping_role = '{STAFF_ROLE}'", with_staff(&discord)));
    let daemon = connect(&scratch, &discord);
    scratch.append("app.log", "down east ``` @everyone\n");
    let alarm = await_text(&discord, 0, "The link east is down");
    assert_eq!(alarm.pinged, [STAFF_ROLE]);
    assert_eq!(alarm.labels(), ["Acknowledge", "Silence 1 hour", "Silence 1 day"]);

    assert_has(
        &await_reply(&discord, discord.click(PLAYER, &alarm, "Silence 1 day")),
        "does not list you",
    );
    scratch.append("app.log", &"down east\n".repeat(4));
    daemon.await_count("down", 5);
    for _ in 0..2 {
        discord.click(MODERATOR, &alarm, "Acknowledge");
    }
    let taken = await_text(&discord, 0, &format!("**Acknowledged** by <@{}>", MODERATOR.id));
    assert_has(&taken.text, "5 times");
    assert_eq!((taken.buttons.len(), taken.labels().len()), (3, 2));
    assert_eq!(daemon.alerts()[0]["state"], "acknowledged");

    scratch.append("app.log", "up east\n");
    let over = await_text(&discord, 0, "**Over** since");
    assert_has(&over.text, "ALL CLEAR on app: The link east is up again");
    assert!(over.buttons.is_empty() && !over.text.contains("CRITICAL"));
    assert_has(
        &await_reply(&discord, discord.click(MODERATOR, &alarm, "Silence 1 day")),
        "out of date",
    );

    scratch.append("app.log", &format!("broke ``` <@&{STAFF_ROLE}> @everyone\n"));
    let error = await_text(&discord, 1, "Broken:");
    assert!(error.pinged.is_empty());
    discord.click(MODERATOR, &error, "Silence 1 hour");
    assert!(await_text(&discord, 1, "**Silenced** by").buttons.is_empty());
    assert_eq!(discord.messages().len(), 2);
}

#[test]
fn a_rate_limit_or_a_lost_answer_makes_no_second_message() {
    let discord = Discord::start();
    discord.fail_next(Fault::RateLimited(0.3));
    discord.fail_next(Fault::AnswerLost);
    let scratch = scratch(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    scratch.append("app.log", "down east\n");
    await_text(&discord, 0, "is down");
    eventually("it is delivered", || {
        (daemon.status()["channels"][0]["state"] == "ok").then_some(())
    });
    scratch.append("app.log", "up east\n");
    await_text(&discord, 0, "**Over** since");
    assert_eq!(discord.messages().len(), 1);
}

#[test]
fn the_all_clear_is_posted_when_its_alarm_cannot_be_edited() {
    let discord = Discord::start();
    let scratch = scratch(&with_staff(&discord));
    let daemon = connect(&scratch, &discord);
    let anothers_post = Fault::Refused(403, 50_005);
    let archived_thread = Fault::Refused(400, 50_083);
    for (link, fault) in [("a", Some(anothers_post)), ("b", Some(archived_thread)), ("c", None)] {
        let number = discord.messages().len();
        scratch.append("app.log", &format!("down {link}\n"));
        let alarm = await_text(&discord, number, &format!("{link} is down"));
        match fault {
            Some(fault) => discord.fail_next(fault),
            None => discord.delete(&alarm),
        }
        let number = discord.messages().len();
        scratch.append("app.log", &format!("up {link}\n"));
        await_text(&discord, number, &format!("ALL CLEAR on app: The link {link} is up again"));
    }
    assert_eq!(daemon.status()["channels"][0]["state"], "ok");
}

#[test]
fn status_answers_staff_in_private_and_only_for_the_channels_targets() {
    let discord = Discord::start();
    let other = "[[target]]\nname = 'secret'\n[[target.log]]\npath = 'other.log'";
    let scratch = scratch(&format!("{}targets = ['app']\n{other}", with_staff(&discord)));
    scratch.write("other.log", "");
    let daemon = connect(&scratch, &discord);
    scratch.append("other.log", "down west\n");
    scratch.append("app.log", "broke ``` @everyone 203.0.113.9\n");
    daemon.await_count("down", 1);
    daemon.await_count("broke", 1);
    let status = await_reply(&discord, discord.command(MODERATOR, "status"));
    assert_has(&status, "1 open incident:\n- ERROR on app: Broken:");
    assert_has(&status, "app: failing, reading 1 log");
    assert_eq!(status.matches("```").count(), 2, "{status}");
    assert!(
        ["secret", "west", "203.0.113.9"].iter().all(|hidden| !status.contains(hidden)),
        "{status}"
    );
    assert_has(&await_reply(&discord, discord.command(PLAYER, "status")), "does not list you");
}
