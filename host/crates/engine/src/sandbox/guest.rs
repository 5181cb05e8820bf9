//! One instance of a component.

use std::sync::Arc;
use std::time::Duration;

use picket_core::pattern::Pattern;
use picket_core::probe::Probe;
use picket_core::text::printable;
use wasmtime::{CallHook, Store, UpdateDeadline};

use super::imports::{Attachments, Call, Imports, Said};
use super::memory::Budget;
use super::pool::Owner;
use super::ticker::Ticker;
use super::{Asked, Fault, PackState, limits};
use crate::contract;
use crate::contract::PackPre;
use crate::contract::records::Selection;
use crate::contract::types::{Batch, Finding, Manifest, Problem};

/// How much of a guest's last output goes with a crash.
const LAST_WORDS_BYTES: usize = 400;

/// A compiled and linked component, cheap to instantiate.
#[derive(Clone)]
pub struct LinkedComponent {
    pub(super) linked: PackPre<Imports>,
    pub(super) ticker: Arc<Ticker>,
    pub(super) budget: Arc<Budget>,
}

pub struct Guest {
    store: Store<Imports>,
    exports: contract::Pack,
    ticker: Arc<Ticker>,
}

/// What a guest made of one batch.
pub struct Handled {
    pub findings: Vec<Finding>,
    pub said: Vec<Said>,
    pub asked: Vec<Asked>,
    /// The processor time that it took.
    pub took: Duration,
}

impl LinkedComponent {
    pub(super) fn start(
        &self,
        source: Option<&str>,
        owner: &Arc<Owner>,
    ) -> Result<(Guest, Result<Manifest, Problem>), Fault> {
        let mut store = Store::new(self.linked.engine(), Imports::new(&self.budget, owner));
        store.limiter(|imports| &mut imports.memory);
        store.set_hostcall_fuel(limits::TRANSFER_BYTES);
        store.set_max_component_handles(limits::HANDLES);
        store.epoch_deadline_callback(|mut store| {
            store.data().check_deadline()?;
            store.data_mut().memory.check_total()?;
            Ok(UpdateDeadline::Continue(1))
        });
        // Epochs are checked only at loops and calls within the guest, which a long row of
        // costly imports has none of.
        let mut imports_called = 0u32;
        store.call_hook(move |store, hook| {
            imports_called += u32::from(matches!(hook, CallHook::CallingHost));
            if imports_called >= 16 {
                imports_called = 0;
                store.data().check_deadline()?;
            }
            Ok(())
        });
        let deadline = limits::start_deadline(source);
        let (exports, described) = run(&self.ticker, &mut store, deadline, |store| {
            let exports = self.linked.instantiate(&mut *store)?;
            let described = exports.call_describe(store, source)?;
            Ok((exports, described))
        })?;
        Ok((Guest { store, exports, ticker: self.ticker.clone() }, described))
    }
}

impl Guest {
    pub(super) fn bytes(&self) -> usize {
        self.store.data().memory.bytes()
    }

    /// Those that it declared when it started.
    pub fn take_probes(&mut self) -> Vec<Probe> {
        std::mem::take(&mut self.store.data_mut().probes)
    }

    pub fn take_selections(&mut self) -> Vec<Selection> {
        std::mem::take(&mut self.store.data_mut().selections)
    }

    /// After a fault the instance is unusable, and the caller must roll `state` back.
    pub fn handle(
        &mut self,
        batch: &Batch,
        attachments: &Attachments,
        patterns: &Arc<[Arc<Pattern>]>,
        may_wake: bool,
        state: &mut PackState,
    ) -> Result<Handled, Fault> {
        let call = Call {
            state: std::mem::take(state),
            patterns: patterns.clone(),
            may_wake,
            said: Vec::new(),
            may_say: limits::findings(batch),
            asked: Vec::new(),
            attachments: attachments.clone(),
        };
        self.store.data_mut().call = Some(call);
        let result = run(
            &self.ticker,
            &mut self.store,
            limits::call_deadline(batch, attachments),
            |store| self.exports.call_handle(store, batch),
        );
        let call = self.store.data_mut().call.take().expect("set above");
        *state = call.state;
        let findings = result?;
        if findings.len() > limits::findings(batch) {
            return Err(Fault::Findings(findings.len()));
        }
        let took = self.store.data().time_spent();
        Ok(Handled { findings, said: call.said, asked: call.asked, took })
    }
}

fn run<T>(
    ticker: &Ticker,
    store: &mut Store<Imports>,
    deadline: Duration,
    call: impl FnOnce(&mut Store<Imports>) -> wasmtime::Result<T>,
) -> Result<T, Fault> {
    store.data_mut().start_clock(deadline);
    store.set_epoch_deadline(1);
    let result = ticker.during(|| call(store));
    let output = store.data().output.take();
    for line in output.lines() {
        tracing::debug!("pack says: {}", printable(line));
    }
    let value = result.map_err(|error| {
        let start = output.ceil_char_boundary(output.len().saturating_sub(LAST_WORDS_BYTES));
        Fault::from_trap(error, &output[start..].split_whitespace().collect::<Vec<_>>().join(" "))
    })?;
    store.data().check_deadline()?;
    Ok(value)
}
