//! RCON and `getinfo`.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::UdpSocket;

use super::{PASSWORD_CHECK, SLOTS, Server, Shared};

const HEADER: &[u8] = b"\xff\xff\xff\xff";
const MAX_REQUEST_BYTES: usize = 4096;
const DISCARDED_REPLY_BYTES: usize = 8192;

pub(super) async fn serve(socket: std::net::UdpSocket, server: Shared) {
    let socket = Arc::new(UdpSocket::from_std(socket).unwrap());
    let mut buffer = [0; MAX_REQUEST_BYTES];
    while let Ok((length, peer)) = socket.recv_from(&mut buffer).await {
        let mut server = server.lock().unwrap();
        let Some(reply) = answer(&mut server, &buffer[..length], peer) else { continue };
        let reply = [HEADER, reply.as_bytes()].concat();
        if !server.drops_replies && reply.len() < DISCARDED_REPLY_BYTES {
            let socket = socket.clone();
            let delay = server.reply_delay;
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                socket.send_to(&reply, peer).await.ok();
            });
        }
    }
}

fn answer(server: &mut Server, datagram: &[u8], peer: SocketAddr) -> Option<String> {
    let request = str::from_utf8(datagram.strip_prefix(HEADER)?).ok()?;
    match request.split_once([' ', '\n'])? {
        _ if server.console.has_quit => None,
        ("rcon", rest) => Some(format!("print {}", rcon(server, rest, peer)?)),
        ("getinfo", challenge) if challenge.len() <= 8 => Some(format!(
            "infoResponse\n\\sv_maxclients\\{SLOTS}\\clients\\{}\\challenge\\{challenge}\
             \\gamename\\CitizenFX\\protocol\\4\\hostname\\Stand-in\\gametype\\\\mapname\\\\iv\\1",
            server.console.players.len()
        )),
        _ => None,
    }
}

fn rcon(server: &mut Server, request: &str, peer: SocketAddr) -> Option<String> {
    server.rcon_datagrams += 1;
    if server.limits.as_mut().is_some_and(|limits| !limits.rcon.take()) {
        return None;
    }
    let (password, command) = request.split_once([' ', '\n'])?;
    if password.is_empty() || command.is_empty() {
        return None;
    }
    if server.password.is_empty() {
        return Some("The server must set rcon_password to be able to use this command.\n".into());
    }
    if password != server.password {
        return Some("Invalid password.\n".into());
    }
    if command == PASSWORD_CHECK {
        server.password_checks += 1;
    } else {
        server.commands.push(command.to_owned());
    }
    if server.console.is_hung {
        return None;
    }
    server.console.print("rcon", &format!("Rcon from {peer}\n{command}"));
    Some(server.console.run(command, "rcon/"))
}
