//! What `doctor` asks of the panel.

use std::net::IpAddr;

use serde_json::Value;

use super::TxAdmin;
use super::answers::major;
use super::routes::{PERMISSIONS, WHO_AM_I};
use crate::http::Request;
use crate::rcon::network;
use crate::{Check, Failure};

const NEWEST_MAJOR: u32 = 8;

impl TxAdmin {
    pub async fn checkup(&self) -> Vec<Check> {
        let mut checks = Vec::from_iter(self.clear_text_peer().await.and_then(exposure));
        match self.version().await {
            Ok(version) => checks.push(version_check(version)),
            Err(failure) => {
                checks.push(failure.into());
                return checks;
            }
        }
        match self.admin().await {
            Ok(admin) => {
                checks.push(Check::ok(format!("logged in to txAdmin as {}", self.config.user)));
                checks.extend(missing_permissions(&admin));
            }
            Err(failure) => checks.push(failure.into()),
        }
        if let Some(state) = self.server_state().await {
            checks.push(state.map_or_else(Check::from, |_| Check::ok("the status token works")));
        }
        checks
    }

    /// Where the password goes, unless TLS or SSH protects it.
    async fn clear_text_peer(&self) -> Option<IpAddr> {
        let url = &self.config.url;
        if self.is_tunnelled || url.scheme() == "https" {
            return None;
        }
        Some(network::resolve(&self.config.address()).await.ok()?.ip())
    }

    /// Asked anew, which also shows that the cookie and the CSRF header get through.
    pub async fn admin(&self) -> Result<Value, Failure> {
        let reply = self.as_admin(|| Request::get(WHO_AM_I, self.patience.question)).await?;
        if reply.json["permissions"].is_array() {
            return Ok(reply.json);
        }
        let said = reply.text("error").unwrap_or_else(|| reply.status.to_string());
        Err(Failure::rejected(format!("txAdmin does not honour the login: {said}"))
            .hint("let any proxy pass the x-txadmin-csrftoken header"))
    }
}

fn version_check(version: Option<String>) -> Check {
    match version {
        Some(version) if major(&version).is_some_and(|major| major > NEWEST_MAJOR) => {
            Check::warning(
                format!("txAdmin {version} is newer than the versions that Picket knows, 7 and 8"),
                "try each action once before relying on it",
            )
        }
        Some(version) => Check::ok(format!("txAdmin {version} answers")),
        None => Check::ok("txAdmin answers, through a proxy that hides its version"),
    }
}

fn missing_permissions(admin: &Value) -> Vec<Check> {
    let granted = admin["permissions"].as_array().map_or(&[][..], Vec::as_slice);
    let has = |name: &&str| granted.iter().any(|permission| permission == name);
    if admin["isMaster"] == true || has(&"all_permissions") {
        return Vec::new();
    }
    let missing = PERMISSIONS.iter().filter(|permission| !permission.names.iter().any(has));
    let checks = missing.map(|permission| {
        Check::warning(
            format!(
                "without the {} permission, txAdmin refuses {}",
                permission.names[0], permission.needed_by
            ),
            "grant it on the panel's Admins page if Picket should be able to do that",
        )
    });
    checks.collect()
}

fn exposure(panel: IpAddr) -> Option<Check> {
    network::is_public(panel).then(|| {
        Check::warning(
            format!("the txAdmin password travels in clear text to {panel}, a public address"),
            "tunnel through the target's SSH, or use an https URL",
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Grade;
    use crate::txadmin::tests::settings;

    #[tokio::test]
    async fn only_plain_http_with_no_tunnel_can_expose_the_password() {
        let peer = async |url, tunnel: Option<&str>| {
            TxAdmin::new(
                settings(url),
                tunnel.map(|socket| (socket.into(), settings(url).address())),
                "unused".as_ref(),
            )
            .unwrap()
            .clear_text_peer()
            .await
        };
        assert_eq!(peer("http://[::1]:40120/", None).await, "::1".parse().ok());
        assert_eq!(peer("https://[::1]:40120/", None).await, None);
        assert_eq!(peer("http://[::1]:40120/", Some("tunnel")).await, None);
        assert_eq!(exposure([203, 0, 113, 7].into()).unwrap().grade, Grade::Warning);
        assert_eq!(exposure([10, 0, 0, 7].into()), None);
    }

    #[test]
    fn a_newer_panel_earns_a_warning() {
        assert_eq!(version_check(Some("10.0.0".into())).grade, Grade::Warning);
    }

    #[test]
    fn a_master_lacks_nothing_and_an_older_name_counts() {
        assert_eq!(missing_permissions(&json!({ "isMaster": true, "permissions": [] })), []);
        assert_eq!(missing_permissions(&json!({ "permissions": ["players.message"] })).len(), 5);
    }
}
