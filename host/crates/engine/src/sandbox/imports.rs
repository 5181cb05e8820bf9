//! The host's side of the `host` and `incidents` interfaces.

use std::sync::Arc;
use std::time::{Duration, Instant};

use picket_core::lines::Written;
use picket_core::pattern::Pattern;
use picket_core::probe::{Answer, Probe};
use picket_core::report::Phase;
use picket_core::text::clipped;
use picket_core::time::Millis;
use picket_platform::clock;
use wasmtime::Result;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::WasiCtx;

use super::memory::{Budget, Memory};
use super::output::Output;
use super::pool::Owner;
use super::probes::Asked;
use super::{Fault, PackState, Wrapping, limits, wasi};
use crate::contract::records::Selection;
use crate::contract::{host, incidents, types};

pub struct Imports {
    pub wasi: WasiCtx,
    pub handles: ResourceTable,
    pub memory: Memory,
    owner: Arc<Owner>,
    pub output: Output,
    /// On the running thread's clock.
    started: Duration,
    /// On the wall's, which is far cheaper to read.
    started_at: Instant,
    allowed: Duration,
    /// None while the guest starts and describes itself.
    pub call: Option<Call>,
    /// Those that it has declared while it describes itself.
    pub probes: Vec<Probe>,
    pub selections: Vec<Selection>,
}

/// What a guest can reach while it handles a batch.
pub struct Call {
    pub state: PackState,
    pub patterns: Arc<[Arc<Pattern>]>,
    pub may_wake: bool,
    pub said: Vec<Said>,
    pub may_say: usize,
    pub asked: Vec<Asked>,
    pub attachments: Attachments,
}

/// What a guest can ask for about a batch's events. Each list has one item for each event, or none.
#[derive(Clone, Default)]
pub struct Attachments {
    pub answers: Vec<Arc<Answer>>,
    pub wrappings: Vec<Option<Arc<Wrapping>>>,
}

impl Attachments {
    pub fn of_event(&self, event: usize) -> Self {
        Self {
            answers: self.answers.get(event).cloned().into_iter().collect(),
            wrappings: self.wrappings.get(event).cloned().into_iter().collect(),
        }
    }

    pub fn wrapping(&self, event: u32) -> Option<&Wrapping> {
        self.wrappings.get(event as usize)?.as_deref()
    }
}

/// One call to the `incidents` interface, not yet checked.
pub struct Said {
    pub event: u32,
    pub statement: Statement,
}

pub enum Statement {
    Recovered { rule: String, key: String, summary: Option<String> },
    SubjectRecovered { subject: String, summary: Option<String> },
    Phase { phase: Phase, note: String },
    Progress,
}

impl Imports {
    pub(super) fn new(budget: &Arc<Budget>, owner: &Arc<Owner>) -> Self {
        let output = Output::default();
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(limits::HANDLES);
        Self {
            wasi: wasi::context(&output),
            handles,
            memory: Memory::new(budget, owner),
            owner: owner.clone(),
            output,
            started: Duration::ZERO,
            started_at: Instant::now(),
            allowed: Duration::ZERO,
            call: None,
            probes: Vec::new(),
            selections: Vec::new(),
        }
    }

    pub fn start_clock(&mut self, allowed: Duration) {
        self.started_at = Instant::now();
        self.started = clock::thread_time();
        self.allowed = allowed;
        self.memory.time_making_room = Duration::ZERO;
    }

    /// Retiring a pack makes every deadline of its calls due at once.
    pub fn check_deadline(&self) -> Result<(), Fault> {
        if self.owner.is_retired() {
            return Err(Fault::Retired);
        }
        let late = self.started_at.elapsed() > self.allowed && self.time_spent() > self.allowed;
        if late { Err(Fault::Deadline(self.allowed)) } else { Ok(()) }
    }

    /// The processor time of this call so far, less what the host spent for its own reasons.
    pub(super) fn time_spent(&self) -> Duration {
        clock::thread_time().saturating_sub(self.started + self.memory.time_making_room)
    }

