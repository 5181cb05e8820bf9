//! The examples in the docs are real.

use std::fs;

use crate::support::{Scratch, repository};

pub fn examples() -> Vec<String> {
    let mut pages: Vec<_> = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    pages.push(repository().join("README.md"));
    let mut examples = vec![fs::read_to_string(repository().join("config.example.toml")).unwrap()];
    for page in pages.iter().filter(|page| page.is_file()) {
        let text = fs::read_to_string(page).unwrap();
        examples.extend(
            text.split("```toml\n")
                .skip(1)
                .map(|block| block.split("```").next().unwrap().to_owned()),
        );
    }
    assert!(examples.len() > 5);
    examples
}

#[test]
fn every_pack_and_config_in_the_docs_loads() {
    for example in examples() {
        let scratch = Scratch::new();
        let (file, flag) =
            if example.contains("[pack]") { ("p.toml", "--packs") } else { ("c.toml", "--config") };
        let ran =
            scratch.write(file, example.replace("\"${", "\"$${")).run(&["scan", "-", flag, file]);
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{example}");
    }
}
