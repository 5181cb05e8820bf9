//! A real Prometheus.

use std::fs;
use std::process::Command;

use crate::process::Process;

pub struct Prometheus(Process);

impl Prometheus {
    /// The paths in `config` must be absolute.
    pub fn start(config: &str) -> Self {
        let mut process = Process::prepare();
        fs::write(process.path("prometheus.yml"), config).unwrap();
        let mut command = Command::new("prometheus");
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
        command.arg(format!("--web.listen-address={}", process.address()));
        process.start(&mut command);
        Self(process)
    }

    pub fn api(&self, route: &str) -> String {
        format!("http://{}/api/v1/{route}", self.0.address())
    }
}
