//! What an action is: the request, its typed arguments, and its record. It has no I/O.

mod approval;
mod parameter;
mod record;
mod request;

pub use self::approval::{ApprovalAnswer, Objection};
pub use self::parameter::{Parameter, Type, check_arguments};
pub use self::record::{Action, AuditEntry, Class, Observation, Outcome, State, UnredactedRequest};
pub use self::request::{Arguments, Origin, Request};
