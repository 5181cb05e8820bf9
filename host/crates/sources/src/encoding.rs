//! Reads any part of a file by the BOM at its start, or else by the label that it was given.
//!
//! Nothing is kept between reads, so a saved position is enough to go on from. `before` is always
//! the bytes up to `offset`: the last four at least. Only UTF-16 is decoded here, since its lines
//! do not end with one byte. The splitter decodes the rest, a line at a time.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use picket_core::lines::Label;

const BOMS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// That of a file which starts with `head`.
pub fn of(head: &[u8], label: Label) -> &'static Encoding {
    Encoding::for_bom(head).map(|(encoding, _)| encoding).or(label).unwrap_or(UTF_8)
}

/// Whether a file with only these bytes has no text yet.
pub fn is_blank(bytes: &[u8]) -> bool {
    BOMS.iter().any(|bom| bom.starts_with(bytes))
}

pub fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// What is left for the splitter to decode, after [`narrowed`].
pub fn for_splitter(encoding: &'static Encoding) -> Label {
    (!is_utf16(encoding)).then_some(encoding)
}

fn newline(encoding: &'static Encoding) -> &'static [u8] {
    if encoding == UTF_16LE {
        b"\n\0"
    } else if encoding == UTF_16BE {
        b"\0\n"
    } else {
        b"\n"
    }
}

pub fn is_line_start(encoding: &'static Encoding, offset: u64, before: &[u8]) -> bool {
    let newline = newline(encoding);
    is_blank(before) || offset.is_multiple_of(newline.len() as u64) && before.ends_with(newline)
}

/// Splits `bytes`, which were read at `offset`, after each line's end. What follows the last is
/// left out.
pub fn lines<'a>(
    encoding: &'static Encoding,
    offset: u64,
    bytes: &'a [u8],
) -> impl Iterator<Item = &'a [u8]> {
    let newline = newline(encoding);
    let mut start = 0;
    memchr::memmem::find_iter(bytes, newline)
        .map(|at| at + newline.len())
        .filter(move |&end| (offset + end as u64).is_multiple_of(newline.len() as u64))
        .map(move |end| &bytes[std::mem::replace(&mut start, end)..end])
}

/// How many lines end in `bytes`, which were read at `offset`.
pub fn count_lines(encoding: &'static Encoding, offset: u64, before: &[u8], bytes: &[u8]) -> u64 {
    if !is_utf16(encoding) {
        return memchr::memchr_iter(b'\n', bytes).count() as u64;
    }
    let straddles = !offset.is_multiple_of(2)
        && before
            .last()
            .zip(bytes.first())
            .is_some_and(|(&first, &second)| newline(encoding) == [first, second]);
    u64::from(straddles) + lines(encoding, offset, bytes).count() as u64
}

/// What `bytes` add for the splitter. A character of UTF-16 comes with the read that completes it.
pub fn narrowed<'a>(
    encoding: &'static Encoding,
    offset: u64,
    before: &[u8],
    bytes: &'a [u8],
) -> Cow<'a, [u8]> {
    if is_blank(before) {
        let all = [before, bytes].concat();
        let bom_length = Encoding::for_bom(&all).map_or(0, |(_, length)| length);
        let text = if is_blank(&all) { &[] } else { &all[bom_length..] };
        return decoded(encoding, &[], text).into_owned().into();
    }
    // The last whole code unit may be half of a pair, and half a unit may follow it.
    let pending = 2 + (offset % 2) as usize;
    decoded(encoding, &before[before.len().saturating_sub(pending)..], bytes)
}

fn decoded<'a>(encoding: &'static Encoding, seen: &[u8], bytes: &'a [u8]) -> Cow<'a, [u8]> {
    if !is_utf16(encoding) {
        return bytes.into();
    }
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let [_, text] = [seen, bytes].map(|part| decode_on(&mut decoder, part));
    text.into_bytes().into()
}

/// Decodes the next part of a stream.
pub fn decode_on(decoder: &mut encoding_rs::Decoder, bytes: &[u8]) -> String {
    let room = decoder.max_utf8_buffer_length(bytes.len()).expect("a read is small");
    let mut text = String::with_capacity(room);
    let _all_read = decoder.decode_to_string(bytes, &mut text, false);
    text
}
