//! Edits the TOML packs in the packs folder. See `docs/settings.md`.
//!
//! A grant names a file, and a session can approve whatever a pack proposes. So `folder` keeps every
//! file that holds a right read-only, and a `draft` may propose nothing that names a command.

mod draft;
mod effect;
mod folder;

pub use self::draft::Draft;
pub use self::effect::effect_of;
pub use self::folder::Folder;

/// A new pack that works as it is.
pub fn template(name: &str) -> String {
    include_str!("template.toml").replace("PACK_NAME", name)
}
