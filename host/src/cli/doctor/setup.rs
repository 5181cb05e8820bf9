//! The checks that need no connection.

use std::path::Path;

use anyhow::Result;
use picket_config::Config;
use picket_connectors::{Check, Grade, idle_grants};
use picket_core::diagnostic::Diagnostic;
use picket_core::text::counted;
use picket_daemon::checkup::Checks;
use picket_daemon::checkup::file::{exposure, repository_of};
use picket_daemon::present::how_to_grant;
use picket_daemon::server::check_certificate;
use picket_engine::loading;

use crate::cli::local_packs;

pub fn check(path: &Path, config: &Config) -> Result<Checks> {
    let loaded =
        format!("{} has {}", path.display(), counted(config.targets.len() as u64, "target"));
    let mut checks = vec![("config", Check::ok(loaded))];
    checks.extend(exposure(path, config).into_iter().map(|check| ("config", check)));
    checks.extend(
        idle_grants(config)
            .into_iter()
            .map(|diagnostic| ("config", graded(Grade::Warning, diagnostic))),
    );
    if !config.listen.ip().is_loopback() {
        let message = format!(
            "{} is open to the network, and the API's token travels in clear text",
            config.listen
        );
        checks.push((
            "config",
            Check::warning(
                message,
                "listen on 127.0.0.1, and reach it through [tls], a proxy or a tunnel",
            ),
        ));
    }
    if let Some(tls) = &config.tls {
        let check = match check_certificate(tls) {
            Ok(()) => {
                Check::ok(format!("{} and its key can serve HTTPS", tls.certificate.display()))
            }
            Err(diagnostic) => graded(Grade::Failed, diagnostic),
        };
        checks.push(("tls", check));
    }
    checks.extend(shared_user(config).map(|check| ("agent", check)));
    if let Some(repository) = repository_of(&config.state_dir) {
        let message = format!(
            "the state, with its tokens, is inside the repository {}",
            repository.display()
        );
        checks.push((
            "state",
            Check::warning(message, "remove `state_dir`, to use your own data folder"),
        ));
    }
    let (packs, mut diagnostics) = local_packs::assemble(None, true, Some(config))?;
    diagnostics.extend(loading::unknown_packs(config, &packs));
    checks.push((
        "packs",
        Check::ok(format!("{} loaded", counted(packs.active.len() as u64, "pack"))),
    ));
    checks.extend(
        diagnostics.into_iter().map(|diagnostic| ("packs", graded(Grade::Failed, diagnostic))),
    );
    for active in &packs.active {
        let message = format!("{} has probes that are not granted", active.pack.name());
        let how = how_to_grant(active, &config.policy);
        checks.extend(how.map(|how| ("packs", Check::warning(message, how))));
    }
    Ok(checks)
}

fn shared_user(config: &Config) -> Option<Check> {
    let has_agents = config.agent.may_start_anything() || config.tasks.runner(None).is_some();
    let is_at_risk =
        (has_agents || !config.agent.actions.is_empty()) && config.agent.run_with.is_empty();
    is_at_risk.then(|| {
        Check::warning(
            "an agent with a shell as this user, and whatever Picket starts for it, can read the \
             operator's token and approve its own requests",
            "run Picket as a user of its own, and set `run_with` in [agent]; see docs/agents.md",
        )
    })
}

fn graded(grade: Grade, mut diagnostic: Diagnostic) -> Check {
    let hint = diagnostic.hint.take();
    Check { grade, message: diagnostic.to_string(), hint }
}
