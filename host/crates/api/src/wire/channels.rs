//! How notices are getting out.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Channel {
    pub name: String,
    pub kind: String,
    #[schemars(with = "super::choices::ChannelState")]
    pub state: String,
    pub waiting: u32,
    pub rejected: u32,
    pub shed: u64,
    pub last_error: Option<String>,
    #[schemars(with = "Option<Time>")]
    pub last_delivery: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    /// `starting`, `ok`, `failing`, or `withheld` while Picket is not doing its job.
    #[schemars(with = "super::choices::HeartbeatState")]
    pub state: String,
    /// Why it is failing or withheld.
    pub error: Option<String>,
    #[schemars(with = "Option<Time>")]
    pub last_delivery: Option<Timestamp>,
}
