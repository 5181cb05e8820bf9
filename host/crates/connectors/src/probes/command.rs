//! A program's output, on the target's machine.

use picket_core::probe::Reply;
use picket_sources::{Ending, Printed, Running};
use tokio::time::timeout;

use super::ask::{Asked, DEADLINE, MAX_ANSWER_BYTES, NoAnswer, too_slow};
use super::route::{ssh_of, with_game};
use crate::Connectors;
use crate::machine::Machine;

/// The exit codes by which a program that cannot be run, or is not found, shows.
const NOT_RUN: [u32; 2] = [126, 127];

pub async fn ask(set: &Connectors, argv: &[String]) -> Asked {
    let argv = argv.iter().map(|word| with_game(set, word)).collect::<Result<Vec<_>, _>>()?;
    let machine = ssh_of(set)?.cloned().map_or(Machine::Local, Machine::Remote);
    // Started in this way, it also ends if Picket is killed or its caller gives up.
    let started = machine.start_followed(&argv).await;
    let mut process = started.map_err(|failure| NoAnswer::Unavailable(failure.to_string()))?;
    let mut output = Vec::new();
    let mut errors = Vec::new();
    let reading = async {
        while output.len() + errors.len() <= MAX_ANSWER_BYTES {
            match process.next().await {
                Printed::Stdout(bytes) => output.extend(bytes),
                Printed::Stderr(bytes) => errors.extend(bytes),
                Printed::End(_) => break,
            }
        }
    };
    let is_late = timeout(DEADLINE, reading).await.is_err();
    let ending = process.ending();
    if ending.is_none() {
        process.stop().await;
    }
    if output.len() + errors.len() > MAX_ANSWER_BYTES {
        // Joining the two would hide a cut in the first from the redactor.
        let data = if output.is_empty() { errors } else { output };
        return Ok(Reply { data, is_cut: true, ..Reply::default() });
    }
    let program = &argv[0];
    match ending {
        Some(Ending::Exited(code)) if NOT_RUN.contains(&code) => {
            Err(NoAnswer::Unavailable(format!(
                "`{program}` cannot be run on the target's machine; install it, or give its whole path"
            )))
        }
        Some(Ending::Exited(code)) => {
            // The errors come last, so that they break no line of the output.
            if !errors.is_empty() && output.last().is_some_and(|&last| last != b'\n') {
                output.push(b'\n');
            }
            output.extend(errors);
            Ok(Reply { status: Some(code), data: output, ..Reply::default() })
        }
        Some(ending @ Ending::Killed(_)) => Err(NoAnswer::Failed(ending.to_string())),
        None if is_late => {
            Err(NoAnswer::Failed(too_slow(&format!("`{program}` did not finish"), DEADLINE)))
        }
        _ => Err(NoAnswer::Unavailable(format!("SSH refused or lost the session of `{program}`"))),
    }
}
