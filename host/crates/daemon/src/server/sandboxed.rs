//! Runs a request's work with packs, apart from the pipelines.

use tokio::sync::{Semaphore, oneshot};

use super::Failure;

/// Each piece of work makes its own instances of the packs, so running one at a time bounds memory.
static TURN: Semaphore = Semaphore::const_new(1);

/// WASI's blocking calls must not run inside a runtime.
pub async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let turn = TURN.acquire().await;
    let (reply, answer) = oneshot::channel();
    std::thread::spawn(move || {
        let _turn = turn;
        reply.send(work()).is_ok()
    });
    answer.await.map_err(anyhow::Error::from).flatten().map_err(Failure::broken)
}
