mod clock;
mod daemon;
mod described;
mod node;
pub mod targets;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, Once};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub use self::daemon::{CONFIG, Daemon};
pub use self::node::run_in_node;

/// The binary of this build. A test's own program is in the folder `deps` beside it.
static BINARY: LazyLock<String> = LazyLock::new(|| {
    let test = std::env::current_exe().unwrap();
    let binary = test.parent().unwrap().with_file_name("picket");
    assert!(binary.is_file(), "run these tests with `cargo e2e`, which builds the binary");
    binary.into_os_string().into_string().unwrap()
});

pub fn binary() -> &'static str {
    &BINARY
}

/// A scratch folder in which Picket runs.
pub struct Scratch(TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A pattern pack with these rules.
pub fn pack(name: &str, rules: &str) -> String {
    format!("[pack]\nname = \"{name}\"\nversion = \"1\"\n{rules}")
}

/// Waits for a value. The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "wanted {part:?} in:\n{text}");
}

/// One key of each object, as text.
pub fn column(objects: &[Value], key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    objects.iter().map(|object| text(&object[key])).collect()
}

impl Scratch {
    pub fn new() -> Self {
        static COMPILED: Once = Once::new();
        let scratch = Self(tempfile::tempdir().unwrap());
        COMPILED.call_once(|| assert_eq!(scratch.run(&["scan", "-"]).code, Some(0)));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn append(&self, name: &str, text: &str) {
        let file = OpenOptions::new().create(true).append(true).open(self.path(name));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Any program, with the tests' own cache of compiled packs.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null()).env_remove("PICKET_CONFIG");
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(binary());
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Scans the log with the `packs` folder alone.
    pub fn scan(&self, log: &str) -> Ran {
        self.write("test.log", log).run(&[
            "scan",
            "test.log",
            "--json",
            "--no-builtin",
            "--packs",
            "packs",
        ])
    }
}

impl Ran {
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    /// The objects of a run that had no trouble.
    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        assert_eq!((self.code, self.stderr.as_str()), (Some(0), ""));
        self.json()
    }

    /// Formats each finding as `rule@line`.
    #[track_caller]
    pub fn places(&self) -> Vec<String> {
        self.findings()
            .iter()
            .map(|finding| format!("{}@{}", finding["rule"].as_str().unwrap(), finding["line"]))
            .collect()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
