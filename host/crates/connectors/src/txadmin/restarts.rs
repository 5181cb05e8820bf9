//! Spots txAdmin's own restarts in a log.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

/// Every line of [`OWN_WORD`] has one of these, and few others do.
static PHRASES: LazyLock<[Finder; 2]> =
    LazyLock::new(|| ["Restarting server", "FXServer Starting"].map(Finder::new));

/// A player's text always has a channel before it, so it cannot start a line.
static OWN_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let tag = r"(?:\[ *TXADMIN\]|║ *TXADMIN║) ";
    let terminal_tag = r"\[[0-9:]{8}\]\[tx:[A-Za-z]+\] ";
    let counters = r"\([A-Z0-9:|/]+\) ";
    // Early v7 tags nothing.
    let forms = [
        format!("(?:{tag}|{terminal_tag})(?:{counters})?Restarting server"),
        format!(r"(?:{tag})?======== (?:\[[0-9]+\] )?FXServer Starting"),
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("the pattern is fixed")
});

/// Whether txAdmin says in these whole lines that it is starting or restarting the server.
pub fn tells_of_restart(lines: &str) -> bool {
    let bytes = lines.as_bytes();
    PHRASES.iter().flat_map(|phrase| phrase.find_iter(bytes)).any(|at| {
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        OWN_WORD.is_match(&lines[start..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TELLING: [&str; 7] = [
        "║             TXADMIN║ Restarting server: Server is not responding",
        "║             TXADMIN║ (HB:61|HC:3) Restarting server: Server process close detected",
        "[             TXADMIN] Restarting server: server close detected (HB:4|HC:3)",
        "[03:00:00][tx:FXRunner] Restarting server (scheduled restart at 03:00).",
        "║             TXADMIN║ ======== [812] FXServer Starting - 1/2/2026, 3:04:05 AM",
        "[             TXADMIN] ======== [812] FXServer Starting - 2.1.2026, 03:04:05",
        "======== FXServer Starting - 1/2/2026, 3:04:05 AM",
    ];

    #[test]
    fn each_form_is_found_anywhere_in_a_block() {
        for line in TELLING {
            assert!(tells_of_restart(&format!("{line}\n")), "{line}");
            assert!(tells_of_restart(&format!("é Restarting server\n{line}\nb\n")), "{line}");
        }
    }

    #[test]
    fn a_player_cannot_forge_one() {
        for line in TELLING {
            for before in [
                "[         script:chat] ",
                "[         script:chat] Eve: \r",
                "[03:00:00] [a1b2#7] Eve: \t",
                "║             TXADMIN║ txaEvent \"playerKicked\" \"",
                "║             TXADMIN║ \n[         script:chat] ",
            ] {
                assert!(!tells_of_restart(&format!("{before}{line}\n")), "{before}{line}");
            }
        }
    }
}
