//! The write half: carries out what the executor has permitted, once.

use std::time::Duration;

use picket_core::text::printable;
use picket_executor::{FileOperation, Operation, Outcome, PanelRequest, Permit, StatusOf};

use super::machine::command_line;
use super::txadmin::Accepted;
use super::{ConnectorKind, Connectors, Failure, Metrics, Player, Reach, txadmin};

const SHELL_TIMEOUT: Duration = Duration::from_secs(120);

impl Connectors {
    pub async fn perform(&self, permit: Permit) -> Outcome {
        let operation = permit.into_operation();
        let only_reads = matches!(
            operation,
            Operation::Status(_)
                | Operation::File(FileOperation::Read(_))
                | Operation::Sql { write: false, .. }
        );
        let tunnelled = match operation {
            Operation::Status(StatusOf::Players | StatusOf::Resources) => Some(ConnectorKind::Game),
            Operation::Status(StatusOf::Database) | Operation::Sql { .. } => {
                Some(ConnectorKind::MariaDb)
            }
            Operation::Panel(_) => Some(ConnectorKind::TxAdmin),
            _ => None,
        };
        let failure = match self.send(operation).await {
            Ok(Accepted::Done(output)) => return Outcome::Done { output },
            Ok(Accepted::Later(why)) => return Outcome::Unverified { why },
            Err(failure) => failure,
        };
        let why =
            tunnelled.and_then(|part| self.broken_tunnel(part)).unwrap_or_else(|| failure.clone());
        match failure.reach == Reach::Unknown && !only_reads {
            true => Outcome::Unknown { why: why.to_string() },
            false => Outcome::Failed { why: why.to_string() },
        }
    }

    async fn send(&self, operation: Operation) -> Result<Accepted, Failure> {
        let machine = self.machine(true);
        let output = match operation {
            Operation::Status(of) => self.status(of).await,
            Operation::Rcon(command) => self.rcon.get()?.send(&command).await,
            Operation::Panel(PanelRequest::Stop) => return self.stop_server().await,
            Operation::Panel(request) => return self.txadmin.get()?.send(&request).await,
            Operation::Shell(line) => {
                self.ssh.get()?;
                machine.run_shell(&line, SHELL_TIMEOUT).await
            }
            Operation::Program { argv, local, timeout } => {
                self.machine(!local).run(&argv, Duration::from_millis(timeout)).await
            }
            Operation::Start { .. } => Err(Failure::not_sent("a target has no watches or tasks")),
            Operation::File(FileOperation::Read(path)) => machine.read_file(&path).await,
            Operation::File(FileOperation::Write { path, content }) => {
                machine.write_file(&path, &content).await
            }
            Operation::File(FileOperation::Delete(path)) => machine.delete_file(&path).await,
            Operation::File(FileOperation::Move { from, to }) => {
                machine.move_file(&from, &to).await
            }
            Operation::Sql { statement, parameters, write: false } => {
                self.mariadb.get()?.read(&statement, &parameters).await
            }
            Operation::Sql { statement, parameters, write: true } => {
                self.mariadb.get()?.write(&statement, &parameters).await
            }
        };
        output.map(Accepted::Done)
    }

    async fn status(&self, of: StatusOf) -> Result<String, Failure> {
        let listed = |metrics: Metrics| {
            metrics.iter().map(|(name, value)| format!("{name} {value}")).collect()
        };
        let lines: Vec<String> = match of {
            StatusOf::Resources => self.game.get()?.resources().await?,
            StatusOf::Database => listed(self.mariadb.get()?.sample().await?),
            StatusOf::Machine => listed(self.sample_machine().await?),
            StatusOf::Players => {
                let game = self.game.get()?;
                let players = game.players().await?;
                let mut lines = vec![format!("{} online", players.len())];
                if players.iter().all(Player::is_named) {
                    lines.extend(players.iter().map(|player| {
                        let ping = player.ping.map(|ms| format!("{ms} ms")).unwrap_or_default();
                        format!("{:>5} {ping:>7}  {}", player.id, player.name)
                    }));
                } else {
                    lines.push(game.names_hidden().to_string());
                }
                lines
            }
        };
        // A player's name may hold a line break.
        Ok(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
    }
}

/// The operation as it will be sent, for approvals and the audit.
pub fn describe(operation: &Operation) -> String {
    let words = |words: &[&str]| {
        let words: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
        command_line(&words).unwrap_or_else(|_| format!("{words:?}"))
    };
    match operation {
        Operation::Status(StatusOf::Players) => "GET /players.json".to_owned(),
        Operation::Status(StatusOf::Resources) => "GET /info.json".to_owned(),
        Operation::Status(StatusOf::Database) => "sample the database".to_owned(),
        Operation::Status(StatusOf::Machine) => "sample CPU, memory and disk".to_owned(),
        Operation::Rcon(line) | Operation::Shell(line) => line.clone(),
        Operation::Panel(request) => txadmin::describe(request),
        Operation::Program { argv, .. } | Operation::Start { argv, .. } => {
            words(&argv.iter().map(String::as_str).collect::<Vec<_>>())
        }
        Operation::File(FileOperation::Read(path)) => words(&["read", path]),
        Operation::File(FileOperation::Delete(path)) => words(&["delete", path]),
        Operation::File(FileOperation::Move { from, to }) => words(&["move", from, to]),
        Operation::File(FileOperation::Write { path, content }) => {
            format!("{} with these {} bytes:\n{content}", words(&["replace", path]), content.len())
        }
        Operation::Sql { statement, parameters, .. } if parameters.is_empty() => statement.clone(),
        Operation::Sql { statement, parameters, .. } => {
            format!("{statement}\nwith {}", serde_json::Value::from(parameters.clone()))
        }
    }
}
