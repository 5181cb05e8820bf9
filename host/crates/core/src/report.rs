//! What a pack says besides its findings: that trouble is over, or what a target is doing.

use crate::finding::Finding;

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// `summary` is the all-clear's title.
    Recovered { what: Mended, summary: Option<String> },
    /// `note` is a few words, such as "stopped by Ana".
    Phase { phase: Phase, note: String },
    /// The start that is under way has got further.
    Progress,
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

impl Mended {
    /// The recoveries that would end this finding's incident.
    pub fn all_that_end(finding: &Finding) -> impl Iterator<Item = Self> {
        let own = Self::Incident {
            pack: finding.pack.clone(),
            rule: finding.rule.clone(),
            key: finding.key.clone(),
        };
        [own].into_iter().chain(finding.hints.about.clone().map(Self::Subject))
    }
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
