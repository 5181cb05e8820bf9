//! `picket logs`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_api::wire::{Line, LinesQuery};
use picket_core::text::printable;

use super::job_args::Logs;
use super::style::{DIM, local, warn};
use super::write_json;

pub fn run(args: &Logs) -> Result<ExitCode> {
    let target = args.target.clone();
    let source = args.source.clone();
    let contains = args.contains.clone();
    let lines = args.query.client()?.lines(&LinesQuery {
        target,
        source,
        contains,
        limit: Some(args.limit),
    })?;
    if args.query.json {
        for line in &lines {
            write_json(&mut io::stdout(), line)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    if lines.is_empty() {
        warn("no such line is kept");
    }
    let out = &mut anstream::stdout().lock();
    let has_several = lines.iter().any(|line| line.source != lines[0].source);
    for Line { time, source, stream, text } in &lines {
        let tag = stream.as_deref().or(source.rsplit('/').next().filter(|_| has_several));
        let tag = tag.map(|tag| format!(" [{}]", printable(tag))).unwrap_or_default();
        writeln!(out, "{DIM}{}{tag}{DIM:#} {}", local(*time), printable(text))?;
    }
    Ok(ExitCode::SUCCESS)
}
