//! Who wrote a line, where several writers share one log.

/// Each part is a hash of names. All are zero for a line that names no writer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lane {
    /// The container, task or host, and its stream.
    group: u64,
    /// These two are for syslog and the journal.
    program: u64,
    process: u64,
    /// The id of the lane of the envelope around its own, if it is in one.
    outer: u64,
    /// It is the kernel or systemd, which tell of other programs' failures.
    is_system: bool,
}

impl Lane {
    pub fn named(name: &str) -> Self {
        Self { group: hash(name), ..Self::default() }
    }

    pub fn of_process(host: &str, program: &str, pid: &str) -> Self {
        Self {
            group: hash(host),
            program: hash(program),
            process: hash(pid),
            outer: 0,
            is_system: matches!(
                program,
                "kernel" | "systemd" | "systemd-coredump" | "systemd-oomd"
            ),
        }
    }

    /// That of a record in an envelope which is itself in this lane.
    pub fn holding(self, inner: Self) -> Self {
        if inner == Self::default() {
            return self;
        }
        let speaker = if inner.program == 0 { self } else { inner };
        Self { group: self.group.rotate_left(7) ^ inner.group, outer: self.id(), ..speaker }
    }

    /// Whether its lines stand among the other's as lines that name no writer do.
    pub fn is_around(self, other: Self) -> bool {
        self == Self::default() || self.id() == other.outer
    }

    /// Whether one failure can show in both, as it can in two processes of one server.
    pub fn is_related_to(self, other: Self) -> bool {
        self.group == other.group
            && (self.program == other.program || self.is_system || other.is_system)
    }

    /// It is saved, so it must not change between releases.
    pub fn id(self) -> u64 {
        self.group ^ self.program.rotate_left(21) ^ self.process.rotate_left(42)
    }
}

/// FNV-1a, which is quick on short names. A clash only lets two writers' lines mix.
fn hash(name: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}
