//! The header of a streamed asset, which says how much memory it needs.

/// How many bytes [`memory`] needs.
pub const HEADER_BYTES: u32 = 16;

/// What an asset needs of a player's memory, in bytes.
#[derive(Debug, PartialEq)]
pub struct Memory {
    pub virtual_bytes: u64,
    pub physical_bytes: u64,
}

/// None if the file is no plain `RSC7` asset.
pub fn memory(header: &[u8]) -> Option<Memory> {
    let ([_version, virtual_flags, physical_flags, ..], _) =
        header.strip_prefix(b"RSC7")?.as_chunks::<4>()
    else {
        return None;
    };
    Some(Memory {
        virtual_bytes: size(u32::from_le_bytes(*virtual_flags)),
        physical_bytes: size(u32::from_le_bytes(*physical_flags)),
    })
}

/// The flags count pages of nine sizes, each twice the one before.
fn size(flags: u32) -> u64 {
    let field = |lowest_bit: u32, bits: u32| u64::from(flags >> lowest_bit) & ((1 << bits) - 1);
    let small = field(27, 1) + 2 * field(26, 1) + 4 * field(25, 1) + 8 * field(24, 1);
    let large = 16 * field(17, 7) + 32 * field(11, 6) + 64 * field(7, 4) + 128 * field(5, 2);
    (512 << field(0, 4)) * (small + large + 256 * field(4, 1))
}
