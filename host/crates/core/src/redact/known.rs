//! The config's own secrets, as they are written and as they look once quoted or escaped.

use std::fmt;

use regex::Regex;

use super::MASK;
use super::cuts::Margin;
use super::spans::Span;
use crate::secret::Secret;

/// Masking anything shorter would garble ordinary words, and show the secret by doing so.
const MIN_BYTES: usize = 4;
/// How many secrets stay masked after they have left the config.
const MAX_FORMER: usize = 256;

#[derive(Debug, Default, PartialEq)]
pub struct KnownSecrets {
    /// Those of the latest config come first.
    secrets: Vec<Known>,
    margin: Margin,
}

#[derive(Clone)]
struct Known {
    secret: Secret,
    /// None if quoting would leave it as it is.
    escaped: Option<Regex>,
}

impl KnownSecrets {
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let mut secrets: Vec<Secret> =
            secrets.into_iter().filter(|secret| secret.reveal().len() >= MIN_BYTES).collect();
        secrets.sort_by(|left, right| left.reveal().cmp(right.reveal()));
        secrets.dedup();
        Self::of(secrets.into_iter().map(Known::new).collect())
    }

    pub fn followed_by(&self, newer: &Self) -> Self {
        let former = self.secrets.iter().filter(|known| !newer.secrets.contains(known));
        Self::of(newer.secrets.iter().chain(former.take(MAX_FORMER)).cloned().collect())
    }

    pub fn find(&self, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        for Known { secret, escaped } in &self.secrets {
            if let Some(forms) = escaped {
                spans.extend(forms.find_iter(text).map(|found| found.range()));
            } else {
                let places = memchr::memmem::find_iter(text.as_bytes(), secret.reveal());
                spans.extend(places.map(|start| start..start + secret.reveal().len()));
            }
        }
        spans.retain(|span| !is_in_mask(text, span));
        spans
    }

    pub fn margin(&self) -> Margin {
        self.margin
    }

    fn of(secrets: Vec<Known>) -> Self {
        let margin = Margin::for_secrets(secrets.iter().map(|known| known.secret.reveal()));
        Self { secrets, margin }
    }
}

impl Known {
    fn new(secret: Secret) -> Self {
        let characters = secret.reveal().char_indices();
        let pattern: String = characters.map(|(at, character)| forms(character, at == 0)).collect();
        let differs = pattern != regex::escape(secret.reveal());
        // Only one of many kilobytes is too big for a regex.
        Self { escaped: differs.then(|| Regex::new(&pattern).ok()).flatten(), secret }
    }
}

/// Stored text is masked again on its way out, and the password may well be `secret`.
fn is_in_mask(text: &str, span: &Span) -> bool {
    let mut starts = span.end.saturating_sub(MASK.len())..=span.start;
    starts.any(|start| text.as_bytes()[start..].starts_with(MASK.as_bytes()))
}

/// A pattern for each way to write one character.
fn forms(character: char, is_first: bool) -> String {
    let text = character.to_string();
    let plain = regex::escape(&text);
    if character.is_ascii_alphanumeric() {
        return plain;
    }
    let code = u32::from(character);
    let percent: String = text.bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let named = match character {
        '\n' => r"\\+n|",
        '\r' => r"\\+r|",
        '\t' => r"\\+t|",
        ' ' => r"\+|",
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        '"' => "&quot;|",
        '\'' => "&apos;|",
        _ => "",
    };
    // Before any other character, a shell or JSON may put a backslash, or change quotes.
    let quoting = if is_first { "" } else { r#"['"\\]*"# };
    format!(r"(?:{named}(?i:\\+u{code:04x}|{percent}|&#0?{code};|&#x{code:x};)|{quoting}{plain})")
}

impl PartialEq for Known {
    fn eq(&self, other: &Self) -> bool {
        self.secret == other.secret
    }
}

/// This is written by hand, because the regex would show the secret.
impl fmt::Debug for Known {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.secret.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::redact::{Level, Redactor};

    #[test]
    fn the_escapes_of_bash_go_php_and_python_are_known() {
        let redactor = Redactor::new(["a&b/é9".into()]);
        for text in [r"a\&b/é9", r"a\u0026b/é9", r"a&b\/é9", r"a&b/\u00E99"] {
            assert_eq!(redactor.redact(text, Level::ConfiguredOrCut), "[secret]", "{text}");
        }
    }

    #[test]
    fn the_escapes_of_addresses_and_html_are_known() {
        let redactor = Redactor::new(["a&b é'9".into()]);
        for text in
            ["a%26b%20%C3%A9%279", "a%2526b+%c3%a9'9", "a&amp;b é&#39;9", "a&#x26;b é&apos;9"]
        {
            assert_eq!(redactor.redact(text, Level::ConfiguredOrCut), "[secret]", "{text}");
        }
    }

    #[test]
    fn clones_learn_what_a_reload_adds_and_keep_what_it_removes() {
        let first = Redactor::new(["first-one".into()]);
        let variables = [("MYSQL_PWD", "jobs-own"), ("PWD", "/srv")];
        let of_job = first
            .with_variables(&variables.map(|(name, value)| (name.into(), value.into())).into());
        let second = first.learn(&Redactor::new(["second-one".into()]));
        let text = "first-one second-one jobs-own /srv";
        assert_eq!(first.redact(text, Level::ConfiguredOrCut), "[secret] [secret] jobs-own /srv");
        assert_eq!(second.redact(text, Level::ConfiguredOrCut), "[secret] [secret] jobs-own /srv");
        assert_eq!(of_job.redact(text, Level::ConfiguredOrCut), "[secret] [secret] [secret] /srv");
    }

    #[test]
    fn only_the_oldest_former_secrets_are_forgotten() {
        let redactor = Redactor::default();
        for number in 0..=super::MAX_FORMER + 1 {
            redactor
                .learn(&Redactor::new(["kept".into(), format!("v{number:04}").as_str().into()]));
        }
        assert_eq!(
            redactor.redact("kept v0000 v0001", Level::ConfiguredOrCut),
            "[secret] v0000 [secret]"
        );
    }

    #[test]
    fn secrets_that_overlap_leave_nothing_of_either() {
        let redactor = Redactor::new(["abcdef".into(), "defghi".into(), "secret".into()]);
        assert_eq!(redactor.redact("abcdefghi", Level::ConfiguredOrCut), "[secret]");
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(300))]

        #[test]
        fn a_secret_is_masked_however_it_is_quoted(
            secret in r#"['"\\$^]?AA[ -@\[-`{-~\n\té]{0,6}ZZ['"\\]?"#,
            before in r#"[a '"\\$^]{0,3}"#,
        ) {
            let redactor = Redactor::new([secret.as_str().into()]);
            let shell = |text: &str| shlex::try_quote(text).unwrap().into_owned();
            let json = |text: &str| serde_json::to_string(text).unwrap();
            let word = before + &secret;
            for text in [shell(&word), json(&word), json(&shell(&word)), shell(&shell(&word)), word] {
                let masked = redactor.redact(&text, Level::ConfiguredOrCut);
                prop_assert!(!masked.contains(['A', 'Z']), "{}", masked);
            }
            let debugged = format!("{redactor:?}");
            prop_assert!(!debugged.contains("AA"));
        }
    }
}
