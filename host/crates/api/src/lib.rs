//! The daemon's public JSON, and the client that the command line uses.
//!
//! These shapes are a promise to users, so they are kept apart from the types inside, which change
//! freely. This crate knows nothing of the daemon that serves them. See `docs/api.md`.

mod client;
mod endpoint;
pub mod rendezvous;
mod role;
pub mod wire;

pub use self::client::Client;
pub use self::endpoint::DaemonEndpoint;
pub use self::role::Role;

pub const STATUS: &str = "/api/v1/status";
pub const INCIDENTS: &str = "/api/v1/incidents";
pub const MUTES: &str = "/api/v1/mutes";
pub const MAINTENANCE: &str = "/api/v1/maintenance";
pub const TIMELINE: &str = "/api/v1/timeline";
pub const FOLDER_CHECK: &str = "/api/v1/folder-check";
pub const KINDS: &str = "/api/v1/kinds";
pub const ACTIONS: &str = "/api/v1/actions";
pub const APPROVALS: &str = "/api/v1/approvals";
pub const AUDIT: &str = "/api/v1/audit";
pub const PROBE_AUDIT: &str = "/api/v1/audit/probes";
pub const WATCHES: &str = "/api/v1/watches";
pub const TASKS: &str = "/api/v1/tasks";
pub const TASK_REPORTS: &str = "/api/v1/task-reports";
pub const CLUSTERS: &str = "/api/v1/clusters";
pub const LINES: &str = "/api/v1/lines";
pub const EXPLAIN: &str = "/api/v1/explain";
pub const SHADOW: &str = "/api/v1/shadow";
pub const ASK: &str = "/api/v1/ask";
pub const MODEL_CALLS: &str = "/api/v1/model-calls";
pub const TICKETS: &str = "/api/v1/tickets";
pub const SESSIONS: &str = "/api/v1/sessions";
pub const USERS: &str = "/api/v1/users";
pub const PASSWORD: &str = "/api/v1/password";
pub const SETTINGS: &str = "/api/v1/settings";
pub const PACKS: &str = "/api/v1/packs";
pub const INVITATION: &str = "/api/v1/invitation";
pub const ME: &str = "/api/v1/me";
pub const OPENAPI: &str = "/api/v1/openapi.json";
/// With [`AGENT`] as its value, a request is an agent's even if it has the operator's token.
pub const ROLE_HEADER: &str = "picket-role";
pub const AGENT: &str = "agent";
pub const MAX_PAGE: u32 = 500;
