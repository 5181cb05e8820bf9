//! The gateway, against the stand-in for each API.

use futures_util::future::join_all;
use picket_config::Config;
use picket_store::{Durability, ModelCall, Store, Writer};
use picket_test_servers::model::{Api, Fault, KEY, Model, PLAIN_MODEL, REASONING_MODEL};
use serde_json::json;
use tempfile::TempDir;

use super::*;

const BOTH: [Api; 2] = [Api::Anthropic, Api::OpenAi];

struct Bench {
    model: Model,
    config: Config,
    gateway: Gateway,
    store: Store,
    folder: TempDir,
}

impl Bench {
    fn new(api: Api, keys: &str) -> Self {
        let model = Model::start(api);
        let folder = tempfile::tempdir().unwrap();
        model.answer_with(|_| r#"{"cause": "full", "steps": [1]}"#.into());
        let config = Config::parse(&format!("state_dir = 's'{}{keys}", model.config())).unwrap();
        let writer = Writer::open(&folder.path().join("db")).unwrap();
        let store = writer.store(Durability::Full).unwrap();
        Self { gateway: Gateway::open(&writer).unwrap(), model, config, store, folder }
    }

    async fn answer(&self) -> Result<ModelReply, ModelError> {
        let properties = json!({
            "cause": { "type": "string", "enum": ["full", "locked"] },
            "steps": { "type": "array", "items": { "type": "integer" } },
        });
        let question = Question {
            purpose: "cluster 7".into(),
            instructions: format!("Explain. {KEY}"),
            text: "it failed\nrcon_password \"hunter22\"\nfor 203.0.113.9".into(),
            schema: json!({ "type": "object", "properties": properties, "required": ["cause"], "additionalProperties": false }),
        };
        self.gateway.answer(&self.config, question).await
    }

    fn last_call(&self) -> ModelCall {
        self.store.model_calls(None, 1).unwrap().remove(0)
    }
}

#[tokio::test]
async fn what_is_sent_is_redacted_and_recorded() {
    for api in BOTH {
        let bench = Bench::new(api, "");
        let answer = bench.answer().await.unwrap();
        assert_eq!(answer.json["cause"], "full");
        let sent = bench.model.requests()[0].to_string();
        let call = bench.store.model_call(answer.call).unwrap().unwrap();
        assert!(sent.contains("it failed"));
        assert!(
            [KEY, "hunter22", "203.0.113.9"].iter().all(|secret| !sent.contains(secret)),
            "{sent}"
        );
        assert_eq!((call.request, call.tokens, &*call.outcome), (Some(sent), 120, "answered"));
    }
}

#[tokio::test]
async fn openais_own_models_are_asked_as_they_want_and_local_ones_as_before() {
    for (name, refusals, limit_key, effort) in [
        ("local", 0, "max_tokens", json!("none")),
        (REASONING_MODEL, 2, "max_completion_tokens", json!("low")),
        (PLAIN_MODEL, 1, "max_tokens", json!(null)),
    ] {
        let mut bench = Bench::new(Api::OpenAi, "");
        bench.config.llm.as_mut().unwrap().model = name.into();
        bench.answer().await.unwrap();
        let answer = bench.answer().await.unwrap();
        let requests = bench.model.requests();
        assert_eq!(requests.len(), refusals + 2, "{name}");
        let last = requests.last().unwrap();
        assert_eq!(last[limit_key], 2048);
        assert_eq!(last["reasoning_effort"], effort);
        let recorded = bench.store.model_call(answer.call).unwrap().unwrap();
        assert_eq!(recorded.request, Some(last.to_string()));
    }
}

#[tokio::test]
async fn bad_replies_are_unusable_and_not_retried() {
    for api in BOTH {
        let bench = Bench::new(api, "");
        for (fault, outcome) in [(Fault::Refuses, "refused"), (Fault::CutOff, "cut-off")] {
            bench.model.fail_next(fault);
            assert!(matches!(bench.answer().await, Err(ModelError::Unusable(_))));
            assert_eq!(bench.last_call().outcome, outcome);
        }
        let invalid = [
            "Sure!",
            "[]",
            "{}",
            r#"{"cause":"x"}"#,
            r#"{"cause":"full","steps":["1"]}"#,
            r#"{"cause":"full","x":1}"#,
        ];
        for text in invalid {
            bench.model.answer_with(move |_| text.into());
            assert!(matches!(bench.answer().await, Err(ModelError::Unusable(_))), "{text}");
        }
        assert_eq!(bench.model.requests().len(), 2 + invalid.len());
    }
}

#[tokio::test]
async fn only_what_may_pass_is_retried_and_only_twice() {
    use Fault::*;
    for (faults, requests, works) in [
        (vec![RateLimited(0), Status(529)], 3, true),
        (vec![RateLimited(0); 3], 3, false),
        (vec![RateLimited(3600)], 1, false),
        (vec![Status(401)], 1, false),
        (vec![Status(307)], 1, false),
        (vec![SpendLimit], 1, false),
        (vec![ShouldRetry(500, false)], 1, false),
        (vec![ShouldRetry(400, true)], 2, true),
        (vec![Oversized], 1, false),
    ] {
        let bench = Bench::new(Api::Anthropic, "");
        for fault in &faults {
            bench.model.fail_next(*fault);
        }
        let error = bench.answer().await.err();
        assert_eq!(
            (bench.model.requests().len(), error.is_none()),
            (requests, works),
            "{faults:?}"
        );
        assert!(
            error.iter().all(
                |error| matches!(error, ModelError::Unavailable(why, _) if !why.contains(KEY))
            )
        );
    }
}

#[tokio::test]
async fn calls_at_once_leave_a_fifth_of_the_budget_and_a_restart_forgets_none() {
    let mut bench = Bench::new(Api::OpenAi, "calls_per_hour = 5");
    let results = join_all((0..10).map(|_| bench.answer())).await;
    assert_eq!(results.iter().flatten().count(), 4);
    bench.gateway = Gateway::open(&Writer::open(&bench.folder.path().join("db")).unwrap()).unwrap();
    assert!(
        matches!(bench.answer().await, Err(ModelError::NotAsked(why)) if why.contains("calls_per_hour"))
    );
    assert_eq!(bench.model.requests().len(), 4);
}

#[tokio::test]
async fn a_call_with_no_reply_keeps_its_estimate() {
    let bench = Bench::new(Api::OpenAi, "timeout = '1s'\ntokens_per_day = 4000");
    bench.model.fail_next(Fault::Hangs);
    assert!(
        matches!(bench.answer().await, Err(ModelError::Unavailable(why, super::Reach::Unknown)) if why.contains("`timeout`"))
    );
    assert!(
        matches!(bench.answer().await, Err(ModelError::NotAsked(why)) if why.contains("tokens_per_day"))
    );
}

#[tokio::test]
async fn a_server_that_is_down_costs_nothing() {
    let mut bench = Bench::new(Api::OpenAi, "calls_per_hour = 2");
    bench.model.go_down();
    assert!(matches!(bench.answer().await, Err(ModelError::Unavailable(_, super::Reach::NotSent))));
    bench.model.come_back();
    assert!(bench.answer().await.is_ok());
}

#[test]
fn old_calls_lose_their_bodies_but_count_for_a_day() {
    let mut store = Store::scratch().unwrap();
    let mut begin =
        |now| store.transaction(|ledger| ledger.begin_model_call("", "", "body", 1, now)).unwrap();
    let later = 2 * picket_core::time::DAY;
    let stale = begin(1);
    let counted = begin(later);
    for _ in 0..200 {
        _ = begin(later);
    }
    assert!(store.model_call(stale).unwrap().is_none());
    assert_eq!(store.model_call(counted).unwrap().unwrap().request, None);
    assert_eq!(store.model_spending(later - 1).unwrap().calls, 201);
}
