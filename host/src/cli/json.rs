//! `--json`: one object a line.

use std::io::{self, Write};

use picket_core::text::is_risky;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, SafeForTerminals))?;
    out.write_all(b"\n")
}

/// JSON itself lets through control characters that a terminal obeys, such as U+009B.
struct SafeForTerminals;

impl Formatter for SafeForTerminals {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        // Most text is plain, and a fold over bytes uses SIMD.
        if text.bytes().fold(true, |plain, byte| plain & (byte < 0x7f)) {
            return out.write_all(text.as_bytes());
        }
        while let Some((at, risky)) =
            text.char_indices().find(|(_, character)| is_risky(*character))
        {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(risky))?;
            text = &text[at + risky.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
