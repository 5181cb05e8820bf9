//! A TCP relay whose connections can be cut, as a network's can.

use std::collections::HashMap;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{io, thread};

pub struct Relay {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    cut: bool,
    stopped: bool,
    accepted: usize,
    open: HashMap<usize, Arc<[TcpStream; 2]>>,
}

impl Relay {
    /// Listens on a free loopback port, and passes each connection on to `upstream`.
    pub fn start(upstream: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let relay = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let shared = relay.state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut state = shared.lock().unwrap();
                if state.stopped {
                    return;
                }
                state.accepted += 1;
                if !state.cut
                    && let Ok(server) = TcpStream::connect(upstream)
                {
                    let id = state.accepted;
                    let ends = Arc::new([client, server]);
                    let shared = shared.clone();
                    state.open.insert(id, ends.clone());
                    thread::spawn(move || {
                        carry(&ends);
                        shared.lock().unwrap().open.remove(&id);
                    });
                }
            }
        });
        relay
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Ends every connection, and each new one until `restore`.
    pub fn cut(&self) {
        let mut state = self.state();
        state.cut = true;
        for end in state.open.values().flat_map(|ends| ends.iter()) {
            let _ = end.shutdown(Shutdown::Both);
        }
    }

    pub fn restore(&self) {
        self.state().cut = false;
    }

    pub fn open_connections(&self) -> usize {
        self.state().open.len()
    }

    /// How many connections were ever made to it, while cut too.
    pub fn accepted_connections(&self) -> usize {
        self.state().accepted
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.cut();
        self.state().stopped = true;
        // Wakes the listener.
        let _ = TcpStream::connect(self.address);
    }
}

/// Returns once both directions have ended.
fn carry([client, server]: &[TcpStream; 2]) {
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let how =
            if io::copy(&mut from, &mut to).is_ok() { Shutdown::Write } else { Shutdown::Both };
        let _ = to.shutdown(how);
    };
    thread::scope(|scope| {
        scope.spawn(|| copy(client, server));
        copy(server, client);
    });
}
