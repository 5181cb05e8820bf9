//! What owners are told of their watches and tasks.

use picket_core::finding::{Finding, Severity};
use picket_core::job::{Burst, JobId, Task, TaskState, Watch};
use picket_core::notice::{Cause, Notice, Topic};
use picket_core::text::{counted, length_in_words};

pub fn of_match(watch: &Watch, burst: Burst) -> (Cause, Notice) {
    let cause = Cause::Match { label: burst.label.clone() };
    let times =
        if burst.count > 1 { format!(", {}", counted(burst.count, "time")) } else { String::new() };
    let details = [burst.summaries.join("\n")].into_iter().chain(burst.explanation).collect();
    (
        cause,
        of_watch(
            watch,
            Topic::Match,
            burst.severity,
            format!("{}: {}{times}", watch.id, burst.label),
            details,
            burst.lines,
        ),
    )
}

pub fn of_exit(
    watch: &Watch,
    severity: Severity,
    diagnosis: Option<String>,
    lines: Vec<String>,
) -> (Cause, Notice) {
    let next = (severity > Severity::Info).then(|| {
        format!("It is not running. To start it again: picket process restart {}", watch.id)
    });
    let command = format!("Command: {}", watch.launch.line());
    let details = diagnosis.into_iter().chain(next).chain([command]).collect();
    (
        Cause::Other,
        of_watch(
            watch,
            Topic::Exit,
            severity,
            format!("{} {}", watch.id, watch.note),
            details,
            lines,
        ),
    )
}

pub fn of_task(task: &Task, event: Topic) -> Notice {
    let id = task.id;
    let attempt = task.history.last();
    let retry = format!("To run it again: picket task retry {id}");
    let (severity, what, next) = match task.state {
        TaskState::Completed => (Severity::Info, "completed", None),
        TaskState::Killed if event == Topic::TaskFailed => {
            (Severity::Error, "was killed, but not by Picket", Some(retry))
        }
        TaskState::Killed => (Severity::Info, "was killed", None),
        TaskState::Scheduled => {
            let tried = task.history.len() - task.forgiven;
            let of = task.retrying.retries + 1;
            let wait = length_in_words(task.due.unwrap_or_default().saturating_sub(task.updated));
            (
                Severity::Warning,
                "failed and will be retried",
                Some(format!("That was attempt {tried} of {of}. Picket will try again in {wait}.")),
            )
        }
        _ => (Severity::Error, "failed, and will not be retried", Some(retry)),
    };
    let has_failed = severity > Severity::Info;
    let why = (!task.note.is_empty()).then(|| format!("Why: {}.", task.note.trim_end_matches('.')));
    let diagnosis = attempt.and_then(|attempt| attempt.diagnosis.clone()).filter(|_| has_failed);
    Notice {
        event,
        severity,
        target: JobId::Task(id).to_string(),
        title: format!("Task {id} {what}: {}", task.label),
        details: [why, diagnosis, next].into_iter().flatten().collect(),
        lines: attempt
            .filter(|_| has_failed)
            .map(|attempt| attempt.last_lines.clone())
            .unwrap_or_default(),
        owner: Some(task.ownership.owner.clone()),
    }
}

/// A finding in a few lines.
pub fn told(finding: &Finding) -> String {
    [Some(&finding.summary), finding.cause.as_ref(), finding.advice.as_ref()]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join("\n")
}

fn of_watch(
    watch: &Watch,
    event: Topic,
    severity: Severity,
    title: String,
    details: Vec<String>,
    lines: Vec<String>,
) -> Notice {
    let target = JobId::Watch(watch.id.clone()).to_string();
    Notice {
        event,
        severity,
        target,
        title,
        details,
        lines,
        owner: Some(watch.ownership.owner.clone()),
    }
}
