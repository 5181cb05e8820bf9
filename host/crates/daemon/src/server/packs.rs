//! Reviewing packs, and editing the TOML ones.

use std::collections::HashMap;
use std::path::{Path as FilePath, PathBuf};

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{
    PackDraftRequest, PackEntry, PackSaveRequest, PackSaving, PackText, PackTrial, Packs,
    PacksFolder, ProbeUse, RevokeRequest, Revoked,
};
use picket_config::Config;
use picket_core::diagnostic::Diagnostic;
use picket_core::rights::Targets;
use picket_core::text::{clipped, with_lf};
use picket_engine::loading::sha256;
use picket_engine::packs::{ActivePack, Origin};

use super::caller::Caller;
use super::sandboxed::on_own_thread;
use super::{Api, Authenticator, Failure, Reply};
use crate::pack_editor::{Draft, Folder, effect_of};
use crate::present;
use crate::settings::{SavedFile, grants};

const USES_READ: u32 = 5000;
const USES_SHOWN: usize = 20;

type Name = Result<Path<String>, PathRejection>;
type Gate = Extension<Authenticator>;

pub async fn list(State(api): State<Api>) -> Reply<Packs> {
    let mut uses: HashMap<String, Vec<ProbeUse>> = HashMap::new();
    for stored in api.read(|store| store.probe_uses(&Targets::All, USES_READ)).await? {
        let of_pack = uses.entry(stored.pack.clone()).or_default();
        if of_pack.len() < USES_SHOWN {
            of_pack.push(present::probe_use(stored));
        }
    }
    let packs = api.loaded_packs()?;
    let config = api.config();
    let folder = Folder::new(&api.editing.config_path, &config, &packs);
    let entry = |path: PathBuf| {
        let file = folder.open(&path);
        PackEntry {
            file: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            pack: folder.pack_at(&path).map(|active| active.pack.name().to_owned()),
            readable: file.is_ok(),
            read_only: file.map_or_else(Some, |file| folder.why_read_only(&file)),
            error: error_about(&api, &path),
        }
    };
    let files = tokio::task::block_in_place(|| folder.files().into_iter().map(entry).collect());
    let on = packs.active.iter().map(|active| (active, true));
    let reviews = on.chain(packs.switched_off.iter().map(|active| (active, false))).map(
        |(active, enabled)| {
            let uses = uses.remove(active.pack.name()).unwrap_or_default();
            present::pack_review(active, enabled, uses, &config)
        },
    );
    Ok(Json(Packs { folder: folder_of(&config), files, packs: reviews.collect() }))
}

pub async fn create_folder(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
) -> Reply<PacksFolder> {
    let config = api.config();
    let path = &config.packs_dir;
    if !path.is_dir() {
        std::fs::create_dir_all(path).map_err(|error| {
            Failure::conflict(format!(
                "Picket cannot create {}: {error}; create it yourself, or set `packs_dir`",
                path.display()
            ))
        })?;
        tokio::task::block_in_place(|| api.record(&caller.principal, "created the packs folder"));
    }
    Ok(Json(folder_of(&config)))
}

pub async fn text(State(api): State<Api>, name: Name) -> Reply<PackText> {
    let Path(name) = name?;
    with_file(&api, &name, |file, folder| Ok(Json(present::pack_text(&file, folder))))
}

pub async fn try_draft(
    State(api): State<Api>,
    name: Name,
    body: Result<Json<PackDraftRequest>, JsonRejection>,
) -> Reply<PackTrial> {
    let Path(name) = name?;
    let Json(PackDraftRequest { text, target }) = body?;
    let path = with_file(&api, &name, |file, _| Ok(file.path))?;
    let mut config = (*api.config()).clone();
    if let Some(name) = target {
        let found = config.target(&name).cloned();
        config.targets =
            vec![found.map_err(|error| Failure(StatusCode::NOT_FOUND, error.to_string()))?];
    }
    let packs = api.loaded_packs()?;
    let trial = on_own_thread(move || {
        let Draft { pack, trial } = Draft::test(&path, &tidy(&text), &packs, &config.policy)?;
        let effect = pack.map(|pack| effect_of(&pack, &packs, config, api.writer.path()));
        Ok(PackTrial { effect: effect.transpose()?, ..trial })
    });
    trial.await.map(Json)
}

