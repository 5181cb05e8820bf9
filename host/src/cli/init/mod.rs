//! `picket init`: setup in a terminal.

mod prompts;
mod terminal;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use picket_config as config;
use picket_config::Config;
use picket_connectors::Failure;
use picket_core::text::printable;
use picket_daemon::checkup::file::exposure;
use picket_daemon::setup;
use picket_daemon::setup::{
    Answers, LIST_HOST_KEYS, NewHostKey, Objection, SECTIONS, Section, Setup, Trial,
};
use tokio::runtime::Runtime;

use self::terminal::Terminal;
use super::args::ConfigChoice;
use super::doctor::write_check;
use super::style::{BOLD, DIM};

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    config: ConfigChoice,
}

struct Interview {
    setup: Setup,
    answers: Answers,
    runtime: Runtime,
}

pub fn run(args: &Init) -> Result<ExitCode> {
    let path = args.config.path()?;
    let shown = path.display();
    ensure!(
        setup::is_vacant(&path).with_context(|| format!("cannot use {shown}"))?,
        "there is already a config at {shown}; edit it and run `picket doctor`, or name a new \
         file with --config"
    );
    ensure!(
        io::stdin().is_terminal() && io::stderr().is_terminal(),
        "`picket init` asks questions, and needs a terminal; without one, use the setup screen \
         of `picket run`, or copy config.example.toml to {shown}"
    );
    let terminal = Terminal::guard()?;
    let mut interview = Interview {
        setup: Setup::new(&path, None),
        answers: Answers::default(),
        runtime: super::runtime()?,
    };
    let config = interview.hold().inspect_err(|error| terminal.leave_if_interrupted(error))?;
    farewell(&interview.setup.path, &config)?;
    Ok(ExitCode::SUCCESS)
}

impl Interview {
    fn hold(&mut self) -> Result<Config> {
        let path = self.setup.path.display();
        writeln!(io::stderr(), "This writes {path} at the end. Ctrl-C leaves without it.")?;
        for section in SECTIONS {
            if self.answers.meet(section.when) {
                let about = textwrap::fill(section.about, 78);
                let title = section.title;
                writeln!(anstream::stderr(), "\n{BOLD}{title}{BOLD:#}\n{DIM}{about}{DIM:#}")?;
                self.settle(section)?;
            }
        }
        loop {
            match self.setup.save(&self.answers) {
                Ok(config) => return Ok(config),
                Err(objection) => show_objection(objection)?,
            }
            let path = prompts::text("Save it as", &self.setup.path.to_string_lossy())?;
            let at_home = path.strip_prefix("~/").zip(std::env::home_dir());
            let path = at_home.map_or(path.as_str().into(), |(rest, home)| home.join(rest));
            self.setup.path = config::locate(Some(&path))?;
        }
    }

    /// Asks and tests until the section works, or the user chooses to leave it as it is.
    fn settle(&mut self, section: &Section) -> Result<()> {
        const WAYS_ON: [&str; 3] = ["Change the answers", "Test again", "Keep it as it is"];
        self.ask(section, None)?;
        loop {
            if section.tested_when.is_some_and(|when| self.answers.meet(when)) {
                writeln!(anstream::stderr(), "  {DIM}Testing…{DIM:#}")?;
            }
            let trial = match self.runtime.block_on(self.setup.test(&self.answers, section)) {
                Ok(trial) => trial,
                Err(objection) => {
                    let question = objection.question;
                    show_objection(objection)?;
                    self.ask(section, question)?;
                    continue;
                }
            };
            if self.has_trusted(&trial)? {
                continue;
            }
            for (part, check) in &trial.checks {
                write_check(&mut anstream::stderr(), part, check)?;
            }
            for (key, value) in &trial.found {
                self.answers.offer(key, &printable(value));
            }
            // A warning may be a mistyped path, so it is worth a pause too.
            if trial.checks.iter().all(|(_, check)| check.hint.is_none()) && !trial.has_failed() {
                return Ok(());
            }
            match prompts::choose("What now?", &WAYS_ON, if trial.has_failed() { 0 } else { 2 })? {
                0 => self.ask(section, None)?,
                1 => {}
                _ => return Ok(()),
            }
        }
    }

    fn ask(&mut self, section: &Section, only: Option<&str>) -> Result<()> {
        let only = only.filter(|key| section.questions.iter().any(|question| question.key == *key));
        for question in
            section.questions.iter().filter(|question| only.is_none_or(|key| question.key == key))
        {
            if self.answers.meet(question.when) {
                let answer = prompts::put(question, self.answers.to(question), only.is_some())?;
                self.answers.set(question, &answer);
            }
        }
        Ok(())
    }

    fn has_trusted(&self, trial: &Trial) -> Result<bool> {
        let Some(NewHostKey { address, algorithm, fingerprint, known_hosts }) = &trial.new_host_key
        else {
            return Ok(false);
        };
        writeln!(
            anstream::stderr(),
            "\n{address} offers the {} key\n\n  {BOLD}{fingerprint}{BOLD:#}\n\n\
             Compare it with what this prints on the server itself:\n\n  {LIST_HOST_KEYS}\n\n\
             If it matches, it is added to {}.",
            printable(algorithm),
            known_hosts.display()
        )?;
        if !prompts::confirm("Is it the same?", false)? {
            return Ok(false);
        }
        match self.runtime.block_on(self.setup.trust(&self.answers, fingerprint)) {
            Ok(()) => Ok(true),
            Err(objection) => Ok(show_objection(objection).map(|()| false)?),
        }
    }
}

fn show_objection(Objection { message, hint, .. }: Objection) -> io::Result<()> {
    write_check(&mut anstream::stderr(), "config", &Failure::not_sent(message).hint(hint).into())
}

fn farewell(path: &Path, config: &Config) -> Result<()> {
    let out = &mut anstream::stdout();
    writeln!(out, "\nWrote {}.", path.display())?;
    for check in &exposure(path, config) {
        write_check(out, "config", check)?;
    }
    let flag = config_flag(path);
    writeln!(out, "Start watching with `picket run{flag}`.")?;
    if config.targets.is_empty() {
        writeln!(out, "Then try `picket process watch web{flag} -- npm run dev`.")?;
    }
    Ok(())
}

/// What to add to a command so that it finds this config.
pub fn config_flag(path: &Path) -> String {
    if config::locate(None).is_ok_and(|default| default == path) {
        String::new()
    } else {
        format!(" --config {}", shlex::try_quote(&path.to_string_lossy()).unwrap_or_default())
    }
}
