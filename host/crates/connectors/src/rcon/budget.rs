//! Keeps commands under FXServer's limit, past which it drops them without a word.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use picket_core::time::{MINUTE, Millis};
use picket_platform::clock;
use serde::{Deserialize, Serialize};

use crate::rations::Ration;

/// The server allows 5. The last is left for another tool at the same address.
const BURST: Millis = 4;
/// The server refills in 5 s. The rest allows for uneven network delay.
const REFILL: Millis = 5250;
/// No command waits so long that the budget is whole later than this.
const FURTHEST: Millis = MINUTE;

#[derive(Default, Serialize, Deserialize)]
struct Budget {
    whole_at: Millis,
}

/// Books a turn and says how long to wait for it, unless that is longer than `patience`.
pub fn book(state_dir: &Path, server: SocketAddr, patience: Duration) -> Option<Duration> {
    let ration = Ration::<Budget>::new(state_dir, "rcon", &server.to_string());
    let wait = ration.update(|budget| budget.book(clock::now(), patience.as_millis() as Millis));
    wait.map(Duration::from_millis)
}

impl Budget {
    fn book(&mut self, now: Millis, patience: Millis) -> Option<Millis> {
        if self.whole_at > now + FURTHEST {
            // The clock has been set back, so how much is left is not known.
            self.whole_at = now + REFILL * BURST;
        }
        self.whole_at = self.whole_at.max(now);
        let wait = (self.whole_at - now).saturating_sub(REFILL * (BURST - 1));
        (wait <= patience).then(|| {
            self.whole_at += REFILL;
            wait
        })
    }
}

#[cfg(test)]
mod tests {
    use picket_core::time::DAY;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_burst_is_free_and_then_turns_are_spaced_or_refused() {
        let mut budget = Budget::default();
        let waits = [(); 7].map(|()| budget.book(DAY, REFILL));
        assert_eq!(waits, [Some(0), Some(0), Some(0), Some(0), Some(REFILL), None, None]);
        assert_eq!(budget.book(DAY + REFILL, REFILL), Some(REFILL));
    }

    #[test]
    fn a_clock_that_is_set_back_costs_one_wait() {
        let mut budget = Budget::default();
        budget.book(2 * DAY, 0).unwrap();
        assert_eq!(budget.book(DAY, REFILL), Some(REFILL));
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(200))]

        #[test]
        fn the_server_has_a_token_for_every_turn(gaps in prop::collection::vec(0..9000u64, 1..80)) {
            let mut budget = Budget::default();
            let mut tokens = 5.0;
            let mut now = DAY;
            let mut last = now;
            for gap in gaps {
                now += gap;
                let Some(wait) = budget.book(now, REFILL * 3) else { continue };
                tokens = f64::min(5.0, tokens + (now + wait - last) as f64 * 0.0002) - 1.0;
                last = now + wait;
                prop_assert!(tokens >= 0.0);
            }
        }
    }
}
