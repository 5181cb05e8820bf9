//! A task's life, as a pure state machine. `docs/tasks.md` has the diagram.

use serde::Serialize;

use super::{JobOwnership, Launch, ProcessIdentity};
use crate::diagnostic::Diagnostic;
use crate::notice::Topic;
use crate::text::{counted, length_of_time};
use crate::time::{DAY, Millis};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskState {
    Pending,
    Running,
    Completed,
    /// A task stays in this state, or in the next one, until the attempt's processes have gone.
    Failed,
    Timeout,
    Scheduled,
    Killed,
    Abandoned,
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AttemptOutcome {
    Ok,
    Error,
    Timeout,
    Stalled,
    Interrupted,
    Killed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retrying {
    pub retries: u32,
    pub delay: Millis,
    pub backoff: f64,
    /// 0 means no limit, here and in the next field.
    pub timeout: Millis,
    pub stall: Millis,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// 0 until it is saved.
    pub id: i64,
    pub label: String,
    pub ownership: JobOwnership,
    /// For an outside task, that of its latest retry.
    pub launch: Option<Launch>,
    pub outside: Option<Outside>,
    pub retrying: Retrying,
    pub state: TaskState,
    pub note: String,
    pub history: Vec<Attempt>,
    /// Attempts from before a person last asked for a retry. They no longer count.
    pub forgiven: usize,
    pub due: Option<Millis>,
    pub created: Millis,
    pub updated: Millis,
}

/// What was reported of a task whose first attempt ran elsewhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outside {
    pub run: String,
    pub runner: Option<String>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub started: Millis,
    pub ended: Option<Millis>,
    pub verdict: Option<AttemptOutcome>,
    pub reason: String,
    pub diagnosis: Option<String>,
    pub last_lines: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub verdict: AttemptOutcome,
    pub reason: String,
    pub diagnosis: Option<String>,
    pub last_lines: Vec<String>,
    /// Why another attempt would be no use.
    pub hopeless: Option<&'static str>,
    /// Its process had exited before Picket signalled it.
    pub by_itself: bool,
}

/// How long an attempt's process has run and been silent, by a clock that nobody can set.
#[derive(Clone, Copy, Debug)]
pub struct Elapsed {
    pub running: Millis,
    pub silent: Millis,
}

#[derive(Clone, Debug)]
pub enum TaskEvent {
    /// The attempt has started. With no process identity, it runs outside Picket.
    Started(Option<ProcessIdentity>),
    NotStarted(String),
    /// Time has passed. The value is None unless Picket runs the attempt's process.
    Tick(Option<Elapsed>),
    /// Picket is stopping, or has found that it was stopped.
    Interrupted,
    /// Every process of the attempt has gone.
    Exited(Exit),
    Cancel,
    Retry,
}

#[derive(Debug, PartialEq)]
pub enum TaskEffect {
    /// Answered by [`TaskEvent::Exited`].
    StopProcesses,
    Tell(Topic),
}

impl Retrying {
    pub fn check(&self) -> Result<(), Diagnostic> {
        if self.retries <= 100 && (1.0..=100.0).contains(&self.backoff) {
            Ok(())
        } else {
            Err(Diagnostic::new(
                "`retries` or `backoff` is out of range",
                "use 0 to 100, and 1 to 100",
            ))
        }
    }
}

impl Task {
    pub fn new(label: String, ownership: JobOwnership, retrying: Retrying, now: Millis) -> Self {
        Self {
            id: 0,
            label,
            ownership,
            launch: None,
            outside: None,
            retrying,
            state: TaskState::Pending,
            note: String::new(),
            history: Vec::new(),
            forgiven: 0,
            due: None,
            created: now,
            updated: now,
        }
    }

    pub fn is_open(&self) -> bool {
        use TaskState::{Abandoned, Completed, Killed};
        self.ownership.process_identity.is_some()
            || !matches!(self.state, Completed | Killed | Abandoned)
    }

    /// How many attempts it will have had if all that are allowed fail.
    pub fn max_attempts(&self) -> usize {
        self.forgiven + self.retrying.retries as usize + 1
    }

    pub fn runs_elsewhere(&self) -> bool {
        self.state == TaskState::Running && self.ownership.process_identity.is_none()
    }

    /// An event that does not fit the state changes nothing.
    pub fn apply(&mut self, event: TaskEvent, now: Millis) -> Option<TaskEffect> {
        use TaskState::{Abandoned, Failed, Killed, Pending, Running, Scheduled};
        let has_processes = self.ownership.process_identity.is_some();
        match (self.state, event) {
            (Pending, TaskEvent::Started(process_identity)) => {
                self.ownership.process_identity = process_identity;
                let (reason, last_lines) = Default::default();
                self.history.push(Attempt {
                    started: now,
                    ended: None,
                    verdict: None,
                    reason,
                    diagnosis: None,
                    last_lines,
                });
                self.enter(Running, String::new(), now);
                None
            }
            (Pending, TaskEvent::NotStarted(why)) => {
                self.enter(Abandoned, format!("it was not started: {why}"), now);
                Some(TaskEffect::Tell(Topic::TaskFailed))
            }
            // A clock that was set back ends the wait, rather than stretching it.
            (Scheduled, TaskEvent::Tick(_)) if self.due <= Some(now) || now < self.updated => {
                self.enter(Pending, String::new(), now);
                None
            }
            (Running, TaskEvent::Tick(elapsed)) => self.check_limits(elapsed, now),
            (Running, TaskEvent::Interrupted) if has_processes => self.cut_short(
                Failed,
                AttemptOutcome::Interrupted,
                "Picket stopped while it ran".into(),
                now,
            ),
            (_, TaskEvent::Interrupted) if has_processes => Some(TaskEffect::StopProcesses),
            (state, TaskEvent::Exited(exit)) if has_processes || state == Running => {
                self.settle(exit, now)
            }
            (Running, TaskEvent::Cancel) => {
                self.cut_short(Killed, AttemptOutcome::Killed, "it was cancelled".into(), now)
            }
            (state, TaskEvent::Cancel) if self.is_open() && state != Killed => {
                self.enter(Killed, "it was cancelled".into(), now);
                (!has_processes).then_some(TaskEffect::Tell(Topic::TaskEnded))
            }
            (state, TaskEvent::Retry) if state == Scheduled || !self.is_open() => {
                self.forgiven = if state == Scheduled { self.forgiven } else { self.history.len() };
                self.enter(Pending, String::new(), now);
                None
            }
            _ => None,
        }
    }

    fn check_limits(&mut self, elapsed: Option<Elapsed>, now: Millis) -> Option<TaskEffect> {
        let Retrying { timeout, stall, .. } = self.retrying;
        let by_the_date = now.saturating_sub(self.history.last()?.started);
        let Elapsed { running, silent } =
            elapsed.unwrap_or(Elapsed { running: by_the_date, silent: 0 });
        let (outcome, reason) = if (1..=running).contains(&timeout) {
            (AttemptOutcome::Timeout, format!("it ran for over {}", length_of_time(timeout)))
        } else if (1..=silent).contains(&stall) {
            (AttemptOutcome::Stalled, format!("it printed nothing for {}", length_of_time(stall)))
        } else {
            return None;
        };
        self.cut_short(TaskState::Timeout, outcome, reason, now)
    }

    fn cut_short(
        &mut self,
        state: TaskState,
        outcome: AttemptOutcome,
        reason: String,
        now: Millis,
    ) -> Option<TaskEffect> {
        let attempt = self.history.last_mut()?;
        attempt.verdict = Some(outcome);
        attempt.reason = reason.clone();
        self.enter(state, reason.clone(), now);
        if self.ownership.process_identity.is_some() {
            return Some(TaskEffect::StopProcesses);
        }
        let hopeless = Some("Picket cannot stop it, so it may still be running");
        self.settle(
            Exit {
                verdict: outcome,
                reason,
                diagnosis: None,
                last_lines: Vec::new(),
                hopeless,
                by_itself: false,
            },
            now,
        )
    }

    fn settle(&mut self, exit: Exit, now: Millis) -> Option<TaskEffect> {
        let ran_here = self.ownership.process_identity.take().is_some();
        let tried = self.history.len() - self.forgiven;
        let attempt = self.history.last_mut()?;
        // If Picket stopped the process, its exit status means nothing, unless it had already
        // exited.
        let was_late =
            matches!(attempt.verdict, Some(AttemptOutcome::Timeout | AttemptOutcome::Stalled));
        if attempt.verdict.is_none()
            || exit.by_itself && (exit.verdict == AttemptOutcome::Ok || was_late)
        {
            attempt.verdict = Some(exit.verdict);
            attempt.reason = exit.reason;
        }
        attempt.ended = Some(now);
        attempt.diagnosis = exit.diagnosis;
        attempt.last_lines = exit.last_lines;
        let outcome = attempt.verdict?;
        let reason = attempt.reason.clone();
        let hopeless = exit.hopeless.filter(|_| outcome == exit.verdict);
        let (state, note, topic) = match (outcome, hopeless) {
            _ if self.state == TaskState::Killed => {
                (TaskState::Killed, self.note.clone(), Topic::TaskEnded)
            }
            (AttemptOutcome::Ok, _) => (TaskState::Completed, String::new(), Topic::TaskEnded),
            // Something else killed it, perhaps the kernel for using too much memory.
            (AttemptOutcome::Killed, _) if ran_here => {
                (TaskState::Killed, reason, Topic::TaskFailed)
            }
            (AttemptOutcome::Killed, _) => (TaskState::Killed, reason, Topic::TaskEnded),
            (_, Some(why)) => (TaskState::Abandoned, format!("{reason}; {why}"), Topic::TaskFailed),
            _ if tried > self.retrying.retries as usize => {
                let note = format!("{reason}, after {}", counted(tried as u64, "attempt"));
                (TaskState::Abandoned, note, Topic::TaskFailed)
            }
            _ => (TaskState::Scheduled, reason, Topic::Retry),
        };
        self.enter(state, note, now);
        let wait = self.retrying.delay as f64 * self.retrying.backoff.powi(tried as i32 - 1);
        let longest = DAY.max(self.retrying.delay);
        self.due = (state == TaskState::Scheduled).then(|| now + (wait as Millis).min(longest));
        Some(TaskEffect::Tell(topic))
    }

    fn enter(&mut self, state: TaskState, note: String, now: Millis) {
        self.ownership.action.take_if(|_| state == TaskState::Pending);
        self.state = state;
        self.note = note;
        self.due = None;
        self.updated = now;
    }
}

#[cfg(test)]
mod tests;
