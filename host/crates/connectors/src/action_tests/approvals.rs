use picket_core::ledger::Ledger;
use picket_core::redact::Level;

use super::*;

const RESTART: &str = "resource.restart resource=shop";

#[test]
fn who_must_ask() {
    let granted = || pack(Some("/packs/granted.toml"));
    let cases = [
        (Origin::Operator, RESTART, None),
        (pack(None), RESTART, None),
        (granted(), "bounce unit=web", None),
        (Origin::Agent, "status.players", None),
        (pack(Some("/packs/stranger.toml")), RESTART, Some("has no grant")),
        (granted(), "status.players", Some("has no grant")),
        (Origin::Agent, RESTART, Some("has no grant")),
        (Origin::Model, "status.players", Some("has no grant")),
        (Origin::Operator, "resource.restart resource=OxMySQL", Some("protected")),
        (Origin::Operator, "server.stop", Some("RISKY")),
        (granted(), "server.stop", Some("RISKY")),
        (granted(), "wipe what=cache count=1", Some("RISKY")),
        (Origin::Agent, "rcon.raw command=status", Some("RISKY")),
    ];
    for (origin, words, asks) in cases {
        let mut bench = Bench::new("");
        let id = bench.ask(origin.clone(), words);
        assert_eq!(bench.sent.len(), usize::from(asks.is_none()), "{origin} {words}");
        let Some(why) = asks else { continue };
        bench.assert_is(id, State::Pending, why);

        let mut alone = Bench::new("approvals = false");
        let id = alone.ask(origin, words);
        alone.assert_is(id, State::Refused, "approvals are off");
    }
    let mut bench = Bench::new("ask_for_everything = true");
    let id = bench.ask(Origin::Operator, "status.players");
    bench.assert_is(id, State::Pending, "ask_for_everything");
}

#[test]
fn the_operators_list_of_protected_resources_replaces_the_default_one_or_adds_to_it() {
    for (safety, sent) in [
        ("", &["ensure shop"][..]),
        ("protected_resources = ['Shop']", &["ensure oxmysql"]),
        ("also_protect = ['Shop']", &[]),
    ] {
        let mut bench = Bench::new(safety);
        bench.ask(Origin::Operator, RESTART);
        bench.ask(Origin::Operator, "resource.restart resource=oxmysql");
        assert_eq!(bench.sent, sent, "{safety}");
    }
}

#[test]
fn what_is_not_understood_is_refused_and_recorded() {
    let mut bench = Bench::new("");
    for (words, why) in [
        ("resource.restrat resource=a", "did you mean `resource.restart`"),
        ("resource.restart", "`resource` is missing"),
        ("resource.restart resource=[maps]", "`resource` is not valid"),
        ("resource.restart resource=a class=safe", "no argument `class`"),
        ("db.query query=other", "must name one of"),
        ("server.start", "add a [target.txadmin]"),
    ] {
        let id = bench.ask(Origin::Operator, words);
        bench.assert_is(id, State::Refused, why);
        assert_eq!(bench.events(Some(id)), ["refused"]);
    }
    let id =
        bench.submit(Request { target: "rq".into(), ..bench.request(Origin::Operator, RESTART) });
    bench.assert_is(id, State::Refused, "no target `rq`");
    assert!(bench.sent.is_empty());
}

#[test]
fn an_approval_is_used_once_and_blocks_nothing_while_it_waits() {
    let mut bench = Bench::new("");
    let id = bench.ask(Origin::Operator, "resource.stop resource=shop");
    bench.ask(pack(None), RESTART);
    bench.crash();
    assert!(bench.approve(id));
    assert!(!bench.approve(id) && !bench.decide(id, false) && !bench.approve(99));
    assert_eq!(bench.sent, ["ensure shop", "stop shop"]);
    assert_eq!(
        bench.events(Some(id)),
        ["pending", "approved", "intent", "verifying", "unverified"]
    );
}

#[test]
fn an_approval_expires_also_when_the_clock_is_set_back() {
    for later in [|now| now + 10 * MINUTE, |now| now - 5 * MINUTE] {
        let mut bench = Bench::new("");
        let id = bench.ask(Origin::Operator, "server.stop");
        bench.now = later(bench.now);
        assert!(!bench.approve(id) && bench.sent.is_empty());
        bench.assert_is(id, State::Refused, "in time");
    }
}

