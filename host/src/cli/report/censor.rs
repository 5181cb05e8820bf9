//! What a model may read but a forum may not: whose machine it is, and where.

use std::cmp::Reverse;

use picket_config::Config;
use picket_connectors::SshConfig;
use picket_core::redact::{Level, Redactor};
use regex::Regex;

const HOME: &str = r#"(?i)(?:/var|/usr|/?[a-z]:)?[/\\]+(?:home|users)[/\\]+(?:[^/\\"':\n]{1,32}(?<more>[/\\])|[^\s/\\"':]+)"#;

pub struct Censor {
    redactor: Redactor,
    /// The patterns to mask, in order, each with its replacement.
    masks: Vec<(Regex, String)>,
}

impl Censor {
    pub fn new<'a>(config: Option<&'a Config>, sources: impl Iterator<Item = &'a str>) -> Self {
        let mut paths: Vec<&str> = sources.filter(|source| source.contains(['/', ':'])).collect();
        paths.sort_by_key(|path| Reverse(path.len()));
        let configured = (config.iter().flat_map(|config| &config.targets)).filter_map(|target| {
            Some(target.connections.get::<SshConfig>()?.address.host.as_str())
        });
        let hosts = paths.iter().filter_map(|path| host_of(path)).chain(configured);
        let own_home = std::env::var("HOME").ok().filter(|home| home.len() > 1);

        let masks = (paths.iter())
            .map(|path| (regex::escape(path), file_name(path).replace('$', "$$")))
            .chain(hosts.map(|host| {
                (format!(r"(?i)(?:[\w.-]+@)?\b{}\b", regex::escape(host)), "[host]".to_owned())
            }))
            .chain([(HOME.to_owned(), "~${more}".to_owned())])
            .chain(own_home.map(|home| (format!(r"\B{}\b", regex::escape(&home)), "~".to_owned())))
            .map(|(shape, mask)| (Regex::new(&shape).expect("a valid regex"), mask))
            .collect();
        Self { redactor: config.map(|config| config.redactor.clone()).unwrap_or_default(), masks }
    }

    /// Masks the text. It is redacted again, because a private key is recognised only once its
    /// lines are together.
    pub fn apply(&self, text: &str) -> String {
        let text = self.redactor.redact(text, Level::Outgoing);
        self.masks.iter().fold(text, |text, (shape, mask)| shape.replace_all(&text, mask).into())
    }
}

/// Returns a source's name without its host or folders, or a command without its arguments.
pub fn file_name(source: &str) -> &str {
    let last = source.rsplit(['/', '\\']).next().unwrap_or(source);
    last.split(' ').next().and_then(|word| word.rsplit(':').next()).unwrap_or(last)
}

/// A remote source is named `host:path` or `host:command`.
fn host_of(source: &str) -> Option<&str> {
    let (host, _) = source.split(['/', ' ']).next()?.rsplit_once(':')?;
    Some(host).filter(|host| !host.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_and_homes_are_masked_without_a_config() {
        let censor = Censor::new(None, ["gamebox:./srv/fx.log", "/opt/ann/a.log"].into_iter());
        for (text, left) in [
            ("in gamebox:./srv/fx.log and /opt/ann/a.log", "in fx.log and a.log"),
            ("ann@GameBox:22 is down, gameboxes are not", "[host]:22 is down, gameboxes are not"),
            ("/home/ann/a.lua or /Users/bo", "~/a.lua or ~"),
            (r"C:\Users\Ann Lee\fx password=abcd", r"~\fx password=[secret]"),
        ] {
            assert_eq!(censor.apply(text), left);
        }
    }
}
