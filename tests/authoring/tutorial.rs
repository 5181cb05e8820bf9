//! Follows `docs/pack-tutorial.md` word for word.
//!
//! A block after "Save this as `FILE`:" is that file. An `sh` block is run, and the lines of a
//! `text` block after it must be in its output.

use std::fs;

use super::{run, succeed};
use crate::support::{Daemon, Scratch, column, eventually, repository};

struct Block<'a> {
    introduction: &'a str,
    language: &'a str,
    text: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<&str> = page.split("```").collect();
    let blocks = parts.chunks_exact(2).map(|pair| {
        let (language, text) = pair[1].split_once('\n').unwrap();
        Block { introduction: pair[0].trim_end(), language, text }
    });
    blocks.collect()
}

/// Columns may be padded differently.
fn shows(output: &str, wanted: &str) -> bool {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    wanted.lines().all(|line| words(output).contains(&words(line)))
}

#[test]
fn the_tutorial_ends_with_two_packs_live() {
    let page = fs::read_to_string(repository().join("docs/pack-tutorial.md")).unwrap();
    let scratch = Scratch::new();
    let mut daemon = None;
    let mut blocks = blocks(&page).into_iter().peekable();
    while let Some(Block { introduction, language, text }) = blocks.next() {
        if let Some((_, file)) = introduction.rsplit_once("Save this as `") {
            scratch.write(file.strip_suffix("`:").unwrap(), text);
            continue;
        }
        assert_eq!(language, "sh", "neither a file nor commands: {text}");
        let wanted =
            blocks.next_if(|block| block.language == "text").map_or("", |block| block.text);
        match text.trim() {
            "picket run --config picket.toml" => daemon = Some(Daemon::start(&scratch)),
            // A person following the tutorial is slower than the daemon, but a test has to wait for
            // it.
            "picket status --config picket.toml" | "picket alerts --config picket.toml" => {
                eventually(wanted, || shows(&run(&scratch, text).stdout, wanted).then_some(()));
            }
            _ => {
                let output = succeed(&scratch, text).stdout;
                assert!(shows(&output, wanted), "wanted:\n{wanted}\nin:\n{output}");
            }
        }
    }
    let daemon = daemon.unwrap();
    let packs = column(&daemon.alerts(), "pack");
    for pack in ["shop", "ledger"] {
        assert_eq!(daemon.pack(pack)["state"], "running");
        assert!(packs.iter().any(|name| name == pack), "{packs:?}");
    }
}
