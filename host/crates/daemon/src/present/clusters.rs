//! Clusters of unexplained lines, and calls to the model.

use picket_api::wire::{Cluster, Draft, ModelAnswer, ModelCall, timestamp};
use picket_engine::learning;
use picket_engine::learning::{ClusterState, Inquiry};
use picket_store as store;

pub fn cluster(cluster: learning::Cluster) -> Cluster {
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
        draft: cluster.draft.map(draft),
    }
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
