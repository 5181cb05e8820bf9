//! A pattern pack as one `.wasm` file: the component that runs it, and its text in a custom section.

use std::borrow::Cow;
use std::ops::Range;

use picket_builtin::PATTERNS_COMPONENT;
use picket_core::diagnostic::Diagnostic;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{BinaryReader, Parser};

use super::files::MAX_TOML_BYTES;

const SECTION: &str = "picket:source";
const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION_ID: u8 = 0;

pub fn stamp(source: &str) -> Vec<u8> {
    let mut wasm = PATTERNS_COMPONENT.to_vec();
    CustomSection { name: SECTION.into(), data: source.as_bytes().into() }
        .append_to_component(&mut wasm);
    wasm
}

/// The component without its stamp, so that all such packs share one compiled form, and the text.
pub fn unstamp(wasm: &[u8]) -> Result<(Cow<'_, [u8]>, Option<String>), Diagnostic> {
    let damaged = |what: &str| Diagnostic::new(what, "build it again with `picket pack build`");
    // A malformed component goes to the compiler unchanged, and the compiler says what is wrong.
    match &stamps(wasm).unwrap_or_default()[..] {
        [] => Ok((wasm.into(), None)),
        [(_, text)] if text.len() as u64 > MAX_TOML_BYTES => Err(Diagnostic::new(
            format!("the pattern pack in it is over {} MiB", MAX_TOML_BYTES >> 20),
            "split it into several packs",
        )),
        [(place, text)] => {
            let text =
                str::from_utf8(text).map_err(|_| damaged("the pattern pack in it is damaged"))?;
            let component = [&wasm[..place.start], &wasm[place.end..]].concat();
            Ok((component.into(), Some(text.to_owned())))
        }
        _ => Err(damaged("it holds more than one pattern pack")),
    }
}

/// Up to two stamps of the outermost component. `Parser` would also enter the nested ones.
fn stamps(wasm: &[u8]) -> wasmparser::Result<Vec<(Range<usize>, &[u8])>> {
    let mut reader = BinaryReader::new(wasm, 0);
    let mut found = Vec::new();
    reader.read_bytes(HEADER_BYTES)?;
    while Parser::is_component(wasm) && !reader.eof() && found.len() < 2 {
        let start = reader.current_position();
        let id = reader.read_u8()?;
        let mut section = reader.read_reader()?;
        if id == CUSTOM_SECTION_ID && section.read_unlimited_string()? == SECTION {
            let text = section.read_bytes(section.bytes_remaining())?;
            found.push((start..reader.current_position(), text));
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with_section(mut wasm: Vec<u8>, name: &str, data: &[u8]) -> Vec<u8> {
        CustomSection { name: name.into(), data: data.into() }.append_to_component(&mut wasm);
        wasm
    }

    #[test]
    fn a_stamp_that_is_double_damaged_or_huge_is_refused() {
        let plain = || PATTERNS_COMPONENT.to_vec();
        for (wasm, message) in [
            (with_section(stamp("a"), SECTION, b"b"), "more than one"),
            (with_section(plain(), SECTION, b"\xff"), "damaged"),
            (with_section(plain(), SECTION, &vec![b'#'; (4 << 20) + 1]), "over 4 MiB"),
        ] {
            assert!(unstamp(&wasm).unwrap_err().message.contains(message), "{message}");
        }
    }

    #[test]
    fn a_nested_stamp_is_not_the_packs() {
        let wasm = wat::parse_str(r#"(component (component (@custom "picket:source" "a")))"#);
        assert_eq!(unstamp(&wasm.unwrap()).unwrap().1, None);
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(64))]

        #[test]
        fn a_stamp_comes_off_whole(text in ".{0,300}", other in any::<Vec<u8>>(), cut in 1..400usize) {
            let wasm = with_section(stamp(&text), "other", &other);
            let (component, source) = unstamp(&wasm).unwrap();
            prop_assert!(*component == with_section(PATTERNS_COMPONENT.to_vec(), "other", &other));
            prop_assert_eq!(source.as_ref(), Some(&text));

            let (_, source) = unstamp(&wasm[..wasm.len() - cut]).unwrap();
            prop_assert!(source.is_none_or(|source| source == text));
        }
    }
}
