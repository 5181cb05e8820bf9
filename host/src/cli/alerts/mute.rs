//! `picket mute`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use picket_api::Client;
use picket_api::wire::{self, MuteRequest, Whole};
use picket_core::text::printable;

use crate::cli::args::Query;
use crate::cli::style::{DIM, local};
use crate::cli::write_json;

#[derive(clap::Args)]
pub struct Mute {
    /// Mute this incident's rule on its target, and only for its resource if it has just one
    #[arg(value_name = "ID", conflicts_with_all = ["target", "rule", "resource", "undo"])]
    incident: Option<i64>,
    /// With an id: mute its rule for every resource, or its resource for every rule
    #[arg(long, value_name = "WHAT", requires = "incident", value_parser = whole())]
    whole: Option<Whole>,
    /// A target or watch/ID. Alone, it lists that target's mutes
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// As `picket alerts` shows it, or PACK/RULE
    #[arg(long, requires = "target")]
    rule: Option<String>,
    /// Without --rule, this lets critical incidents through
    #[arg(long, value_name = "NAME", requires = "target")]
    resource: Option<String>,
    /// Remove the mute with this number, as `picket mute` lists it
    #[arg(long, value_name = "MUTE", conflicts_with_all = ["target", "rule", "resource", "whole"])]
    undo: Option<i64>,
    #[command(flatten)]
    query: Query,
}

fn whole() -> impl TypedValueParser<Value = Whole> {
    PossibleValuesParser::new(["rule", "resource"])
        .map(|word| if word == "rule" { Whole::Rule } else { Whole::Resource })
}

pub fn run(args: &Mute) -> Result<ExitCode> {
    let client = args.query.client()?;
    let out = &mut anstream::stdout().lock();
    if let Some(id) = args.undo {
        let mute = client.unmute(id)?;
        if args.query.json {
            write_json(&mut io::stdout(), &mute)?;
        } else {
            writeln!(out, "Mute {id} is undone. It covered {}.", scope(&mute))?;
        }
    } else if args.incident.is_some() || args.rule.is_some() || args.resource.is_some() {
        add(out, &client, args)?;
    } else {
        list(out, &client, args)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn add(out: &mut impl Write, client: &Client, args: &Mute) -> Result<()> {
    let mute = client.mute(&MuteRequest {
        incident: args.incident,
        whole: args.whole,
        target: args.target.clone(),
        rule: args.rule.clone(),
        resource: args.resource.clone(),
    })?;
    if args.query.json {
        return Ok(write_json(&mut io::stdout(), &mute)?);
    }
    writeln!(out, "Muted for good: {}.", scope(&mute))?;
    if mute.rule.is_none() {
        writeln!(out, "Its critical incidents are still told, as are those that hit others too.")?;
    }
    Ok(writeln!(out, "To undo it: picket mute --undo {}", mute.id)?)
}

fn list(out: &mut impl Write, client: &Client, args: &Mute) -> Result<()> {
    let mut mutes = client.mutes()?;
    mutes.retain(|mute| args.target.as_ref().is_none_or(|target| mute.target == *target));
    if args.query.json {
        for mute in &mutes {
            write_json(&mut io::stdout(), mute)?;
        }
        return Ok(());
    }
    if mutes.is_empty() {
        let place = args.target.as_ref().map(|name| format!(" on {}", printable(name)));
        let how = "`picket mute ID` mutes incidents like that one";
        return Ok(writeln!(out, "Nothing is muted{}. {how}.", place.unwrap_or_default())?);
    }
    writeln!(out, "{DIM} MUTE  SINCE            COVERS{DIM:#}")?;
    for mute in &mutes {
        writeln!(out, "{:>5}  {}  {}", mute.id, local(mute.since), scope(mute))?;
    }
    Ok(writeln!(out, "\n{DIM}`picket mute --undo MUTE` removes one.{DIM:#}")?)
}

fn scope(mute: &wire::Mute) -> String {
    let rule = mute.rule.iter().map(|rule| format!("the rule {rule}"));
    let resource = mute.resource.iter().map(|name| format!("the resource {}", printable(name)));
    format!("{} on {}", rule.chain(resource).collect::<Vec<_>>().join(" for "), mute.target)
}
