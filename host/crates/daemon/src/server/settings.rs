//! The forms through which an admin changes the config.

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{
    Settings, SettingsForm, SettingsOutcome, SettingsRequest, SettingsResult, SetupObjection,
    SetupTrial,
};
use picket_connectors::Grade;
use picket_engine::packs::PackSet;
use serde_json::json;

use super::caller::Caller;
use super::setup::{Body, unquoted};
use super::{Api, Authenticator, Failure, Reply, access};
use crate::present;
use crate::settings::{Draft, Form, Source, Subject, keyed_digest};
use crate::setup::Trial;

const EDITS_SHOWN: u32 = 100;

type Id = Result<Path<String>, PathRejection>;
type Gate = Extension<Authenticator>;
type Request = Body<SettingsRequest>;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Test,
    Trust,
    Save,
    Remove,
}

pub async fn list(State(api): State<Api>) -> Reply<Settings> {
    let packs = api.loaded_packs()?;
    let writable = api.read_config().and_then(|source| Ok(source.file.check_writable()?));
    let read_only = writable.err().map(|Failure(_, why)| why);
    let path = api.editing.config_path.to_string_lossy().into_owned();
    let edits = api.read(|store| store.edits(EDITS_SHOWN)).await?;
    let edits = edits.into_iter().map(present::edit).collect();
    Ok(Json(Settings { edits, ..present::settings(path, &api.config(), &packs, read_only) }))
}

pub async fn form(State(api): State<Api>, id: Id) -> Reply<SettingsForm> {
    let subject = subject(id)?;
    let source = api.read_config()?;
    let form = form_of(&source, &subject, &*api.loaded_packs()?)?;
    Ok(Json(present::settings_form(form, &source)))
}

pub async fn test(
    api: State<Api>,
    gate: Gate,
    caller: Extension<Caller>,
    id: Id,
    body: Request,
) -> Reply<SettingsResult> {
    take(Step::Test, &api, (&gate, &caller), id, body).await.map(Json)
}

pub async fn trust(
    api: State<Api>,
    gate: Gate,
    caller: Extension<Caller>,
    id: Id,
    body: Request,
) -> Reply<SettingsResult> {
    take(Step::Trust, &api, (&gate, &caller), id, body).await.map(Json)
}

pub async fn save(
    api: State<Api>,
    gate: Gate,
    caller: Extension<Caller>,
    id: Id,
    body: Request,
) -> Reply<SettingsResult> {
    take(Step::Save, &api, (&gate, &caller), id, body).await.map(Json)
}

pub async fn remove(
    api: State<Api>,
    gate: Gate,
    caller: Extension<Caller>,
    id: Id,
    body: Request,
) -> Reply<SettingsResult> {
    take(Step::Remove, &api, (&gate, &caller), id, body).await.map(Json)
}

async fn take(
    step: Step,
    api: &Api,
    (gate, caller): (&Authenticator, &Caller),
    id: Id,
    body: Request,
) -> Result<SettingsResult, Failure> {
    let subject = subject(id)?;
    let SettingsRequest { revision, answers, anyway, fingerprint } = unquoted(body)?;
    let mut warnings = api.editing.turn.lock().await;
    let packs = api.loaded_packs()?;
    let source = api.read_config()?;
    source.file.check_revision(&revision)?;
    source.file.check_writable()?;
    let form = form_of(&source, &subject, &packs)?;
    let result = |outcome, trial: Trial| SettingsResult {
        outcome,
        trial: present::setup_trial(Ok(trial)),
        anyway: None,
        running: false,
        problem: None,
        revision: revision.clone(),
    };
    let refused = |why: SetupObjection| {
        let empty = result(SettingsOutcome::Refused, Trial::default());
        Ok(SettingsResult { trial: SetupTrial { objection: Some(why), ..empty.trial }, ..empty })
    };

    let draft = match step {
        Step::Remove => Draft::of_removal(&source, &form).map(Some),
        _ => Draft::of_answers(&source, &form, &answers, &packs).await,
    };
    let draft = match draft {
        Ok(Some(draft)) => draft,
        Ok(None) => return Ok(result(SettingsOutcome::Unchanged, Trial::default())),
        Err(why) => return refused(why),
    };
    if draft.changes_access && !gate.is_fresh(caller) {
        return Err(access::stale());
    }
    if step == Step::Trust {
        let fingerprint = fingerprint
            .ok_or_else(|| Failure::invalid("send the `fingerprint` that was compared"))?;
        if let Err(why) = draft.trust(&source, &fingerprint).await {
            return refused(why);
        }
        let summary = format!("trusted the key of an SSH host, in the form {subject}");
        tokio::task::block_in_place(|| api.record(&caller.principal, &summary));
    }

    let saves = matches!(step, Step::Save | Step::Remove);
    let request = json!([format!("{:?}", caller.bearer), revision, draft.text]).to_string();
    let request = keyed_digest(request.as_bytes());
    let is_overruled = warnings.take(&request).is_some_and(|token| saves && anyway == Some(token));
    let trial = if is_overruled { Trial::default() } else { draft.try_out(&source).await };
    if trial.checks.iter().any(|(_, check)| check.grade != Grade::Ok) {
        let anyway = Some(warnings.add(request).map_err(Failure::broken)?);
        return Ok(SettingsResult { anyway, ..result(SettingsOutcome::Warned, trial) });
    } else if !saves {
        return Ok(result(SettingsOutcome::Passed, trial));
    }
    let remark = if is_overruled { ", in spite of a warning" } else { "" };
    let summary = format!("{}{remark}", draft.summary);
    let revision = api.save_file((gate, caller), &source.file, &draft.text, &summary)?;
    let problem = api.why_not_in_force(&draft.config).await;
    let saved = result(SettingsOutcome::Saved, trial);
    Ok(SettingsResult { running: problem.is_none(), problem, revision, ..saved })
}

fn subject(id: Id) -> Result<Subject, Failure> {
    Subject::parse(&id?.0).ok_or_else(|| {
        let why = "there is no such form; use target, target:NAME, channel, channel:NAME, model, \
                   dry-run, pack:NAME or pack:NAME:TARGET";
        Failure(StatusCode::NOT_FOUND, why.into())
    })
}

fn form_of(source: &Source, subject: &Subject, packs: &PackSet) -> Result<Form, Failure> {
    source.form(subject, packs).map_err(|error| Failure(StatusCode::NOT_FOUND, error.to_string()))
}
