//! Installing packs: what the tests share.

mod changes;
mod downloads;
mod grants;
mod pins;
mod signatures;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{CONFIG, Ran, Scratch, assert_has, pack};

const RESTART: &str = "resource.restart";

/// A pack named `garage`, whose one rule proposes these kinds of action.
fn garage(version: &str, kinds: &[&str]) -> String {
    let action = |kind: &&str| {
        if kind.starts_with("resource.") {
            format!("{{ kind = '{kind}', args = {{ resource = '{{name}}' }} }}")
        } else {
            format!("{{ kind = '{kind}' }}")
        }
    };
    let actions = kinds.iter().map(action).collect::<Vec<_>>().join(", ");
    let rule = format!(
        "[[rule]]\nid = 'stuck'\npattern = '^stuck (?<name>.+)$'\nsummary = 'Stuck in {version}'\n\
         must_fire = 'stuck shop'\naction = [{actions}]\n"
    );
    pack("garage", &rule).replace("version = \"1\"", &format!("version = \"{version}\""))
}

fn configured(more: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("{CONFIG}{more}"));
    scratch
}

/// Each of these methods takes the words after `picket pack`.
impl Scratch {
    fn pack_command(&self, words: &str) -> std::process::Command {
        let mut command = self.command(&["pack"]);
        command.args(words.split(' ')).env("PICKET_CONFIG", "picket.toml");
        command
    }

    fn pack_ran(&self, words: &str) -> Ran {
        self.pack_command(words).output().unwrap().into()
    }

    #[track_caller]
    fn pack_done(&self, words: &str) -> Value {
        self.pack_ran(&format!("{words} --json")).findings().remove(0)
    }

    /// Checks that the command fails for this reason and changes no file. Returns all that it
    /// printed.
    #[track_caller]
    fn pack_refused(&self, words: &str, why: &str) -> String {
        let before = self.files_outside_the_state();
        let ran = self.pack_ran(words);
        assert_has(&ran.stderr, why);
        assert_eq!(ran.code, Some(2));
        assert_eq!(self.files_outside_the_state(), before);
        ran.stdout + &ran.stderr
    }

    /// Returns the pack's entry in `pack list`, or null.
    fn pack_listed(&self, name: &str) -> Value {
        let all = self.pack_ran("list --json").findings();
        all.into_iter().find(|entry| entry["name"] == name).unwrap_or_default()
    }

    fn kinds_granted(&self, name: &str) -> Vec<String> {
        let mut actions = self.pack_listed(name)["actions"].as_array().unwrap().clone();
        actions.retain(|action| action["granted"] == true);
        crate::support::column(&actions, "kind")
    }

    fn files_outside_the_state(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let is_daemons = |name: &str| matches!(name, "state" | "daemon.err");
        let entries = walkdir::WalkDir::new(self.path("")).into_iter();
        let entries =
            entries.filter_entry(|entry| !is_daemons(&entry.file_name().to_string_lossy()));
        let paths = entries.map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
    }
}
