//! What txAdmin's answers mean. Most of its failures come with HTTP 200.

use picket_core::text::{clipped, printable};
use reqwest::StatusCode;
use reqwest::header::SERVER;
use serde_json::Value;

use super::routes::post_for;
use super::{Accepted, PanelRequest, ServerState};
use crate::http::HttpResponse;
use crate::{Failure, Player};

pub const OLDEST_MAJOR: u32 = 7;
const MAX_MESSAGE_BYTES: usize = 400;
const NO_PERMISSION: &str = "You don't have permission";
const NO_CSRF_HEADER: &str = "Error: Missing HTTP header";
const NO_SUCH_PLAYER: &str = "player not found";
const SERVER_STOPPED: &str = "current mutex not available";

/// How the errors start that come before a ban is saved. Any other may come after.
const BEFORE_THE_BAN: [&str; 9] = [
    NO_PERMISSION,
    SERVER_STOPPED,
    "Invalid request",
    "Invalid ban duration",
    "The duration ",
    "Cannot ban a player with no identifiers",
    NO_SUCH_PLAYER,
    "could not resolve ",
    NO_CSRF_HEADER,
];

/// How the errors start that leave the server as it was. A restart kills it before any other.
const BEFORE_THE_KILL: [&str; 5] = [
    NO_PERMISSION,
    NO_CSRF_HEADER,
    "A restart is already in progress",
    "A shutdown is already in progress",
    "The server is already running",
];

/// An action that txAdmin has not turned down.
pub struct Reply {
    pub status: StatusCode,
    /// `Null` unless the body is JSON.
    pub json: Value,
    /// From the `Server` header, which a proxy may replace.
    version: Option<String>,
}

impl From<&HttpResponse> for Reply {
    fn from(answer: &HttpResponse) -> Self {
        let server = answer.headers.get(SERVER).and_then(|header| header.to_str().ok());
        let version = server.and_then(|server| server.strip_prefix("txAdmin v"));
        Self {
            status: answer.status,
            json: serde_json::from_slice(&answer.body).unwrap_or_default(),
            version: version.map(|version| clipped(version, 32)),
        }
    }
}

impl Reply {
    /// The panel's own words, fit to show.
    pub fn text(&self, key: &str) -> Option<String> {
        self.json[key].as_str().map(|text| clipped(printable(text), MAX_MESSAGE_BYTES))
    }

    /// Both checks run before any route's handler, so this proves that nothing was done.
    pub fn refuses_session(&self) -> bool {
        let has_stale_token =
            self.text("error").is_some_and(|error| error.starts_with("Error: Invalid CSRF token"));
        self.status == StatusCode::OK && (self.json["logout"] == true || has_stale_token)
    }

    /// From the answer to a request with no session. Fails for anything but a supported panel.
    pub fn supported_version(self) -> Result<Option<String>, Failure> {
        if let Some(version) = &self.version
            && major(version).is_some_and(|major| major < OLDEST_MAJOR)
        {
            return Err(Failure::rejected(format!("txAdmin {version} is too old for Picket"))
                .hint("update FXServer to a build with txAdmin 7 or 8, or use RCON"));
        }
        if self.refuses_session() {
            return Ok(self.version);
        }
        let hint = match self.status {
            status if status.is_redirection() => {
                "redirects are not followed, so give the panel's final URL"
            }
            status if status.is_server_error() => "check that the panel runs behind its proxy",
            _ => "give the panel's URL, usually on port 40120; versions before 7 are not supported",
        };
        let message = format!("the answer ({}) is not that of txAdmin 7 or 8", self.status);
        Err(Failure::rejected(message).hint(hint))
    }

    pub fn server_state(&self) -> Result<ServerState, Failure> {
        match (self.json["status"].as_str(), self.text("error")) {
            (Some("ONLINE"), _) => Ok(ServerState::Online),
            (Some("PARTIAL"), _) => Ok(ServerState::Partial),
            (Some("OFFLINE"), _) => Ok(ServerState::Offline),
            (_, Some(error)) => {
                Err(Failure::rejected(format!("txAdmin refused the status token: {error}"))
                    .hint("start txAdmin with TXHOST_API_TOKEN set, and give Picket that value"))
            }
            _ => Err(Failure::rejected(format!("txAdmin gave no status ({})", self.status))
                .hint("only txAdmin 8 has one; update it, or remove status_token")),
        }
    }

