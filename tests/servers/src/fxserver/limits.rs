//! The limits that FXServer sets for an address outside its exempt ranges.

use std::time::Instant;

pub(super) struct Limits {
    pub(super) rcon: Bucket,
    pub(super) info: Bucket,
    pub(super) players: Bucket,
}

pub(super) struct Bucket {
    per_second: f64,
    burst: f64,
    tokens: f64,
    filled: Instant,
}

impl Limits {
    pub(super) fn new() -> Self {
        let full =
            |per_second, burst| Bucket { per_second, burst, tokens: burst, filled: Instant::now() };
        Self { rcon: full(0.2, 5.0), info: full(4.0, 10.0), players: full(4.0, 10.0) }
    }
}

impl Bucket {
    pub(super) fn take(&mut self) -> bool {
        let earned = self.filled.elapsed().as_secs_f64() * self.per_second;
        self.tokens = self.burst.min(self.tokens + earned);
        self.filled = Instant::now();
        let has_token = self.tokens >= 1.0;
        if has_token {
            self.tokens -= 1.0;
        }
        has_token
    }
}
