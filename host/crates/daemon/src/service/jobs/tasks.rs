//! Feeds the tasks' state machine, and performs its effects.

use anyhow::Result;
use picket_connectors::{Ended, Ending};
use picket_core::job::{
    AttemptOutcome, Exit, JobId, Launch, Retrying, Task, TaskEffect, TaskEvent, TaskState,
};
use picket_core::notice::Cause;
use picket_core::redact::Level;
use picket_core::text::{length_of_time, printable};
use picket_platform::clock;
use signal_hook::consts::{SIGINT, SIGKILL, SIGTERM};

use super::output::Output;
use super::{Jobs, Run, notices};

impl Jobs {
    pub(super) fn restore_tasks(&mut self) -> Result<()> {
        for task in self.store.open_tasks()? {
            let id = task.id;
            let action = task.ownership.action.filter(|_| task.state == TaskState::Pending);
            self.tasks.insert(id, task);
            if let Some(action) = action {
                self.follow_start(&JobId::Task(id), action, false);
            }
        }
        self.interrupt_tasks();
        Ok(())
    }

    pub(super) fn interrupt_tasks(&mut self) {
        for id in self.task_ids() {
            self.apply(id, TaskEvent::Interrupted);
        }
    }

    pub(super) fn tick_tasks(&mut self) {
        for id in self.task_ids() {
            self.apply(id, TaskEvent::Tick(self.runs.get(&JobId::Task(id)).map(Run::elapsed)));
            let task = self
                .tasks
                .get(&id)
                .filter(|task| task.state == TaskState::Pending && task.ownership.action.is_none());
            let Some(task) = task.filter(|_| self.stopping.is_none() && self.has_room_for_a_task())
            else {
                continue;
            };
            let Retrying { retries, timeout, .. } = task.retrying;
            let limit = if timeout == 0 {
                "no time limit".to_owned()
            } else {
                format!("up to {} each", length_of_time(timeout))
            };
            let attempt = task.history.len() - task.forgiven + 1;
            let reason = format!(
                "attempt {attempt} of {}, with {limit}, of task {id}: {}",
                retries + 1,
                task.label
            );
            match self.launch_of(task) {
                Ok(launch) => {
                    self.tasks.entry(id).and_modify(|task| task.launch = Some(launch.clone()));
                    self.ask_to_start(&JobId::Task(id), &launch, reason);
                }
                Err(why) => self.apply(id, TaskEvent::NotStarted(why)),
            }
        }
    }

    pub(super) fn apply(&mut self, id: i64, event: TaskEvent) {
        let job = JobId::Task(id);
        let Some(task) = self.tasks.get_mut(&id) else { return };
        let before = task.state;
        let effect = task.apply(event, clock::now());
        if effect.is_none() && task.state == before {
            return;
        }
        match (effect, self.runs.get_mut(&job), task.ownership.process_identity.clone()) {
            (Some(TaskEffect::Tell(topic)), ..) => {
                let notice = notices::of_task(task, topic);
                tracing::info!(
                    "{}",
                    printable(&self.config.redactor.redact(&notice.title, Level::Secrets))
                );
                self.unsaved.notices.push((Cause::Other, notice));
                self.withdraw_start(&job);
            }
            (Some(TaskEffect::StopProcesses), Some(run), _) => run.lifeline = None,
            (Some(TaskEffect::StopProcesses), None, Some(process_identity)) => {
                self.clear_leftovers(job.clone(), process_identity)
            }
            _ => {}
        }
        self.changed(job);
    }

    pub(super) fn task_gone(&mut self, id: i64, seen: Option<(Ended, Output)>) {
        let exit = match seen {
            Some((Ended { ending, by_itself }, mut output)) => {
                let found = output.finish(&self.packs, Some(ending), clock::now());
                self.take_findings(&JobId::Task(id), found);
                let outcome = match ending {
                    Ending::Code(0) => AttemptOutcome::Ok,
                    // Someone meant it to stop. Any other signal is a crash.
                    Ending::Signal(SIGINT | SIGTERM | SIGKILL) => AttemptOutcome::Killed,
                    _ => AttemptOutcome::Error,
                };
                Exit { by_itself, ..self.exit(outcome, format!("it {ending}"), Some(&output)) }
            }
            None => self.exit(AttemptOutcome::Interrupted, String::new(), None),
        };
        self.apply(id, TaskEvent::Exited(exit));
    }

    pub(super) fn task_could_not_start(&mut self, id: i64, why: String) {
        let was_recorded = self.tasks.get(&id).is_some_and(|task| task.state == TaskState::Running);
        let exit = self.exit(AttemptOutcome::Error, why.clone(), None);
        self.apply(
            id,
            if was_recorded { TaskEvent::Exited(exit) } else { TaskEvent::NotStarted(why) },
        );
    }

    pub(super) fn exit(
        &self,
        outcome: AttemptOutcome,
        reason: String,
        output: Option<&Output>,
    ) -> Exit {
        let redacted = |text: &String| self.config.redactor.redact(text, Level::Secrets);
        let finding = output
            .and_then(|output| output.diagnosis.as_ref())
            .filter(|_| outcome != AttemptOutcome::Ok);
        // An old complaint that the task got past is no reason to give up.
        let is_hopeless = finding.is_some_and(|finding| finding.worth_retrying == Some(false))
            && output.is_some_and(Output::diagnosis_is_recent);
        Exit {
            verdict: outcome,
            reason: redacted(&reason),
            diagnosis: finding.map(notices::told).as_ref().map(redacted),
            last_lines: output
                .map(Output::last_lines)
                .unwrap_or_default()
                .iter()
                .map(redacted)
                .collect(),
            hopeless: is_hopeless.then_some("its rule says that a retry would not help"),
            by_itself: false,
        }
    }

    /// An outside task's command comes from its runner in the current config.
    pub(super) fn launch_of(&self, task: &Task) -> Result<Launch, String> {
        let Some(outside) = &task.outside else {
            return task.launch.clone().ok_or_else(String::new);
        };
        let runner = self.config.tasks.runner(outside.runner.as_deref());
        let runner = runner.ok_or("the config has no [[tasks.runner]] for it")?;
        runner
            .launch(outside, &task.label)
            .map_err(|name| format!("its runner needs {{{name}}}, which was not reported"))
    }

    /// A task that waits for approval does not count against the limit.
    fn has_room_for_a_task(&self) -> bool {
        let starting =
            self.starting.values().filter(|start| !start.awaits_approval).map(|start| &start.job);
        let busy = self.runs.keys().chain(starting).filter(|job| matches!(job, JobId::Task(_)));
        busy.count() < self.config.tasks.max_running
    }

    fn task_ids(&self) -> Vec<i64> {
        self.tasks.keys().copied().collect()
    }
}
