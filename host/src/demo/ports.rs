//! The simulated server's RCON and JSON endpoints, on loopback.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use axum::extract::State;
use axum::routing::get;
use axum::serve::Listener;
use axum::{Json, Router};
use picket_core::secret::new_token;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream, UdpSocket};

use super::SharedWorld;

const OUT_OF_BAND: &[u8] = b"\xff\xff\xff\xff";

pub struct Ports {
    pub rcon: SocketAddr,
    pub http: SocketAddr,
    pub password: String,
}

impl Ports {
    /// The ports are served for as long as the runtime lasts.
    pub async fn open(world: &SharedWorld) -> Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let rcon = socket.local_addr()?;
        let http = listener.local_addr()?;
        let password = new_token()?;
        let endpoints =
            Router::new().route("/info.json", get(info)).route("/players.json", get(players));
        let listener = GamePort { listener, world: world.clone() };
        tokio::spawn(axum::serve(listener, endpoints.with_state(world.clone())).into_future());
        tokio::spawn(serve_rcon(socket, format!("rcon {password} "), world.clone()));
        Ok(Self { rcon, http, password })
    }
}

/// It hangs up while the server is down. It stays bound, so that nothing else can take the port.
struct GamePort {
    listener: TcpListener,
    world: SharedWorld,
}

impl Listener for GamePort {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        loop {
            let accepted = Listener::accept(&mut self.listener).await;
            if self.world.lock().unwrap().is_up {
                return accepted;
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

async fn serve_rcon(socket: UdpSocket, opening: String, world: SharedWorld) -> Result<()> {
    let mut datagram = [0; 4096];
    loop {
        let (length, peer) = socket.recv_from(&mut datagram).await?;
        let Some(request) = datagram[..length].strip_prefix(OUT_OF_BAND) else { continue };
        if !world.lock().unwrap().is_up {
            continue;
        }
        let request = String::from_utf8_lossy(request);
        let reply = match (request.strip_prefix(&opening), request.strip_prefix("getinfo ")) {
            (Some(command), _) => format!("print {}", world.lock().unwrap().obey(command)?),
            (_, Some(challenge)) => {
                let online = world.lock().unwrap().players.len();
                format!(
                    "infoResponse\n\\sv_maxclients\\32\\clients\\{online}\\challenge\\{challenge}"
                )
            }
            _ => "print Invalid password.\n".to_owned(),
        };
        socket.send_to(&[OUT_OF_BAND, reply.as_bytes()].concat(), peer).await?;
    }
}

async fn info(State(world): State<SharedWorld>) -> Json<Value> {
    Json(json!({ "server": "simulated", "resources": world.lock().unwrap().running }))
}

async fn players(State(world): State<SharedWorld>) -> Json<Vec<Value>> {
    let player =
        |(id, name): (&u64, &&str)| json!({ "id": id, "name": name, "ping": 20 + id % 60 });
    Json(world.lock().unwrap().players.iter().map(player).collect())
}
