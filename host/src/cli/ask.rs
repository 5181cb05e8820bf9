//! `picket ask`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use picket_api::Client;
use picket_api::wire::{AskEvent, AskRequest};
use picket_core::text::{printable, read_up_to};

use super::args::Query;
use super::style::{BOLD, DIM, warn};
use super::write_json;

/// This is more than the daemon accepts, so that the daemon is the one to report its limit.
const PIPED_BYTES: u64 = 32 << 10;

#[derive(clap::Args)]
pub struct Ask {
    /// Leave it out to hold a conversation, or to read it from a pipe
    question: Vec<String>,
    /// Go on with the last conversation
    #[arg(long = "continue")]
    resume: bool,
    #[command(flatten)]
    query: Query,
}

pub fn run(args: &Ask) -> Result<ExitCode> {
    let client = args.query.client()?;
    let mut request =
        AskRequest { question: args.question.join(" "), conversation: None, resume: args.resume };
    if args.question.is_empty() {
        if io::stdin().is_terminal() {
            return converse(&client, request, args.query.json);
        }
        request.question = read_up_to(io::stdin(), PIPED_BYTES)?
            .context("the question is too long; quote less")?;
    }
    answer(&client, &request, args.query.json).map(|_| ExitCode::SUCCESS)
}

fn converse(client: &Client, mut request: AskRequest, json: bool) -> Result<ExitCode> {
    let mut prompt = anstream::stderr();
    writeln!(prompt, "{DIM}Ask about your servers. Ctrl-D ends.{DIM:#}")?;
    loop {
        write!(prompt, "{BOLD}>{BOLD:#} ")?;
        request.question.clear();
        if io::stdin().read_line(&mut request.question)? == 0 {
            writeln!(prompt)?;
            return Ok(ExitCode::SUCCESS);
        }
        if !request.question.trim().is_empty() {
            match answer(client, &request, json) {
                Ok(conversation) => request.conversation = Some(conversation),
                Err(error) => warn(format_args!("{error:#}")),
            }
        }
    }
}

/// Prints the model's answer, and returns the id of the conversation.
fn answer(client: &Client, request: &AskRequest, json: bool) -> Result<i64> {
    let mut page = Page { out: anstream::stdout(), is_mid_line: false, has_text: false };
    for event in client.ask(request)? {
        let event = event.or_else(|error| page.end_line().map_err(Into::into).and(Err(error)))?;
        match (&event, json) {
            (AskEvent::Answer { .. }, true) => write_json(&mut io::stdout(), &event)?,
            (_, true) => {}
            (_, false) => page.show(&event)?,
        }
        match event {
            AskEvent::Answer { conversation, .. } => return Ok(conversation),
            AskEvent::Error { error } => bail!(error),
            _ => {}
        }
    }
    bail!("the daemon stopped before the answer was whole")
}

/// Prints each line from the model behind a bar, so that none can pass for Picket's own.
struct Page<W> {
    out: W,
    is_mid_line: bool,
    /// Whether the model has written any text since its last tool call.
    has_text: bool,
}

impl<W: Write> Page<W> {
    fn show(&mut self, event: &AskEvent) -> io::Result<()> {
        match event {
            AskEvent::Start { model } => {
                writeln!(
                    self.out,
                    "{DIM}From the model {}, which can be wrong:{DIM:#}",
                    printable(model)
                )?;
            }
            AskEvent::Text { text } => self.write(text)?,
            AskEvent::Tool { name, input } => {
                self.end_line()?;
                self.has_text = false;
                writeln!(
                    self.out,
                    "{DIM}  reads {}{DIM:#}",
                    printable(&format!("{name} {input}"))
                )?;
            }
            // Not every server streams.
            AskEvent::Answer { answer, .. } if !self.has_text => {
                self.write(answer)?;
                self.end_line()?;
            }
            AskEvent::Answer { .. } | AskEvent::Error { .. } => self.end_line()?,
            AskEvent::Waiting => {}
        }
        self.out.flush()
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        for piece in text.split_inclusive('\n') {
            let bar = if self.is_mid_line { "" } else { "│ " };
            write!(self.out, "{bar}{}", printable(piece.trim_end_matches('\n')))?;
            self.is_mid_line = true;
            self.has_text = true;
            if piece.ends_with('\n') {
                self.end_line()?;
            }
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_mid_line) { writeln!(self.out) } else { Ok(()) }
    }
}
