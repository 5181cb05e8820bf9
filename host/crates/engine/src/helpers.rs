//! Threads that take on the parts of a job which need no order.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, LazyLock};

use picket_platform::cores;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub struct Helpers {
    pool: ThreadPool,
    /// How many more may be asked to work [beside](Self::beside) someone.
    free: AtomicUsize,
}

pub struct Started<T>(Receiver<T>);

impl<T> Started<T> {
    pub fn wait(self) -> T {
        self.0.recv().expect("a helper that panics ends the program")
    }
}

impl Helpers {
    /// For a program that may keep this many threads busy, the one that asks for help included.
    pub fn new(threads: usize) -> Arc<Self> {
        let pool =
            ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "helper".to_owned());
        let pool = pool.build().expect("a few threads can be started");
        Arc::new(Self { pool, free: AtomicUsize::new(threads - 1) })
    }

    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Helpers>> = LazyLock::new(|| Helpers::new(cores::threads()));
        SHARED.clone()
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// With one thread, the work is done before this returns.
    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Started<T> {
        let (done, result) = sync_channel(1);
        // Whoever asked may have lost interest.
        let job = move || drop(done.send(work()));
        if self.threads() == 1 {
            job()
        } else {
            self.pool.spawn(job)
        }
        Started(result)
    }

    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync + Send,
    ) -> Vec<R> {
        self.pool.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }

    /// Runs `own` on this thread, and `help` on up to `wanted` others. Only helpers that are free
    /// are asked, so nobody waits for another's job.
    pub fn beside<T>(&self, wanted: usize, help: impl Fn() + Sync, own: impl FnOnce() -> T) -> T {
        let free = self.free.update(Relaxed, Relaxed, |free| free.saturating_sub(wanted));
        self.pool.in_place_scope(|scope| {
            for _ in 0..free.min(wanted) {
                scope.spawn(|_| {
                    help();
                    self.free.fetch_add(1, Relaxed);
                });
            }
            own()
        })
    }
}
