//! Checks what a client sent about a watch or a task.

use std::collections::BTreeMap;

use picket_api::Role;
use picket_api::wire::{TaskReport, TaskRequest, WatchRequest};
use picket_config::Config;
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::job::{
    AttemptOutcome, JobOwnership, Launch, Outside, Pattern, Retrying, Task, Watch,
};
use picket_core::notice::Owner;
use picket_core::redact::Level;
use picket_core::text::{clipped, is_name, printable};
use picket_core::time;
use picket_platform::clock;

use super::caller::Caller;
use crate::service::{JobError, Report};

const LABEL_BYTES: usize = 120;
const KEY_BYTES: usize = 256;
const TEXT_BYTES: usize = 64 << 10;
const OUTCOMES: [(&str, AttemptOutcome); 4] = [
    ("ok", AttemptOutcome::Ok),
    ("error", AttemptOutcome::Error),
    ("timeout", AttemptOutcome::Timeout),
    ("killed", AttemptOutcome::Killed),
];

pub fn new_watch(
    request: WatchRequest,
    caller: &Caller,
    config: &Config,
) -> Result<Watch, JobError> {
    let WatchRequest { id, argv, command, cwd, env, patterns, session_key, notify } = request;
    if !is_name(&id) || id.starts_with('.') {
        return Err(Diagnostic::new(
            "this cannot be a watch's id",
            "use up to 64 letters, digits, `-`, `_` and `.`",
        )
        .into());
    }
    let pattern = |given: picket_api::wire::WatchPattern| Pattern {
        regex: given.regex,
        label: given.label,
        context_lines: given.context_lines,
    };
    let patterns: Vec<Pattern> = patterns.into_iter().map(pattern).collect();
    Pattern::check_all(&patterns)?;
    let launch = Launch::new(argv, command.as_deref(), &cwd, variables(env, caller.role())?)?;
    Ok(Watch::new(
        id,
        ownership(caller, session_key, notify, config)?,
        launch,
        patterns,
        clock::now(),
    ))
}

pub fn new_task(request: TaskRequest, caller: &Caller, config: &Config) -> Result<Task, JobError> {
    let launch = Launch::new(
        request.argv,
        request.command.as_deref(),
        &request.cwd,
        variables(request.env, caller.role())?,
    )?;
    let usual = config.tasks.retrying;
    let length = |name: &str, text: Option<String>, default| match text {
        None => Ok(default),
        Some(text) => time::parse_length(&text).map_err(|_| {
            Diagnostic::new(
                format!("`{name}` is not a length of time"),
                "write it like 30s, 5m or 2h",
            )
        }),
    };
    let retrying = Retrying {
        retries: request.retries.unwrap_or(usual.retries),
        delay: length("delay", request.delay, usual.delay)?,
        backoff: request.backoff.unwrap_or(usual.backoff),
        timeout: length("timeout", request.timeout, usual.timeout)?,
        stall: length("stall", request.stall, usual.stall)?,
    };
    retrying.check()?;
    let label = label(
        &config.redactor.redact(&request.label.unwrap_or_else(|| launch.line()), Level::Secrets),
    );
    let task = Task::new(
        label,
        ownership(caller, request.session_key, request.notify, config)?,
        retrying,
        clock::now(),
    );
    Ok(Task { launch: Some(launch), ..task })
}

pub fn report(report: TaskReport, role: Role) -> Result<Report, JobError> {
    let TaskReport { run, runner, agent, session, session_key, label: given, task, outcome, error } =
        report;
    if task.as_ref().is_some_and(|text| text.len() > TEXT_BYTES || text.contains('\0')) {
        return Err(Diagnostic::new(
            "`task` is over 64 KiB, or has a NUL in it",
            "shorten it, or leave it out",
        )
        .into());
    }
    let outcome = outcome.map(|outcome| {
        let known = OUTCOMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&outcome));
        let unknown = || {
            Diagnostic::new(
                "`outcome` is not known",
                suggest(&outcome, OUTCOMES.map(|(name, _)| name)),
            )
        };
        known.map(|(_, outcome)| *outcome).ok_or_else(unknown)
    });
    Ok(Report {
        outside: Outside {
            run: key("run", Some(run))?.unwrap_or_default(),
            runner: key("runner", runner)?,
            agent: key("agent", agent)?,
            session: key("session", session)?,
            text: task,
        },
        label: given.as_deref().map(label),
        owner: Owner {
            agent: role == Role::Agent,
            session_key: key("session_key", session_key)?,
            channels: Vec::new(),
        },
        ended: outcome
            .transpose()?
            .map(|outcome| (outcome, clipped(error.unwrap_or_default(), TEXT_BYTES))),
    })
}

fn ownership(
    caller: &Caller,
    session_key: Option<String>,
    channels: Vec<String>,
    config: &Config,
) -> Result<JobOwnership, JobError> {
    let role = caller.role();
    if role == Role::Agent && !channels.is_empty() {
        return Err(JobError::Forbidden("only the operator can choose channels"));
    }
    config.check_channels(&channels)?;
    let session_key = key("session_key", session_key.filter(|text| !text.is_empty()))?;
    Ok(JobOwnership::new(
        caller.origin(),
        Owner { agent: role == Role::Agent, session_key, channels },
    ))
}

/// A variable such as PATH could turn an allowed command into any other.
fn variables(
    env: BTreeMap<String, String>,
    role: Role,
) -> Result<BTreeMap<String, String>, JobError> {
    if role == Role::Operator || env.is_empty() {
        Ok(env)
    } else {
        Err(JobError::Forbidden("only the operator can set variables"))
    }
}

fn key(name: &str, value: Option<String>) -> Result<Option<String>, Diagnostic> {
    let is_plain = |text: &String| {
        text.len() <= KEY_BYTES
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(|character| {
                character.is_ascii_alphanumeric() || "-_.:@+=/!#".contains(character)
            })
            && !text.contains("..")
    };
    let hint = "use up to 256 letters, digits and `-_.:@+=/!#`, starting with a letter or a digit";
    value
        .map(|text| {
            Some(text)
                .filter(is_plain)
                .ok_or_else(|| Diagnostic::new(format!("`{name}` is not valid"), hint))
        })
        .transpose()
}

fn label(text: &str) -> String {
    clipped(printable(text.trim()), LABEL_BYTES)
}
