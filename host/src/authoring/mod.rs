//! Starting, building, testing and checking a pack, for the person who writes it.

mod cargo;
mod check;
mod scaffold;
mod sdk;
mod source;
mod test_run;

pub use self::check::{Warning, check};
pub use self::scaffold::Scaffold;
pub use self::source::{PackSource, Source};
pub use self::test_run::TestRun;
