//! The operator's config, checked once into values that cannot be invalid.
//!
//! The other crates never see the file or a missing key, so every error about the config is worded
//! here, with its line. `docs/configuration.md` describes each key. The doc comments of what is
//! deserialized are the descriptions in `schemas/config.schema.json`.
//!
//! Each connector reads its own table, through [`ConnectorTables`].

mod address;
mod agent;
mod checks;
mod connections;
mod containers;
mod defined;
mod document;
mod heartbeat;
mod jobs;
mod journal;
mod llm;
mod lock;
mod logs;
mod narrowing;
mod notify;
mod places;
mod policy;
mod retention;
mod root;
mod safety;
mod schema;
mod signatures;
mod spanned;
mod target;
mod tls;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::redact::Redactor;
use picket_core::text::clipped;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

pub use self::address::{Address, site};
use self::agent::{Agent, WrittenAgent};
pub use self::checks::UptimeCheck;
pub use self::connections::{
    Connections, ConnectorTable, ConnectorTables, NoConnectors, TargetReader,
};
pub use self::containers::{ContainerQuery, Selector};
pub use self::defined::NamedQuery;
pub use self::document::{Document, literal};
pub use self::heartbeat::Heartbeat;
use self::heartbeat::WrittenHeartbeat;
pub use self::jobs::ConfiguredWatch;
use self::jobs::{Tasks, Watches, WrittenTasks, WrittenWatch, WrittenWatches};
pub use self::journal::JournalQuery;
use self::llm::WrittenLlm;
pub use self::llm::{Llm, Provider, Spending};
pub use self::lock::{Lock, Pin};
pub use self::logs::{Feed, Log, SourceId};
use self::notify::WrittenChannel;
pub use self::notify::{
    BodyTemplate, Channel, DiscordBot, Email, MailLogin, MailTls, OpenClaw, Service, TelegramChat,
    ntfy_topic,
};
use self::places::state_dir_or_default;
pub use self::places::{host_of, locate, state_dir};
use self::policy::WrittenGrant;
pub use self::policy::{Grant, PackChoices, Policy, RunningPack, TargetChoices};
pub use self::retention::Retention;
use self::retention::WrittenRetention;
pub use self::root::Root;
pub use self::safety::Safety;
use self::safety::WrittenSafety;
pub use self::schema::schema;
use self::signatures::WrittenSignatures;
pub use self::signatures::{Signatures, TrustedKey};
pub use self::spanned::Spanned;
use self::target::WrittenTarget;
pub use self::target::{Health, Target};
pub use self::tls::Tls;
use self::tls::WrittenTls;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:7411";
/// So that a link leaves room in a chat message.
const MAX_URL_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub state_dir: PathBuf,
    pub packs_dir: PathBuf,
    pub listen: SocketAddr,
    /// Where people reach the dashboard. It ends in a slash.
    pub public_url: Option<Url>,
    pub tls: Option<Tls>,
    pub banner: Option<String>,
    pub retention: Retention,
    pub policy: Policy,
    pub agent: Agent,
    pub watches: Watches,
    pub tasks: Tasks,
    /// For the starts of watches and tasks. Each target has its own.
    pub safety: Safety,
    pub targets: Vec<Target>,
    pub channels: Vec<Channel>,
    pub heartbeat: Option<Heartbeat>,
    pub llm: Option<Llm>,
    pub redactor: Redactor,
}

