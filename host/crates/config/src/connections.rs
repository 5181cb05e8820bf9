//! The tables of a target that belong to connectors.
//!
//! This crate knows no connector, so that what reads the config need not link one. Whoever loads a
//! config passes in [`ConnectorTables`], and each connector gets its own table to read.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use picket_core::diagnostic::Diagnostic;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::document::UnreadTables;
use super::{Document, Spanned};

pub trait ConnectorTables {
    fn tables(&self) -> Vec<ConnectorTable>;

    /// Called once for each target, whichever tables it has.
    fn read(&self, target: &mut TargetReader) -> Result<(), Diagnostic>;
}

/// For a config whose targets have only logs.
pub struct NoConnectors;

/// A `[target.KEY]` table.
pub struct ConnectorTable {
    pub key: &'static str,
    pub description: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// What the connectors read from one target, and what they add to it.
pub struct TargetReader<'a> {
    pub document: &'a Document,
    pub(super) unread: UnreadTables<'a>,
    /// The name of the first `[[target.query]]`, for an error if nothing can run it.
    pub first_query: Option<Spanned<String>>,
    pub connections: Connections,
    /// The host that the target's logs are on, unless that is this machine.
    pub remote_host: Option<String>,
    /// Paths of logs to follow beside those that the operator listed.
    pub implied_logs: Vec<String>,
}

/// The checked settings of a target's connectors, each found by its type.
#[derive(Clone, Debug, Default)]
pub struct Connections(Vec<Arc<dyn Settings>>);

trait Settings: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl ConnectorTables for NoConnectors {
    fn tables(&self) -> Vec<ConnectorTable> {
        Vec::new()
    }

    fn read(&self, _: &mut TargetReader) -> Result<(), Diagnostic> {
        Ok(())
    }
}

impl ConnectorTable {
    pub fn of<T: JsonSchema>(key: &'static str, description: &'static str) -> Self {
        Self { key, description, schema: SchemaGenerator::subschema_for::<T> }
    }
}

impl TargetReader<'_> {
    /// None if the target has no such table.
    pub fn table<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Diagnostic> {
        self.unread.remove(key).map(|table| self.document.parse_table(table)).transpose()
    }
}

impl Connections {
    pub fn insert<T: Any + Debug + PartialEq + Send + Sync>(&mut self, settings: T) {
        self.0.push(Arc::new(settings));
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find_map(|settings| (&**settings as &dyn Any).downcast_ref())
    }

    pub fn has<T: Any>(&self) -> bool {
        self.get::<T>().is_some()
    }
}

impl PartialEq for Connections {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(ours, theirs)| ours.equals(&**theirs))
    }
}

impl<T: Any + Debug + PartialEq + Send + Sync> Settings for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}
