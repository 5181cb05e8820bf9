//! Turns what the daemon holds into the public JSON, whose crate knows nothing of the daemon.

mod actions;
mod clusters;
mod incidents;
mod packs;
mod probes;
mod replay;
mod settings;
mod setup;
mod status;

pub use self::actions::approval;
pub use self::clusters::{cluster, model_call};
pub use self::incidents::{incident, live_event, mute, shadowed, target_state};
pub use self::packs::{pack_review, pack_text};
pub use self::probes::{how_to_grant, probe_use, probes};
pub use self::replay::{moment, replayed_action, replayed_incident};
pub use self::settings::{edit, settings, settings_form};
pub use self::setup::setup_trial;
pub use self::status::status;
