//! The request and the plan for starting a watch's or a task's process.

use std::path::Path;

use picket_config::Config;
use picket_core::action::{Arguments, Class, Origin, Request};
use picket_core::diagnostic::Diagnostic;
use picket_core::job::{JobId, JobOwnership, Launch};
use picket_core::time::Millis;
use serde::{Deserialize, Serialize};

use super::{Intent, OperationBody, Plan, Route, describe_words};

/// Where jobs run. No configured target can have this name.
pub const LOCAL: &str = "@local";
const KIND: &str = "process.start";

/// A watch's or a task's process, which outlives the action.
#[derive(Serialize, Deserialize)]
pub struct JobStart {
    pub argv: Vec<String>,
    pub cwd: String,
}

impl OperationBody for JobStart {
    const CONNECTOR: &'static str = "job";

    fn describe(&self) -> String {
        describe_words(&self.argv)
    }

    fn released_form(&self) -> Option<String> {
        Some(format!("Start {{ argv: {:?}, cwd: {:?} }}", self.argv, self.cwd))
    }
}

/// The same for each start of a job, so that one approval can cover its retries.
pub fn start_request(
    job: &JobId,
    launch: &Launch,
    ownership: &JobOwnership,
    now: Millis,
) -> Request {
    let flag = |name: &'static str, is_set: bool| is_set.then(|| (name, "true".to_owned()));
    let names = launch.env.keys().cloned().collect::<Vec<_>>().join(" ");
    let arguments = [
        Some(("job", job.to_string())),
        Some(("argv", serde_json::Value::from(launch.argv.clone()).to_string())),
        Some(("cwd", launch.cwd.clone())),
        Some(("env", names)).filter(|(_, names)| !names.is_empty()),
        flag("shell", launch.shell),
        flag("for_agent", ownership.owner.agent),
    ];
    let arguments = arguments.into_iter().flatten().map(|(name, value)| (name.to_owned(), value));
    let request = Request::new(LOCAL, KIND, arguments.collect(), ownership.origin.clone(), now);
    Request { approved_in: ownership.approval, ..request }
}

pub fn plan(config: &Config, request: &Request, arguments: &Arguments) -> Result<Plan, Diagnostic> {
    let parts = || {
        let argv: Vec<String> = serde_json::from_str(arguments.get("argv")?).ok()?;
        (request.kind == KIND && !argv.is_empty()).then_some((
            arguments.get("job")?,
            argv,
            arguments.get("cwd")?,
        ))
    };
    let (job, argv, cwd) =
        parts().ok_or_else(|| Diagnostic::new("this is no start", "use `picket task run`"))?;
    // Its links were resolved when it was asked for. Only the config may name a link.
    let is_moved = || Path::new(cwd).canonicalize().is_ok_and(|now| now != Path::new(cwd));
    if !matches!(request.origin, Origin::Config | Origin::Runner) && is_moved() {
        return Err(Diagnostic::new(format!("{cwd} now leads to another folder"), "ask again"));
    }
    let is_shell = arguments.contains_key("shell");
    let for_agent = arguments.contains_key("for_agent");
    let is_plain = !is_shell && !arguments.contains_key("env");
    let listed = is_plain && config.agent.may_start(&argv, Path::new(cwd));
    let launcher = if for_agent { &config.agent.run_with[..] } else { &[] };
    let start = JobStart { argv: [launcher, &argv].concat(), cwd: cwd.clone() };
    let caution = if for_agent && launcher.is_empty() {
        "It will run as Picket's own user. Approving it also covers its retries and restarts."
    } else {
        "Approving it also covers its retries and restarts."
    };
    let via = format!("the machine that Picket runs on, in {cwd}");
    Ok(Plan {
        class: Class::Risky,
        route: Route { caution: Some(caution), reaches_picket: true, ..Route::new(&start, via) },
        subject: job.clone(),
        intent: Intent::StartProcess { listed, is_shell },
        dry_run: config.safety.dry_run,
    })
}
