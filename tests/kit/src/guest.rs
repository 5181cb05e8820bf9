//! Packs written straight in WebAssembly text, to do what no SDK would let them.
//!
//! The pack `guest` reports the rule `seen` for a line with "polite" in it, and runs the given
//! code for a line with "naughty" in it.

use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

/// The guest has an import only if its code calls it.
const IMPORTS: [(&str, &str, &str, &str); 14] = [
    ("$captures", "picket:pack/host@1.0.0", "captures", "(param i32 i32 i32 i32)"),
    ("$get", "picket:pack/host@1.0.0", "get", "(param i32 i32 i32)"),
    ("$set", "picket:pack/host@1.0.0", "set", "(param i32 i32 i32 i32 i32 i64)"),
    ("$wake", "picket:pack/host@1.0.0", "wake-at", "(param i32 i32 i64) (result i32)"),
    ("$log", "picket:pack/host@1.0.0", "log", "(param i32 i32)"),
    ("$environment", "wasi:cli/environment@0.2.0", "get-environment", "(param i32)"),
    ("$exit", "wasi:cli/exit@0.2.0", "exit", "(param i32)"),
    ("$stdout", "wasi:cli/stdout@0.2.0", "get-stdout", "(result i32)"),
    (
        "$write",
        "wasi:io/streams@0.2.0",
        "[method]output-stream.blocking-write-and-flush",
        "(param i32 i32 i32 i32)",
    ),
    (
        "$sleep",
        "wasi:clocks/monotonic-clock@0.2.0",
        "subscribe-duration",
        "(param i64) (result i32)",
    ),
    ("$files", "wasi:filesystem/preopens@0.2.0", "get-directories", "(param i32)"),
    ("$random", "wasi:random/random@0.2.0", "get-random-bytes", "(param i64 i32)"),
    ("$network", "wasi:sockets/instance-network@0.2.0", "instance-network", "(result i32)"),
    ("$fetch", "wasi:http/fetch@0.2.0", "fetch", ""),
];

/// Sizes in the canonical ABI.
const EVENT_BYTES: u32 = 72;
const FINDING_BYTES: u32 = 108;

#[derive(Default)]
pub struct Guest<'a> {
    /// Runs in `describe`.
    pub at_start: &'a str,
    /// Runs for a naughty line. It may call `$report`, and change the finding at `$last`.
    pub naughty: &'a str,
    /// Runs for a polite line, before it is reported.
    pub polite: &'a str,
}

/// The guest's first page of memory.
struct Data(Vec<u8>);

impl Data {
    fn bytes(&mut self, bytes: &[u8]) -> [u32; 2] {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        let address = self.0.len() as u32;
        self.0.extend(bytes);
        [address, bytes.len() as u32]
    }

    fn words(&mut self, parts: &[&[u32]]) -> u32 {
        self.bytes(&parts.concat().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
            [0]
    }
}

impl Guest<'_> {
    pub fn build(&self) -> Vec<u8> {
        let mut module = wat::parse_str(self.text()).unwrap();
        let mut resolve = wit_parser::Resolve::default();
        resolve.push_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../wit/v1")).unwrap();
        let package = resolve.push_str("guest.wit", include_str!("guest.wit")).unwrap();
        let world = resolve.select_world(&[package], None).unwrap();
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
        ComponentEncoder::default().module(&module).unwrap().validate(true).encode().unwrap()
    }

    fn text(&self) -> String {
        // The first bytes are scratch space for the code under test.
        let mut data = Data(vec![0; 256]);
        let [name, seen, naughty, polite] =
            ["guest", "seen", "naughty", "polite"].map(|text| data.bytes(text.as_bytes()));
        let patterns = data.words(&[&naughty, &[0; 2], &polite, &[0; 2]]);
        let [first, second] = [0, 1].map(|id| data.words(&[&[id]]));
        let triggers =
            data.words(&[&[0; 3], &[first, 1], &[0; 12], &[0; 3], &[second, 1], &[0; 12]]);
        let rules = data.words(&[&seen, &seen, &[0; 7]]);
        let manifest = data.words(&[
            &[0],
            &name,
            &name,
            &name,
            &[patterns, 2, triggers, 2],
            &[0; 3],
            &[rules, 1],
            &[0; 6],
        ]);
        let finding = data.words(&[&[0], &seen, &[2], &seen, &[0; 21]]);

        let Self { at_start, naughty, polite } = self;
        let code = [*at_start, naughty, polite].join(" ");
        let used = IMPORTS.iter().filter(|(id, ..)| code.contains(&format!("call {id}")));
        let imports: String = used
            .map(|(id, from, name, kind)| format!("(import {from:?} {name:?} (func {id} {kind}))"))
            .collect();
        let data: String = data.0.iter().map(|byte| format!("\\{byte:02x}")).collect();
        format!(
            r#"(module {imports}
              (memory (export "memory") 200) (memory $spare 0) (table $table 0 funcref)
              (data (i32.const 0) "{data}")
              (global $heap (mut i32) (i32.const 8000000))
              (global $count (mut i32) (i32.const 0))
              (global $last (mut i32) (i32.const 0))
              (global $interrupted (mut i32) (i32.const 0))
              (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
                (global.get $heap)
                (global.set $heap (i32.add (global.get $heap) (i32.and (i32.add (local.get 3) (i32.const 7)) (i32.const -8)))))
              (func (export "describe") (param i32 i32 i32) (result i32) {at_start} (i32.const {manifest}))
              (func $report (param $event i32)
                (global.set $last (i32.add (i32.const 65536) (i32.mul (global.get $count) (i32.const {FINDING_BYTES}))))
                (memory.copy (global.get $last) (i32.const {finding}) (i32.const {FINDING_BYTES}))
                (i32.store (global.get $last) (local.get $event))
                (global.set $count (i32.add (global.get $count) (i32.const 1))))
              (func (export "handle") (param i32 i32 i32 i32 i32 i32 i32 i32) (param $events i32) (param $length i32) (result i32)
                (local $event i32) (local $n i32)
                ;; An instance that was stopped must never be called again.
                (if (global.get $interrupted) (then unreachable))
                (global.set $interrupted (i32.const 1))
                (global.set $count (i32.const 0))
                (loop $each
                  (if (i32.load offset=8 (i32.add (local.get $events) (i32.mul (local.get $event) (i32.const {EVENT_BYTES}))))
                    (then {polite} (call $report (local.get $event)))
                    (else {naughty}))
                  (br_if $each (i32.lt_u (local.tee $event (i32.add (local.get $event) (i32.const 1))) (local.get $length))))
                (global.set $interrupted (i32.const 0))
                (global.set $heap (i32.const 8000000))
                (i32.store (i32.const 128) (i32.const 65536))
                (i32.store (i32.const 132) (global.get $count))
                (i32.const 128)))"#
        )
    }
}

/// A valid component that keeps the compiler busy for minutes.
pub fn costly_to_compile() -> Vec<u8> {
    use wasm_encoder::*;
    let mut types = TypeSection::new();
    let mut functions = FunctionSection::new();
    let mut code = CodeSection::new();
    types.ty().function([], []);
    let mut body = Function::new([]);
    for _ in 0..200 {
        body.instructions().loop_(BlockType::Empty).call(0).end();
    }
    body.instructions().end();
    for _ in 0..5000 {
        functions.function(0);
        code.function(&body);
    }
    let mut module = Module::new();
    let mut component = Component::new();
    module.section(&types).section(&functions).section(&code);
    component.section(&ModuleSection(&module));
    component.finish()
}
