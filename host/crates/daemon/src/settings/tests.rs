//! Edits from answers to text. Nothing here connects to anything.

use std::collections::BTreeSet;
use std::fs;

use futures_util::FutureExt;
use proptest::prelude::*;
use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::*;
use crate::setup::{Kind, SECTIONS};

const HEAD: &str = "state_dir = 'state'\n";
const CONNECTED: &str = "[[target]]
name = 'rp'
ssh = { address = 'a.invalid', user = 'u', password = 'ssh-secret' }
rcon = { address = 'a.invalid', password = 'rcon-secret' }
game = { address = 'a.invalid', players_token = 'game-secret' }
txadmin = { url = 'http://a.invalid', user = 'u', password = 'tx-secret', status_token = 'st-secret', tunnel = true }
mariadb = { address = 'a.invalid', tls = true, read = { user = 'u', password = 'db-secret' } }
[[notify]]
kind = 'webhook'
url = 'https://a.invalid/url-secret'
token = 'hook-secret'
[[notify]]
kind = 'email'
address = 'a.invalid'
user = 'a@a.invalid'
password = 'mail-secret'
to = 'b@a.invalid'
[llm]
provider = 'openai-compatible'
base_url = 'https://a.invalid'
model = 'm'
api_key = 'llm-secret'
";

struct Rig {
    _folder: TempDir,
    source: Source,
    packs: PackSet,
}

impl Rig {
    fn new(tables: &str) -> Self {
        Self::of_bytes(format!("{HEAD}{tables}").as_bytes())
    }

    fn of_bytes(bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("picket.toml");
        fs::write(&path, bytes).unwrap();
        let source = Source::read(&path, &Config::load(&path, CONNECTORS).unwrap()).unwrap();
        Self { _folder: folder, source, packs: PackSet::new(Vec::new()) }
    }

    fn form(&self, id: &str) -> Form {
        self.source.form(&Subject::parse(id).unwrap(), &self.packs).unwrap()
    }

    fn draft(&self, id: &str, answers: Json) -> Result<Option<Draft>, Objection> {
        let answers = serde_json::from_value(answers).unwrap();
        let form = self.form(id);
        let draft = Draft::of_answers(&self.source, &form, &answers, &self.packs);
        draft.now_or_never().expect("only a wildcard waits")
    }

    #[track_caller]
    fn edited(&self, id: &str, answers: Json) -> String {
        self.draft(id, answers).unwrap().unwrap().text.replace(HEAD, "")
    }

    /// The key of the question at fault, and the message.
    #[track_caller]
    fn refusal(&self, id: &str, answers: Json) -> (String, String) {
        let why = self.draft(id, answers.clone()).err().unwrap_or_else(|| panic!("{answers}"));
        (why.question.unwrap_or_default(), why.message)
    }
}

fn keys_in(schema: &Json, at: &str, keys: &mut BTreeSet<String>) {
    let mut inner = vec![(at.to_owned(), &schema["items"])];
    let named = schema["properties"].as_object().into_iter().flatten();
    inner.extend(named.map(|(key, schema)| (format!("{at}.{key}"), schema)));
    inner.push((format!("{at}.*"), &schema["additionalProperties"]));
    let forms = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array());
    inner.extend(forms.flatten().map(|form| (at.to_owned(), form)));
    inner.retain(|(_, schema)| schema.is_object() && schema["type"] != "null");
    if inner.is_empty() {
        keys.insert(at[1..].to_owned());
    }
    for (at, schema) in inner {
        keys_in(schema, &at, keys);
    }
}

