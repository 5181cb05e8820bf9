//! What `doctor` finds out about channels and the heartbeat. It sends no message.

use picket_config::{Channel, Heartbeat, MailTls, host_of};
use picket_connectors::{Check, Failure};
use picket_core::redact::Redactor;
use reqwest::Url;
use tokio::net::TcpStream;

use super::bot::DiscordApi;
use super::email;
use super::sender::{CONNECT_WITHIN, quote};

/// It cannot vouch for a key, though it does log in to a mail server and try a Discord bot's token.
pub async fn check(channel: &Channel) -> Vec<Check> {
    let name = &channel.name;
    let url = channel.url();
    let test = format!("`picket notify test {name}` sends to it");
    if let Some(bot) = DiscordApi::of(channel) {
        return bot.check(channel, &test).await;
    }
    let Some(settings) = &channel.email else { return connect(name, &url, &test).await };
    let redactor = Redactor::new(channel.secrets());
    if let Some(error) = email::try_login(settings, |text| quote(text, &url, &redactor)).await {
        return vec![Failure::not_sent(format!("{name}: {error}")).into()];
    }
    let takes = if settings.login.is_some() { "the login" } else { "connections" };
    let exposed = (settings.tls == MailTls::None && !settings.server.is_loopback())
        .then(|| Check::warning(format!("{name} is sent to in clear text"), "remove `tls`"));
    [Check::ok(format!("{name} takes {takes}; {test}"))].into_iter().chain(exposed).collect()
}

/// A heartbeat from here would tell the monitor that a daemon runs, so none is sent.
pub async fn check_heartbeat(heartbeat: &Heartbeat) -> Vec<Check> {
    let next = "`picket status` shows whether it takes the heartbeats";
    connect("the heartbeat's monitor", &heartbeat.url(), next).await
}

async fn connect(name: &str, url: &Url, next_step: &str) -> Vec<Check> {
    let connect =
        TcpStream::connect((host_of(url), url.port_or_known_default().unwrap_or_default()));
    let connected =
        tokio::time::timeout(CONNECT_WITHIN, connect).await.map_err(Into::into).flatten();
    let peer = match connected.and_then(|stream| stream.peer_addr()) {
        Ok(peer) => peer,
        Err(error) => {
            let failure = Failure::not_sent(format!("cannot connect to {name}: {error}"));
            return vec![failure.hint("check its `url`, that it runs, and any firewall").into()];
        }
    };
    let exposed = (url.scheme() == "http" && !peer.ip().is_loopback()).then(|| {
        Check::warning(format!("{name} is sent to in clear text"), "use https, or a tunnel")
    });
    [Check::ok(format!("{name} takes connections; {next_step}"))]
        .into_iter()
        .chain(exposed)
        .collect()
}
