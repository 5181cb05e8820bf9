//! Asks about watches, tasks and recent lines.

use anyhow::Result;
use picket_core::text::is_name;
use reqwest::Method;

use super::Client;
use crate::wire::{
    Line, Lines, LinesQuery, Task, TaskRequest, Tasks, TasksQuery, Watch, WatchRequest,
    WatchResult, Watches,
};
use crate::{LINES, MAX_PAGE, TASKS, WATCHES};

impl Client {
    /// Returns once it runs, has failed to start, or waits for approval.
    pub fn watch(&self, request: &WatchRequest) -> Result<Watch> {
        self.send(self.request(Method::POST, WATCHES).json(request))
    }

    /// Returns once its processes have gone.
    pub fn unwatch(&self, id: &str) -> Result<Watch> {
        self.send(self.request(Method::DELETE, &watch_route(id)?))
    }

    /// Returns once its processes have gone.
    pub fn stop_watch(&self, id: &str) -> Result<Watch> {
        self.send(self.request(Method::POST, &format!("{}/stop", watch_route(id)?)))
    }

    pub fn restart_watch(&self, id: &str) -> Result<Watch> {
        self.send(self.request(Method::POST, &format!("{}/restart", watch_route(id)?)))
    }

    pub fn watch_result(&self, id: &str) -> Result<WatchResult> {
        self.get(&format!("{}/result", watch_route(id)?), &())
    }

    pub fn watches(&self) -> Result<Vec<Watch>> {
        self.get(WATCHES, &()).map(|page: Watches| page.watches)
    }

    pub fn run_task(&self, request: &TaskRequest) -> Result<Task> {
        self.send(self.request(Method::POST, TASKS).json(request))
    }

    pub fn task(&self, id: i64) -> Result<Task> {
        self.get(&format!("{TASKS}/{id}"), &())
    }

    pub fn cancel_task(&self, id: i64) -> Result<Task> {
        self.send(self.request(Method::POST, &format!("{TASKS}/{id}/cancel")))
    }

    pub fn retry_task(&self, id: i64) -> Result<Task> {
        self.send(self.request(Method::POST, &format!("{TASKS}/{id}/retry")))
    }

    /// The latest, newest first.
    pub fn tasks(&self, wanted: usize) -> Result<Vec<Task>> {
        let mut all: Vec<Task> = Vec::new();
        loop {
            let limit = (wanted - all.len()).min(MAX_PAGE as usize);
            let query =
                TasksQuery { before: all.last().map(|task| task.id), limit: Some(limit as u32) };
            let Tasks { tasks } = self.get(TASKS, &query)?;
            let is_last = tasks.len() < limit;
            all.extend(tasks);
            if is_last || all.len() == wanted {
                return Ok(all);
            }
        }
    }

    pub fn lines(&self, query: &LinesQuery) -> Result<Vec<Line>> {
        self.get(LINES, query).map(|page: Lines| page.lines)
    }
}

/// The id is checked first, because anything but a name could lead to another route.
fn watch_route(id: &str) -> Result<String> {
    anyhow::ensure!(is_name(id) && !id.starts_with('.'), "there is no watch with that id");
    Ok(format!("{WATCHES}/{id}"))
}
