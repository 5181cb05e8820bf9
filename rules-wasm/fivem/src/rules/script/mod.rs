//! `script-error`: a resource's Lua, JavaScript or C# raised an error.

mod causes;
mod explain;
mod failure;
pub mod stack;

pub use explain::missing_export;
pub use failure::Failure;
use failure::unloaded_script;
use picket_rule_sdk::{Finding, Rule, Severity};
use stack::{Location, is_frame, with_place};

use super::resource::recovery;
use super::{database, resource, server};
use crate::line::Line;
use crate::registry::{Registry, containing, opening_with};
use crate::sighting::Sighting;
use crate::text::{contains_any, shorten, starts_with_any, without_numbers};

pub const RULE: &str = "script-error";
const REJECTION: &str = "UnhandledPromiseRejectionWarning: ";
/// How many lines of an error's text may come before its stack.
const MAX_TEXT_LINES: usize = 4;

pub fn declare(registry: &mut Registry) {
    registry.rule(
        Rule::new(RULE, "A script raised an error")
            .yields_to(database::QUERY_ERROR)
            .yields_to(database::CONNECTION_LOST),
    );
    let tail = opening_with(&format!("{}|Failed to load script|[A-Za-z]*Error: ", stack::FRAME));
    let tail = registry.manifest.pattern(format!(r"{tail}|[\]║] *$"));
    let errors = registry.lines(containing(failure::openings().chain([REJECTION])));
    let errors = errors.for_rule(RULE).context(1, MAX_TEXT_LINES as u32 + 1).trace(tail);
    registry.read(errors, read_error);

    let unloaded = registry.lines("Failed to load script ").for_rule(RULE).context(20, 0);
    registry.read(unloaded, read_unloaded);
}

fn read_error(sighting: &Sighting) -> Option<Finding> {
    let line = &sighting.line;
    let failure = Failure::parse(line);
    if failure.is_none() && !is_rejection(line) {
        return None;
    }
    let tail = tail(line, sighting.following());
    let failure = failure.or_else(|| {
        let in_fxserver = line.is_from_script()
            || tail.iter().any(|next| contains_any(&next.body, &["citizen:/", "(@", "at @"]));
        in_fxserver.then(|| Failure::raised(line.message()))
    })?;
    if database::explains(line, failure.error, &tail) {
        return None;
    }
    let native = sighting.count_before(|earlier| earlier.message().starts_with("InvokeNative: "));
    Some(diagnose(sighting, line, failure, &tail).covers(native, tail.len() as u32))
}

/// Reads the engine's `Failed to load script` line, when it came too late to join the script's
/// error, or without one.
fn read_unloaded(sighting: &Sighting) -> Option<Finding> {
    let script = unloaded_script(&sighting.line)?;
    let mut between = Vec::new();
    for line in sighting.preceding() {
        let failure = Failure::parse(&line).filter(|_| !line.is_hearsay());
        if let Some(failure) = failure
            .filter(|failure| failure.unloaded.is_some_and(|unloaded| unloaded.ends_with(script)))
        {
            let distance = between.len() as u32 + 1;
            let tail = tail(&line, between.into_iter().rev());
            let adjoins = tail.len() as u32 + 1 == distance;
            return Some(
                diagnose(sighting, &line, failure, &tail)
                    .covers(if adjoins { distance } else { 0 }, 0),
            );
        }
        between.push(line);
    }
    let script = shorten(script, 200);
    let resource = resource::loading_before(sighting);
    let summary = match &resource {
        Some(resource) => format!("{resource} failed to load {script}"),
        None => format!("Script {script} did not load"),
    };
    let mut finding = Finding::new(RULE, Severity::Error, summary)
        .cause("The file is missing, unreadable or has an error. Its resource runs without it.")
        .advice("Check its name and case against fxmanifest.lua, and read the lines above this.")
        .field("file", &script)
        .key(&script)
        .shows(3, 0);
    if let Some(provider) = script.strip_prefix('@').and_then(|path| path.split('/').next()) {
        finding = recovery::provided_by(provider).into_iter().fold(finding, Finding::caused_by);
    }
    let Some(resource) = resource else { return Some(finding) };
    let key = shorten(&format!("{resource} {script}"), 200);
    let finding = finding.field("resource", &resource).key(key);
    Some(recovery::until_loaded(sighting, finding, &resource))
}

fn is_rejection(line: &Line) -> bool {
    line.body.strip_suffix(line.message()).is_some_and(|labels| labels.contains(REJECTION))
        && !is_node_footnote(line)
}

