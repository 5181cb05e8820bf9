//! Offers the list of connectors to the config and to the executor, neither of which knows any.

use std::sync::LazyLock;

use picket_config::{Config, Connections, ConnectorTable, ConnectorTables, Target, TargetReader};
use picket_core::action::{Arguments, Observation, Parameter};
use picket_core::diagnostic::Diagnostic;
use picket_executor::{Catalogue, Kind, Route};

use crate::connector::{Connector, named};
use crate::{ALL, machine};

pub struct Registry;

pub const CONNECTORS: &Registry = &Registry;

/// Kinds are listed by the first of these that their names start with. Any others follow.
const LISTING_ORDER: [&str; 12] = [
    "resource.restart",
    "status.players",
    "status.resources",
    "status.database",
    "status.machine",
    "db.query",
    "resource.",
    "server.",
    "player.",
    "db.",
    "file.",
    "service.",
];

/// Every kind of action that Picket has built in.
pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let mut kinds: Vec<Kind> = ALL.iter().flat_map(|connector| connector.actions()).collect();
    kinds.sort_by_key(|kind| {
        let position = LISTING_ORDER.iter().position(|start| kind.name.starts_with(start));
        position
            .map_or((LISTING_ORDER.len(), kind.name.clone()), |position| (position, String::new()))
    });
    kinds
});

impl ConnectorTables for Registry {
    fn tables(&self) -> Vec<ConnectorTable> {
        ALL.iter().filter_map(|connector| connector.table()).collect()
    }

    fn read(&self, target: &mut TargetReader) -> Result<(), Diagnostic> {
        ALL.iter().try_for_each(|connector| connector.read_config(target))
    }
}

impl Catalogue for Registry {
    fn kinds(&self) -> &[Kind] {
        &KINDS
    }

    fn further_parameters(
        &self,
        target: &Target,
        kind: &str,
        given: &Arguments,
    ) -> Result<Vec<Parameter>, Diagnostic> {
        owner_of(kind).further_parameters(target, kind, given)
    }

    fn route(
        &self,
        target: &Target,
        kind: &str,
        arguments: &Arguments,
    ) -> Result<Route, Diagnostic> {
        owner_of(kind).route(target, kind, arguments)
    }

    fn why_not_ready(&self, seen: &Observation) -> Option<&'static str> {
        ALL.iter().find_map(|connector| connector.why_not_ready(seen))
    }
}

/// The operator's own kinds are programs, which the machine runs.
fn owner_of(kind: &str) -> &'static dyn Connector {
    let owner = ALL
        .iter()
        .copied()
        .find(|connector| connector.actions().iter().any(|own| own.name == kind));
    owner.unwrap_or(&machine::MachineConnector)
}

/// The built-in kinds, and then the target's own.
pub fn kinds_of(target: &Target) -> Vec<Kind> {
    picket_executor::kinds_of(CONNECTORS, target)
}

/// The kind that takes this one back, on a server that was seen like this just before.
pub fn inverse_of(kind: &str, before: &Observation) -> Option<&'static str> {
    owner_of(kind).inverse(kind, before)
}

pub fn is_safe_read(name: &str) -> bool {
    KINDS.iter().any(|kind| kind.name == name && kind.is_safe_read)
}

/// Grants that have no effect, which their author should know.
pub fn idle_grants(config: &Config) -> Vec<Diagnostic> {
    picket_executor::idle_grants(CONNECTORS, config)
}

/// Whether the connector of this name goes through the target's SSH.
pub fn is_tunnelled(connections: &Connections, connector: &str) -> bool {
    named(connector).is_some_and(|connector| connector.tunnel_to(connections).is_some())
}

#[cfg(test)]
pub(crate) mod tests {
    use std::borrow::Cow;
    use std::collections::HashSet;

    use schemars::{JsonSchema, Schema, SchemaGenerator};

    use super::*;

    pub fn parse(text: &str) -> Result<Config, Diagnostic> {
        Config::from_text("/config.toml".as_ref(), text, CONNECTORS)
    }

    struct WholeConfig;

    impl JsonSchema for WholeConfig {
        fn schema_name() -> Cow<'static, str> {
            "WholeConfig".into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            picket_config::schema(generator, CONNECTORS)
        }
    }

    #[test]
    fn the_published_schema_is_that_of_the_parser() {
        picket_test_kit::schema::check::<WholeConfig>("Picket config", "config.schema.json");
    }

    #[test]
    fn each_kind_has_one_owner_and_a_name_that_no_defined_action_can_take() {
        let names: HashSet<&str> = KINDS.iter().map(|kind| kind.name.as_str()).collect();
        assert_eq!(names.len(), KINDS.len());
        assert!(names.iter().all(|name| name.contains('.')));
    }

    #[test]
    fn errors_in_and_around_a_connectors_table_have_their_lines_and_hints() {
        let all_keys = "use one of: name, packs, root, log, ssh, rcon, game, txadmin, mariadb, health, check, safety, action, query, pack";
        for (lines, expected) in [
            ("[target.rcno]", ":3: unknown key `rcno` (hint: did you mean `rcon`?)"),
            ("zzz = 1", all_keys),
            ("[target.health]\nzzz = 1", "use one of: every, machine, disk)"),
            (
                "[target.rcon]\nadress = 'a'",
                ":4: unknown key `adress` (hint: did you mean `address`?)",
            ),
            ("[target.rcon]\naddress = 'a'", ":3: missing field `password`"),
            ("[target.game]\naddress = 'a'\ntunnel = true", ":5: a tunnel needs SSH"),
            ("[[target.query]]\nname = 'a'\nsql = 'b'", ":4: this query has no database"),
        ] {
            let error =
                parse(&format!("[[target]]\nname = 'rp'\n{lines}")).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
