//! No cfg file's commands depend on how its lines end, or come from a line that it lacks.

#![no_main]

use picket_fivem::formats::{cfg, lines};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let commands = cfg::commands(bytes);
    let lines: Vec<&[u8]> = lines(bytes).collect();
    assert!(commands.iter().all(|command| (1..=lines.len()).contains(&(command.line as usize))));
    let as_on_windows = [b"\xEF\xBB\xBF".to_vec(), lines.join(&b"\r\n"[..])].concat();
    assert_eq!(cfg::commands(&as_on_windows), commands);
});