#[test]
fn every_key_of_the_schema_that_is_not_listed_is_refused_and_so_is_a_future_one() {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let schema = picket_config::schema(&mut settings.into_generator(), CONNECTORS).to_value();
    let mut keys = BTreeSet::new();
    keys_in(&schema, "", &mut keys);
    for key in allowed::WRITABLE {
        assert!(keys.contains(*key), "{key} is not in the schema");
    }
    keys.extend(
        ["future", "target.future", "target.ssh.proxy_command", "packs.*.future"].map(Into::into),
    );

    let with = |key: &str, value: Option<&str>| {
        let mut editor = editor::Editor::new("[[target]]\nname = 'a'\nssh.user = 'u'\nmariadb.address = 'a'\n[[target.log]]\n[[notify]]\nkind = 'k'\n[llm]\nmodel = 'm'".parse().unwrap());
        let place = key.split('.').fold(Place::default(), |place, key| {
            let is_repeated = editor.get(&place.key(key)).is_some_and(Item::is_array_of_tables);
            if is_repeated { place.key(key).nth(0) } else { place.key(key) }
        });
        if let Some(value) = value {
            editor.set(&place, value);
        }
        editor.document
    };
    let mut refused = Vec::new();
    for key in &keys {
        let is_refused = |old, new| {
            allowed::forbidden_change(with(key, old).as_item(), with(key, new).as_item()).is_some()
        };
        let is_listed = allowed::WRITABLE.contains(&key.as_str());
        assert_eq!(is_refused(None, Some("new")), !is_listed, "adding {key}");
        assert_eq!(is_refused(Some("old"), Some("new")), !is_listed, "changing {key}");
        let may_go = key.starts_with("target.log.") || key == "target.ssh.agent_socket";
        assert!(is_listed || may_go || is_refused(Some("old"), None), "removing {key}");
        refused.extend((!is_listed).then_some(key.as_str()));
    }
    let closed =
        ["watch", "agent", "grant", "tasks", "signatures", "target.action", "target.query"];
    let is_closed = |key: &&String| {
        closed.iter().any(|table| key.starts_with(table))
            || ["argv", "command", "actions", "socket", "known_hosts", "_dir"]
                .iter()
                .any(|word| key.ends_with(word) && *key != "target.txadmin.logs_dir")
    };
    let closed: Vec<_> = keys.iter().filter(is_closed).collect();
    assert!(closed.len() > 30 && closed.iter().all(|key| refused.contains(&key.as_str())));
}

#[test]
fn a_kept_secret_goes_to_no_new_address() {
    let rig = Rig::new(CONNECTED);
    let elsewhere = "b.invalid";
    for (id, answers, secret) in [
        ("target:rp", json!({ "ssh.address": elsewhere }), "ssh.password"),
        ("target:rp", json!({ "ssh.address": elsewhere, "ssh.password": "x" }), "txadmin.password"),
        ("target:rp", json!({ "target.place": "local" }), "txadmin.password"),
        (
            "target:rp",
            json!({ "txadmin.tunnel": "no", "txadmin.password": "x" }),
            "txadmin.status_token",
        ),
        ("target:rp", json!({ "txadmin.url": "http://b.invalid" }), "txadmin.password"),
        ("target:rp", json!({ "rcon.address": elsewhere, "rcon.password": "" }), "rcon.password"),
        ("target:rp", json!({ "game.address": elsewhere }), "game.players_token"),
        ("target:rp", json!({ "game.tunnel": "yes" }), "game.players_token"),
        ("target:rp", json!({ "mariadb.address": elsewhere }), "mariadb.password"),
        ("target:rp", json!({ "mariadb.tls": "no" }), "mariadb.password"),
        ("channel:webhook", json!({ "notify.url": "https://b.invalid" }), "notify.token"),
        ("channel:email", json!({ "notify.mail_server": elsewhere }), "notify.password"),
        ("model", json!({ "model.base_url": "https://b.invalid" }), "model.api_key"),
        ("model", json!({ "model.provider": "anthropic" }), "model.api_key"),
    ] {
        let expected = (secret.into(), "a saved secret is never sent to a new address".into());
        assert_eq!(rig.refusal(id, answers), expected);
    }
    let moved =
        rig.edited("target:rp", json!({ "game.address": elsewhere, "game.players_token": null }));
    assert!(!moved.contains("game-secret") && moved.contains("rcon-secret"));
    assert!(rig.edited("target:rp", json!({ "txadmin.user": "v" })).contains("tx-secret"));
}

#[test]
fn a_form_holds_no_secret_and_changes_nothing_when_it_is_sent_back() {
    let rig = Rig::new(&CONNECTED.replace("user = 'u'", "user = 'ssh-secret'"));
    for id in ["target:rp", "channel:webhook", "channel:email", "model", "dry-run"] {
        let form = rig.form(id);
        let answers: Json = form.fields().map(|field| (&field.key, field.value.as_str())).collect();
        assert!(!answers.to_string().contains("-secret"), "{answers}");
        assert!(rig.draft(id, answers).unwrap().is_none(), "{id}");
    }
}

