//! `picket user`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_api::Client;
use picket_api::wire::{self, Invitation, RightsRequest, UserRequest};
use picket_core::rights::UserRole;
use picket_core::text::counted;

use super::args::Query;
use super::style::{DIM, local, warn};
use super::write_json;

#[derive(clap::Subcommand)]
pub enum User {
    /// Add a user, and print the link with which they choose a password
    Add(WithRights),
    /// List the users, with their roles
    List(Query),
    /// Change a user's role or targets
    Set(NewRights),
    /// Print a new link for a user; their password and sessions end now
    Invite(Named),
    /// Print a token with a user's rights, for the API; it replaces their last
    Token(Named),
    /// Remove a user; their sessions and token end now
    Remove(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// What they sign in with, and what the audit calls them
    name: String,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Args)]
pub struct WithRights {
    #[command(flatten)]
    user: Named,
    /// A viewer reads; staff also approve, act and silence; an admin also manages users
    #[arg(long, value_name = "viewer|staff|admin")]
    role: UserRole,
    /// Limit them to this target; repeat it for more. Without it a new user has all, and any other
    /// keeps theirs
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
}

#[derive(clap::Args)]
pub struct NewRights {
    #[command(flatten)]
    rights: WithRights,
    /// Lift their limit to some targets
    #[arg(long, conflicts_with = "target")]
    all_targets: bool,
}

impl WithRights {
    fn targets(&self) -> Option<BTreeSet<String>> {
        (!self.target.is_empty()).then(|| self.target.iter().cloned().collect())
    }
}

pub fn run(command: &User) -> Result<ExitCode> {
    match command {
        User::Add(args) => {
            let Named { name, query } = &args.user;
            let client = query.client()?;
            let request =
                UserRequest { name: name.clone(), role: args.role, targets: args.targets() };
            write_invitation(&client, client.add_user(&request)?, query.json)?;
        }
        User::List(query) => write_list(&query.client()?.users()?, query.json)?,
        User::Set(NewRights { rights, all_targets }) => {
            let Named { name, query } = &rights.user;
            let client = query.client()?;
            let mut targets = rights.targets();
            if targets.is_none() && !all_targets {
                let mut users = client.users()?.into_iter();
                targets = users.find(|user| user.name == *name).and_then(|user| user.targets);
            }
            let user = client.set_rights(name, &RightsRequest { role: rights.role, targets })?;
            write_result(&user, query.json, &format!("{}.", standing(&user)))?;
        }
        User::Invite(Named { name, query }) => {
            let client = query.client()?;
            write_invitation(&client, client.invite_again(name)?, query.json)?;
        }
        User::Token(Named { name, query }) => {
            let issued = query.client()?.new_user_token(name)?;
            write_result(&issued, query.json, &issued.token)?;
        }
        User::Remove(Named { name, query }) => {
            let user = query.client()?.remove_user(name)?;
            let words = format!("{} is removed, and is signed out everywhere.", user.name);
            write_result(&user, query.json, &words)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn write_result(value: &impl serde::Serialize, json: bool, words: &str) -> io::Result<()> {
    if json { write_json(&mut io::stdout(), value) } else { writeln!(io::stdout(), "{words}") }
}

fn write_invitation(client: &Client, mut invitation: Invitation, json: bool) -> io::Result<()> {
    let link = invitation.link.clone().unwrap_or_else(|| invitation.link_to(&client.site()));
    invitation.link = Some(link.clone());
    let words = format!(
        "{}. Send them this link in private. It works once, within 2 days:\n\n  {link}\n",
        standing(&invitation.user)
    );
    write_result(&invitation, json, &words)?;
    if !json && !link.starts_with("https://") {
        warn(
            "Picket takes passwords only over HTTPS, on this machine or through an SSH tunnel. For \
             a phone, set an https `public_url` as docs/team.md shows, and invite them again.",
        );
    }
    Ok(())
}

fn write_list(users: &[wire::User], json: bool) -> io::Result<()> {
    let out = &mut anstream::stdout().lock();
    if json {
        return users.iter().try_for_each(|user| write_json(&mut io::stdout(), user));
    }
    if users.is_empty() {
        return writeln!(
            out,
            "There are no users. Invite one with `picket user add NAME --role staff`."
        );
    }
    let names = users.iter().map(|user| user.name.len()).fold("NAME".len(), usize::max);
    let places = users.iter().map(|user| targets(user).len()).fold("TARGETS".len(), usize::max);
    writeln!(out, "{DIM}{:names$}  ROLE    {:places$}  ACCESS{DIM:#}", "NAME", "TARGETS")?;
    for user in users {
        let access = match user.invited_until {
            Some(expires) => format!("invited until {}", local(expires)),
            None if user.has_password => {
                format!("password, {}", counted(user.sessions as u64, "session"))
            }
            None => "no password, and the invitation has run out".to_owned(),
        };
        let token = if user.has_token { "; has a token" } else { "" };
        let role = user.role.name();
        writeln!(
            out,
            "{:names$}  {role:6}  {:places$}  {access}{token}",
            user.name,
            targets(user)
        )?;
    }
    Ok(())
}

/// Such as "ana is staff on rp".
fn standing(user: &wire::User) -> String {
    let role = match user.role {
        UserRole::Viewer => "a viewer",
        UserRole::Staff => "staff",
        UserRole::Admin => "an admin",
    };
    format!("{} is {role} on {}", user.name, targets(user))
}

fn targets(user: &wire::User) -> String {
    match &user.targets {
        Some(names) => Vec::from_iter(names.iter().map(String::as_str)).join(", "),
        None => "all targets".to_owned(),
    }
}
