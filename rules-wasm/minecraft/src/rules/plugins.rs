//! Plugins that do not load: Bukkit and its forks, BungeeCord, Velocity and PocketMine.

use picket_rule_sdk::Finding;

use super::{
    INVALID_CONFIG, JAVA_EXCEPTION, JAVA_VERSION, PLUGIN_DUPLICATE, PLUGIN_INCOMPATIBLE,
    PLUGIN_LOAD_FAILED, PLUGIN_MISSING_DEPENDENCY, exceptions,
};
use crate::entry::Entry;
use crate::format::{Format, Templates};
use crate::java::{Cause, Kind, Trace};
use crate::line::Level;
use crate::phase::{self, Stage};
use crate::progress;
use crate::template::{self, Gaps};
use crate::text::{file_name, list, shorten};
use crate::wording::{Impact, SERVER, Wording};

const NOT_LOADED: Templates = &[
    "Could not load '{jar}' in folder '{}': {reason}",
    "Could not load '{jar}' in {}",
    "Could not load plugin '{jar}' in folder {}",
    "Could not load plugin '{plugin}'{reason}",
    "Could not load plugin from file {jar}",
    "Error initializing plugin '{jar}' in folder {}",
    "Error loading plugin {plugin}",
    "Error enabling plugin {plugin}",
    "Unable to load plugin {jar}",
    "Can't create plugin {plugin}",
    "Can't create module for plugin {plugin}",
];
/// Before 1.21, Paper reads the jars before anything else shows that it is starting.
const NOT_READ: Templates = &[
    "Error loading plugin: {reason}",
    "Error preparing plugin context: {reason}",
    "Failed to run bootstrapper for {jar}. This plugin will not be loaded.",
    "Encountered exception remapping plugins",
    "Failed to remap plugin jar '{jar}'",
];
const NOT_ENABLED: Templates = &[
    "Error occurred while enabling {plugin} (Is it up to date?){}",
    "Error occurred (in the plugin loader) while enabling {plugin} (Is it up to date?){}",
    "Exception encountered when loading plugin: {plugin}",
    "{} initializing {plugin} (Is it up to date?)",
    "{} loading {plugin} (Is it up to date?)",
];
const LACKS: Templates = &[
    "Unknown/missing dependency plugins: [{dependency}]. Please download and install these plugins to run '{plugin}'{}",
    "Unknown dependency {dependency}. Please download {}",
    "Unknown dependency: {dependency}",
];

