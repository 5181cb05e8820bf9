//! Shows the driver a tunnel as one TCP connection.
//!
//! The driver takes a Unix socket to be private from end to end: there it skips TLS without a
//! word, and gives MySQL the password in clear.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use tokio::net::{TcpListener, UnixStream};
use tokio::sync::oneshot;

/// Time for the goodbye to pass, without which the server logs an aborted connection.
const LINGER: Duration = Duration::from_secs(1);

/// Dropping it cuts the connection.
pub struct Bridge {
    pub address: SocketAddr,
    finish: oneshot::Sender<()>,
}

impl Bridge {
    pub async fn open(tunnel: &Path) -> io::Result<Self> {
        let mut far = UnixStream::connect(tunnel).await?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let (finish, finished) = oneshot::channel();
        let carry = async move {
            let (mut near, _) = listener.accept().await?;
            // Should another process get in first, our login fails and cuts it off.
            drop(listener);
            near.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut near, &mut far).await
        };
        let end = async {
            if finished.await.is_ok() {
                tokio::time::sleep(LINGER).await;
            }
        };
        tokio::spawn(async {
            tokio::select! {
                _ = carry => {}
                () = end => {}
            }
        });
        Ok(Self { address, finish })
    }

    /// Lets the last bytes through before the cut.
    pub fn finish(self) {
        let _ = self.finish.send(());
    }
}
