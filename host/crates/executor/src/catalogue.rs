//! Every kind of action that Picket knows, with its class. No config changes a class.

use std::sync::LazyLock;

use picket_config::{Config, Target};
use picket_core::action::Class::{Risky, Safe};
use picket_core::action::Type::{AbsolutePath, BanLength, Block, Integer, Line, Message, Name};
use picket_core::action::{Class, Parameter};
use picket_core::diagnostic::{Diagnostic, suggest};

/// Takes the arguments of the query that it names, too.
pub const NAMED_QUERY: &str = "db.query";

pub struct Kind {
    pub name: &'static str,
    pub class: Class,
    pub parameters: Vec<Parameter>,
}

pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let kind =
        |name, class, parameters: &[Parameter]| Kind { name, class, parameters: parameters.into() };
    let of = Parameter::new;
    let reason = || of("reason", Message).or("Removed by an administrator");
    vec![
        kind("resource.restart", Safe, &[of("resource", Name)]),
        kind("status.players", Safe, &[]),
        kind("status.resources", Safe, &[]),
        kind("status.database", Safe, &[]),
        kind("status.machine", Safe, &[]),
        kind(NAMED_QUERY, Safe, &[of("query", Name)]),
        kind("resource.stop", Risky, &[of("resource", Name)]),
        kind("server.start", Risky, &[]),
        kind("server.stop", Risky, &[]),
        kind("server.restart", Risky, &[]),
        kind("server.announce", Risky, &[of("message", Message)]),
        kind("player.kick", Risky, &[of("player", Integer), reason()]),
        kind("player.ban", Risky, &[of("player", Integer), of("duration", BanLength), reason()]),
        kind("db.read", Risky, &[of("sql", Block)]),
        kind("db.write", Risky, &[of("sql", Block)]),
        kind("file.read", Risky, &[of("path", AbsolutePath)]),
        kind("file.write", Risky, &[of("path", AbsolutePath), of("content", Block)]),
        kind("file.delete", Risky, &[of("path", AbsolutePath)]),
        kind("file.move", Risky, &[of("path", AbsolutePath), of("to", AbsolutePath)]),
        kind("service.start", Risky, &[of("service", Name)]),
        kind("service.stop", Risky, &[of("service", Name)]),
        kind("service.restart", Risky, &[of("service", Name)]),
        kind("rcon.raw", Risky, &[of("command", Line)]),
        kind("ssh.raw", Risky, &[of("command", Line)]),
    ]
});

/// The catalogue's kinds and then the target's own, each with its class and parameters.
pub fn kinds_of(target: &Target) -> impl Iterator<Item = (&str, Class, &[Parameter])> {
    let ours = KINDS.iter().map(|it| (it.name, it.class, &it.parameters[..]));
    let class = |safe| if safe { Safe } else { Risky };
    ours.chain(
        target.actions.iter().map(move |it| (&it.name[..], class(it.safe), &it.parameters[..])),
    )
}

pub fn is_safe_read(kind: &str) -> bool {
    kind == NAMED_QUERY || kind.starts_with("status.")
}

/// Grants that have no effect, which their author should know.
pub fn idle_grants(config: &Config) -> Vec<Diagnostic> {
    let ours = KINDS.iter().map(|kind| (kind.name, kind.class));
    let theirs = config.targets.iter().flat_map(kinds_of).map(|(name, class, _)| (name, class));
    let mut kinds: Vec<(&str, Class)> = ours.chain(theirs).collect();
    kinds.sort_by_key(|(name, class)| (*name, *class == Risky));
    kinds.dedup_by_key(|(name, _)| *name);
    let safe = || kinds.iter().filter(|(_, class)| *class == Safe).map(|(name, _)| *name);
    let granted = config
        .policy
        .grants
        .iter()
        .flat_map(|it| &it.actions)
        .chain(&config.agent.actions)
        .chain(config.llm.iter().flat_map(|llm| &llm.actions));
    let mistake = |name: &String| match kinds.iter().find(|(known, _)| known == name) {
        Some((_, Safe)) => None,
        Some((_, Risky)) => Some(Diagnostic::new(
            format!("`{name}` is granted, but is RISKY and will still ask"),
            "to let something run unasked, define a [[target.action]] with `safe = true`",
        )),
        None => Some(Diagnostic::new(
            format!("`{name}` is granted, but is no action"),
            suggest(name, safe()),
        )),
    };
    granted.filter_map(mistake).collect()
}
