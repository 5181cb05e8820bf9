//! Turns a kind and its arguments into one exact operation on one connector.

use picket_config::{NamedQuery, Target};
use picket_core::action::{Arguments, Class, Type, check_arguments};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::text::clipped;
use picket_core::time::MINUTE;
use serde_json::Value;

use super::catalogue::{NAMED_QUERY, kinds_of};
use super::{FileOperation, Operation, PanelRequest, StatusOf, Subject};

pub struct Plan {
    pub class: Class,
    pub operation: Operation,
    /// The connector and its address.
    pub via: String,
    pub subject: String,
    pub intent: Intent,
    pub caution: Option<&'static str>,
    /// It would change something, and `dry_run` is on.
    pub dry_run: bool,
}

/// As much of an action's meaning as the gate needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// A SAFE read, which spends no budget.
    Read,
    RestartResource(String),
    StopResource(String),
    StartServer,
    StopServer,
    RemovePlayer(u32),
    /// `listed` says that the agents' allow-list covers it.
    StartProcess {
        listed: bool,
        is_shell: bool,
    },
    Other,
}

impl Intent {
    /// Reads and the starts of jobs climb no ladder.
    pub fn is_budgeted(&self) -> bool {
        !matches!(self, Self::Read | Self::StartProcess { .. })
    }
}

impl Plan {
    pub fn new(target: &Target, kind: &str, given: &Arguments) -> Result<Self, Diagnostic> {
        let Some((_, class, parameters)) = kinds_of(target).find(|(name, ..)| *name == kind) else {
            let hint = suggest(kind, kinds_of(target).map(|(name, ..)| name));
            return Err(Diagnostic::new(
                format!("there is no action `{}`", clipped(kind, 64)),
                hint,
            ));
        };
        let query = (kind == NAMED_QUERY).then(|| named_query(target, given)).transpose()?;
        let parameters = [parameters, query.map_or(&[], |query| &query.parameters)].concat();
        let arguments = check_arguments(given, &parameters)?;
        let (operation, intent) = match query {
            Some(query) => (run_query(query, &arguments), Intent::Read),
            None => choose(target, kind, &arguments)?,
        };
        let subject = match &intent {
            // In one case, so that another spelling gets no new budget.
            Intent::RestartResource(name) | Intent::StopResource(name) => name.to_lowercase(),
            Intent::StartServer | Intent::StopServer => "the server".to_owned(),
            _ if class == Class::Risky => format!("`{kind}`"),
            _ => {
                arguments.values().fold(format!("`{kind}`"), |so_far, it| format!("{so_far} {it}"))
            }
        };
        let (via, caution) = (via(target, &operation)?, caution(&operation, &intent));
        let dry_run = target.safety.dry_run && intent != Intent::Read;
        Ok(Self { class, operation, via, subject, intent, caution, dry_run })
    }

    pub fn binding(&self) -> String {
        let Self { operation, via, dry_run, .. } = self;
        blake3::hash(format!("{operation:?} {via} {dry_run}").as_bytes()).to_string()
    }

    pub fn about(&self) -> Subject {
        match &self.intent {
            Intent::RestartResource(name) | Intent::StopResource(name) => {
                Subject::Resource(name.clone())
            }
            Intent::RemovePlayer(id) => Subject::Player(*id),
            _ => Subject::Server,
        }
    }
}

