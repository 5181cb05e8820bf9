//! What a click on a button does. The outbox then edits the message, as after any other decision.

use picket_config::{Channel, Config};
use picket_core::action::ApprovalAnswer;
use picket_core::incident::{Handling, Incident};
use picket_core::outbox::Post;
use picket_core::rights::UserRole;
use picket_core::time::{DAY, HOUR};
use picket_executor::NotTaken;
use picket_platform::clock;

use super::interaction::{EDIT_IS_COMING, Exchange, LEFT_TO_OTHERS, Person};
use crate::notify::bot::{Button, Subject, View, room};
use crate::server::{Api, Failure};

const OUT_OF_DATE: &str = "That button is out of date, so nothing was done.";
/// The real error goes to the log, since it can name files.
const BROKEN: &str =
    "Picket could not save that, so it may not have been done. See `picket status`.";

pub async fn answer(exchange: &Exchange) {
    let api = &exchange.bot.api;
    let mut found = find_post(exchange, &api.config()).await;
    if found.is_none() {
        tokio::time::sleep(LEFT_TO_OTHERS).await;
        found = find_post(exchange, &api.config()).await;
    }
    let Some((channel, post)) = found else { return exchange.reply(OUT_OF_DATE).await };
    if let Err(why) = exchange.person(&api.config(), &channel) {
        return exchange.reply(&why).await;
    }
    // This comes before any write, which may wait for longer than Discord does.
    if !exchange.defer(EDIT_IS_COMING).await {
        return;
    }
    let refusal = press(exchange, &channel.name, post).await.unwrap_or_else(|Failure(_, error)| {
        tracing::warn!("a click in Discord has failed: {error}");
        Some(BROKEN.to_owned())
    });
    if let Some(why) = refusal {
        exchange.follow_up(&why).await;
    }
}

async fn find_post(exchange: &Exchange, config: &Config) -> Option<(Channel, Post)> {
    let id = exchange.interaction.message.as_ref()?.id.clone();
    let channels: Vec<Channel> = exchange.channels(config).into_iter().cloned().collect();
    let found = exchange.bot.api.read(move |store| {
        for channel in channels {
            if let Some(room) = room(&channel)
                && let Some(post) = store.post(room, &id)?
            {
                return Ok(Some((channel, post)));
            }
        }
        Ok(None)
    });
    found.await.ok().flatten()
}

/// Gives why nothing was done, if the person should hear of that. Only a button that the post would
/// have now can be pressed, and only with the rights that the person has now.
async fn press(exchange: &Exchange, channel: &str, post: Post) -> Result<Option<String>, Failure> {
    let api = &exchange.bot.api;
    let config = api.config();
    let channel = exchange.channels(&config).into_iter().find(|known| known.name == channel);
    let Some(channel) = channel.cloned() else { return Ok(Some(OUT_OF_DATE.to_owned())) };
    let person = match exchange.person(&config, &channel) {
        Ok(person) => person,
        Err(why) => return Ok(Some(why)),
    };
    let View { subject, buttons, .. } =
        api.read(move |store| View::of_post(store, &config, &channel, post, clock::now())).await?;
    let clicked = exchange.interaction.data.custom_id.as_deref();
    let button = buttons.into_iter().find(|button| Some(button.id().as_str()) == clicked);
    let now = clock::now();
    match (subject, button) {
        (Subject::Approval(action), Some(Button::Approve(digest))) => {
            decide(api, person, action.id, true, digest).await
        }
        (Subject::Approval(action), Some(Button::Deny(digest))) => {
            decide(api, person, action.id, false, digest).await
        }
        (Subject::Incidents(all), Some(Button::Acknowledge)) => {
            handle(api, person, all, Handling::Acknowledge).await
        }
        (Subject::Incidents(all), Some(Button::SilenceForHour)) => {
            handle(api, person, all, Handling::SilenceUntil(now + HOUR)).await
        }
        (Subject::Incidents(all), Some(Button::SilenceForDay)) => {
            handle(api, person, all, Handling::SilenceUntil(now + DAY)).await
        }
        (_, Some(Button::Acknowledged)) => Ok(None),
        (Subject::Approval(action), None) if action.decided_by.is_some() => {
            Ok(Some(already(action.approved)))
        }
        _ => Ok(Some(OUT_OF_DATE.to_owned())),
    }
}

async fn decide(
    api: &Api,
    Person { principal, rights }: Person,
    action: i64,
    approved: bool,
    digest: String,
) -> Result<Option<String>, Failure> {
    let answer = ApprovalAnswer { action, approved, by: principal, rights, digest: Some(digest) };
    Ok(match api.executor.decide(answer).await.map_err(Failure::broken)? {
        Ok(_) => None,
        Err(NotTaken::Settled(action)) if action.decided_by.is_some() => {
            Some(already(action.approved))
        }
        Err(NotTaken::Settled(_) | NotTaken::Changed(_)) => Some(OUT_OF_DATE.to_owned()),
        Err(NotTaken::Missing(_)) => Some(not_staff()),
        Err(NotTaken::Forbidden(why)) => Some(format!("Nothing was done: {why}.")),
    })
}

async fn handle(
    api: &Api,
    Person { principal, rights }: Person,
    mut incidents: Vec<Incident>,
    handling: Handling,
) -> Result<Option<String>, Failure> {
    incidents.retain(Incident::is_open);
    let open = incidents.len();
    incidents.retain(|incident| rights.allow(UserRole::Staff, &incident.target));
    let refusal = match incidents.len() {
        0 => Some(not_staff()),
        own if own < open => Some("That was done only for your own targets.".to_owned()),
        _ => None,
    };
    api.write(move |writer| {
        for incident in incidents {
            writer.handle_incident(incident.id, handling, principal.clone(), clock::now())?;
        }
        Ok(refusal)
    })
    .await
}

fn already(approved: bool) -> String {
    let verdict = if approved { "approved" } else { "denied" };
    format!("It was already {verdict}, so this click did nothing.")
}

fn not_staff() -> String {
    "Nothing was done: only this target's staff and admins can answer it.".to_owned()
}
