//! Everything that setup asks, in order.

use super::form::Kind::{Choice, Lines, Secret, Switch, Text};
use super::form::{Condition, Section, YES, ask};

const TARGET: Condition = ("target.place", &["local", "ssh"]);
const SSH: Condition = ("target.place", &["ssh"]);
const KEY: Condition = ("ssh.login", &["key"]);
const TXADMIN: Condition = ("txadmin.use", &[YES]);
const RCON: Condition = ("rcon.use", &[YES]);
const GAME: Condition = ("game.use", &[YES]);
const MARIADB: Condition = ("mariadb.use", &[YES]);
const WRITES: Condition = ("mariadb.writes", &[YES]);
const NOTIFY: Condition = (
    "notify.kind",
    &["discord", "slack", "wecom", "openclaw", "webhook", "ntfy", "telegram", "email", "pagerduty"],
);
const TELEGRAM: Condition = ("notify.kind", &["telegram"]);
const EMAIL: Condition = ("notify.kind", &["email"]);
const MODEL: Condition = ("model.provider", &["anthropic", "openai-compatible"]);
const OWN_MODEL: Condition = ("model.provider", &["openai-compatible"]);

const PLACES: &[(&str, &str)] = &[
    ("local", "A server on this machine"),
    ("ssh", "A server reached by SSH"),
    ("none", "Only dev processes and tasks"),
];
const LOGINS: &[(&str, &str)] =
    &[("key", "A key file"), ("agent", "The SSH agent"), ("password", "A password")];
const CHANNELS: &[(&str, &str)] = &[
    ("none", "Nowhere"),
    ("discord", "Discord"),
    ("slack", "Slack"),
    ("wecom", "WeCom"),
    ("openclaw", "OpenClaw"),
    ("webhook", "Another webhook"),
    ("ntfy", "ntfy"),
    ("telegram", "Telegram"),
    ("email", "E-mail"),
    ("pagerduty", "PagerDuty"),
];
const PROVIDERS: &[(&str, &str)] =
    &[("none", "None"), ("anthropic", "Anthropic"), ("openai-compatible", "OpenAI-compatible")];

const TUNNEL: &str = "Go through SSH";
const TUNNEL_HELP: &str = "The address is then as the server sees it.";

