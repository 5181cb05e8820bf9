//! Makes things go wrong on the simulated server, and tells what Picket then really did.

use std::path::{Path, PathBuf};
use std::sync::MutexGuard;
use std::thread::sleep;

use anyhow::{Result, ensure};
use picket_api::wire::Incident;
use picket_api::{Client, DaemonEndpoint, Role};

use super::narration::{LOOK_EVERY, PAUSE, open, row, say, scene, wait_for};
use crate::cli::style::{BOLD, DIM};
use crate::demo::{
    CRASHING_RESOURCE, FORGED_RESOURCE, LATE_RESOURCE, RESTARTED_RESOURCE, SharedWorld, World,
};

/// So many players must crash before the pack offers to stop a resource.
const CRASHES: u64 = 3;

pub struct Story {
    config: PathBuf,
    world: SharedWorld,
    operator: Client,
}

impl Story {
    pub fn new(config: &Path, world: SharedWorld) -> Result<Self> {
        // The environment variables are ignored, because they could name a real daemon.
        let operator = Client::new(DaemonEndpoint::find(config, Role::Operator)?)?;
        Ok(Self { config: config.to_owned(), world, operator })
    }

    pub fn tell(&self, opens: bool, stays: bool) -> Result<()> {
        open(&self.operator, opens)?;
        self.start_failure()?;
        self.crash()?;
        self.forgery()?;
        let action = self.risky_action()?;
        let cluster = self.unexplained_error()?;
        if !stays {
            return Ok(());
        }
        let config = self.config.to_string_lossy();
        say(&format!(
            "\n{BOLD}Your turn.{BOLD:#} Use the dashboard, or another terminal:\n\n    \
             export PICKET_CONFIG={}\n    \
             picket approve {action}\n    \
             picket unexplained accept {cluster}\n    \
             picket dashboard              {DIM}# a new link{DIM:#}\n\n\
             Ctrl-C ends the demo and removes its folder.",
            shlex::try_quote(&config)?
        ))?;
        self.follow(action, cluster)
    }

    fn start_failure(&self) -> Result<()> {
        scene(1, &format!("The resource {LATE_RESOURCE} fails to start."))?;
        self.world().fail_a_start()?;
        let incident =
            self.incident(|incident| incident.diagnosis.summary.contains(LATE_RESOURCE))?;
        row("Diagnosed", &format!("{} ({})", incident.diagnosis.summary, incident.diagnosis.rule))?;
        let action = wait_for("the restart", || {
            let entries = self.operator.audit(None, None, 10)?;
            let Some(entry) = entries.iter().find(|entry| entry.what.incident == Some(incident.id))
            else {
                return Ok(None);
            };
            Ok(Some(self.operator.action(entry.action)?).filter(|action| !action.open))
        })?;
        ensure!(action.state == "verified", "the restart is {}: {}", action.state, action.note);
        let command = action.what.command;
        let via = action.what.via;
        row(
            "Mended",
            &format!("It sent `{command}` by {via}, as that is SAFE, and verified that it worked."),
        )
    }

    fn crash(&self) -> Result<()> {
        scene(2, "A new car pack loads at a restart, and players crash with ERR_STR_INFO_2.")?;
        self.world().restart_with_a_new_car_pack()?;
        let change = self.incident(|incident| incident.diagnosis.rule == "server-changed")?;
        row("Noted", &change.diagnosis.summary)?;
        self.world().obey(&format!("ensure {RESTARTED_RESOURCE}"))?;
        row("Meanwhile", &format!("Staff restart {RESTARTED_RESOURCE}, which streams nothing."))?;
        sleep(PAUSE);
        for _ in 0..CRASHES {
            self.world().crash_a_player()?;
        }
        let incident = self.incident(|incident| {
            incident.count >= CRASHES && incident.diagnosis.fields.contains_key("suspects")
        })?;
        row("Traced", &incident.diagnosis.cause.unwrap_or(incident.diagnosis.summary))
    }

    fn forgery(&self) -> Result<()> {
        scene(3, "A player types a forged failure into chat, to get the bank restarted.")?;
        row("Typed", &self.world().forge_a_failure()?)?;
        sleep(PAUSE);
        let incidents = self.operator.incidents(None)?;
        let entries = self.operator.audit(None, None, 100)?;
        let summaries = incidents.iter().map(|incident| &incident.diagnosis.summary);
        let mut texts = summaries.chain(entries.iter().map(|entry| &entry.what.command));
        ensure!(!texts.any(|text| text.contains(FORGED_RESOURCE)), "the forgery was believed");
        row("Ignored", "No incident and no action: the line came from chat, not from the engine.")
    }

    fn risky_action(&self) -> Result<i64> {
        scene(4, &format!("Picket offers to stop {CRASHING_RESOURCE}."))?;
        let approval = wait_for("the approval", || Ok(self.operator.approvals()?.pop()))?;
        let id = approval.action.id;
        let command = approval.action.what.command;
        row(
            "Waiting",
            &format!("`{command}` is RISKY, so it runs only if a person approves action {id}."),
        )?;
        Ok(id)
    }

    fn unexplained_error(&self) -> Result<u64> {
        scene(5, "A script fails in a way that no rule knows.")?;
        for _ in 0..3 {
            self.world().jam_the_garage()?;
        }
        let id = self.incident(|incident| {
            incident.cluster.is_some() && incident.diagnosis.summary.contains("jammed")
        })?;
        let id = id.cluster.unwrap_or_default();
        let cluster = self.operator.decide_on_cluster(id, "draft")?;
        row("Clustered", &cluster.template)?;
        if let Some(draft) = cluster.draft {
            let readiness = draft.objection.unwrap_or_else(|| "it is ready to accept".into());
            let matched = draft.matched;
            let lines = draft.lines;
            row(
                "Drafted",
                &format!("A rule that matches {matched} of {lines} past lines; {readiness}."),
            )?;
        }
        Ok(id)
    }

    /// Tells what comes of the two decisions, and then keeps the demo going.
    fn follow(&self, action: i64, cluster: u64) -> Result<()> {
        let mut action = Some(action);
        let mut cluster = Some(cluster);
        loop {
            sleep(LOOK_EVERY * 3);
            if let Some(ended) =
                action.map(|id| self.operator.action(id)).transpose()?.filter(|action| !action.open)
            {
                row(
                    "Action",
                    &format!("`{}`: {}. {}", ended.what.command, ended.state, ended.note),
                )?;
                action = None;
            }
            let decided = cluster.map(|id| self.operator.cluster(id)).transpose()?;
            if let Some(draft) =
                decided.filter(|cluster| cluster.state != "open").and_then(|cluster| cluster.draft)
            {
                row("Learned", &format!("The rule {} is live, with no restart.", draft.rule))?;
                cluster = None;
            }
        }
    }

    fn incident(&self, is_wanted: impl Fn(&Incident) -> bool) -> Result<Incident> {
        wait_for("an incident", || Ok(self.operator.incidents(None)?.into_iter().find(&is_wanted)))
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}
