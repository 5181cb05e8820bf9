//! The datagrams of RCON and `getinfo`, and what their replies mean.

use picket_core::secret::Secret;
use picket_core::text::{clipped, printable};

use crate::{Failure, Metrics, Player};

const HEADER: &[u8] = b"\xff\xff\xff\xff";
/// The server cuts a long request and runs what is left, probably at twice this size.
const MAX_REQUEST_BYTES: usize = 2048;
const MAX_MESSAGE_BYTES: usize = 1024;
const CHALLENGE: &str = "picket";

pub fn command_request(password: &Secret, command: &str) -> Result<Vec<u8>, Failure> {
    let password = password.reveal();
    if password.is_empty() || password.contains(|character| character <= ' ') {
        return Err(Failure::not_sent("RCON cannot carry an empty password or one with spaces")
            .hint("choose another rcon_password in server.cfg, and give Picket the same"));
    }
    if command.trim().is_empty() || command.contains(['\n', '\r', '\0']) {
        return Err(Failure::not_sent("an RCON command must be one line of text"));
    }
    let request = [HEADER, format!("rcon {password} {command}").as_bytes()].concat();
    if request.len() > MAX_REQUEST_BYTES {
        Err(Failure::not_sent("the command is too long for RCON")
            .hint(format!("with the password it must fit in {MAX_REQUEST_BYTES} bytes")))
    } else {
        Ok(request)
    }
}

pub fn info_request() -> Vec<u8> {
    [HEADER, b"getinfo ", CHALLENGE.as_bytes()].concat()
}

/// What the command printed, if the server accepted the password.
pub fn output_in(reply: &[u8], to_mask: Option<&Secret>) -> Result<String, Failure> {
    let output = reply.strip_prefix(HEADER).and_then(|rest| rest.strip_prefix(b"print"));
    match String::from_utf8_lossy(output.ok_or_else(not_fxserver)?).trim() {
        "Invalid password." => Err(Failure::rejected("the server refused the RCON password")
            .hint("give Picket the value of rcon_password in server.cfg")),
        "The server must set rcon_password to be able to use this command." => {
            Err(Failure::rejected("RCON is off on the server")
                .hint("set rcon_password in server.cfg and restart the server"))
        }
        // A command can print the password. It may look like a colour code, or have one within it.
        output => {
            let mask = |text: &str| {
                to_mask.map_or(text.to_owned(), |secret| text.replace(secret.reveal(), "[secret]"))
            };
            Ok(mask(&without_colours(&mask(output))))
        }
    }
}

/// The failure that `output` reports for `command` itself.
///
/// A starting resource prints into the same reply, and so do player names. So a complaint counts
/// only if it is the whole reply, or names the resource that the command does.
pub fn complaint_in(output: &str, masked: &str, command: &str) -> Option<Failure> {
    // Of several commands some may have worked, so there is no one verdict.
    if command.contains(';') {
        return None;
    }
    let mut words = command.split_whitespace().map(|word| word.trim_matches('"'));
    let verb = words.next()?;
    let name = words.next().unwrap_or("");
    let is_only = |start: &str| output.starts_with(start) && !output.contains('\n');
    let says_of_resource = |complaint: &str| {
        let line = format!("{complaint} {name}.");
        matches!(verb, "ensure" | "start" | "restart" | "stop")
            && output.lines().any(|printed| printed == line)
    };
    let hint = if is_only(&format!("No such command {verb}.")) {
        match verb {
            "say" => "start the chat resource, which provides it",
            "status" | "clientkick" => "start the rconlog resource, which provides it",
            _ => "check its spelling, and that the resource which provides it is running",
        }
    } else if is_only("Argument count mismatch") || is_only("Could not convert argument") {
        "check the arguments, and put double quotes around one that has spaces"
    } else if is_only("Access denied for command") {
        "look for an add_ace line in server.cfg that denies it"
    } else if is_only("Can't restart a stopped resource.") {
        "use ensure, which also starts it"
    } else if says_of_resource("Couldn't find resource")
        || says_of_resource("Couldn't find resource category")
    {
        "check the name; a new resource is found only after a refresh command"
    } else if says_of_resource("Couldn't start resource")
        || says_of_resource("Couldn't stop resource")
    {
        "the server's log has the cause, just before that line"
    } else {
        return None;
    };
    let said = clipped(printable(&masked.replace('\n', " / ")), MAX_MESSAGE_BYTES);
    Some(Failure::rejected(format!("the server answered: {said}")).hint(hint))
}

