//! The files under a target's `root`, on this machine or over SFTP.
//!
//! `tree` decides what a path may reach, and `listing` and `reading` what is told of it. `local` and
//! `remote` only fetch, by paths that have no link in them.

mod listing;
mod local;
mod reading;
mod remote;
#[cfg(test)]
mod tests;
mod tree;

use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt, stream};
use picket_config::Root;
use picket_core::probe::{Entry, Outcome, Question, Reply};
use picket_core::redact::Redactor;
use picket_core::text::counted;
use tokio::runtime::Handle;

use self::tree::Tree;
use crate::machine::Machine;
use crate::{Check, Connectors, Failure};

/// Once a batch's replies hold this much, its other questions are refused.
const MAX_BATCH_BYTES: usize = 320 << 20;
const MAX_THREADS: usize = 4;
/// Fewer questions are not worth another thread.
const MIN_SHARE: usize = 64;

/// Why a question has no answer.
#[derive(Debug)]
enum Refusal {
    Missing,
    Forbidden(&'static str),
    PastLimit(&'static str),
    Unreadable(io::Error),
}

#[derive(Clone)]
struct Batch {
    redactor: Redactor,
    bytes: Arc<AtomicUsize>,
}

impl Connectors {
    /// One reply for each question, in order. 256 questions always fit in a batch if they are reads.
    pub async fn read_files(
        &self,
        root: &Root,
        questions: &[Question],
        redactor: &Redactor,
    ) -> Vec<Reply> {
        ask(&self.machine(root.remote), root, questions, redactor).await
    }

    /// For `doctor`.
    pub async fn check_root(&self, root: &Root) -> Check {
        let question = Question::List { path: String::new(), depth: 1, skip: Vec::new() };
        let reply = self.read_files(root, &[question], &Redactor::default()).await.remove(0);
        let name = &root.name;
        match (reply.outcome, reply.entries.len()) {
            (Outcome::Answered, 0) => {
                Check::warning(format!("{name} is empty"), "check that it is the server's folder")
            }
            (Outcome::Answered, count) => Check::ok(format!(
                "{name} can be listed, and has {}",
                counted(count as u64, "item")
            )),
            _ => Failure::not_sent(format!("{name}: {}", reply.why))
                .hint("name the server's folder, and let Picket's user read it")
                .into(),
        }
    }
}

async fn ask(
    machine: &Machine,
    root: &Root,
    questions: &[Question],
    redactor: &Redactor,
) -> Vec<Reply> {
    let batch = Batch { redactor: redactor.clone(), bytes: Arc::default() };
    if let Machine::Remote(ssh) = machine {
        return batch.answer_all(Tree::remote(ssh, root).await, questions).await;
    }
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let shares = questions.chunks(questions.len().div_ceil(threads).max(MIN_SHARE)).map(|share| {
        let batch = batch.clone();
        let root = root.clone();
        let share = share.to_vec();
        let runtime = Handle::current();
        tokio::task::spawn_blocking(move || {
            runtime.block_on(batch.answer_all(Tree::local(&root), &share))
        })
        .map(|replies| replies.unwrap_or_default())
    });
    let shares: Vec<_> = shares.collect();
    let mut replies = join_all(shares).await.into_iter().flatten().collect::<Vec<_>>();
    // A share is lost only if its thread was, and then no reply can be matched to its question.
    if replies.len() != questions.len() {
        replies = vec![Reply::failed("the reading was broken off"); questions.len()];
    }
    replies
}

impl Batch {
    async fn answer_all(&self, tree: io::Result<Tree>, questions: &[Question]) -> Vec<Reply> {
        match tree {
            Ok(tree) => {
                let replies = stream::iter(0..questions.len())
                    .map(|position| self.answer(&tree, &questions[position]));
                replies.buffered(tree.overlap()).collect().await
            }
            Err(error) => {
                vec![Reply::failed(format!("the root cannot be opened: {error}")); questions.len()]
            }
        }
    }

    async fn answer(&self, tree: &Tree, question: &Question) -> Reply {
        let start = Instant::now();
        let reply = self.try_answer(tree, question).await.unwrap_or_else(Reply::from);
        let entries = reply.entries.iter().map(|entry| size_of::<Entry>() + entry.path.len());
        self.bytes.fetch_add(reply.data.len() + entries.sum::<usize>(), Ordering::Relaxed);
        Reply { took: start.elapsed().as_millis() as u64, ..reply }
    }

    async fn try_answer(&self, tree: &Tree, question: &Question) -> Result<Reply, Refusal> {
        if self.bytes.load(Ordering::Relaxed) > MAX_BATCH_BYTES {
            return Err(Refusal::PastLimit("too much was asked for at once"));
        }
        let path = tree.checked(question.path())?;
        match question {
            Question::AsDeclared => Err(Refusal::Forbidden("ask to list, stat or read a path")),
            Question::List { depth, skip, .. } => listing::list(tree, path, *depth, skip).await,
            Question::Stat { .. } => {
                let entry = tree.find(&path).await?.node.entry(path);
                Ok(Reply { entries: vec![entry], ..Reply::default() })
            }
            Question::Read { offset, length, .. } => {
                reading::read(tree, path, *offset, *length, &self.redactor).await
            }
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::NotFound { Self::Missing } else { Self::Unreadable(error) }
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Missing => Self { outcome: Outcome::Missing, ..Self::default() },
            Refusal::Forbidden(why) => Self::failed(why),
            Refusal::PastLimit(why) => Self::unavailable(why),
            Refusal::Unreadable(error) => Self::failed(error.to_string()),
        }
    }
}
