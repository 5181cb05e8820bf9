//! The config's watches, and its defaults for watches and tasks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::job::{Launch, Outside, Pattern, Retrying};
use picket_core::text::is_name;
use picket_core::time::{MINUTE, Millis};
use schemars::JsonSchema;
use serde::Deserialize;

use super::defined::{fill, placeholders};
use super::document::Document;
use super::spanned::Spanned;

const RUNNER_PLACEHOLDERS: [&str; 5] = ["task", "agent", "session", "label", "id"];

#[derive(Clone, Debug, PartialEq)]
pub struct Watches {
    pub throttle: Millis,
    pub patterns: Vec<Pattern>,
    pub configured: Vec<ConfiguredWatch>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfiguredWatch {
    pub id: String,
    pub launch: Launch,
    pub patterns: Vec<Pattern>,
    pub notify: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tasks {
    pub retrying: Retrying,
    pub max_running: usize,
    runners: Vec<Runner>,
}

/// Runs an outside task again.
#[derive(Clone, Debug, PartialEq)]
pub struct Runner {
    name: String,
    launch: Launch,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenWatches {
    /// Matches with one label within this time are told together: "5s" by default.
    throttle: Option<Spanned<String>>,
    /// Patterns for watches that have none of their own.
    patterns: Option<Spanned<Vec<Pattern>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenWatch {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub id: Spanned<String>,
    /// The program and its arguments, each word by itself. No shell reads them.
    argv: Spanned<Vec<String>>,
    /// The folder to run in: the config's, by default.
    #[serde(default)]
    cwd: PathBuf,
    /// Further environment variables.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Lines to be told of.
    patterns: Option<Spanned<Vec<Pattern>>>,
    /// Names of the channels to tell.
    #[serde(default)]
    notify: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenTasks {
    /// Attempts after the first: 2 by default.
    retries: Option<Spanned<u32>>,
    /// The wait before the first retry: "30s" by default.
    delay: Option<Spanned<String>>,
    /// How many times longer each later wait is: 2 by default.
    backoff: Option<Spanned<f64>>,
    /// How long an attempt may run: "1h" by default. "0s" is for ever.
    timeout: Option<Spanned<String>>,
    /// How long an attempt may print nothing. There is no limit by default.
    stall: Option<Spanned<String>>,
    /// How many tasks run at once: 16 by default.
    max_running: Option<std::num::NonZeroUsize>,
    /// A command that runs an outside task again.
    #[serde(default)]
    runner: Vec<WrittenRunner>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenRunner {
    /// Unique among runners.
    name: Spanned<String>,
    /// The program and its arguments, with `{task}`, `{agent}`, `{session}`, `{label}` or `{id}`.
    argv: Spanned<Vec<String>>,
    /// The folder to run in: the config's, by default.
    #[serde(default)]
    cwd: PathBuf,
    /// Further environment variables.
    #[serde(default)]
    env: BTreeMap<String, String>,
}

impl Tasks {
    pub fn runner(&self, name: Option<&str>) -> Option<&Runner> {
        self.runners.iter().find(|runner| name.is_none_or(|name| runner.name == name))
    }
}

impl Runner {
    /// Fails with the name of a placeholder that nothing was reported for.
    pub fn launch(&self, outside: &Outside, label: &str) -> Result<Launch, String> {
        let value = |name: &str| match name {
            "task" => outside.text.clone(),
            "agent" => outside.agent.clone(),
            "session" => outside.session.clone(),
            "label" => Some(label.to_owned()),
            _ => Some(outside.run.clone()),
        };
        let word = |template: &String| {
            if let Some(missing) =
                placeholders(template).into_iter().find(|name| value(name).is_none())
            {
                return Err(missing);
            }
            let word = fill(template, |name| value(name).unwrap_or_default());
            // With a space before it, no parser takes it for an option or a file of options.
            let could_be_option = word.starts_with(['-', '@', '+']) && template.starts_with('{');
            Ok(if could_be_option { format!(" {word}") } else { word })
        };
        Ok(Launch {
            argv: self.launch.argv.iter().map(word).collect::<Result<_, _>>()?,
            ..self.launch.clone()
        })
    }
}

impl WrittenWatches {
    pub fn check(
        self,
        written: Vec<WrittenWatch>,
        document: &Document,
    ) -> Result<Watches, Diagnostic> {
        document.check_unique("watches", written.iter().map(|watch| &watch.id))?;
        let configured = written.into_iter().map(|watch| {
            if !is_name(watch.id.get_ref()) || watch.id.get_ref().starts_with('.') {
                let hint = "use up to 64 letters, digits, `-`, `_` and `.`";
                return Err(document.error_at(&watch.id, "this cannot be a watch's id", hint));
            }
            Ok(ConfiguredWatch {
                launch: launch(watch.argv, watch.cwd, watch.env, document)?,
                patterns: patterns(watch.patterns, document)?,
                id: watch.id.into_inner(),
                notify: watch.notify,
            })
        });
        Ok(Watches {
            configured: configured.collect::<Result<_, _>>()?,
            throttle: self
                .throttle
                .map_or(Ok(5000), |text| document.duration_of_at_least(&text, "100ms"))?,
            patterns: patterns(self.patterns, document)?,
        })
    }
}

impl WrittenTasks {
    pub fn check(self, document: &Document) -> Result<Tasks, Diagnostic> {
        let length = |written: &Option<Spanned<String>>, default| {
            written.as_ref().map_or(Ok(default), |text| document.duration(text))
        };
        let retrying = Retrying {
            retries: self.retries.as_ref().map_or(2, |retries| *retries.get_ref()),
            delay: length(&self.delay, MINUTE / 2)?,
            backoff: self.backoff.as_ref().map_or(2.0, |backoff| *backoff.get_ref()),
            timeout: length(&self.timeout, 60 * MINUTE)?,
            stall: length(&self.stall, 0)?,
        };
        let place = self
            .backoff
            .map(|backoff| backoff.span())
            .into_iter()
            .chain(self.retries.map(|retries| retries.span()))
            .next();
        retrying
            .check()
            .map_err(|diagnostic| document.place(diagnostic, place.unwrap_or_default()))?;
        document.check_unique("runners", self.runner.iter().map(|runner| &runner.name))?;
        let runners = self.runner.into_iter().map(|WrittenRunner { name, argv, cwd, env }| {
            for (position, word) in argv.get_ref().iter().enumerate() {
                let is_wrong =
                    |name: &String| position == 0 || !RUNNER_PLACEHOLDERS.contains(&name.as_str());
                if let Some(name) = placeholders(word).into_iter().find(is_wrong) {
                    let message = format!("`{{{name}}}` cannot be filled in here");
                    return Err(document.error_at(
                        &argv,
                        message,
                        suggest(&name, RUNNER_PLACEHOLDERS),
                    ));
                }
            }
            Ok(Runner { name: name.into_inner(), launch: launch(argv, cwd, env, document)? })
        });
        Ok(Tasks {
            retrying,
            max_running: self.max_running.map_or(16, usize::from),
            runners: runners.collect::<Result<_, _>>()?,
        })
    }
}

/// Its folder is not checked here, as it may come later.
fn launch(
    argv: Spanned<Vec<String>>,
    cwd: PathBuf,
    env: BTreeMap<String, String>,
    document: &Document,
) -> Result<Launch, Diagnostic> {
    document.check_argv(&argv)?;
    Ok(Launch {
        argv: argv.into_inner(),
        cwd: document.resolve(&cwd).to_string_lossy().into(),
        env,
        shell: false,
    })
}

fn patterns(
    written: Option<Spanned<Vec<Pattern>>>,
    document: &Document,
) -> Result<Vec<Pattern>, Diagnostic> {
    let Some(written) = written else { return Ok(Vec::new()) };
    Pattern::check_all(written.get_ref())
        .map_err(|diagnostic| document.place(diagnostic, written.span()))?;
    Ok(written.into_inner())
}
