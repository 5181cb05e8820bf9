//! From files to a set of packs that have passed their tests.

mod assemble;
mod files;
mod inline_tests;
mod integrity;
mod loader;
mod playback;
mod signature;
mod stamp;
mod test_answers;
mod trial;

pub use self::assemble::{assemble, clash, running, unknown_packs};
pub use self::files::{MAX_FILES, MAX_WASM_BYTES, PackFile, list};
pub use self::inline_tests::{Bench, Failure};
pub use self::integrity::{IntegrityPolicy, VerifiedDigest, sha256};
pub use self::loader::Loader;
pub use self::playback::Playback;
pub use self::signature::{MAX_SIGNATURE_BYTES, Signed, key_id, read_signature, signature_path};
pub use self::stamp::{stamp, unstamp};
pub use self::trial::is_about;