#[test]
fn what_the_config_runs_on_a_host_keeps_that_host() {
    let moved = json!({ "ssh.address": "b.invalid", "ssh.password": "x", "txadmin.use": "no" });
    let with =
        |line: &str| Rig::new(&CONNECTED.replace("name = 'rp'", &format!("name = 'rp'\n{line}")));
    for line in [
        "action = [{ name = 'a', argv = ['true'] }]",
        "log = [{ argv = ['true'] }]",
        "log = [{ journal = { unit = 'a' } }]",
    ] {
        assert_eq!(with(line).refusal("target:rp", moved.clone()).0, "ssh.address");
        assert_eq!(
            with(line).refusal("target:rp", json!({ "target.place": "local" })).0,
            "target.place"
        );
    }
    let local = "action = [{ name = 'a', argv = ['true'], local = true }]";
    assert!(with(local).edited("target:rp", moved).contains(local));
    let database = json!({ "mariadb.address": "b.invalid", "mariadb.password": "x" });
    assert_eq!(
        with("query = [{ name = 'q', sql = 'SELECT 1' }]").refusal("target:rp", database).0,
        "mariadb.address"
    );

    let rig = Rig::new(
        &(CONNECTED.replace("token = 'hook-secret'", "body = { a = '{text}' }")
            + "actions = ['db.query']"),
    );
    assert_eq!(
        rig.refusal("channel:webhook", json!({ "notify.url": "https://b.invalid" })).0,
        "notify.url"
    );
    let model = json!({ "model.base_url": "https://b.invalid", "model.api_key": "x" });
    assert_eq!(rig.refusal("model", model).0, "model.base_url");
}

#[test]
fn a_log_or_a_root_opens_nothing_private_here_or_over_ssh() {
    for tables in ["[[target]]\nname = 'rp'", CONNECTED] {
        let rig = Rig::new(tables);
        let folder = rig.source.file.path.parent().unwrap().to_owned();
        fs::create_dir(folder.join("state")).unwrap();
        std::os::unix::fs::symlink("state", folder.join("logs")).unwrap();
        let here = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let own = ["state/token", "state/a.log", "logs/token", "picket.toml", "a/../b.log", "keys"];
        let system = ["/proc/0/a.log", "/etc/picket/a.txt", "~/.ssh/a.log"].map(String::from);
        for path in own.map(here).into_iter().chain(system) {
            assert_eq!(rig.refusal("target:rp", json!({ "logs.paths": path })).0, "logs.paths");
        }
        for path in ["", "state", "logs/a"]
            .map(here)
            .into_iter()
            .chain(["/", "/proc/0", "~/"].map(String::from))
        {
            assert_eq!(rig.refusal("target:rp", json!({ "root.path": path })).0, "root.path");
        }
        let fine = json!({ "logs.paths": here("a.LOG") + "\n" + &here("log/syslog"), "root.path": here("data") });
        assert_eq!(rig.draft("target:rp", fine).unwrap().unwrap().config.targets[0].logs.len(), 2);
    }
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    let before = "
# About all targets.

# The first.
[[target]]
name = 'a'

[[target]]  # the second
name = \"rp\"
[[target.log]]
path = '${HOME}/one.log'
format = 'json'
[target.rcon]
# Where.
address   = 'a.invalid'  # why
password = 'rcon-secret'
[[target.log]]
argv = ['tail', '-f']
# The last word.
";
    let rig = Rig::new(before);
    assert_eq!(rig.form("target:rp").field("logs.paths").unwrap().value, "${HOME}/one.log");
    let moved = json!({ "rcon.address": "b.invalid", "rcon.password": "${HOME}" });
    let after =
        before.replace("'a.invalid'", "\"b.invalid\"").replace("'rcon-secret'", "\"$${HOME}\"");
    assert_eq!(rig.edited("target:rp", moved), after);
    let renamed = rig.edited("target:rp", json!({ "logs.paths": "two.log" }));
    assert_eq!(renamed, before.replace("'${HOME}/one.log'", "\"two.log\""));

    let added = rig.draft("target", json!({ "target.name": "new" })).unwrap().unwrap();
    assert!(added.text.starts_with(&rig.source.file.text), "{}", added.text);
    assert_eq!(added.config.targets[1], rig.source.config.targets[1]);
    let removed = Draft::of_removal(&rig.source, &rig.form("target:a")).unwrap().text;
    assert_eq!(
        removed,
        rig.source.file.text.replace("# The first.\n[[target]]\nname = 'a'\n\n", "")
    );
}

