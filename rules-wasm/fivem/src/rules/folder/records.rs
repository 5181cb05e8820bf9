//! What is known of each resource.

use picket_rule_sdk::probe::Entry;
use picket_rule_sdk::{Instant, Quote};
use serde::{Deserialize, Serialize};

use super::shelf::{self, List, Shelf};
use crate::digest::digest;

/// These come with FXServer, and need not be in the folder.
const SHIPPED: [&str; 6] = ["chat", "yarn", "webpack", "monitor", "_cfx_internal", "txAdmin"];

pub fn is_shipped(name: &str) -> bool {
    SHIPPED.contains(&name)
}

pub fn is_category(name: &str) -> bool {
    name.starts_with('[') && name.ends_with(']')
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// It changes when the file's size or time does.
pub fn stamp(entry: &Entry) -> u32 {
    digest((&entry.path, entry.size, entry.modified)) as u32
}

/// Whether the host may have masked this text, in a file in which it masked something.
pub fn looks_masked(text: &str) -> bool {
    text.contains("xxx")
}

/// A line of a file, whose path is known from elsewhere.
#[derive(Clone, Serialize, Deserialize)]
pub struct Spot {
    pub line: u32,
    pub text: String,
}

impl Spot {
    pub fn quote(&self, path: &str) -> Quote {
        Quote { source: format!("root:{path}"), line: self.line.into(), text: self.text.clone() }
    }
}

/// `server.cfg:12`
pub fn place(quote: &Quote) -> String {
    format!("{}:{}", quote.source.trim_start_matches("root:"), quote.line)
}

/// A folder that FXServer takes for a resource.
#[derive(Serialize, Deserialize)]
pub struct Resource {
    /// The latest check that found it.
    pub check: u32,
    pub path: String,
    pub manifest: Manifest,
    pub start: Start,
    /// It has a duplicate, and which of them FXServer uses is not known.
    pub is_ambiguous: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Start {
    Never,
    /// The plan is starting its dependencies.
    Waiting,
    /// Something starts it, and that will fail.
    Fails,
    /// Its place in the order of a boot.
    At(u32),
    /// A cfg file starts it at this place, and then stops it.
    Stopped(u32),
    /// No cfg file starts it, but the log shows that it runs.
    ByHand,
}

#[derive(Serialize, Deserialize)]
pub enum Manifest {
    Unreadable,
    Absent {
        /// The folders further in that have one.
        nested: Vec<String>,
        is_source: bool,
    },
    Invalid {
        error: String,
        quote: Quote,
    },
    Read(Declared),
}

#[derive(Serialize, Deserialize)]
pub struct Declared {
    pub file: String,
    pub stamp: u32,
    /// When its [`listed`] files may be forgotten.
    pub expires: Instant,
    pub is_computed: bool,
    /// yarn or webpack builds it at its first start.
    pub builds_itself: bool,
    pub provides: Vec<String>,
    pub dependencies: Vec<Listed>,
    /// Scripts of other resources, as `@resource/file`.
    pub imports: Vec<Listed>,
}

/// Something that a manifest names.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub value: String,
    pub role: Role,
    pub spot: Spot,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// A script that the server runs, whose errors are in its log. Clients may run it too.
    ServerScript,
    ClientScript,
    Other,
}

impl Resource {
    /// The record, whichever check last found the resource.
    pub fn last_known(name: &str) -> Option<Self> {
        shelf::get("resource", name)
    }

    /// The record, if this check or a later one found the resource.
    pub fn find(shelf: Shelf, name: &str) -> Option<Self> {
        Self::last_known(name).filter(|resource| resource.check >= shelf.check)
    }

    pub fn save(&self, shelf: Shelf) {
        shelf.set("resource", self.name(), self);
    }

    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn declared(&self) -> Option<&Declared> {
        if let Manifest::Read(declared) = &self.manifest { Some(declared) } else { None }
    }

    /// Quotes a line of its manifest.
    pub fn quote(&self, spot: &Spot) -> Quote {
        let file = self.declared().map_or("fxmanifest.lua", |declared| &declared.file);
        spot.quote(&format!("{}/{file}", self.path))
    }

    pub fn runs(&self) -> bool {
        matches!(self.start, Start::At(_) | Start::ByHand)
    }
}

/// The resources that stand in for this name by `provide`.
pub fn providers(shelf: Shelf, name: &str) -> Vec<Resource> {
    let names: Vec<String> = shelf.list("providers", name).slice(0..8);
    names.iter().filter_map(|name| Resource::find(shelf, name)).collect()
}

/// The resource that FXServer takes this name for.
pub fn resolve(shelf: Shelf, name: &str) -> Option<Resource> {
    let own = Resource::find(shelf, name);
    if own.as_ref().is_some_and(Resource::runs) {
        return own;
    }
    let mut providers = providers(shelf, name);
    let running = providers.iter().position(Resource::runs).map(|index| providers.remove(index));
    running.or(own).or_else(|| providers.into_iter().next())
}

/// The files that its manifest names.
pub fn listed(shelf: Shelf, resource: &str) -> List<Listed> {
    shelf.lasting_list("listed", resource)
}

/// A file under a resource's `stream`.
#[derive(Serialize, Deserialize)]
pub struct Streamed {
    /// From the resource's folder.
    pub path: String,
    pub size: u64,
    pub stamp: u32,
}

pub fn streamed(shelf: Shelf, resource: &str) -> List<Streamed> {
    shelf.lasting_list("streamed", resource)
}

/// What is in the folder of a resource that starts.
#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// The latest check that listed it.
    pub check: u32,
    /// Of the files that people edit. Resources rewrite others as they run.
    pub digest: u32,
    /// When one of those was last changed.
    pub modified: Instant,
    pub streams: usize,
    pub is_escrowed: bool,
    /// The stamps of the scripts that were read.
    pub scripts: Vec<u32>,
    /// Every read was answered, so an unchanged file need not be read again.
    pub is_settled: bool,
    pub has_unread: bool,
    pub missing: Vec<Listed>,
    /// It lacks the output of a build.
    pub unbuilt: Option<Listed>,
    pub facts: Vec<Fact>,
}

/// Something that was read in a file.
#[derive(Serialize, Deserialize)]
pub struct Fact {
    /// From the resource's folder.
    pub file: String,
    pub stamp: u32,
    pub kind: FactKind,
}

#[derive(Serialize, Deserialize)]
pub enum FactKind {
    Invalid {
        error: String,
        spot: Spot,
        role: Role,
    },
    Calls {
        provider: String,
        export: String,
        spot: Spot,
        role: Role,
    },
    /// It may answer for the exports of a resource that is not installed.
    Bridges,
    Large {
        bytes: u64,
        is_physical: bool,
    },
}

impl Contents {
    pub fn of(resource: &str) -> Option<Self> {
        shelf::get("contents", resource)
    }

    pub fn save(&self, shelf: Shelf, resource: &str) {
        shelf.set("contents", resource, self);
    }

    /// The asset that needs the most memory, if any needs much.
    pub fn largest_asset(&self) -> Option<(&Fact, u64)> {
        let sizes = self.facts.iter().filter_map(|fact| match fact.kind {
            FactKind::Large { bytes, .. } => Some((fact, bytes)),
            _ => None,
        });
        sizes.max_by_key(|(_, bytes)| *bytes)
    }
}