pub async fn save(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
    body: Result<Json<PackSaveRequest>, JsonRejection>,
) -> Reply<PackSaving> {
    let Path(name) = name?;
    let Json(PackSaveRequest { text, revision }) = body?;
    let text = tidy(&text);
    let writable = || {
        with_file(&api, &name, |file, folder| {
            file.check_revision(&revision)?;
            let why = folder.why_read_only(&file);
            why.map_or(Ok(file), |why| {
                Err(Failure::conflict(format!("{name} is read-only: {why}")))
            })
        })
    };
    let _turn = api.editing.turn.lock().await;
    let test = {
        let path = writable()?.path;
        let text = text.clone();
        let packs = api.loaded_packs()?;
        let config = api.config();
        move || Ok(Draft::test(&path, &text, &packs, &config.policy)?.trial)
    };
    let trial = on_own_thread(test).await?;
    if !trial.passed {
        return Ok(Json(PackSaving {
            saved: false,
            running: false,
            problem: None,
            revision,
            trial,
        }));
    }
    // A grant may have been written while the tests ran.
    let file = writable()?;
    let digest = sha256(&file.bytes_for(&text));
    let verb = if file.exists() { "changed" } else { "added" };
    let summary = format!("{verb} the pack file {name}, whose SHA-256 is now {digest}");
    let revision = api.save_file((&gate, &caller), &file, &text, &summary)?;
    let problem = why_not_running(&api, &file.path, &digest).await;
    Ok(Json(PackSaving { saved: true, running: problem.is_none(), problem, revision, trial }))
}

pub async fn revoke(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
    body: Result<Json<RevokeRequest>, JsonRejection>,
) -> Reply<Revoked> {
    let Path(name) = name?;
    let Json(RevokeRequest { right }) = body?;
    let right = clipped(right, 100);
    let _turn = api.editing.turn.lock().await;
    let source = api.read_config()?;
    let path = Folder::new(&api.editing.config_path, &source.config, &*api.loaded_packs()?)
        .path_of(&name)
        .ok_or_else(no_such_file)?;
    let in_lock =
        source.config.policy.pin(&path).filter(|pin| {
            pin.granted.iter().any(|granted| granted.split('@').next() == Some(&right))
        });
    if let Some(pin) = in_lock {
        let how =
            format!("the lock file grants that; run `picket pack revoke {} {right}`", pin.name);
        return Err(Failure::conflict(how));
    }
    let edited = grants::without(&source, &path, &right);
    let (text, config) = edited
        .map_err(|error| Failure::conflict(error.to_string()))?
        .ok_or_else(|| Failure::conflict(format!("no [[grant]] gives `{right}` to {name}")))?;
    api.save_file(
        (&gate, &caller),
        &source.file,
        &text,
        &format!("took {right} away from {name}"),
    )?;
    let problem = api.why_not_in_force(&config).await;
    Ok(Json(Revoked { running: problem.is_none(), problem }))
}

fn with_file<T>(
    api: &Api,
    name: &str,
    work: impl FnOnce(SavedFile, &Folder) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let packs = api.loaded_packs()?;
    let config = api.config();
    let folder = Folder::new(&api.editing.config_path, &config, &packs);
    let file = folder.open(&folder.path_of(name).ok_or_else(no_such_file)?);
    work(file.map_err(|why| Failure::conflict(format!("{name} cannot be opened: {why}")))?, &folder)
}

fn no_such_file() -> Failure {
    let why =
        "a pack's file is named with up to 64 letters, digits, `-`, `_` and `.`, and then .toml";
    Failure(StatusCode::NOT_FOUND, why.into())
}

fn folder_of(config: &Config) -> PacksFolder {
    let path = &config.packs_dir;
    PacksFolder { path: path.to_string_lossy().into_owned(), exists: path.is_dir() }
}

/// The file's own BOM and line endings are put back when it is saved.
fn tidy(text: &str) -> String {
    with_lf(text.trim_start_matches('\u{feff}'))
}

fn error_about(api: &Api, path: &FilePath) -> Option<Diagnostic> {
    let status = api.shared.status();
    status.diagnostics.iter().find(|error| error.file.as_deref() == Some(path)).cloned()
}

async fn why_not_running(api: &Api, path: &FilePath, digest: &str) -> Option<String> {
    let is_saved = |active: &&ActivePack| {
        active.pack.origin == Origin::File(path.to_owned())
            && active.pack.digest.as_deref() == Some(digest)
    };
    let has_loaded =
        || api.shared.packs().is_some_and(|packs| packs.loaded().any(|one| is_saved(&one)));
    if !api.comes_to(has_loaded).await {
        let late = "it has not loaded within 10 seconds".to_owned();
        return Some(
            error_about(api, path).map_or(late, |error| format!("it did not load: {error}")),
        );
    }
    let packs = api.shared.packs()?;
    let targets = &api.config().targets;
    let why = match packs.active.iter().find(is_saved) {
        None => "the config turns it off",
        Some(active) if active.shadow => "it is in shadow mode, so its findings are only recorded",
        Some(active) => {
            let mut all = targets.iter();
            if targets.is_empty() || all.any(|one| active.serves(&one.name, one.packs.as_deref())) {
                return None;
            }
            "no target uses it; turn it on for one"
        }
    };
    Some(why.to_owned())
}
