//! The trait that a pack implements, and its adapter to the component's exports.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use crate::bindings::Guest;
use crate::bindings::picket::pack::types::{Batch, Event};
use crate::probe::{self, Answer, Question};
use crate::record::LogRecord;
use crate::timing::untimed;
use crate::{
    Finding, Hit, Instant, Lookup, Manifest, Phase, Problem, Quote, Signal, TimeSource, WakeUp,
    host, incidents, probes, records,
};

/// A rule pack.
///
/// Handlers take `&self` because one instance serves every target and may be replaced at any
/// time. Keep what must be remembered in [`state`](crate::state).
pub trait Pack: Sized + 'static {
    /// Declares the pack. `source` is given only to a component that runs pattern packs.
    fn describe(source: Option<&str>) -> Result<(Self, Manifest), Problem>;

    /// Considers a line that one of the pack's triggers matched.
    fn on_hit(&self, hit: &Hit, context: &mut Context);

    /// Considers a signal of a kind listed in [`Manifest::signals`].
    fn on_signal(&self, _signal: &Signal, _context: &mut Context) {}

    /// Considers the answer to one of its [probes](crate::probe).
    fn on_answer(&self, _answer: &Answer, _time: Instant, _context: &mut Context) {}

    /// Considers a wake-up. Set [`Manifest::wakes`] to be allowed them.
    fn on_wake_up(&self, _wake_up: &WakeUp, _context: &mut Context) {}
}

/// Where an event came from, and where its findings go.
pub struct Context<'a> {
    batch: &'a Batch,
    event: u32,
    findings: Vec<Finding>,
}

impl Context<'_> {
    /// The server or process being watched.
    pub fn target(&self) -> &str {
        &self.batch.target
    }

    /// The file or command that gave the hit.
    pub fn source(&self) -> &str {
        &self.batch.source
    }

    /// `stdout` or `stderr` for a process; otherwise empty.
    pub fn stream(&self) -> &str {
        &self.batch.stream
    }

    /// The value of a declared setting.
    pub fn setting(&self, name: &str) -> Option<&str> {
        self.batch.settings.value(name)
    }

    /// What the current event's time rests on.
    pub fn written(&self) -> TimeSource {
        host::written(self.event)
    }

    /// The level and the fields of the current hit, if its line was in an envelope.
    pub fn record(&self) -> Option<LogRecord> {
        records::record_of(self.event)
    }

    /// For each line of the current hit's `before`, `text` and `after` in turn, the forms in which
    /// it was not given, such as with syslog's header. It is empty if all the lines are plain.
    pub fn other_forms(&self) -> Vec<Vec<String>> {
        records::other_forms(self.event)
    }

    /// The hit's line, in a form that can be stored and shown as evidence later.
    pub fn quote(&self, hit: &Hit) -> Quote {
        // Enough to recognise the line, while a long one cannot fill the state.
        const QUOTE_BYTES: usize = 500;
        Quote {
            source: self.batch.source.clone(),
            line: hit.line,
            text: hit.text[..hit.text.floor_char_boundary(QUOTE_BYTES)].to_owned(),
        }
    }

    /// Reports a finding about the current event. If a condition from [`timing`](crate::timing)
    /// has just gone by lines of unknown time, the finding says so.
    pub fn report(&mut self, mut finding: Finding) {
        if untimed::bears_on_this_event() {
            finding = finding.without_time_stamps();
        }
        self.findings.push(Finding { event: self.event, ..finding });
    }

    /// Asks a declared probe. `tag` comes back with the answer, and never leaves the host.
    pub fn ask(&self, probe: &str, question: &Question, tag: &str) {
        probes::ask(self.event, probe, question, tag);
    }

    /// Ends this pack's incident of this rule and key, if one is open. `summary` is the all-clear's
    /// title. Call it only for a line that nobody could forge.
    pub fn recover(&self, rule: &str, key: &str, summary: Option<&str>) {
        incidents::recover(self.event, rule, key, summary);
    }

    /// Likewise ends the incidents that are [about](Finding::about) this subject.
    pub fn recover_subject(&self, subject: &str, summary: Option<&str>) {
        incidents::recover_subject(self.event, subject, summary);
    }

    /// Reports what the target is doing, with a few words such as "stopped by Ana". Picket ignores
    /// it unless the pack is trusted.
    pub fn set_phase(&self, phase: Phase, note: &str) {
        incidents::set_phase(self.event, phase, note);
    }

    /// Says that the start which is under way has got further, so that it does not overrun yet.
    pub fn note_progress(&self) {
        incidents::note_progress(self.event);
    }
}

pub(crate) fn handle(pack: &impl Pack, batch: &Batch) -> Vec<Finding> {
    let mut context = Context { batch, event: 0, findings: Vec::new() };
    for event in &batch.events {
        let line = if let Event::Hit(hit) = event { Some(hit.line) } else { None };
        untimed::begin_event(context.event, &batch.source, &batch.stream, line);
        match event {
            Event::Hit(hit) => pack.on_hit(hit, &mut context),
            Event::Signal(signal) if signal.kind == probe::SIGNAL => {
                if let Some(answer) = probes::answer_of(context.event) {
                    pack.on_answer(&answer, signal.time, &mut context);
                }
            }
            Event::Signal(signal) => pack.on_signal(signal, &mut context),
            Event::WakeUp(wake_up) => pack.on_wake_up(wake_up, &mut context),
        }
        context.event += 1;
    }
    context.findings
}

thread_local! {
    // A static cannot be generic, so the pack's type is erased here.
    static DESCRIBED: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

/// The export that `export_pack!` names.
pub struct Exported<P>(PhantomData<P>);

impl<P: Pack> Guest for Exported<P> {
    fn describe(source: Option<String>) -> Result<Manifest, Problem> {
        // A panic only traps, so its message must be sent out first.
        std::panic::set_hook(Box::new(|panic| crate::log(&panic.to_string())));
        let (pack, manifest) = P::describe(source.as_deref())?;
        DESCRIBED.set(Some(Box::new(pack)));
        Ok(manifest)
    }

    fn handle(batch: Batch) -> Vec<Finding> {
        DESCRIBED.with_borrow(|pack| {
            let pack = pack.as_ref().and_then(|pack| pack.downcast_ref::<P>());
            handle(pack.expect("the host calls `describe` first"), &batch)
        })
    }
}
