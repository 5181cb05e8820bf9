//! Gives each unexplained line the key of its incident.
//!
//! A key is a hash of the line's template and of its marks: the codes and the channel, which the
//! miner may take for values. A template is named after the words of its first line, and is saved
//! with the findings that used it, so its keys outlast a restart.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use picket_core::finding::Finding;
use picket_core::redact::{Level, Redactor};
use regex::Regex;

use super::{Miner, Template, words};
use crate::packs::PackSet;

/// The least recently seen is forgotten first. Its first line would give it the same name again.
pub const MAX_TEMPLATES: usize = 5000;
const MAX_SHAPES: usize = 20_000;

static NUMBERED_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"errno|error code|exit code|with code|status(?: ?code)?|http|signal";
    Regex::new(&format!(r#"(?i-u)\b(?:{label})"?[ :=]+-?[0-9]{{1,5}}\b"#)).expect("a valid regex")
});
/// What comes before the message: times, and tags in brackets.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[^\pL\[]|[0-9][TZ]|[AP]M|\[[^\]]*\])*").expect("a valid regex")
});
static CHANNEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[a-z][a-z_-]*|(?:script|resources):.+)$").expect("a valid regex")
});

/// Its clones share what it learns, so a line has one key on every target and every thread.
#[derive(Clone)]
pub struct FallbackKeys(Arc<Mutex<State>>);

struct State {
    miner: Miner,
    /// The ids of templates, by a hash of their lines' shapes. This spares a flood the miner.
    shapes: HashMap<u64, u64>,
    redactor: Redactor,
}

/// The templates that a batch has used, by id. They must be saved with its findings.
pub type UsedTemplates = BTreeMap<u64, Template>;

impl Default for FallbackKeys {
    fn default() -> Self {
        Self::restore(Vec::new(), Redactor::default())
    }
}

impl FallbackKeys {
    /// Give the templates in the order in which they were last seen, oldest first.
    pub fn restore(saved: Vec<(u64, Template)>, redactor: Redactor) -> Self {
        let mut miner = Miner::new(MAX_TEMPLATES);
        for (id, template) in saved {
            miner.restore(id, template);
        }
        Self(Arc::new(Mutex::new(State { miner, shapes: HashMap::new(), redactor })))
    }

    /// Call this before the finding is counted anywhere. Other packs' fallback rules keep the keys
    /// that their authors gave them.
    pub fn assign(&self, finding: &mut Finding, packs: &PackSet, used: &mut UsedTemplates) {
        if finding.fallback && packs.is_universal(&finding.pack) {
            finding.key = self.key_of(finding.own_line(), used);
        }
        finding.stands_for =
            finding.stands_for.iter().map(|line| self.key_of(line, used)).collect();
    }

