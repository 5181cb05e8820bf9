//! A Tokio task that ends with its owner.

use tokio::runtime::Handle;
use tokio::task::JoinHandle;

pub struct OwnedTask {
    handle: JoinHandle<()>,
    runtime: Handle,
}

impl OwnedTask {
    pub fn spawn(runtime: &Handle, work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { handle: runtime.spawn(work), runtime: runtime.clone() }
    }

    /// Returns once it can do nothing more. Call it outside the runtime.
    pub fn stop(mut self) {
        self.handle.abort();
        let _cancelled = self.runtime.block_on(&mut self.handle);
    }
}

impl Drop for OwnedTask {
    fn drop(&mut self) {
        self.handle.abort();
    }
}
