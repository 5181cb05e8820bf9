//! Whatever is said of a manifest or a script names one of its lines.

#![no_main]

use picket_fivem::formats::glob::Glob;
use picket_fivem::formats::lua::{self, Verdict};
use picket_fivem::formats::{line_at, manifest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let has_line = |line| line_at(bytes, line).is_some();
    match lua::check(bytes) {
        Verdict::Valid(calls) => assert!(calls.iter().all(|call| has_line(call.line))),
        Verdict::Invalid(error) => assert!(error.line > 0 && error.message.len() < 1000),
        Verdict::TooDeep => {}
    }
    for declaration in manifest::read(bytes).unwrap_or_default().declarations {
        assert!(has_line(declaration.line));
        assert!(Glob::new("**").matches(&declaration.value));
        Glob::new(&declaration.value).matches("client/shop/main.lua");
    }
});