/// Picket's config. `${NAME}` in a string is that environment variable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenConfig {
    /// The folder of the database and the tokens: `~/.local/share/picket` by default.
    state_dir: Option<PathBuf>,
    /// Every `.toml` and `.wasm` file in this folder is a pack: `packs` by default.
    packs_dir: Option<PathBuf>,
    /// The address of the API and the dashboard: `127.0.0.1:7411` by default.
    listen: Option<Spanned<String>>,
    /// Where people reach the dashboard. Notices link to it, and its host name is let in.
    public_url: Option<Spanned<String>>,
    /// Serves the dashboard and the API over HTTPS too.
    tls: Option<WrittenTls>,
    /// A line shown on every dashboard page.
    banner: Option<String>,
    /// The language model and its budgets. Without this table, none is used.
    llm: Option<WrittenLlm>,
    /// How long things are kept.
    #[serde(default)]
    retention: WrittenRetention,
    /// Choices for each pack, by its name.
    #[serde(default)]
    packs: BTreeMap<String, PackChoices>,
    /// The rights of one pack file.
    #[serde(default)]
    grant: Vec<WrittenGrant>,
    /// Whose packs are trusted.
    #[serde(default)]
    signatures: WrittenSignatures,
    /// What an agent may do without asking.
    #[serde(default)]
    agent: WrittenAgent,
    /// Defaults for watched processes.
    #[serde(default)]
    watches: WrittenWatches,
    /// A process that the daemon runs and watches.
    #[serde(default)]
    watch: Vec<WrittenWatch>,
    /// Defaults for tasks, which are commands run until they work.
    #[serde(default)]
    tasks: WrittenTasks,
    /// How careful Picket is with actions, on every target.
    #[serde(default)]
    safety: WrittenSafety,
    /// A server to watch.
    #[serde(default)]
    target: Vec<WrittenTarget>,
    /// A channel that notices go to.
    #[serde(default)]
    notify: Vec<WrittenChannel>,
    /// An outside monitor, which raises the alarm when Picket stops calling it.
    heartbeat: Option<WrittenHeartbeat>,
}

impl Config {
    pub fn load(path: &Path, connectors: &dyn ConnectorTables) -> Result<Self, Diagnostic> {
        Self::check(&Document::read(path)?, connectors)
    }

    /// The file as it is now, if that can take this config's place in a running daemon.
    pub fn reload(
        &self,
        path: &Path,
        connectors: &dyn ConnectorTables,
    ) -> Result<Self, Diagnostic> {
        let document = Document::read(path)?;
        let mut new = Self::check(&document, connectors)?;
        new.redactor = self.redactor.learn(&new.redactor);
        // Many editors empty a file before they write it.
        let diagnostic = if document.is_blank() && new != *self {
            let hint = "write it again, or restart Picket to run with no settings";
            Diagnostic::new("it is empty, so the last good config stays in force", hint)
        } else if (&new.state_dir, new.listen) != (&self.state_dir, self.listen) {
            let message = "`state_dir` and `listen` cannot change while Picket runs";
            Diagnostic::new(message, "restart Picket, or undo that edit")
        } else if let Some(pack) = new.policy.trusted_by_omission(&self.policy) {
            let message = format!(
                "the grant for {} is left with only its `path`, which would give it trust",
                pack.display()
            );
            Diagnostic::new(message, "delete the whole grant, or write `trust = true`")
        } else {
            return Ok(new);
        };
        Err(diagnostic.in_file(path))
    }

    /// As [`Self::load`] would, if the file held this text.
    pub fn from_text(
        path: &Path,
        text: &str,
        connectors: &dyn ConnectorTables,
    ) -> Result<Self, Diagnostic> {
        Self::check(&Document::new(path, text.to_owned()), connectors)
    }

