//! How the API's requests reach the jobs' thread, and are answered.

use std::time::Duration;

use anyhow::Context;
use picket_api::Role;
use picket_api::wire::WatchResult;
use picket_core::job::{Task, Watch};
use tokio::sync::{mpsc, oneshot};

use super::requests::JobResult;
use super::watches::Afterwards;
use super::{Jobs, Message, Report};

const ANSWER_WITHIN: Duration = Duration::from_secs(12);

type Reply<T> = oneshot::Sender<JobResult<T>>;

pub enum Request {
    AddWatch { watch: Box<Watch>, role: Role, reply: Reply<()> },
    EndWatch { id: String, role: Role, afterwards: Afterwards, reply: Reply<Watch> },
    WatchResult { id: String, reply: Reply<WatchResult> },
    AddTask { task: Box<Task>, reply: Reply<i64> },
    ReportTask { report: Box<Report>, role: Role, reply: Reply<i64> },
    CancelTask { id: i64, role: Role, reply: Reply<()> },
    RetryTask { id: i64, role: Role, reply: Reply<()> },
}

/// Each request is answered once what it did has been saved.
#[derive(Clone)]
pub struct JobHandle(pub(in crate::service) mpsc::Sender<Message>);

impl JobHandle {
    pub async fn add_watch(&self, watch: Watch, role: Role) -> JobResult<()> {
        self.ask(|reply| Request::AddWatch { watch: watch.into(), role, reply }).await
    }

    /// Gives the watch as it was before.
    pub async fn end_watch(
        &self,
        id: String,
        role: Role,
        afterwards: Afterwards,
    ) -> JobResult<Watch> {
        self.ask(|reply| Request::EndWatch { id, role, afterwards, reply }).await
    }

    pub async fn watch_result(&self, id: String) -> JobResult<WatchResult> {
        self.ask(|reply| Request::WatchResult { id, reply }).await
    }

    pub async fn add_task(&self, task: Task) -> JobResult<i64> {
        self.ask(|reply| Request::AddTask { task: task.into(), reply }).await
    }

    pub async fn report_task(&self, report: Report, role: Role) -> JobResult<i64> {
        self.ask(|reply| Request::ReportTask { report: report.into(), role, reply }).await
    }

    pub async fn cancel_task(&self, id: i64, role: Role) -> JobResult<()> {
        self.ask(|reply| Request::CancelTask { id, role, reply }).await
    }

    pub async fn retry_task(&self, id: i64, role: Role) -> JobResult<()> {
        self.ask(|reply| Request::RetryTask { id, role, reply }).await
    }

    async fn ask<T>(&self, request: impl FnOnce(Reply<T>) -> Request) -> JobResult<T> {
        let (reply, answer) = oneshot::channel();
        let message = Message::Request(request(reply));
        let asked = async { self.0.send(message).await.ok().and(answer.await.ok()) };
        let answer = tokio::time::timeout(ANSWER_WITHIN, asked).await.ok().flatten();
        answer.context("the daemon did not answer; see `picket status`")?
    }
}

impl Jobs {
    pub(super) fn serve(&mut self, request: Request) {
        match request {
            Request::AddWatch { watch, role, reply } => {
                self.answer(reply, |jobs| jobs.add_watch(*watch, role));
            }
            Request::EndWatch { id, role, afterwards, reply } => {
                self.answer(reply, |jobs| jobs.end_watch(&id, role, afterwards));
            }
            Request::WatchResult { id, reply } => self.answer(reply, |jobs| jobs.watch_result(&id)),
            Request::AddTask { task, reply } => self.answer(reply, |jobs| jobs.add_task(*task)),
            Request::ReportTask { report, role, reply } => {
                self.answer(reply, |jobs| jobs.report_task(*report, role));
            }
            Request::CancelTask { id, role, reply } => {
                self.answer(reply, |jobs| jobs.cancel_task(id, role));
            }
            Request::RetryTask { id, role, reply } => {
                self.answer(reply, |jobs| jobs.retry_task(id, role));
            }
        }
    }

    fn answer<T>(&mut self, reply: Reply<T>, work: impl FnOnce(&mut Self) -> JobResult<T>) {
        // A request whose caller has timed out is dropped, so that it cannot run unexpectedly
        // later.
        if reply.is_closed() || self.stopping.is_some() {
            return;
        }
        let answer = work(self).and_then(|answer| {
            self.save()?;
            Ok(answer)
        });
        let _ = reply.send(answer);
    }
}
