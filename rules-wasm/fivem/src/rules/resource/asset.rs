//! `oversized-asset`: a streamed file needs more memory than game clients can spare.

use picket_rule_sdk::{Finding, Rule, Severity};

use super::{history, name};
use crate::registry::Registry;
use crate::settings::ASSET_WARNING_MIB;
use crate::sighting::Sighting;
use crate::text::{shorten, whole_part};

const RULE: &str = "oversized-asset";

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(RULE, "A streamed asset is too large"));
    let lines = registry.lines("MiB of (?:physical|virtual) memory").for_rule(RULE);
    registry.read(lines, read);
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let (path, rest) = sighting.line.message().strip_prefix("Asset ")?.split_once(" uses ")?;
    let (resource, file) = path.split_once('/')?;
    let resource = name(resource)?;
    let file = shorten(file, 200);
    let (size, rest) = rest.split_once(" MiB of ")?;
    let mib = whole_part(size)?;
    if !sighting.line.is_from_script() {
        history::saw_asset(sighting, resource, &file, mib);
    }
    let is_over = mib > ASSET_WARNING_MIB.get(sighting);
    let severity = if is_over { Severity::Warning } else { Severity::Info };
    let finding = finding(resource, &file, mib, severity).field("mib", size);
    Some(finding.optional_field("memory", rest.split(' ').next()))
}

pub fn finding(resource: &str, file: &str, mib: u64, severity: Severity) -> Finding {
    let advice = if file.ends_with(".ytd") {
        "Scale its textures down to 2048 pixels or less and compress them, aiming for under \
         16 MiB, or remove the asset."
    } else {
        "Reduce the model's polygons and embedded textures, aiming for under 16 MiB, or remove \
         the asset."
    };
    Finding::new(
        RULE,
severity,
        format!("{resource} streams {file}, which needs {mib} MiB"),
    )
    .cause(
        "Large assets crowd others out of a client's streaming memory. Players lose textures or \
         whole roads, and may crash with ERR_STR_INFO_2.",
    )
    .advice(advice)
    .field("resource", resource)
    .field("file", file)
    .key(resource)
    .rank(mib)
}