    /// For a text that has no connector's table.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        Self::from_text(Path::new("/config.toml"), text, &NoConnectors)
    }

    pub fn target(&self, name: &str) -> Result<&Target, Diagnostic> {
        self.targets.iter().find(|target| target.name == name).ok_or_else(|| {
            let hint = if self.targets.is_empty() {
                "add a [[target]] to the config".to_owned()
            } else {
                suggest(name, self.targets.iter().map(|target| target.name.as_str()))
            };
            Diagnostic::new(format!("there is no target `{}`", clipped(name, 64)), hint)
        })
    }

    /// The target's own, or for the start of a job, the config's.
    pub fn safety_of(&self, target: &str) -> &Safety {
        self.target(target).map_or(&self.safety, |target| &target.safety)
    }

    pub fn check_channels(&self, names: &[String]) -> Result<(), Diagnostic> {
        let known = || self.channels.iter().map(|channel| channel.name.as_str());
        let Some(name) = names.iter().find(|name| known().all(|known| known != *name)) else {
            return Ok(());
        };
        Err(Diagnostic::new(
            format!("there is no channel `{}`", clipped(name, 64)),
            suggest(name, known()),
        ))
    }

    pub fn logs(&self) -> impl Iterator<Item = (SourceId, &Log)> {
        self.targets.iter().flat_map(|target| {
            let id = |log: &Log| SourceId { target: target.name.clone(), name: log.name.clone() };
            target.logs.iter().map(move |log| (id(log), log))
        })
    }

    fn check(document: &Document, connectors: &dyn ConnectorTables) -> Result<Self, Diagnostic> {
        let keys: Vec<&str> = connectors.tables().iter().map(|table| table.key).collect();
        let (written, unread) = document.parse_all_but::<WrittenConfig>(&keys)?;
        let policy = Policy::check(written.packs_dir, written.grant, written.signatures, document)?;
        let safety = written.safety.over(&Safety::default(), document)?;
        document.check_unique("targets", written.target.iter().map(|target| &target.name))?;
        let names: Vec<&str> =
            written.target.iter().map(|target| target.name.get_ref().as_str()).collect();
        let channels = notify::check(written.notify, &names, document)?;
        let secrets = channels.iter().flat_map(Channel::secrets).chain(document.secrets());
        let heartbeat = written.heartbeat.map(|table| table.check(document)).transpose()?;
        let secrets = secrets.chain(heartbeat.iter().flat_map(Heartbeat::secrets));
        let llm =
            written.llm.map(|llm| llm.check(llm::key_from_environment(), document)).transpose()?;
        let keys = [llm::key_from_environment(), llm.as_ref().and_then(|llm| llm.api_key.clone())];
        let of_packs = written.packs.values().flat_map(|pack| pack.secrets.values().cloned());
        let secrets = secrets.chain(keys.into_iter().flatten()).chain(of_packs.collect::<Vec<_>>());
        let state_dir = state_dir_or_default(written.state_dir, document)?;
        let on_targets = (written.target.iter().filter(|target| !target.pack.is_empty()))
            .map(|target| (target.name.get_ref().clone(), target.pack.clone()))
            .collect();
        let private = [document.path().to_owned(), state_dir.clone()];
        let targets =
            written.target.into_iter().zip(unread).map(|(target, unread)| {
                target.check(unread, connectors, &safety, &private, document)
            });
        let places: Vec<_> = written.watch.iter().map(|watch| watch.id.span()).collect();
        let listen =
            written.listen.unwrap_or_else(|| Spanned::new(0..0, DEFAULT_LISTEN.to_owned()));
        let public_url = written.public_url.map(|url| public_url(&url, document)).transpose()?;
        let config = Self {
            state_dir,
            packs_dir: policy.folder.clone(),
            listen: socket_address(&listen, DEFAULT_LISTEN, document)?,
            tls: written.tls.map(|tls| tls.check(public_url.as_ref(), document)).transpose()?,
            public_url,
            banner: written.banner,
            retention: written.retention.check(document)?,
            policy: Policy { packs: written.packs, on_targets, ..policy },
            agent: written.agent.check(document)?,
            watches: written.watches.check(written.watch, document)?,
            tasks: written.tasks.check(document)?,
            targets: targets.collect::<Result<_, _>>()?,
            safety,
            redactor: Redactor::new(secrets),
            channels,
            heartbeat,
            llm,
        };
        for (watch, place) in config.watches.configured.iter().zip(places) {
            config
                .check_channels(&watch.notify)
                .map_err(|diagnostic| document.place(diagnostic, place))?;
        }
        Ok(config)
    }
}

fn socket_address(
    written: &Spanned<String>,
    example: &str,
    document: &Document,
) -> Result<SocketAddr, Diagnostic> {
    written.get_ref().trim().replace("localhost:", "127.0.0.1:").parse().map_err(|_| {
        let hint = format!(r#"give an IP address and a port, as in "{example}""#);
        document.error_at(written, "Picket cannot listen on this", hint)
    })
}

fn public_url(written: &Spanned<String>, document: &Document) -> Result<Url, Diagnostic> {
    let url = site(written.get_ref()).filter(|url| url.as_str().len() <= MAX_URL_BYTES);
    url.ok_or_else(|| {
        let hint = r#"write it as "https://picket.example.com", with no login or query in it"#;
        document.error_at(written, "this is not an address for the dashboard", hint)
    })
}
