//! Paces the questions of one probe on one target. It is told the time, and does no I/O.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use picket_config::Root;
use picket_core::probe::{Answer, Ask, Question, Reply, Source};

/// A probe that is not about files goes out no more often than this, or than its own schedule.
const FRESH_FOR: Duration = Duration::from_secs(5);
/// These pauses keep a pack that asks again at every answer from filling a core.
const PAUSE_AFTER_READING: Duration = Duration::from_millis(20);
const PAUSE_AFTER_OTHERS: Duration = Duration::from_millis(250);
const HOUR: Duration = Duration::from_secs(3600);

const MAX_WAITING_FOR_FILES: usize = 200_000;
const MAX_WAITING_FOR_OTHERS: usize = 1000;
const MAX_WAITING_BYTES: usize = 64 << 20;
const MAX_BATCH_QUESTIONS: usize = 1024;
const MAX_BATCH_BYTES: usize = 64 << 20;
/// The most that the answer to a listing, or to a probe of another kind, is expected to hold.
const LISTING_BYTES: usize = 16 << 20;
const REPLY_BYTES: usize = 1 << 20;
const HOURLY_QUESTIONS: usize = 1_000_000;
const HOURLY_BYTES: usize = 2 << 30;
const HOURLY_JOURNAL_BYTES: usize = 16 << 20;

/// Where a granted probe leads. It may hold secrets, so it cannot be printed.
#[derive(Clone, PartialEq)]
pub enum Route {
    Files(Root),
    Other(Source),
}

/// Questions that go out together. They come back through [`Lane::finish`].
pub struct Batch {
    pub asks: Vec<Ask>,
    /// The error says why it may not be asked.
    pub route: Result<Route, String>,
    /// The reply to them all, if nothing need go out.
    pub known: Option<Reply>,
}

pub struct Lane {
    waiting: VecDeque<Ask>,
    waiting_bytes: usize,
    /// None while a batch is out, so that answers keep the order of their questions.
    free_at: Option<Instant>,
    /// When the host itself next asks.
    scheduled: Option<Instant>,
    every: Option<Duration>,
    latest: Option<Latest>,
    hour: Spent,
}

struct Latest {
    route: Route,
    reply: Reply,
    asked: Instant,
}

struct Spent {
    since: Instant,
    questions: usize,
    bytes: usize,
    journal_bytes: usize,
}

impl Spent {
    fn nothing(since: Instant) -> Self {
        Self { since, questions: 0, bytes: 0, journal_bytes: 0 }
    }
}

impl Lane {
    pub fn new(now: Instant) -> Self {
        Self {
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            free_at: Some(now),
            scheduled: None,
            every: None,
            latest: None,
            hour: Spent::nothing(now),
        }
    }

    /// A schedule that is new, or has changed, starts at once.
    pub fn schedule(&mut self, every: Option<Duration>, now: Instant) {
        if std::mem::replace(&mut self.every, every) != every {
            self.scheduled = every.map(|_| now);
        }
    }

    /// Whether the host should ask now. Turns that pass while a question waits are skipped.
    pub fn take_turn(&mut self, now: Instant) -> bool {
        let is_due = self.scheduled.is_some_and(|due| due <= now);
        if is_due {
            self.scheduled = self.every.and_then(|every| now.checked_add(every));
        }
        is_due && self.waiting.is_empty() && self.free_at.is_some()
    }

    /// False if there is no room, and the question is shed.
    pub fn push(&mut self, ask: Ask) -> bool {
        let is_of_files = ask.question != Question::AsDeclared;
        let most = if is_of_files { MAX_WAITING_FOR_FILES } else { MAX_WAITING_FOR_OTHERS };
        let has_room = self.waiting.len() < most && self.waiting_bytes < MAX_WAITING_BYTES;
        if has_room {
            self.waiting_bytes += size(&ask);
            self.waiting.push_back(ask);
        }
        has_room
    }

    /// When there is next something to do.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.free_at.filter(|_| !self.waiting.is_empty()).into_iter().chain(self.scheduled).min()
    }

    pub fn start(
        &mut self,
        route: impl FnOnce() -> Result<Route, String>,
        now: Instant,
    ) -> Option<Batch> {
        if self.waiting.is_empty() || self.free_at.is_none_or(|free_at| now < free_at) {
            return None;
        }
        self.free_at = None;
        if now >= self.hour.since + HOUR {
            self.hour = Spent::nothing(now);
        }
        let route = route();
        let known = match &route {
            Err(why) => Some(Reply::unavailable(why)),
            Ok(_) if self.hour.questions >= HOURLY_QUESTIONS || self.hour.bytes >= HOURLY_BYTES => {
                Some(Reply::unavailable("the probe has used up this hour's budget"))
            }
            Ok(route) => self.fresh_reply(route, now).cloned(),
        };
        let is_refused = route.is_err();
        let mut asks = Vec::new();
        let mut bytes = 0;
        while asks.len() < MAX_BATCH_QUESTIONS
            && (is_refused || bytes < MAX_BATCH_BYTES)
            && let Some(ask) = self.waiting.pop_front()
        {
            self.waiting_bytes -= size(&ask);
            bytes += expected_bytes(&ask.question);
            asks.push(ask);
        }
        if self.waiting.is_empty() {
            self.waiting.shrink_to_fit();
        }
        Some(Batch { asks, route, known })
    }

    /// `went_out` has the route and the time, if the answers were not known already. Gives whether
    /// the journal has room for them.
    pub fn finish(
        &mut self,
        answers: &[Answer],
        went_out: Option<(Route, Instant)>,
        now: Instant,
    ) -> bool {
        let bytes: usize = answers.iter().map(Answer::bytes).sum();
        self.hour.questions += answers.len();
        self.hour.bytes += bytes;
        self.hour.journal_bytes += bytes;
        let has_read = matches!(went_out, Some((Route::Files(_), _)));
        self.free_at = Some(now + if has_read { PAUSE_AFTER_READING } else { PAUSE_AFTER_OTHERS });
        if let Some(((route, asked), first)) = went_out.zip(answers.first()).filter(|_| !has_read) {
            self.latest = Some(Latest { route, reply: first.reply.clone(), asked });
        }
        self.hour.journal_bytes <= HOURLY_JOURNAL_BYTES
    }

    /// Whether forgetting it would lose nothing, and renew no budget.
    pub fn is_unused(&self, now: Instant) -> bool {
        let is_idle = self.waiting.is_empty() && self.free_at.is_some() && self.every.is_none();
        is_idle && now >= self.hour.since + HOUR
    }

    fn fresh_reply(&self, route: &Route, now: Instant) -> Option<&Reply> {
        // Half a schedule's interval leaves each of its turns a new answer, even after a late one.
        let fresh_for = self.every.map_or(FRESH_FOR, |every| FRESH_FOR.min(every / 2));
        let latest = self.latest.as_ref()?;
        (latest.route == *route && now < latest.asked + fresh_for).then_some(&latest.reply)
    }
}

fn size(ask: &Ask) -> usize {
    let skipped = match &ask.question {
        Question::List { skip, .. } => skip.iter().map(String::len).sum(),
        _ => 0,
    };
    ask.tag.len() + ask.question.path().len() + skipped
}

fn expected_bytes(question: &Question) -> usize {
    match question {
        Question::AsDeclared => REPLY_BYTES,
        Question::List { .. } => LISTING_BYTES,
        Question::Stat { .. } => 0,
        Question::Read { length, .. } => REPLY_BYTES.min(*length as usize),
    }
}
