//! Gives each token a share of the server, so that none can keep another out.
//!
//! A connection needs a seat to be served, and keeps it until its next request or its end. Whatever a
//! client does with its seats, such as sending or reading slowly, only its own token has to wait.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Failure;
use super::credentials::Bearer;

const SEATS_PER_TOKEN: usize = 24;
/// There can be many sessions, so they also have a limit together.
const SEATS_FOR_BROWSERS: usize = 3 * SEATS_PER_TOKEN;
/// The operator's, the agent's and the browsers'.
pub const MAX_SEATS: usize = 2 * SEATS_PER_TOKEN + SEATS_FOR_BROWSERS;
/// Fewer than a token's seats, so that its live logs cannot keep its own approval out.
const STREAMS_PER_TOKEN: usize = 16;
/// Reads queue for the database, so this bounds how many of one token's can be ahead of another's.
const READS_PER_TOKEN: usize = 2;
/// Longer than an idle connection keeps its seat.
const WAIT_FOR_SEAT: Duration = Duration::from_secs(8);

pub struct Seats {
    /// A share lasts while any connection uses it.
    shares: Mutex<HashMap<Bearer, Weak<Share>>>,
    browsers: Arc<Semaphore>,
}

pub struct Share {
    seats: Arc<Semaphore>,
    streams: Arc<Semaphore>,
    pub reads: Semaphore,
}

pub struct Seat {
    pub share: Arc<Share>,
    _own: OwnedSemaphorePermit,
    _among_browsers: Option<OwnedSemaphorePermit>,
}

impl Seats {
    pub fn new() -> Self {
        Self { shares: Mutex::default(), browsers: Arc::new(Semaphore::new(SEATS_FOR_BROWSERS)) }
    }

    pub async fn take(&self, bearer: Bearer) -> Result<Seat, Failure> {
        let share = self.share_of(bearer);
        let seated = async {
            let own = share.seats.clone().acquire_owned().await.ok()?;
            let among_browsers = match bearer {
                Bearer::Operator | Bearer::Agent => None,
                _ => Some(self.browsers.clone().acquire_owned().await.ok()?),
            };
            Some(Seat { share, _own: own, _among_browsers: among_browsers })
        };
        tokio::time::timeout(WAIT_FOR_SEAT, seated).await.ok().flatten().ok_or_else(|| {
            let why = "this token has too many requests open; finish or close some, and try again";
            Failure(StatusCode::TOO_MANY_REQUESTS, why.into())
        })
    }

    fn share_of(&self, bearer: Bearer) -> Arc<Share> {
        let mut shares = self.shares.lock().unwrap();
        if let Some(share) = shares.get(&bearer).and_then(Weak::upgrade) {
            return share;
        }
        let share = Arc::new(Share {
            seats: Arc::new(Semaphore::new(SEATS_PER_TOKEN)),
            streams: Arc::new(Semaphore::new(STREAMS_PER_TOKEN)),
            reads: Semaphore::new(READS_PER_TOKEN),
        });
        shares.retain(|_, share| share.strong_count() > 0);
        shares.insert(bearer, Arc::downgrade(&share));
        share
    }
}

impl Share {
    pub fn is_full(&self) -> bool {
        self.seats.available_permits() == 0
    }

    pub fn open_stream(&self) -> Result<OwnedSemaphorePermit, Failure> {
        self.streams.clone().try_acquire_owned().map_err(|_| {
            let why = format!("{STREAMS_PER_TOKEN} live logs are open already; close one");
            Failure(StatusCode::TOO_MANY_REQUESTS, why)
        })
    }
}
