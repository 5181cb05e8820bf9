//! The dashboard, in a real browser. Its tests are JavaScript, and get their stand-ins from here.

use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::model::{Api, Model};
use serde_json::json;

use crate::support::targets::rcon;
use crate::support::{Scratch, run_in_node};

/// If it ever became markup, it would leave an element that the tests look for.
const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b>";

/// `tables` ends the config, after those of the target `rp`.
#[track_caller]
fn run_in_browser(file: &str, tables: &str) {
    let scratch = Scratch::new();
    let mut node = scratch.program("node");
    node.envs([("TABLES", tables), ("MARKUP", MARKUP)]);
    run_in_node(&mut node, &format!("browser/{file}"));
}

#[test]
fn a_session_starts_ends_and_outlasts_a_restart() {
    run_in_browser("session.test.js", "");
}

#[test]
fn the_live_log_highlights_filters_and_pauses() {
    run_in_browser("live.test.js", "");
}

#[test]
fn the_live_logs_buffer_is_bounded_and_takes_no_line_twice() {
    run_in_browser("buffer.test.js", "");
}

#[test]
fn incidents_packs_and_tasks_can_be_worked_with() {
    run_in_browser("views.test.js", "");
}

#[test]
fn the_overview_lists_all_that_needs_a_person_once() {
    let server = FxServer::start();
    server.set_resource("bank", Resource::Stopped);
    run_in_browser("overview.test.js", &rcon(&server));
}

#[test]
fn ten_thousand_incidents_can_be_searched_filtered_and_paged() {
    run_in_browser("incidents.test.js", "");
}

#[test]
fn an_incident_tells_its_story_and_its_fix_can_be_run_and_undone() {
    let server = FxServer::start();
    server.set_resource("bank", Resource::Stopped);
    run_in_browser("story.test.js", &rcon(&server));
}

#[test]
fn a_targets_page_draws_its_timeline_and_checks_its_folder() {
    let server = FxServer::start();
    run_in_browser("target.test.js", &rcon(&server));
}

#[test]
fn approve_works_only_on_what_has_been_seen() {
    run_in_browser("arming.test.js", "");
}

#[test]
fn a_person_approves_and_denies() {
    let server = FxServer::start();
    server.add_player(7, MARKUP);
    server.set_resource("shop", Resource::Running);
    run_in_browser("approvals.test.js", &rcon(&server));
    assert_eq!(server.commands(), ["stop shop"]);
}

#[test]
fn a_second_person_joins_and_approves_on_a_phone() {
    let server = FxServer::start();
    server.set_resource("shop", Resource::Running);
    run_in_browser("team.test.js", &rcon(&server));
    assert_eq!(server.commands(), ["stop shop"]);
}

#[test]
fn targets_channels_the_model_and_rules_are_changed_without_toml() {
    run_in_browser("settings.test.js", "");
}

#[test]
fn users_are_invited_changed_and_removed_and_change_their_passwords() {
    run_in_browser("users.test.js", "");
}

#[test]
fn a_pack_is_written_tried_saved_and_stripped_of_its_grants() {
    run_in_browser("packs.test.js", "");
}

fn hostile_model() -> Model {
    let model = Model::start(Api::Anthropic);
    model.answer_with(|request| {
        if request["stream"] == true {
            format!("Turn {}: {MARKUP}", request["messages"].as_array().map_or(0, Vec::len))
        } else {
            json!({"title": MARKUP, "cause": MARKUP, "advice": "Oil it.", "evidence": [], "proposals": []})
                .to_string()
        }
    });
    model
}

#[test]
fn the_model_answers_and_a_draft_becomes_a_rule() {
    let model = hostile_model();
    run_in_browser("model.test.js", &model.config());
}

#[test]
fn every_changing_button_takes_a_double_press_once() {
    let model = hostile_model();
    run_in_browser("changes.test.js", &model.config());
}

#[test]
fn the_guards_drop_only_presses_that_nobody_meant() {
    run_in_browser("guards.test.js", "");
}

#[test]
fn every_screen_is_whole_and_accessible_in_each_state_theme_and_size() {
    let model = hostile_model();
    run_in_browser("screens.test.js", &model.config());
}

#[test]
fn the_page_claims_only_what_the_daemon_shows() {
    run_in_browser("truth.test.js", "");
}

#[test]
fn it_works_in_firefox() {
    run_in_browser("firefox.test.js", "");
}

#[test]
fn its_preact_and_its_types_are_fresh() {
    run_in_node(&mut Scratch::new().program("node"), "generated/fresh.test.js");
}
