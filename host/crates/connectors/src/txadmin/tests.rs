use futures_util::future::join_all;
use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::txadmin::{
    Fault, PASSWORD, STATUS_TOKEN, TxAdmin as StandIn, USER, Version,
};
use tempfile::TempDir;

use super::*;
use crate::Grade;

pub fn settings(url: &str) -> config::TxAdmin {
    config::TxAdmin {
        url: url.parse().unwrap(),
        user: USER.into(),
        password: PASSWORD.into(),
        status_token: None,
        tunnel: false,
    }
}

thread_local! {
    /// Each test has a thread, and so a state folder, of its own.
    static STATE: TempDir = tempfile::tempdir().unwrap();
}

fn open(settings: config::TxAdmin, tunnel: Option<(PathBuf, picket_config::Address)>) -> TxAdmin {
    STATE.with(|state| TxAdmin::new(settings, tunnel, state.path()).unwrap())
}

fn connect(panel: &StandIn) -> TxAdmin {
    open(settings(&panel.url()), None)
}

fn pair(version: Version) -> (StandIn, TxAdmin) {
    let panel = StandIn::start(version);
    let txadmin = connect(&panel);
    (panel, txadmin)
}

fn reloaded(txadmin: &TxAdmin, edit: impl FnOnce(&mut config::TxAdmin)) -> TxAdmin {
    let mut settings = txadmin.config.clone();
    edit(&mut settings);
    open(settings, None)
}

fn announce() -> PanelRequest {
    PanelRequest::Announce("Back \"soon\"".into())
}

fn ban(id: u32, duration: &str) -> PanelRequest {
    PanelRequest::Ban { id, reason: "cheating".into(), duration: duration.into() }
}

fn carried_out(panel: &StandIn) -> Vec<bool> {
    panel.requests().iter().map(|request| request.carried_out).collect()
}

#[tokio::test]
async fn every_action_works_as_described_on_both_versions_with_one_login() {
    for version in [Version::V7, Version::V8] {
        let server = FxServer::start();
        let log = tempfile::NamedTempFile::new().unwrap();
        server.log_to(log.path());
        server.set_resource("shop", Resource::Stopped);
        for id in 1..=3 {
            server.add_player(id, "Eve");
        }
        let panel = StandIn::managing(version, &server);
        let txadmin = connect(&panel);
        let send = async |request| {
            txadmin.send(&request).await.unwrap();
            let got = panel.requests().pop().unwrap();
            assert_eq!(routes::describe(&request), format!("POST {} {}", got.route, got.body));
            std::fs::read_to_string(log.path()).unwrap().contains("FXServer Starting")
        };

        send(PanelRequest::EnsureResource("shop".into())).await;
        send(PanelRequest::StopResource("chat".into())).await;
        assert_eq!(server.executed(), [["ensure", "shop"], ["stop", "chat"]]);
        send(PanelRequest::Kick { id: 1, reason: "spam".into() }).await;
        send(ban(3, "2 days")).await;
        assert_eq!(server.players(), [2]);
        assert!(!send(announce()).await);
        assert!(send(PanelRequest::Restart).await);
        send(PanelRequest::Stop).await;
        assert!(!server.is_online());
        send(PanelRequest::Start).await;
        assert!(server.is_online());
        assert_eq!(panel.logins(), 1);
    }
}

#[tokio::test]
async fn callers_and_reloads_share_a_session_until_it_is_refused() {
    let (panel, txadmin) = pair(Version::V8);
    let request = announce();
    for logins in [1, 2] {
        assert!(join_all((0..8).map(|_| txadmin.send(&request))).await.iter().all(Result::is_ok));
        reloaded(&txadmin, |_| ()).send(&request).await.unwrap();
        assert_eq!(panel.logins(), logins);
        panel.expire_sessions();
    }
    assert_eq!(carried_out(&panel).iter().filter(|done| **done).count(), 18);
}

#[tokio::test]
async fn a_request_turned_away_at_the_door_is_sent_once_more() {
    for spoil in [StandIn::expire_sessions, StandIn::change_csrf_tokens] {
        let (panel, txadmin) = pair(Version::V7);
        txadmin.send(&announce()).await.unwrap();
        spoil(&panel);
        txadmin.send(&ban(1, "permanent")).await.unwrap();
        assert_eq!(carried_out(&panel), [true, false, true]);
    }
}

