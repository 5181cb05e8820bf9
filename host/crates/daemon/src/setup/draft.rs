//! The text of a first config, written to be read and edited.

use std::net::SocketAddr;

use picket_config::literal;
use picket_core::lines;
use toml_edit::Value;

use super::Answers;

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
        self.answer("name", "target.name");
        self.path("root", "root.path", is_remote);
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
            self.answer("address", "ssh.address");
            self.answer("user", "ssh.user");
            self.path("key", "ssh.key", false);
            self.answer("passphrase", "ssh.passphrase");
            self.answer("password", "ssh.password");
        }
        for path in answers.get("logs.paths").unwrap_or_default().lines() {
            self.table("[[target.log]]", "The live log. Its rotated files are found from it.");
            self.value("path", "logs.paths", &anchored(path, is_remote));
        }
        if answers.is_on("txadmin.use") {
            self.table("[target.txadmin]", "For starts, stops, announcements, kicks and bans.");
            self.answer("url", "txadmin.url");
            self.tunnel("txadmin.tunnel");
            self.answer("user", "txadmin.user");
            self.answer("password", "txadmin.password");
            self.path("logs_dir", "logs.txadmin", is_remote);
        }
        if answers.is_on("rcon.use") {
            self.table("[target.rcon]", "RCON is clear text: keep it on a private network.");
            self.answer("address", "rcon.address");
            self.answer("password", "rcon.password");
        }
        if answers.is_on("game.use") {
            self.table("[target.game]", "For who is online, and whether a restart worked.");
            self.answer("address", "game.address");
            self.tunnel("game.tunnel");
            self.answer("players_token", "game.players_token");
        }
        if answers.is_on("mariadb.use") {
            self.database();
        }
    }

    fn database(&mut self) {
        self.table("[target.mariadb]", "Without a `write` account, every write is refused.");
        self.answer("address", "mariadb.address");
        self.tunnel("mariadb.tunnel");
        if self.answers.is_on("mariadb.tls") {
            self.line("tls = true");
        }
        self.answer("database", "mariadb.database");
        self.answer("read.user", "mariadb.user");
        self.answer("read.password", "mariadb.password");
        self.answer("write.user", "mariadb.write_user");
        self.answer("write.password", "mariadb.write_password");
    }

    fn channel(&mut self) {
        if self.answers.get("notify.kind").is_some_and(|kind| kind != "none") {
            self.table("[[notify]]", "`picket notify test` sends it a message.");
            self.answer("kind", "notify.kind");
            self.answer("url", "notify.url");
            self.answer("url", "notify.gateway");
            self.answer("url", "notify.topic");
            self.answer("token", "notify.token");
            self.answer("token", "notify.hooks_token");
            self.answer("token", "notify.bot_token");
            self.answer("token", "notify.integration_key");
            self.answer("address", "notify.mail_server");
            self.answer("user", "notify.user");
            self.answer("password", "notify.password");
            self.answer("from", "notify.from");
            self.answer("to", "notify.chat");
            self.answer("to", "notify.to");
        }
    }

    fn model(&mut self) {
        if self.answers.get("model.provider").is_some_and(|provider| provider != "none") {
            self.table("[llm]", "docs/model.md has its budgets, and what it is sent.");
            self.answer("provider", "model.provider");
            self.answer("base_url", "model.base_url");
            self.answer("model", "model.name");
            self.answer("api_key", "model.api_key");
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

    fn answer(&mut self, key: &str, question: &'static str) {
        if let Some(answer) = self.answers.get(question) {
            self.value(key, question, answer);
        }
    }

    fn path(&mut self, key: &str, question: &'static str, is_remote: bool) {
        if let Some(path) = self.answers.get(question) {
            self.value(key, question, &anchored(path, is_remote));
        }
    }

    fn value(&mut self, key: &str, question: &'static str, value: &str) {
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