#[test]
fn an_approval_holds_only_for_what_was_shown() {
    for (from, to) in [
        ("\"wipe\", \"{what}\"", "\"wipe\", \"-r\", \"{what}\""),
        ("user = \"fx\"", "user = \"root\""),
    ] {
        let mut bench = Bench::new("");
        let id = bench.ask(Origin::Operator, "wipe what=cache count=1");
        bench.executor.config = Arc::new(parse(&CONFIG.replace(from, to)).unwrap());
        assert!(bench.approve(id) && bench.sent.is_empty());
        bench.assert_is(id, State::Refused, "the config has changed");
    }
}

#[test]
fn a_kick_never_hits_whoever_has_the_id_now() {
    let player = |name: &str| Observation {
        player_online: Some(true),
        player_name: Some(name.into()),
        ..Observation::default()
    };
    let mut bench = Bench::new("");
    bench.seen = player("Ada");
    let ids = ["reason=a", "reason=b", "reason=c"]
        .map(|reason| bench.ask(Origin::Operator, &format!("player.kick player=7 {reason}")));
    bench.approve(ids[0]);
    bench.seen = player("Bo");
    bench.approve(ids[1]);
    bench.assert_is(ids[1], State::Refused, "another player's");
    bench.seen = Observation::default();
    bench.now += 1;
    bench.approve(ids[2]);
    bench.assert_is(ids[2], State::Refused, "could not check who has that id");
    let stale = bench.ask(Origin::Operator, "player.kick player=7");
    bench.now += 1;
    bench.handle(Event::ServerStarting("rp".into()));
    assert_ne!(bench.ask(Origin::Operator, "player.kick player=7"), stale);
    bench.approve(stale);
    bench.assert_is(stale, State::Refused, "has restarted");
    assert_eq!(bench.sent, ["clientkick 7 \"a\""]);
}

#[test]
fn a_restart_that_something_else_has_made_needless_is_skipped() {
    let mut bench = Bench::new("");
    bench.seen.resource_running = Some(false);
    let resource = bench.ask(Origin::Agent, RESTART);
    let server = bench.ask(Origin::Agent, "server.restart");
    bench.seen.resource_running = Some(true);
    bench.now += 1;
    bench.handle(Event::ServerStarting("rp".into()));
    assert!(bench.approve(resource) && bench.approve(server) && bench.sent.is_empty());
}

#[test]
fn repeats_fold_and_a_denial_holds_for_a_while() {
    let mut bench = Bench::new("");
    let id = bench.ask(Origin::Agent, RESTART);
    assert_eq!(bench.ask(Origin::Agent, RESTART), id);
    bench.decide(id, false);
    assert_eq!((bench.ask(Origin::Agent, RESTART), bench.action(id).repeats), (id, 2));
    bench.wait(10 * MINUTE);
    assert_ne!(bench.ask(Origin::Agent, RESTART), id);
}

#[test]
fn a_flood_is_bounded_and_crowds_nobody_out() {
    let mut bench = Bench::new("");
    for n in 0..300 {
        bench.ask(pack(Some("/packs/stranger.toml")), &format!("resource.restart resource=r{n}"));
        bench.ask(Origin::Agent, &format!("nonsense{n}"));
    }
    assert_eq!(bench.executor.store.pending().unwrap().len(), 20);
    assert_eq!(bench.events(None).len(), 20 + 1 + 100 + 1);
    bench.ask(pack(None), RESTART);
    assert_eq!(bench.sent, ["ensure shop"]);
}

#[test]
fn secrets_are_shown_for_approval_but_never_kept() {
    let mut bench = Bench::new("");
    let mut request = bench.request(Origin::Operator, "rcon.raw");
    request.arguments.insert("command".into(), "set api_token abc123; say hunter2".into());
    request.evidence.push("mysql://fx:swordfish@db".into());
    let id = bench.submit(request);
    assert_eq!(bench.action(id).unredacted.unwrap().command, "set api_token abc123; say [secret]");
    bench.outcome = Outcome::Done { output: "rcon_password \"hunter2\"".into() };
    bench.approve(id);
    assert_eq!(bench.sent, ["set api_token abc123; say hunter2"]);
    let kept = format!("{:?}", bench.action(id));
    assert!(
        !["abc123", "hunter2", "swordfish"].iter().any(|secret| kept.contains(secret)),
        "{kept}"
    );
}

