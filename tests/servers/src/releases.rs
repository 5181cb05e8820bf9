//! Servers that publish files: a stand-in over HTTP, and OpenSSL's own over HTTPS.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use tempfile::TempDir;

use crate::background::Background;

#[derive(Clone)]
pub enum Page {
    File(Vec<u8>),
    Redirect(String),
    /// The answer has this status, and a body that repeats the address.
    Status(u16),
    Hangs,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The path, including the query string.
    pub route: String,
    pub authorization: Option<String>,
    pub referer: Option<String>,
}

#[derive(Default)]
struct Site {
    pages: HashMap<String, Page>,
    requests: Vec<Request>,
}

/// The server stops when this is dropped.
pub struct Releases {
    pub address: SocketAddr,
    site: Arc<Mutex<Site>>,
    _serving: Background,
}

impl Releases {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let site = Arc::<Mutex<Site>>::default();
        let router = Router::new().fallback(answer).with_state(site.clone());
        let serving = Background::run(async move {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await.unwrap()
        });
        Self { address, site, _serving: serving }
    }

    /// Publishes a page, and returns its address.
    pub fn put(&self, path: &str, page: Page) -> String {
        self.site.lock().unwrap().pages.insert(format!("/{path}"), page);
        format!("http://{}/{path}", self.address)
    }

    pub fn publish(&self, path: &str, content: impl Into<Vec<u8>>) -> String {
        self.put(path, Page::File(content.into()))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.site.lock().unwrap().requests.clone()
    }
}

async fn answer(State(site): State<Arc<Mutex<Site>>>, uri: Uri, headers: HeaderMap) -> Response {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap().to_owned());
    let page = {
        let mut site = site.lock().unwrap();
        site.requests.push(Request {
            route: uri.to_string(),
            authorization: header(header::AUTHORIZATION),
            referer: header(header::REFERER),
        });
        site.pages.get(uri.path()).cloned().unwrap_or(Page::Status(404))
    };
    match page {
        Page::File(bytes) => bytes.into_response(),
        Page::Redirect(to) => Redirect::temporary(&to).into_response(),
        Page::Status(code) => {
            (StatusCode::from_u16(code).unwrap(), uri.to_string()).into_response()
        }
        Page::Hangs => std::future::pending().await,
    }
}

/// `openssl s_server`, with a certificate of its own making. It gives no `Content-Length`.
pub struct SecureReleases {
    folder: TempDir,
    address: String,
    child: Child,
    _output: BufReader<ChildStdout>,
}

impl SecureReleases {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let openssl = |words: &str| {
            let mut command = Command::new("openssl");
            command.args(words.split_whitespace()).current_dir(folder.path());
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
            command.spawn().expect("these tests need openssl")
        };
        let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
            -keyout key.pem -out cert.pem -subj /CN=releases \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        assert!(openssl(certify).wait().unwrap().success());
        let mut child = openssl("s_server -HTTP -accept 127.0.0.1:0 -cert cert.pem -key key.pem");
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let address = (&mut output)
            .lines()
            .find_map(|line| Some(line.unwrap().strip_prefix("ACCEPT ")?.to_owned()));
        Self { address: address.expect("openssl listens"), folder, child, _output: output }
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("cert.pem")
    }

    /// `head` is the status and any headers. Gives the page's address.
    pub fn put(&self, name: &str, head: &str, body: &str) -> String {
        fs::write(self.folder.path().join(name), format!("HTTP/1.0 {head}\r\n\r\n{body}")).unwrap();
        format!("https://{}/{name}", self.address)
    }
}

impl Drop for SecureReleases {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
