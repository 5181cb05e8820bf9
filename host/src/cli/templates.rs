//! `picket templates`: the kinds of line in logs that are already written.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indicatif::{HumanCount, ProgressBar};
use picket_core::text::{counted, printable};
use picket_engine::templates::Miner;
use serde::Serialize;

use super::scan::{EncodingChoice, Input};
use super::style::warn;
use super::{TROUBLE, write_json};

const MAX_CLUSTERS: usize = 10_000;

#[derive(clap::Args)]
pub struct Templates {
    /// Logs, plain or gzipped; `-` or none for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    encoding: EncodingChoice,
    /// Print each line's cluster as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Placement<'a> {
    source: &'a str,
    line: u64,
    cluster: u64,
}

struct Tally {
    miner: Miner,
    counts: BTreeMap<u64, u64>,
    clusters_made: u64,
    forgotten_lines: u64,
}

pub fn run(args: &Templates) -> Result<ExitCode> {
    let from_keyboard = args.files.is_empty() && io::stdin().is_terminal();
    ensure!(!from_keyboard, "name a log, as in `picket templates server.log`, or pipe one in");
    let files = if args.files.is_empty() { &[PathBuf::from("-")][..] } else { &args.files };
    let mut tally = Tally::new();
    let mut status = ExitCode::SUCCESS;
    let out = &mut BufWriter::new(io::stdout().lock());
    for path in files {
        let source = &path.to_string_lossy();
        let read =
            match Input::open(path, args.encoding.label, ProgressBar::hidden(), |block| block) {
                Ok(input) => {
                    let mut line = 0;
                    for block in &input.blocks {
                        for text in block.text.split_terminator('\n') {
                            line += 1;
                            let cluster = tally.add(text);
                            if args.json {
                                write_json(out, &Placement { source, line, cluster })?;
                            }
                        }
                        out.flush()?;
                    }
                    input.finish()
                }
                Err(error) => Err(error),
            };
        match read.map(|text| text.warning(source)) {
            Ok(None) => {}
            Ok(Some(warning)) => warn(warning),
            Err(error) => {
                warn(format_args!("cannot read {source}: {error}"));
                status = TROUBLE.into();
            }
        }
    }
    if !args.json {
        tally.write(out)?;
    }
    out.flush()?;
    Ok(status)
}

impl Tally {
    fn new() -> Self {
        let miner = Miner::new(MAX_CLUSTERS);
        Self { miner, counts: BTreeMap::new(), clusters_made: 0, forgotten_lines: 0 }
    }

    fn add(&mut self, line: &str) -> u64 {
        let placed = self.miner.add(line, self.clusters_made + 1);
        self.clusters_made = self.clusters_made.max(placed.id);
        *self.counts.entry(placed.id).or_default() += 1;
        self.forgotten_lines += placed.evicted.and_then(|id| self.counts.remove(&id)).unwrap_or(0);
        placed.id
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut rows: Vec<_> = (self.counts.iter())
            .filter_map(|(&id, &count)| Some((count, self.miner.template(id)?)))
            .collect();
        rows.sort_by_key(|&(count, _)| Reverse(count));
        for (count, template) in rows {
            let count = HumanCount(count).to_string();
            writeln!(out, "{count:>9}× {}", printable(&template.to_string()))?;
        }
        if self.forgotten_lines > 0 {
            let lines = counted(self.forgotten_lines, "line");
            writeln!(out, "and {lines} of kinds that were forgotten to make room")?;
        }
        Ok(())
    }
}
