//! FXServer's two passes over console input. They disagree about `\"`, as the real ones do.

use serde_json::Value;

/// The commands that FXServer would run for `text`, each as its arguments.
pub fn commands_in(text: &str) -> Vec<Vec<String>> {
    let commands = text.split(['\r', '\n']).flat_map(split_at_semicolons);
    commands.map(arguments).filter(|words| !words.is_empty()).collect()
}

fn split_at_semicolons(line: &str) -> Vec<&str> {
    let mut commands = Vec::new();
    let mut start = 0;
    let mut at = 0;
    let mut quoted = false;
    while let Some(byte) = line.as_bytes().get(at) {
        match byte {
            b'"' => quoted = !quoted,
            b'{' | b'[' if !quoted => at += json_length(&line[at..]).map_or(0, |length| length - 1),
            b';' if !quoted => {
                commands.push(&line[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    commands.push(&line[start..]);
    commands
}

fn arguments(mut rest: &str) -> Vec<String> {
    let is_gap = |character: char| character <= ' ';
    let mut arguments = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_gap);
        if rest.is_empty() || rest.starts_with('#') || rest.starts_with("//") {
            return arguments;
        }
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
        } else if let Some(inside) = rest.strip_prefix('"') {
            let mut quotes = inside.match_indices('"').map(|(at, _)| at);
            let end = quotes.find(|at| !inside[..*at].ends_with('\\')).unwrap_or(inside.len());
            arguments.push(inside[..end].replace("\\\"", "\""));
            rest = inside.get(end + 1..).unwrap_or("");
        } else {
            let end = json_length(rest).or(rest.find(is_gap)).unwrap_or(rest.len());
            arguments.push(rest[..end].to_owned());
            rest = &rest[end..];
        }
    }
}

/// The length of the JSON object or array that `text` starts with.
fn json_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    (text.starts_with(['{', '[']) && values.next()?.is_ok()).then(|| values.byte_offset())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_passes_follow_the_real_console() {
        let cases: [(&str, &[&[&str]]); 9] = [
            ("ensure a;quit\rstop  b", &[&["ensure", "a"], &["quit"], &["stop", "b"]]),
            (r#"say "a; b" é"#, &[&["say", "a; b", "é"]]),
            (r#"say "a\"; quit"#, &[&["say", "a\""], &["quit"]]),
            ("say \"a\nquit", &[&["say", "a"], &["quit"]]),
            ("say 'a;b'", &[&["say", "'a"], &["b'"]]),
            ("say a # b; quit", &[&["say", "a"], &["quit"]]),
            ("say /* a */ b//c //d", &[&["say", "b//c"]]),
            (r#"set x {"a": "\";"} y"#, &[&["set", "x", r#"{"a": "\";"}"#, "y"]]),
            ("stop [a;b]", &[&["stop", "[a"], &["b]"]]),
        ];
        for (text, expected) in cases {
            assert_eq!(commands_in(text), expected, "{text}");
        }
    }
}
