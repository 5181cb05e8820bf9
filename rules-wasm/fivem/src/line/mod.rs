//! A log line, split into who printed it and what it says.

mod channel;
mod colour;
mod departure;
pub mod names;
mod prefix;
pub mod writer;

pub use channel::{Channel, Trust};
pub use departure::Departure;
pub use writer::Writer;

use crate::text::{split_digits, starts_with_any, strip_any};

/// A line of the FXServer console, of txAdmin's console or of its `server.log`.
#[derive(Default)]
pub struct Line {
    pub channel: Option<Channel>,
    /// Other bracketed words before the body, such as `tx:Monitor` or `ERROR`.
    pub tags: Vec<String>,
    /// What follows the prefix, trimmed and without colour codes.
    pub body: String,
    /// The body was indented.
    pub indented: bool,
    /// The body came after `> `, as stack frames do.
    pub arrowed: bool,
    /// A `server.log` entry, whose body starts with a player's name.
    pub about_player: bool,
    /// A tag or an arrow came before the channel, so another message may be quoting the line.
    pub is_quoted: bool,
    /// It is on the engine's channel, and yet may be part of a player's name.
    pub is_doubted: bool,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        prefix::split(&colour::remove(text))
    }

    /// The body, or nothing where it starts with a name that a player chose.
    fn own_words(&self) -> &str {
        if self.about_player { "" } else { &self.body }
    }

    /// What was said, without labels such as `Error: `.
    pub fn message(&self) -> &str {
        without_labels(self.own_words())
    }

    pub fn is_blank(&self) -> bool {
        self.body.is_empty()
    }

    /// Chat, a connecting player's name, or the echo of a command: never evidence of a failure.
    pub fn is_hearsay(&self) -> bool {
        self.channel.as_ref().is_some_and(Channel::is_hearsay)
            || self.starts_with_a_name()
            || self.has_chat_label()
            || starts_with_any(
                self.own_words(),
                &["Connecting: ", "txaEvent ", "txaInitialData ", "say "],
            )
    }

    /// A resource that relays chat puts its kind first, as in `[OOC] Ana: hello`.
    fn has_chat_label(&self) -> bool {
        const LABELS: [&str; 9] =
            ["chat", "ooc", "looc", "gooc", "me", "do", "twt", "whisper", "shout"];
        let in_body = || match self.body.strip_prefix('(') {
            Some(rest) => Some(rest.split_once(')')?.0),
            None => Some(self.body.split_once(" | ")?.0),
        };
        let label = self.tags.first().map(String::as_str).or_else(in_body);
        self.is_from_script()
            && label
                .is_some_and(|label| LABELS.iter().any(|known| known.eq_ignore_ascii_case(label)))
    }

    /// Printed by a resource such as `esx_rpchat`, which is there to pass on what players type.
    pub fn is_from_chat_resource(&self) -> bool {
        self.script().is_some_and(|resource| resource.to_ascii_lowercase().contains("chat"))
    }

    /// Nothing before its message shows that it is FXServer's or txAdmin's.
    pub fn may_be_any_programs(&self) -> bool {
        self.channel.is_none()
            && !self.about_player
            && !self.tags.iter().any(|tag| tag.starts_with("tx"))
    }

    /// QBCore puts a player's name straight after this tag, as it saves or loads them.
    fn starts_with_a_name(&self) -> bool {
        self.is_from_script() && self.tags.first().is_some_and(|tag| tag.ends_with("-core:LOG"))
    }

    /// A resource's note of something ordinary, whatever alarming words a name puts into it.
    pub fn is_informative(&self) -> bool {
        let is_level = |tag: &&String| {
            ["info", "warn", "warning", "error"].contains(&tag.to_ascii_lowercase().as_str())
        };
        let level = self.tags.iter().find(is_level);
        self.is_from_script()
            && (self.starts_with_a_name()
                || level.is_some_and(|level| level.eq_ignore_ascii_case("info"))
                || starts_with_any(&self.body, &["Player connecting: ", "QUEUE: "]))
    }

    /// Printed by a resource, which may be repeating a player, and not by the engine.
    pub fn is_from_script(&self) -> bool {
        self.script().is_some()
    }

    /// Printed on a channel that is not known to be free of players' text.
    pub fn may_repeat_a_player(&self) -> bool {
        // An unknown channel that fills its width has no padding, and so is read as a tag.
        let has_unknown_channel = self.tags.first().is_some_and(|tag| tag.len() == channel::WIDTH);
        has_unknown_channel
            || self.is_doubted
            || self.channel.as_ref().is_some_and(|channel| !channel.tells_of_the_process())
    }

    /// Printed by FXServer or txAdmin for all that the line shows, and not at a player's command.
    pub fn may_be_engines(&self) -> bool {
        let is_plain = |channel: &Channel| channel.script().is_none() && !channel.is_forwarded();
        !self.about_player && !self.is_doubted && self.channel.as_ref().is_none_or(is_plain)
    }

    /// The resource that printed the line, whose name may be cut.
    pub fn script(&self) -> Option<&str> {
        self.channel.as_ref()?.script()
    }

    pub fn has_tag(&self, wanted: &str) -> bool {
        self.tags.iter().any(|tag| tag.eq_ignore_ascii_case(wanted))
    }
}

/// Strips the labels that FXServer and Node.js put before a message.
pub fn without_labels(mut text: &str) -> &str {
    const LABELS: [&str; 10] = [
        "[error]: ",
        "[warn]: ",
        "Fatal Error: ",
        "Error: ",
        "[Error: ",
        "ERROR: ",
        "Warning: ",
        "WARNING: ",
        "Trace: ",
        "UnhandledPromiseRejectionWarning: ",
    ];
    loop {
        let numbered = || {
            let (_, rest) = split_digits(strip_any(text, &["(node:", "Error -", "Error "])?)?;
            strip_any(rest, &[") ", ": "])
        };
        match strip_any(text, &LABELS).or_else(numbered) {
            Some(rest) => text = rest.trim_start(),
            None => return text,
        }
    }
}
