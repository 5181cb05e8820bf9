//! Checks all of a target's folder when a person asks, as `picket scan` would.
//!
//! The packs run on instances and a state of their own. So the check lists every fault, even those
//! that people have been told of, and it raises no incident and proposes nothing.

use anyhow::{Context, Result};
use picket_config::{Root, Target};
use picket_connectors::for_target;
use picket_core::folder_check::FolderCheck;
use picket_core::probe::CHECK_FOLDER;
use picket_engine::diagnosis::Diagnoser;
use picket_platform::clock;
use picket_store::{Changes, Durability, Store, Writer};
use tokio::runtime::Handle;

use super::Shared;
use super::probe_audit::use_of;
use super::shared::InForce;
use crate::folder::{Access, Folder, Host};

/// Saves what it finds, or why it found nothing. Call it on a thread that is outside the runtime.
pub fn check_folder(
    target: &str,
    shared: &Shared,
    writer: &Writer,
    runtime: &Handle,
) -> Result<()> {
    let in_force = shared.in_force.borrow().clone();
    let mut store = writer.store(Durability::Normal)?.masking(in_force.config.redactor.clone());
    let mut check = FolderCheck { began: clock::now(), ..FolderCheck::default() };
    let mut run = Run { in_force: &in_force, shared, runtime, store: &mut store };
    if let Err(error) = run.fill(target, &mut check) {
        check.gaps.push(for_target(&format!("{error:#}"), target));
    }
    check.took = clock::now().saturating_sub(check.began);
    store.save_folder_check(target, check)
}

struct Run<'a> {
    in_force: &'a InForce,
    shared: &'a Shared,
    runtime: &'a Handle,
    store: &'a mut Store,
}

impl Run<'_> {
    fn fill(&mut self, name: &str, check: &mut FolderCheck) -> Result<()> {
        let InForce { config, packs, links } = self.in_force;
        let Target { root, packs: wanted, .. } = config.target(name)?;
        let root: &Root = root.as_ref().context("the target has no `root`")?;
        let packs = &packs.as_ref().context("the packs are still loading")?.twin();
        let connectors = links.get(name).context("the target has gone")?;
        let redactor = &config.redactor;
        let access = Access { host: Host::Daemon(self.runtime), connectors, redactor };
        let mut folder = Folder::new(root.clone(), access);
        if let Some(why) = folder.failure() {
            anyhow::bail!("cannot read {}: {why}", root.name);
        }
        let mut diagnoser = Diagnoser::on_log_clock(name, clock::now());
        diagnoser.wanted_packs.clone_from(wanted);
        let everything = vec![("all".to_owned(), "true".to_owned())];
        let mut outcome = diagnoser.signal(packs, CHECK_FOLDER, everything, clock::now());
        loop {
            check.gaps.extend(outcome.faults.iter().map(ToString::to_string));
            check.gaps.dedup();
            outcome.findings.retain(|finding| !finding.hints.amends);
            check.add(outcome.findings);
            folder.take(outcome.asks);
            let Some(answers) = folder.next_answers(packs) else { break };
            let uses = answers.iter().map(|answer| use_of(name, answer, "", redactor));
            let changes = Changes { probe_uses: uses.collect(), ..Changes::default() };
            self.store.commit(&changes, clock::now())?;
            anyhow::ensure!(!self.shared.stop.is_cancelled(), "Picket stopped during the check");
            outcome = diagnoser.answer(packs, answers, clock::now());
        }
        check.gaps.append(&mut folder.warnings);
        anyhow::ensure!(
            folder.is_recognised || check.count > 0,
            "nothing was checked, as no pack recognises {}; `root` should be the server's own folder",
            root.name
        );
        Ok(())
    }
}
