//! Follows what a command prints, such as `journalctl -f`.

use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};

use super::{SourceState, Update};
use crate::clock;
use crate::lines::{Block, READ_BYTES, Splitter, Written};
use crate::text::clipped;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// How long a line may lack its end.
const UNFINISHED_LINE_WAIT: Duration = Duration::from_secs(10);
const LAST_WORDS_BYTES: usize = 300;

pub trait Commands: Send + Sync {
    type Running: Running;

    fn start(&self, argv: &[String]) -> impl Future<Output = io::Result<Self::Running>> + Send;
}

/// Dropping it ends the command and all that it started.
pub trait Running: Send {
    /// Loses nothing if it is cancelled.
    fn next(&mut self) -> impl Future<Output = Printed> + Send;
}

pub enum Printed {
    Stdout(Bytes),
    Stderr(Bytes),
    End(Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Exited(u32),
    Killed(String),
    /// The server would not start it.
    Refused,
    Lost,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "the command exited with status {status}"),
            Self::Killed(signal) => write!(f, "the command was killed by signal {signal}"),
            Self::Refused => f.write_str("the server does not let this account run commands"),
            Self::Lost => f.write_str("the connection was lost while the command ran"),
        }
    }
}

/// Follows a command until the queue closes, and starts it again whenever it ends. A full queue
/// pauses the reading.
pub async fn follow_command<C: Commands, M>(
    machine: C,
    argv: Vec<String>,
    queue: mpsc::Sender<M>,
    wrap: impl Fn(Update) -> M,
) {
    let outlet = Outlet { queue: &queue, wrap };
    let following = async {
        let (mut pause, mut told) = (FIRST_PAUSE, None);
        loop {
            let started = Instant::now();
            let (why, its_own_fault) = match machine.start(&argv).await {
                Ok(running) => {
                    told = None;
                    let (ending, last_words) = read(running, &outlet).await;
                    match ending {
                        Ending::Lost => (ending.to_string(), false),
                        _ => (format!("{ending}{last_words}"), true),
                    }
                }
                Err(error) => (error.to_string(), false),
            };
            // A connection has a backoff of its own.
            if !its_own_fault || started.elapsed() >= LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            if told.replace(why.clone()).as_ref() != Some(&why) {
                outlet.send(SourceState::Failing(why), Block::default()).await;
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    };
    tokio::select! {
        () = queue.closed() => {}
        () = following => {}
    }
}

struct Outlet<'a, M, W> {
    queue: &'a mpsc::Sender<M>,
    wrap: W,
}

impl<M, W: Fn(Update) -> M> Outlet<'_, M, W> {
    async fn send(&self, state: SourceState, block: Block) {
        let behind = state == SourceState::Starting;
        let written = if behind { Written::Unknown } else { Written::Live(clock::now()) };
        let update = Update { state, block, checkpoint: None, behind, written };
        // A closed queue ends the following as a whole.
        let _ = self.queue.send((self.wrap)(update)).await;
    }
}

/// Passes on one run's lines. Gives its ending and its last words.
async fn read<M>(
    mut running: impl Running,
    outlet: &Outlet<'_, M, impl Fn(Update) -> M>,
) -> (Ending, String) {
    let mut replay = Some(Replay::new());
    let mut streams = [Stream::default(), Stream::default()];
    outlet.send(SourceState::Starting, Block::default()).await;
    loop {
        let state = if replay.is_some() { SourceState::Starting } else { SourceState::Reading };
        let wait = replay.as_ref().map_or(UNFINISHED_LINE_WAIT, Replay::quiet_spell);
        let asked = Instant::now();
        let printed = timeout(wait, running.next()).await.ok();
        let waited = asked.elapsed();
        let [stdout, stderr] = &mut streams;
        let (blocks, length) = match &printed {
            Some(Printed::Stdout(bytes)) => (stdout.push(bytes), bytes.len()),
            Some(Printed::Stderr(bytes)) => (stderr.push(bytes), bytes.len()),
            None if replay.is_some() => (Vec::new(), 0),
            // A line that the end cut short must not pass for whole.
            Some(Printed::End(_)) | None => (vec![stdout.flush(), stderr.flush()], 0),
        };
        for block in blocks.into_iter().filter(|block| !block.text.is_empty()) {
            outlet.send(state.clone(), block).await;
        }
        if let Some(Printed::End(ending)) = printed {
            let words =
                [&stderr.last_line, &stdout.last_line].into_iter().find(|it| !it.is_empty());
            return (ending, words.map(|words| format!(": {words}")).unwrap_or_default());
        }
        if replay.take_if(|it| printed.is_none() || it.has_run_out(waited, length)).is_some() {
            outlet.send(SourceState::Reading, Block::default()).await;
        }
    }
}

#[derive(Default)]
struct Stream {
    splitter: Splitter,
    last_line: String,
}

impl Stream {
    fn push(&mut self, bytes: &[u8]) -> Vec<Block> {
        let blocks: Vec<_> = bytes.chunks(READ_BYTES).map(|it| self.splitter.push(it)).collect();
        blocks.iter().for_each(|block| self.remember(block));
        blocks
    }

    fn flush(&mut self) -> Block {
        let block = self.splitter.flush();
        self.remember(&block);
        block
    }

    fn remember(&mut self, block: &Block) {
        if let Some(line) = block.text.lines().rfind(|line| !line.trim().is_empty()) {
            self.last_line = clipped(line, LAST_WORDS_BYTES);
        }
    }
}

/// The history that a command prints first. Nothing marks its end but that the output slows.
struct Replay {
    started: Instant,
    /// Time spent waiting for small pieces, which is how live output comes.
    trickled: Duration,
}

impl Replay {
    /// A command may need this long to find its history.
    const SHORTEST: Duration = Duration::from_secs(2);
    const QUIET: Duration = Duration::from_millis(500);
    /// A log that is never quiet is live after trickling for this long,
    const TRICKLE: Duration = Duration::from_secs(10);
    /// and one that never stops pouring after this long.
    const LONGEST: Duration = Duration::from_secs(300);
    const SMALL_BYTES: usize = 8 << 10;

    fn new() -> Self {
        Self { started: Instant::now(), trickled: Duration::ZERO }
    }

    fn quiet_spell(&self) -> Duration {
        Self::SHORTEST.saturating_sub(self.started.elapsed()).max(Self::QUIET)
    }

    fn has_run_out(&mut self, waited: Duration, bytes: usize) -> bool {
        if bytes < Self::SMALL_BYTES {
            self.trickled += waited;
        }
        self.trickled >= Self::TRICKLE || self.started.elapsed() >= Self::LONGEST
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trickle_ends_the_replay_but_a_slow_download_does_not() {
        let (mut replay, pause) = (Replay::new(), Duration::from_millis(100));
        assert!((0..1000).all(|_| !replay.has_run_out(pause, 32 << 10)));
        assert_eq!((1..1000).find(|_| replay.has_run_out(pause, 80)), Some(100));
    }
}
