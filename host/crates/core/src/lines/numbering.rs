//! The number by which a person finds a line.
//!
//! Diagnosis counts a stream's lines as they come, and orders them by that running number. For a
//! followed log it is not the number in the file: reading starts at the end, and files are rotated.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numbering {
    /// The running number will do, as in a file that is read from its start.
    #[default]
    Running,
    /// From 1, in the file that the line was read from.
    InFile(u64),
    Unknown,
}

impl Numbering {
    /// That of the line which comes this many lines later.
    pub fn after(self, lines: u64) -> Self {
        if let Self::InFile(number) = self { Self::InFile(number + lines) } else { self }
    }

    /// The number to show for the line with this running number.
    pub fn shown(self, running: u64) -> Option<u64> {
        match self {
            Self::Running => Some(running),
            Self::InFile(number) => Some(number),
            Self::Unknown => None,
        }
    }
}
