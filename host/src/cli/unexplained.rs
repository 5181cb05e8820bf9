//! `picket unexplained`.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::HumanCount;
use picket_api::wire::{Cluster, Draft, ModelAnswer};
use picket_core::finding::Severity;
use picket_core::text::{clipped, counted, printable};

use super::args::Query;
use super::style::{BOLD, DIM, labelled, local};
use super::{style, write_json};

const SHOWN: usize = 30;
const TEMPLATE_BYTES: usize = 140;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Unexplained {
    #[command(subcommand)]
    step: Option<Step>,
    /// The cluster to show in full
    id: Option<u64>,
    /// List them all, with noise and those that have a rule; --json always does
    #[arg(long, conflicts_with = "id")]
    all: bool,
    #[command(flatten)]
    query: Query,
}

#[derive(Subcommand)]
enum Step {
    /// Ask the model about a cluster now, or again
    Explain(Which),
    /// Write a rule for a cluster, and try it on the retained lines
    Draft(Which),
    /// Put that draft in the packs folder
    Accept(Which),
    /// Say that a cluster's lines do not matter
    Noise(Which),
}

#[derive(Args)]
struct Which {
    id: u64,
    #[command(flatten)]
    query: Query,
}

pub fn run(args: &Unexplained) -> Result<ExitCode> {
    let (verb, id, query) = match (&args.step, args.id) {
        (None, None) => return list(&args.query, args.all).map(|()| ExitCode::SUCCESS),
        (None, Some(id)) => (None, id, &args.query),
        (Some(Step::Explain(it)), _) => (Some("explain"), it.id, &it.query),
        (Some(Step::Draft(it)), _) => (Some("draft"), it.id, &it.query),
        (Some(Step::Accept(it)), _) => (Some("accept"), it.id, &it.query),
        (Some(Step::Noise(it)), _) => (Some("noise"), it.id, &it.query),
    };
    let client = query.client()?;
    let mut cluster =
        verb.map_or_else(|| client.cluster(id), |verb| client.decide_on_cluster(id, verb))?;
    while verb == Some("explain") && cluster.inquiry == "asking" {
        std::thread::sleep(Duration::from_millis(200));
        cluster = client.cluster(id)?;
    }
    let out = &mut anstream::stdout().lock();
    match (verb, &cluster.draft) {
        _ if query.json => write_json(&mut io::stdout(), &cluster)?,
        (Some("draft"), Some(draft)) => write_draft(out, id, draft)?,
        (Some("accept" | "noise"), _) => write_rule(out, &cluster)?,
        _ => write_in_full(out, &cluster)?,
    }
    let is_rejected =
        verb == Some("draft") && cluster.draft.is_some_and(|draft| draft.objection.is_some());
    Ok(u8::from(is_rejected || (verb == Some("explain") && cluster.inquiry != "answered")).into())
}

fn list(query: &Query, all: bool) -> Result<()> {
    let mut clusters = query.client()?.clusters()?;
    clusters.sort_by_key(|cluster| (Reverse(cluster.severity), Reverse(cluster.last_seen)));
    if query.json {
        for cluster in &clusters {
            write_json(&mut io::stdout(), cluster)?;
        }
        return Ok(());
    }
    clusters.retain(|cluster| all || cluster.state == "open");
    let out = &mut anstream::stdout().lock();
    if clusters.is_empty() {
        return Ok(writeln!(out, "Nothing is unexplained.")?);
    }
    let (shown, rest) =
        clusters.split_at(if all { clusters.len() } else { SHOWN.min(clusters.len()) });
    writeln!(out, "{DIM}   ID  LAST SEEN        SEVERITY    COUNT  TEMPLATE{DIM:#}")?;
    for Cluster { id, last_seen, severity, count, template, state, answer, .. } in shown {
        let colour = style::of(*severity);
        let count = HumanCount(*count).to_string();
        let time = local(*last_seen);
        let state = if state == "open" { String::new() } else { format!(" {DIM}({state}){DIM:#}") };
        let template = clipped(template, TEMPLATE_BYTES);
        writeln!(
            out,
            "{id:>5}  {time}  {colour}{severity:8}{colour:#}  {count:>7}  {}{state}",
            printable(&template)
        )?;
        if let Some(guess) = answer {
            writeln!(out, "{:43}{DIM}The model's guess:{DIM:#} {}", "", printable(&guess.title))?;
        }
    }
    if !rest.is_empty() {
        writeln!(out, "{DIM}and {} more; --all lists them{DIM:#}", rest.len())?;
    }
    Ok(writeln!(
        out,
        "\n{DIM}`picket unexplained ID` shows one, and `picket unexplained draft ID` writes a rule for it.{DIM:#}"
    )?)
}

fn write_in_full(out: &mut impl Write, cluster: &Cluster) -> io::Result<()> {
    writeln!(
        out,
        "{BOLD}Cluster {}{BOLD:#} ({}): {}",
        cluster.id,
        cluster.state,
        printable(&cluster.template)
    )?;
    let times = counted(cluster.count, "time");
    let targets = cluster.targets.join(", ");
    labelled(
        out,
        "Seen",
        &format!(
            "{times} on {targets}, from {} to {}",
            local(cluster.first_seen),
            local(cluster.last_seen)
        ),
    )?;
    labelled(out, "Examples", &cluster.examples.join("\n"))?;
    if cluster.inquiry != "answered" {
        labelled(out, "Model", cluster.note.as_deref().unwrap_or(&cluster.inquiry))?;
    }
    if let Some(answer) = &cluster.answer {
        write_guess(out, answer)?;
    }
    write_rule(out, cluster)
}

fn write_rule(out: &mut impl Write, cluster: &Cluster) -> io::Result<()> {
    if let Some(why) = &cluster.why_no_rule {
        writeln!(out, "No model will be asked about it, but its lines still raise incidents.")?;
        return writeln!(out, "No rule was made, as {}", printable(why));
    }
    let Some(rule) = &cluster.rule else { return Ok(()) };
    match &rule.problem {
        None => writeln!(out, "The rule {} is live, in learned.toml.", rule.id)?,
        Some(why) => writeln!(out, "The rule {} is not running, as {}", rule.id, printable(why))?,
    }
    labelled(out, "Pattern", &rule.pattern)
}

pub fn write_guess(out: &mut impl Write, answer: &ModelAnswer) -> io::Result<()> {
    writeln!(
        out,
        "\n{BOLD}The guess of {}{BOLD:#}, which may be wrong: {}",
        printable(&answer.model),
        printable(&answer.title)
    )?;
    labelled(out, "Cause", &answer.cause)?;
    labelled(out, "Advice", &answer.advice)?;
    labelled(out, "Evidence", &answer.evidence.join("\n"))?;
    let actions: Vec<String> =
        answer.actions.iter().map(|id| format!("`picket audit {id}`")).collect();
    labelled(out, "Proposed", &actions.join(", "))?;
    writeln!(out, "{DIM}`picket model {}` shows exactly what was sent.{DIM:#}", answer.call)
}

fn write_draft(out: &mut impl Write, id: u64, draft: &Draft) -> io::Result<()> {
    for line in draft.toml.lines() {
        writeln!(out, "{}", printable(line))?;
    }
    writeln!(
        out,
        "\n# It matches {} of {}.",
        HumanCount(draft.matched),
        counted(draft.lines, "retained line")
    )?;
    let bad = style::of(Severity::Error);
    match &draft.objection {
        Some(why) => writeln!(out, "# {bad}Rejected{bad:#}, as {}", printable(why)),
        None => writeln!(out, "# `picket unexplained accept {id}` makes it live."),
    }
}