pub static SECTIONS: &[Section] = &[
    Section {
        id: "target",
        title: "Target",
        about: "You can add more targets later.",
        when: &[],
        tested_when: None,
        questions: &[
            ask("target.place", Choice(PLACES), "What should Picket watch?").at(""),
            ask("target.name", Text, "Name")
                .help("Commands and notices call it this.")
                .default("server")
                .when(&[TARGET]),
        ],
    },
    Section {
        id: "ssh",
        title: "SSH",
        about: "No login is sent until you have confirmed the server's host key.",
        when: &[SSH],
        tested_when: Some(&[]),
        questions: &[
            ask("ssh.address", Text, "Host").help("Add :PORT if it is not 22."),
            ask("ssh.user", Text, "User"),
            ask("ssh.login", Choice(LOGINS), "Log in with").at(""),
            ask("ssh.key", Text, "Private key")
                .help("A file on the machine that runs Picket.")
                .default("~/.ssh/id_ed25519")
                .when(&[KEY]),
            ask("ssh.passphrase", Secret, "Passphrase").optional().when(&[KEY]),
            ask("ssh.password", Secret, "Password").when(&[("ssh.login", &["password"])]),
        ],
    },
    Section {
        id: "txadmin",
        title: "txAdmin",
        about: "Starts and stops a FiveM server and its resources. Give Picket its own account.",
        when: &[TARGET],
        tested_when: Some(&[TXADMIN]),
        questions: &[
            ask("txadmin.use", Switch, "Use txAdmin").at(""),
            ask("txadmin.tunnel", Switch, TUNNEL)
                .help(TUNNEL_HELP)
                .default(YES)
                .when(&[TXADMIN, SSH]),
            ask("txadmin.url", Text, "Address").default("http://127.0.0.1:40120").when(&[TXADMIN]),
            ask("txadmin.user", Text, "User").when(&[TXADMIN]),
            ask("txadmin.password", Secret, "Password").when(&[TXADMIN]),
        ],
    },
    Section {
        id: "logs",
        title: "Logs",
        about: "Rules read these as they grow. Give each path as the server sees it.",
        when: &[TARGET],
        tested_when: Some(&[]),
        questions: &[
            ask("logs.txadmin", Text, "txAdmin's logs folder").at("txadmin.logs_dir")
                .help("Such as /home/fivem/txData/default/logs, for fxserver.log and server.log.")
                .optional()
                .when(&[TXADMIN]),
            ask("logs.paths", Lines, "Log files").at("log.path").help("One path a line. For dated names, write one like logs/app-*.log.").optional(),
        ],
    },
    Section {
        id: "root",
        title: "Server folder",
        about: "Rules look in it for the cause of a failure, and for what changed. They only \
                read, and secrets are masked first.",
        when: &[TARGET],
        tested_when: Some(&[]),
        questions: &[ask("root.path", Text, "Folder").at("target.root")
            .help("For FiveM, the one with server.cfg and resources in it. Picket looks near the logs.")
            .optional()],
    },
    Section {
        id: "rcon",
        title: "RCON",
        about: "Sends FiveM console commands. It is clear text and never goes through SSH, so \
                use it on this machine or a private network.",
        when: &[TARGET],
        tested_when: Some(&[RCON]),
        questions: &[
            ask("rcon.use", Switch, "Use RCON").at(""),
            ask("rcon.address", Text, "Address").default("127.0.0.1:30120").when(&[RCON]),
            ask("rcon.password", Secret, "Password")
                .help("The rcon_password in server.cfg.")
                .when(&[RCON]),
        ],
    },
    Section {
        id: "game",
        title: "Game port",
        about: "Shows who is online, and whether a restart worked. If you leave it out, Picket \
                tries RCON's address.",
        when: &[TARGET],
        tested_when: Some(&[GAME]),
        questions: &[
            ask("game.use", Switch, "Use the game port").at(""),
            ask("game.tunnel", Switch, TUNNEL).help(TUNNEL_HELP).default(YES).when(&[GAME, SSH]),
            ask("game.address", Text, "Address").default("127.0.0.1:30120").when(&[GAME]),
            ask("game.players_token", Secret, "Players token")
                .help(
                    "The sv_playersToken in server.cfg. Without it, current builds name no player.",
                )
                .optional()
                .when(&[GAME]),
        ],
    },
    Section {
        id: "mariadb",
        title: "MariaDB",
        about: "Samples the database's health, and runs your queries.",
        when: &[TARGET],
        tested_when: Some(&[MARIADB]),
        questions: &[
            ask("mariadb.use", Switch, "Use MariaDB").at(""),
            ask("mariadb.tunnel", Switch, TUNNEL)
                .help(TUNNEL_HELP)
                .default(YES)
                .when(&[MARIADB, SSH]),
            ask("mariadb.address", Text, "Address").default("127.0.0.1:3306").when(&[MARIADB]),
            ask("mariadb.database", Text, "Database").optional().when(&[MARIADB]),
            ask("mariadb.user", Text, "Read account").at("mariadb.read.user")
                .help("Grant it only SELECT and PROCESS.")
                .when(&[MARIADB]),
            ask("mariadb.password", Secret, "Password").at("mariadb.read.password").when(&[MARIADB]),
            ask("mariadb.tls", Switch, "Require TLS").when(&[MARIADB]),
            ask("mariadb.writes", Switch, "Allow writes that you approve").at("").when(&[MARIADB]),
            ask("mariadb.write_user", Text, "Write account").at("mariadb.write.user").when(&[WRITES]),
            ask("mariadb.write_password", Secret, "Write account's password").at("mariadb.write.password").when(&[WRITES]),
        ],
    },
    Section {
        id: "notify",
        title: "Notifications",
        about: "Tells you of incidents, and of actions that wait for you. The test only \
                connects, and sends no message.",
        when: &[],
        tested_when: Some(&[NOTIFY]),
        questions: &[
            ask("notify.kind", Choice(CHANNELS), "Send notices to"),
            ask("notify.url", Secret, "Webhook address")
                .help("It holds the webhook's key, so it is hidden.")
                .when(&[("notify.kind", &["discord", "slack", "wecom", "webhook"])]),
            ask("notify.topic", Secret, "Topic's address").at("notify.url")
                .help("As in https://ntfy.sh/TOPIC. Whoever guesses the topic can read it, so make it long.")
                .when(&[("notify.kind", &["ntfy"])]),
            ask("notify.token", Secret, "Bearer token")
                .optional()
                .when(&[("notify.kind", &["webhook", "ntfy"])]),
            ask("notify.gateway", Text, "Gateway address").at("notify.url")
                .default("http://127.0.0.1:18789")
                .when(&[("notify.kind", &["openclaw"])]),
            ask("notify.hooks_token", Secret, "Token").at("notify.token")
                .help("The gateway's hooks.token.")
                .when(&[("notify.kind", &["openclaw"])]),
            ask("notify.bot_token", Secret, "Bot's token").at("notify.token")
                .help("@BotFather gives it when you make the bot.")
                .when(&[TELEGRAM]),
            ask("notify.chat", Text, "Chat's id").at("notify.to")
                .help("A number, which for a group starts with a minus, or a public channel's @name.")
                .when(&[TELEGRAM]),
            ask("notify.mail_server", Text, "Mail server").at("notify.address")
                .help("As in smtp.example.com. Add :PORT unless the port is 587.")
                .when(&[EMAIL]),
            ask("notify.user", Text, "User").optional().when(&[EMAIL]),
            ask("notify.password", Secret, "Password")
                .help("Many providers want an app password.")
                .optional()
                .when(&[EMAIL]),
            ask("notify.from", Text, "From address")
                .help("Not needed if the user is that address.")
                .optional()
                .when(&[EMAIL]),
            ask("notify.to", Text, "To address").when(&[EMAIL]),
            ask("notify.integration_key", Secret, "Integration key").at("notify.token")
                .help("Of an Events API v2 integration. Only critical incidents are sent.")
                .when(&[("notify.kind", &["pagerduty"])]),
        ],
    },
    Section {
        id: "model",
        title: "Model",
        about: "Answers your questions, and looks at failures that no rule explains. It is sent \
                redacted log lines. Rules work without it. The test sends it nothing.",
        when: &[],
        tested_when: Some(&[MODEL]),
        questions: &[
            ask("model.provider", Choice(PROVIDERS), "Provider"),
            ask("model.base_url", Text, "Address")
                .default("http://127.0.0.1:8080/v1")
                .when(&[OWN_MODEL]),
            ask("model.name", Text, "Model name").at("model.model").default("local").when(&[OWN_MODEL]),
            ask("model.api_key", Secret, "API key")
                .help("If it is empty, Anthropic gets the variable ANTHROPIC_API_KEY.")
                .optional()
                .when(&[MODEL]),
        ],
    },
    Section {
        id: "safety",
        title: "Safety",
        about: "Picket mends what is safe to mend by itself, and asks before anything else.",
        when: &[TARGET],
        tested_when: None,
        questions: &[ask("safety.dry_run", Switch, "Start with a dry run")
            .help("Picket records what it would do, and changes nothing on the server.")
            .default(YES)],
    },
];
