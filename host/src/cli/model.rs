//! `picket model`, and the model's part of `status`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanCount;
use picket_api::wire::{ModelCall, ModelStatus};
use picket_core::finding::Severity;
use picket_core::text::{counted, printable};

use super::args::Query;
use super::style::{BOLD, DIM, GOOD, labelled};
use super::{style, write_json};

#[derive(clap::Args)]
pub struct Model {
    /// The call to show, with exactly what was sent
    id: Option<i64>,
    /// How many of the latest to list
    #[arg(short = 'n', long, default_value_t = 50, conflicts_with = "id")]
    limit: u32,
    #[command(flatten)]
    query: Query,
}

pub fn run(args: &Model) -> Result<ExitCode> {
    let client = args.query.client()?;
    let out = &mut anstream::stdout();
    let calls = match args.id {
        Some(id) => vec![client.model_call(id)?],
        None => client.model_calls(args.limit)?,
    };
    if calls.is_empty() && !args.query.json {
        writeln!(out, "No call to a model is on record.")?;
    }
    for call in calls.iter().rev() {
        match (args.query.json, args.id) {
            (true, _) => write_json(&mut io::stdout(), call)?,
            (false, None) => write_heading(out, call)?,
            (false, Some(_)) => write_whole(out, call)?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn write_heading(out: &mut impl Write, call: &ModelCall) -> io::Result<()> {
    let colour = match call.outcome.as_str() {
        "answered" => GOOD,
        "waiting" | "abandoned" => DIM,
        _ => style::of(Severity::Error),
    };
    let about = if call.input_tokens.is_none() { "about " } else { "" };
    writeln!(
        out,
        "{:>4}  {}  {colour}{:11}{colour:#}  {:>18}  {}",
        call.id,
        style::local(call.time),
        call.outcome,
        format!("{about}{}", counted(call.tokens, "token")),
        printable(&call.purpose)
    )
}

fn write_whole(out: &mut impl Write, call: &ModelCall) -> io::Result<()> {
    write_heading(out, call)?;
    labelled(out, "Model", &call.model)?;
    labelled(out, "Error", call.error.as_deref().unwrap_or_default())?;
    labelled(out, "Sent", call.request.as_deref().unwrap_or("(no longer kept)"))?;
    labelled(out, "Reply", call.reply.as_deref().unwrap_or_default())
}

pub fn write_status(out: &mut impl Write, status: Option<&ModelStatus>) -> io::Result<()> {
    let Some(ModelStatus { provider, model, hour, day, last_error }) = status else {
        return Ok(());
    };
    writeln!(out, "\n{BOLD}Model{BOLD:#}\n  {}  {DIM}{provider}{DIM:#}", printable(model))?;
    for (period, usage) in [("hour", hour), ("day", day)] {
        let calls = counted(usage.max_calls, "call");
        let tokens = counted(usage.max_tokens, "token");
        writeln!(
            out,
            "  last {period:4}  {} of {calls}, {} of {tokens}",
            usage.calls,
            HumanCount(usage.tokens)
        )?;
    }
    let bad = style::of(Severity::Error);
    if let Some(error) = last_error {
        writeln!(out, "  {bad}{}{bad:#}", printable(error))?;
    }
    Ok(())
}
