//! A pack, in WebAssembly text, that asks for files and copies each answer into a finding.
//!
//! Each finding's key is the path. It quotes the data as line 3 of that file, and its summary is
//! the reason for any refusal.

use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

use crate::support::repository;

/// Sizes in the canonical ABI.
const FINDING_BYTES: u32 = 108;
const QUOTE_BYTES: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// It asks when it is told to check the folder.
    Checks,
    /// The same, but it reports nothing.
    Silent,
    /// It asks again at each answer.
    Endless,
    /// At a line with "crash" in it, it reports an error, asks, and amends that with the answer.
    Amends,
}

struct Memory(Vec<u8>);

impl Memory {
    fn text(&mut self, text: &str) -> [u32; 2] {
        let address = self.0.len() as u32;
        self.0.extend(text.as_bytes());
        [address, text.len() as u32]
    }

    fn words(&mut self, parts: &[&[u32]]) -> u32 {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        let address = self.0.len() as u32;
        self.0.extend(parts.concat().iter().flat_map(|word| word.to_le_bytes()));
        address
    }
}

/// Each read is a path, an offset and a length.
pub fn build(manner: Manner, reads: &[(&str, u64, u32)]) -> Vec<u8> {
    let mut module = wat::parse_str(text(manner, reads)).unwrap();
    let mut resolve = wit_parser::Resolve::default();
    let (package, _) = resolve.push_dir(repository().join("wit/v1.1")).unwrap();
    let world = resolve.select_world(&[package], Some("pack")).unwrap();
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().validate(true).encode().unwrap()
}

fn text(manner: Manner, reads: &[(&str, u64, u32)]) -> String {
    // An answer is put in the first bytes.
    let mut memory = Memory(vec![0; 256]);
    let [name, seen, files, crash, check, amends, yes] =
        ["asker", "seen", "files", "crash", "check-folder", "picket:amends", "true"]
            .map(|text| memory.text(text));
    let is_amending = u32::from(manner == Manner::Amends);
    let patterns = memory.words(&[&crash, &[0; 2]]);
    let first = memory.words(&[&[0]]);
    let triggers = memory.words(&[&[0; 3], &[first, 1], &[0; 12]]);
    let signals = memory.words(&[&check]);
    let rules = memory.words(&[&seen, &seen, &[0; 7]]);
    let lists = [patterns, 1, triggers, is_amending, signals, 1 - is_amending, 0, rules, 1];
    let manifest = memory.words(&[&[0], &name, &name, &name, &lists, &[0; 6]]);
    let metadata = memory.words(&[&amends, &yes]);
    let finding = memory.words(&[&[0], &seen, &[2], &seen, &[0; 21]]);

    let constants =
        |[address, length]: [u32; 2]| format!("(i32.const {address}) (i32.const {length})");
    let files = constants(files);
    let mut asks = String::new();
    for (path, offset, length) in reads {
        let tag = constants(memory.text(&format!("root:{path}")));
        let path = constants(memory.text(path));
        asks += &format!(
            "(call $ask (local.get $event) {files} (i32.const 3) {path} (i64.const {offset})
               (i32.const {length}) (i32.const 0) {tag})"
        );
    }
    let at_start = if manner == Manner::Amends { "(call $report (local.get $event))" } else { "" };
    let at_answer = match manner {
        Manner::Checks | Manner::Amends => "(call $copy (local.get $event))",
        Manner::Silent => "",
        Manner::Endless => &asks,
    };
    let data: String = memory.0.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let zeros = "(i32.const 0)".repeat(6);
    format!(
        r#"(module
          (import "picket:pack/probes@1.1.0" "declare"
            (func $declare (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i64)))
          (import "picket:pack/probes@1.1.0" "ask"
            (func $ask (param i32 i32 i32 i32 i32 i32 i64 i32 i32 i32 i32)))
          (import "picket:pack/probes@1.1.0" "answer-of" (func $answer (param i32 i32)))
          (memory (export "memory") 200)
          (data (i32.const 0) "{data}")
          (global $heap (mut i32) (i32.const 1000000))
          (global $count (mut i32) (i32.const 0))
          (global $last (mut i32) (i32.const 0))
          (func $allocate (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
            (global.get $heap)
            (global.set $heap (i32.add (global.get $heap) (i32.and (i32.add (local.get 3) (i32.const 7)) (i32.const -8)))))
          (func (export "describe") (param i32 i32 i32) (result i32)
            (call $declare {files} {files} {zeros} (i64.const 0))
            (i32.const {manifest}))
          (func $report (param $event i32)
            (global.set $last (i32.add (i32.const 65536) (i32.mul (global.get $count) (i32.const {FINDING_BYTES}))))
            (memory.copy (global.get $last) (i32.const {finding}) (i32.const {FINDING_BYTES}))
            (i32.store (global.get $last) (local.get $event))
            (global.set $count (i32.add (global.get $count) (i32.const 1))))
          (func $copy (param $event i32) (local $quote i32)
            (call $report (local.get $event))
            (local.set $quote (call $allocate (i32.const 0) (i32.const 0) (i32.const 8) (i32.const {QUOTE_BYTES})))
            ;; The answer has its tag at 16, its path at 24, its reason at 36 and its data at 64.
            (i64.store (local.get $quote) (i64.load (i32.const 16)))
            (i64.store offset=8 (local.get $quote) (i64.const 3))
            (i64.store offset=16 (local.get $quote) (i64.load (i32.const 64)))
            (i32.store offset=80 (global.get $last) (local.get $quote))
            (i32.store offset=84 (global.get $last) (i32.const 1))
            (if (i32.load (i32.const 40))
              (then (i64.store offset=16 (global.get $last) (i64.load (i32.const 36)))))
            (if (i32.const {is_amending})
              (then
                (i32.store offset=12 (global.get $last) (i32.const 1))
                (i32.store offset=100 (global.get $last) (i32.const {metadata}))
                (i32.store offset=104 (global.get $last) (i32.const 1)))
              (else (i64.store offset=56 (global.get $last) (i64.load (i32.const 24))))))
          (func (export "handle") (param i32 i32 i32 i32 i32 i32 i32 i32 i32) (param $length i32) (result i32)
            (local $event i32)
            (global.set $count (i32.const 0))
            (loop $each
              (call $answer (local.get $event) (i32.const 0))
              (if (i32.load8_u (i32.const 0)) (then {at_answer}) (else {at_start} {asks}))
              (br_if $each (i32.lt_u (local.tee $event (i32.add (local.get $event) (i32.const 1))) (local.get $length))))
            (global.set $heap (i32.const 1000000))
            (i32.store (i32.const 128) (i32.const 65536))
            (i32.store (i32.const 132) (global.get $count))
            (i32.const 128)))"#
    )
}
