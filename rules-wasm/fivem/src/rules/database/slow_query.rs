//! `slow-query`: a query took long, or returned so many rows that it soon will.

use picket_rule_sdk::{Finding, Rule, Severity};

use super::{DATABASE, is_from_driver, sql, tagged_caller};
use crate::line::Line;
use crate::registry::Registry;
use crate::rules::script;
use crate::settings::SLOW_QUERY_MS;
use crate::sighting::Sighting;
use crate::text::{duration, shorten, split_digits, whole_part};

const RULE: &str = "slow-query";
pub const TOOK: &str = "ms to execute ";
pub const ROWS: &str = " executed a query with an oversized result set (";
/// A player notices a wait this long.
const ERROR_MS: u64 = 5000;

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(RULE, "A database query was slow"));
    let query = registry.manifest.pattern(sql::regex());
    let mut lines = registry.lines("ms to execute (?:a |[0-9])|with an oversized result set");
    let tagged = r"(?:\[WARNING\] \[|Slow Query Warning\] \[).*[0-9] ?ms\]";
    lines.any_of.push(registry.manifest.pattern(tagged));
    registry.read(lines.for_rule(RULE).trace(query), |sighting| {
        oxmysql(sighting).or_else(|| mysql_async(sighting)).or_else(|| too_many_rows(sighting))
    });
}

/// The milliseconds in a tag such as `347ms`.
pub fn time_tag(tag: &str) -> Option<&str> {
    let ms = tag.strip_suffix("ms")?.trim_end();
    whole_part(ms).map(|_| ms)
}

/// `garage took 312.5ms to execute a query!`, then the query.
fn oxmysql(sighting: &Sighting) -> Option<Finding> {
    let (resource, rest) = sighting.line.message().split_once(' ')?;
    let (ms, what) = rest.strip_prefix("took ")?.split_once(TOOK)?;
    let is_oxmysql = what.contains('!') || is_from_driver(&sighting.line);
    is_oxmysql.then(|| slow(sighting, Some(resource), ms, ""))?
}

/// `[MySQL] [WARNING] [garage] [347ms] <query>`
fn mysql_async(sighting: &Sighting) -> Option<Finding> {
    let line = &sighting.line;
    let ms = line.tags.iter().find_map(|tag| time_tag(tag))?;
    let is_query = is_from_driver(line) || sql::is_statement(line.message());
    is_query.then(|| slow(sighting, tagged_caller(line), ms, line.message()))?
}

fn slow(sighting: &Sighting, resource: Option<&str>, ms: &str, start: &str) -> Option<Finding> {
    let line = &sighting.line;
    let time = whole_part(ms)?;
    let severity = if time >= SLOW_QUERY_MS.get(sighting) {
        if time >= ERROR_MS { Severity::Error } else { Severity::Warning }
    } else if line.has_tag("WARNING") || line.has_tag("Slow Query Warning") {
        Severity::Info
    } else {
        // Under `mysql_debug`, oxmysql reports every query in the same words.
        return None;
    };
    let subject = shorten(resource.unwrap_or("a resource"), 80);
    let finding =
        Finding::new(RULE, severity, format!("A query of {subject} took {}", duration(time)))
            .cause(
                "The query reads more rows than it needs, or the database is busy. The time \
                 includes any server hitch, so slow queries at boot usually mean nothing.",
            )
            .advice(
                "If the same query keeps coming back, run EXPLAIN on it and index the columns in \
                 its WHERE clause. If all are slow, check the database's disk and load.",
            )
            .optional_field("resource", resource)
            .field("ms", ms)
            .rank(time)
            .caused_by(DATABASE)
            .key(subject);
    Some(with_query(finding, sighting, start))
}

fn too_many_rows(sighting: &Sighting) -> Option<Finding> {
    let (resource, rest) = sighting.line.message().split_once(ROWS)?;
    let (rows, _) = split_digits(rest).filter(|_| !resource.contains(' '))?;
    let subject = shorten(resource, 80);
    let finding =
        Finding::new(RULE, Severity::Warning, format!("A query of {subject} returned {rows} rows"))
            .cause("Handing so many rows to a script stalls the server, and more so as they grow.")
            .advice("Narrow the query with WHERE or LIMIT, or delete rows that are not needed.")
            .field("resource", resource)
            .field("rows", rows)
            .key(subject);
    Some(with_query(finding, sighting, ""))
}

/// Covers the lines of the query, which begins with `start` on the hit's own line.
fn with_query(finding: Finding, sighting: &Sighting, start: &str) -> Finding {
    let length = sighting.count_after(|line| {
        line.channel == sighting.line.channel
            && !script::starts_another(line)
            && (sql::is_query(line) || sql::is_parameters(line) || is_continuation(line))
    });
    let lines: Vec<Line> = sighting.following().take(length as usize).collect();
    let query = [start].into_iter().chain(lines.iter().map(|line| line.body.as_str()));
    finding.optional_field("query", sql::excerpt(query)).covers(0, length)
}

/// Pasted logs without channels are often indented throughout.
fn is_continuation(line: &Line) -> bool {
    line.indented && line.channel.is_some()
}
