//! `server.cfg` and the files that it runs, split as FXServer's console splits them.

use super::lines;

/// One console command.
#[derive(Debug, PartialEq)]
pub struct Command {
    pub line: u32,
    /// In lower case, as the console ignores the case of a command.
    pub name: String,
    pub arguments: Vec<String>,
}

pub fn commands(bytes: &[u8]) -> Vec<Command> {
    let mut commands = Vec::new();
    for (line, text) in (1..).zip(lines(bytes)) {
        // The console splits before it looks for comments, so a comment does not hide a `;`.
        let mut is_quoted = false;
        let ends_command = |character| {
            is_quoted ^= character == '"';
            character == ';' && !is_quoted
        };
        for command in String::from_utf8_lossy(text).split(ends_command) {
            let mut words = words(command).into_iter();
            if let Some(name) = words.next() {
                let name = name.to_ascii_lowercase();
                commands.push(Command { line, name, arguments: words.collect() });
            }
        }
    }
    commands
}

fn words(mut rest: &str) -> Vec<String> {
    let mut words = Vec::new();
    loop {
        rest = rest.trim_start_matches(|character| character <= ' ');
        if rest.is_empty() || ["#", "//", "/*"].iter().any(|mark| rest.starts_with(mark)) {
            return words;
        }
        if let Some(quoted) = rest.strip_prefix('"') {
            let mut quotes = quoted.match_indices('"').map(|(index, _)| index);
            let end = quotes.find(|index| !quoted[..*index].ends_with('\\'));
            words.push(quoted[..end.unwrap_or(quoted.len())].replace("\\\"", "\""));
            rest = end.map_or("", |end| &quoted[end + 1..]);
        } else {
            let end = rest.find(|character| character <= ' ' || character == '"');
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            words.push(word.to_owned());
            rest = after;
        }
    }
}
