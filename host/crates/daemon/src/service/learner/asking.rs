//! Puts one cluster at a time to the model, and passes on what it says.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config::Config;
use picket_connectors::{is_fivem, kinds_of};
use picket_core::action::Class;
use picket_core::notice::{Notice, Topic};
use picket_core::redact::{Level, mask_across};
use picket_core::text::clipped;
use picket_engine::learning::{Cluster, Explanation, INSTRUCTIONS, Inquiry, question, schema};
use picket_platform::clock;

use super::{Learner, Message};
use crate::model::{ModelError, ModelReply, Question, Reach};
use crate::service::JobError;

const LINES_BEFORE: usize = 15;
const LINE_BYTES: usize = 400;
/// After the model was out of reach or of budget, so that one outage does not use every cluster's tries.
const PAUSE: Duration = Duration::from_secs(60);

impl Learner {
    /// For the operator, who may want a warning explained, or a second opinion.
    pub fn explain(&mut self, id: u64) -> Result<Cluster, JobError> {
        let mut cluster = self.cluster(id)?;
        let config = self.config();
        if config.llm.is_none() {
            return Err(JobError::Conflict("no model is configured; add an [llm] table".into()));
        }
        if self.is_asking {
            return Err(JobError::Conflict(
                "the model is busy with a cluster; try again shortly".into(),
            ));
        }
        self.ask(&mut cluster, config)?;
        Ok(cluster)
    }

    pub(super) fn ask_if_due(&mut self) -> Result<()> {
        let config = self.config();
        let is_paused = self
            .pause
            .as_ref()
            .is_some_and(|(until, under)| Instant::now() < *until && Arc::ptr_eq(under, &config));
        if self.is_asking || is_paused || !config.llm.as_ref().is_some_and(|llm| llm.explain) {
            return Ok(());
        }
        self.store
            .next_cluster_to_ask(clock::now())?
            .map_or(Ok(()), |mut cluster| self.ask(&mut cluster, config))
    }

    pub(super) fn take_answer(
        &mut self,
        asked: &Cluster,
        shown: &[String],
        answer: Result<ModelReply, ModelError>,
    ) -> Result<()> {
        let config = self.config();
        let now = clock::now();
        self.is_asking = false;
        let Some(mut cluster) = self.store.cluster(asked.id)? else { return Ok(()) };
        let read = match answer {
            Ok(ModelReply { json, model, call }) => {
                Explanation::read(json, model, call, asked, shown, now)
            }
            Err(ModelError::Unusable(why)) => Err(why),
            // The call may have been paid for, so the cluster is not asked about again.
            Err(ModelError::Unavailable(why, Reach::Unknown)) => {
                self.pause = Some((Instant::now() + PAUSE, config.clone()));
                Err(why)
            }
            Err(error) => {
                self.pause = Some((Instant::now() + PAUSE, config));
                let was_sent = matches!(error, ModelError::Unavailable(_, Reach::TurnedAway));
                cluster.put_off(error.to_string(), was_sent, now);
                return self.save(&cluster);
            }
        };
        let (mut explanation, requests) = match read {
            Ok(read) => read,
            Err(why) => {
                cluster.inquiry = Inquiry::Unanswered { why };
                return self.save(&cluster);
            }
        };
        // The answer is saved first: it was paid for, and a proposal can be done without.
        cluster.inquiry = Inquiry::Answered;
        cluster.explanation = Some(explanation.clone());
        self.store.transaction(|ledger| {
            ledger.save_cluster(&cluster)?;
            ledger.notify(&notice(&cluster, &explanation), now)
        })?;
        // A watch has no connectors to act through.
        for request in requests.into_iter().filter(|request| config.target(&request.target).is_ok())
        {
            explanation.actions.extend(self.runtime.block_on(self.executor.submit(request)).ok());
        }
        cluster.explanation = Some(explanation);
        self.save(&cluster)
    }

    fn ask(&mut self, cluster: &mut Cluster, config: Arc<Config>) -> Result<()> {
        let seen = &cluster.latest;
        let redactor = &config.redactor;
        let is_the_line = |line: &str| redactor.redact(line, Level::Shareable) == seen.text;
        let mut before =
            self.store.lines_before(&seen.target, &seen.source, is_the_line, LINES_BEFORE)?;
        mask_across(&mut before);
        let before: Vec<String> = before
            .iter()
            .map(|line| clipped(redactor.redact(line, Level::Outgoing), LINE_BYTES))
            .collect();
        let (text, shown) = question(cluster, &before, &offered(&config, &seen.target), |line| {
            redactor.redact(line, Level::Outgoing)
        });
        let question = Question {
            purpose: format!("cluster {}", cluster.id),
            instructions: INSTRUCTIONS.into(),
            text,
            schema: schema(),
        };
        cluster.begin_asking();
        self.save(cluster)?;
        self.is_asking = true;
        let model = self.model.clone();
        let queue = self.own_handle.0.clone();
        let asked = Box::new(cluster.clone());
        let call = self.runtime.spawn(async move { model.answer(&config, question).await });
        self.runtime.spawn(async move {
            let answer = call
                .await
                .unwrap_or_else(|_| Err(ModelError::Unusable("the call broke off".into())));
            queue.send(Message::Answered(asked, shown, answer)).await.is_ok()
        });
        Ok(())
    }
}

/// Only SAFE changes are suggested to it. The executor refuses a RISKY one that it names anyway.
fn offered(config: &Config, target: &str) -> Vec<String> {
    let Ok(target) = config.target(target) else { return Vec::new() };
    let has_game = is_fivem(target);
    let kinds = kinds_of(target).into_iter().filter(|kind| {
        kind.class == Class::Safe && !kind.is_safe_read && (has_game || !kind.name.contains('.'))
    });
    let usage = kinds.map(|picket_executor::Kind { name: kind, parameters, .. }| {
        format!(
            "{kind}({})",
            parameters
                .iter()
                .map(|parameter| parameter.name.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        )
    });
    usage.collect()
}

fn notice(
    cluster: &Cluster,
    Explanation { title, cause, advice, model, .. }: &Explanation,
) -> Notice {
    let details = vec![
        format!("Likely cause: {cause}"),
        format!("What to try: {advice}"),
        format!("No rule explains this failure, so Picket asked {model}. It may be wrong."),
        format!("If it is right, make it a rule: picket unexplained draft {}", cluster.id),
    ];
    Notice {
        event: Topic::Explanation,
        severity: cluster.severity,
        target: cluster.latest.target.clone(),
        title: format!("The model's guess: {title}"),
        details,
        lines: vec![cluster.latest.text.clone()],
        owner: None,
    }
}
