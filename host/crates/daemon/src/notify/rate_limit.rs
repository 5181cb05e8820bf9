//! How fast each service may be sent to.

use picket_config::Service;
use picket_core::finding::Severity;
use picket_core::outbox::RateLimit;
use picket_core::time::MINUTE;

pub fn of(service: Service) -> RateLimit {
    match service {
        // Telegram's limit is that of a group. Mail servers have their own, and say when to wait.
        Service::WeCom | Service::Telegram | Service::Email => {
            RateLimit { requests: 20, within: MINUTE }
        }
        // By default ntfy takes 60 at once, and then one every five seconds.
        Service::Ntfy => RateLimit { requests: 60, within: 5 * MINUTE },
        // PagerDuty allows about 120.
        Service::PagerDuty => RateLimit { requests: 100, within: MINUTE },
        Service::Slack => RateLimit { requests: 1, within: 1000 },
        // Discord's shorter limits come in its headers. Each message to OpenClaw costs a model's turn.
        Service::Discord | Service::OpenClaw => RateLimit { requests: 30, within: MINUTE },
        Service::Webhook => RateLimit { requests: 20, within: 1000 },
    }
}

/// Lesser messages leave part of a long limit unused, so that a critical one never waits for it.
pub fn share(service: Service, priority: Severity) -> RateLimit {
    let limit = of(service);
    let kept_free = match priority {
        _ if limit.within < MINUTE => 0,
        Severity::Critical => 0,
        Severity::Error => limit.requests / 5,
        Severity::Warning | Severity::Info => 2 * limit.requests / 5,
    };
    RateLimit { requests: limit.requests - kept_free, ..limit }
}