/// The arguments have been checked, so each is there and has its type.
fn choose(
    target: &Target,
    kind: &str,
    arguments: &Arguments,
) -> Result<(Operation, Intent), Diagnostic> {
    use Operation::{File, Panel, Rcon, Shell, Status};
    let get = |name: &str| arguments[name].clone();
    let player = || get("player").parse::<u32>().expect("nine digits fit");
    let (has_rcon, has_panel) =
        (target.connections.rcon.is_some(), target.connections.txadmin.is_some());
    // RCON answers with the console's own words, where txAdmin says only "sent".
    let console_first =
        |line, request| if has_rcon || !has_panel { Rcon(line) } else { Panel(request) };
    // txAdmin would undo a `quit`, and its kicks and announcements need no stock resource.
    let panel_first =
        |request, line| if has_panel || !has_rcon { Panel(request) } else { Rcon(line) };
    let sql = |write| Operation::Sql { statement: get("sql"), parameters: Vec::new(), write };
    Ok(match kind {
        "status.players" => (Status(StatusOf::Players), Intent::Read),
        "status.resources" => (Status(StatusOf::Resources), Intent::Read),
        "status.database" => (Status(StatusOf::Database), Intent::Read),
        "status.machine" => (Status(StatusOf::Machine), Intent::Read),
        "resource.restart" => {
            let name = get("resource");
            let request = PanelRequest::EnsureResource(name.clone());
            (console_first(format!("ensure {name}"), request), Intent::RestartResource(name))
        }
        "resource.stop" => {
            let name = get("resource");
            let request = PanelRequest::StopResource(name.clone());
            (console_first(format!("stop {name}"), request), Intent::StopResource(name))
        }
        "server.start" => (Panel(PanelRequest::Start), Intent::StartServer),
        "server.stop" => (panel_first(PanelRequest::Stop, "quit".into()), Intent::StopServer),
        "server.restart" => {
            (panel_first(PanelRequest::Restart, "quit".into()), Intent::StartServer)
        }
        "server.announce" => {
            let line = format!("say \"{}\"", get("message"));
            (panel_first(PanelRequest::Announce(get("message")), line), Intent::Other)
        }
        "player.kick" => {
            let (id, reason) = (player(), get("reason"));
            let line = format!("clientkick {id} \"{reason}\"");
            (panel_first(PanelRequest::Kick { id, reason }, line), Intent::RemovePlayer(id))
        }
        "player.ban" => {
            let (id, reason, duration) = (player(), get("reason"), get("duration"));
            (Panel(PanelRequest::Ban { id, reason, duration }), Intent::RemovePlayer(id))
        }
        "db.read" => (sql(false), Intent::Other),
        "db.write" => (sql(true), Intent::Other),
        "file.read" => (File(FileOperation::Read(get("path"))), Intent::Other),
        "file.write" => (
            File(FileOperation::Write { path: get("path"), content: get("content") }),
            Intent::Other,
        ),
        "file.delete" => (File(FileOperation::Delete(get("path"))), Intent::Other),
        "file.move" => {
            (File(FileOperation::Move { from: get("path"), to: get("to") }), Intent::Other)
        }
        "service.start" | "service.stop" | "service.restart" => {
            let verb = kind.trim_start_matches("service.");
            let argv = ["systemctl", "--no-ask-password", verb, &get("service")].map(str::to_owned);
            (
                Operation::Program { argv: argv.into(), local: false, timeout: 2 * MINUTE },
                Intent::Other,
            )
        }
        "rcon.raw" => (Rcon(get("command")), raw_intent(&get("command"))),
        "ssh.raw" => (Shell(get("command")), Intent::Other),
        _ => {
            let defined = target.actions.iter().find(|action| action.name == kind);
            let defined = defined
                .ok_or_else(|| Diagnostic::new("Picket cannot do this", "please report it"))?;
            let (argv, local, timeout) = (defined.argv(arguments), defined.local, defined.timeout);
            (Operation::Program { argv, local, timeout }, Intent::Other)
        }
    })
}

/// A plain `stop NAME` or `ensure NAME` says what is wanted of a resource, however it is sent.
fn raw_intent(command: &str) -> Intent {
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        [verb, name] if verb.eq_ignore_ascii_case("stop") && Type::Name.allows(name) => {
            Intent::StopResource(name.to_owned())
        }
        ["ensure" | "start" | "restart", name] if Type::Name.allows(name) => {
            Intent::RestartResource(name.to_owned())
        }
        _ => Intent::Other,
    }
}