/// What a server gives as its reason, in the message or in an exception.
const REFUSALS: [(Templates, Wording); 12] = [
    (
        &["Unsupported API version {version}"],
        Wording {
            rule: PLUGIN_INCOMPATIBLE,
            impact: Impact::Lasting,
            summary: "needs Minecraft {version} or later",
            cause: "It was built for a newer server than this one.",
            advice: "Install a build of it for this version of Minecraft, or update the server to {version}.",
        },
    ),
    (
        &["Plugin API version {version} is lower than the minimum allowed version{}"],
        Wording {
            rule: PLUGIN_INCOMPATIBLE,
            impact: Impact::Lasting,
            summary: "is older than this server allows",
            cause: "It was built for Minecraft {version}, which is below settings.minimum-api in bukkit.yml.",
            advice: "Update it, or lower minimum-api.",
        },
    ),
    (
        &[
            "Incompatible API version (plugin requires one of: {version})",
            "Incompatible API version{}",
        ],
        Wording {
            rule: PLUGIN_INCOMPATIBLE,
            impact: Impact::Lasting,
            summary: "is for another version of PocketMine",
            cause: "The API versions in its plugin.yml do not include this server's.",
            advice: "Install a build of it for this PocketMine. Editing its plugin.yml only moves the failure to later.",
        },
    ),
    (
        &["Incompatible {what} (plugin requires {version})"],
        Wording {
            rule: PLUGIN_INCOMPATIBLE,
            impact: Impact::Lasting,
            summary: "is for another {what}",
            cause: "It accepts only {version}.",
            advice: "Install a build of it for this server, or remove it.",
        },
    ),
    (
        &[
            "{}is not marked as supporting Folia{}",
            "{}not marked as supporting regionised multithreading{}",
        ],
        Wording {
            rule: PLUGIN_INCOMPATIBLE,
            impact: Impact::Lasting,
            summary: "does not support Folia",
            cause: "Folia loads only plugins that were written for its threads.",
            advice: "Install a build of it for Folia, or run Paper.",
        },
    ),
    (
        &["The plugin file {} appears to be a {}"],
        Wording {
            rule: PLUGIN_INCOMPATIBLE,
            impact: Impact::Lasting,
            summary: "is not for Velocity",
            cause: "It is a Bukkit or BungeeCord plugin.",
            advice: "Install its build for Velocity, or move it to the servers behind the proxy.",
        },
    ),
    (
        &[
            "Jar does not contain plugin.yml",
            "{}does not contain a paper-plugin.yml or plugin.yml{}",
            "Plugin must have a plugin.yml or bungee.yml",
            "Did not find a valid velocity-plugin.json{}",
        ],
        Wording {
            rule: PLUGIN_LOAD_FAILED,
            impact: Impact::Lasting,
            summary: "is not a plugin for this server",
            cause: "It has no plugin.yml, or other description that this server reads. It may be a mod, a library, or the build for a proxy or another server.",
            advice: "Download the build for this kind of server, or take the file out of the plugins folder.",
        },
    ),
    (
        &[
            "Cannot find main class {}",
            "Main class not found{}",
            "Main class is not an instance of {}",
            "main class {} does not extend {}",
        ],
        Wording {
            rule: PLUGIN_LOAD_FAILED,
            impact: Impact::Lasting,
            summary: "did not load",
            cause: "The main class that its plugin.yml names is absent or is not for this kind of server.",
            advice: "Download the build for this kind of server. If you wrote it, correct `main` in plugin.yml.",
        },
    ),
    (
        &["Circular dependency detected{}", "circular dependency detected{}"],
        Wording {
            rule: PLUGIN_LOAD_FAILED,
            impact: Impact::Lasting,
            summary: "did not load",
            cause: "It and another plugin each wait for the other to load first.",
            advice: "Update the plugins that depend on each other, or remove one.",
        },
    ),
    (
        &["Required PHP extension '{extension}' is not loaded"],
        Wording {
            rule: PLUGIN_MISSING_DEPENDENCY,
            impact: Impact::Lasting,
            summary: "needs the PHP extension {extension}",
            cause: "The PHP that runs the server does not have it.",
            advice: "Use a build of PHP with {extension}, turn it on in php.ini, or remove the plugin.",
        },
    ),
    (
        &["Plugin disabled itself when attempting to enable it"],
        Wording {
            rule: PLUGIN_LOAD_FAILED,
            impact: Impact::Lasting,
            summary: "has turned itself off",
            cause: "Plugins do that when their settings are wrong, or a library is missing.",
            advice: "Its own lines just before this one say what it needs.",
        },
    ),
    (
        &["plugin exists", "Plugin already initialized!"],
        Wording {
            rule: PLUGIN_DUPLICATE,
            impact: Impact::Lasting,
            summary: "is installed twice",
            cause: "Another file in the plugins folder has the same plugin.",
            advice: "Delete the older copy.",
        },
    ),
];

