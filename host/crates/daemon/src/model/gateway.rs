//! One call, from its reservation to its record.

use std::sync::{Arc, Mutex};

use picket_config::{Config, Llm, Provider};
use picket_core::redact::Level;
use picket_core::text::{clipped, printable};
use picket_platform::clock;
use picket_store::{CallEnding, Durability, Store, Writer};
use tokio::sync::mpsc::Sender;

use super::budget::Spender;
use super::chat::{Progress, Prompt, Reply, Stop, Turn};
use super::openai::Dialect;
use super::request::Request;
use super::transport::{Reach, Trouble};
use super::{ModelError, ModelReply, Question, anthropic, budget, openai, schema, transport};

const REQUEST_BYTES: usize = 256 << 10;
const RECORDED_REPLY_BYTES: usize = 64 << 10;
const ERROR_BYTES: usize = 400;

/// The one way to a model: it redacts, keeps to the budgets, and records what was sent.
#[derive(Clone)]
pub struct Gateway {
    store: Arc<Mutex<Store>>,
    /// What the server's refusals have taught, and under which settings.
    dialect: Arc<Mutex<Option<(Llm, Dialect)>>>,
}

pub(super) struct Call<'a> {
    pub purpose: String,
    pub spender: Spender,
    pub prompt: Prompt,
    /// The reply is streamed if there is a listener.
    pub listener: Option<&'a Sender<Progress>>,
}

/// Writes how a call ended, also when its caller goes away.
struct Reservation {
    gateway: Gateway,
    id: i64,
    is_settled: bool,
}

impl Gateway {
    pub fn open(writer: &Writer) -> anyhow::Result<Self> {
        let store = writer.store(Durability::Full)?;
        store.abandon_model_calls()?;
        Ok(Self { store: Arc::new(Mutex::new(store)), dialect: Arc::default() })
    }

    /// For Picket's own questions, which leave part of each budget to people.
    pub async fn answer(
        &self,
        config: &Config,
        question: Question,
    ) -> Result<ModelReply, ModelError> {
        let Question { purpose, instructions, text, schema } = question;
        let turns = vec![Turn::User(text)];
        let wanted = Some(schema.clone());
        let prompt = Prompt { instructions, turns, schema: wanted, ..Prompt::default() };
        let call = Call { purpose, spender: Spender::Automatic, prompt, listener: None };
        let (call, json) =
            self.call(config, call, |reply| schema::parse(&reply.text(), &schema)).await?;
        Ok(ModelReply { json, model: Self::settings(config)?.model.clone(), call })
    }

    pub fn settings(config: &Config) -> Result<&Llm, ModelError> {
        let why = match &config.llm {
            None => "no model is configured; add an [llm] table, as in docs/model.md",
            Some(llm) if llm.lacks_key() => {
                "the model needs a key; set ANTHROPIC_API_KEY for the daemon, or `api_key` in [llm]"
            }
            Some(llm) => return Ok(llm),
        };
        Err(ModelError::NotAsked(why.into()))
    }

    /// Gives the call's id, and what `accept` makes of a reply that was finished.
    pub(super) async fn call<T>(
        &self,
        config: &Config,
        call: Call<'_>,
        accept: impl Fn(Reply) -> Result<T, String>,
    ) -> Result<(i64, T), ModelError> {
        let llm = Self::settings(config)?;
        let learned = self.dialect.lock().unwrap().clone().filter(|(settings, _)| settings == llm);
        let mut dialect = learned.map_or_else(|| Dialect::usual(llm), |(_, dialect)| dialect);
        loop {
            let result = self.call_in(&dialect, config, &call, &accept).await;
            if llm.provider == Provider::OpenAi
                && let Err(ModelError::Unavailable(why, Reach::TurnedAway)) = &result
                && let Some(next) = dialect.after_refusal(why)
            {
                *self.dialect.lock().unwrap() = Some((llm.clone(), next.clone()));
                dialect = next;
            } else {
                return result;
            }
        }
    }

