use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use picket_config::Feed;
use picket_connectors::{CONNECTORS, SshConfig, SshLogin};
use proptest::prelude::*;

use super::*;

const EVERYTHING: &[(&str, &str)] = &[
    ("target.place", "ssh"),
    ("ssh.address", "game.example.com"),
    ("ssh.user", "fivem"),
    ("ssh.login", "password"),
    ("ssh.password", "hunter2"),
    ("txadmin.use", YES),
    ("txadmin.user", "picket"),
    ("txadmin.password", "hunter2"),
    ("logs.paths", "a.log\nb.log"),
    ("rcon.use", YES),
    ("rcon.password", "hunter2"),
    ("game.use", YES),
    ("mariadb.use", YES),
    ("mariadb.user", "reader"),
    ("mariadb.password", "hunter2"),
    ("mariadb.writes", YES),
    ("mariadb.write_user", "writer"),
    ("mariadb.write_password", "hunter2"),
    ("notify.kind", "webhook"),
    ("notify.url", "https://hooks.example.com/a"),
    ("notify.hooks_token", "t"),
    ("notify.topic", "https://ntfy.example.com/a"),
    ("notify.bot_token", "1:a"),
    ("notify.chat", "-1"),
    ("notify.mail_server", "smtp.example.com"),
    ("notify.from", "picket@example.com"),
    ("notify.to", "ann@example.com"),
    ("notify.integration_key", "k"),
    ("model.provider", "openai-compatible"),
];

fn answers(changes: &[(&str, &str)]) -> Answers {
    let pairs = EVERYTHING.iter().chain(changes);
    Answers::from_keys(pairs.map(|(key, value)| (key.to_string(), value.to_string()))).unwrap()
}

fn load(changes: &[(&str, &str)]) -> Result<(Draft, Config), Objection> {
    Setup::new(Path::new("/config.toml"), None).load(&answers(changes))
}

#[test]
fn a_condition_names_an_earlier_question_and_answers_that_it_can_have() {
    let mut earlier: Vec<&Question> = Vec::new();
    for section in SECTIONS {
        for question in section.questions {
            for (key, values) in section.when.iter().chain(question.when) {
                let can_have =
                    |value: &&str| match earlier.iter().find(|question| question.key == *key) {
                        Some(Question { kind: Kind::Choice(all), .. }) => {
                            all.iter().any(|choice| choice.0 == *value)
                        }
                        other => {
                            other.is_some_and(|question| question.kind == Kind::Switch)
                                && *value == YES
                        }
                    };
                assert!(values.iter().all(can_have), "{}", question.key);
            }
            assert!(question.key.starts_with(&format!("{}.", section.id)));
            earlier.push(question);
        }
    }
}

#[test]
fn every_choice_gives_a_config_that_loads() {
    for question in SECTIONS.iter().flat_map(|section| section.questions) {
        let values = match question.kind {
            Kind::Choice(choices) => choices.iter().map(|choice| choice.0).collect(),
            Kind::Switch => vec![YES, NO],
            _ => continue,
        };
        let texts =
            values.iter().map(|value| load(&[(question.key, value)]).expect(question.key).0.text);
        let texts: std::collections::HashSet<String> = texts.collect();
        assert_eq!(texts.len(), values.len(), "{} makes no difference", question.key);
    }
}

#[test]
fn the_defaults_are_a_dry_run_and_an_answer_that_was_left_out_is_not_written() {
    let setup = Setup::new(Path::new("/config.toml"), None);
    let config = setup.load(&Answers::default()).unwrap().1;
    assert!(config.targets[0].safety.dry_run && !config.safety.dry_run);

    let (draft, config) = load(&[("target.place", "none")]).unwrap();
    assert!(config.targets.is_empty() && !config.safety.dry_run && !draft.text.contains("hunter2"));
}

#[test]
fn the_commented_watch_works_once_uncommented() {
    let text = load(&[]).unwrap().0.text;
    let (head, watch) = text.split_at(text.find("# [[watch]]").unwrap());
    let config = Config::from_text(
        "/config.toml".as_ref(),
        &format!("{head}{}", watch.replace("# ", "")),
        CONNECTORS,
    )
    .unwrap();
    assert_eq!(config.watches.configured.len(), 1);
}

#[test]
fn pasted_blanks_go_and_a_local_path_starts_where_the_person_is() {
    let pasted = [("target.name", " rp\t"), ("logs.paths", "\r\n a.log \r\n\r\nb.log\r\na.log")];
    assert_eq!(load(&pasted).unwrap().1, load(&[("target.name", "rp")]).unwrap().1);
    let config = load(&[("target.place", "local")]).unwrap().1;
    let here = std::env::current_dir().unwrap();
    assert_eq!(config.targets[0].logs[0].feed, Feed::File(here.join("a.log")));
}

