//! An author's keys, in minisign's formats.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minisign::{KeyPair, PublicKey, SecretKey};
use picket_core::text::{decode, printable};
use picket_engine::loading::{PackFile, signature_path};

use super::files::is_taken;

/// The secret key's path and the public key's.
pub fn paths(name: &Path) -> Result<[PathBuf; 2]> {
    let is_spelled_out = name.extension().is_some_and(|extension| extension == "key");
    let name = if is_spelled_out { &name.with_extension("") } else { name };
    let paths = ["key", "pub"].map(|extension| name.with_added_extension(extension));
    for path in &paths {
        ensure!(!is_taken(path), "{} is already there; choose another name", path.display());
    }
    Ok(paths)
}

pub fn generate([secret, public]: &[PathBuf; 2], password: Option<String>) -> Result<PublicKey> {
    let KeyPair { pk, sk } = match password {
        Some(password) => KeyPair::generate_encrypted_keypair(Some(password))?,
        None => KeyPair::generate_unencrypted_keypair()?,
    };
    let secret_text = sk.to_box(Some("minisign secret key"))?.into_string();
    for (path, text, mode) in
        [(secret, secret_text, 0o600), (public, pk.to_box()?.into_string(), 0o644)]
    {
        (OpenOptions::new().write(true).create_new(true).mode(mode).open(path))
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(pk)
}

/// Asks for the password only if the key has one.
pub fn open(path: &Path, password: impl FnOnce() -> Result<String>) -> Result<SecretKey> {
    let shown = path.display();
    let text = fs::read(path)
        .and_then(|bytes| decode(&bytes))
        .with_context(|| format!("cannot read {shown}"))?;
    // The library's own reader wants a checksum that `minisign -G -W` does not write.
    let bytes = text.lines().nth(1).and_then(|line| BASE64_STANDARD.decode(line.trim()).ok());
    let key = bytes.and_then(|bytes| SecretKey::from_bytes(&bytes).ok()).with_context(|| {
        format!("{shown} is not a minisign secret key; `picket pack keygen` makes one")
    })?;
    if !key.is_encrypted() {
        return Ok(key);
    }
    SecretKey::from_box(text.into(), Some(password()?))
        .map_err(|why| anyhow!("cannot open {shown}: {why}"))
}

/// Writes the signature beside the pack, and gives its path.
pub fn sign(file: &PackFile, key: &SecretKey) -> Result<PathBuf> {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let now = jiff::Timestamp::now().as_second();
    let comment = format!("timestamp:{now}\tfile:{}\thashed", printable(&name));
    let public = PublicKey::from_secret_key(key)?;
    let signature = minisign::sign(
        Some(&public),
        key,
        &file.bytes[..],
        Some(&comment),
        Some("signature of a Picket pack"),
    )?;
    let path = signature_path(&file.path);
    fs::write(&path, signature.to_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