#[tokio::test]
async fn what_may_have_happened_is_unknown_and_never_sent_again() {
    let saved = Fault::ErrsAfterwards("Player banned, but likely failed to kick player.".into());
    for fault in [Fault::Status(408), Fault::Status(500), Fault::Status(307), Fault::Hangs, saved] {
        let (panel, mut txadmin) = pair(Version::V8);
        if fault == Fault::Hangs {
            txadmin.patience.action = Duration::from_millis(300);
        }
        panel.fail_next(fault.clone());
        let failure = txadmin.send(&ban(1, "1 day")).await.unwrap_err();
        assert_eq!(failure.reach, Reach::Unknown, "{fault:?}");
        txadmin.probe().await.unwrap();
        assert!(panel.requests().len() <= 1, "{fault:?}");
    }
}

#[tokio::test]
async fn failures_inside_200_are_rejections() {
    let (panel, txadmin) = pair(Version::V8);
    let rejected = async |request, words| {
        let failure = txadmin.send(&request).await.unwrap_err();
        assert_eq!(failure.reach, Reach::Rejected, "{failure}");
        assert!(failure.to_string().contains(words), "{failure}");
    };
    rejected(PanelRequest::Start, "already running").await;
    rejected(PanelRequest::EnsureResource("runcode".into()), "unsafe").await;
    rejected(ban(9, "1 day"), "not found").await;
    rejected(ban(1, "1 aeon"), "duration").await;
    panel.fail_next(Fault::Refuses("The server is offline.".into()));
    rejected(PanelRequest::Kick { id: 1, reason: "spam".into() }, "offline").await;
    panel.set_permissions(&[]);
    rejected(ban(1, "1 day"), "the players.ban permission").await;
    assert_eq!(carried_out(&panel), [false; 6]);
}

#[tokio::test]
async fn a_wrong_password_is_tried_once_and_a_corrected_one_at_once() {
    let (panel, txadmin) = pair(Version::V8);
    for _ in 0..12 {
        let wrong = reloaded(&txadmin, |settings| settings.password = "hunter2".into());
        let failure = wrong.send(&announce()).await.unwrap_err();
        assert_eq!(failure.reach, Reach::NotSent);
        assert!(failure.message.contains("name or password"), "{failure}");
        assert!(!format!("{failure:?}").contains("hunter2"));
    }
    assert_eq!(panel.logins(), 1);
    txadmin.send(&announce()).await.unwrap();
}

#[tokio::test]
async fn logins_stop_short_of_the_limit_and_stop_when_blocked() {
    for (limit, logins, words) in [(10, 5, "its share"), (0, 1, "blocked")] {
        let (panel, txadmin) = pair(Version::V8);
        panel.set_login_limit(limit);
        for _ in 0..12 {
            txadmin.send(&announce()).await.ok();
            panel.expire_sessions();
        }
        let failure = txadmin.send(&announce()).await.unwrap_err();
        assert_eq!((failure.reach, panel.logins()), (Reach::NotSent, logins));
        assert!(failure.message.contains(words), "{failure}");
    }
}

#[tokio::test]
async fn an_old_panel_is_named_and_never_given_the_password() {
    let (panel, txadmin) = pair(Version::V6);
    let failure = txadmin.send(&announce()).await.unwrap_err();
    assert_eq!(failure.reach, Reach::NotSent);
    assert_eq!(failure.message, "txAdmin 6.0.2 is too old for Picket");
    panel.hide_version();
    assert!(txadmin.checkup().await[0].hint.as_ref().unwrap().contains("before 7"));
    assert_eq!(panel.logins(), 0);
}

#[tokio::test]
async fn a_tunnel_to_a_panel_that_is_down_means_not_sent() {
    let folder = tempfile::tempdir().unwrap();
    let tunnel = folder.path().join("tunnel");
    let listener = tokio::net::UnixListener::bind(&tunnel).unwrap();
    let panel = StandIn::start(Version::V8);
    let settings = connect(&panel).config;
    let address = panel.address();
    let txadmin = open(settings.clone(), Some((tunnel, settings.address())));
    // The version, the login and the action get through. Then it hangs up on everyone.
    tokio::spawn(async move {
        for _ in 0..3 {
            let (mut near, _) = listener.accept().await.unwrap();
            let mut far = tokio::net::TcpStream::connect(address).await.unwrap();
            tokio::io::copy_bidirectional(&mut near, &mut far).await.ok();
        }
        while listener.accept().await.is_ok() {}
    });
    txadmin.send(&announce()).await.unwrap();
    assert_eq!(txadmin.send(&announce()).await.unwrap_err().reach, Reach::NotSent);
}

