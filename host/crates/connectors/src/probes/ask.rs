//! Asks any probe that is not about files, and bounds and masks what comes back.

use std::time::Duration;

use picket_core::probe::{Reply, Source};
use picket_core::redact::{Level, Redactor};
use picket_core::text::CUT_MARK;
use tokio::time::Instant;

use super::{certificate, command, http, query, tcp};
use crate::Connectors;

/// For a whole probe. A query has the database connector's own deadlines.
pub const DEADLINE: Duration = Duration::from_secs(10);
pub const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// Each kind of probe stops reading once it has more than this.
pub const MAX_ANSWER_BYTES: usize = 1 << 20;

/// The error is a reply that failed or is unavailable.
pub type Asked = Result<Reply, NoAnswer>;

pub enum NoAnswer {
    Failed(String),
    Unavailable(String),
}

impl Connectors {
    /// The source's settings and secrets are filled in already, and `{game}` is not.
    pub async fn ask_probe(&self, source: &Source, redactor: &Redactor) -> Reply {
        let started = Instant::now();
        let asked = match source {
            Source::Files => Err(NoAnswer::Unavailable("a probe of files needs a path".into())),
            Source::Http { url } => http::ask(self, url).await,
            Source::Tcp { address, send } => tcp::ask(self, address, send).await,
            Source::Certificate { address } => certificate::ask(self, address).await,
            Source::Query { sql } => query::ask(self, sql).await,
            Source::Command { argv } => command::ask(self, argv).await,
        };
        let mut reply = match asked {
            Ok(reply) => reply,
            Err(NoAnswer::Failed(why)) => Reply::failed(why),
            Err(NoAnswer::Unavailable(why)) => Reply::unavailable(why),
        };
        reply.took = started.elapsed().as_millis() as u64;
        reply.is_cut |= reply.data.len() > MAX_ANSWER_BYTES;
        reply.data.truncate(MAX_ANSWER_BYTES);
        // Masking a long answer would hold up the other tasks of this thread.
        let redactor = redactor.clone();
        let masking = tokio::task::spawn_blocking(move || masked(reply, &redactor));
        masking.await.unwrap_or_else(|_| Reply::unavailable("its answer could not be masked"))
    }
}

pub fn too_slow(what: &str, deadline: Duration) -> String {
    format!("{what} within {}", humantime::format_duration(deadline))
}

fn masked(mut reply: Reply, redactor: &Redactor) -> Reply {
    reply.why = redactor.redact(&reply.why, Level::Secrets);
    // The mark makes the redactor drop what may be the first part of a secret.
    let mark = if reply.is_cut { CUT_MARK } else { "" };
    let text = String::from_utf8_lossy(&reply.data) + mark;
    let redacted = redactor.redact(&text, Level::Secrets);
    if redacted != text {
        reply.data = redacted.strip_suffix(mark).unwrap_or(&redacted).into();
        reply.is_masked = true;
    }
    reply
}
