//! Drafts a rule for the operator, and puts it to work once they accept it.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use picket_core::redact::Level;
use picket_core::text::decode;
use picket_core::time::Millis;
use picket_engine::learning::{
    Backtester, Cluster, ClusterState, Draft, InstalledRule, LEARNED_FILE, LEARNED_HEADER,
};
use picket_engine::loading::{Loader, PackFile};
use picket_platform::clock;
use picket_platform::whole_file::{Hidden, PRIVATE};

use super::Learner;
use crate::service::JobError;

/// The newest retained lines that a backtest reads.
const BACKTEST_BYTES: usize = 64 << 20;

const LIVE_WITHIN: Millis = 5000;

type ClusterResult = Result<Cluster, JobError>;

impl Learner {
    pub fn draft(&mut self, id: u64) -> ClusterResult {
        let mut cluster = self.undecided(id)?;
        cluster.draft = Some(self.backtested(new_draft(&cluster, false)?, &cluster)?);
        self.save(&cluster)?;
        Ok(cluster)
    }

    /// What lands is the draft that was shown, although its cluster may have grown since.
    pub fn accept(&mut self, id: u64) -> ClusterResult {
        let mut cluster = self.undecided(id)?;
        let unseen = || {
            JobError::Conflict(format!(
                "look at its rule first, with `picket unexplained draft {id}`"
            ))
        };
        let shown = cluster.draft.clone().filter(|draft| !draft.is_for_noise());
        let draft = self.backtested(shown.ok_or_else(unseen)?, &cluster)?;
        if let Some(why) = &draft.backtest.objection {
            return Err(JobError::Conflict(format!("the draft is rejected, as {why}")));
        }
        self.install(&draft, &mut cluster)?;
        cluster.state = ClusterState::Learned;
        cluster.draft = Some(draft);
        self.save(&cluster)?;
        Ok(cluster)
    }

    /// If a safe pattern can be made, its lines also stop counting as failures.
    pub fn mark_as_noise(&mut self, id: u64) -> ClusterResult {
        let mut cluster = self.undecided(id)?;
        let draft = new_draft(&cluster, true).and_then(|draft| self.backtested(draft, &cluster));
        cluster.why_no_rule = match draft {
            Ok(draft) => {
                if draft.backtest.objection.is_none() {
                    self.install(&draft, &mut cluster)?;
                }
                draft.backtest.objection
            }
            Err(JobError::Conflict(why)) => Some(why),
            Err(error) => return Err(error),
        };
        cluster.state = ClusterState::Noise;
        cluster.draft = None;
        self.save(&cluster)?;
        Ok(cluster)
    }

    fn undecided(&self, id: u64) -> ClusterResult {
        let cluster = self.cluster(id)?;
        match (&cluster.state, &cluster.installed) {
            (ClusterState::Learned, Some(InstalledRule { draft: Draft { rule, .. }, .. })) => {
                Err(JobError::Conflict(format!(
                    "it has the rule {rule} already; edit that in {LEARNED_FILE}"
                )))
            }
            _ => Ok(cluster),
        }
    }

    fn backtested(&self, mut draft: Draft, cluster: &Cluster) -> Result<Draft, JobError> {
        let packs = self.shared.packs().context("the packs are still loading")?;
        let installed = cluster.installed.iter().map(|earlier| &*earlier.draft.rule);
        let own_rules: Vec<&str> = installed.chain([&*draft.rule]).collect();
        let mut backtester = Backtester::new(&draft.pattern, &own_rules, &cluster.lines(), &packs)
            .map_err(JobError::Conflict)?;
        self.store.read_retained(BACKTEST_BYTES, |lines| backtester.try_on(lines))?;
        let mut backtest = backtester.finish();
        backtest.objection =
            backtest.objection.map(|why| self.config().redactor.redact(&why, Level::Shareable));
        draft.backtest = backtest;
        Ok(draft)
    }

    fn install(&self, draft: &Draft, cluster: &mut Cluster) -> Result<(), JobError> {
        self.write(draft, cluster.installed.as_ref().map(|earlier| &earlier.draft))?;
        cluster.installed =
            Some(InstalledRule { draft: draft.clone(), live_by: clock::now() + LIVE_WITHIN });
        Ok(())
    }

    /// The earlier rule goes, unless the operator has edited it. The whole file must load, with its
    /// inline tests, before it is replaced.
    fn write(&self, draft: &Draft, earlier: Option<&Draft>) -> Result<(), JobError> {
        let folder = &self.config().packs_dir;
        let path = folder.join(LEARNED_FILE);
        let path = path.canonicalize().unwrap_or(path);
        let before = match fs::read(&path).and_then(|bytes| decode(&bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => LEARNED_HEADER.to_owned(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        if before.contains(&draft.toml) {
            return Ok(());
        }
        let before = match earlier {
            Some(earlier) => without(&before, &earlier.toml),
            None => before,
        };
        let file =
            PackFile { path, bytes: format!("{}\n\n{}", before.trim_end(), draft.toml).into() };
        Loader::new()?.load(&file, None)?;
        let written = fs::create_dir_all(folder).and_then(|()| replace(&file.path, &file.bytes));
        Ok(written.with_context(|| format!("cannot write {}", file.path.display()))?)
    }
}

fn new_draft(cluster: &Cluster, as_noise: bool) -> Result<Draft, JobError> {
    Draft::new(cluster, as_noise)
        .map_err(|why| JobError::Conflict(format!("{why}; write its rule by hand")))
}

/// Removes the rule unless lines were added to its end, as they would join the rule before it.
fn without(text: &str, rule: &str) -> String {
    match text.split_once(rule) {
        Some((before, after))
            if after.trim().is_empty() || after.trim().starts_with("[[rule]]") =>
        {
            [before, after.trim_start()].concat()
        }
        _ => text.to_owned(),
    }
}

/// In one step, and keeping the mode that the operator gave it.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let next = Hidden::new(path, PRIVATE, |file| {
        file.write_all(bytes)?;
        fs::metadata(path).map_or(Ok(()), |old| file.set_permissions(old.permissions()))
    });
    next?.replace()
}
