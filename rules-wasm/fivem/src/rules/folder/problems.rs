//! The words of each problem in the folder.
//!
//! One that the log reports too has the same rule, key and subject, so that they are one incident.

use picket_rule_sdk::probe::Answer;
use picket_rule_sdk::{Finding, Quote, Severity};

use super::clashes::Clash;
use super::exports::Explanation;
use super::records::{Contents, FactKind, Listed, Manifest, Resource, Role, Spot, place};
use super::shelf::Shelf;
use super::{CONFIG_ERROR, DUPLICATE, STREAM_CONFLICT, UNBUILT, discover, inspect};
use crate::rules::resource::{MISSING_DEPENDENCY, MISSING_FILE, START_FAILED, asset, recovery};
use crate::rules::script;
use crate::text::{shorten, some_of};

/// These name the file and the line, so they outrank the log's account of the same fault.
const RANK: u64 = 2;

fn at(rule: &str, severity: Severity, summary: String, quote: Quote) -> Finding {
    Finding::new(rule, severity, summary).field("place", place(&quote)).quote(quote).rank(RANK)
}

/// Evidence for a problem with a whole file or folder.
pub fn whole(path: &str, remark: &str) -> Quote {
    Spot { line: 1, text: format!("({remark})") }.quote(path)
}

fn until_started(finding: Finding, resource: &str) -> Finding {
    let finding = finding.key(resource).about(recovery::running(resource));
    if finding.severity == Severity::Error { finding.until_recovered() } else { finding }
}

pub fn how_to_install(shelf: Shelf, name: &str) -> String {
    if let Some(path) = discover::buried(shelf, name) {
        format!(
            "It is at {path}, which is too deep. Move it up, or put the name of each folder above \
             it in [brackets]."
        )
    } else if let Some(path) = discover::lookalike(shelf, name) {
        format!("Rename {path} to exactly {name}, or use that folder's name.")
    } else {
        format!("Put {name} in the resources folder under exactly that name, or remove the line.")
    }
}

pub fn not_found(shelf: Shelf, name: &str, quote: Quote) -> Finding {
    let cause = format!("{} starts it, and no resource has that name.", place(&quote));
    let finding = at(START_FAILED, Severity::Error, format!("{name} was not found"), quote)
        .cause(cause)
        .advice(how_to_install(shelf, name))
        .field("resource", name);
    until_started(finding, name)
}

pub fn empty_category(name: &str, quote: Quote) -> Finding {
    let cause =
        format!("{} starts it, and no folder of that name holds a resource.", place(&quote));
    let summary = format!("{name} is a category with no resources");
    let finding = at(START_FAILED, Severity::Warning, summary, quote)
        .cause(cause)
        .advice("Check the folder's name and its case, or remove the line.")
        .field("resource", name);
    until_started(finding, name)
}

pub fn missing_cfg(file: &str, quote: Quote) -> Finding {
    let summary = format!("{} runs {file}, which is not there", place(&quote));
    at(CONFIG_ERROR, Severity::Error, summary, quote)
        .cause("The server starts without the settings, permissions and resources in that file.")
        .advice(
            "Check the path and its case, or remove the line. Paths start at the server's folder.",
        )
        .field("file", file)
        .key(file)
}

pub fn missing_dependency(shelf: Shelf, name: &str, dependency: &str, quote: Quote) -> Finding {
    let cause = format!("{} depends on it, so {name} does not start.", place(&quote));
    let summary = format!("{name} needs {dependency}, which is not installed");
    let finding = at(MISSING_DEPENDENCY, Severity::Error, summary, quote)
        .cause(cause)
        .advice(how_to_install(shelf, dependency))
        .field("resource", name)
        .field("dependency", dependency);
    until_started(finding, dependency)
}

