//! No line turns the clock back, and no message changes the time that its line's stamp gives.

#![no_main]

use jiff::Timestamp;
use picket_core::lines::LogClock;

const FORMS: [&str; 6] = [
    "%Y-%m-%dT%H:%M:%SZ ",
    "%Y/%m/%d %H:%M:%S [error] ",
    "::1 - - [%d/%b/%Y:%H:%M:%S +0000] ",
    "%b %d, %Y %I:%M:%S %p ",
    "[%s] ",
    r#"{"time":"%Y-%m-%dT%H:%M:%SZ","msg":""#,
];

libfuzzer_sys::fuzz_target!(|input: (u8, u32, u16, &str)| {
    let (form, start, gap, text) = input;
    let mut clock = LogClock::starting_at(0);
    for line in text.lines() {
        if line.is_empty() {
            clock.start_another_log();
        }
        let before = clock.now();
        let is_stamped = clock.read(line);
        let after = clock.now();
        assert!(after == before || is_stamped && after > before);
        clock.read(line);
        assert_eq!(clock.now(), after, "the same stamp twice");
    }

    let (mut clock, form) = (LogClock::starting_at(0), FORMS[usize::from(form) % FORMS.len()]);
    let start = 1_000_000_000 + i64::from(start / 4);
    for (second, message) in [(start, ""), (start + i64::from(gap), text)] {
        let stamp = Timestamp::from_second(second).unwrap().strftime(form);
        assert!(clock.read(&format!("{stamp}{message}")));
    }
    assert_eq!(clock.now(), u64::from(gap) * 1000);
});
