//! `picket report`, from the log to the Markdown.

use picket_test_servers::fxserver::PASSWORD;

use crate::support::targets::{START_FAILED, game};
use crate::support::{Daemon, Scratch, assert_has};

fn id_of(daemon: &Daemon, rule: &str) -> String {
    daemon.await_count(rule, 1);
    daemon.alerts().iter().find(|incident| incident["rule"] == rule).unwrap()["id"].to_string()
}

#[test]
fn a_report_tells_the_story_and_leaks_nothing() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    let before = format!("ann@example.com at 203.0.113.9 typed {PASSWORD} in /home/ann/fx/a.cfg\n");
    scratch.append("fx.log", &[&before, "a\nb\nc\nd\ne\n", START_FAILED].concat());
    let id = id_of(&daemon, "resource-start-failed");
    daemon.await_event("verified");
    daemon.act(&["resource.restart", "resource=unrelated"]);

    let mut as_operator = scratch.command(&["report", &id]);
    as_operator.env("PICKET_CONFIG", "picket.toml");
    as_operator.env("PICKET_TOKEN_FILE", scratch.path("state/token"));
    as_operator.env("PICKET_ADDRESS", scratch.read("state/address"));
    for ran in [daemon.ask(&["report", &id]), as_operator.output().unwrap().into()] {
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
        for part in [
            "fivem/resource-start-failed",
            "1 time, from 20",
            "Source:   fx.log",
            "### Cause",
            "### Advice",
            "Couldn't start resource shop.",
            "### Lines before it\n\n```text\n[email] at [ip] typed [secret] in ~/fx/a.cfg\na\n",
            "verified    ensure shop",
            concat!("Picket ", env!("CARGO_PKG_VERSION")),
        ] {
            assert_has(&ran.stdout, part);
        }
        let folder = scratch.path("");
        let address = server.address().to_string();
        for private in [PASSWORD, folder.to_str().unwrap(), &address, "unrelated"] {
            assert!(!ran.stdout.contains(private), "{private} in:\n{}", ran.stdout);
        }
    }
}

#[test]
fn log_text_stays_in_its_fence_and_pings_nobody() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    scratch.append("app.log", "```\n# PLANTED\nPLANTED job failed ````` @everyone <@123> @here\n");
    daemon.await_lines(3);
    let id = crate::support::eventually("an incident", || daemon.alerts().pop())["id"].to_string();
    let report = daemon.ask(&["report", &id]).stdout;
    assert_has(&report, "# PLANTED");
    assert_has(&report, "No action is on record.");
    assert!(report.split("```").step_by(2).all(|prose| !prose.contains("PLANTED")), "{report}");
    assert!(
        ["@everyone", "@here", "<@"].iter().all(|mention| !report.contains(mention)),
        "{report}"
    );

    let missing = daemon.ask(&["report", "99"]);
    assert_eq!((missing.code, missing.stdout.as_str()), (Some(2), ""));
}
