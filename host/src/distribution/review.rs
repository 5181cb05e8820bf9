//! What speaks against installing a pack.

use std::cmp::Ordering;

use anyhow::{Result, bail, ensure};
use picket_config::{Pin, Policy};
use picket_core::action::Class;
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_engine::learning::LEARNED_FILE;
use picket_engine::loading;
use picket_engine::loading::{Loader, MAX_FILES, PackFile, Signed, sha256};
use semver::Prerelease;

use super::{Classes, Offer};

/// The kinds of action go into the lock file, which a pack must not be able to swell.
const MAX_KINDS: usize = 100;

/// What is refused unless the operator allows it by name.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Concern {
    /// Its signer's key is not in the config, so it counts as unsigned
    UnknownSigner,
    /// A [[grant]] in the config already names its file
    ConfigGrant,
    /// It has no trusted signature, and its file would be one that is exempt from needing one
    Exempt,
    /// The update has another file name, so the config's [[grant]] for it becomes a comment
    LostGrant,
    /// The update asks for more kinds of action, or for a new or changed probe; none is granted by this
    MoreActions,
    /// The update is not signed, and the pack was
    Unsigned,
    /// The update is signed by another trusted key
    NewSigner,
    /// The update's version is lower, or cannot be compared
    Older,
    /// The update has another name
    Renamed,
}

/// Makes the checks that are possible before any of the pack's code runs.
pub fn check_offer(offer: &Offer, expected: Option<&str>, policy: &Policy) -> Result<Signed> {
    let source = &offer.source;
    let actual = sha256(&offer.bytes);
    if let Some(expected) = expected {
        ensure!(expected == actual, "{source} has the SHA-256 {actual}, not the one expected");
    }
    match Signed::check(&offer.bytes, offer.signature.as_deref(), &policy.signatures.keys) {
        Signed::Badly(why) => bail!("{source}: {why}"),
        signed => Ok(signed),
    }
}

/// No flag overrides this, since the daemon would refuse the pack too.
pub fn check_required(pin: &Pin, signed: &Signed, policy: &Policy) -> Result<()> {
    let Pin { name, version, file, .. } = pin;
    match signed {
        Signed::By(_) => Ok(()),
        Signed::Badly(why) => bail!("{name} {version}: {why}"),
        _ if !policy.signatures.are_required_of(file) => Ok(()),
        Signed::No => bail!("{name} {version} is not signed, and the config requires signatures"),
        Signed::ByStranger(id) => bail!(
            "{name} {version} is signed by the key {id}, and the config requires a trusted one; \
             if you trust it, add it to [signatures.keys]"
        ),
    }
}

/// Checks that the pack fits into the lock and the folder, under a name that no other pack has.
pub fn check_place(new: &Pin, old: Option<&Pin>, policy: &Policy, loader: &Loader) -> Result<()> {
    let name = &new.name;
    let path = policy.folder.join(&new.file);
    ensure!(
        new.asks.len() <= MAX_KINDS,
        "{name} asks for over {MAX_KINDS} kinds of action and probes"
    );
    ensure!(!name.starts_with('.'), "`{name}` starts with a dot, so its file would be hidden");
    let is_learned = LEARNED_FILE.eq_ignore_ascii_case(&format!("{name}.toml"));
    ensure!(!is_learned, "the name `{name}` is kept for the rules that Picket learns");
    if old.is_some_and(|old| old.file == new.file) {
        return Ok(());
    }
    let is_rival = |pin: &&Pin| pin.name.eq_ignore_ascii_case(name) && Some(*pin) != old;
    if let Some(Pin { name, version, .. }) = policy.lock.pins.iter().find(is_rival) {
        bail!(
            "{name} {version} is installed; to replace it, run `picket pack update {name} SOURCE`"
        );
    }
    let replaces = policy.written_grant(&path).and_then(|grant| grant.replaces.as_ref());
    ensure!(
        replaces == Some(name) || loader.builtins()?.iter().all(|pack| pack.name() != name),
        "`{name}` is the name of a built-in pack; to replace that, first give {} a [[grant]] \
         with `replaces = \"{name}\"` in the config",
        path.display()
    );
    let files = if policy.folder.exists() { loading::list(&policy.folder)? } else { Vec::new() };
    let has_room = files.len() < MAX_FILES || files.contains(&path);
    ensure!(has_room, "the packs folder holds {MAX_FILES} packs, which is the most; remove one");
    for other in files.iter().filter(|other| **other != path && policy.pin(other).is_none()) {
        let pack = PackFile::read(other).and_then(|file| loader.load(&file, None));
        let is_same = pack.is_ok_and(|pack| pack.name() == name);
        ensure!(!is_same, "{} is also named `{name}`; move it away first", other.display());
    }
    Ok(())
}

/// A kind of action, or a probe without its digest, as people type it.
pub fn short_name(right: &str) -> &str {
    right.split('@').next().unwrap_or(right)
}