fn named_query<'a>(target: &'a Target, given: &Arguments) -> Result<&'a NamedQuery, Diagnostic> {
    let name = given.get("query").map_or("", String::as_str);
    target.queries.iter().find(|query| query.name == name).ok_or_else(|| {
        let hint = match target.queries.is_empty() {
            true => "define a [[target.query]] in the config".to_owned(),
            false => suggest(name, target.queries.iter().map(|query| query.name.as_str())),
        };
        Diagnostic::new("the argument `query` must name one of the target's queries", hint)
    })
}

fn run_query(query: &NamedQuery, arguments: &Arguments) -> Operation {
    let value = |name: &String| {
        let is_number =
            query.parameters.iter().any(|it| it.name == *name && it.takes == Type::Integer);
        let number = arguments[name].parse::<u32>().ok().filter(|_| is_number);
        number.map_or_else(|| Value::from(&arguments[name][..]), Value::from)
    };
    let parameters = query.order.iter().map(value).collect();
    Operation::Sql { statement: query.sql.clone(), parameters, write: false }
}

fn via(target: &Target, operation: &Operation) -> Result<String, Diagnostic> {
    let all = &target.connections;
    let ssh = all.ssh.as_ref().map(|it| format!("SSH as {} at {}", it.user, it.address));
    let through = |tunnel: bool| {
        ssh.iter().filter(|_| tunnel).map(|it| format!(", through {it}")).collect::<String>()
    };
    let here = "the machine that Picket runs on".to_owned();
    let database = |write: bool| {
        let it = all.mariadb.as_ref()?;
        let user = &if write { it.write.as_ref()? } else { &it.read }.user;
        let name = it.database.iter().map(|name| format!("/{name}")).collect::<String>();
        Some(format!("MariaDB as {user} at {}{name}{}", it.address, through(it.tunnel)))
    };
    let (via, table) = match operation {
        Operation::Rcon(_) => {
            (all.rcon.as_ref().map(|it| format!("RCON at {}", it.address)), "rcon")
        }
        Operation::Panel(_) => {
            let via = all
                .txadmin
                .as_ref()
                .map(|it| format!("txAdmin at {}{}", it.url, through(it.tunnel)));
            (via, "txadmin")
        }
        Operation::Status(StatusOf::Players | StatusOf::Resources) => {
            let via =
                all.game.as_ref().map(|it| format!("HTTP at {}{}", it.address, through(it.tunnel)));
            (via, "game")
        }
        Operation::Status(StatusOf::Database) | Operation::Sql { write: false, .. } => {
            (database(false), "mariadb")
        }
        Operation::Sql { write: true, .. } => (database(true), "mariadb.write"),
        Operation::Shell(_) => (ssh, "ssh"),
        Operation::Program { local: true, .. } | Operation::Start { .. } => return Ok(here),
        Operation::Program { .. } | Operation::File(_) | Operation::Status(StatusOf::Machine) => {
            return Ok(ssh.unwrap_or(here));
        }
    };
    via.ok_or_else(|| {
        let message = format!("target `{}` has no connector for this", target.name);
        Diagnostic::new(message, format!("add a [target.{table}] to the config"))
    })
}

fn caution(operation: &Operation, intent: &Intent) -> Option<&'static str> {
    match (operation, intent) {
        (Operation::Rcon(_), Intent::StartServer) => Some(
            "RCON can only quit. The server comes back only if txAdmin or a service manager starts it.",
        ),
        (Operation::Rcon(_), Intent::StopServer) => Some(
            "txAdmin or a service manager may start the server again, and RCON cannot start it.",
        ),
        (_, Intent::RestartResource(_) | Intent::StopResource(_)) => {
            Some("Stopping a resource also stops those that depend on it, and they stay stopped.")
        }
        _ => None,
    }
}
