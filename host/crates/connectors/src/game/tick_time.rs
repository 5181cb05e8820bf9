//! How long the main thread's ticks take, from the running totals at `/perf`.

use std::time::Duration;

use reqwest::header::HeaderMap;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::endpoint::Endpoint;
use crate::Reach;
use crate::http::Http;

/// It is only for a chart, so it must not hold up a probe for long.
const DEADLINE: Duration = Duration::from_secs(2);
/// After the server has said that the page is closed or is not there.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(600);

pub struct TickTime {
    endpoint: Endpoint<Totals>,
    last: Mutex<Last>,
}

enum Last {
    Unknown,
    Read(Totals),
    Refused(Instant),
}

/// Since the process started.
#[derive(Clone, Copy)]
struct Totals {
    ticks: f64,
    seconds: f64,
}

impl TickTime {
    pub fn new() -> Self {
        let endpoint = Endpoint::new("perf/", HeaderMap::new(), Totals::read);
        Self { endpoint, last: Mutex::new(Last::Unknown) }
    }

    /// The mean since the last call, in milliseconds.
    pub async fn mean(&self, http: &Http) -> Option<f64> {
        let mut last = self.last.lock().await;
        if matches!(*last, Last::Refused(at) if at.elapsed() < ASK_AGAIN_AFTER) {
            return None;
        }
        let latest = match self.endpoint.get(http, DEADLINE).await {
            Ok(totals) => Last::Read(totals),
            Err(failure) if failure.reach == Reach::Rejected => Last::Refused(Instant::now()),
            Err(_) => Last::Unknown,
        };
        match (std::mem::replace(&mut *last, latest), &*last) {
            (Last::Read(earlier), Last::Read(later)) => later.mean_since(earlier),
            _ => None,
        }
    }
}

impl Totals {
    fn read(body: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(body);
        let total = |metric: &str| {
            text.lines().find_map(|line| {
                let (labels, value) =
                    line.strip_prefix(metric)?.strip_prefix('{')?.split_once("} ")?;
                labels.split(',').find(|label| *label == r#"name="svMain""#)?;
                value.split(' ').next()?.parse::<f64>().ok().filter(|value| value.is_finite())
            })
        };
        Some(Self { ticks: total("tickTime_count")?, seconds: total("tickTime_sum")? })
    }

    /// None if the thread has not ticked, or the process has restarted.
    fn mean_since(self, earlier: Self) -> Option<f64> {
        let ticks = self.ticks - earlier.ticks;
        let millis = (self.seconds - earlier.seconds) * 1000.0 / ticks;
        let rounded = (millis * 100.0).round() / 100.0;
        (ticks >= 1.0 && millis >= 0.0 && rounded.is_finite()).then_some(rounded)
    }
}

#[cfg(test)]
mod tests {
    use picket_test_servers::fxserver::{Loop, perf_text};

    use super::*;

    #[test]
    fn the_mean_is_of_the_main_threads_ticks_between_two_readings() {
        let totals = |ticks, late| {
            let network = Loop { name: "svNetwork", ticks: 9000, late: 9000 };
            let text = perf_text(&[network, Loop { name: "svMain", ticks, late }]);
            Totals::read(text.as_bytes()).unwrap()
        };
        // Half of these took 80 ms, and half 2 ms.
        assert_eq!(totals(1100, 50).mean_since(totals(1000, 0)), Some(41.0));
        assert_eq!(totals(1000, 0).mean_since(totals(1000, 0)), None);
        assert_eq!(totals(10, 0).mean_since(totals(1000, 0)), None);
        assert!(Totals::read(b"Route /perf/ not found.").is_none());
    }
}
