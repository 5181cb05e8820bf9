//! The Discord bot, against a stand-in.

mod approvals;
mod connection;
mod incidents;

use picket_test_servers::discord::{
    Discord, Fault, INTERACTION_TOKEN, MODERATOR, Message, PLAYER, STAFF_ROLE, TOKEN,
};

use super::*;

fn with_staff(discord: &Discord) -> String {
    format!("{}staff = ['{STAFF_ROLE}']\n", discord.config())
}

/// Starts a daemon, and waits until its bot can take clicks and commands.
fn connect<'a>(scratch: &'a Scratch, discord: &Discord) -> Daemon<'a> {
    let (identifies, _) = discord.connections();
    let daemon = Daemon::start(scratch);
    eventually("the bot connects", || {
        (discord.connections().0 > identifies && !discord.commands().is_empty()).then_some(())
    });
    daemon
}

/// Waits until the message with this number holds the text.
#[track_caller]
fn await_text(discord: &Discord, number: usize, part: &str) -> Message {
    eventually(part, || {
        discord.messages().into_iter().nth(number).filter(|one| one.text.contains(part))
    })
}

#[track_caller]
fn await_reply(discord: &Discord, interaction: usize) -> String {
    eventually("a private reply", || discord.interaction(interaction).replies.pop())
}
