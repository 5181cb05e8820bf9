//! The form of one target: its logs, its root and its connectors.

use picket_config::{Feed, Target};
use picket_core::diagnostic::Diagnostic;
use picket_engine::packs::PackSet;

use super::editor::{Editor, Place, typed};
use super::form::{Filled, Form, Part, switch};
use super::reach::{self, Reach};
use super::{Source, Subject};
use crate::setup::Kind::{Choice, Secret};
use crate::setup::{Question, YES, ask};

const PLACES: &[(&str, &str)] =
    &[("local", "A server on this machine"), ("ssh", "A server reached by SSH")];
const STATUS_TOKEN: &[Question] = &[ask("txadmin.status_token", Secret, "Status token")
    .help("The panel's TXHOST_API_TOKEN, on v8.")
    .optional()
    .when(&[("txadmin.use", &[YES])])];
/// Each table, with the question and the answer that it stands for.
const TABLES: [(&str, &str, &str); 6] = [
    ("ssh", "target.place", "ssh"),
    ("txadmin", "txadmin.use", YES),
    ("rcon", "rcon.use", YES),
    ("game", "game.use", YES),
    ("mariadb", "mariadb.use", YES),
    ("mariadb.write", "mariadb.writes", YES),
];
const SSH_HOST: &[&str] = &["target.place", "ssh.address", "ssh.user"];
const GAME_HOST: &[&str] = &["game.use", "game.address", "game.tunnel", "rcon.use", "rcon.address"];
const DATABASE: &[&str] = &["mariadb.use", "mariadb.address", "mariadb.tunnel", "mariadb.database"];

pub fn read(source: &Source, name: Option<&str>, packs: &PackSet) -> Result<Form, Diagnostic> {
    let ids = ["target", "ssh", "txadmin", "logs", "root", "rcon", "game", "mariadb", "safety"];
    let parts = ids.map(|id| Part::of_setup(id, if id == "txadmin" { STATUS_TOKEN } else { &[] }));
    let table = name.map(|name| source.place_of_target(name)).transpose()?;
    let mut form = Form::new(Subject::Target(name.map(Into::into)), table.clone(), parts.into());
    form.field_mut("target.place").kind = Choice(PLACES);
    form.field_mut("logs.paths").place = None;
    form.field_mut("safety.dry_run").label = "Dry run".to_owned();
    form.parts[0].about.clear();
    let Some((name, table)) = name.zip(table) else {
        let off = Vec::from_iter(reach::reaching(&source.config, packs).map(|(name, _)| name));
        if !off.is_empty() {
            form.parts[0].about = format!(
                "These packs can send requests or commands of their own, so they will be off on \
                 this target until you turn them on in the config's file: {}.",
                off.join(", ")
            );
        }
        return Ok(form);
    };

    let target = source.config.target(name)?;
    let has = |keys: &str| source.get(&table.keys(keys)).is_some();
    for (_, question, answer) in TABLES.iter().filter(|(keys, ..)| has(keys)) {
        form.field_mut(question).value = (*answer).to_owned();
    }
    if has("ssh") {
        let login = ["key", "password"].into_iter().find(|key| has(&format!("ssh.{key}")));
        form.field_mut("ssh.login").value = login.unwrap_or("agent").to_owned();
    }
    let paths = log_files(source, &table).into_iter().map(|(_, path)| path);
    form.field_mut("logs.paths").value = Vec::from_iter(paths).join("\n");
    form.kept = own_commands(target).iter().map(|what| source.mask(what)).collect();
    let logs = ["log.path", "log.argv", "log.journal", "log.docker"];
    let others = ["action", "query", "check", "pack", "health.machine"];
    form.read_values(source, &[&logs[..], &others].concat());
    form.field_mut("safety.dry_run").value = switch(target.safety.dry_run).to_owned();
    if has("mariadb.tls_ca") {
        form.field_mut("mariadb.tls").value = YES.to_owned();
        form.lock(&["mariadb.tls"], "`tls_ca` requires it");
    }
    form.lock(&["target.name"], "its incidents and its users' rights go by its name");
    lock_hosts(&mut form, source, target, packs);
    Ok(form)
}

