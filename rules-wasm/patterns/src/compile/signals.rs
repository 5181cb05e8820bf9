//! The signals that Picket sends, so that a mistake in a kind or a field is found at load time.

const SIGNALS: [(&str, &[&str]); 22] = [
    (
        "connector-down",
        &["connector", "error", "hint", "silent", "lost", "answering", "unreachable"],
    ),
    ("connector-up", &["connector"]),
    ("connector-removed", &["connector"]),
    ("check-down", &["check", "kind", "host", "error", "asked"]),
    ("check-up", &["check"]),
    ("check-removed", &["check"]),
    ("certificate-bad", &["check", "host", "flaw", "problem", "expires", "days_left"]),
    ("certificate-good", &["check"]),
    ("certificate-removed", &["check"]),
    ("source-failing", &["source", "error"]),
    ("source-recovered", &["source"]),
    ("source-removed", &["source"]),
    ("source-gap", &["source", "why"]),
    ("source-not-utf8", &["source"]),
    ("action-escalated", &["action", "kind", "subject", "why"]),
    ("action-unknown", &["action", "kind", "subject", "why"]),
    ("action-verified", &["action", "kind", "subject"]),
    ("stop-overran", &["phase", "note", "length"]),
    ("txadmin-console", &["lines"]),
    ("pack-quarantined", &["pack", "fault", "retry"]),
    ("pack-slow", &["pack"]),
    ("process-exit", &["code", "signal"]),
];

pub fn kinds() -> Vec<&'static str> {
    SIGNALS.iter().map(|(kind, _)| *kind).collect()
}

pub fn fields(kind: &str) -> Option<&'static [&'static str]> {
    SIGNALS.iter().find(|(known, _)| *known == kind).map(|(_, fields)| *fields)
}
