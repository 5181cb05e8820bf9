//! The JSON of the API and of `--json`. These shapes are public, so they only ever gain keys,
//! and they are kept apart from the types inside.

mod actions;
mod channels;
mod choices;
mod clusters;
mod diagnoses;
mod explain;
mod incidents;
mod jobs;
mod live;
mod model;
mod overview;
mod packs;
mod probes;
mod quiet;
mod replay;
mod sessions;
mod settings;
mod setup;
mod status;
mod story;
mod timeline;
mod users;

use jiff::Timestamp;
use picket_core::time::Millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::actions::*;
pub use self::channels::*;
pub use self::clusters::*;
pub use self::diagnoses::*;
pub use self::explain::*;
pub use self::incidents::*;
pub use self::jobs::*;
pub use self::live::*;
pub use self::model::*;
pub use self::overview::*;
pub use self::packs::*;
pub use self::probes::*;
pub use self::quiet::*;
pub use self::replay::*;
pub use self::sessions::*;
pub use self::settings::*;
pub use self::setup::*;
pub use self::status::*;
pub use self::story::*;
pub use self::timeline::*;
pub use self::users::*;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    pub error: String,
    /// With a 401, why the session that was shown has ended, if Picket still knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionEnd>,
}

/// How a `Timestamp` is described.
#[derive(JsonSchema)]
#[schemars(inline, description = "", extend("format" = "date-time"))]
struct Time(#[expect(dead_code, reason = "only its schema is used")] String);

pub fn timestamp(time: Millis) -> Timestamp {
    Timestamp::from_millisecond(time as i64).unwrap_or(Timestamp::MAX)
}