#[tokio::test]
async fn https_never_falls_back_to_plain_http() {
    let (panel, plain) = pair(Version::V8);
    let txadmin = reloaded(&plain, |settings| settings.url.set_scheme("https").unwrap());
    assert_eq!(txadmin.probe().await.unwrap_err().reach, Reach::NotSent);
    txadmin.send(&announce()).await.unwrap_err();
    assert_eq!(panel.logins(), 0);
}

#[tokio::test]
async fn the_version_and_the_servers_state_need_no_login() {
    let server = FxServer::start();
    let panel = StandIn::managing(Version::V8, &server);
    let plain = connect(&panel);
    assert_eq!(
        (plain.version().await, plain.server_state().await),
        (Ok(Some("8.0.1".into())), None)
    );
    let wrong = reloaded(&plain, |settings| settings.status_token = Some("wrong".into()));
    wrong.server_state().await.unwrap().unwrap_err();

    let txadmin = reloaded(&plain, |settings| settings.status_token = Some(STATUS_TOKEN.into()));
    assert_eq!(txadmin.server_state().await, Some(Ok(ServerState::Online)));
    panel.set_partial(true);
    assert_eq!(txadmin.server_state().await, Some(Ok(ServerState::Partial)));
    server.set_online(false);
    panel.hide_version();
    assert_eq!(txadmin.server_state().await, Some(Ok(ServerState::Offline)));
    assert_eq!((txadmin.version().await, panel.logins()), (Ok(None), 0));
}

#[tokio::test]
async fn a_restart_is_refused_only_before_the_kill_and_done_only_after_it() {
    let (panel, txadmin) = pair(Version::V8);
    let restart = async || txadmin.send(&PanelRequest::Restart).await;
    panel.fail_next(Fault::Status(408));
    assert!(matches!(restart().await, Ok(Accepted::Later(_))));
    panel.set_restart_pause(Duration::from_secs(15));
    assert!(matches!(restart().await, Ok(Accepted::Later(_))));
    panel.set_restart_pause(Duration::ZERO);
    assert!(restart().await.unwrap_err().message.starts_with("txAdmin refused: A restart is"));

    panel.finish_restart();
    panel.break_config("no endpoint");
    let failure = restart().await.unwrap_err();
    assert!(failure.message.starts_with("the server is down"), "{failure}");
    assert!(failure.message.ends_with("config file(s): no endpoint"), "{failure}");
    assert_eq!(txadmin.send(&ban(1, "1 day")).await.unwrap_err().reach, Reach::Rejected);
    assert_eq!(txadmin.player(1).await, Ok(None));
}

#[tokio::test]
async fn a_checkup_names_missing_permissions_and_a_bad_token() {
    let problems = async |txadmin: &TxAdmin, token: &str| {
        let checks = reloaded(txadmin, |settings| settings.status_token = Some(token.into()))
            .checkup()
            .await;
        let problems = checks.into_iter().filter(|check| check.grade != Grade::Ok);
        problems.map(|check| check.message).collect::<Vec<_>>()
    };
    let (panel, txadmin) = pair(Version::V8);
    assert_eq!(problems(&txadmin, STATUS_TOKEN).await, [""; 0]);
    panel.set_permissions(&[
        "control.server",
        "commands.resources",
        "announcement",
        "players.kick",
        "txadmin.log.view",
    ]);
    let expected = [
        "without the players.ban permission, txAdmin refuses player.ban",
        "txAdmin refused the status token: invalid token",
    ];
    assert_eq!(problems(&txadmin, "wrong").await, expected);
    assert_eq!((panel.logins(), panel.requests().len()), (1, 0));

    let (_panel, txadmin) = pair(Version::V7);
    assert_eq!(problems(&txadmin, STATUS_TOKEN).await, ["txAdmin gave no status (404 Not Found)"]);
}

#[tokio::test]
async fn calls_can_run_on_another_thread() {
    let (_panel, txadmin) = pair(Version::V8);
    let task = async move { (txadmin.checkup().await.len(), txadmin.send(&announce()).await) };
    assert_eq!(
        tokio::spawn(task).await.unwrap(),
        (2, Ok(Accepted::Done("Announcement command sent.".into())))
    );
}
