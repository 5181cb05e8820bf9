//! Which channels a notice goes to.

use picket_config::{Channel, Service};
use picket_core::notice::{Notice, Topic};

pub fn wants(channel: &Channel, notice: &Notice) -> bool {
    let is_of_watch = matches!(notice.event, Topic::Match | Topic::Exit);
    let mut is_bad_enough = notice.severity >= channel.min_severity;
    if let Some(owner) = &notice.owner {
        let wakes_agent = is_of_watch || matches!(notice.event, Topic::Retry | Topic::TaskFailed);
        if owner.agent && wakes_agent && channel.service == Service::OpenClaw {
            return true;
        }
        if !owner.channels.is_empty() {
            return owner.channels.contains(&channel.name);
        }
        // The owner asked to hear of these, harmless ones too.
        is_bad_enough |= is_of_watch;
    }
    let names_target = |pattern: &String| match pattern.strip_suffix('*') {
        Some(start) => notice.target.starts_with(start),
        None => notice.target == *pattern,
    };
    is_bad_enough
        && channel.targets.as_ref().is_none_or(|all| all.iter().any(names_target))
        && channel.events.as_ref().is_none_or(|all| all.contains(&notice.event))
}