/// From rows of `ID IDENTIFIER NAME ADDRESS PING`. A name with a line break can add a row, so an
/// id that has two is not known.
pub fn player_in(status: &str, id: u32) -> Option<Player> {
    let opening = format!("{id} ");
    let mut rows = status.split('\n').filter_map(|row| row.strip_prefix(&opening));
    let row = rows.next().filter(|_| rows.next().is_none())?;
    let (identifier, rest) = row.split_once(' ')?;
    let name = rest.rsplitn(3, ' ').nth(2)?;
    Some(Player::new(id, name, [identifier]))
}

pub fn metrics_in(reply: &[u8]) -> Result<Metrics, Failure> {
    let pairs = reply.strip_prefix(HEADER).and_then(|rest| rest.strip_prefix(b"infoResponse\n\\"));
    let pairs = String::from_utf8_lossy(pairs.ok_or_else(not_fxserver)?);
    let fields: Vec<_> = pairs.split('\\').collect();
    // The first of a key is the real one: the host name comes later and may hold backslashes.
    let value = |key| fields.chunks_exact(2).find(|pair| pair[0] == key).map(|pair| pair[1]);
    let count = |key| value(key)?.parse::<u32>().ok().map(f64::from);
    match (value("challenge"), count("clients"), count("sv_maxclients")) {
        (Some(CHALLENGE), Some(players), Some(slots)) => {
            Ok(Metrics::from([("players", players), ("player_slots", slots)]))
        }
        _ => Err(not_fxserver()),
    }
}

fn not_fxserver() -> Failure {
    Failure::unknown("the reply is not one that FXServer gives")
        .hint("use the game's port, as in endpoint_add_udp in server.cfg")
}

fn without_colours(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '^' || characters.next_if(char::is_ascii_digit).is_none() {
            plain.push(character);
        }
    }
    plain.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn printed(text: &[u8], password: &str) -> Result<String, Failure> {
        output_in(&[HEADER, b"print ", text].concat(), Some(&password.into()))
    }

    #[test]
    fn output_loses_its_colours_and_the_password() {
        assert_eq!(printed(b"^3a^b \xff is p^1w^7\n", "p^1w").unwrap(), "a^b \u{fffd} is [secret]");
        assert_eq!(printed(b"p^1w", "pw").unwrap(), "[secret]");
        assert_eq!(printed(b"", "pw").unwrap(), "");
    }

    #[test]
    fn a_players_row_counts_only_if_it_is_the_only_one() {
        let status = "17 license:a Bo 10.0.0.1 9\n7 license:b Ada L 10.0.0.2 30";
        assert_eq!(player_in(status, 7), Some(Player::new(7, "Ada L", ["license:b"])));
        assert_eq!(player_in(status, 1), None);
        assert_eq!(player_in(&format!("7 license:c Eve 10.0.0.3 1\n{status}"), 7), None);
    }

    #[test]
    fn a_complaint_about_something_else_is_only_output() {
        for (command, output) in [
            ("ensure shop", "No such command setup.\nStarted resource shop"),
            ("ensure shop", "Argument count mismatch (passed 0, wanted 1)\nStarted resource shop"),
            ("ensure shop", "Couldn't start resource extra.\nStarted resource shop"),
            ("say shop", "Couldn't start resource shop."),
            ("stop; refresh", "Argument count mismatch (passed 0, wanted 1)"),
        ] {
            assert_eq!(complaint_in(output, output, command), None, "{output}");
        }
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(300))]

        #[test]
        fn any_printed_bytes_are_read_without_the_password(
            before in any::<Vec<u8>>(),
            after in any::<Vec<u8>>(),
            password in "[A-Z^1]{8}",
        ) {
            let output = printed(&[&before, password.as_bytes(), &after].concat(), &password);
            prop_assert!(!output.unwrap().contains(&password));
        }

        #[test]
        fn stray_bytes_are_never_taken_for_a_reply(bytes in any::<Vec<u8>>()) {
            let reply = [HEADER, &bytes].concat();
            prop_assert_eq!(output_in(&reply, None), Err(not_fxserver()));
            let reply = [HEADER, b"infoResponse\n\\", &bytes].concat();
            prop_assert_eq!(metrics_in(&reply), Err(not_fxserver()));
        }

        #[test]
        fn no_host_name_changes_the_counts(players: u16, name in r"(\\|clients|7|\PC){0,12}") {
            let counts = format!("infoResponse\n\\sv_maxclients\\48\\clients\\{players}");
            let reply = format!(r"{counts}\challenge\picket\hostname\{name}");
            let metrics = metrics_in(&[HEADER, reply.as_bytes()].concat()).unwrap();
            prop_assert_eq!((metrics["players"], metrics["player_slots"]), (players.into(), 48.0));
        }
    }
}
