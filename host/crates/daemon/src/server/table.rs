//! Every route of the daemon, and who may use it.

use axum::http::Method;
use picket_api::{
    ACTIONS, APPROVALS, ASK, AUDIT, CLUSTERS, EXPLAIN, FOLDER_CHECK, INCIDENTS, KINDS, LINES,
    MAINTENANCE, MODEL_CALLS, MUTES, PACKS, PASSWORD, PROBE_AUDIT, SETTINGS, SHADOW, STATUS,
    TASK_REPORTS, TASKS, TIMELINE, USERS, WATCHES,
};

use super::access::Access::{Agents, Fresh, People, PeoplesTokens, Tokens};
use super::access::{ADMIN_OF_ALL, STAFF, STAFF_OF_ALL, VIEWER, VIEWER_OF_ALL};
use super::routes::Route;
use super::{
    Api, actions, ask, clusters, explain, fixes, folder_check, incident_list, incidents, jobs,
    live, maintenance, metrics, model, mutes, packs, probes, reports, settings, shadow, sign_in,
    story, timeline, trends, undo, users,
};

const GET: Method = Method::GET;
const POST: Method = Method::POST;
const DELETE: Method = Method::DELETE;

#[rustfmt::skip] // A row for each route.
pub fn routes() -> Vec<Route<Api>> {
    let one = |all: &str| format!("{all}/{{id}}");
    let on = |all: &str, verb: &str| format!("{all}/{{id}}/{verb}");
    vec![
        Agents.route(VIEWER, GET, STATUS, "How each target is doing, and what needs a person", reports::callers_status),
        Agents.route(VIEWER_OF_ALL, GET, "/metrics", "The status, for Prometheus", metrics::scrape),
        Agents.route(VIEWER, GET, "/api/v1/history", "Health samples over time", trends::history),
        Agents.route(VIEWER, GET, TIMELINE, "Boots, outages and changes, newest first", timeline::list),
        People.route(VIEWER, GET, FOLDER_CHECK, "The latest full check of a target's folder", folder_check::latest),
        People.route(STAFF, POST, FOLDER_CHECK, "Check a target's folder again", folder_check::begin),
        Agents.route(VIEWER, GET, "/api/v1/activity", "Findings over time", trends::activity),
        Agents.route(VIEWER, GET, LINES, "The latest retained lines, oldest first", jobs::lines),
        People.route(VIEWER, GET, "/api/v1/live", "Lines and matches, as they come", live::follow),
        People.route(STAFF_OF_ALL, POST, EXPLAIN, "What the rules make of a line; it changes nothing", explain::explain),

        Agents.route(VIEWER, GET, INCIDENTS, "Incidents, newest first", incident_list::list),
        Agents.route(VIEWER, GET, one(INCIDENTS), "An incident", incidents::one),
        Agents.route(VIEWER, GET, on(INCIDENTS, "story"), "What led to it, and what was done", story::tell),
        People.route(STAFF, POST, on(INCIDENTS, "fix"), "Ask for one of its story's fixes; a refusal is a 200", fixes::ask),
        People.route(STAFF, POST, on(INCIDENTS, "ack"), "Stop its reminders", incidents::acknowledge),
        People.route(STAFF, DELETE, on(INCIDENTS, "ack"), "Take that back", incidents::unacknowledge),
        People.route(STAFF, POST, on(INCIDENTS, "silence"), "Send no notice for a time", incidents::silence),
        People.route(STAFF, POST, on(INCIDENTS, "resolve"), "Close it", incidents::resolve),
        Agents.route(VIEWER, GET, MUTES, "Mutes, oldest first", mutes::list),
        People.route(STAFF, POST, MUTES, "Mute a rule or a resource on a target", mutes::add),
        People.route(STAFF, DELETE, one(MUTES), "Undo a mute", mutes::remove),
        People.route(STAFF, POST, MAINTENANCE, "Start or end a target's maintenance", maintenance::set),
        People.route(VIEWER, GET, SHADOW, "What packs in shadow have found", shadow::list),

        Agents.route(VIEWER, GET, KINDS, "What can be done to a target", actions::kinds),
        Agents.route(VIEWER, GET, ACTIONS, "Actions, newest first", actions::list),
        Tokens.route(STAFF, POST, ACTIONS, "Ask for an action; a refusal is a 200", actions::act),
        Agents.route(VIEWER, GET, one(ACTIONS), "An action", actions::action),
        People.route(STAFF, POST, on(ACTIONS, "undo"), "Ask for its inverse, once; a refusal is a 200", undo::undo),
        People.route(STAFF, POST, on(ACTIONS, "dismiss"), "Say that its unknown outcome has been looked into", actions::dismiss),
        Agents.route(VIEWER, GET, AUDIT, "The audit, newest first", actions::audit),
        People.route(VIEWER, GET, PROBE_AUDIT, "What packs' probes have asked, newest first", probes::uses),
        People.route(VIEWER, GET, APPROVALS, "Actions that wait for a person", actions::approvals),
        People.route(STAFF, POST, on(APPROVALS, "approve"), "Let it run, once", actions::approve),
        People.route(STAFF, POST, on(APPROVALS, "deny"), "Refuse it", actions::deny),

        Agents.route(VIEWER_OF_ALL, GET, WATCHES, "Watched processes", jobs::watches),
        Tokens.route(ADMIN_OF_ALL, POST, WATCHES, "Run and watch a process", jobs::watch),
        Agents.route(STAFF_OF_ALL, DELETE, one(WATCHES), "End its process group, and forget it", jobs::unwatch),
        Agents.route(STAFF_OF_ALL, POST, on(WATCHES, "stop"), "End its process group, and keep it", jobs::stop),
        Agents.route(ADMIN_OF_ALL, POST, on(WATCHES, "restart"), "Start it again", jobs::restart),
        Agents.route(VIEWER_OF_ALL, GET, on(WATCHES, "result"), "Its current errors", jobs::result),
        Agents.route(VIEWER_OF_ALL, GET, TASKS, "Tasks, newest first", jobs::tasks),
        Tokens.route(ADMIN_OF_ALL, POST, TASKS, "Run a command until it works", jobs::run_task),
        Agents.route(VIEWER_OF_ALL, GET, one(TASKS), "A task and its attempts", jobs::task),
        Agents.route(STAFF_OF_ALL, POST, on(TASKS, "cancel"), "Kill it", jobs::cancel),
        Agents.route(ADMIN_OF_ALL, POST, on(TASKS, "retry"), "Try it again", jobs::retry),
        Tokens.route(ADMIN_OF_ALL, POST, TASK_REPORTS, "Report on an outside task", jobs::take_report),

        Agents.route(VIEWER_OF_ALL, GET, CLUSTERS, "Kinds of unexplained line, newest first", clusters::list),
        Agents.route(VIEWER_OF_ALL, GET, one(CLUSTERS), "A cluster", clusters::one),
        People.route(STAFF_OF_ALL, POST, on(CLUSTERS, "explain"), "Put it to the model", clusters::explain),
        People.route(STAFF_OF_ALL, POST, on(CLUSTERS, "draft"), "Draft and backtest a rule", clusters::draft),
        People.route(ADMIN_OF_ALL, POST, on(CLUSTERS, "accept"), "Put the draft to work", clusters::accept),
        People.route(ADMIN_OF_ALL, POST, on(CLUSTERS, "noise"), "Mark it as harmless", clusters::noise),

        People.route(STAFF_OF_ALL, POST, ASK, "Ask the model", ask::ask),
        People.route(ADMIN_OF_ALL, GET, MODEL_CALLS, "Calls to the model, newest first", model::calls),
        People.route(ADMIN_OF_ALL, GET, one(MODEL_CALLS), "A call, with exactly what was sent", model::call),

        People.route(ADMIN_OF_ALL, GET, USERS, "Users, by name", users::list),
        Fresh.route(ADMIN_OF_ALL, POST, USERS, "Add and invite a user", users::add),
        Fresh.route(ADMIN_OF_ALL, POST, on(USERS, "rights"), "Set their role and targets", users::set_rights),
        Fresh.route(ADMIN_OF_ALL, POST, on(USERS, "invitation"), "End their password, and invite them again", users::invite),
        PeoplesTokens.route(ADMIN_OF_ALL, POST, on(USERS, "token"), "Replace their token", users::new_token),
        Fresh.route(ADMIN_OF_ALL, DELETE, one(USERS), "Remove them", users::remove),
        People.route(VIEWER, POST, PASSWORD, "Change one's own password", sign_in::change_password),

        People.route(ADMIN_OF_ALL, GET, SETTINGS, "What can be changed, and who has changed what", settings::list),
        People.route(ADMIN_OF_ALL, GET, one(SETTINGS), "A form, filled in but for its secrets", settings::form),
        People.route(ADMIN_OF_ALL, POST, on(SETTINGS, "test"), "Test a change, and save nothing", settings::test),
        People.route(ADMIN_OF_ALL, POST, on(SETTINGS, "trust"), "Trust a host key, and test again", settings::trust),
        People.route(ADMIN_OF_ALL, POST, on(SETTINGS, "save"), "Test a change, and save it if it passes", settings::save),
        People.route(ADMIN_OF_ALL, POST, on(SETTINGS, "remove"), "Remove a target, a channel or the model", settings::remove),

        People.route(ADMIN_OF_ALL, GET, PACKS, "The packs folder's files, and each pack's rights", packs::list),
        People.route(ADMIN_OF_ALL, POST, "/api/v1/packs-folder", "Create the packs folder", packs::create_folder),
        People.route(ADMIN_OF_ALL, GET, one(PACKS), "The text of a TOML pack, or a template for a new one", packs::text),
        People.route(ADMIN_OF_ALL, POST, on(PACKS, "try"), "Test a draft, and play the retained log through it", packs::try_draft),
        People.route(ADMIN_OF_ALL, POST, on(PACKS, "save"), "Save a draft whose tests pass", packs::save),
        People.route(ADMIN_OF_ALL, POST, on(PACKS, "revoke"), "Take a right out of its grant", packs::revoke),
    ]
}
