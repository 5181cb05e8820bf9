//! Runs components that nobody has to trust.
//!
//! Calls are synchronous. No import can block, so a deadline on processor time bounds them all.

mod cache;
mod compile;
mod fault;
mod guest;
mod imports;
mod limits;
mod memory;
mod output;
mod pool;
mod probes;
mod records;
mod state;
#[cfg(test)]
mod tests;
mod ticker;
mod wasi;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Config, Engine, WasmBacktraceDetails};

use self::cache::Cache;
pub use self::compile::{COMPILE_SUBCOMMAND, serve_compile};
pub use self::fault::Fault;
pub use self::guest::{Guest, Handled, LinkedComponent};
use self::imports::Imports;
pub use self::imports::{Attachments, Said, Statement};
pub use self::limits::LINE_BYTES;
use self::memory::Budget;
pub use self::pool::Pool;
pub use self::probes::Asked;
pub use self::records::{OtherForm, WrappedLine, Wrapping};
pub use self::state::{CallContext, DueWake, Entry, PackState};
use self::ticker::Ticker;
use crate::contract;
use crate::contract::PackPre;

pub struct Sandbox {
    engine: Engine,
    linker: Linker<Imports>,
    ticker: Arc<Ticker>,
    budget: Arc<Budget>,
    cache: Cache,
}

impl Sandbox {
    pub fn new() -> Result<Self> {
        let engine = engine()?;
        let mut linker = Linker::new(&engine);
        wasi::link(&mut linker)?;
        contract::Pack::add_to_linker::<_, HasSelf<_>>(&mut linker, |imports| imports)?;
        Ok(Self {
            ticker: Ticker::start(&engine)?,
            budget: Arc::default(),
            cache: Cache::open(&engine),
            engine,
            linker,
        })
    }

    /// For the components inside this binary, which are known to compile quickly.
    pub fn prepare_builtin(&self, wasm: &[u8]) -> Result<LinkedComponent> {
        self.prepare_with(wasm, || Ok(self.engine.precompile_component(wasm)?))
    }

    pub fn prepare(&self, wasm: &[u8]) -> Result<LinkedComponent> {
        self.prepare_with(wasm, || compile::in_child(wasm))
    }

    fn prepare_with(
        &self,
        wasm: &[u8],
        compile: impl Fn() -> Result<Vec<u8>>,
    ) -> Result<LinkedComponent> {
        let code = self.cache.get_or_insert(wasm, compile)?;
        // SAFETY: this is wasmtime's own output, either fresh or from a folder that only this
        // user can write to, with its checksum verified.
        let component = unsafe { Component::deserialize(&self.engine, code) }?;
        let linked = (self.linker.instantiate_pre(&component))
            .map_err(|error| anyhow!("{error}"))
            .context("it imports something that packs are not given")?;
        let linked = PackPre::new(linked)
            .map_err(|error| anyhow!("{error}"))
            .context("it does not export the `picket:pack@1` world")?;
        Ok(LinkedComponent { linked, ticker: self.ticker.clone(), budget: self.budget.clone() })
    }
}

fn engine() -> Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true);
    config.wasm_backtrace_details(WasmBacktraceDetails::Disable).wasm_backtrace_max_frames(None);
    Ok(Engine::new(&config)?)
}
