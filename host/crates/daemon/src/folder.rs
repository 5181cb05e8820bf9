//! Answers the packs' questions in a full check of a folder, as fast as they come. `picket scan` and
//! the dashboard ask for such checks. A pipeline has its prober instead, which paces them.

use std::collections::{HashMap, HashSet, VecDeque};

use picket_config::Root;
use picket_connectors::Connectors;
use picket_core::probe::{self, Answer, Ask, EntryKind, Question, Reply, Source};
use picket_core::redact::Redactor;
use picket_engine::packs::{PackSet, probes};
use tokio::runtime::{Handle, Runtime};

const MAX_BATCH_QUESTIONS: usize = 4096;
const MAX_BATCH_BYTES: u32 = 256 << 20;
/// The most that one read gives, and what a listing is expected to.
const MAX_ANSWER_BYTES: u32 = 1 << 20;
/// These four bound what one pack may ask before it falls silent.
const MAX_WAITING: usize = 200_000;
const MAX_QUESTIONS: usize = 1_000_000;
const MAX_BATCHES: usize = 10_000;
const MAX_BYTES: u64 = 4 << 30;

#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub host: Host<'a>,
    pub connectors: &'a Connectors,
    pub redactor: &'a Redactor,
}

/// Where the check runs, with the runtime that the connectors belong to.
#[derive(Clone, Copy)]
pub enum Host<'a> {
    Scan(&'a Runtime),
    Daemon(&'a Handle),
}

pub struct Folder<'a> {
    pub root: Root,
    access: Access<'a>,
    waiting: VecDeque<Ask>,
    spent: HashMap<String, Spent>,
    /// Packs that asked too much, and get no more answers.
    stopped: HashSet<String>,
    ungranted: HashSet<String>,
    /// Whether a pack has found a file that it looked for. Until then it has only looked around.
    pub is_recognised: bool,
    /// For the user, each once.
    pub warnings: Vec<String>,
}

#[derive(Default)]
struct Spent {
    waiting: usize,
    questions: usize,
    batches: usize,
    bytes: u64,
}

impl<'a> Folder<'a> {
    pub fn new(root: Root, access: Access<'a>) -> Self {
        Self {
            root,
            access,
            waiting: VecDeque::new(),
            spent: HashMap::new(),
            stopped: HashSet::new(),
            ungranted: HashSet::new(),
            is_recognised: false,
            warnings: Vec::new(),
        }
    }

    /// Why it cannot be listed, if it cannot.
    pub fn failure(&self) -> Option<String> {
        let question = Question::List { path: String::new(), depth: 1, skip: Vec::new() };
        let reply = self.read(&[question]).remove(0);
        (reply.outcome != probe::Outcome::Answered).then_some(reply.why)
    }

    pub fn has_stopped_a_pack(&self) -> bool {
        !self.stopped.is_empty()
    }

    pub fn take(&mut self, asks: Vec<Ask>) {
        for ask in asks {
            let spent = self.spent.entry(ask.pack.clone()).or_default();
            spent.waiting += 1;
            spent.questions += 1;
            if !self.stopped.contains(&ask.pack) {
                self.waiting.push_back(ask);
            }
        }
        for (pack, spent) in &self.spent {
            if spent.is_too_much() && self.stopped.insert(pack.clone()) {
                self.waiting.retain(|ask| ask.pack != *pack);
                self.warnings.push(format!(
                    "pack `{pack}` asked too much about {}, so its check was broken off",
                    self.root.name
                ));
            }
        }
    }

    /// Answers the oldest questions. None once no question is left.
    pub fn next_answers(&mut self, packs: &PackSet) -> Option<Vec<Answer>> {
        if self.waiting.is_empty() {
            self.spent.clear();
            return None;
        }
        let mut bytes = 0;
        let fitting = self.waiting.iter().take(MAX_BATCH_QUESTIONS).take_while(|ask| {
            bytes += expected_bytes(&ask.question);
            bytes <= MAX_BATCH_BYTES
        });
        let count = fitting.count();
        let asks: Vec<Ask> = self.waiting.drain(..count).collect();
        let refusals: Vec<_> = asks.iter().map(|ask| self.refusal(ask, packs)).collect();
        let allowed = asks.iter().zip(&refusals).filter(|(_, refusal)| refusal.is_none());
        let questions: Vec<Question> = allowed.map(|(ask, _)| ask.question.clone()).collect();
        let mut replies = self.read(&questions).into_iter();
        let answer = |(ask, refusal): (Ask, Option<Reply>)| {
            Some(Answer { ask, reply: refusal.or_else(|| replies.next())? })
        };
        let answers: Vec<Answer> = asks.into_iter().zip(refusals).filter_map(answer).collect();
        self.count(&answers);
        Some(answers)
    }

    fn read(&self, questions: &[Question]) -> Vec<Reply> {
        let Access { host, connectors, redactor } = self.access;
        let replies = connectors.read_files(&self.root, questions, redactor);
        match host {
            Host::Scan(runtime) => runtime.block_on(replies),
            Host::Daemon(runtime) => runtime.block_on(replies),
        }
    }

    fn refusal(&mut self, ask: &Ask, packs: &PackSet) -> Option<Reply> {
        let active = packs.active.iter().find(|active| active.pack.name() == ask.pack);
        let declared = active.and_then(|active| Some((active, active.pack.probe(&ask.probe)?)));
        let Some((active, probe)) = declared.filter(|(_, probe)| probe.source == Source::Files)
        else {
            return Some(Reply::unavailable(
                "a check of a folder answers only questions about files",
            ));
        };
        if active.may_ask(&probe.name) {
            return None;
        }
        if self.ungranted.insert(ask.pack.clone()) {
            let config = match self.access.host {
                Host::Scan(_) => "name a config with --config whose",
                Host::Daemon(_) => "see that the config's",
            };
            self.warnings.push(format!(
                "pack `{}` may not read the folder; to let it, {config} [[grant]] for it has \
                 `probes = [\"{}\"]`",
                ask.pack,
                probes::right(probe, &active.pack.manifest)
            ));
        }
        Some(Reply::unavailable("it is not granted"))
    }

    fn count(&mut self, answers: &[Answer]) {
        let mut packs = HashSet::new();
        for Answer { ask, reply } in answers {
            self.is_recognised |= !matches!(ask.question, Question::List { .. })
                && reply.entries.iter().any(|entry| entry.kind == EntryKind::File);
            let Some(spent) = self.spent.get_mut(&ask.pack) else { continue };
            spent.waiting -= 1;
            spent.batches += usize::from(packs.insert(&ask.pack));
            spent.bytes += (reply.data.len() + 100 * reply.entries.len()) as u64;
        }
    }
}

impl Spent {
    fn is_too_much(&self) -> bool {
        self.waiting > MAX_WAITING
            || self.questions > MAX_QUESTIONS
            || self.batches > MAX_BATCHES
            || self.bytes > MAX_BYTES
    }
}

fn expected_bytes(question: &Question) -> u32 {
    match question {
        Question::Read { length, .. } => MAX_ANSWER_BYTES.min(*length),
        Question::List { .. } => MAX_ANSWER_BYTES,
        Question::Stat { .. } | Question::AsDeclared => 0,
    }
}
