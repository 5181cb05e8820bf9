//! `outdated-manifest` and `manifest-missing-file`: flaws that do not keep a resource from starting.

use picket_rule_sdk::{Finding, Rule, Severity};

use super::{lifecycle, name};
use crate::line::Line;
use crate::registry::Registry;
use crate::sighting::Sighting;
use crate::text::{between, shorten};

const OUTDATED: &str = "outdated-manifest";
pub const MISSING_FILE: &str = "manifest-missing-file";
const HAS_OUTDATED: &str = " has an outdated manifest";

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(OUTDATED, "A resource has the old kind of manifest"));
    let lines = registry.lines(HAS_OUTDATED).for_rule(OUTDATED);
    registry.read(lines, outdated);

    registry.rule(Rule::new(MISSING_FILE, "A manifest names a file that is not there"));
    let lines = registry.lines(r"could not find [a-z_]+ `.*\(defined in ").for_rule(MISSING_FILE);
    registry.read(lines.context(0, 20), missing_file);
}

fn outdated(sighting: &Sighting) -> Option<Finding> {
    let (resource, _) = sighting.line.message().split_once(HAS_OUTDATED)?;
    let resource = name(resource).filter(|name| !name.contains(' '))?;
    let finding =
        Finding::new(OUTDATED, Severity::Warning, format!("{resource} has an outdated manifest"))
            .cause("It has a __resource.lua. That still works, but without newer features.")
            .advice(
                "Rename the file to fxmanifest.lua, and put `fx_version 'cerulean'` and \
                 `game 'gta5'` in place of its resource_manifest_version.",
            )
            .field("resource", resource)
            .key(resource);
    Some(finding)
}

fn missing_file(sighting: &Sighting) -> Option<Finding> {
    let (kind, rest) = sighting.line.message().strip_prefix("could not find ")?.split_once(" `")?;
    let file = shorten(rest.split_once("` (defined in ")?.0, 200);
    let resource = owner(sighting);
    let subject = resource.as_deref().unwrap_or("A resource");
    let cause = if kind.ends_with("script") {
        "The resource starts without this script, so parts of it will not work."
    } else {
        "Players do not get this file. That does no harm if nothing uses it."
    };
    let summary = format!("{subject} lists {file} in its manifest, and has no such file");
    let finding = Finding::new(MISSING_FILE, Severity::Warning, summary)
        .cause(cause)
        .advice("Check the path and its case, or take it out of the manifest.")
        .key(resource.as_deref().unwrap_or(&file))
        .optional_field("resource", resource.as_deref())
        .field("file", file)
        .optional_field("place", between(rest, "(defined in ", ")").map(|at| shorten(at, 80)))
        .rank(kind.ends_with("script").into());
    Some(finding)
}

/// The channel has only the start of a long name. The line of the resource's start has it all.
fn owner(sighting: &Sighting) -> Option<String> {
    let channel = sighting.line.channel.as_ref();
    let cut = channel.and_then(|channel| channel.name().strip_prefix("resources:"));
    let started = |line: Line| lifecycle::started_in(&line).map(str::to_owned);
    let next = sighting.following().find_map(started);
    next.filter(|name| name.starts_with(cut.unwrap_or_default()))
        .or(cut.and_then(name).map(str::to_owned))
}
