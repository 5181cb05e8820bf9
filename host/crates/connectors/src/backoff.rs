//! How long to wait before trying again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// By then any pause has reached its longest.
const MAX_DOUBLINGS: u32 = 32;

/// It doubles from `first` with each earlier failure. Jitter keeps the connectors of many targets
/// from all coming back at once. No pause is shorter than `first`, or longer than `longest`.
pub fn pause(first: Duration, longest: Duration, earlier_failures: u32) -> Duration {
    // Jitter adds up to as much again.
    let pauses = ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest / 2);
    let mut pauses = pauses.with_jitter().without_max_times().build();
    pauses.nth(earlier_failures.min(MAX_DOUBLINGS) as usize).unwrap_or(longest).min(longest)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn pauses_double_up_to_a_cap_and_differ() {
        let after = |failures| pause(Duration::from_secs(1), Duration::from_secs(30), failures);
        for (failures, least) in [(0, 1), (1, 2), (2, 4), (3, 8), (4, 15), (u32::MAX, 15)] {
            let least = Duration::from_secs(least);
            let pauses: HashSet<Duration> = (0..50).map(|_| after(failures)).collect();
            assert!(pauses.len() > 1);
            assert!(pauses.iter().all(|pause| (least..=least * 2).contains(pause)), "{pauses:?}");
        }
    }
}
