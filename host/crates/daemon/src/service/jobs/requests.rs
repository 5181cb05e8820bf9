//! What the operator and agents can ask of jobs.

use picket_api::Role;
use picket_api::wire::{self, WatchError, WatchResult};
use picket_core::action::Origin;
use picket_core::diagnostic::Diagnostic;
use picket_core::job::{
    AttemptOutcome, JobId, JobOwnership, Outside, Task, TaskEvent, TaskState, Watch, WatchState,
};
use picket_core::lines::Splitter;
use picket_core::notice::Owner;
use picket_core::text::clipped;
use picket_platform::clock;

use super::Jobs;
use super::output::Output;
use super::results::{Results, Snapshot};
use super::watches::Afterwards;

/// For the operator and for agents, each, so that neither can crowd out the other.
const MAX_WATCHES: usize = 64;
const MAX_OPEN_TASKS: usize = 1000;
/// Over all of a task's rounds.
const MAX_ATTEMPTS: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Invalid(#[from] Diagnostic),
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("{0}")]
    Conflict(String),
    #[error("{0:#}")]
    Unavailable(#[from] anyhow::Error),
}

/// What is newly known of an outside task.
pub struct Report {
    pub outside: Outside,
    pub label: Option<String>,
    pub owner: Owner,
    /// With the error's text.
    pub ended: Option<(AttemptOutcome, String)>,
}

pub type JobResult<T> = Result<T, JobError>;

impl Jobs {
    pub fn add_watch(&mut self, watch: Watch, role: Role) -> JobResult<()> {
        let id = watch.id.clone();
        if let Some(old) = self.watches.get(&id) {
            if old.state != WatchState::Exited || old.ownership.origin == Origin::Config {
                return Err(JobError::Conflict(format!(
                    "`{id}` is already watched; unwatch it, or use another id"
                )));
            }
            may_change(&old.ownership, role)?;
        }
        let others = self.watches.values().filter(|other| {
            other.ownership.owner.agent == watch.ownership.owner.agent && other.id != id
        });
        let (ended, live): (Vec<&Watch>, Vec<&Watch>) =
            others.partition(|other| other.state == WatchState::Exited && !other.is_stopped);
        if live.len() >= MAX_WATCHES {
            return Err(JobError::Conflict(format!(
                "there are {MAX_WATCHES} watches already; unwatch one"
            )));
        }
        let oldest =
            ended.iter().min_by_key(|other| other.updated).filter(|_| ended.len() >= MAX_WATCHES);
        let oldest = oldest.map(|other| other.id.clone());
        self.pattern_pack(&watch.patterns).map_err(|error| {
            error.downcast().map_or_else(JobError::Unavailable, JobError::Invalid)
        })?;
        if let Some(oldest) = oldest {
            self.stop_watch(&oldest, Afterwards::Remove);
        }
        self.watches.insert(id.clone(), watch);
        self.changed(JobId::Watch(id));
        self.tick_watches();
        Ok(())
    }

    /// Stops the watch, and returns it as it was before.
    pub fn end_watch(&mut self, id: &str, role: Role, afterwards: Afterwards) -> JobResult<Watch> {
        let watch = self.watch(id)?;
        may_change(&watch.ownership, role)?;
        if watch.leaving && afterwards != Afterwards::Remove {
            return Err(JobError::Conflict(format!("`{id}` has been unwatched")));
        }
        self.stop_watch(id, afterwards);
        self.tick_watches();
        Ok(watch)
    }

    pub fn watch_result(&self, id: &str) -> JobResult<WatchResult> {
        let watch = self.watch(id)?;
        // What an earlier process found says nothing of the one that is about to start.
        let results = self.results.get(id).filter(|_| watch.state != WatchState::Pending);
        let Snapshot { errors, left_out, is_building, finished } =
            results.map(Results::snapshot).unwrap_or_default();
        Ok(WatchResult {
            watch: wire::Watch::new(watch, &self.config.redactor),
            building: is_building,
            finished: finished.map(wire::timestamp),
            errors: errors.into_iter().map(WatchError::from).collect(),
            left_out,
        })
    }

    fn watch(&self, id: &str) -> JobResult<Watch> {
        let watch = self.watches.get(id).cloned();
        watch.ok_or_else(|| JobError::Missing(format!("there is no watch `{}`", clipped(id, 64))))
    }

    pub fn add_task(&mut self, mut task: Task) -> JobResult<i64> {
        let open = self
            .tasks
            .values()
            .filter(|other| other.ownership.owner.agent == task.ownership.owner.agent);
        if open.count() >= MAX_OPEN_TASKS {
            return Err(JobError::Conflict(format!(
                "{MAX_OPEN_TASKS} tasks are open already; wait, or cancel some"
            )));
        }
        let id = self.store.transaction(|ledger| ledger.save_task(&task))?;
        task.id = id;
        self.tasks.insert(id, task);
        self.tick_tasks();
        Ok(id)
    }

