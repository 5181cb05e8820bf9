//! The language model. `docs/model.md` describes each key.

use std::time::Duration;

use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use picket_core::time::{MINUTE, Millis};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::document::Document;
use super::spanned::Spanned;

const ANTHROPIC_URL: &str = "https://api.anthropic.com";
const ANTHROPIC_MODEL: &str = "claude-haiku-5-5";

#[derive(Clone, Debug, PartialEq)]
pub struct Llm {
    pub provider: Provider,
    /// Where requests are posted.
    pub endpoint: Url,
    pub model: String,
    pub api_key: Option<Secret>,
    /// For one reply, thinking included.
    pub max_tokens: u32,
    pub effort: Option<String>,
    /// For one call, retries included.
    pub timeout: Duration,
    pub hourly: Spending,
    pub daily: Spending,
    /// The SAFE kinds that its proposals may run unasked.
    pub actions: Vec<String>,
    /// Whether unexplained failures are put to it. If not, only `ask` uses it.
    pub explain: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Provider {
    #[default]
    #[serde(rename = "anthropic")]
    Anthropic,
    #[serde(rename = "openai-compatible")]
    OpenAi,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spending {
    pub calls: u64,
    pub tokens: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenLlm {
    /// The API that it speaks: "anthropic" by default.
    provider: Option<Spanned<Provider>>,
    /// The API's address. "openai-compatible" needs one.
    base_url: Option<Spanned<String>>,
    /// The model's name. "openai-compatible" needs one.
    model: Option<String>,
    /// For "anthropic", `ANTHROPIC_API_KEY` by default. "" sends none.
    api_key: Option<Spanned<Secret>>,
    /// The most for one reply, thinking included: 2048 by default.
    max_tokens: Option<std::num::NonZeroU32>,
    /// How much it thinks, such as "low". "" is for a server that refuses the setting.
    effort: Option<String>,
    /// For one call, retries included: "5m" by default.
    timeout: Option<Spanned<String>>,
    /// The most calls in an hour: 40 by default.
    calls_per_hour: Option<u32>,
    /// The most calls in a day: 200 by default.
    calls_per_day: Option<u32>,
    /// The most tokens, in and out, in an hour: 200,000 by default.
    tokens_per_hour: Option<u32>,
    /// The most tokens, in and out, in a day: 1,000,000 by default.
    tokens_per_day: Option<u32>,
    /// The SAFE kinds that its proposals may run unasked.
    #[serde(default)]
    actions: Vec<String>,
    /// With `false`, only `picket ask` uses the model.
    explain: Option<bool>,
}

impl Llm {
    /// A server of one's own may need none.
    pub fn lacks_key(&self) -> bool {
        self.api_key.is_none() && self.is_at_anthropic()
    }

    pub fn is_at_anthropic(&self) -> bool {
        self.endpoint.origin().ascii_serialization() == ANTHROPIC_URL
    }
}

impl Provider {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai-compatible",
        }
    }
}

pub fn key_from_environment() -> Option<Secret> {
    std::env::var("ANTHROPIC_API_KEY").ok().and_then(|key| usable(&key))
}

fn usable(key: &str) -> Option<Secret> {
    let key = key.trim();
    (!key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic())).then(|| key.into())
}

