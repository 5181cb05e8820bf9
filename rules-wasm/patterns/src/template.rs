//! Text with `{placeholders}`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

const LABEL_PREFIX: &str = "labels.";

/// The words for each value of one field.
pub type Labels = Rc<BTreeMap<String, String>>;

/// A parsed template. Values go in as they are, and are never read as templates themselves.
pub struct Template(Vec<Part>);

enum Part {
    Text(String),
    Placeholder { name: String, default: Option<String>, labels: Option<Labels> },
}

pub type Values<'a> = dyn Fn(&str) -> Option<Cow<'a, str>> + 'a;

impl Template {
    /// Fails if a brace has no partner. `labelled` has the fields that have labels.
    pub fn parse(mut text: &str, labelled: &BTreeMap<String, Labels>) -> Option<Self> {
        let mut parts = Vec::new();
        while let Some(brace) = text.find(['{', '}']) {
            let (plain, rest) = text.split_at(brace);
            parts.push(Part::Text(plain.to_owned()));
            if rest.starts_with("{{") || rest.starts_with("}}") {
                parts.push(Part::Text(rest[..1].to_owned()));
                text = &rest[2..];
                continue;
            }
            let (inside, after) = rest.strip_prefix('{')?.split_once('}')?;
            let (name, default) = match inside.split_once('|') {
                Some((name, default)) => (name, Some(default.to_owned())),
                None => (inside, None),
            };
            let name = name.trim();
            let label =
                name.strip_prefix(LABEL_PREFIX).and_then(|field| labelled.get_key_value(field));
            parts.push(Part::Placeholder {
                name: label.map_or(name, |(field, _)| field).to_owned(),
                default,
                labels: label.map(|(_, labels)| labels.clone()),
            });
            text = after;
        }
        parts.push(Part::Text(text.to_owned()));
        Some(Self(parts))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Placeholder { name, .. } => Some(name.as_str()),
        })
    }

    /// Fails if a placeholder has neither a value nor a default.
    pub fn render(&self, values: &Values) -> Option<String> {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Part::Text(plain) => text.push_str(plain),
                Part::Placeholder { name, default, labels } => {
                    let value = values(name);
                    let label = labels.as_ref().and_then(|labels| labels.get(value.as_deref()?));
                    let label = label.map(String::as_str);
                    text.push_str(label.or(value.as_deref()).or(default.as_deref())?);
                }
            }
        }
        Some(text)
    }
}

/// Templates in order of preference.
pub struct Choices(pub Vec<Template>);

impl Choices {
    /// The first that can be filled in.
    pub fn complete(&self, values: &Values) -> Option<String> {
        self.0.iter().find_map(|template| template.render(values))
    }

    /// The first that can be filled in, or else the last with `?` in its gaps.
    pub fn render(&self, values: &Values) -> Option<String> {
        let complete = self.complete(values);
        complete.or_else(|| self.0.last()?.render(&|name| values(name).or(Some("?".into()))))
    }
}

/// The line with its numbers and dates masked, so that repeats look alike.
pub fn shape(line: &str) -> String {
    const WORDS: usize = 16;
    const DAYS_AND_MONTHS: [&str; 19] = [
        "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May", "Jun",
        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];
    let varies = |word: &str| {
        word.bytes().any(|byte| byte.is_ascii_digit()) || {
            let bare = word.trim_matches(|character: char| character.is_ascii_punctuation());
            matches!(bare.as_bytes(), [b'A'..=b'Z', _, _]) && DAYS_AND_MONTHS.contains(&bare)
        }
    };
    let mut previous = "";
    let masked = line.split_whitespace().map(|word| if varies(word) { "#" } else { word });
    let mut shape = String::with_capacity(line.len());
    for word in masked.filter(|&word| std::mem::replace(&mut previous, word) != word).take(WORDS) {
        shape.extend([word, " "]);
    }
    shape.pop();
    shape
}

#[test]
fn lines_that_differ_in_their_dates_and_numbers_have_one_shape() {
    assert_eq!(
        shape("[Sun Dec 04 04:47:44 2005] [error] child 6725 died"),
        "# [error] child # died"
    );
    assert_eq!(shape("[Mon Jan  9 14:00:01 2006] [error] child 12 died"), "# [error] child # died");
}
