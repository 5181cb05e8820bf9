//! Puts one question in the terminal.

use std::io::{self, Write};

use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, Input, Password, Select};
use picket_daemon::setup::{Kind, NO, Question, YES};

use crate::cli::style::DIM;

/// `earlier` is offered again, unless it is a secret that `was_refused`.
pub fn put(question: &Question, earlier: &str, was_refused: bool) -> io::Result<String> {
    let Question { label, help, is_optional, .. } = *question;
    if !help.is_empty() {
        writeln!(anstream::stderr(), "  {DIM}{help}{DIM:#}")?;
    }
    let prompt = if is_optional { format!("{label} (optional)") } else { label.to_owned() };
    match question.kind {
        Kind::Text if is_optional => optional_text(&prompt, earlier),
        Kind::Text => text(&prompt, earlier),
        Kind::Lines => lines(label, earlier),
        Kind::Secret => {
            let can_keep = !earlier.is_empty() && !was_refused;
            if can_keep && confirm(&format!("{label}: keep the one you typed?"), true)? {
                return Ok(earlier.to_owned());
            }
            let theme = ColorfulTheme::default();
            let secret = Password::with_theme(&theme).with_prompt(prompt);
            Ok(secret.allow_empty_password(is_optional).interact()?)
        }
        Kind::Switch => {
            Ok(if confirm(&format!("{label}?"), earlier == YES)? { YES } else { NO }.to_owned())
        }
        Kind::Choice(choices) => {
            let labels: Vec<&str> = choices.iter().map(|(_, label)| *label).collect();
            let chosen = choices.iter().position(|(value, _)| *value == earlier).unwrap_or(0);
            Ok(choices[choose(label, &labels, chosen)?].0.to_owned())
        }
    }
}

pub fn text(prompt: &str, default: &str) -> io::Result<String> {
    let theme = ColorfulTheme::default();
    let mut input = Input::with_theme(&theme).with_prompt(prompt);
    if !default.is_empty() {
        input = input.default(default.to_owned());
    }
    Ok(input.interact_text()?)
}

/// Waits for Enter, which would otherwise answer the next question.
pub fn confirm(prompt: &str, default: bool) -> io::Result<bool> {
    let theme = ColorfulTheme::default();
    let confirm = Confirm::with_theme(&theme).with_prompt(prompt).default(default);
    Ok(confirm.wait_for_newline(true).interact()?)
}

pub fn choose(prompt: &str, labels: &[&str], default: usize) -> io::Result<usize> {
    let theme = ColorfulTheme::default();
    Ok(Select::with_theme(&theme).with_prompt(prompt).items(labels).default(default).interact()?)
}

/// The earlier answer is offered as text to edit. If it were a default, the user could not clear
/// it.
fn optional_text(prompt: &str, earlier: &str) -> io::Result<String> {
    let theme = ColorfulTheme::default();
    let input = Input::with_theme(&theme).with_prompt(prompt).with_initial_text(earlier);
    Ok(input.allow_empty(true).interact_text()?)
}

fn lines(label: &str, earlier: &str) -> io::Result<String> {
    let mut earlier = earlier.lines();
    let mut lines = Vec::new();
    loop {
        let offered = earlier.next();
        let prompt = format!("{label} (an empty line ends them)");
        let line = optional_text(&prompt, offered.unwrap_or_default())?;
        if line.trim().is_empty() && offered.is_none() {
            return Ok(lines.join("\n"));
        }
        lines.push(line);
    }
}