impl WrittenLlm {
    pub fn check(
        self,
        ambient_key: Option<Secret>,
        document: &Document,
    ) -> Result<Llm, Diagnostic> {
        let named = self.provider.unwrap_or_else(|| Spanned::new(0..0, Provider::default()));
        let provider = *named.get_ref();
        let is_anthropic = provider == Provider::Anthropic;
        let missing = |key: &str, example: &str| {
            let hint = format!(r#"add one, as in {key} = "{example}""#);
            document.error_at(&named, format!("this provider needs a `{key}`"), hint)
        };
        let base = (self.base_url)
            .or_else(|| is_anthropic.then(|| Spanned::new(0..0, ANTHROPIC_URL.to_owned())))
            .ok_or_else(|| missing("base_url", "http://127.0.0.1:8080/v1"))?;
        let api_key = match self.api_key {
            None => ambient_key.filter(|_| is_anthropic),
            Some(key) if key.get_ref().reveal().is_empty() => None,
            Some(key) => Some(usable(key.get_ref().reveal()).ok_or_else(|| {
                document.error_at(&key, "a key has no spaces or accents", "copy it again")
            })?),
        };
        let timeout: Millis = self
            .timeout
            .map_or(Ok(5 * MINUTE), |text| document.duration_of_at_least(&text, "1s"))?;
        let effort =
            self.effort.unwrap_or_else(|| if is_anthropic { "low" } else { "none" }.into());
        let spending =
            |calls: u32, tokens: u32| Spending { calls: calls.into(), tokens: tokens.into() };
        Ok(Llm {
            provider,
            endpoint: endpoint(provider, base.get_ref()).ok_or_else(|| {
                let hint = "start it with http:// or https://, and put any key in `api_key`";
                document.error_at(&base, "this is not a plain web address", hint)
            })?,
            model: (self.model)
                .or_else(|| is_anthropic.then(|| ANTHROPIC_MODEL.to_owned()))
                .ok_or_else(|| missing("model", "local"))?,
            api_key,
            max_tokens: self.max_tokens.map_or(2048, Into::into),
            effort: Some(effort).filter(|effort| !effort.is_empty()),
            timeout: Duration::from_millis(timeout),
            hourly: spending(
                self.calls_per_hour.unwrap_or(40),
                self.tokens_per_hour.unwrap_or(200_000),
            ),
            daily: spending(
                self.calls_per_day.unwrap_or(200),
                self.tokens_per_day.unwrap_or(1_000_000),
            ),
            actions: self.actions,
            explain: self.explain.unwrap_or(true),
        })
    }
}

/// People write a base with `/v1` and without it.
fn endpoint(provider: Provider, base: &str) -> Option<Url> {
    let mut url = Url::parse(base.trim()).ok()?;
    let has_extras =
        !url.username().is_empty() || url.password().is_some() || url.query().is_some();
    if has_extras || !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    let path = match (provider, url.path().trim_end_matches('/')) {
        (Provider::Anthropic, path) => format!("{}/v1/messages", path.trim_end_matches("/v1")),
        (Provider::OpenAi, "") => "/v1/chat/completions".to_owned(),
        (Provider::OpenAi, path) => format!("{path}/chat/completions"),
    };
    url.set_path(&path);
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: &str =
        "provider = 'openai-compatible'\nmodel = 'm'\nbase_url = 'http://localhost:1'";

    fn checked(text: &str) -> Result<Llm, Diagnostic> {
        let document = Document::new("/config.toml".as_ref(), text.to_owned());
        document.parse::<WrittenLlm>(|_| true)?.check(Some("ambient".into()), &document)
    }

    #[test]
    fn the_key_from_the_environment_is_for_anthropic_alone() {
        assert_eq!(checked("").unwrap().api_key, Some("ambient".into()));
        assert_eq!(checked(LOCAL).unwrap().api_key, None);
        assert!(checked("api_key = ''").unwrap().lacks_key());
    }

    #[test]
    fn a_base_may_end_in_v1_or_not() {
        for base in ["http://localhost:1", "http://localhost:1/v1/"] {
            assert_eq!(endpoint(Provider::Anthropic, base).unwrap().path(), "/v1/messages");
            assert_eq!(endpoint(Provider::OpenAi, base).unwrap().path(), "/v1/chat/completions");
        }
        assert_eq!(endpoint(Provider::OpenAi, "http://me:key@localhost:1"), None);
        assert_eq!(endpoint(Provider::OpenAi, "localhost:1"), None);
    }

    #[test]
    fn another_provider_has_no_default_address() {
        let diagnostic = checked("provider = 'openai-compatible'\nmodel = 'm'").unwrap_err();
        assert_eq!(diagnostic.message, "this provider needs a `base_url`");
    }
}
