//! `picket doctor`: checks the config and each connection. It changes nothing, and needs no daemon.

mod setup;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use futures_util::{StreamExt, stream};
use picket_config::Config;
use picket_connectors::{CONNECTORS, Check, Grade, for_target};
use picket_core::finding::Severity;
use picket_core::redact::Level;
use picket_core::text::{counted, printable};
use picket_daemon::checkup::{Checks, model, target};
use serde::Serialize;

use super::args::Doctor;
use super::style::{BOLD, GOOD};
use super::{style, write_json};

const TARGETS_AT_ONCE: usize = 8;

/// A line of `--json`.
#[derive(Serialize)]
struct Finding<'a> {
    target: Option<&'a str>,
    part: &'a str,
    grade: &'a str,
    message: String,
    hint: Option<String>,
}

pub fn run(args: &Doctor) -> Result<ExitCode> {
    let path = args.query.config.path()?;
    let config = Config::load(&path, CONNECTORS)?;
    let targets = match &args.target {
        Some(name) => std::slice::from_ref(config.target(name)?),
        None => &config.targets,
    };
    let mut grades = Vec::new();
    let mut show = |target: Option<&str>, checks: Checks| {
        grades.extend(checks.iter().map(|(_, check)| check.grade));
        write(&config, target, checks, args.query.json)
    };
    let channels = if args.target.is_none() { super::notify::check(&config)? } else { Vec::new() };
    show(None, [setup::check(&path, &config)?, channels, model::check(&config)].concat())?;
    super::runtime()?.block_on(async {
        let checked = stream::iter(targets)
            .map(async |target| (target, target::check(target, &config.state_dir, |_| true).await));
        let mut checked = checked.buffered(TARGETS_AT_ONCE);
        while let Some((target, checks)) = checked.next().await {
            show(Some(&target.name), checks)?;
        }
        io::Result::Ok(())
    })?;
    let count = |grade| grades.iter().filter(|other| **other == grade).count() as u64;
    let failures = count(Grade::Failed);
    let warnings = count(Grade::Warning);
    if !args.query.json {
        writeln!(
            io::stdout(),
            "{}, {}.",
            counted(failures, "failure"),
            counted(warnings, "warning")
        )?;
    }
    Ok(u8::from(failures > 0).into())
}

fn write(config: &Config, target: Option<&str>, checks: Checks, json: bool) -> io::Result<()> {
    let out = &mut anstream::stdout().lock();
    if !json {
        let title = target.map_or("Setup".to_owned(), |name| format!("Target {name}"));
        writeln!(out, "{BOLD}{title}{BOLD:#}")?;
    }
    for (part, Check { grade, message, hint }) in checks {
        let message = config.redactor.redact(&message, Level::ConfiguredOrCut);
        let hint = hint.map(|hint| {
            for_target(
                &config.redactor.redact(&hint, Level::ConfiguredOrCut),
                target.unwrap_or_default(),
            )
        });
        if json {
            let grade = grade.name();
            write_json(&mut io::stdout(), &Finding { target, part, grade, message, hint })?;
        } else {
            write_check(out, part, &Check { grade, message, hint })?;
        }
    }
    if json { Ok(()) } else { writeln!(out) }
}

pub fn write_check(out: &mut impl Write, part: &str, check: &Check) -> io::Result<()> {
    let colour = match check.grade {
        Grade::Ok => GOOD,
        Grade::Warning => style::of(Severity::Warning),
        Grade::Failed => style::of(Severity::Error),
    };
    let grade = check.grade.name();
    let message = printable(&check.message);
    writeln!(out, "  {colour}{grade:7}{colour:#}  {part:7}  {message}")?;
    if let Some(hint) = &check.hint {
        writeln!(out, "{:20}→ {}", "", printable(hint))?;
    }
    Ok(())
}
