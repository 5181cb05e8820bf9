//! Takes clicks and `/status` from Discord, over a connection that Picket opens.
//!
//! `gateway` keeps one connection for each bot. `interaction` finds out who is asking, and then
//! `clicks` or `status` answers. The bot's messages are sent by `notify`.

mod clicks;
mod gateway;
mod interaction;
mod status;

use std::sync::Arc;

use picket_config::Channel;
use tokio::task::{AbortHandle, JoinSet};

use super::Api;
use super::credentials::Credentials;
use crate::notify::bot::DiscordApi;

/// One Discord application, which may post in several channels.
struct Bot {
    /// The first of them, as it was when the bot was started.
    channel: Channel,
    discord: DiscordApi,
    api: Api,
    credentials: Arc<Credentials>,
}

/// Follows the config until it is dropped, which ends the connections.
pub async fn serve(api: Api, credentials: Arc<Credentials>) {
    let mut shared = api.shared.clone();
    let mut tasks = JoinSet::new();
    let mut running: Vec<(Channel, AbortHandle)> = Vec::new();
    loop {
        shared.has_changed();
        let config = shared.config();
        // Any other edit leaves the connection alone, since a new one costs an identify.
        running.retain(|(started, task)| {
            let is_kept = |now: &Channel| now.name == started.name && is_same_bot(now, started);
            let stays = config.channels.iter().any(is_kept);
            if !stays {
                task.abort();
                shared.report_bot_error(&started.name, None);
            }
            stays
        });
        while tasks.try_join_next().is_some() {}
        for channel in &config.channels {
            if !running.iter().any(|(started, _)| is_same_bot(channel, started))
                && let Some(discord) = DiscordApi::of(channel)
            {
                let bot = Bot {
                    channel: channel.clone(),
                    discord,
                    api: api.clone(),
                    credentials: credentials.clone(),
                };
                running.push((channel.clone(), tasks.spawn(gateway::keep_up(Arc::new(bot)))));
            }
        }
        shared.changed().await;
    }
}

fn is_same_bot(channel: &Channel, bot: &Channel) -> bool {
    channel.bot.is_some() && channel.token == bot.token && channel.url() == bot.url()
}
