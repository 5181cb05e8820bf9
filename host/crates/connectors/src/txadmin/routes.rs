//! Every route that Picket uses. v7 and v8 share them, except where noted.

use serde_json::{Value, json};

use super::PanelRequest;

pub const LOGIN: &str = "auth/password";
/// The session's admin. With no session it still shows that a panel is there, and its version.
pub const WHO_AM_I: &str = "auth/self";
/// v8 only.
pub const HOST_STATUS: &str = "host/status";
/// What txAdmin itself has lately printed, which is in none of its log files.
pub const CONSOLE: &str = "systemLog/console";

pub fn player(id: u32) -> String {
    format!("player?mutex=current&netid={id}")
}

pub struct Permission {
    /// Its name in current panels, then in older ones.
    pub names: &'static [&'static str],
    /// What txAdmin refuses without it.
    pub needed_by: &'static str,
}

const CONTROL: Permission = Permission {
    names: &["control.server"],
    needed_by: "server.start, server.stop and server.restart",
};
const RESOURCES: Permission =
    Permission { names: &["commands.resources"], needed_by: "resource.restart and resource.stop" };
const ANNOUNCE: Permission =
    Permission { names: &["announcement", "players.message"], needed_by: "server.announce" };
const KICK: Permission = Permission { names: &["players.kick"], needed_by: "player.kick" };
const BAN: Permission = Permission { names: &["players.ban"], needed_by: "player.ban" };
const READ_CONSOLE: Permission =
    Permission { names: &["txadmin.log.view"], needed_by: "to show the exit code after a crash" };

pub const PERMISSIONS: [Permission; 6] = [CONTROL, RESOURCES, ANNOUNCE, KICK, BAN, READ_CONSOLE];

/// An action, as it is posted.
pub struct Post {
    pub route: String,
    pub body: Value,
    pub permission: Permission,
}

pub fn post_for(request: &PanelRequest) -> Post {
    let control = |action| ("fxserver/controls".to_owned(), json!({ "action": action }));
    let command = |action, parameter| {
        ("fxserver/commands".to_owned(), json!({ "action": action, "parameter": parameter }))
    };
    let player = |action, id, body| (format!("player/{action}?mutex=current&netid={id}"), body);
    let (permission, (route, body)) = match request {
        PanelRequest::Start => (CONTROL, control("start")),
        PanelRequest::Stop => (CONTROL, control("stop")),
        PanelRequest::Restart => (CONTROL, control("restart")),
        PanelRequest::EnsureResource(name) => (RESOURCES, command("ensure_res", name)),
        PanelRequest::StopResource(name) => (RESOURCES, command("stop_res", name)),
        PanelRequest::Announce(text) => (ANNOUNCE, command("admin_broadcast", text)),
        PanelRequest::Kick { id, reason } => {
            (KICK, player("kick", id, json!({ "reason": reason })))
        }
        PanelRequest::Ban { id, reason, duration } => {
            (BAN, player("ban", id, json!({ "reason": reason, "duration": duration })))
        }
    };
    Post { route, body, permission }
}

/// The method, route and body that would be sent.
pub fn describe(request: &PanelRequest) -> String {
    let Post { route, body, .. } = post_for(request);
    format!("POST /{route} {body}")
}