pub fn formats() -> Vec<Format> {
    let lacks = &[
        "Can't load plugin {plugin} due to missing dependency {dependency}",
        "{dependency} (required by {plugin}) is unavailable",
    ];
    let of_pocketmine = &[
        "Could not load plugin '{plugin}': {reason}",
        "Could not enable plugin '{plugin}': {reason}",
    ];
    let turned_off = &[
        "{}Disabled due to no {dependency} dependency found{}",
        "Disabled due to {dependency} not being found{}",
    ];
    vec![
        Format::new(of_pocketmine, refused_by_pocketmine),
        Format::new(NOT_LOADED, not_loaded),
        Format::new(NOT_READ, not_read),
        Format::new(&["Circular plugin loading detected{}"], circle).reading_on(),
        Format::new(NOT_ENABLED, not_enabled),
        Format::new(lacks, |entry, gaps| {
            vec![Plugin::of(entry, gaps).lacks(gaps.text("dependency"))]
        }),
        Format::new(turned_off, |entry, gaps| {
            vec![Plugin::of(entry, gaps).lacks(gaps.text("dependency"))]
        }),
        Format::new(
            &["Ambiguous plugin name {plugin} for files {one} and {other}' in {}"],
            duplicate,
        ),
        Format::new(&["Fatal error trying to convert {plugin}:{}"], not_converted),
        Format::new(
            &[
                "{} is not compatible with Minecraft {}",
                "You are running an unsupported server version!",
            ],
            unsupported_server,
        ),
        Format::new(&["Cannot load {file}", "The file {file} is broken{}"], unreadable_config),
        Format::new(
            &["THE SERVER IS GOING TO SHUT DOWN AS DEFINED IN THE CONFIGURATION!"],
            authme_stops_server,
        ),
    ]
}

struct Plugin<'a> {
    name: Option<&'a str>,
    jar: Option<&'a str>,
}

/// Servers write a plugin as `NAME vVERSION`.
pub fn without_version(plugin: &str) -> &str {
    let is_version = |(at, _): &(usize, &str)| plugin[at + 2..].starts_with(char::is_numeric);
    let numbered = plugin.match_indices(" v").find(is_version).map(|(at, _)| at);
    &plugin[..numbered.or_else(|| plugin.rfind(" v")).unwrap_or(plugin.len())]
}

/// The subject by which a plugin's failure explains those of the plugins that need it. A jar is
/// usually named `plugin-bukkit-1.0.jar`.
pub fn subject(name_or_jar: &str) -> String {
    let words = name_or_jar.trim_end_matches(".jar").split(['-', '_', ' ']);
    let is_name = |word: &&str| {
        !word.trim_start_matches('v').starts_with(char::is_numeric)
            && !["bukkit", "paper", "spigot"].contains(&word.to_lowercase().as_str())
    };
    let name: Vec<&str> = words.take_while(is_name).collect();
    format!("plugin:{}", if name.is_empty() { name_or_jar.to_owned() } else { name.join("-") })
}

impl<'a> Plugin<'a> {
    fn of(entry: &'a Entry, gaps: &Gaps<'a>) -> Self {
        let jar = gaps.get("jar").map(file_name);
        let name = gaps.get("plugin").map(file_name).map(without_version);
        Self { name: name.or(entry.line.tag().filter(|_| jar.is_none())), jar }
    }

    fn title(&self) -> &'a str {
        self.name.or(self.jar).unwrap_or("(unnamed)")
    }

    fn label(&self, finding: Finding) -> Finding {
        let finding = finding.optional_field("plugin", self.name).optional_field("jar", self.jar);
        finding.key(self.title()).about(subject(self.title()))
    }

    fn failed(&self, rule: &str, how: &str) -> Finding {
        self.label(Impact::Lasting.finding(rule, format!("The plugin {} {how}", self.title())))
    }

    fn lacks(&self, dependencies: &str) -> Finding {
        let names: Vec<&str> = dependencies.split(", ").collect();
        let wanted = list(&names);
        let finding = self
            .failed(PLUGIN_MISSING_DEPENDENCY, &format!("needs {wanted}"))
            .cause(format!(
                "It stays off, since {wanted} {} not installed or did not load.",
                if names.len() == 1 { "is" } else { "are" }
            ))
            .advice(format!(
                "Put {wanted} in the plugins folder and restart, or remove {}.",
                self.title()
            ))
            .field("dependency", dependencies);
        names.iter().take(4).fold(finding, |finding, name| finding.caused_by(subject(name)))
    }
}

/// PocketMine may go on to stop, and that message should name the plugin.
fn refused_by_pocketmine(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    not_loaded(entry, gaps).into_iter().map(|finding| finding.caused_by(SERVER)).collect()
}

fn not_read(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    // A plugin manager can load a jar into a running server.
    let is_launching = matches!(entry.line.thread.as_deref(), Some("ServerMain" | "main"));
    let begins_start = match phase::stage(entry.context) {
        Some(Stage::Starting) => progress::repeats_opening(entry),
        Some(Stage::Running) => is_launching,
        _ => true,
    };
    if begins_start {
        phase::note_start(entry);
    }
    not_loaded(entry, gaps)
}

