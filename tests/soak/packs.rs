//! The pack that counts the lines, bad edits to it, and packs that misbehave.

use fastrand::Rng;
use picket_test_kit::guest::Guest;

pub const GOOD_FILE: &str = "packs/soak.toml";
pub const GUEST_FILE: &str = "packs/guest.wasm";

const RULES: &str = r#"
[[rule]]
id = "line"
pattern = '^(?<block>\w+-\d{4})\.\d{3} was written$'
key = "{block}"
severity = "info"
summary = "A line of {block}"

[[rule]]
id = "tenth"
text = "was written"
count = 10
within = "365d"
severity = "info"
summary = "Ten lines"

[[rule]]
id = "stuck"
pattern = '^stuck (?<name>\S+)$'
summary = "Stuck"
action = [{ kind = "resource.restart", args = { resource = "{name}" } }]

[[rule]]
id = "doubtful"
pattern = '^doubtful (?<name>\S+)$'
summary = "Perhaps stuck"
action = [{ kind = "resource.restart", args = { resource = "{name}" }, ask_first = true }]

[[rule]]
id = "alarm"
text = "the last alarm"
severity = "critical"
summary = "The last alarm"
"#;

const MISDEEDS: [&str; 5] = [
    "(loop br 0)",
    "unreachable",
    "(drop (memory.grow (i32.const 3000)))",
    "(drop (call $sleep (i64.const 1000000000000)))",
    "(loop (call $log (i32.const 20000) (i32.const 4000)) br 0)",
];

pub fn good(version: u32) -> String {
    format!("[pack]\nname = 'soak'\nversion = '{version}'\n{RULES}")
}

/// Returns a broken pack. None of these would count the lines if the daemon loaded it.
pub fn broken(rng: &mut Rng) -> Vec<u8> {
    let blind = good(0).replace("was written", "was never written");
    match rng.u8(..5) {
        0 => Vec::new(),
        1 => std::iter::repeat_with(|| rng.u8(..)).take(500).collect(),
        2 => blind[..blind.find("never").unwrap()].into(),
        3 => blind.replace("(?<block>", "((?<block>").into(),
        _ => (blind + "[[rule.test]]\nsteps = ['all is well']").into(),
    }
}

pub fn misbehaving(rng: &mut Rng) -> Vec<u8> {
    Guest { naughty: rng.choice(MISDEEDS).unwrap(), ..Guest::default() }.build()
}