    /// Each body is a call of its own, so that the record shows exactly what was sent.
    async fn call_in<T>(
        &self,
        dialect: &Dialect,
        config: &Config,
        call: &Call<'_>,
        accept: impl FnOnce(Reply) -> Result<T, String>,
    ) -> Result<(i64, T), ModelError> {
        let llm = Self::settings(config)?;
        let listener = call.listener;
        let request =
            Request::new(llm, dialect, &config.redactor, call.prompt.clone(), listener.is_some());
        let body = request.body().to_owned();
        let reservation = self.reserve(llm, call.purpose.clone(), call.spender, body).await?;
        let json = transport::post(llm, &request, listener).await;
        let recorded = json.as_ref().ok().map(|body| {
            clipped(
                config.redactor.redact(&body.to_string(), Level::ConfiguredOrCut),
                RECORDED_REPLY_BYTES,
            )
        });
        let read = match llm.provider {
            Provider::Anthropic => anthropic::reply,
            Provider::OpenAi => openai::reply,
        };
        let worded = |message: &str, hint: &str| {
            format!(
                "{} (hint: {hint})",
                clipped(printable(&config.redactor.redact(message, Level::Secrets)), ERROR_BYTES)
            )
        };
        let (outcome, usage, result) =
            match json.and_then(|body| read(&body).ok_or_else(transport::not_understood)) {
                Ok(reply) => match (reply.usage, judge(reply, accept)) {
                    (usage, Ok(value)) => ("answered", usage, Ok(value)),
                    (usage, Err(BadReply { outcome, why, hint })) => {
                        (outcome, usage, Err(ModelError::Unusable(worded(&why, hint))))
                    }
                },
                Err(Trouble { reach, message, hint, .. }) => (
                    if reach == Reach::NotSent { "unreachable" } else { "failed" },
                    (reach != Reach::Unknown).then_some((0, 0)),
                    Err(ModelError::Unavailable(worded(&message, hint), reach)),
                ),
            };
        let id = reservation.id;
        let error = result.as_ref().err().map(ToString::to_string);
        reservation.settle(CallEnding { outcome, usage, error, reply: recorded }).await;
        result.map(|value| (id, value))
    }

    pub(super) async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let store = self.store.clone();
        tokio::task::spawn_blocking(move || work(&mut store.lock().unwrap())).await?
    }

    /// The check and the entry are one transaction, so calls cannot share the last of a budget.
    async fn reserve(
        &self,
        llm: &Llm,
        purpose: String,
        spender: Spender,
        body: String,
    ) -> Result<Reservation, ModelError> {
        if body.len() > REQUEST_BYTES {
            let why = format!("the request is over {} KiB; ask for less", REQUEST_BYTES >> 10);
            return Err(ModelError::Unusable(why));
        }
        let llm = llm.clone();
        let gateway = self.clone();
        let reserved = self.with_store(move |store| {
            let tokens = budget::estimate(&llm, &body);
            let now = clock::now();
            let id = store.transaction(|ledger| {
                match budget::objection(ledger, &llm, spender, tokens, now)? {
                    Some(why) => Ok(Err(why)),
                    None => {
                        ledger.begin_model_call(&purpose, &llm.model, &body, tokens, now).map(Ok)
                    }
                }
            })?;
            Ok(id.map(|id| Reservation { gateway, id, is_settled: false }))
        });
        let unrecorded =
            |error| Err(format!("nothing was sent, as it cannot be recorded: {error:#}"));
        reserved.await.unwrap_or_else(unrecorded).map_err(ModelError::NotAsked)
    }
}

/// Why a reply cannot be used.
struct BadReply {
    /// For the record of the call.
    outcome: &'static str,
    why: String,
    hint: &'static str,
}

fn judge<T>(reply: Reply, accept: impl FnOnce(Reply) -> Result<T, String>) -> Result<T, BadReply> {
    let invalid = |why| BadReply {
        outcome: "invalid",
        why: format!("the model's reply cannot be used: {why}"),
        hint: "try a more capable `model`",
    };
    match &reply.stop {
        Stop::Finished => accept(reply).map_err(invalid),
        Stop::Other(reason) => Err(invalid(format!("it stopped with `{reason}`"))),
        Stop::Refused => Err(BadReply {
            outcome: "refused",
            why: "the model refused to answer".into(),
            hint: "`picket model` shows what it was sent",
        }),
        Stop::CutOff => Err(BadReply {
            outcome: "cut-off",
            why: "the model's reply was cut off".into(),
            hint: "raise `max_tokens` in [llm], or the server's context",
        }),
    }
}

impl Reservation {
    async fn settle(mut self, ending: CallEnding) {
        self.is_settled = true;
        let id = self.id;
        // The answer is paid for, so it is still used. The estimate stays on the budget.
        if let Err(error) =
            self.gateway.with_store(move |store| store.end_model_call(id, &ending)).await
        {
            tracing::warn!("cannot record how call {id} to the model ended: {error:#}");
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if !self.is_settled
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let store = self.gateway.store.clone();
            let id = self.id;
            let ending = CallEnding { outcome: "abandoned", usage: None, error: None, reply: None };
            // If this write fails, the daemon's next start marks the call as abandoned.
            runtime.spawn_blocking(move || store.lock().unwrap().end_model_call(id, &ending));
        }
    }
}