fn not_loaded(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let lines = entry.lines();
    let trace = Trace::new(&lines);
    let mut reasons: Vec<&str> = gaps.get("reason").into_iter().collect();
    reasons.extend(trace.chain.iter().map(|thrown| thrown.message));
    let mut plugin = Plugin::of(entry, gaps);
    if gaps.get("plugin").or(gaps.get("jar")).is_none() {
        let named = template::find(&["Could not load plugin '{plugin}'{}"], &reasons);
        plugin.name = named.map(|gaps| without_version(gaps.text("plugin")));
        plugin.jar = reasons.iter().find_map(|reason| jar_in(reason));
    }

    if let Some(lacking) = template::find(LACKS, &reasons) {
        plugin.name = lacking.get("plugin").or(plugin.name);
        return vec![plugin.lacks(lacking.text("dependency"))];
    }
    if let Some(unknown) = trace.thrown(&["UnknownDependencyException"]) {
        return vec![plugin.lacks(unknown.message)];
    }
    let cause = Cause::of(&trace, plugin.title()).filter(|cause| cause.kind != Kind::Bug);
    for (templates, wording) in REFUSALS {
        let Some(gaps) = template::find(templates, &reasons) else { continue };
        let finding = wording.fill(&gaps);
        let summary = format!("The plugin {} {}", plugin.title(), finding.summary);
        return vec![plugin.label(Finding { summary, ..finding })];
    }
    let description = trace.thrown(&["InvalidDescriptionException"]);
    let cause = match (cause, description) {
        (Some(cause), _) if description.is_none() || cause.kind != Kind::BadConfig => Some(cause),
        (_, Some(description)) => Some(bad_description(&trace, description.message)),
        _ => Cause::of(&trace, plugin.title()),
    };
    let Some(cause) = cause else {
        let reason = gaps.text("reason").trim();
        let why = if reason.is_empty() {
            "The log gives no reason.".to_owned()
        } else {
            format!("The server refused it: {}", shorten(reason, 300))
        };
        let finding = plugin.failed(PLUGIN_LOAD_FAILED, "did not load").cause(why);
        return vec![finding.advice(
            "Install a build of it for this server, with all that its page lists as required.",
        )];
    };
    let rule = match cause.kind {
        Kind::JavaVersion => JAVA_VERSION,
        Kind::MissingLibrary => PLUGIN_MISSING_DEPENDENCY,
        Kind::WrongVersion => PLUGIN_INCOMPATIBLE,
        _ => PLUGIN_LOAD_FAILED,
    };
    vec![cause.explain(plugin.failed(rule, "did not load"))]
}

fn jar_in(text: &str) -> Option<&str> {
    let path = &text[..text.find(".jar")? + ".jar".len()];
    path.rsplit(['\'', '/', '\\']).next()
}

fn bad_description(trace: &Trace, message: &str) -> Cause {
    if trace.thrown(&["FileNotFoundException", "NoSuchFileException"]).is_some() {
        return Cause::new(
            Kind::DamagedJar,
            "The server cannot open the file, most often because of unusual characters in its name.",
            "Rename it with plain letters and digits.",
        );
    }
    Cause::new(
        Kind::DamagedJar,
        format!(
            "The plugin.yml inside it is wrong: {}.",
            shorten(message.trim_end_matches('.'), 200)
        ),
        "Download it again, or tell its author. If you wrote it, plugin.yml needs name, version and main.",
    )
}

fn not_enabled(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let plugin = Plugin::of(entry, gaps);
    let lines = entry.lines();
    let trace = Trace::new(&lines);
    let how = "could not be enabled";
    vec![match Cause::of(&trace, plugin.title()) {
        Some(cause) => {
            let finding = plugin.failed(exceptions::rule_of(&cause), how);
            exceptions::explain(finding, &cause, &trace)
        }
        None => plugin
            .failed(JAVA_EXCEPTION, how)
            .cause("It threw an exception while starting, so the server has turned it off.")
            .advice(format!(
                "Install the build of {} for this version of Minecraft.",
                plugin.title()
            )),
    }]
}

