//! A standing wish to hear nothing of a rule or a resource on one target.

use super::Incident;
use crate::finding::Severity;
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
        let worst = incident.worst();
        let is_rule = |rule: &String| match rule.split_once('/') {
            Some((pack, rule)) => worst.pack == pack && worst.rule == rule,
            None => worst.rule == *rule,
        };
        let resources = &incident.scale.resources;
        let is_only_resource = |wanted: &String| {
            !resources.is_empty() && resources.iter().all(|name| name.eq_ignore_ascii_case(wanted))
        };
        // A resource that hangs the server, or is the first to miss the database, is not the whole story.
        let may_cover = self.rule.is_some() || incident.severity < Severity::Critical;
        self.target == incident.target
            && may_cover
            && self.rule.as_ref().is_none_or(is_rule)
            && self.resource.as_ref().is_none_or(is_only_resource)
    }
}
