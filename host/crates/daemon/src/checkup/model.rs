//! Checks `[llm]`. It sends nothing, and so cannot vouch for a key.

use picket_config::{Config, Llm};
use picket_connectors::{Check, Failure, is_public};

use super::Checks;

pub fn check(config: &Config) -> Checks {
    let Some(llm) = &config.llm else { return Vec::new() };
    let ready = if llm.lacks_key() {
        Failure::not_sent("there is no key")
            .hint("set ANTHROPIC_API_KEY, or `api_key` in [llm]")
            .into()
    } else {
        Check::ok(format!("{} at {}; `picket ask` tries it", llm.model, llm.endpoint))
    };
    [ready]
        .into_iter()
        .chain(exposure(llm))
        .chain(tightness(llm))
        .map(|check| ("model", check))
        .collect()
}

fn exposure(llm: &Llm) -> Option<Check> {
    if llm.endpoint.scheme() == "https" {
        return None;
    }
    match llm.endpoint.socket_addrs(|| None) {
        Ok(addresses) => addresses.iter().any(|address| is_public(address.ip())).then(|| {
            Check::warning(
                "log lines and the key go to a public address in clear text",
                "use https, or a tunnel",
            )
        }),
        Err(error) => {
            let failure = Failure::not_sent(format!("cannot resolve its host: {error}"));
            Some(failure.hint("check `base_url` in [llm]").into())
        }
    }
}

fn tightness(llm: &Llm) -> Option<Check> {
    let is_tight = [llm.hourly, llm.daily]
        .iter()
        .any(|budget| budget.calls < 2 || budget.tokens < 2 * u64::from(llm.max_tokens));
    is_tight.then(|| {
        Check::warning(
            "a budget has room for one call at most, which is kept for `picket ask`",
            "raise it, or lower `max_tokens`",
        )
    })
}
