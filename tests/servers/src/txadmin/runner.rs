//! Starts and kills the server's process, and tells of that on txAdmin's own console.

use std::time::Duration;

use serde_json::{Value, json};

use super::actions::Outcome;
use super::{Panel, Version};

/// A restart with a longer pause is answered before it is done.
const LONGEST_AWAITED_PAUSE: Duration = Duration::from_secs(10);

/// The author of what no admin asked for.
const SYSTEM: &str = "txAdmin";

#[derive(Default)]
pub(super) struct Runner {
    pub(super) console: String,
    pub(super) config_error: Option<String>,
    pub(super) pause: Duration,
    is_in_pause: bool,
}

impl Panel {
    pub(super) fn control(&mut self, body: &Value) -> Outcome {
        let is_idle = self.server.lock().unwrap().console.has_quit && !self.runner.is_in_pause;
        let admin = self.user.clone();
        let message = match body["action"].as_str().unwrap_or("") {
            "start" if !is_idle => return Err("The server is already running.".into()),
            "start" => self.spawn().map(|()| "The server is now starting.")?,
            "stop" if is_idle => "The server is already stopped.",
            "stop" => {
                // In a restart's pause there is nothing to kill, and the restart goes on.
                self.stop_by(&admin);
                "Server stopped."
            }
            "restart" if self.runner.pause > LONGEST_AWAITED_PAUSE => {
                self.begin_restart_by(&admin);
                let message =
                    format!("The server will restart with delay of {:?}.", self.runner.pause);
                return Ok(json!({ "type": "warning", "msg": message }));
            }
            "restart" if self.runner.is_in_pause => {
                return Err("A restart is already in progress, with a delay of 5s.".into());
            }
            "restart" => {
                self.begin_restart_by(&admin);
                self.spawn().map(|()| "The server is now restarting.")?
            }
            action => return Err(format!("Unknown control action '{action}'.")),
        };
        Ok(json!({ "type": "success", "msg": message }))
    }

    pub(super) fn stop_by(&mut self, admin: &str) {
        self.kill(admin, "Server shutting down (admin request).");
    }

    pub(super) fn begin_restart_by(&mut self, admin: &str) {
        self.kill(admin, "Server restarting (admin request).");
        self.runner.is_in_pause = true;
    }

    pub(super) fn begin_scheduled_restart(&mut self) {
        let warning = "This server is scheduled to restart in 1 minute. Please disconnect now.";
        let event = format!(r#"{{"secondsRemaining":60,"translatedMessage":"{warning}"}}"#);
        self.send_event("scheduledRestart", &event);
        let reason = "scheduled restart at 03:00";
        if self.version == Version::V8 {
            self.log(&format!("Restarting server: {reason}"));
        }
        self.kill(SYSTEM, &format!("Server restarting ({reason})."));
        self.runner.is_in_pause = true;
    }

    pub(super) fn begin_crash(&mut self, status: &str) {
        self.end_process(status);
        self.restart_as_monitor("Server process close detected");
    }

    /// A process that is still alive is told of the shutdown, as it would be of a planned one.
    pub(super) fn restart_as_monitor(&mut self, reason: &str) {
        let restarting = format!("Restarting server: {reason}");
        self.say("FxMonitor", &restarting);
        self.log(&restarting);
        let message = "Server restarting (the server needs to be restarted, please reconnect).";
        self.kill(SYSTEM, message);
        self.runner.is_in_pause = true;
    }

    pub(super) fn spawn(&mut self) -> Result<(), String> {
        self.runner.is_in_pause = false;
        if let Some(reason) = &self.runner.config_error {
            let refusal = format!(
                "**Unable to start the server due to error(s) in your config file(s):**\n{reason}"
            );
            self.say("FXRunner", &refusal);
            return Err(refusal);
        }
        let rule = "=".repeat(64);
        for line in [&rule, "======== [4242] FXServer Starting - 1/2/2026, 3:04:05 AM", &rule] {
            self.log(line);
        }
        self.say("FXProc][4242", "FXServer Started!");
        self.server.lock().unwrap().console.boot();
        Ok(())
    }

    fn kill(&mut self, author: &str, message: &str) {
        let has_quit = self.server.lock().unwrap().console.has_quit;
        if !has_quit {
            let author = json!(author);
            let event = format!(r#"{{"delay":5000,"author":{author},"message":"{message}"}}"#);
            self.send_event("serverShuttingDown", &event);
            self.end_process("SIGTERM");
        }
    }

    fn send_event(&self, name: &str, json: &str) {
        self.log(&format!(r#"txaEvent "{name}" "{}""#, json.replace('"', r#"\""#)));
    }

    fn end_process(&mut self, status: &str) {
        self.server.lock().unwrap().console.quit();
        for verb in ["Exited", "Closed"] {
            self.say("FXProc][4242", &format!("FXServer {verb} ({status})."));
        }
    }

    /// Prints on the console, which has colours and is in no log file.
    fn say(&mut self, module: &str, text: &str) {
        self.runner.console +=
            &format!("\x1b[43m\x1b[30m[03:04:05][tx:{module}]\x1b[39m\x1b[49m {text}\n");
    }

    /// Writes a line to `fxserver.log`.
    fn log(&self, line: &str) {
        let tagged = match self.version {
            Version::V8 => format!("║{:>20}║ {line}", "TXADMIN"),
            _ => format!("[{:>20}] {line}", "TXADMIN"),
        };
        self.server.lock().unwrap().console.append(&tagged);
    }
}
