#![doc = include_str!("../README.md")]
#![deny(missing_docs)]

mod event;
mod finding;
mod incident;
mod manifest;
mod pack;
pub mod probe;
pub mod record;
pub mod state;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod text;
pub mod timing;

#[doc(hidden)]
#[allow(missing_docs, clippy::too_many_arguments)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "pack",
        pub_export_macro: true,
        default_bindings_module: "picket_rule_sdk::bindings",
        additional_derives: [Clone, PartialEq],
    });
}

pub use bindings::picket::pack::host::TimeSource;
pub use bindings::picket::pack::incidents::Phase;
pub use bindings::picket::pack::types::{
    Expectation, Finding, Hit, Instant, Manifest, Millis, Pairs, Pattern, PatternId, Problem,
    Proof, Proposal, Quote, Rule, Setting, Severity, Signal, Span, Step, Test, Trace, Trigger,
    WakeUp,
};
#[cfg(target_family = "wasm")]
use bindings::picket::pack::{host, incidents, probes, records};
pub use event::{Lookup, captures, log};
pub use manifest::escape;
#[doc(hidden)]
pub use pack::Exported;
pub use pack::{Context, Pack};
#[cfg(not(target_family = "wasm"))]
use testing::{host, incidents, probes, records};
pub use text::shorten;

/// Makes a [`Pack`] the component's export. Call it once, at the top level of the crate.
#[macro_export]
macro_rules! export_pack {
    ($pack:ty) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            type Export = $crate::Exported<$pack>;
    $crate::bindings::export!(Export with_types_in $crate::bindings);
        };
    };
}
