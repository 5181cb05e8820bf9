//! `[target.txadmin]`.

use picket_config::{Address, Spanned, TargetReader, host_of, site};
use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ssh::config::check_tunnel;

/// FXServer's console is in the first. Players' drops and crashes are only in the second.
pub const TXADMIN_LOGS: [&str; 2] = ["fxserver.log", "server.log"];

#[derive(Clone, Debug, PartialEq)]
pub struct TxAdmin {
    /// HTTP or HTTPS, with no login or query. Its path ends in `/`.
    pub url: Url,
    pub user: String,
    pub password: Secret,
    /// The panel's `TXHOST_API_TOKEN`, with which v8 tells whether the server is up.
    pub status_token: Option<Secret>,
    pub tunnel: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenTxAdmin {
    /// The panel, such as `http://127.0.0.1:40120`.
    url: Spanned<String>,
    /// An admin's name.
    user: String,
    /// That admin's password.
    password: Secret,
    /// The panel's `TXHOST_API_TOKEN`, on v8.
    status_token: Option<Secret>,
    /// The folder of `fxserver.log` and `server.log`.
    pub logs_dir: Option<Spanned<String>>,
    /// Connect through the target's SSH, to the address as seen from there.
    tunnel: Option<Spanned<bool>>,
}

impl TxAdmin {
    pub fn address(&self) -> Address {
        Address {
            host: host_of(&self.url).to_owned(),
            port: self.url.port_or_known_default().unwrap_or_default(),
        }
    }
}

impl WrittenTxAdmin {
    pub fn check(self, target: &TargetReader) -> Result<TxAdmin, Diagnostic> {
        let document = target.document;
        let url = site(self.url.get_ref()).ok_or_else(|| {
            let hint = r#"write it as "http://127.0.0.1:40120", with no login in it"#;
            document.error_at(&self.url, "this is not the address of a panel", hint)
        })?;
        Ok(TxAdmin {
            url,
            user: self.user,
            password: self.password,
            status_token: self.status_token,
            tunnel: check_tunnel(self.tunnel, target)?,
        })
    }
}
