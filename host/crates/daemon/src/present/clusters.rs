//! Clusters of unexplained lines, and calls to the model.

use picket_api::wire::{Cluster, ClusterRule, Draft, ModelAnswer, ModelCall, timestamp};
use picket_engine::learning;
use picket_engine::learning::{ClusterState, Inquiry, LEARNED_FILE};
use picket_platform::clock;
use picket_store as store;

use crate::service::Shared;

pub fn cluster(cluster: learning::Cluster, shared: &Shared) -> Cluster {
    let rule = cluster.installed.map(|installed| {
        let draft = installed.draft;
        let problem = why_not_running(&draft.rule, &cluster.targets, shared);
        ClusterRule {
            noise: draft.is_for_noise(),
            id: draft.rule,
            pattern: draft.pattern,
            matched: draft.backtest.matched,
            running: problem.is_none(),
            problem,
        }
    });
    let (inquiry, note) = match cluster.inquiry {
        Inquiry::Waiting { why, .. } => ("unasked", why),
        Inquiry::Asking { .. } => ("asking", None),
        Inquiry::Unanswered { why } => ("unanswered", Some(why)),
        Inquiry::Answered => ("answered", None),
    };
    let answer = cluster.explanation.map(|explanation| {
        let learning::Explanation { title, cause, advice, evidence, model, call, actions } =
            explanation;
        ModelAnswer { model, call, title, cause, advice, evidence, actions }
    });
    let state = match cluster.state {
        ClusterState::Open => "open",
        ClusterState::Noise => "noise",
        ClusterState::Learned => "learned",
    };
    let draft = |learning::Draft { rule, pattern, toml, backtest }| {
        let learning::Backtest { lines, matched, objection } = backtest;
        Draft { rule, pattern, toml, lines, matched, objection }
    };
    Cluster {
        id: cluster.id,
        state: state.to_owned(),
        template: cluster.template.to_string(),
        count: cluster.count,
        severity: cluster.severity,
        first_seen: timestamp(cluster.first_seen),
        last_seen: timestamp(cluster.latest.time),
        targets: cluster.targets,
        examples: cluster.examples,
        inquiry: inquiry.to_owned(),
        note,
        answer,
        draft: cluster.draft.filter(|draft| !draft.is_for_noise()).map(draft),
        rule,
        why_no_rule: cluster.why_no_rule.filter(|_| cluster.state == ClusterState::Noise),
    }
}

fn why_not_running(rule: &str, targets: &[String], shared: &Shared) -> Option<String> {
    let packs = shared.packs();
    let mut in_force = packs.iter().flat_map(|set| &set.active);
    // The operator may have moved the rule to another pack.
    let Some(active) = in_force.find(|active| active.pack.rule(rule).is_some()) else {
        let status = shared.status();
        let is_learned = |path: &std::path::PathBuf| path.ends_with(LEARNED_FILE);
        let error = status.diagnostics.iter().find(|error| error.file.iter().any(is_learned));
        return Some(match error {
            _ if status.loading.iter().any(is_learned) => {
                format!("{LEARNED_FILE} is still loading")
            }
            Some(error) => format!("its pack did not load: {error}"),
            None => format!("no pack that is loaded has it; look in {LEARNED_FILE}"),
        });
    };
    let pack = active.pack.name();
    if active.disabled_rules.contains(rule) {
        return Some("the config turns it off".to_owned());
    }
    if active.shadow {
        return Some(format!("the pack {pack} is in shadow mode"));
    }
    let config = shared.config();
    targets.iter().find_map(|name| {
        if active.is_disabled(rule, name) || !active.serves(name, None) {
            return Some(format!("the config turns it off on {name}"));
        }
        if config
            .target(name)
            .is_ok_and(|target| !active.serves(&target.name, target.packs.as_deref()))
        {
            return Some(format!("the `packs` of {name} leave out {pack}"));
        }
        active.pack.quarantined_until(name, clock::now())?;
        Some(format!("the pack {pack} is in quarantine on {name}"))
    })
}

pub fn model_call(call: store::ModelCall) -> ModelCall {
    ModelCall {
        id: call.id,
        time: timestamp(call.time),
        purpose: call.purpose,
        model: call.model,
        outcome: call.outcome,
        tokens: call.tokens,
        input_tokens: call.input_tokens,
        output_tokens: call.output_tokens,
        error: call.error,
        request: call.request,
        reply: call.reply,
    }
}
