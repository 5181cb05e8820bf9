//! `[target.rcon]`.

use picket_config::{Address, Document, Spanned};
use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::fivem::GAME_PORT;

#[derive(Clone, Debug, PartialEq)]
pub struct Rcon {
    pub address: Address,
    pub password: Secret,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenRcon {
    /// A host, and a port if it is not 30120.
    address: Spanned<String>,
    /// The server's `rcon_password`.
    password: Spanned<Secret>,
}

impl WrittenRcon {
    pub fn check(self, document: &Document) -> Result<Rcon, Diagnostic> {
        let password = self.password.get_ref().reveal();
        // The rest of it would be sent as a command, and printed on the console.
        if password.is_empty()
            || password
                .contains(|character: char| character.is_whitespace() || character.is_control())
        {
            let message = "RCON cannot use a password that is empty or has a space or line break";
            let hint = "check for a stray one, or set another rcon_password in server.cfg";
            return Err(document.error_at(&self.password, message, hint));
        }
        let address = Address::check(&self.address, GAME_PORT, document)?;
        Ok(Rcon { address, password: self.password.into_inner() })
    }
}
