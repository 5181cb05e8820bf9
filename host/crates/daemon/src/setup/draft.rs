//! The text of a first config, written to be read and edited.

use std::net::SocketAddr;

use picket_config::literal;
use picket_core::lines;
use toml_edit::Value;

use super::Answers;
use super::answers::find;

const HEAD: &str = "\
# Picket's config. It may hold passwords, so keep it private and out of any repository.
# The daemon takes up edits as you save, and `picket doctor` tests each connection.
# ${NAME} in a string is that environment variable, and $${ is a plain ${.
# docs/configuration.md lists every key.
";

const WATCH: &str = r#"
# To have the daemon run a command, and tell you of its errors and its exit:
#
# [[watch]]
# id = "web"
# argv = ["npm", "run", "dev"]
# cwd = "~/site"
"#;

pub struct Draft {
    pub text: String,
    places: Vec<AnswerPlace>,
}

struct AnswerPlace {
    first_line: u32,
    question: &'static str,
}

struct Writer<'a> {
    answers: &'a Answers,
    draft: Draft,
}

impl Draft {
    pub fn new(answers: &Answers, listen: Option<SocketAddr>) -> Self {
        let mut writer = Writer { answers, draft: Self { text: HEAD.into(), places: Vec::new() } };
        if let Some(listen) = listen {
            writer.line(&format!("\n# The dashboard and the API.\nlisten = \"{listen}\""));
        }
        if answers.get("target.name").is_some() {
            writer.target();
        }
        writer.channel();
        writer.model();
        writer.draft.text.push_str(WATCH);
        writer.draft
    }

    pub fn question_at(&self, line: u32) -> Option<&'static str> {
        self.places.iter().find(|place| place.first_line == line).map(|place| place.question)
    }
}

impl Writer<'_> {
    fn target(&mut self) {
        let answers = self.answers;
        let is_remote = answers.get("target.place") == Some("ssh");
        self.table("[[target]]", "A server to watch. Repeat this, and its tables, for another.");
        self.answer("target.name");
        self.path("root.path", is_remote);
        if !is_remote {
            self.table("[target.health]", "Sample this machine's CPU, memory and disk.");
            self.line("machine = true");
        }
        let comment = "In a dry run, Picket records what it would do, and changes nothing.";
        self.table("[target.safety]", comment);
        self.line(&format!("dry_run = {}", answers.is_on("safety.dry_run")));

        if let Some(login) = answers.get("ssh.login") {
            let comment = match login {
                "agent" => "With no `key` or `password`, Picket asks the SSH agent.",
                _ => "`root` and the paths of logs are on this host.",
            };
            self.table("[target.ssh]", comment);
            self.answer("ssh.address");
            self.answer("ssh.user");
            self.path("ssh.key", false);
            self.answer("ssh.passphrase");
            self.answer("ssh.password");
        }
        for path in answers.get("logs.paths").unwrap_or_default().lines() {
            self.table("[[target.log]]", "The live log. Its rotated files are found from it.");
            self.value("logs.paths", &anchored(path, is_remote));
        }
        if answers.is_on("txadmin.use") {
            self.table("[target.txadmin]", "For starts, stops, announcements, kicks and bans.");
            self.answer("txadmin.url");
            self.tunnel("txadmin.tunnel");
            self.answer("txadmin.user");
            self.answer("txadmin.password");
            self.path("logs.txadmin", is_remote);
        }
        if answers.is_on("rcon.use") {
            self.table("[target.rcon]", "RCON is clear text: keep it on a private network.");
            self.answer("rcon.address");
            self.answer("rcon.password");
        }
        if answers.is_on("game.use") {
            self.table("[target.game]", "For who is online, and whether a restart worked.");
            self.answer("game.address");
            self.tunnel("game.tunnel");
            self.answer("game.players_token");
        }
        if answers.is_on("mariadb.use") {
            self.database();
        }
    }

    fn database(&mut self) {
        self.table("[target.mariadb]", "Without a `write` account, every write is refused.");
        self.answer("mariadb.address");
        self.tunnel("mariadb.tunnel");
        if self.answers.is_on("mariadb.tls") {
            self.line("tls = true");
        }
        self.answer("mariadb.database");
        self.answer("mariadb.user");
        self.answer("mariadb.password");
        self.answer("mariadb.write_user");
        self.answer("mariadb.write_password");
    }

    fn channel(&mut self) {
        if self.answers.get("notify.kind").is_some_and(|kind| kind != "none") {
            self.table("[[notify]]", "`picket notify test` sends it a message.");
            self.answer("notify.kind");
            self.answer("notify.url");
            self.answer("notify.gateway");
            self.answer("notify.topic");
            self.answer("notify.token");
            self.answer("notify.hooks_token");
            self.answer("notify.bot_token");
            self.answer("notify.integration_key");
            self.answer("notify.mail_server");
            self.answer("notify.user");
            self.answer("notify.password");
            self.answer("notify.from");
            self.answer("notify.chat");
            self.answer("notify.to");
        }
    }

    fn model(&mut self) {
        if self.answers.get("model.provider").is_some_and(|provider| provider != "none") {
            self.table("[llm]", "docs/model.md has its budgets, and what it is sent.");
            self.answer("model.provider");
            self.answer("model.base_url");
            self.answer("model.name");
            self.answer("model.api_key");
        }
    }

    fn table(&mut self, header: &str, comment: &str) {
        self.line(&format!("\n# {comment}\n{header}"));
    }

    fn tunnel(&mut self, question: &str) {
        if self.answers.is_on(question) {
            self.line("tunnel = true  # so that address is as seen from the SSH host");
        }
    }

    fn answer(&mut self, question: &'static str) {
        if let Some(answer) = self.answers.get(question) {
            self.value(question, answer);
        }
    }

    fn path(&mut self, question: &'static str, is_remote: bool) {
        if let Some(path) = self.answers.get(question) {
            self.value(question, &anchored(path, is_remote));
        }
    }

    fn value(&mut self, question: &'static str, value: &str) {
        let place = find(question).expect("the key of a question").1.place;
        let (_, key) = place.split_once('.').expect("it is written under a key");
        self.draft
            .places
            .push(AnswerPlace { first_line: lines::count(&self.draft.text) as u32 + 1, question });
        self.line(&format!("{key} = {}", Value::from(literal(value))));
    }

    fn line(&mut self, line: &str) {
        self.draft.text.extend([line, "\n"]);
    }
}

/// A person means a relative path from where they are, but the config's start at its own folder.
fn anchored(path: &str, is_remote: bool) -> String {
    match std::path::absolute(path) {
        Ok(whole) if !is_remote && !path.starts_with("~/") => whole.to_string_lossy().into(),
        _ => path.to_owned(),
    }
}
