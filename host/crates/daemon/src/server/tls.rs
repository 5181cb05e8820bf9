//! Serves HTTPS as `[tls]` says, and takes up a new certificate or address as it runs.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use axum::Router;
use picket_config::Tls;
use picket_core::diagnostic::Diagnostic;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{Error, ServerConfig};

use super::listener;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, PartialEq)]
struct Files {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

/// Dropping it closes the port and its connections.
#[derive(Default)]
pub struct TlsServer {
    /// The last good pair of files. Each new connection takes the acceptor that is current.
    loaded: Option<(Files, watch::Sender<TlsAcceptor>)>,
    address: Option<SocketAddr>,
    task: JoinSet<()>,
}

/// For `doctor`.
pub fn check_certificate(tls: &Tls) -> Result<(), Diagnostic> {
    Files::read(tls)?.acceptor(tls).map(drop)
}

impl TlsServer {
    /// Call this again and again. While the files are bad, the last good certificate stays in use.
    pub async fn follow(&mut self, tls: Tls, router: &Router) -> Result<(), Diagnostic> {
        let address = tls.listen;
        let loaded = self.load(tls).await.map_err(|mut error| {
            let effect = if self.loaded.is_some() {
                "the last good certificate stays in use"
            } else {
                "HTTPS is off"
            };
            error.message = format!("{}, so {effect}", error.message);
            error
        });
        loaded.and(self.listen(address, router).await)
    }

    async fn load(&mut self, tls: Tls) -> Result<(), Diagnostic> {
        let paths = tls.clone();
        let read = tokio::task::spawn_blocking(move || Files::read(&paths));
        let files = read.await.map_err(Diagnostic::of)??;
        match &mut self.loaded {
            Some((known, _)) if *known == files => {}
            Some((known, acceptor)) => {
                acceptor.send_replace(files.acceptor(&tls)?);
                *known = files;
                tracing::info!("serving the new certificate in {}", tls.certificate.display());
            }
            None => {
                let acceptor = watch::Sender::new(files.acceptor(&tls)?);
                self.loaded = Some((files, acceptor));
            }
        }
        Ok(())
    }

    async fn listen(&mut self, address: SocketAddr, router: &Router) -> Result<(), Diagnostic> {
        let Some((_, acceptor)) = self.loaded.as_ref().filter(|_| self.address != Some(address))
        else {
            return Ok(());
        };
        self.address = None;
        self.task.shutdown().await;
        let mut socket = TcpListener::bind(address).await.map_err(|error| {
            let hint = "give another `listen` in [tls]; a port below 1024 needs root's rights";
            Diagnostic::new(format!("cannot serve HTTPS on {address}: {error}"), hint)
        })?;
        tracing::info!("serving HTTPS on {}", socket.local_addr().unwrap_or(address));
        let router = router.clone();
        let acceptor = acceptor.subscribe();
        self.task.spawn(async move { listener::accept(&mut socket, router, Some(acceptor)).await });
        self.address = Some(address);
        Ok(())
    }
}

impl Files {
    fn read(tls: &Tls) -> Result<Self, Diagnostic> {
        Ok(Self { certificate: read(&tls.certificate)?, key: read(&tls.key)? })
    }

    /// The parser's own errors are left out, as they can quote a line of the key.
    fn acceptor(&self, tls: &Tls) -> Result<TlsAcceptor, Diagnostic> {
        let chain =
            CertificateDer::pem_slice_iter(&self.certificate).collect::<Result<Vec<_>, _>>();
        let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or_else(|| {
            let hint = "give the PEM file that has BEGIN CERTIFICATE in it, such as fullchain.pem";
            Diagnostic::new("it holds no whole certificate", hint).in_file(&tls.certificate)
        })?;
        let key = PrivateKeyDer::from_pem_slice(&self.key).map_err(|_| {
            let hint = "give a PEM key that has no passphrase, such as privkey.pem";
            Diagnostic::new("it holds no private key that can be read", hint).in_file(&tls.key)
        })?;
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
        let config = config.map_err(|error| {
            let message = match error {
                Error::InconsistentKeys(_) => {
                    format!("its key is not the one in {}", tls.key.display())
                }
                other => format!("it cannot be used with its key: {other}"),
            };
            let hint = "give the certificate and the key that were issued together";
            Diagnostic::new(message, hint).in_file(&tls.certificate)
        })?;
        Ok(Arc::new(config).into())
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let unreadable = |error| Diagnostic::unreadable(path, &error);
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(
            Diagnostic::new("it is not a file of 1 MiB or less", "give a PEM file").in_file(path)
        );
    }
    fs::read(path).map_err(unreadable)
}