/// Gives the target's table.
pub fn write(filled: &Filled, editor: &mut Editor, source: &Source, packs: &PackSet) -> Place {
    let is_new = filled.form.table.is_none();
    let table = filled.form.table.clone().unwrap_or_else(|| editor.append(&Place::of("target")));
    for (keys, question, answer) in TABLES {
        if filled.answer(question) != Some(answer) {
            editor.remove(&table.keys(keys));
        }
    }
    if filled.has_changed("ssh.login") {
        editor.remove(&table.keys("ssh.agent_socket"));
    }
    filled.write_values(&table, editor, source);
    if filled.has_changed("logs.paths") {
        let old = if is_new { Vec::new() } else { log_files(source, &table) };
        write_logs(filled.answer("logs.paths").unwrap_or_default(), &old, &table, editor);
    }
    if is_new {
        editor.set(&table.keys("safety.dry_run"), filled.answer("safety.dry_run") == Some(YES));
        if filled.answer("target.place") == Some("local") {
            editor.set(&table.keys("health.machine"), true);
        }
        for (name, _) in reach::reaching(&source.config, packs) {
            editor.set(&table.key("pack").key(name).key("enabled"), false);
        }
    }
    table
}

/// The place of each log that has a `path`, and that path as it is shown.
fn log_files(source: &Source, table: &Place) -> Vec<(Place, String)> {
    let logs = (0..).map(|index| table.key("log").nth(index));
    let logs = logs.take_while(|log| source.get(log).is_some());
    logs.filter_map(|log| Some((log.clone(), source.shown_at(&log.key("path"))?))).collect()
}

fn write_logs(paths: &str, old: &[(Place, String)], table: &Place, editor: &mut Editor) {
    let gone = old.iter().filter(|(_, path)| paths.lines().all(|wanted| wanted != path));
    let added = paths.lines().filter(|wanted| old.iter().all(|(_, path)| path != wanted));
    let gone: Vec<&Place> = gone.map(|(log, _)| log).collect();
    let added: Vec<&str> = added.collect();
    // One path in place of another is a correction, so the log keeps its format and its encoding.
    if let ([log], [path]) = (&gone[..], &added[..]) {
        return editor.set(&log.key("path"), typed(path));
    }
    for log in gone.into_iter().rev() {
        editor.remove(log);
    }
    for path in added {
        let log = editor.append(&table.key("log"));
        editor.set(&log.key("path"), typed(path));
    }
}

fn own_commands(target: &Target) -> Vec<String> {
    let logs = target.logs.iter().filter(|log| !is_file(&log.feed));
    (logs.map(|log| format!("the log `{}`", log.name)))
        .chain(target.actions.iter().map(|action| format!("the action `{}`", action.name)))
        .chain(target.queries.iter().map(|query| format!("the query `{}`", query.name)))
        .chain(target.checks.iter().map(|check| format!("the check `{}`", check.name)))
        .collect()
}

fn is_file(feed: &Feed) -> bool {
    matches!(feed, Feed::File(_) | Feed::Wildcard { .. })
}

/// Whatever the config runs on a host keeps that host from being changed here.
fn lock_hosts(form: &mut Form, source: &Source, target: &Target, packs: &PackSet) {
    let table = form.table.clone().unwrap_or_default();
    let logs = (0..).map(|index| table.key("log").nth(index));
    let mut logs = logs.map_while(|log| source.get(&log));
    let is_local =
        |log: &toml_edit::Item| log.get("local").and_then(|key| key.as_bool()) == Some(true);
    if logs.any(|log| log.get("path").is_none() && !is_local(log)) {
        form.lock(SSH_HOST, "one of its logs is read there by a command");
    }
    if let Some(action) = target.actions.iter().find(|action| !action.local) {
        form.lock(SSH_HOST, &format!("the action `{}` runs there", action.name));
    }
    if let Some(check) = target.checks.first() {
        form.lock(SSH_HOST, &source.mask(&format!("the check `{}` may go through it", check.name)));
    }
    if let Some(query) = target.queries.first() {
        let why = format!("the query `{}` runs there", query.name);
        form.lock(DATABASE, &why);
        if picket_connectors::is_tunnelled(&target.connections, "mariadb") {
            form.lock(SSH_HOST, &why);
        }
    }
    for active in
        packs.loaded().filter(|active| active.serves(&target.name, target.packs.as_deref()))
    {
        let Some(Reach { game, database }) = Reach::of(active, &source.config) else { continue };
        let why =
            format!("the pack {} sends its own requests or commands there", active.pack.name());
        form.lock(SSH_HOST, &why);
        form.lock(if game { GAME_HOST } else { &[] }, &why);
        form.lock(if database { DATABASE } else { &[] }, &why);
    }
}