    pub fn key_of(&self, line: &str, used: &mut UsedTemplates) -> String {
        let shape = shape(line);
        let id = self.0.lock().unwrap_or_else(PoisonError::into_inner).place(line, shape, used);
        let mut hasher = blake3::Hasher::new();
        hasher.update(&id.to_le_bytes());
        for mark in marks(line) {
            hasher.update(mark.as_bytes()).update(b"\n");
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }
}

impl State {
    /// Gives the id of the line's template.
    fn place(&mut self, line: &str, shape: u64, used: &mut UsedTemplates) -> u64 {
        if let Some(&id) = self.shapes.get(&shape)
            && let Some(template) = self.miner.touch(id)
        {
            used.entry(id).or_insert_with(|| template.clone());
            return id;
        }
        // A template is stored, and keeps the words that have not been seen to vary.
        let line = Template::of(&self.redactor.redact(line, Level::Shareable));
        let new_id = name_of(&line);
        let id = self.miner.place(line, new_id).id;
        used.extend(self.miner.template(id).map(|template| (id, template.clone())));
        if self.shapes.len() >= MAX_SHAPES {
            self.shapes.clear();
        }
        self.shapes.insert(shape, id);
        id
    }
}

/// It ignores the order of the words, which joins even a list that has no commas.
fn name_of(template: &Template) -> u64 {
    let mut words: Vec<&str> =
        template.0.iter().filter_map(|token| Some(token.word()?.0)).collect();
    words.sort_unstable();
    let hash = blake3::hash(words.join(" ").as_bytes());
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

/// Equal for lines that differ only in terms with digits, which the miner takes for values.
fn shape(line: &str) -> u64 {
    let mut kept = Vec::with_capacity(line.len());
    let mut term_start = 0;
    let mut has_digit = false;
    for byte in line.bytes().chain([b'\n']) {
        if byte.is_ascii_alphanumeric() {
            has_digit |= byte.is_ascii_digit();
            kept.push(byte);
            continue;
        }
        if std::mem::take(&mut has_digit) {
            kept.truncate(term_start);
            kept.push(b'0');
        }
        kept.push(byte);
        term_start = kept.len();
    }
    let mut hasher = DefaultHasher::new();
    hasher.write(&kept);
    hasher.finish()
}

/// Lines that differ in these are different failures, however alike the rest is.
fn marks(line: &str) -> impl Iterator<Item = &str> {
    let header = HEADER.find(line).map_or("", |header| header.as_str());
    let tags = header.split('[').skip(1).filter_map(|tag| Some(tag.split_once(']')?.0.trim()));
    let terms = line.split(|character: char| !character.is_alphanumeric() && character != '_');
    tags.filter(|tag| CHANNEL.is_match(tag))
        .chain(terms.filter(|term| words::is_code(term)))
        .chain(NUMBERED_CODE.find_iter(line).map(|code| code.as_str()))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    const PREFIXES: [&str; 3] = ["", "[    script:skins] ", "07:41:09 PM [ citizen-server-impl] "];
    const NAMES: [&str; 24] = [
        "alice",
        "dead",
        "xX_sniper_Xx",
        "bob99",
        "1337",
        "dead_shot",
        "big_boss_man",
        "Ann Lee",
        "Lee Chan",
        "big bad wolf",
        "the real slim shady",
        "John The Master Chief",
        "[LSPD] Officer Doe",
        "Kai | TTV",
        "O'Neil",
        "José María",
        "Иван",
        "Иван Петров",
        "李雷",
        "محمد علي",
        "さくら",
        "DARKNESS",
        "ServerKiller",
        "★ Nova ★",
    ];
    const RESOURCES: [&str; 7] =
        ["chat", "esx_garage", "qb-phone", "ox_lib", "inventory", "mlo_pack2", "vMenu"];

    fn keys(lines: impl IntoIterator<Item = impl AsRef<str>>) -> BTreeSet<String> {
        let keys = FallbackKeys::default();
        let key = |line: &str| keys.key_of(line, &mut UsedTemplates::new());
        lines.into_iter().map(|line| key(line.as_ref())).collect()
    }

    #[test]
    fn any_two_names_share_a_key_from_the_first_line_on() {
        for message in [
            "error loading skin for {}",
            "error loading skin for {}: no such row",
            "failed to save data for {} in slot 2",
            "error: bad event from {} (ignored)",
        ] {
            // Nothing shows that a number and an ordinary word are names.
            let pairs = NAMES.iter().flat_map(|first| NAMES.map(|second| [*first, second]));
            for pair in pairs.filter(|pair| !(pair.contains(&"dead") && pair.contains(&"1337"))) {
                let lines = pair.map(|name| message.replace("{}", name));
                assert_eq!(keys(&lines).len(), 1, "{lines:?}");
            }
        }
        for pair in [["李雷", "Иван Петров"], ["さくら", "alice"]] {
            assert_eq!(keys(pair.map(|name| format!("{name} failed to load a skin"))).len(), 1);
        }
    }

    #[test]
    fn different_failures_stay_apart_even_after_a_flood_of_names() {
        let others = [
            "error loading outfit for bob",
            "error loading vehicle for bob",
            "error saving skin for bob",
            "error loading skin for bob: disk full",
            "error loading skin for bob: timeout",
            "error loading skin for bob timed out",
            "error loading skin for bob: ENOENT",
            "error loading skin for bob: EACCES",
            "error loading skin for bob (ER_BAD_DB)",
            "error loading skin for bob (ER_TRUNC)",
            "upload failed with status 404",
            "upload failed with status 500",
            "timeout error waiting for redis",
            "timeout error waiting for database",
        ];
        for prefix in PREFIXES {
            let flood = NAMES.map(|name| format!("{prefix}error loading skin for {name}"));
            let others = others.map(|other| format!("{prefix}{other}"));
            for other in &others {
                assert_eq!(keys(flood.iter().chain([other])).len(), 2, "{other}");
            }
            assert_eq!(keys(flood.iter().chain(&others)).len(), 1 + others.len());
        }
        let channels = ["script:job1", "script:job2", "resources:ab", "resources:cd", "ef", "gh"];
        let lines = channels.map(|channel| format!("[ {channel}] error reading the config file"));
        assert_eq!(keys(lines).len(), channels.len());
    }

    #[test]
    fn a_key_outlasts_a_restart_and_no_template_has_a_secret() {
        let before = FallbackKeys::restore(Vec::new(), Redactor::new(["swordfish".into()]));
        let mut used = UsedTemplates::new();
        let key = before.key_of("error loading skin for alice", &mut used);
        before.key_of("login with swordfish failed, password=opensesame", &mut used);
        let saved = format!("{used:?}");
        assert!(!saved.contains("swordfish") && !saved.contains("opensesame"), "{saved}");
        let after = FallbackKeys::restore(used.into_iter().collect(), Redactor::default());
        assert_eq!(after.key_of("error loading skin for 李雷", &mut UsedTemplates::new()), key);
    }

    #[test]
    fn a_flood_of_one_shape_is_mined_once_and_shapes_are_bounded() {
        let keys = FallbackKeys::default();
        for number in 0..1000 {
            let line = format!("job {number} failed at 0x{number:x}");
            keys.key_of(&line, &mut UsedTemplates::new());
        }
        assert_eq!(keys.0.lock().unwrap().shapes.len(), 1);
        keys.0.lock().unwrap().shapes.extend((0..MAX_SHAPES as u64).map(|shape| (shape, 0)));
        keys.key_of("disk error", &mut UsedTemplates::new());
        assert_eq!(keys.0.lock().unwrap().shapes.len(), 1);
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(40))]

        #[test]
        fn names_in_any_order_share_a_key(
            prefix in prop::sample::select(&PREFIXES[..]),
            names in Just(NAMES[2..].to_vec()).prop_shuffle(),
        ) {
            let names = names.iter().chain(&NAMES);
            let lines = names.map(|name| format!("{prefix}error loading skin for {name}"));
            prop_assert_eq!(keys(lines).len(), 1);
        }

        #[test]
        fn lists_of_any_order_and_length_share_a_key(
            prefix in prop::sample::select(&PREFIXES[..]),
            remark in prop::sample::select(&["", " (12 ms)"][..]),
            lists in prop::collection::vec(
                prop::sample::subsequence(&RESOURCES[..], 3..=7).prop_shuffle(),
                20,
            ),
        ) {
            let lines = lists.iter().map(|list| {
                let items: Vec<_> = list.iter().map(|name| format!("{name}{remark}")).collect();
                format!("{prefix}Warning: old natives are used by {}. Update them.", items.join(", "))
            });
            prop_assert_eq!(keys(lines).len(), 1);
        }

        #[test]
        fn a_list_with_no_commas_shares_a_key_in_any_order(
            lists in prop::collection::vec(Just(RESOURCES.to_vec()).prop_shuffle(), 20),
        ) {
            let lines = lists.iter().map(|list| format!("Warning: slow: {}", list.join(" ")));
            prop_assert_eq!(keys(lines).len(), 1);
        }
    }
}
