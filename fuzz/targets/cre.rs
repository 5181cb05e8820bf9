//! Each CRE rule is skipped with a reason, or else is in a pack that compiles.

#![no_main]

use std::{env, fs, process};

use picket_engine::cre::{Options, import};
use picket_patterns::PatternPack;
use picket_rule_sdk::Pack;

libfuzzer_sys::fuzz_target!(|yaml: &[u8]| {
    let file = env::temp_dir().join(format!("picket-fuzz-{}.yaml", process::id()));
    fs::write(&file, yaml).unwrap();
    let import = import(&file, &Options { name: "cre", license: "MIT", applications: &[] });
    fs::remove_file(file).unwrap();
    let Ok(import) = import else { return };

    assert!(import.outcomes.iter().all(|outcome| outcome.imported == outcome.reason.is_none()));
    let imported = import.outcomes.iter().filter(|outcome| outcome.imported).count();
    if imported > 0 {
        let (_, manifest) = PatternPack::describe(Some(&import.toml))
            .unwrap_or_else(|problem| panic!("{problem:?} in\n{}", import.toml));
        assert_eq!(manifest.rules.len(), imported);
        for pattern in manifest.patterns {
            regex_syntax::parse(&pattern.regex).unwrap();
        }
    }
});
