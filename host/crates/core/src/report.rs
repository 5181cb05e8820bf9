//! What a pack says besides its findings: that trouble is over, or what a target is doing.

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// `summary` is the all-clear's title.
    Recovered { what: Mended, summary: Option<String> },
    /// `note` is a few words, such as "stopped by Ana".
    Phase { phase: Phase, note: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Mended {
    Incident { pack: String, rule: String, key: String },
    Subject(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Starting,
    Running,
    /// On purpose. A crash is no phase.
    Stopping,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Stopping => "stopping",
        }
    }
}