    pub fn cancel_task(&mut self, id: i64, role: Role) -> JobResult<()> {
        if !self.take_up_task(id, role)?.is_open() {
            return Err(JobError::Conflict(format!("task {id} has already ended")));
        }
        self.apply(id, TaskEvent::Cancel);
        Ok(())
    }

    pub fn retry_task(&mut self, id: i64, role: Role) -> JobResult<()> {
        let task = self.take_up_task(id, role)?;
        let conflict =
            |why: &str| Err(JobError::Conflict(format!("task {id} cannot be retried: {why}")));
        match task.state {
            TaskState::Scheduled => {}
            _ if task.is_open() => return conflict("it has not ended"),
            _ if task.history.len() >= MAX_ATTEMPTS => {
                return conflict("its history is full, so run it as a new task");
            }
            // A person's approval was for one round.
            _ => task.ownership.approval = None,
        }
        if role == Role::Agent && task.outside.is_some() {
            return Err(JobError::Forbidden("only the operator can retry an outside task"));
        }
        let task = task.clone();
        if let Err(why) = self.launch_of(&task) {
            return conflict(&why);
        }
        self.apply(id, TaskEvent::Retry);
        self.tick_tasks();
        Ok(())
    }

    pub fn report_task(&mut self, report: Report, role: Role) -> JobResult<i64> {
        let id = match self.store.outside_task(&report.outside.run)? {
            Some(task) => task.id,
            None => {
                // Its retries are authorised by the runner in the config.
                let ownership = JobOwnership::new(Origin::Runner, report.owner.clone());
                let now = clock::now();
                // It can be read as soon as it is added, so it must have its label by then.
                let label = report.label.as_ref().unwrap_or(&report.outside.run).clone();
                let mut task = Task::new(label, ownership, self.config.tasks.retrying, now);
                task.outside = Some(report.outside.clone());
                task.apply(TaskEvent::Started(None), now);
                self.add_task(task)?
            }
        };
        let task = self.take_up_task(id, role)?;
        // What is known stays, so that a later report cannot change what a retry runs.
        let known = task.outside.get_or_insert_default();
        let new = report.outside;
        for (known, new) in [
            (&mut known.runner, new.runner),
            (&mut known.agent, new.agent),
            (&mut known.session, new.session),
            (&mut known.text, new.text),
            (&mut task.ownership.owner.session_key, report.owner.session_key),
        ] {
            *known = known.take().or(new);
        }
        task.label =
            report.label.filter(|_| task.label == known.run).unwrap_or_else(|| task.label.clone());
        let runner = known.runner.clone();
        let ended = report.ended.filter(|_| task.runs_elsewhere());
        self.changed(JobId::Task(id));
        if let Some((outcome, error)) = ended {
            let mut output =
                Output::new(&JobId::Task(id), "report", None, self.config.redactor.clone());
            output.feed(
                &self.packs,
                1,
                Splitter::default().push(format!("{error}\n").as_bytes()),
                clock::now(),
            );
            output.finish(&self.packs, None, clock::now());
            let mut exit = self.exit(outcome, reported(outcome).to_owned(), Some(&output));
            let has_runner = self.config.tasks.runner(runner.as_deref()).is_some();
            exit.hopeless = exit
                .hopeless
                .or((!has_runner).then_some("the config has no [[tasks.runner]] to retry it"));
            self.apply(id, TaskEvent::Exited(exit));
        }
        Ok(id)
    }

    /// One that has ended is loaded, until the next save.
    fn take_up_task(&mut self, id: i64, role: Role) -> JobResult<&mut Task> {
        let saved = self
            .store
            .task(id)?
            .ok_or_else(|| JobError::Missing(format!("there is no task {id}")))?;
        may_change(&saved.ownership, role)?;
        Ok(self.tasks.entry(id).or_insert(saved))
    }
}

fn may_change(ownership: &JobOwnership, role: Role) -> JobResult<()> {
    if role == Role::Operator || ownership.owner.agent {
        Ok(())
    } else {
        Err(JobError::Forbidden("that is the operator's, and an agent can change only agents' own"))
    }
}

fn reported(outcome: AttemptOutcome) -> &'static str {
    match outcome {
        AttemptOutcome::Ok => "it reported success",
        AttemptOutcome::Timeout => "it reported a timeout",
        AttemptOutcome::Killed => "it reported that it was killed",
        _ => "it reported a failure",
    }
}