    /// None if nobody has that id. txAdmin remembers those who have left.
    pub fn player(&self, id: u32) -> Result<Option<Player>, Failure> {
        let player = &self.json["player"];
        let said = self.text("error");
        match (player["isConnected"].as_bool(), player["displayName"].as_str(), said) {
            (Some(true), Some(name), _) if player["netid"] == id => {
                let identifiers = player["ids"].as_array().into_iter().flatten();
                Ok(Some(Player::new(id, name, identifiers.filter_map(Value::as_str))))
            }
            (Some(false), ..) => Ok(None),
            (.., Some(said))
                if said.starts_with(NO_SUCH_PLAYER) || said.starts_with(SERVER_STOPPED) =>
            {
                Ok(None)
            }
            (.., said) => {
                let said = said.unwrap_or_else(|| self.status.to_string());
                Err(Failure::rejected(format!("txAdmin does not say who has that id ({said})")))
            }
        }
    }

    pub fn outcome_of(&self, request: &PanelRequest) -> Result<Accepted, Failure> {
        let said = self.text("error").or(self.text("msg"));
        let unknown = |message| {
            Failure::unknown(message).hint("see the panel's action log before trying again")
        };
        let status = self.status;
        let kills = matches!(request, PanelRequest::Restart | PanelRequest::Stop);
        // A proxy's 408 proves nothing, but txAdmin's own leaves its work running.
        if kills && status == StatusCode::REQUEST_TIMEOUT && self.version.is_some() {
            return Ok(Accepted::Later(
                "txAdmin is still warning the players, and will act after that".into(),
            ));
        }
        if status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT {
            let said = said.map_or(String::new(), |said| format!(": {said}"));
            return Err(Failure::rejected(format!("txAdmin answered {status}{said}")));
        }
        if status != StatusCode::OK {
            return Err(unknown(format!("txAdmin answered {status}, and may have acted")));
        }
        let kind = self.json["type"].as_str();
        if kind != Some("error") && self.json["error"].is_null() {
            let said = said.unwrap_or_else(|| "Done.".into());
            return match kind {
                Some("warning") if kills => {
                    Ok(Accepted::Later(format!("txAdmin has not done it yet: {said}")))
                }
                // Resource commands answer with a warning when all is well.
                Some("success" | "warning") => Ok(Accepted::Done(said)),
                _ if self.json["success"] == true => Ok(Accepted::Done(said)),
                _ => Err(unknown("txAdmin's answer does not say whether it acted".into())),
            };
        }
        let said = said.unwrap_or_else(|| "it gave no reason".into());
        if matches!(request, PanelRequest::Ban { .. })
            && !BEFORE_THE_BAN.iter().any(|start| said.starts_with(start))
        {
            return Err(unknown(format!("txAdmin failed, but may have saved the ban: {said}")));
        }
        if matches!(request, PanelRequest::Restart | PanelRequest::Start)
            && !BEFORE_THE_KILL.iter().any(|opening| said.starts_with(opening))
        {
            // Its reasons are Markdown, on several lines.
            let said = said.replace("**", "").replace("\\n", " ");
            let message = format!("the server is down, and txAdmin could not start it: {said}");
            return Err(Failure::rejected(message)
                .hint("txAdmin will not try again; mend the cause, then run server.start"));
        }
        let hint = said.starts_with(NO_PERMISSION).then(|| {
            let permission = post_for(request).permission.names[0];
            format!("give Picket's admin the {permission} permission on the panel's Admins page")
        });
        Err(Failure { hint, ..Failure::rejected(format!("txAdmin refused: {said}")) })
    }
}

pub fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::Reach;

    fn reply(status: u16, json: Value) -> Reply {
        Reply { status: StatusCode::from_u16(status).unwrap(), json, version: None }
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(300))]

        #[test]
        fn an_error_is_never_success_and_is_fit_to_show(
            error in "(?s).{0,600}",
            kind in "success|warning|error",
            success: bool,
        ) {
            let reply = reply(200, json!({ "type": kind, "success": success, "error": error }));
            let failure = reply.outcome_of(&PanelRequest::Stop).unwrap_err();
            prop_assert_eq!(failure.reach, Reach::Rejected);
            prop_assert!(failure.message.len() < 500 && !failure.message.contains(['\n', '\x1b']));
        }

        #[test]
        fn an_answer_that_proves_nothing_is_unknown(
            status in prop_oneof![Just(200), Just(408), 300..400u16, 500..600u16],
            body in any::<Vec<u8>>(),
        ) {
            let status = StatusCode::from_u16(status).unwrap();
            let reply = Reply::from(&HttpResponse { status, headers: Default::default(), body });
            prop_assert!(!reply.refuses_session());
            let failure = reply.outcome_of(&PanelRequest::Stop).unwrap_err();
            prop_assert_eq!(failure.reach, Reach::Unknown);
        }
    }
}
