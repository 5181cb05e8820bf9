//! The server's TCP port, which refuses connections while the server is stopped.

use std::net::{Ipv4Addr, SocketAddr};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{io, thread};

use tokio::net::{TcpListener, TcpSocket, TcpStream};

pub(crate) struct GamePort {
    pub(super) address: SocketAddr,
    /// Bound but never listening, so that no other test is given the port while this is shut.
    _reserved: TcpSocket,
    /// Opened by any thread, and not yet taken up by the one that serves.
    opened: Option<std::net::TcpListener>,
    serving: Option<TcpListener>,
    waker: Option<Waker>,
}

impl GamePort {
    /// It is shut at first.
    pub(super) fn reserve() -> Self {
        let reserved = TcpSocket::new_v4().unwrap();
        reserved.set_reuseaddr(true).unwrap();
        reserved.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let address = reserved.local_addr().unwrap();
        Self { address, _reserved: reserved, opened: None, serving: None, waker: None }
    }

    pub(super) fn open(&mut self) {
        if self.opened.is_some() || self.serving.is_some() {
            return;
        }
        // A process that another test is starting holds a copy of the old socket for a moment.
        let attempt = |_| {
            let bound = std::net::TcpListener::bind(self.address);
            bound.inspect_err(|_| thread::sleep(Duration::from_millis(10))).ok()
        };
        let listener = (0..1000).find_map(attempt).expect("the game port stays taken");
        listener.set_nonblocking(true).unwrap();
        self.opened = Some(listener);
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    pub(super) fn shut(&mut self) {
        self.opened = None;
        self.serving = None;
    }

    pub(super) fn poll_accept(
        &mut self,
        context: &mut Context,
    ) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        self.waker = Some(context.waker().clone());
        if let Some(listener) = self.opened.take() {
            self.serving = Some(TcpListener::from_std(listener)?);
        }
        self.serving.as_ref().map_or(Poll::Pending, |listener| listener.poll_accept(context))
    }
}
