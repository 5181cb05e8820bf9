//! Listing, adding and removing mutes. One that could never cover anything is refused.

use std::collections::BTreeSet;

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{Mute, MuteRequest, Mutes, Whole};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::finding::Severity;
use picket_core::incident::{self, Incident};
use picket_core::job::JobId;
use picket_core::text::{clipped, is_risky};
use picket_platform::clock;

use super::caller::Caller;
use super::{Api, Failure, Reply, incidents};
use crate::present;

const MAX_MUTES: usize = 1000;
/// An incident keeps no more of a resource's name.
const NAME_BYTES: usize = 80;

struct Scope {
    target: String,
    rule: Option<String>,
    resource: Option<String>,
}

pub async fn list(State(api): State<Api>, Extension(caller): Extension<Caller>) -> Reply<Mutes> {
    let config = api.config();
    let stored = api.read(|store| store.mutes(None)).await?;
    let visible = stored.into_iter().filter(|mute| caller.sees(&mute.target));
    let mutes = visible.map(|mute| present::mute(mute, &config.redactor)).collect();
    Ok(Json(Mutes { mutes }))
}

pub async fn add(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Result<Json<MuteRequest>, JsonRejection>,
) -> Reply<Mute> {
    let Scope { target, rule, resource } = scope(&api, &caller, body?.0).await?;
    if api.read(|store| store.mutes(None)).await?.len() >= MAX_MUTES {
        let why = format!("there are {MAX_MUTES} mutes already; undo one, or turn the rule off");
        return Err(Failure(StatusCode::CONFLICT, why));
    }
    let by = caller.principal;
    let mute = incident::Mute { id: 0, target, rule, resource, by, since: clock::now() };
    let mute = api.write(move |writer| writer.add_mute(&mute)).await?;
    Ok(Json(present::mute(mute, &api.config().redactor)))
}

pub async fn remove(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Result<Path<i64>, PathRejection>,
) -> Reply<Mute> {
    let Path(id) = id?;
    let missing = || {
        let why = format!("there is no mute {id}; `picket mute` lists them with their numbers");
        Failure(StatusCode::NOT_FOUND, why)
    };
    let stored = api.read(|store| store.mutes(None)).await?;
    stored.iter().find(|mute| mute.id == id && caller.sees(&mute.target)).ok_or_else(missing)?;
    let removed = api.write(move |writer| writer.remove_mute(id, clock::now())).await?;
    let mute = removed.ok_or_else(missing)?;
    tracing::info!("{} undid mute {id} on {}", caller.principal, mute.target);
    Ok(Json(present::mute(mute, &api.config().redactor)))
}

async fn scope(api: &Api, caller: &Caller, request: MuteRequest) -> Result<Scope, Failure> {
    match request {
        MuteRequest { incident: Some(id), whole, target: None, rule: None, resource: None } => {
            scope_of(&incidents::find(api, caller, id).await?, whole)
        }
        MuteRequest { incident: None, whole: None, target: Some(target), rule, resource }
            if rule.is_some() || resource.is_some() =>
        {
            caller.check_if_limited(&api.config(), &target)?;
            check_target(api, &target).await?;
            if let Some(rule) = &rule {
                check_rule(api, rule)?;
            }
            if let Some(resource) = &resource {
                check_resource(resource)?;
            }
            Ok(Scope { target, rule, resource })
        }
        _ => Err(Failure::invalid("name an incident, or a target with a rule, a resource or both")),
    }
}

/// It is as narrow as it can be, unless `whole` widens it.
fn scope_of(incident: &Incident, whole: Option<Whole>) -> Result<Scope, Failure> {
    let id = incident.id;
    let worst = incident.worst();
    let resources = &incident.scale.resources;
    let resource = resources.first().filter(|_| resources.len() == 1).cloned();
    let objection = match whole {
        Some(Whole::Resource) if resource.is_none() => {
            Some(format!("incident {id} is not about one resource; mute its rule"))
        }
        Some(Whole::Resource) if incident.severity == Severity::Critical => Some(format!(
            "incident {id} is critical, and a resource's mute lets those through; mute its rule"
        )),
        None if worst.fallback && resource.is_none() => Some(format!(
            "no rule explains incident {id}, so this would mute other unexplained failures too; \
             mark its kind of line as harmless with `picket unexplained noise {}`",
            incident.cluster.map_or("ID".to_owned(), |cluster| cluster.to_string())
        )),
        _ => None,
    };
    if let Some(why) = objection {
        return Err(Failure::invalid(why));
    }
    Ok(Scope {
        target: incident.target.clone(),
        rule: (whole != Some(Whole::Resource)).then(|| format!("{}/{}", worst.pack, worst.rule)),
        resource: resource.filter(|_| whole != Some(Whole::Rule)),
    })
}

async fn check_target(api: &Api, target: &str) -> Result<(), Failure> {
    let watches = api.read(|store| store.watches()).await?;
    let watches = watches.into_iter().map(|watch| JobId::Watch(watch.id).to_string());
    let config = api.config();
    let targets = config.targets.iter().map(|target| target.name.clone());
    check_known("target", target, &targets.chain(watches).collect())
}

fn check_rule(api: &Api, rule: &str) -> Result<(), Failure> {
    let mut known = BTreeSet::new();
    for active in api.shared.packs().iter().flat_map(|set| &set.active) {
        let pack =
            if rule.contains('/') { format!("{}/", active.pack.name()) } else { String::new() };
        known.extend(active.pack.manifest.rules.iter().map(|rule| format!("{pack}{}", rule.id)));
    }
    check_known("rule", rule, &known)
}

fn check_known(noun: &str, name: &str, known: &BTreeSet<String>) -> Result<(), Failure> {
    if known.contains(name) {
        return Ok(());
    }
    let name = clipped(name, 2 * NAME_BYTES);
    let mut longer = known.iter().filter(|known| known.contains(&name));
    let hint = if let (Some(only), None) = (longer.next(), longer.next()) {
        format!("did you mean `{only}`?")
    } else if known.is_empty() {
        "`picket status` shows what there is".to_owned()
    } else {
        suggest(&name, known.iter().map(String::as_str))
    };
    let error = Diagnostic::new(format!("there is no {noun} `{name}`"), hint);
    Err(Failure(StatusCode::NOT_FOUND, error.to_string()))
}

/// Picket may not have met the resource yet, so only the form of its name can be checked.
fn check_resource(name: &str) -> Result<(), Failure> {
    let is_odd =
        name.trim() != name || name.chars().any(|letter| is_risky(letter) || letter == '*');
    if is_odd || !(1..=NAME_BYTES).contains(&name.len()) {
        let why = format!("give one resource's name, of 1 to {NAME_BYTES} bytes, with no wildcard");
        return Err(Failure::invalid(why));
    }
    Ok(())
}
