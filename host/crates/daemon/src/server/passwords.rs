//! Hashes passwords with Argon2id.

use anyhow::{Context, Result, anyhow};
use argon2::{Algorithm, Argon2, Params, Version};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use blake3::Hash;
use serde::{Deserialize, Serialize};

const FEWEST_CHARACTERS: usize = 12;
pub const MOST_BYTES: usize = 1024;
const FEWEST_DIFFERENT: usize = 5;

/// It keeps its own costs, so that they can be raised without locking anyone out.
#[derive(Clone, Serialize, Deserialize)]
pub struct PasswordHash {
    memory_kib: u32,
    passes: u32,
    salt: String,
    argon2id: String,
}

/// Why this will not do as the user's password.
pub fn weakness(password: &str, name: &str) -> Option<String> {
    let different: std::collections::BTreeSet<char> = password.chars().collect();
    let besides_name = password.to_lowercase().replace(name, "");
    if password.len() > MOST_BYTES {
        Some(format!("a password has {MOST_BYTES} bytes at most"))
    } else if password.chars().count() < FEWEST_CHARACTERS {
        Some(format!(
            "a password needs {FEWEST_CHARACTERS} characters or more; a few words will do"
        ))
    } else if different.len() < FEWEST_DIFFERENT || besides_name.chars().count() < FEWEST_DIFFERENT
    {
        Some("that password is too easy to guess; try a few unrelated words".to_owned())
    } else {
        None
    }
}

impl PasswordHash {
    pub fn of(password: &str) -> Result<Self> {
        let mut salt = [0; 16];
        getrandom::fill(&mut salt)?;
        let salted = Self { salt: STANDARD.encode(salt), ..Self::of_nobody() };
        Ok(Self { argon2id: STANDARD.encode(salted.derive(password)?), ..salted })
    }

    /// It matches nothing, and takes as long to say so, which hides whether a user exists.
    pub fn of_nobody() -> Self {
        Self {
            memory_kib: Params::DEFAULT_M_COST,
            passes: Params::DEFAULT_T_COST,
            salt: STANDARD.encode([0; 16]),
            argon2id: String::new(),
        }
    }

    pub fn matches(&self, password: &str) -> Result<bool> {
        // Digests compare in constant time.
        Ok(blake3::hash(STANDARD.encode(self.derive(password)?).as_bytes()) == self.digest())
    }

    pub fn digest(&self) -> Hash {
        blake3::hash(self.argon2id.as_bytes())
    }

    fn derive(&self, password: &str) -> Result<[u8; 32]> {
        let salt = STANDARD.decode(&self.salt).context("the stored password is damaged")?;
        let mut hash = [0; 32];
        Params::new(self.memory_kib, self.passes, 1, None)
            .map(|costs| Argon2::new(Algorithm::Argon2id, Version::V0x13, costs))
            .and_then(|argon2| argon2.hash_password_into(password.as_bytes(), &salt, &mut hash))
            .map_err(|error| anyhow!("the password cannot be hashed: {error}"))?;
        Ok(hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_salted_and_matches_only_its_password() {
        let [one, other] = [(); 2].map(|()| PasswordHash::of("tea at five").unwrap());
        assert_ne!(one.digest(), other.digest());
        assert!(one.matches("tea at five").unwrap() && !one.matches("Tea at five").unwrap());
        assert!(!PasswordHash::of_nobody().matches("").unwrap());
    }

    #[test]
    fn a_password_is_measured_in_characters_and_is_more_than_the_name() {
        for weak in ["пароль12345", "abababababab", "Annabelle123", &"abcde".repeat(205)] {
            assert!(weakness(weak, "annabelle").is_some(), "{weak}");
        }
        assert_eq!(weakness("чай в пять часов", "annabelle"), None);
    }
}
