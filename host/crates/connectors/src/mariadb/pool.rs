//! Bounds an account's connections, and backs off when it cannot log in.
//!
//! A session is reused only if it ran nothing but Picket's own queries. The driver's pool would
//! reset and reuse any, but a reset keeps the database and role that a statement chose, and a
//! hung statement keeps its slot.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mysql_async::Error;
use mysql_async::prelude::Queryable;
use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::time::timeout;

use super::fault;
use super::fault::Fault;
use super::login::{Login, Session};
use crate::{Failure, backoff};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long closing lets a running statement finish.
const CLOSING_GRACE: Duration = Duration::from_secs(2);

pub struct Pool {
    pub login: Login,
    slots: Semaphore,
    state: Mutex<State>,
    /// Turns true to end running calls. Each holds a receiver, so closing can wait for them.
    cut: watch::Sender<bool>,
}

#[derive(Default)]
struct State {
    kept: Option<Session>,
    outage: Option<Outage>,
}

struct Outage {
    failure: Failure,
    since: Instant,
    pause: Duration,
    earlier_failures: u32,
}

/// Dropping it ends the session, and then frees the slot.
pub struct Lease<'a> {
    pub session: Session,
    _running: watch::Receiver<bool>,
    _slot: SemaphorePermit<'a>,
}

impl Pool {
    pub fn new(login: Login, slots: usize) -> Self {
        let slots = Semaphore::new(slots);
        let cut = watch::Sender::new(false);
        Self { login, slots, state: Mutex::default(), cut }
    }

    pub async fn lease(&self) -> Result<Lease<'_>, Failure> {
        let _running = self.cut.subscribe();
        let deadline = self.login.deadlines.connect;
        let _slot = match timeout(deadline, self.slots.acquire()).await {
            Ok(slot) => slot.map_err(|_| Fault::Closed.before_sending())?,
            Err(_) => {
                return Err(Failure::not_sent("Picket's connections to MariaDB are all busy")
                    .hint("try again when the statements that are running have ended"));
            }
        };
        let kept = self.state().kept.take();
        if let Some(mut session) = kept
            && self.within(deadline, session.conn().ping()).await.is_ok()
        {
            return Ok(Lease { session, _running, _slot });
        }
        let session = self.connect().await?;
        // A statement that started now might be cut, and its outcome lost.
        if self.slots.is_closed() {
            Err(Fault::Closed.before_sending())
        } else {
            Ok(Lease { session, _running, _slot })
        }
    }

    /// Saves the session for the next lease.
    pub fn keep(&self, lease: Lease) {
        let mut state = self.state();
        if !self.slots.is_closed() {
            state.kept = Some(lease.session);
        }
    }

    /// Waits for the server, until the deadline or until the pool is closed.
    pub async fn within<T>(
        &self,
        deadline: Duration,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Fault> {
        let mut cut = self.cut.subscribe();
        tokio::select! {
            biased;
            _ = cut.wait_for(|is_cut| *is_cut) => Err(Fault::Closed),
            outcome = timeout(deadline, work) => match outcome {
                Ok(outcome) => outcome.map_err(Fault::Driver),
                Err(_) => Err(Fault::Late(deadline)),
            },
        }
    }

    pub async fn close(&self) {
        self.slots.close();
        self.state().kept = None;
        let _ = timeout(CLOSING_GRACE, self.cut.closed()).await;
        self.cut.send_replace(true);
        let _ = timeout(CLOSING_GRACE, self.cut.closed()).await;
    }

    async fn connect(&self) -> Result<Session, Failure> {
        if let Some(outage) = &self.state().outage
            && outage.since.elapsed() < outage.pause
        {
            return Err(outage.failure.clone());
        }
        let opening = async { Ok(self.login.open().await) };
        let outcome = match self.within(self.login.deadlines.connect, opening).await {
            Ok(outcome) => outcome,
            Err(Fault::Late(_)) => Err(fault::silent(&self.login)),
            Err(fault) => return Err(fault.before_sending()),
        };
        let mut state = self.state();
        let earlier_failures =
            state.outage.as_ref().map_or(0, |outage| outage.earlier_failures.saturating_add(1));
        let pause = backoff::pause(FIRST_PAUSE, LONGEST_PAUSE, earlier_failures);
        let failure = outcome.as_ref().err().cloned();
        state.outage = failure.map(|failure| Outage {
            failure,
            since: Instant::now(),
            pause,
            earlier_failures,
        });
        outcome
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
