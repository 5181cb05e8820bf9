//! `picket maintenance`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_core::time::{self, Millis};

use crate::cli::args::Query;
use crate::cli::style::local;
use crate::cli::write_json;

#[derive(clap::Args)]
pub struct Maintenance {
    target: String,
    /// Such as 30m or 2h, and a day at most; 0s ends it
    #[arg(value_name = "TIME", value_parser = time::parse_length)]
    length: Millis,
    #[command(flatten)]
    query: Query,
}

pub fn run(Maintenance { target, length, query }: &Maintenance) -> Result<ExitCode> {
    let state = query.client()?.set_maintenance(target, *length)?;
    let out = &mut io::stdout();
    if query.json {
        write_json(out, &state)?;
    } else if let Some(maintenance) = state.maintenance {
        writeln!(out, "{target} is in maintenance until {}.", local(maintenance.until))?;
        writeln!(
            out,
            "Until then a stop is no outage, log findings below critical wait for a summary,"
        )?;
        writeln!(out, "and Picket changes nothing there by itself.")?;
        writeln!(out, "To end it sooner: picket maintenance {target} 0s")?;
    } else {
        writeln!(
            out,
            "{target} is out of maintenance. Picket will tell of anything that is still wrong."
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