fn duplicate(_: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let unquoted = |name| gaps.text(name).trim_matches(['`', '\'']);
    let plugin = unquoted("plugin");
    let jars = [file_name(unquoted("one")), file_name(unquoted("other"))];
    let finding = Impact::Lasting
        .finding(PLUGIN_DUPLICATE, format!("The plugin {plugin} is installed twice"))
        .cause(format!("It is in both {}, and the server may pick either.", list(&jars)))
        .advice("Delete the older file from the plugins folder.");
    vec![finding.field("plugin", plugin).field("jar", jars.join(", "))]
}

/// Paper loads them in some order, unless a crash follows.
fn circle(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    let own: Vec<_> = entry
        .later()
        .take_while(|line| line.tag().is_some() && line.tag() == entry.line.tag())
        .collect();
    let order = own.iter().map(|line| line.message()).find(|message| message.contains(" -> "));
    let order = order.unwrap_or_default().trim_start_matches("1) ");
    let finding = Impact::Warning
        .finding(PLUGIN_LOAD_FAILED, "Some plugins wait for each other to load")
        .cause(format!("Their plugin.yml files ask for an order that is a circle: {order}."))
        .advice("Update them, and tell the author of the first.");
    vec![finding.covers(0, own.len() as u32)]
}

/// The server loads the class as it is, which often works.
fn not_converted(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let plugin = without_version(gaps.text("plugin"));
    let lines = entry.lines();
    let Some(cause) = Cause::of(&Trace::new(&lines), plugin) else { return Vec::new() };
    let summary = format!("The server could not adapt the plugin {plugin}");
    let finding = Impact::Warning.finding(PLUGIN_INCOMPATIBLE, summary).field("plugin", plugin);
    vec![cause.explain(finding).caused_by(subject(plugin))]
}

fn unsupported_server(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    let Some(plugin) = entry.line.tag() else { return Vec::new() };
    let is_off = entry.line.message().to_lowercase().contains("disabl");
    let impact = if is_off { Impact::Lasting } else { Impact::Warning };
    let finding = impact
        .finding(
            PLUGIN_INCOMPATIBLE,
            format!("The plugin {plugin} does not support this version of Minecraft"),
        )
        .cause(if is_off { "It has turned itself off." } else { "Parts of it may not work." })
        .advice(format!("Install the build of {plugin} for this version."));
    vec![finding.field("plugin", plugin)]
}

fn unreadable_config(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let file = gaps.text("file");
    let plugin = template::read("{}plugins/{plugin}/{}", file)
        .or_else(|| template::read("{}plugins\\{plugin}\\{}", file))
        .and_then(|gaps| gaps.get("plugin"));
    let lines = entry.lines();
    let cause = Cause::of(&Trace::new(&lines), plugin.unwrap_or("the server"));
    let Some(cause) = cause.filter(|cause| cause.kind == Kind::BadConfig) else {
        return Vec::new();
    };
    let finding = Impact::Error.finding(INVALID_CONFIG, format!("{file} cannot be read"));
    vec![cause.explain(finding).field("config", file).optional_field("plugin", plugin)]
}

fn authme_stops_server(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    let own: Vec<_> = entry.earlier().take_while(|line| line.tag() == entry.line.tag()).collect();
    let complaints: Vec<_> =
        own.iter().take_while(|line| line.is_at_least(Level::Warning)).collect();
    let reason =
        complaints.last().map(|line| format!(" It said: {}", shorten(line.message(), 300)));
    let finding = Impact::Down
        .finding(PLUGIN_LOAD_FAILED, "The plugin AuthMe could not start, and has stopped the server")
        .cause(format!("It does that so that nobody can join without a password.{}", reason.unwrap_or_default()))
        .advice("Check the DataSource settings in plugins/AuthMe/config.yml, and that AuthMe is the build for this version of Minecraft.");
    vec![finding.field("plugin", "AuthMe").covers(complaints.len() as u32, 0)]
}
