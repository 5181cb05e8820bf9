//! The threads on which pipelines take their turns.

use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use anyhow::{Result, anyhow};
use tokio::sync::{Semaphore, oneshot};

type Job = Box<dyn FnOnce() + Send>;

/// A quiet target has threads that no busy one can take. The system soon runs a thread that has
/// slept, so that holds even on one core.
pub struct Workers {
    pub quick: Pool,
    pub bulk: Pool,
    pub slow: Pool,
    /// A pipeline waits for this before it asks for the slow pool, and reads on meanwhile.
    pub slow_turn: Arc<Semaphore>,
}

/// It runs jobs in the order in which they came, so busy pipelines take turns.
pub struct Pool(mpsc::Sender<Job>);

impl Workers {
    pub fn start(threads: usize) -> io::Result<Self> {
        Ok(Self {
            quick: Pool::start("quick", threads.max(2))?,
            bulk: Pool::start("bulk", threads)?,
            slow: Pool::start("slow", 1)?,
            slow_turn: Arc::new(Semaphore::new(1)),
        })
    }
}

impl Pool {
    /// They are not the runtime's, since WASI's blocking calls must not run in one.
    fn start(name: &str, threads: usize) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..threads {
            let jobs = jobs.clone();
            let next = move || jobs.lock().unwrap().recv().ok();
            let work = move || std::iter::from_fn(next).for_each(|job| job());
            thread::Builder::new().name(name.to_owned()).spawn(work)?;
        }
        Ok(Self(sender))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (done, result) = oneshot::channel();
        // Either end goes missing only if a thread has panicked.
        let _ = self.0.send(Box::new(move || drop(done.send(work()))));
        result.await.map_err(|_| anyhow!("Picket has a bug"))
    }
}
