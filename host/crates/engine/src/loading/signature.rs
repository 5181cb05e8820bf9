//! Checks minisign signatures.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use minisign::SignatureBox;
use picket_config::TrustedKey;
use picket_core::text::decode;

pub const MAX_SIGNATURE_BYTES: u64 = 16 << 10;
/// 64 bytes in Base64.
const COMMENT_SIGNATURE_LENGTH: usize = 88;

/// What a signature says about some bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum Signed {
    No,
    By(TrustedKey),
    /// It names a key that is not trusted, whose id this is. Nothing can be checked without the key
    /// itself.
    ByStranger(String),
    /// The signature is bad, for this reason.
    Badly(String),
}

impl Signed {
    pub fn check(bytes: &[u8], signature: Option<&[u8]>, keys: &[TrustedKey]) -> Self {
        let Some(signature) = signature else { return Self::No };
        let Some(signature) = parse(signature) else {
            return Self::Badly("its signature is not in minisign's format".to_owned());
        };
        let named: Vec<_> =
            keys.iter().filter(|trusted| trusted.key.keynum() == signature.keynum()).collect();
        let verifies = |trusted: &&&TrustedKey| {
            let quiet = true;
            let echo = false;
            let legacy = true;
            minisign::verify(&trusted.key, &signature, Cursor::new(bytes), quiet, echo, legacy)
                .is_ok()
        };
        match (named.iter().find(verifies), named.first()) {
            (Some(&key), _) => Self::By(key.clone()),
            (None, Some(key)) => Self::Badly(format!(
                "it does not match its signature by `{}`, so it has changed since it was signed",
                key.name
            )),
            (None, None) => Self::ByStranger(key_id(signature.keynum())),
        }
    }

    pub fn signer(&self) -> Option<&TrustedKey> {
        if let Self::By(key) = self { Some(key) } else { None }
    }
}

/// Formats a key's id as minisign shows it.
pub fn key_id(number: &[u8]) -> String {
    number.iter().rev().map(|byte| format!("{byte:02X}")).collect()
}

pub fn signature_path(pack: &Path) -> PathBuf {
    pack.with_added_extension("minisig")
}

/// The signature beside a pack, if it has one.
pub fn read_signature(pack: &Path) -> io::Result<Option<Vec<u8>>> {
    let path = signature_path(pack);
    // Opening a pipe would block.
    if !path.is_file() {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn parse(signature: &[u8]) -> Option<SignatureBox> {
    let text = decode(signature).ok()?;
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    // The minisign crate indexes this line without checking its length.
    let last = lines.get(3)?.trim();
    (last.len() == COMMENT_SIGNATURE_LENGTH && last.ends_with("==")).then_some(())?;
    SignatureBox::from_string(&lines.join("\n")).ok()
}

#[cfg(test)]
mod tests {
    use minisign::KeyPair;
    use proptest::prelude::*;

    use super::*;

    fn signed() -> (String, [TrustedKey; 1]) {
        let KeyPair { pk, sk } = KeyPair::generate_unencrypted_keypair().unwrap();
        let signature = minisign::sign(None, &sk, &b"pack"[..], Some("comment"), Some("")).unwrap();
        (signature.to_string(), [TrustedKey { name: "ours".into(), key: pk }])
    }

    #[test]
    fn a_signature_holds_however_it_was_saved_but_only_for_its_bytes_and_comment() {
        let (signature, keys) = signed();
        let check = |bytes: &[u8], text: &str| Signed::check(bytes, Some(text.as_bytes()), &keys);
        let saved = format!("\u{feff}{}", signature.replace('\n', "\r\n\r\n"));
        assert_eq!(check(b"pack", &saved).signer(), Some(&keys[0]));
        assert!(matches!(check(b"pack ", &signature), Signed::Badly(_)));
        let recommented = signature.replace(": comment", ": other");
        assert!(matches!(check(b"pack", &recommented), Signed::Badly(_)));
        assert!(matches!(check(b"pack", &signed().0), Signed::ByStranger(_)));
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(64))]

        #[test]
        fn a_signature_with_a_piece_missing_is_never_good(start in 20..220usize, length in 2..20usize) {
            let (mut signature, keys) = signed();
            signature.replace_range(start..(start + length).min(signature.len()), "");
            let signed = Signed::check(b"pack", Some(signature.as_bytes()), &keys);
            prop_assert!(signed.signer().is_none());
        }
    }
}