#[test]
fn a_comment_in_a_list_stays_with_its_own_value() {
    let channel = |list: &str| {
        format!("[[notify]]\nkind = 'slack'\nurl = 'https://a.invalid/a'\ntargets = {list}\n")
    };
    let tall = "[ # all\n  'a*', # one\n  # Above.\n  'b*', # two\n]";
    for (before, wanted, after) in [
        (tall, "a*", "[ # all\n  'a*', # one\n  # Above.\n]"),
        (tall, "b*", "[ # all\n  # Above.\n  'b*', # two\n]"),
        (tall, "a*\nb*\nc*", "[ # all\n  'a*', # one\n  # Above.\n  'b*', # two\n  \"c*\",\n]"),
        ("[\n\t'a*' # one\n]", "a*\nc*", "[\n\t'a*', # one\n\t\"c*\"\n]"),
        ("[\n  'a*', # one\n  'b*']", "a*", "[\n  'a*' # one\n  ]"),
        ("['a*', 'b*', # both\n]", "a*", "['a*', # both\n]"),
        ("['a*', 'b*']", "b*\nc*", "['b*', \"c*\"]"),
    ] {
        let answers = json!({ "notify.targets": wanted });
        assert_eq!(Rig::new(&channel(before)).edited("channel:slack", answers), channel(after));
    }
    let mail = "[[notify]]\nkind = 'email'\naddress = 'a.invalid'\nfrom = 'p@a.invalid'\n\
        to = [\n  'a@a.invalid', # nights\n  'b@a.invalid',\n]\n";
    let edited = Rig::new(mail).edited("channel:email", json!({ "notify.to": "a@a.invalid" }));
    assert_eq!(edited, mail.replace("  'b@a.invalid',\n", ""));
}

#[test]
fn the_comments_above_a_removed_key_stay() {
    let root = "root = '/srv/rp' # its own\n";
    for rest in ["", "# Next.\nhealth.every = '5s'\n", "\n# Next.\n[[target]]\nname = 'b'\n"] {
        let before =
            format!("[[target]]\nname = 'rp'\n\n# Paths.\n\n# root = '/old'\n{root}{rest}");
        let edited = Rig::new(&before).edited("target:rp", json!({ "root.path": "" }));
        assert_eq!(edited, before.replace(root, ""));
    }
    let token = "game.players_token = 'game-secret'\n";
    let before =
        format!("[[target]]\nname = 'rp'\n# The port.\n{token}game.address = 'a.invalid'\n");
    let edited = Rig::new(&before).edited("target:rp", json!({ "game.players_token": null }));
    assert_eq!(edited, before.replace(token, ""));
}

#[test]
fn every_layout_of_a_target_takes_the_same_edit() {
    let answers = json!({
        "logs.paths": "b.log\nc.log", "safety.dry_run": "yes", "rcon.use": "no", "mariadb.use": "yes",
        "mariadb.address": "a.invalid", "mariadb.user": "u", "mariadb.password": "db-secret",
    });
    for tables in [
        "target = [{ name = 'rp', log = [{ path = 'a.log' }], rcon = { address = 'a', password = 'p' } }]",
        "[[target]]\nname = 'rp'\nsafety.tries = 3\nlog = [{ path = 'a.log' }]\nrcon.address = 'a'\nrcon.password = 'p'",
        "[[target]]\nname = 'rp'\n[retention]\n[target.rcon]\naddress = 'a'\npassword = 'p'\n[[target.log]]\npath = 'a.log'\n[[target]]\nname = 'z'",
    ] {
        let rig = Rig::new(tables);
        let draft = rig.draft("target:rp", answers.clone()).unwrap().unwrap();
        let target = &draft.config.targets[0];
        assert!(target.safety.dry_run && target.logs.len() == 2, "{}", draft.text);
        assert!(draft.text.contains("db-secret") && !draft.text.contains("rcon"), "{}", draft.text);
        assert_eq!(draft.config.targets[1..], rig.source.config.targets[1..]);
        assert_eq!(draft.to_try, ["logs", "mariadb"]);
        assert!(rig.draft("target", json!({})).is_ok());
    }
}

