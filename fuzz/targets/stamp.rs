//! The `picket:source` section comes off whole, and leaves the rest of the component as it was.

#![no_main]

use picket_builtin::PATTERNS_COMPONENT;
use picket_engine::loading::{stamp, unstamp};

libfuzzer_sys::fuzz_target!(|input: (&str, &[u8])| {
    let (text, sections) = input;
    let stamped = stamp(text);
    assert_eq!(unstamp(&stamped).unwrap(), (PATTERNS_COMPONENT.into(), Some(text.to_owned())));

    let plain = [PATTERNS_COMPONENT, sections].concat();
    for wasm in [sections, &plain] {
        match unstamp(wasm) {
            Ok((component, None)) => assert_eq!(component, wasm),
            Ok((component, Some(source))) => {
                assert!(component.len() + source.len() < wasm.len());
                assert_eq!(unstamp(&component).unwrap(), (component.clone(), None));
            }
            Err(mistake) => assert!(mistake.message.contains("pattern pack")),
        }
    }
    // What follows a stamp may spoil the file, but never changes the text.
    if let Ok((component, Some(source))) = unstamp(&[&stamped, sections].concat()) {
        assert_eq!((&*component, source.as_str()), (&*plain, text));
    }
});
