//! Which channels a notice goes to.

use picket_config::{Channel, Service};
use picket_core::finding::Severity;
use picket_core::notice::{Notice, Topic};

/// The event under which the channel takes the notice, if it does. An all-clear also needs the
/// channel to have heard of its incident.
pub fn event_for(channel: &Channel, notice: &Notice) -> Option<Topic> {
    // Good news must page nobody. An alert is closed by its incident's end, all-clear or not.
    if channel.service == Service::PagerDuty && notice.severity == Severity::Info {
        return None;
    }
    let takes = |event: &Topic| channel.events.as_ref().is_none_or(|all| all.contains(event));
    let event = Some(notice.event);
    let is_of_watch = matches!(notice.event, Topic::Match | Topic::Exit);
    let mut is_bad_enough =
        notice.severity >= channel.min_severity || notice.event == Topic::Recovery;
    if let Some(owner) = &notice.owner {
        let wakes_agent = is_of_watch || matches!(notice.event, Topic::Retry | Topic::TaskFailed);
        if owner.agent && wakes_agent && channel.service == Service::OpenClaw {
            return event;
        }
        if !owner.channels.is_empty() {
            return event.filter(|_| owner.channels.contains(&channel.name));
        }
        // The owner asked to hear of these, harmless ones too.
        is_bad_enough |= is_of_watch;
    }
    if !is_bad_enough || !channel.covers(&notice.target) {
        return None;
    }
    // A boot's errors are told only in its summary, so a channel that takes incidents needs that.
    let stand_in = (notice.event == Topic::Boot).then_some(Topic::Incident);
    event.into_iter().chain(stand_in).find(takes)
}
