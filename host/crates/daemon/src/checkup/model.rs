//! Checks `[llm]`. It only connects and sends nothing, and so cannot vouch for a key.

use std::net::TcpStream;
use std::time::Duration;

use picket_config::{Config, Llm};
use picket_connectors::{Check, Failure, is_public};

use super::Checks;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// A name's first addresses are enough to tell whether anything is there.
const ADDRESSES_TRIED: usize = 3;

/// It blocks.
pub fn check(config: &Config) -> Checks {
    let Some(llm) = &config.llm else { return Vec::new() };
    let reached = if llm.lacks_key() {
        let hint = "set ANTHROPIC_API_KEY, or `api_key` in [llm]";
        vec![Failure::not_sent("there is no key").hint(hint).into()]
    } else {
        reach(llm)
    };
    reached.into_iter().chain(tightness(llm)).map(|check| ("model", check)).collect()
}

fn reach(llm: &Llm) -> Vec<Check> {
    let addresses = match llm.endpoint.socket_addrs(|| None) {
        Ok(addresses) => addresses,
        Err(error) => {
            let failure = Failure::not_sent(format!("cannot resolve its host: {error}"));
            return vec![failure.hint("check `base_url` in [llm]").into()];
        }
    };
    let mut connected = Err("its host has no address".to_owned());
    for address in addresses.iter().take(ADDRESSES_TRIED) {
        connected = connected.or_else(|_| {
            TcpStream::connect_timeout(address, CONNECT_WITHIN).map_err(|error| error.to_string())
        });
    }
    let Llm { model, endpoint, .. } = llm;
    let answer = match connected {
        Ok(_) => Check::ok(format!(
            "{model} at {endpoint} takes connections; `picket ask` tries the model and the key"
        )),
        Err(why) => Failure::not_sent(format!("nothing answers at {endpoint}: {why}"))
            .hint("start the model's server, or check `base_url` in [llm]")
            .into(),
    };
    let is_exposed =
        endpoint.scheme() != "https" && addresses.iter().any(|address| is_public(address.ip()));
    let exposure = is_exposed.then(|| {
        Check::warning(
            "log lines and the key go to a public address in clear text",
            "use https, or a tunnel",
        )
    });
    [answer].into_iter().chain(exposure).collect()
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