/// None if FXServer may be able to load it. `starter` is the line that starts it, if any does.
pub fn unloadable(resource: &Resource, starter: Option<&Quote>) -> Option<Finding> {
    let Resource { path, .. } = resource;
    let name = resource.name();
    let severity = if starter.is_some() { Severity::Error } else { Severity::Warning };
    let absent = |what: &str| {
        let quote = starter.cloned().unwrap_or_else(|| whole(path, "no fxmanifest.lua"));
        at(START_FAILED, severity, format!("{name} {what}"), quote)
    };
    let finding = match &resource.manifest {
        _ if resource.is_ambiguous => return None,
        Manifest::Unreadable | Manifest::Read(_) => return None,
        Manifest::Invalid { error, quote } => at(
            START_FAILED,
            severity,
            format!("{name} has a manifest that is not valid Lua"),
            quote.clone(),
        )
        .cause(format!("{}: {error}.", place(quote)))
        .advice("Look there and just above for a missing comma, quote or bracket."),
        Manifest::Absent { nested, is_source } => match &nested[..] {
            [] if *is_source => absent("is source code that has not been built")
                .cause(format!("{path} has a package.json, and no fxmanifest.lua."))
                .advice(USE_RELEASE),
            [] => absent("has no manifest")
                .cause(format!("{path} has no fxmanifest.lua, so it is not a resource."))
                .advice("Install it again, or remove the line that starts it."),
            [inner] => absent("is nested too deep")
                .cause(format!("Its manifest is in {inner}, where FXServer does not look."))
                .advice(format!("Move what is in {inner} up into {path}.")),
            several => absent("holds resources that are nested too deep")
                .cause(format!("FXServer does not find {}.", some_of(several, 3)))
                .advice(format!("Rename {path} to [{name}], with the brackets.")),
        },
    };
    Some(until_started(finding.field("resource", name), name))
}

const USE_RELEASE: &str =
    "Download the resource's release instead of its source code, or build it as its README says.";

pub fn unbuilt(resource: &Resource, listed: &Listed) -> Finding {
    let name = resource.name();
    let quote = resource.quote(&listed.spot);
    let cause = format!("{} lists {}, which only a build makes.", place(&quote), listed.value);
    at(UNBUILT, Severity::Error, format!("{name} is source code that has not been built"), quote)
        .cause(cause)
        .advice(USE_RELEASE)
        .field("resource", name)
        .field("file", &listed.value)
        .key(name)
}

pub fn duplicate(first: &Resource, second: &str) -> Finding {
    let name = first.name();
    let used = if first.is_ambiguous { "only one of them" } else { "only the first" };
    let summary = format!("{name} is in more than one place");
    Finding::new(DUPLICATE, Severity::Warning, summary)
        .cause(format!("It is at {} and at {second}. FXServer uses {used}.", first.path))
        .advice("Keep the copy that you want, and move the other out of the resources folder.")
        .field("resource", name)
        .quote(whole(second, &format!("also at {}", first.path)))
        .key(name)
}

pub fn missing_files(resource: &Resource, missing: &[Listed]) -> Option<Finding> {
    let name = resource.name();
    let script = missing.iter().find(|listed| listed.role != Role::Other);
    let worst = script.or(missing.first())?;
    let others = || missing.iter().filter(|listed| listed.value != worst.value);
    let quote = resource.quote(&worst.spot);
    let effect = if script.is_some() {
        "The resource starts without this script, so parts of it will not work."
    } else {
        "Players do not get this file. That does no harm if nothing uses it."
    };
    let mut cause = format!("It is listed at {}. {effect}", place(&quote));
    let names: Vec<&str> = others().map(|listed| listed.value.as_str()).collect();
    if !names.is_empty() {
        cause = format!("{cause} Also missing: {}.", some_of(&names, 5));
    }
    let summary = format!("{name} lists {} in its manifest, and has no such file", worst.value);
    let finding = at(MISSING_FILE, Severity::Warning, summary, quote)
        .cause(cause)
        .advice("Check the path and its case, or take it out of the manifest.")
        .field("resource", name)
        .field("file", &worst.value)
        .key(name);
    Some(others().map(|listed| resource.quote(&listed.spot)).fold(finding, Finding::quote))
}

/// The log shows only the server's scripts, so it cannot show that a client's is mended.
fn unloaded(finding: Finding, resource: &str, spot: &str, role: Role) -> Finding {
    let finding =
        finding.field("resource", resource).key(shorten(&format!("{resource} {spot}"), 200));
    if role == Role::ServerScript {
        finding.about(recovery::scripts(resource)).until_recovered()
    } else {
        finding
    }
}

pub fn missing_import(
    shelf: Shelf,
    resource: &Resource,
    import: &Listed,
    provider: &str,
    is_installed: bool,
) -> Finding {
    let name = resource.name();
    let quote = resource.quote(&import.spot);
    let cause = format!("It is listed at {}. {name} starts without it.", place(&quote));
    let (lack, advice) = if is_installed {
        (
            "has no such file",
            format!("Check the path, or install the version of {provider} that has it."),
        )
    } else {
        ("is not installed", how_to_install(shelf, provider))
    };
    let summary = format!("{name} imports {}, and {provider} {lack}", import.value);
    let finding = at(script::RULE, Severity::Error, summary, quote)
        .cause(cause)
        .advice(advice)
        .field("file", &import.value)
        .caused_by(recovery::running(provider));
    unloaded(finding, name, &import.value, import.role)
}

