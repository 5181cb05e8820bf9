//! Gives each token a share of the server, so that none can keep another out.
//!
//! A connection needs a seat to be served, and keeps it until its next request or its end. Whatever a
//! client does with its seats, such as sending or reading slowly, only its own token has to wait.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use axum::http::StatusCode;
use picket_core::principal::Actor;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Failure;
use super::caller::{Bearer, Caller};

const SEATS_PER_TOKEN: usize = 24;
/// There can be many users and sessions, so they also have a limit together.
const SEATS_IN_POOL: usize = 3 * SEATS_PER_TOKEN;
/// The operator's, the agent's and everyone else's.
pub const MAX_SEATS: usize = 2 * SEATS_PER_TOKEN + SEATS_IN_POOL;
/// Fewer than a token's seats, so that its live logs cannot keep its own approval out.
const STREAMS_PER_TOKEN: usize = 16;
/// Reads queue for the database, so this bounds how many of one token's can be ahead of another's.
const READS_PER_TOKEN: usize = 2;
/// Longer than an idle connection keeps its seat.
const WAIT_FOR_SEAT: Duration = Duration::from_secs(8);

/// A user has one share, however many sessions they open.
#[derive(PartialEq, Eq, Hash)]
enum Holder {
    User(String),
    Other(Bearer),
}

pub struct Seats {
    /// A share lasts while any connection uses it.
    shares: Mutex<HashMap<Holder, Weak<Share>>>,
    pool: Arc<Semaphore>,
}

pub struct Share {
    /// None for the two tokens of the state folder, which are always sure of theirs.
    pool: Option<Arc<Semaphore>>,
    seats: Arc<Semaphore>,
    streams: Arc<Semaphore>,
    pub reads: Semaphore,
}

pub struct Seat {
    pub share: Arc<Share>,
    _own: OwnedSemaphorePermit,
    _in_pool: Option<OwnedSemaphorePermit>,
}

impl Seats {
    pub fn new() -> Self {
        Self { shares: Mutex::default(), pool: Arc::new(Semaphore::new(SEATS_IN_POOL)) }
    }

    pub async fn take(&self, caller: &Caller) -> Result<Seat, Failure> {
        let share = self.share_of(caller);
        let seated = async {
            let own = share.seats.clone().acquire_owned().await.ok()?;
            let in_pool = match share.pool.clone() {
                None => None,
                Some(pool) => Some(pool.acquire_owned().await.ok()?),
            };
            Some(Seat { share, _own: own, _in_pool: in_pool })
        };
        tokio::time::timeout(WAIT_FOR_SEAT, seated).await.ok().flatten().ok_or_else(|| {
            let why = "this token has too many requests open; finish or close some, and try again";
            Failure(StatusCode::TOO_MANY_REQUESTS, why.into())
        })
    }

    fn share_of(&self, caller: &Caller) -> Arc<Share> {
        let holder = match &caller.principal.actor {
            Actor::User { name } => Holder::User(name.clone()),
            _ => Holder::Other(caller.bearer),
        };
        let mut shares = self.shares.lock().unwrap();
        if let Some(share) = shares.get(&holder).and_then(Weak::upgrade) {
            return share;
        }
        let is_pooled = !matches!(caller.bearer, Bearer::Operator | Bearer::Agent);
        let share = Arc::new(Share {
            pool: is_pooled.then(|| self.pool.clone()),
            seats: Arc::new(Semaphore::new(SEATS_PER_TOKEN)),
            streams: Arc::new(Semaphore::new(STREAMS_PER_TOKEN)),
            reads: Semaphore::new(READS_PER_TOKEN),
        });
        shares.retain(|_, share| share.strong_count() > 0);
        shares.insert(holder, Arc::downgrade(&share));
        share
    }
}

impl Share {
    /// The pool counts as full early, or a team's open tabs would fill it with idle connections.
    pub fn is_full(&self) -> bool {
        self.seats.available_permits() == 0
            || self.pool.as_ref().is_some_and(|pool| pool.available_permits() < SEATS_PER_TOKEN)
    }

    pub fn open_stream(&self) -> Result<OwnedSemaphorePermit, Failure> {
        self.streams.clone().try_acquire_owned().map_err(|_| {
            let why = format!("{STREAMS_PER_TOKEN} live logs are open already; close one");
            Failure(StatusCode::TOO_MANY_REQUESTS, why)
        })
    }
}
