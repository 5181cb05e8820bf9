use futures_util::future::join_all;
use picket_test_servers::fxserver::{FxServer, Resource};
use proptest::prelude::*;

use super::*;
use crate::Grade;

fn game_at(port: u16) -> Game {
    let address = picket_config::Address { host: "127.0.0.1".into(), port };
    let game =
        Game::new(&config::Game { address, players_token: None, tunnel: false }, None).unwrap();
    Game { deadline: Duration::from_secs(30), ..game }
}

fn pair() -> (FxServer, Game) {
    let server = FxServer::start();
    let game = game_at(server.address().port());
    (server, game)
}

#[tokio::test]
async fn each_call_sees_the_resources_running_by_then() {
    let (server, game) = pair();
    server.set_resource("shop", Resource::Stopped);
    assert_eq!(game.resources().await.unwrap(), ["hardcap", "chat", "rconlog"]);
    server.set_resource("shop", Resource::Running);
    assert_eq!(game.resources().await.unwrap(), ["hardcap", "chat", "rconlog", "shop"]);
}

#[tokio::test]
async fn odd_names_are_made_printable() {
    let (server, game) = pair();
    server.add_player(3, b"\"A\xff\n\x1b[2J");
    let name = "\"A\u{fffd}\\n\\u{1b}[2J".into();
    let players = game.players().await.unwrap();
    assert_eq!(
        players,
        [Player { id: 3, name, ping: Some(30), licence: players[0].licence.clone() }]
    );

    let odd = br#"[{"id":1,"name":"a\ud800","ping":-1},{"id":2,"name":""}]"#;
    let pings: Vec<_> =
        documents::players_in(odd).unwrap().iter().map(|player| player.ping).collect();
    assert_eq!(pings, [None, None]);
}

#[tokio::test]
async fn neither_a_crowd_nor_a_loop_passes_the_rate_limit() {
    let (server, game) = pair();
    server.limit_rate(true);
    assert!(join_all((0..100).map(|_| game.resources())).await.iter().all(Result::is_ok));
    assert!(server.http_requests() <= 2);
    for _ in 0..12 {
        game.resources().await.unwrap();
    }
}

#[tokio::test]
async fn a_slow_or_closed_port_is_a_failure() {
    let (server, mut game) = pair();
    assert_eq!(game.checkup().await[1], Check::ok("the game port lists 0 players"));
    server.set_http(false);
    assert!(matches!(game.checkup().await[..], [Check { grade: Grade::Failed, .. }]));

    server.set_http(true);
    server.delay_replies(Duration::from_secs(600));
    game.deadline = Duration::from_millis(50);
    let failure = game.players().await.unwrap_err();
    assert_eq!(failure.message, "the game port did not answer within 50ms");
}

#[tokio::test]
async fn another_programs_port_is_pointed_out() {
    use picket_test_servers::txadmin::{TxAdmin, Version};
    let panel = TxAdmin::start(Version::V8);
    let failure = game_at(panel.address().port()).resources().await.unwrap_err();
    assert!(failure.hint.unwrap().contains("endpoint_add_tcp"));
    // An empty list would say that every resource is down.
    assert_eq!(documents::resources_in(br#"{"error":"no"}"#), None);
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(300))]

    #[test]
    fn no_name_hides_a_player(mut name in prop::collection::vec(any::<u8>(), 0..300), id: u32) {
        name.retain(|byte| !b"\"\\".contains(byte));
        let body = [br#"[{"name":""#, &name[..], format!(r#"","id":{id}}}]"#).as_bytes()].concat();
        let players = documents::players_in(&body).unwrap();
        prop_assert_eq!(players[0].id, id);
        prop_assert!(!players[0].name.contains(['\n', '\r', '\x1b']));
    }

    #[test]
    fn a_cut_document_is_never_a_shorter_list(names: Vec<String>, cut: prop::sample::Index) {
        let body = serde_json::json!({ "resources": names }).to_string().into_bytes();
        prop_assert_eq!(documents::resources_in(&body[..cut.index(body.len())]), None);
        prop_assert_eq!(documents::resources_in(&body), Some(names));
    }
}
