//! Loads a pack's text and runs its tests, in the sandbox and apart from the packs in force.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use picket_api::wire::{PackProblem, PackTest, PackTrial};
use picket_config::Policy;
use picket_core::diagnostic::Diagnostic;
use picket_core::text::clipped;
use picket_engine::loading::{self, Bench, Loader, PackFile};
use picket_engine::packs::{Pack, PackSet};

use crate::settings::{may_propose, proposals_of};

const MAX_NAME_BYTES: usize = 300;

pub struct Draft {
    /// None if it does not load, or cannot run beside the others.
    pub pack: Option<Arc<Pack>>,
    pub trial: PackTrial,
}

impl Draft {
    /// It blocks, and must not be called inside a runtime.
    pub fn test(path: &Path, text: &str, packs: &PackSet, policy: &Policy) -> Result<Self> {
        let loader = Loader::new()?;
        let started =
            PackFile::new(path, text.into()).and_then(|file| loader.start_untested(&file, None));
        let pack = match started {
            Ok(pack) => pack,
            Err(diagnostic) => {
                let problems = vec![problem(diagnostic, text)];
                return Ok(Self {
                    pack: None,
                    trial: PackTrial { problems, ..PackTrial::default() },
                });
            }
        };
        let clash = loading::clash(&pack, packs.loaded().map(|active| &active.pack), policy);
        let can_run = clash.is_none();
        let forbidden = proposals_of(&pack).into_iter().filter(|kind| !may_propose(kind));
        let problems = clash.into_iter().chain(forbidden.map(|kind| refusal(kind, text)));
        let problems: Vec<_> = problems.map(|diagnostic| problem(diagnostic, text)).collect();
        let tests = Bench::run_all(&pack).into_iter().map(|(test, failures)| PackTest {
            name: clipped(&test.name, MAX_NAME_BYTES),
            line: test.defined_at,
            failures: failures
                .into_iter()
                .map(|failure| problem(failure.diagnostic, text))
                .collect(),
        });
        let tests: Vec<PackTest> = tests.collect();
        pack.forget_health();
        let expected = pack.manifest.tests.iter().flat_map(|test| &test.must_fire);
        let tested: HashSet<&String> = expected.map(|expectation| &expectation.rule).collect();
        let rules = pack.manifest.rules.iter().map(|rule| &rule.id);
        let trial = PackTrial {
            passed: problems.is_empty() && tests.iter().all(|test| test.failures.is_empty()),
            pack: Some(pack.name().to_owned()),
            untested: rules.filter(|id| !tested.contains(id)).cloned().collect(),
            problems,
            tests,
            effect: None,
        };
        Ok(Self { pack: can_run.then_some(pack), trial })
    }
}

fn refusal(kind: &str, text: &str) -> Diagnostic {
    let names_it = |line: &str| line.contains("kind") && line.contains(kind);
    let line = text.lines().position(names_it).map(|index| index as u32 + 1);
    let hint = "here a rule can propose SAFE built-in actions, stop a resource, and start, stop or \
                restart the server; write any other in the pack's file";
    Diagnostic::new(format!("a pack that is saved from here cannot propose `{kind}`"), hint)
        .at(line)
}

fn problem(Diagnostic { line, message, hint, .. }: Diagnostic, text: &str) -> PackProblem {
    PackProblem { column: line.and_then(|line| column(text, line, &message)), line, message, hint }
}

/// A pack tells only the line. The column is that of a syntax error there, or of what the message quotes.
fn column(text: &str, number: u32, message: &str) -> Option<u32> {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(number.checked_sub(1)? as usize).map(str::len).sum();
    let line = lines.next()?;
    let offset = match toml_edit::Document::parse(text) {
        Err(error) => error.span()?.start.checked_sub(start)?,
        Ok(_) => line.find(message.split('`').nth(1).filter(|quoted| !quoted.is_empty())?)?,
    };
    Some(line.get(..offset)?.chars().count() as u32 + 1)
}
