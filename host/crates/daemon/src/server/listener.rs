//! Takes connections, within limits: the logs need file descriptors too.
//!
//! Anyone on the machine can connect, so only a connection with a seat is sure to stay. There are
//! more places than seats, and the rest pass from the oldest connection to the newest.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::{HeaderValue, Request, header};
use futures_util::TryFutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use super::Failure;
use super::caller::Caller;
use super::seats::{MAX_SEATS, Seat, Seats, Share};
use super::transport::Transport;

const MAX_CONNECTIONS: usize = MAX_SEATS + 72;
/// For a TLS handshake, for a request's headers, and so also for a connection that is idle.
const HEADERS_WITHIN: Duration = Duration::from_secs(5);
/// A new connection has this long to show a token, so that a burst does not push itself out.
const GRACE: Duration = Duration::from_millis(250);

/// A connection's seat, if its latest request had a valid token. Each request carries it to the gate.
#[derive(Clone)]
pub struct Place {
    seats: Arc<Seats>,
    seat: Arc<Mutex<Option<Seat>>>,
}

struct Connection {
    task: AbortHandle,
    place: Place,
    since: Instant,
}

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    /// Oldest first.
    open: Vec<Connection>,
}

/// Dropping it ends the connections too.
pub async fn accept(
    listener: &mut TcpListener,
    router: Router,
    tls: Option<watch::Receiver<TlsAcceptor>>,
) {
    let mut connections = Connections::default();
    let seats = Arc::new(Seats::new());
    loop {
        let (stream, peer) = axum::serve::Listener::accept(listener).await;
        connections.make_room().await;
        let place = Place { seats: seats.clone(), seat: Arc::default() };
        let transport = Transport { peer: peer.ip(), is_tls: tls.is_some() };
        let task = match &tls {
            None => {
                connections.tasks.spawn(serve(stream, router.clone(), place.clone(), transport))
            }
            Some(acceptor) => {
                let handshake =
                    tokio::time::timeout(HEADERS_WITHIN, acceptor.borrow().accept(stream));
                let router = router.clone();
                let place = place.clone();
                connections.tasks.spawn(async move {
                    if let Ok(Ok(stream)) = handshake.await {
                        serve(stream, router, place, transport).await;
                    }
                })
            }
        };
        connections.open.push(Connection { task, place, since: Instant::now() });
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    place: Place,
    transport: Transport,
) {
    let _leaving = LeaveOnDrop(place.clone());
    let router = TowerToHyperService::new(router);
    let answer = move |mut request: Request<Incoming>| {
        let place = place.clone();
        place.leave_seat();
        request.extensions_mut().insert(place.clone());
        request.extensions_mut().insert(transport);
        router.call(request).map_ok(move |mut response| {
            // An idle connection must not keep a seat that another is waiting for.
            if place.share().is_none_or(|share| share.is_full()) {
                let close = HeaderValue::from_static("close");
                response.headers_mut().insert(header::CONNECTION, close);
            }
            response
        })
    };
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADERS_WITHIN)
        .serve_connection(TokioIo::new(stream), service_fn(answer));
    // A client that goes away is no trouble of ours.
    let _ = connection.await;
}

impl Connections {
    async fn make_room(&mut self) {
        loop {
            while self.tasks.try_join_next().is_some() {}
            self.open.retain(|connection| !connection.task.is_finished());
            if self.open.len() < MAX_CONNECTIONS {
                return;
            }
            let oldest = self.open.iter().find(|connection| connection.place.share().is_none());
            if let Some(oldest) = oldest.filter(|oldest| oldest.since.elapsed() >= GRACE) {
                oldest.task.abort();
            }
            let _ = tokio::time::timeout(GRACE, self.tasks.join_next()).await;
        }
    }
}

impl Place {
    pub async fn take_seat(&self, caller: &Caller) -> Result<Arc<Share>, Failure> {
        let seat = self.seats.take(caller).await?;
        let share = seat.share.clone();
        *self.seat.lock().unwrap() = Some(seat);
        Ok(share)
    }

    fn leave_seat(&self) {
        *self.seat.lock().unwrap() = None;
    }

    fn share(&self) -> Option<Arc<Share>> {
        self.seat.lock().unwrap().as_ref().map(|seat| seat.share.clone())
    }
}

/// The list of connections holds a place for some time after its connection has ended.
struct LeaveOnDrop(Place);

impl Drop for LeaveOnDrop {
    fn drop(&mut self) {
        self.0.leave_seat();
    }
}
