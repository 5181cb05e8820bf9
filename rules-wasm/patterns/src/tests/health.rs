use picket_rule_sdk::testing::Harness;
use picket_rule_sdk::{Finding, Severity};

use super::{fields, hints};
use crate::PatternPack;

fn finding(kind: &str, pairs: &[(&str, &str)]) -> Finding {
    let health = include_str!("../../../builtin/packs/health.toml");
    let mut findings = Harness::<PatternPack>::new(Some(health)).signal(kind, fields(pairs));
    assert_eq!(findings.len(), 1);
    findings.remove(0)
}

#[test]
fn each_connector_has_its_name_and_its_causes() {
    let cases = [
        ("game", "the game port", "maintenance connector:ssh server stop"),
        ("rcon", "RCON", "maintenance connector:ssh server stop"),
        ("txadmin", "txAdmin", "maintenance connector:ssh server"),
        ("mariadb", "the database", "maintenance connector:ssh database"),
        ("ssh", "the machine over SSH", "maintenance server"),
        ("redis", "redis", "maintenance connector:ssh"),
    ];
    for (connector, name, causes) in cases {
        let finding = finding("connector-down", &[("connector", connector)]);
        assert_eq!(finding.summary, format!("Picket cannot reach {name}"));
        assert_eq!(finding.key, connector);
        let causes = causes.replace(' ', " caused-by=");
        let expected =
            format!("about=connector:{connector} caused-by={causes} until-recovered=true");
        assert_eq!(hints(&finding), expected);
    }
}

#[test]
fn the_database_is_down_only_if_it_fell_silent_and_the_way_to_it_is_open() {
    let down = |silent, lost, unreachable| {
        let pairs = [
            ("connector", "mariadb"),
            ("silent", silent),
            ("lost", lost),
            ("unreachable", unreachable),
        ];
        finding("connector-down", &pairs)
    };
    for finding in [down("true", "true", ""), down("true", "true", "game,rcon")] {
        assert_eq!(finding.severity, Severity::Critical);
        assert_eq!(finding.summary, "The database does not answer");
        assert_eq!(
            hints(&finding),
            "about=database caused-by=maintenance caused-by=connector:ssh wait=10000 until-recovered=true"
        );
    }
    for finding in [
        down("false", "true", ""),
        down("true", "false", ""),
        down("true", "true", "ssh"),
        down("true", "true", "game,ssh,rcon"),
    ] {
        assert_eq!(finding.severity, Severity::Error);
    }
}

#[test]
fn a_stop_that_overran_says_who_made_it_and_how_to_allow_it() {
    let cases = [
        ("stopping", "stopped by Ana", "The server is not back after 5 minutes (stopped by Ana)"),
        ("stopping", "", "The server is not back after 5 minutes"),
        ("starting", "", "The server has not finished starting after 5 minutes"),
    ];
    for (phase, note, summary) in cases {
        let pairs = [("phase", phase), ("note", note), ("length", "5 minutes")];
        let finding = finding("stop-overran", &pairs);
        assert_eq!(finding.summary, summary);
        assert_eq!(finding.severity, Severity::Critical);
        assert_eq!(hints(&finding), "about=server rank=5 until-recovered=true");
        assert!(finding.advice.unwrap().contains("`picket maintenance test 30m`"));
    }
}

#[test]
fn giving_up_lasts_only_where_a_proof_can_come() {
    let gave_up = |kind| finding("action-escalated", &[("kind", kind), ("subject", "shop")]);
    assert_eq!(hints(&gave_up("resource.restart")), "about=resource:shop until-recovered=true");
    assert_eq!(hints(&gave_up("flush-cache")), "about=resource:shop");
}