/// Whether this typed name stands for this entry of the lock file.
pub fn names(typed: &[String], right: &str) -> bool {
    typed.iter().any(|typed| typed == right || typed == short_name(right))
}

pub fn check_grant(kind: &String, pin: &Pin, classes: &Classes) -> Result<(), Diagnostic> {
    if !pin.asks.iter().any(|asked| names(std::slice::from_ref(kind), asked)) {
        let message = format!("{} does not ask for `{kind}`", pin.name);
        let known = pin.asks.iter().map(|asked| short_name(asked));
        return Err(Diagnostic::new(message, suggest(kind, known)));
    }
    if kind.starts_with(Pin::PROBE) {
        return Ok(());
    }
    match classes.of(kind) {
        Some(Class::Safe) => Ok(()),
        Some(Class::Risky) => Err(Diagnostic::new(
            format!("`{kind}` is RISKY, and cannot be granted"),
            "each one that the pack proposes will wait for your approval",
        )),
        None => Err(Diagnostic::new(
            format!("`{kind}` is no action of Picket's or of your config's"),
            "define it as a [[target.action]] with `safe = true`",
        )),
    }
}

/// Lists the concerns about a pack, each with its reason.
pub fn concerns(
    new: &Pin,
    signed: &Signed,
    old: Option<&Pin>,
    is_edit: bool,
    policy: &Policy,
) -> Vec<(Concern, String)> {
    let mut found = Vec::new();
    if let Signed::ByStranger(id) = signed {
        let why = format!("it is signed by the key {id}, which is not in [signatures.keys]");
        found.push((Concern::UnknownSigner, why));
    }
    let is_new_file = old.is_none_or(|old| old.file != new.file);
    if is_new_file && policy.written_grant(&policy.folder.join(&new.file)).is_some() {
        let why = format!("it would get the [[grant]] that the config has for {}", new.file);
        found.push((Concern::ConfigGrant, why));
    }
    let is_exempt = policy.signatures.required && !policy.signatures.are_required_of(&new.file);
    if is_new_file && is_exempt && signed.signer().is_none() {
        let why = format!("it has no trusted signature, and would be the exempt {}", new.file);
        found.push((Concern::Exempt, why));
    }
    let Some(old) = old else { return found };
    if is_new_file && policy.written_grant(&policy.folder.join(&old.file)).is_some() {
        let why = format!("as {}, it would lose the config's [[grant]] for {}", new.file, old.file);
        found.push((Concern::LostGrant, why));
    }
    // An edit is compared with the bytes that it was made from, and a release with the source's
    // last release.
    let expected = old.source_signer.as_ref().filter(|_| !is_edit).or(old.signer.as_ref());
    match (expected, signed.signer()) {
        (Some(_), None) => found.push((
            Concern::Unsigned,
            "the pack was signed, and this version has no trusted signature".into(),
        )),
        (Some(before), Some(now)) if *before != now.key.to_base64() => {
            found.push((Concern::NewSigner, format!("it has another signer, `{}`", now.name)))
        }
        _ => {}
    }
    if new.name != old.name {
        found.push((Concern::Renamed, format!("it is named `{}`, not `{}`", new.name, old.name)));
    }
    let from = &old.version;
    let to = &new.version;
    match compare_versions(to, from) {
        Some(Ordering::Less) => found.push((Concern::Older, format!("{to} is older than {from}"))),
        None => found.push((Concern::Older, format!("`{to}` may be older than `{from}`"))),
        Some(_) => {}
    }
    let more: Vec<&str> = new
        .asks
        .iter()
        .filter(|kind| !old.asks.contains(kind))
        .map(|kind| short_name(kind))
        .collect();
    if !more.is_empty() {
        found.push((Concern::MoreActions, format!("it now asks for {}", more.join(", "))));
    }
    found
}

/// Compares as semantic versioning does, but with any number of parts, since `1` and `2025.01` are
/// common.
fn compare_versions(one: &str, other: &str) -> Option<Ordering> {
    let parse = |text: &str| {
        let text = text.trim().trim_start_matches(['v', 'V']).split('+').next()?;
        let (numbers, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let mut numbers: Vec<u64> =
            numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        while numbers.pop_if(|number| *number == 0).is_some() {}
        Some((numbers, Prerelease::new(prerelease).ok()?))
    };
    if one == other { Some(Ordering::Equal) } else { Some(parse(one)?.cmp(&parse(other)?)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        let rising = ["0.9", "1.0.0-rc.2", "1.0.0-rc.10", "1", "v1.2", "1.10.0+x", "2025.01"];
        for pair in rising.windows(2) {
            assert_eq!(compare_versions(pair[0], pair[1]), Some(Ordering::Less), "{pair:?}");
        }
        assert_eq!(compare_versions("1", "1.0.0"), Some(Ordering::Equal));
        assert_eq!(compare_versions("latest", "latest"), Some(Ordering::Equal));
        assert_eq!(compare_versions("latest", "1"), None);
    }
}
