//! Reads part of a file, with its secrets masked.
//!
//! A wide margin is read and masked with each range, so that no choice of ranges can part a secret
//! from the name that gives it away.

use picket_core::probe::Reply;
use picket_core::redact::{FILE_MARGIN, Redactor, is_binary};

use super::Refusal;
use super::tree::{Kind, Tree, name_of};

const MAX_READ_BYTES: u64 = 1 << 20;
/// Enough to tell what kind of file it is.
const HEAD_BYTES: u64 = 512;
/// A range that ends by here in a binary file has the rest of the head as its margin.
const HEADER_BYTES: u64 = 128;
/// Enough to tell an archive by, and too little to unpack.
const MAGIC_BYTES: u64 = 8;

/// Keys, and lists of passwords in which no name shows which word is one.
const KEY_NAMES: [&str; 9] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".pgpass",
    ".htpasswd",
    "htpasswd",
    ".netrc",
    "shadow",
];
const KEY_ENDINGS: [&str; 8] =
    [".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx"];
/// gzip, zip, 7z, RAR, xz, zstd, bzip2 and LZ4, and Git's objects and packs.
const ARCHIVES: [&[u8]; 12] = [
    b"\x1f\x8b",
    b"PK\x03\x04",
    b"7z\xbc\xaf",
    b"Rar!\x1a",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    b"BZh9",
    b"\x04\x22\x4d\x18",
    b"\x78\x01",
    b"\x78\x9c",
    b"\x78\xda",
    b"PACK\0",
];
const KEY: Refusal = Refusal::Forbidden("it is a private key or a password file");

pub async fn read(
    tree: &Tree,
    path: String,
    offset: u64,
    length: u32,
    redactor: &Redactor,
) -> Result<Reply, Refusal> {
    let place = tree.find(&path).await?;
    if place.node.kind != Kind::File {
        return Err(place.node.kind.refusal());
    }
    let name = name_of(&place.real);
    if is_named_as_key(name) {
        return Err(KEY);
    }
    let size = place.node.size;
    let start = offset.min(size);
    let end = offset.saturating_add(length.into()).min(size);
    if end - start > MAX_READ_BYTES {
        return Err(Refusal::PastLimit("one read gives at most 1 MiB"));
    }

    let file = tree.open(&place.real).await?;
    // UTF-16 is read from an even offset.
    let first = start.saturating_sub(FILE_MARGIN) & !1;
    let last = end.saturating_add(FILE_MARGIN).min(size);
    let is_header = end <= HEADER_BYTES;
    let wanted = if is_header || first > 0 { HEAD_BYTES.min(size) } else { last };
    let mut bytes = file.read_at(0, wanted as usize).await?;
    let head = &bytes[..bytes.len().min(HEAD_BYTES as usize)];
    if is_key(head) {
        return Err(KEY);
    }
    if end > MAGIC_BYTES && is_archive(head) {
        return Err(Refusal::Forbidden("it is an archive, in which secrets cannot be masked"));
    }
    if first > 0 || (wanted < last && !is_binary(head)) {
        bytes = file.read_at(first, (last - first) as usize).await?;
    }

    // The file may have shrunk since it was measured.
    let within = |offset: u64| ((offset - first) as usize).min(bytes.len());
    let range = within(start)..within(end);
    let masked = redactor.mask_file(name, &bytes);
    let data = masked.as_ref().unwrap_or(&bytes)[range.clone()].to_vec();
    Ok(Reply {
        is_masked: data != bytes[range],
        is_cut: end < size,
        data,
        entries: vec![place.node.entry(path)],
        ..Reply::default()
    })
}

fn is_named_as_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    KEY_NAMES.contains(&name.as_str()) || KEY_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// A key that is only a part of some other file is masked instead.
fn is_key(head: &[u8]) -> bool {
    let mut lines = head.trim_ascii_start().split(|&byte| byte == b'\n');
    let first_line = lines.next().unwrap_or_default();
    let is_pem = first_line.starts_with(b"----")
        && memchr::memmem::find(first_line, b"PRIVATE KEY").is_some();
    // In DER, a key or a bundle of keys is a sequence that starts with a small version number.
    let is_der = matches!(
        head,
        [0x30, 0x82, _, _, 2, 1, 0..=3, ..]
            | [0x30, 0x81, _, 2, 1, 0..=1, ..]
            | [0x30, _, 2, 1, 0..=1, ..]
    );
    is_pem || is_der || head.starts_with(b"PuTTY-User-Key-File")
}

fn is_archive(head: &[u8]) -> bool {
    ARCHIVES.iter().any(|magic| head.starts_with(magic)) || head.get(257..262) == Some(b"ustar")
}