#[test]
fn an_objection_names_its_question_and_never_quotes_the_answer() {
    for (key, value, part) in [
        ("target.name", "hunter2 x", "letters, digits"),
        ("target.place", "hunter2", "local, ssh, none"),
        ("ssh.address", "u:hunter2@h", "only a host"),
        ("ssh.user", " ", "needs an answer"),
        ("txadmin.url", "hunter2", "address of a panel"),
        ("logs.paths", "a.log\nhunter2/**/*.log", "wildcards"),
        ("rcon.password", "hunter2\n", "line break"),
        ("mariadb.password", &"hunter2".repeat(1000), "4 KiB"),
        ("notify.url", "hunter2", "not a web address"),
        ("model.api_key", "hunter2 x", "no spaces"),
    ] {
        // A value of several lines comes first, which must not shift the places of the rest.
        let objection = load(&[("ssh.password", "a\nb\r\nc"), (key, value)]).err().expect(key);
        let said = objection.to_string();
        assert_eq!(objection.question, Some(key), "{said}");
        assert!(said.contains(part) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn the_file_is_private_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/config.toml");
    let setup = Setup::new(&path, "127.0.0.1:9".parse().ok());
    let config = setup.save(&answers(&[])).unwrap();
    assert_eq!(
        (Config::load(&path, CONNECTORS).unwrap(), 9),
        (config.clone(), config.listen.port())
    );
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);

    assert!(setup.save(&Answers::default()).unwrap_err().message.contains("already"));
    assert_eq!(Config::load(&path, CONNECTORS).unwrap(), config);
    fs::remove_file(&path).unwrap();
    symlink("elsewhere", &path).unwrap();
    assert!(setup.save(&Answers::default()).unwrap_err().message.contains("already"));
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(200))]

    #[test]
    fn any_password_is_read_back_as_it_was_typed(
        password in r#"(\$\{HOME\}|\$\{|\$|\}|"""|'''|"|'|\\|\r|\n|\t| |#|\x00|\x7f|\[llm\]|\PC){1,12}"#
    ) {
        let config = load(&[("ssh.password", &password)]).unwrap().1;
        let login = &config.targets[0].connections.get::<SshConfig>().unwrap().login;
        prop_assert_eq!(login, &SshLogin::Password(password.as_str().into()));
    }
}

#[tokio::test]
async fn the_servers_folder_is_found_from_txadmins_config_or_a_server_cfg() {
    let home = tempfile::tempdir().unwrap();
    let whole = |path: &str| format!("{}/{path}", home.path().display());
    let write = |path: &str, text: &str| {
        fs::create_dir_all(Path::new(&whole(path)).parent().unwrap()).unwrap();
        fs::write(whole(path), text).unwrap();
    };
    let setup = Setup::new(&home.path().join("config.toml"), None);
    let logs = SECTIONS.iter().find(|section| section.id == "logs").unwrap();
    let found = async |log: &str| {
        write(log, "");
        let answers = Answers::from_keys([("logs.paths".to_owned(), whole(log))]).unwrap();
        setup.test(&answers, logs).await.unwrap().found.remove("root.path")
    };
    write("a/fx/server.cfg", "");
    write("a/txData/QBCore.base/resources/chat", "");
    assert_eq!(found("a/fx/console.log").await, Some(whole("a/fx")));
    assert_eq!(found("a/fx/var/logs/console.log").await, Some(whole("a/fx")));

    let fx = whole("a/fx/");
    for (config, folder) in [
        (serde_json::json!({ "version": 2, "server": { "dataPath": fx } }), Some("a/fx")),
        (serde_json::json!({ "fxRunner": { "serverDataPath": fx } }), Some("a/fx")),
        (
            serde_json::json!({ "server": { "dataPath": "/in/a/container/QBCore.base/" } }),
            Some("a/txData/QBCore.base"),
        ),
        (serde_json::json!({ "server": { "dataPath": "/no/such/folder" } }), None),
        (serde_json::json!({ "fxRunner": { "serverDataPath": null } }), None),
    ] {
        write("a/txData/default/config.json", &config.to_string());
        assert_eq!(found("a/txData/default/logs/fxserver.log").await, folder.map(whole));
    }
}

#[test]
fn the_servers_folder_is_written_only_if_it_is_given() {
    assert_eq!(load(&[]).unwrap().1.targets[0].root, None);
    let root = load(&[("root.path", "~/fx")]).unwrap().1.targets.remove(0).root.unwrap();
    assert_eq!(root.name, "game.example.com:./fx");
}
