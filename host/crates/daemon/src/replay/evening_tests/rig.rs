//! The built-in packs, the executor, the store and the outbox, on a simulated clock.
//!
//! The log's lines come from the stand-ins for FXServer and txAdmin. The probes' signals are made
//! here, with the delays that the default settings give them.

use std::io::Read;
use std::sync::LazyLock;

use picket_config::{Config, Policy};
use picket_connectors::CONNECTORS;
use picket_core::incident::Incident;
use picket_core::lines::{Arrival, Block, StreamName};
use picket_core::outbox::OutboxMessage;
use picket_core::time::Millis;
use picket_engine::diagnosis::Diagnoser;
use picket_engine::loading::{self, Loader};
use picket_engine::packs::PackSet;
use picket_store::{Changes, Durability, Writer};
use picket_test_servers::fxserver::FxServer;
use picket_test_servers::txadmin::{TxAdmin, Version};
use tempfile::{NamedTempFile, TempDir};

use crate::notify::{DeliveryOutcome, Outbox};
use crate::replay::Simulation;

pub const SECOND: Millis = 1000;
pub const TARGET: &str = "rp";
pub const FLEET: usize = 30;
const START: Millis = 1_800_000_000_000;
/// Three probes have failed by then.
const TIME_TO_NOTICE: Millis = 8 * SECOND;

static PACKS: LazyLock<PackSet> = LazyLock::new(|| {
    loading::assemble(&Loader::new().unwrap().builtins().unwrap(), &[], &Policy::default()).0
});

pub struct Rig {
    pub server: FxServer,
    pub panel: TxAdmin,
    /// Picket is killed and started again before each wait and after it.
    pub is_killed_often: bool,
    log: NamedTempFile,
    folder: TempDir,
    config: Config,
    picket: Option<Picket>,
    sent: Vec<OutboxMessage>,
}

/// All that a kill loses.
struct Picket {
    simulation: Simulation<'static>,
    outbox: Outbox,
}

impl Rig {
    pub fn new() -> Self {
        let server = FxServer::start();
        let log = NamedTempFile::new().unwrap();
        server.log_to(log.path());
        server.install(150);
        let fleet: String =
            (0..FLEET).map(|number| format!("[[target]]\nname = 'node{number}'\n")).collect();
        let text = format!(
            "state_dir = '/nonexistent'\n[[notify]]\nkind = 'discord'\nurl = 'http://hook.invalid/'\n\
             [[target]]\nname = '{TARGET}'\nrcon = {{ address = 'server.invalid', password = 'unused-word' }}\n{fleet}"
        );
        let mut rig = Self {
            panel: TxAdmin::managing(Version::V8, &server),
            server,
            is_killed_often: false,
            log,
            folder: tempfile::tempdir().unwrap(),
            config: Config::from_text("/config.toml".as_ref(), &text, CONNECTORS).unwrap(),
            picket: None,
            sent: Vec::new(),
        };
        rig.start(START);
        rig
    }

    /// Reads what the stand-ins have logged since last time.
    pub fn read_log(&mut self) -> &mut Self {
        let mut text = String::new();
        self.log.read_to_string(&mut text).unwrap();
        self.write_on(TARGET, &text)
    }

    pub fn print(&mut self, channel: &str, text: &str) -> &mut Self {
        self.server.print(channel, text);
        self.read_log()
    }

    pub fn write_on(&mut self, target: &str, text: &str) -> &mut Self {
        let simulation = &mut self.picket().simulation;
        let block = Block { text: text.to_owned(), broken: Vec::new() };
        simulation
            .read(target, &StreamName::file("fxserver.log"), block, Arrival::live(simulation.now))
            .unwrap();
        self
    }

    /// These have stopped answering, and the probes find that out.
    pub fn lose(&mut self, connectors: &[&str], answering: &str) -> &mut Self {
        self.pass(TIME_TO_NOTICE);
        for connector in connectors {
            let error = format!("cannot connect to {connector}: Connection refused");
            let fields = [
                ("connector", *connector),
                ("error", &error),
                ("silent", "true"),
                ("lost", "true"),
                ("answering", answering),
            ];
            self.signal("connector-down", &fields);
        }
        self
    }

    pub fn regain(&mut self, connectors: &[&str]) -> &mut Self {
        for connector in connectors {
            self.signal("connector-up", &[("connector", connector)]).pass(SECOND);
        }
        self
    }

    pub fn wait(&mut self, length: Millis) -> &mut Self {
        // Lines that wait for their context are saved with their log's place, which is not simulated.
        let settling = length.min(SECOND);
        self.pass(settling).kill_if_wanted().pass(length - settling).kill_if_wanted()
    }

    /// Lets time pass, with no kill.
    pub fn pass(&mut self, length: Millis) -> &mut Self {
        let Picket { simulation, outbox } = self.picket.as_mut().unwrap();
        let end = simulation.now + length;
        while simulation.now < end {
            let now = end.min(simulation.now + SECOND);
            simulation.advance(now).unwrap();
            for overrun in simulation.executor.store.review(&|_| false, now).unwrap() {
                simulation.intake.tell_of_overrun(overrun, now);
                simulation.settle().unwrap();
            }
            for delivery in outbox.round(&self.config, |_| None, now).unwrap().deliveries {
                outbox.finish(&delivery, &DeliveryOutcome::DELIVERED, now).unwrap();
                self.sent.push(delivery.queued.message);
            }
        }
        self
    }

    /// Those since this was last called.
    pub fn messages(&mut self) -> Vec<OutboxMessage> {
        std::mem::take(&mut self.sent)
    }

    /// Newest first.
    pub fn incidents(&mut self) -> Vec<Incident> {
        self.picket().simulation.store().incidents(None, None, 10_000).unwrap()
    }

    fn signal(&mut self, kind: &str, fields: &[(&str, &str)]) -> &mut Self {
        let simulation = &mut self.picket().simulation;
        let fields =
            fields.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        simulation.intake.signal(TARGET, kind, fields, simulation.now);
        simulation.settle().unwrap();
        self
    }

    fn picket(&mut self) -> &mut Picket {
        self.picket.as_mut().unwrap()
    }

    fn kill_if_wanted(&mut self) -> &mut Self {
        if self.is_killed_often {
            let Picket { mut simulation, outbox } = self.picket.take().unwrap();
            // The pipeline saves this with every commit, and a simulation never does.
            let mut changes = Changes::default();
            for (target, diagnoser) in &mut simulation.intake.targets {
                let unsaved = diagnoser.take_unsaved().into_iter();
                changes
                    .pack_state
                    .extend(unsaved.map(|(pack, key, entry)| (target.clone(), pack, key, entry)));
            }
            let now = simulation.now;
            simulation.executor.store.commit(&changes, now).unwrap();
            drop((simulation, outbox));
            self.start(now);
        }
        self
    }

    fn start(&mut self, now: Millis) {
        let writer = Writer::open(&self.folder.path().join("picket.db")).unwrap();
        let mut simulation = Simulation::new(PACKS.clone(), &self.config).unwrap();
        simulation.now = now;
        simulation.executor.store = writer.store(Durability::Bulk).unwrap();
        for (target, diagnoser) in &mut simulation.intake.targets {
            *diagnoser = Diagnoser::live(
                target,
                Some(simulation.executor.store.pack_states(target).unwrap()),
            );
        }
        self.picket = Some(Picket {
            simulation,
            outbox: Outbox::new(writer.store(Durability::Bulk).unwrap()),
        });
    }
}