#[test]
fn every_kind_of_channel_can_be_added_and_read_back() {
    let rig = Rig::new("");
    let Kind::Choice(kinds) = rig.form("channel").field("notify.kind").unwrap().kind else {
        panic!()
    };
    let of_setup = SECTIONS
        .iter()
        .flat_map(|section| section.questions)
        .find(|question| question.key == "notify.kind");
    let Kind::Choice(of_setup) = of_setup.unwrap().kind else { panic!() };
    assert!(of_setup[1..].iter().all(|(kind, _)| kinds.iter().any(|(known, _)| known == kind)));
    for (kind, _) in kinds {
        let answers = json!({
            "notify.user": "u", "notify.password": "p",
            "notify.kind": kind, "notify.name": "ops", "notify.url": "https://a.invalid/a",
            "notify.topic": "https://a.invalid/a", "notify.hooks_token": "t", "notify.bot_token": "1:a",
            "notify.chat": "-1", "notify.mail_server": "a.invalid", "notify.from": "a@a.invalid",
            "notify.to": "a@a.invalid, b@a.invalid", "notify.integration_key": "k", "notify.digest": "08:30",
            "notify.discord_token": "t", "notify.channel": "7", "notify.staff": "8\n9", "notify.min_severity": "error",
        });
        let draft = rig.draft("channel", answers.clone()).unwrap().unwrap();
        assert_eq!(draft.changes_access, *kind == "discord-bot");
        let saved = Rig::of_bytes(draft.text.as_bytes());
        assert_eq!(saved.form("channel:ops").kept, [""; 0], "{kind}");
        let typed = saved.draft("channel:ops", answers).unwrap().unwrap();
        assert_eq!(typed.text, draft.text, "{kind}");
    }
}

#[test]
fn the_switch_for_the_rest_moves_no_targets_dry_run() {
    let rig = Rig::new("[safety]\ndry_run = true\n[[target]]\nname = 'a'\n[[target]]\nname = 'b'");
    let config = rig
        .draft("dry-run", json!({ "elsewhere": "no", "target.a": "no" }))
        .unwrap()
        .unwrap()
        .config;
    assert_eq!(
        ["a", "b", "watch/a"].map(|name| config.safety_of(name).dry_run),
        [false, true, false]
    );
}

#[test]
fn a_file_is_written_back_as_it_was_saved() {
    let text = format!("{HEAD}# café\n[safety]\ndry_run = true\n");
    let utf_16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    type Way<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Way; 6] = [
        &|text| text.trim_end().into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replacen('\n', "\r\n", 1).into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf_16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf_16(text, u16::to_be_bytes),
    ];
    for save in ways {
        let rig = Rig::of_bytes(&save(&text));
        let file = &rig.source.file;
        let draft = rig.draft("dry-run", json!({ "elsewhere": "no" })).unwrap().unwrap();
        file.replace(&draft.text).unwrap();
        assert_eq!(fs::read(&file.path).unwrap(), save(&text.replace("true", "false")));
        assert!(matches!(file.replace(&text), Err(SaveError::Changed(_))));
    }
}

#[test]
fn saving_the_same_secret_again_shows_in_no_revision() {
    let rig = Rig::new(&CONNECTED.replace("'rcon-secret'", "\"rcon-secret\""));
    let draft = rig.draft("target:rp", json!({ "rcon.password": "rcon-secret" })).unwrap().unwrap();
    assert_eq!(draft.text, rig.source.file.text);
    assert_ne!(rig.source.file.replace(&draft.text).unwrap(), rig.source.file.revision);
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(40))]

    #[test]
    fn typed_text_stays_one_value(password in r#"(\$|\$\{HOME\}|[\x00-\x7f"'\\\n]|\n\[agent\]\n){1,8}"#) {
        let rig = Rig::new(CONNECTED);
        let draft = rig.draft("channel:email", json!({ "notify.password": password })).unwrap().unwrap();
        rig.source.file.replace(&draft.text).unwrap();
        let config = Config::load(&rig.source.file.path, CONNECTORS).unwrap();
        let login = config.channels[1].email.clone().unwrap().login.unwrap();
        prop_assert_eq!(login.password.reveal(), &password);
    }
}