    pub(super) fn call(&mut self) -> Result<&mut Call, Fault> {
        self.call.as_mut().ok_or_else(|| {
            Fault::Contract("only `log`, `declare` and `select` work in `describe`".into())
        })
    }

    fn say(&mut self, event: u32, statement: Statement) -> Result<()> {
        let call = self.call()?;
        if call.said.len() == call.may_say {
            return Err(
                Fault::Contract("too many recoveries and phases in one batch".into()).into()
            );
        }
        call.said.push(Said { event, statement });
        Ok(())
    }
}

impl types::Host for Imports {}

impl incidents::Host for Imports {
    fn recover(
        &mut self,
        event: u32,
        rule: String,
        key: String,
        summary: Option<String>,
    ) -> Result<()> {
        let summary = summary.map(one_line);
        self.say(event, Statement::Recovered { rule: one_line(rule), key: one_line(key), summary })
    }

    fn recover_subject(
        &mut self,
        event: u32,
        subject: String,
        summary: Option<String>,
    ) -> Result<()> {
        let summary = summary.map(one_line);
        self.say(event, Statement::SubjectRecovered { subject: one_line(subject), summary })
    }

    fn set_phase(&mut self, event: u32, phase: incidents::Phase, note: String) -> Result<()> {
        let phase = match phase {
            incidents::Phase::Starting => Phase::Starting,
            incidents::Phase::Running => Phase::Running,
            incidents::Phase::Stopping => Phase::Stopping,
        };
        self.say(event, Statement::Phase { phase, note: one_line(note) })
    }

    fn note_progress(&mut self, event: u32) -> Result<()> {
        self.say(event, Statement::Progress)
    }
}

fn one_line(text: String) -> String {
    clipped(text, limits::LINE_BYTES)
}

impl host::Host for Imports {
    /// All the events of a batch give the same answer, so the event's number is not needed.
    fn written(&mut self, _event: u32) -> Result<host::TimeSource> {
        Ok(match self.call()?.state.written() {
            Written::Live(_) => host::TimeSource::Live,
            Written::Stamped(_) => host::TimeSource::Stamped,
            Written::Unknown => host::TimeSource::Unknown,
        })
    }

    fn captures(&mut self, id: u32, text: String) -> Result<Option<types::Pairs>> {
        let Some(pattern) = self.call()?.patterns.get(id as usize).cloned() else {
            return Err(Fault::Contract(format!("pattern {id} was not declared")).into());
        };
        self.check_deadline()?;
        let text = &text[..text.floor_char_boundary(limits::SEARCH_BYTES)];
        if pattern.rules_out(text) {
            return Ok(None);
        }
        if !pattern.is_compiled() {
            // Compiling late is the host's choice, so its time is not the guest's.
            let before = clock::thread_time();
            pattern.compiled();
            self.started += clock::thread_time() - before;
        }
        Ok(pattern.captures(text))
    }

    fn get(&mut self, key: String) -> Result<Option<Vec<u8>>> {
        Ok(self.call()?.state.value(&key).map(<[u8]>::to_vec))
    }

    fn set(&mut self, key: String, value: Vec<u8>, expires: Option<Millis>) -> Result<()> {
        Ok(self.call()?.state.set(&key, value, expires)?)
    }

    fn delete(&mut self, key: String) -> Result<()> {
        self.call()?.state.delete(&key);
        Ok(())
    }

    fn wake_at(&mut self, key: String, time: Millis) -> Result<bool> {
        let call = self.call()?;
        if !call.may_wake {
            return Err(Fault::Contract("`wake-at` needs `wakes` in the manifest".into()).into());
        }
        Ok(call.state.wake_at(&key, time)?)
    }

    fn cancel_wake(&mut self, key: String) -> Result<()> {
        self.call()?.state.cancel_wake(&key);
        Ok(())
    }

    fn log(&mut self, message: String) -> Result<()> {
        self.output.append(message.as_bytes())?;
        Ok(self.output.append(b"\n")?)
    }
}
