//! `picket task`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use picket_api::wire::{Attempt, Task, TaskRequest};
use picket_core::text::{length_of_time, printable};

use super::args::Query;
use super::job_args::{RunTask, TaskCommand, TaskId};
use super::style::{BOLD, DIM, labelled, local};
use super::{style, sweep, write_json};

const SHOWN: usize = 30;
const POLL: Duration = Duration::from_millis(200);

pub fn run(command: &TaskCommand) -> Result<ExitCode> {
    match command {
        TaskCommand::Run(args) => return start(args),
        TaskCommand::Sweep(config) => return sweep::run(config),
        TaskCommand::List { all, query } => list(query, *all)?,
        TaskCommand::Show(TaskId { id, query }) => show(&query.client()?.task(*id)?, query, true)?,
        TaskCommand::Cancel(TaskId { id, query }) => {
            show(&query.client()?.cancel_task(*id)?, query, false)?
        }
        TaskCommand::Retry(TaskId { id, query }) => {
            show(&query.client()?.retry_task(*id)?, query, false)?
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn start(args: &RunTask) -> Result<ExitCode> {
    let client = args.query.client()?;
    let (cwd, env) = args.place.resolve()?;
    let mut task = client.run_task(&TaskRequest {
        argv: Some(args.command.clone()),
        cwd,
        env,
        label: args.label.clone(),
        retries: args.retries,
        delay: args.delay.clone(),
        backoff: args.backoff,
        timeout: args.timeout.clone(),
        stall: args.stall.clone(),
        notify: args.place.notify.clone(),
        ..TaskRequest::default()
    })?;
    while args.wait && task.open {
        std::thread::sleep(POLL);
        // The task outlasts a restart of the daemon, so the wait does too.
        task = args.query.client().and_then(|client| client.task(task.id)).unwrap_or(task);
    }
    show(&task, &args.query, args.wait)?;
    Ok(u8::from(!task.open && task.state != "completed").into())
}

fn list(query: &Query, all: bool) -> Result<()> {
    let mut tasks = query.client()?.tasks(if all || query.json { usize::MAX } else { SHOWN })?;
    tasks.reverse();
    if query.json {
        for task in &tasks {
            write_json(&mut io::stdout(), task)?;
        }
        return Ok(());
    }
    let out = &mut anstream::stdout().lock();
    if tasks.is_empty() {
        return Ok(writeln!(out, "No tasks. `picket task run -- COMMAND` starts one.")?);
    }
    writeln!(out, "{DIM}   ID  UPDATED          STATE      ATTEMPTS  TASK{DIM:#}")?;
    for Task { id, updated, state, attempts, label, note, .. } in &tasks {
        let colour = style::of_state(state);
        let time = local(*updated);
        let note = if note.is_empty() {
            String::new()
        } else {
            format!(" {DIM}({}){DIM:#}", printable(note))
        };
        writeln!(
            out,
            "{id:>5}  {time}  {colour}{state:9}{colour:#}  {attempts:>8}  {}{note}",
            printable(label)
        )?;
    }
    Ok(())
}

fn show(task: &Task, query: &Query, in_full: bool) -> io::Result<()> {
    if query.json {
        return write_json(&mut io::stdout(), task);
    }
    let out = &mut anstream::stdout().lock();
    let Task { id, state, .. } = task;
    let colour = style::of_state(state);
    writeln!(
        out,
        "{BOLD}Task {id}{BOLD:#}, {}: {colour}{state}{colour:#}",
        printable(&task.label)
    )?;
    labelled(out, "Note", &task.note)?;
    labelled(out, "Next", &task.next_attempt.map(local).unwrap_or_default())?;
    if !in_full {
        return writeln!(
            out,
            "{DIM}`picket task show {id}` tells how it goes, and `picket logs task/{id}` has its output.{DIM:#}"
        );
    }
    labelled(out, "Command", &task.command)?;
    labelled(out, "Folder", &task.cwd)?;
    labelled(out, "From", &task.origin)?;
    for attempt in &task.history {
        write_attempt(out, attempt)?;
    }
    task.history.last().map_or(Ok(()), |last| labelled(out, "Output", &last.last_lines.join("\n")))
}

fn write_attempt(out: &mut impl Write, attempt: &Attempt) -> io::Result<()> {
    let outcome = attempt.outcome.as_deref().unwrap_or("running");
    let number = attempt.number;
    let took = attempt
        .duration_ms
        .map(|millis| format!(", after {}", length_of_time(millis)))
        .unwrap_or_default();
    writeln!(
        out,
        "\n{BOLD}Attempt {number}{BOLD:#} at {}: {outcome}{took}",
        local(attempt.started)
    )?;
    labelled(out, "Reason", &attempt.reason)?;
    labelled(out, "Why", attempt.diagnosis.as_deref().unwrap_or_default())
}