#[test]
fn with_no_audit_there_is_no_action() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let mut bench = Bench::new("");
    bench.executor.store = Store::open(&path).unwrap();
    let full = "CREATE TRIGGER full BEFORE INSERT ON audit WHEN new.event = 'intent'
                BEGIN SELECT raise(ABORT, 'disk full'); END";
    rusqlite::Connection::open(&path).unwrap().execute_batch(full).unwrap();
    let id = bench.ask(Origin::Operator, "server.stop");
    assert!(bench.executor.decide(ApprovalAnswer::of_operator(id, true), bench.now).is_err());
    assert_eq!(bench.events(None), ["pending"]);
}

#[test]
fn a_secret_that_is_part_of_a_name_breaks_nothing() {
    let mut bench = Bench::new("");
    let config = CONFIG
        .replace("hunter2", "ounce")
        .replace("{unit}", "{token}")
        .replace("unit = ", "token = ");
    bench.executor.config = Arc::new(parse(&config).unwrap());
    let id = bench.ask(Origin::Operator, "bounce token=name");
    assert_eq!(
        (
            bench.action(id).state,
            bench.executor.config.redactor.redact("name", Level::ConfiguredOrCut)
        ),
        (State::Done, "name".into())
    );
}

#[test]
fn routine_actions_and_changes_are_pruned_by_age_alike() {
    let mut bench = Bench::new("");
    let read = bench.ask(Origin::Operator, "status.players");
    let change = bench.ask(Origin::Operator, RESTART);
    let waiting = bench.ask(Origin::Operator, "server.stop");
    let retention = bench.executor.config.retention;
    for (later, kept) in [(retention.audit, [true; 3]), (retention.audit + 1, [false, false, true])]
    {
        bench.executor.store.prune(bench.now + later, retention).unwrap();
        assert_eq!(
            [read, change, waiting].map(|id| bench.executor.store.action(id).unwrap().is_some()),
            kept
        );
    }
    assert_eq!(bench.events(None), ["pending"]);
}

#[test]
fn a_sweep_leaves_the_targets_actions_and_proposals_to_the_daemon() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let mut bench = Bench::new("");
    bench.executor.store = Store::open(&path).unwrap();
    let asked = ["bounce unit=a", "bounce unit=a", "server.stop"];
    let ids = asked.map(|words| bench.submit(bench.request(Origin::Operator, words)));
    let proposal = r#"{"target": "rp", "kind": "resource.restart", "arguments": {"resource": "a"},
        "origin": {"pack": {"name": "p", "rule": "r"}}, "time": 0, "reason": "", "ask_first": false,
        "written": "unknown", "evidence": []}"#;
    let database = rusqlite::Connection::open(&path).unwrap();
    database.execute("INSERT INTO proposals VALUES (NULL, ?, 0)", [proposal]).unwrap();
    let before = bench.events(None);

    bench.executor.config = Arc::new(parse("state_dir = '/state'").unwrap());
    bench.executor.only_jobs = true;
    bench.crash();
    bench.wait(24 * 60 * MINUTE);
    assert_eq!(
        ids.map(|id| bench.action(id).state),
        [State::Running, State::Queued, State::Pending]
    );
    assert_eq!(bench.events(None), before);
    assert_eq!(
        bench.executor.store.transaction(|ledger| ledger.take_proposals()).unwrap().len(),
        1
    );
}

#[test]
fn writing_back_what_was_masked_comes_with_a_caution() {
    let mut bench = Bench::new("");
    let mut caution = |words: &str| {
        let id = bench.ask(Origin::Agent, words);
        bench.action(id).caution.unwrap_or_default()
    };
    assert!(
        caution("file.write path=/a content=key_[secret]_[ip]")
            .contains("`[secret]`, `[ip]` as plain")
    );
    assert!(caution("file.write path=/a content=start…[cut]").contains("destroys"));
    assert!(caution("db.write sql=UPDATE_a_SET_b='[email]'").contains("destroys"));
    assert!(!caution("file.write path=/a content=hunter2").contains("destroys"));
}
