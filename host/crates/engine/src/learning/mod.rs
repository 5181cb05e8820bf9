//! From unexplained lines to a new rule. Nothing here does I/O; `daemon::learner` does.

mod backtest;
mod cluster;
mod draft;
mod explanation;
mod sightings;

pub use self::backtest::{Backtest, Backtester};
pub use self::cluster::{Cluster, ClusterState, Inquiry, InstalledRule, Sighting};
pub use self::draft::{Draft, LEARNED_FILE, LEARNED_HEADER};
pub use self::explanation::{Explanation, INSTRUCTIONS, question, schema};
pub use self::sightings::{Sighted, Sightings};
