//! A wall clock of the daemon's own, through libfaketime.

use std::process::Command;

use super::Scratch;

impl Scratch {
    /// Returns the variables for a program whose clock [`Self::set_clock`] sets.
    pub fn clock_variables(&self) -> Vec<(&'static str, String)> {
        let asked =
            Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output();
        let library = asked.expect("this test needs `faketime`: apt-get install faketime").stdout;
        vec![
            ("LD_PRELOAD", String::from_utf8(library).unwrap().trim().to_owned()),
            ("FAKETIME_TIMESTAMP_FILE", self.path("clock").display().to_string()),
            ("FAKETIME_NO_CACHE", "1".to_owned()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".to_owned()),
            ("NO_FAKE_STAT", "1".to_owned()),
        ]
    }

    /// Sets the clock to this many seconds ahead of the machine's.
    pub fn set_clock(&self, offset: i64) -> &Self {
        self.write("next-clock", format!("{offset:+}\n")).rename("next-clock", "clock");
        self
    }
}
