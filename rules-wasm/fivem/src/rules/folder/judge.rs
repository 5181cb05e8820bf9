//! Turns what was read of each started resource into problems.

use picket_rule_sdk::{Context, Finding};

use super::check::{Check, Progress};
use super::exports::Lack;
use super::records::{self, Contents, FactKind, Resource, Start, is_shipped};
use super::{clashes, inspect, problems};
use crate::settings::ASSET_WARNING_MIB;

pub fn step(check: &mut Check, context: &Context) -> Progress {
    let asset_limit = ASSET_WARNING_MIB.of(context);
    check.step_through(&check.inspected(), |check, name| {
        let Some(resource) = Resource::find(check.shelf, &name) else { return };
        let Some(mut contents) = Contents::of(&name) else { return };
        contents.is_settled = !contents.has_unread;
        contents.save(check.shelf, &name);
        if resource.is_ambiguous {
            return;
        }
        let mut found = missing_imports(check, &resource);
        found.extend(contents.unbuilt.iter().map(|listed| problems::unbuilt(&resource, listed)));
        found.extend(problems::missing_files(&resource, &contents.missing));
        found.extend(scripts(check, &resource, &contents));
        found.extend(problems::oversized(&resource, &contents, asset_limit));
        found.extend(clashes::of(check, &name).iter().map(|clash| problems::clash(&name, clash)));
        check.problems().extend(found.into_iter().map(Into::into));
    })
}

fn missing_imports(check: &Check, resource: &Resource) -> Vec<Finding> {
    let shelf = check.shelf;
    let Some(declared) = resource.declared().filter(|declared| !declared.is_computed) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for import in &declared.imports {
        let Some((provider, _)) = import.value[1..].split_once('/') else { continue };
        let is_installed = records::resolve(shelf, provider).is_some();
        let is_missing = if is_installed {
            let path = inspect::import_path(shelf, &import.value);
            path.and_then(|path| shelf.noted("import-is-missing", &path)) == Some(true)
        } else {
            // An absent dependency has a finding already.
            check.has_all_resources
                && !is_shipped(provider)
                && declared.dependencies.iter().all(|listed| listed.value != provider)
        };
        if is_missing {
            found.push(problems::missing_import(shelf, resource, import, provider, is_installed));
        }
    }
    found
}

fn scripts(check: &Check, resource: &Resource, contents: &Contents) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut last_failed = "";
    for fact in &contents.facts {
        match &fact.kind {
            FactKind::Invalid { error, spot, role } => {
                found.push(problems::invalid_script(resource, &fact.file, error, spot, *role));
            }
            // A script ends at its first error.
            FactKind::Calls { provider, export, spot, role } if fact.file != last_failed => {
                if let Some(lack) = lack_at_load(check, resource, provider) {
                    last_failed = &fact.file;
                    let explanation = lack.explain(check.shelf, resource.name(), provider, export);
                    found.push(problems::early_call(
                        resource,
                        &fact.file,
                        spot,
                        *role,
                        explanation,
                    ));
                }
            }
            _ => {}
        }
    }
    found
}

/// Why the provider's exports are surely not there while the caller loads, if they are not.
fn lack_at_load(check: &Check, caller: &Resource, provider: &str) -> Option<Lack> {
    let Start::At(position) = caller.start else { return None };
    let declared = caller.declared()?;
    let is_declared = declared.dependencies.iter().any(|listed| listed.value == provider)
        || declared
            .imports
            .iter()
            .any(|listed| listed.value[1..].split('/').next() == Some(provider));
    if is_declared || is_shipped(provider) || !check.has_order || !check.has_all_resources {
        return None;
    }
    let mut candidates = records::providers(check.shelf, provider);
    candidates.extend(Resource::find(check.shelf, provider));
    let may_be_there = |candidate: &Resource| match candidate.start {
        Start::At(other) | Start::Stopped(other) => other <= position,
        Start::Never => false,
        // One that fails has a finding of its own.
        Start::Waiting | Start::Fails | Start::ByHand => true,
    };
    if candidates.iter().any(may_be_there) {
        None
    } else if candidates.iter().any(Resource::runs) {
        Some(Lack::StartsLater)
    } else if check.has_bridge {
        None
    } else if candidates.is_empty() {
        Some(Lack::NotInstalled)
    } else {
        Some(Lack::NotStarted)
    }
}
