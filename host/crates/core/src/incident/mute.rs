//! A standing wish to hear nothing of a rule or a resource on one target.

use super::Incident;
use crate::finding::{Finding, Severity};
use crate::principal::Principal;
use crate::time::Millis;

/// It names a rule, a resource or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Mute {
    /// 0 until it is saved.
    pub id: i64,
    pub target: String,
    /// `RULE` in any pack, or `PACK/RULE`.
    pub rule: Option<String>,
    pub resource: Option<String>,
    pub by: Principal,
    pub since: Millis,
}

impl Mute {
    pub fn covers(&self, incident: &Incident) -> bool {
        let resources = incident.scale.resources.iter().collect::<Vec<_>>();
        self.target == incident.target && self.fits(incident.worst(), incident.severity, &resources)
    }

    /// For a finding on its target that is told by itself, as a watch's is.
    pub fn covers_finding(&self, finding: &Finding) -> bool {
        self.fits(finding, finding.severity, finding.fields.get("resource").as_slice())
    }

    fn fits(&self, worst: &Finding, severity: Severity, resources: &[&String]) -> bool {
        let is_rule = |rule: &String| match rule.split_once('/') {
            Some((pack, rule)) => worst.pack == pack && worst.rule == rule,
            None => worst.rule == *rule,
        };
        let is_only_resource = |wanted: &String| {
            !resources.is_empty() && resources.iter().all(|name| name.eq_ignore_ascii_case(wanted))
        };
        // A resource that hangs the server, or is the first to miss the database, is not the whole story.
        let may_cover = self.rule.is_some() || severity < Severity::Critical;
        may_cover
            && self.rule.as_ref().is_none_or(is_rule)
            && self.resource.as_ref().is_none_or(is_only_resource)
    }
}