fn is_node_footnote(line: &Line) -> bool {
    let notes = ["Unhandled promise rejection. ", "[DEP0018]", "(Use `FXServer"];
    starts_with_any(line.message(), &notes)
}

/// The lines that belong to the error at `head`: the rest of its text, then its stack.
pub fn tail(head: &Line, following: impl Iterator<Item = Line>) -> Vec<Line> {
    // Without a channel, little tells the error's text from the next message.
    let max_text = if head.channel.is_some() { MAX_TEXT_LINES } else { 1 };
    let mut lines = Vec::new();
    let mut length = 0;
    let mut text_lines = 0;
    for line in following {
        if unloaded_script(&line).is_some() && !line.is_hearsay() {
            lines.push(line);
            return lines;
        }
        if line.channel != head.channel && !(line.is_blank() && line.channel.is_none()) {
            break;
        }
        if is_frame(&line) || is_node_footnote(&line) {
            length = lines.len() + 1;
            text_lines = 0;
        } else if !line.is_blank() {
            text_lines += 1;
            if text_lines > max_text || starts_another(&line) {
                break;
            }
        }
        lines.push(line);
    }
    lines.truncate(length);
    lines
}

/// Whether the line opens a message of its own.
pub fn starts_another(line: &Line) -> bool {
    !line.tags.is_empty()
        || Failure::parse(line).is_some_and(|_| !line.indented || line.channel.is_none())
        || is_rejection(line)
        || database::opens_message(line)
}

fn diagnose(sighting: &Sighting, head: &Line, failure: Failure, tail: &[Line]) -> Finding {
    let (resource, place) = blame(head, &failure, tail);
    let resource = resource.as_deref();
    let place = place.as_ref();
    let error = match failure.error {
        "" => tail.iter().find(|next| !next.is_blank()).map_or("no message", Line::message),
        error => error,
    };
    let error = shorten(error, 200);
    if error == "not enough memory" || error.starts_with("System.OutOfMemoryException") {
        return with_place(server::script_out_of_memory(resource), resource, place);
    }
    let subject = shorten(resource.unwrap_or("A script"), 80);
    let spot = place.map(|place| format!("{}:{}", place.path_from(resource), place.line));
    let (mut cause, advice) = explain::explain(&error);
    let summary = match (&spot, failure.unloaded) {
        (Some(spot), Some(_)) => format!("{subject} failed to load at {spot}: {error}"),
        (None, Some(script)) => format!("{subject} failed to load {script}: {error}"),
        (Some(spot), None) => format!("{subject} failed at {spot}: {error}"),
        (None, None) => format!("{subject} failed: {error}"),
    };
    if failure.unloaded.is_some() {
        cause.push_str(" The resource still counts as started, without this script.");
    }
    let key = format!("{subject} {}", spot.unwrap_or_else(|| without_numbers(&error)));
    let finding = with_place(Finding::new(RULE, Severity::Error, summary), resource, place)
        .optional_field("file", failure.unloaded.filter(|_| place.is_none()))
        .field("error", error)
        .cause(cause)
        .advice(advice)
        .key(shorten(&key, 200));
    let finding = causes::add(finding, head, &failure, tail, resource);
    match resource.filter(|_| failure.unloaded.is_some()) {
        Some(resource) => recovery::until_loaded(sighting, finding, &shorten(resource, 128)),
        None => finding,
    }
}

/// The resource at fault and the place in it, taken from the most reliable source.
fn blame(head: &Line, failure: &Failure, tail: &[Line]) -> (Option<String>, Option<Location>) {
    let frames = || tail.iter().filter_map(Location::in_frame);
    let running = failure.resource.or(head.script());
    // The channel's name may be cut, so it is only the start of the resource's.
    let is_own = |place: &Location| match (&place.resource, running) {
        (Some(owner), Some(running)) => owner.starts_with(running),
        _ => false,
    };
    let place = failure.location.clone().or_else(|| frames().find(is_own));
    let owner = place.as_ref().and_then(|place| place.resource.clone());
    let named = failure.resource.map(str::to_owned);
    // A shared library that fails to load leaves the resource that included it broken.
    let resource = if failure.unloaded.is_some() { named } else { owner.or(named) };
    let place = place.or_else(|| frames().next());
    let resource =
        resource.or_else(|| resource::printing(head)).or_else(|| place.as_ref()?.resource.clone());
    (resource, place)
}
