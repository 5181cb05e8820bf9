//! Stops the server through txAdmin, and watches that it stays down.
//!
//! txAdmin answers that it has stopped the server even when it ignores the request, as it does
//! during another shutdown's notice and in the pause of a restart.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Accepted, PanelRequest, ServerState};
use crate::{Connectors, Failure};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// txAdmin answers a stop that it carries out as it kills the server, and its status lags a little.
const DIES_WITHIN: Duration = Duration::from_secs(2);
/// For a server that was up, and died when told to. It outlasts the usual pause of a restart.
const SHORT_WATCH: Duration = Duration::from_secs(8);
/// For any other, which may be in a restart. The longest pause is about 50 seconds.
const LONG_WATCH: Duration = Duration::from_secs(60);

impl Connectors {
    pub(super) async fn stop_server(&self) -> Result<Accepted, Failure> {
        let was_up = self.is_up().await;
        let accepted = self.txadmin()?.send(&PanelRequest::Stop).await?;
        if matches!(accepted, Accepted::Later(_)) {
            return Ok(accepted);
        }
        match stays_down(was_up, || self.is_up()).await {
            Some(true) => Ok(accepted),
            Some(false) => Err(Failure::rejected(
                "txAdmin said that it had stopped the server, but the server is up",
            )
            .hint("txAdmin ignores a stop while it restarts the server; ask again")),
            None => Ok(Accepted::Later(
                "txAdmin says that it stopped the server, which it also says while restarting it. \
                 Picket can check only with the game port or a `status_token`"
                    .into(),
            )),
        }
    }

    /// Either sign of life is enough, since txAdmin calls a server offline until it has booted.
    async fn is_up(&self) -> Option<bool> {
        let by_port = async { self.game().ok()?.is_up().await };
        let (by_port, state) = tokio::join!(by_port, self.server_state());
        let by_panel = state.and_then(Result::ok).map(|state| state != ServerState::Offline);
        by_port.max(by_panel)
    }
}

/// None if nothing says whether the server is up.
async fn stays_down<F>(was_up: Option<bool>, is_up: impl Fn() -> F) -> Option<bool>
where
    F: Future<Output = Option<bool>>,
{
    let started = Instant::now();
    let mut has_died = false;
    let mut watch = LONG_WATCH;
    loop {
        let asked_after = started.elapsed();
        let is_up = is_up().await;
        match is_up {
            Some(true) if has_died => return Some(false),
            Some(false) if !has_died => {
                has_died = true;
                if was_up == Some(true) && asked_after <= DIES_WITHIN {
                    watch = SHORT_WATCH;
                }
            }
            None if was_up.is_none() && !has_died => return None,
            _ => {}
        }
        if started.elapsed() >= watch {
            return is_up.map(|is_up| !is_up);
        }
        sleep(LOOK_EVERY).await;
    }
}
