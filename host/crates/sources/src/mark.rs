//! A few bytes by which a file is known again.
//!
//! They are log text, and a checkpoint outlasts the time for which lines may be kept. So a mark
//! is stored as a digest, and gets its bytes back from the file that it matches.

/// Enough to tell a BOM at the start, and a line's end or half a character at the end.
const EDGE_BYTES: usize = 4;

#[derive(Clone, Debug)]
pub enum Mark {
    Bytes(Vec<u8>),
    Digest(Digest),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Digest {
    pub length: usize,
    pub hash: String,
    pub first: Vec<u8>,
    pub last: Vec<u8>,
}

impl Mark {
    pub fn to_digest(&self) -> Digest {
        match self {
            Self::Digest(digest) => digest.clone(),
            Self::Bytes(bytes) => Digest {
                length: bytes.len(),
                hash: hash(bytes),
                first: bytes[..bytes.len().min(EDGE_BYTES)].to_vec(),
                last: bytes[bytes.len().saturating_sub(EDGE_BYTES)..].to_vec(),
            },
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Digest(digest) => digest.length,
        }
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Bytes(own) => own == bytes,
            Self::Digest(digest) => digest.hash == hash(bytes),
        }
    }

    /// As much of its start as is known.
    pub fn first(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Digest(digest) => &digest.first,
        }
    }

    /// As much of its end as is known.
    pub fn last(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Digest(digest) => &digest.last,
        }
    }
}

impl PartialEq for Mark {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Digest(one), Self::Digest(other)) => one == other,
            (Self::Bytes(bytes), mark) | (mark, Self::Bytes(bytes)) => mark.matches(bytes),
        }
    }
}

impl Default for Mark {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}
