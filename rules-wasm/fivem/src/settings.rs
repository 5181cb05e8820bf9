//! What the operator can change.

use picket_rule_sdk::{Context, Manifest};

use crate::sighting::Sighting;

/// A setting whose value is a whole number.
pub struct Number {
    name: &'static str,
    default: u32,
    description: &'static str,
}

// Lesser hitches and assets are still named, or their lines would count as unexplained warnings.
pub const HITCH_WARNING_MS: Number = Number {
    name: "hitch_warning_ms",
    default: 100,
    description: "A hitch this long is a warning; a shorter one is only info.",
};
pub const HITCH_ERROR_MS: Number = Number {
    name: "hitch_error_ms",
    default: 2000,
    description: "A hitch this long is an error, and one ten times as long is critical.",
};
pub const SLOW_QUERY_MS: Number = Number {
    name: "slow_query_ms",
    default: 100,
    description: "A query this slow is a warning. A faster one is info if the database \
                  resource warned of it, and is otherwise ignored.",
};
pub const ASSET_WARNING_MIB: Number = Number {
    name: "asset_warning_mib",
    default: 48,
    description: "An asset over this size is a warning; a smaller one is only info.",
};
pub const SUSPECT_MINUTES: Number = Number {
    name: "suspect_minutes",
    default: 30,
    description: "For how long after its start a resource is suspected of ERR_STR_INFO_2.",
};

pub const SERVER_CFG: &str = "server_cfg";
pub const DEFAULT_SERVER_CFG: &str = "server.cfg";

pub fn declare(manifest: &mut Manifest) {
    for setting in
        [HITCH_WARNING_MS, HITCH_ERROR_MS, SLOW_QUERY_MS, ASSET_WARNING_MIB, SUSPECT_MINUTES]
    {
        manifest.setting(setting.name, &setting.default.to_string(), setting.description);
    }
    let description = "The cfg file that FXServer is started with, as a path from `root`.";
    manifest.setting(SERVER_CFG, DEFAULT_SERVER_CFG, description);
}

impl Number {
    /// The operator's value, or the default if that is not a whole number.
    pub fn get(&self, sighting: &Sighting) -> u64 {
        self.of(sighting.context)
    }

    pub fn of(&self, context: &Context) -> u64 {
        let set = context.setting(self.name).and_then(|value| value.trim().parse().ok());
        set.unwrap_or(self.default).into()
    }
}
