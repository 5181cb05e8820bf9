//! The keys that a form may change. An edit is compared with the file, and any other difference
//! refuses it, so a key that the config gains later is closed until it is listed here.

use std::collections::BTreeSet;

use toml_edit::{Item, Value};

/// A `*` stands for any one name.
pub const WRITABLE: &[&str] = &[
    "llm.api_key",
    "llm.base_url",
    "llm.explain",
    "llm.model",
    "llm.provider",
    "notify.address",
    "notify.channel",
    "notify.digest",
    "notify.from",
    "notify.kind",
    "notify.min_severity",
    "notify.name",
    "notify.password",
    "notify.staff",
    "notify.targets",
    "notify.to",
    "notify.token",
    "notify.url",
    "notify.user",
    "packs.*.disabled_rules",
    "packs.*.enabled",
    "packs.*.settings.*",
    "safety.dry_run",
    "target.game.address",
    "target.game.players_token",
    "target.game.tunnel",
    "target.health.machine",
    "target.log.path",
    "target.mariadb.address",
    "target.mariadb.database",
    "target.mariadb.read.password",
    "target.mariadb.read.user",
    "target.mariadb.tls",
    "target.mariadb.tunnel",
    "target.mariadb.write.password",
    "target.mariadb.write.user",
    "target.name",
    "target.pack.*.disabled_rules",
    "target.pack.*.enabled",
    "target.pack.*.settings.*",
    "target.packs",
    "target.rcon.address",
    "target.rcon.password",
    "target.root",
    "target.safety.dry_run",
    "target.ssh.address",
    "target.ssh.key",
    "target.ssh.passphrase",
    "target.ssh.password",
    "target.ssh.user",
    "target.txadmin.logs_dir",
    "target.txadmin.password",
    "target.txadmin.status_token",
    "target.txadmin.tunnel",
    "target.txadmin.url",
    "target.txadmin.user",
];
/// These can go along with the log or the login that they are about.
const REMOVABLE_KEYS: &[&str] =
    &["target.log.encoding", "target.log.format", "target.log.local", "target.ssh.agent_socket"];
/// These can go as a whole, with whatever is in them.
const REMOVABLE_TABLES: &[&str] = &["llm", "notify", "target", "target.mariadb", "target.ssh"];
/// These hold tables even while they are empty.
const REPEATED: &[&str] = &["notify", "target", "target.log"];

/// One value of the file. It has no `Debug`, since it may be a secret.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Leaf {
    keys: Vec<String>,
    /// The name of the target or the channel that it belongs to.
    owner: String,
    value: String,
}

/// The first key that differs although it may not.
pub fn forbidden_change(old: &Item, new: &Item) -> Option<String> {
    let old = leaves(old);
    let new = leaves(new);
    let is_among = |leaf: &Leaf, all: &[&str]| all.iter().any(|keys| fits(&leaf.keys, keys));
    let has_lost_its_table = |leaf: &Leaf| {
        let mut tables = (1..leaf.keys.len()).map(|length| &leaf.keys[..length]);
        tables.any(|table| {
            REMOVABLE_TABLES.iter().any(|keys| fits(table, keys))
                && !new.iter().any(|kept| kept.owner == leaf.owner && kept.keys.starts_with(table))
        })
    };
    let removed = old.difference(&new);
    let removed =
        removed.filter(|leaf| !is_among(leaf, REMOVABLE_KEYS) && !has_lost_its_table(leaf));
    let mut changed = new.difference(&old).chain(removed);
    changed.find(|leaf| !is_among(leaf, WRITABLE)).map(|leaf| leaf.keys.join("."))
}

/// Whether the two say the same, however they are laid out.
pub fn is_same(one: &Item, other: &Item) -> bool {
    leaves(one) == leaves(other)
}

/// The dotted keys of a table's values.
pub fn keys_under(table: &Item) -> BTreeSet<String> {
    leaves(table).into_iter().map(|leaf| leaf.keys.join(".")).collect()
}

fn fits(keys: &[String], dotted: &str) -> bool {
    keys.len() == dotted.split('.').count()
        && keys.iter().zip(dotted.split('.')).all(|(key, wanted)| wanted == "*" || key == wanted)
}

fn leaves(top: &Item) -> BTreeSet<Leaf> {
    let mut all = BTreeSet::new();
    gather(top, &Leaf::default(), &mut all);
    all
}

fn gather(item: &Item, at: &Leaf, all: &mut BTreeSet<Leaf>) {
    let holds_tables = item.get(0).is_some_and(Item::is_table_like)
        || REPEATED.iter().any(|keys| fits(&at.keys, keys));
    if let Some(table) = item.as_table_like() {
        for (key, inner) in table.iter() {
            let keys = [&at.keys[..], &[key.to_owned()]].concat();
            gather(inner, &Leaf { keys, ..at.clone() }, all);
        }
    } else if holds_tables {
        for table in (0..).map_while(|index: usize| item.get(index)) {
            let name = table.get("name").or(table.get("kind")).and_then(Item::as_str);
            let owner = name.filter(|_| at.keys.len() == 1).unwrap_or(&at.owner).to_owned();
            gather(table, &Leaf { owner, ..at.clone() }, all);
        }
    } else if let Some(value) = item.as_value() {
        all.insert(Leaf { value: plain(value), ..at.clone() });
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{:?}", text.value()),
        Value::Array(all) => format!("{:?}", Vec::from_iter(all.iter().map(plain))),
        other => other.clone().decorated("", "").to_string(),
    }
}
