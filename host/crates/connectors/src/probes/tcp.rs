//! Sends a text, and reads until the other side closes or goes quiet.

use std::io;
use std::time::Duration;

use picket_core::probe::Reply;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};

use super::ask::{Asked, DEADLINE, MAX_ANSWER_BYTES, too_slow};
use super::route::{Route, Stream, with_game};
use crate::{Connectors, Failure};

/// A pause this long ends an answer.
const QUIET: Duration = Duration::from_secs(1);
/// How long a server that was sent nothing has to greet. Saying nothing is then an answer too.
const GREETING_WAIT: Duration = Duration::from_secs(2);

pub async fn ask(set: &Connectors, address: &str, send: &str) -> Asked {
    let route = Route::parse(set, address, None)?;
    let send = with_game(set, send)?;
    let stream = route.connect().await?;
    let address = &route.address;
    let why = match exchange(stream, &send).await {
        Ok(reply) if send.is_empty() || !reply.data.is_empty() => return Ok(reply),
        Ok(_) => format!("{address} closed the connection without answering"),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => {
            too_slow(&format!("{address} did not answer"), DEADLINE)
        }
        Err(error) => format!("the connection to {address} broke: {error}"),
    };
    Err(route.blame(Failure::unknown(why)).await)
}

async fn exchange(mut stream: Box<dyn Stream>, send: &str) -> io::Result<Reply> {
    let deadline = Instant::now() + DEADLINE;
    timeout_at(deadline, stream.write_all(send.as_bytes())).await??;
    let mut reply = Reply::default();
    let mut until = if send.is_empty() { Instant::now() + GREETING_WAIT } else { deadline };
    while reply.data.len() <= MAX_ANSWER_BYTES {
        reply.data.reserve(16 << 10);
        match timeout_at(until.min(deadline), stream.read_buf(&mut reply.data)).await {
            Ok(Ok(0)) => break,
            Ok(Ok(_)) => until = Instant::now() + QUIET,
            Ok(Err(error)) if reply.data.is_empty() => return Err(error),
            // A server that refuses often says why, and then resets the connection.
            Ok(Err(_)) => break,
            Err(elapsed) if reply.data.is_empty() && !send.is_empty() => return Err(elapsed.into()),
            Err(_) => {
                reply.is_cut = until > deadline;
                break;
            }
        }
    }
    Ok(reply)
}
