//! `[target.mariadb]`.

use std::path::PathBuf;

use picket_config::{Address, Spanned, TargetReader};
use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ssh::config::check_tunnel;

const MARIADB_PORT: u16 = 3306;

#[derive(Clone, Debug, PartialEq)]
pub struct MariaDb {
    pub address: Address,
    pub database: Option<String>,
    pub read: Account,
    pub write: Option<Account>,
    pub tls: bool,
    /// Trusted beside the public authorities.
    pub tls_ca: Option<PathBuf>,
    pub tunnel: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Account {
    /// The account's name.
    pub user: String,
    /// Its password.
    pub password: Secret,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenMariaDb {
    /// A host, and a port if it is not 3306.
    address: Spanned<String>,
    /// The database to use.
    database: Option<String>,
    /// The account for reading.
    read: Account,
    /// The account for changes.
    write: Option<Account>,
    /// Require TLS.
    #[serde(default)]
    tls: bool,
    /// A file of further authorities to trust. It implies `tls`.
    tls_ca: Option<PathBuf>,
    /// Connect through the target's SSH, to the address as seen from there.
    tunnel: Option<Spanned<bool>>,
}

impl WrittenMariaDb {
    pub fn check(self, target: &TargetReader) -> Result<MariaDb, Diagnostic> {
        let document = target.document;
        Ok(MariaDb {
            address: Address::check(&self.address, MARIADB_PORT, document)?,
            database: self.database,
            read: self.read,
            write: self.write,
            tls: self.tls || self.tls_ca.is_some(),
            tls_ca: self.tls_ca.map(|path| document.resolve(&path)),
            tunnel: check_tunnel(self.tunnel, target)?,
        })
    }
}
