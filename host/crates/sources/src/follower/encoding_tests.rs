//! Logs that start with a BOM.

use picket_core::lines::Block;
use proptest::prelude::*;

use super::tests::Log;
use crate::reader::UNFINISHED_LINE_WAIT;

pub const BOMS: [&[u8]; 4] = [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// The text as it is written in a file that starts with `start`.
pub fn encoded(start: &[u8], text: &str) -> Vec<u8> {
    match start {
        [0xff, 0xfe, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

fn first_seen_with(history: &[u8]) -> Log {
    let mut log = Log::new(None);
    log.append("", history);
    log.forget();
    log
}

#[test]
fn the_first_new_line_is_whole_only_if_the_history_ends_with_a_line() {
    for bom in BOMS {
        // In UTF-16, the last two have the byte of a line's end in them.
        for (history, whole) in [("", true), ("old\r\n", true), ("上", false), ("ਅ", false)] {
            let mut log = first_seen_with(&[bom, &encoded(bom, history)].concat());
            log.append("", encoded(bom, "né\r\n"));
            let Block { text, broken } = log.next_block();
            assert_eq!((text.as_str(), broken.is_empty()), ("né\n", whole), "{bom:?} {history}");
        }
    }
}

#[test]
fn a_log_first_seen_inside_a_character_is_read_in_step() {
    for bom in &BOMS[2..] {
        let bytes = [bom, &encoded(bom, "old\n🔥\né\n")[..]].concat();
        for cut in 11..14 {
            let mut log = first_seen_with(&bytes[..cut]);
            log.append("", &bytes[cut..]);
            assert_eq!(log.run_for(1000), "🔥\né\n");
        }
    }
}

#[test]
fn a_bom_alone_is_not_the_start_of_a_line() {
    for bom in BOMS {
        let mut log = Log::new(Some(""));
        log.append("", bom);
        assert_eq!(log.run_for(2 * UNFINISHED_LINE_WAIT), "");
        log.append("", encoded(bom, "é\n"));
        let block = log.next_block();
        assert_eq!((block.text.as_str(), block.broken), ("é\n", vec![]));
    }
}

#[test]
fn a_log_that_is_overwritten_is_read_by_its_new_bom() {
    let mut log = Log::new(Some("old\n"));
    let mut written = String::new();
    for (n, bom) in BOMS.iter().chain(BOMS.iter().rev()).enumerate() {
        let line = format!("{n} é\n");
        std::fs::write(log.path(""), [bom, &encoded(bom, &line)[..]].concat()).unwrap();
        written += &line;
        assert_eq!(log.run_for(1000), written);
    }
}

#[test]
fn a_named_encoding_is_read_in_any_pieces_and_a_bom_overrides_it() {
    let text = "エラー 表示\nok\n";
    let utf16 = encoded(BOMS[2], text);
    for (label, bytes) in [
        ("shift_jis", encoding_rs::SHIFT_JIS.encode(text).0.into_owned()),
        ("gb18030", encoding_rs::GB18030.encode(text).0.into_owned()),
        ("utf-16be", encoded(BOMS[3], text)),
        ("windows-1252", [BOMS[2], &utf16].concat()),
        ("utf-16le", [BOMS[1], text.as_bytes()].concat()),
    ] {
        let mut log = Log::new(Some(""));
        log.label = picket_core::lines::parse_label(label).ok();
        for piece in bytes.chunks(3) {
            log.restart();
            log.append("", piece);
            log.run_for(1);
        }
        assert_eq!(log.run_for(1000), text, "{label}");
    }
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(100))]

    #[test]
    fn writes_may_end_and_restarts_come_at_any_byte(
        files in prop::collection::vec(
            (prop::sample::select(&BOMS[..]), "[aé上ਅ！🔥\n]{0,7}", 1..8usize, any::<bool>()),
            1..4,
        ),
    ) {
        let mut log = Log::new(Some(""));
        let mut written = String::new();
        for (n, (bom, text, piece, restarts)) in files.into_iter().enumerate() {
            let text = format!("{text}{n}\n");
            for bytes in [bom, &encoded(bom, &text)].concat().chunks(piece) {
                log.append("", bytes);
                log.run_for(1);
                if restarts {
                    log.restart();
                }
            }
            written += &text;
            log.rotate(false);
        }
        prop_assert_eq!(log.run_for(2000), written);
    }
}