fn in_script(resource: &Resource, file: &str, spot: &Spot, role: Role, what: &str) -> Finding {
    let name = resource.name();
    let line = format!("{file}:{}", spot.line);
    let quote = spot.quote(&format!("{}/{file}", resource.path));
    let finding =
        at(script::RULE, Severity::Error, format!("{name} cannot load {line}: {what}"), quote)
            .field("file", file)
            .field("line", spot.line.to_string())
            .field("error", what);
    unloaded(finding, name, &line, role)
}

pub fn invalid_script(
    resource: &Resource,
    file: &str,
    error: &str,
    spot: &Spot,
    role: Role,
) -> Finding {
    let finding = in_script(resource, file, spot, role, error);
    if error == inspect::HAS_BOM {
        finding
            .cause("Lua takes the invisible mark for a syntax error, so none of the file runs.")
            .advice("Save the file as UTF-8 without BOM.")
    } else {
        finding.cause("The file has a syntax error, so none of it runs.").advice(
            "Look at that line and just above it for a missing comma, bracket, quote or `end`, or \
             undo the last edit.",
        )
    }
}

pub fn early_call(
    resource: &Resource,
    file: &str,
    spot: &Spot,
    role: Role,
    why: Explanation,
) -> Finding {
    let what = format!("it calls {} in {}, which {}", why.export, why.provider, why.brief);
    in_script(resource, file, spot, role, &what)
        .cause(format!("{} The rest of the file does not run.", why.cause))
        .advice(why.advice)
        .caused_by(recovery::running(&why.provider))
}

pub fn oversized(resource: &Resource, contents: &Contents, limit_mib: u64) -> Option<Finding> {
    let is_over = |bytes: u64| bytes >> 20 > limit_mib;
    let (fact, bytes) = contents.largest_asset().filter(|(_, bytes)| is_over(*bytes))?;
    let is_physical = matches!(fact.kind, FactKind::Large { is_physical: true, .. });
    let file = super::records::file_name(&fact.file);
    let mut finding = asset::finding(resource.name(), file, bytes >> 20, Severity::Warning)
        .field("mib", format!("{}.{}", bytes >> 20, (bytes % (1 << 20) * 10) >> 20))
        .field("memory", if is_physical { "physical" } else { "virtual" });
    let mut large: Vec<(u64, &str)> = Vec::new();
    for fact in &contents.facts {
        if let FactKind::Large { bytes, .. } = fact.kind
            && is_over(bytes)
        {
            large.push((bytes >> 20, &fact.file));
        }
    }
    large.sort_unstable();
    for (mib, file) in large.into_iter().rev() {
        let path = format!("{}/{file}", resource.path);
        finding = finding.quote(whole(&path, &format!("needs {mib} MiB")));
    }
    Some(finding)
}

pub fn clash(resource: &str, clash: &Clash) -> Finding {
    let Clash { other, count, examples, paths } = clash;
    let what = match count {
        1 => format!("a different {}", examples[0]),
        _ => format!("{count} different files of the same names, such as {}", examples.join(", ")),
    };
    let mut both = [resource, other];
    both.sort_unstable();
    let summary = format!("{} and {} each stream {what}", both[0], both[1]);
    Finding::new(STREAM_CONFLICT, Severity::Warning, summary)
        .cause(format!(
            "The game knows a streamed file by its name alone, so players get only one of {} and \
             {}. That can break a map or a vehicle.",
            paths[0], paths[1]
        ))
        .advice("Delete the copy that you do not want, or merge the two.")
        .field("resource", resource)
        .field("other", other)
        .field("file", &examples[0])
        .quote(whole(&paths[1], &format!("differs from {}", paths[0])))
        .key(both.join(" "))
}

/// Without this, a scan that could not look would say that nothing is wrong.
pub fn unlisted(answer: &Answer) -> Finding {
    let path = &answer.path;
    let why = if answer.why.is_empty() { "it has too much in it" } else { &answer.why };
    at(
        super::PROBLEMS,
        Severity::Warning,
        format!("{path} was not checked"),
        whole(path, "not listed"),
    )
    .cause(format!("It cannot be listed: {why}. So no resource is reported as absent."))
    .advice("Make it a readable folder inside the server's own, and scan again.")
    .key(path)
}
