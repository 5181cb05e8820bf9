//! The readers of cfg files, manifests, Lua, patterns and assets.

use fastrand::Rng;
use picket_fivem::formats::glob::Glob;
use picket_fivem::formats::lua::{self, Verdict};
use picket_fivem::formats::{asset, cfg, manifest};

const VALID: &str = r##"
local a <const>, b <close> = 0x1p-4, .5e+3 // 2 ~ ~3 >> 1
local x, y in pos; t.a, t.b in other()
count += 1 count <<= 2 t[1].n |= `prop_box`
local name = player?.job?.grades?[1]?.name or t?:get() or f?(1)
/* a C
   comment */ --[==[ long ]] ]==] --[ short
local set = { .a, .b = 2, [1] = 3; c = 4, d, f "x" { 1 } [[y]], }
defer print('bye') end
local closer <close> = defer(function(...) return ... end)
function a.b.c:d(e, ...) goto done ::done:: return; end
for i = 1, #t, -1 do if not i then break elseif i then else end end
for k, v in pairs(t) do repeat local z = 1. until z end
while false do end do end
s = 'é\'\z
   \x41\65\u{1F600}\
' .. "--" .. [=[]]]=];
("x"):rep(2)
return
"##;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn word(rng: &mut Rng) -> String {
    (0..rng.usize(1..5)).map(|_| pick(rng, &["a", "Z", "é", "_", "7", "-", "."])).collect()
}

#[test]
fn cfxluas_extensions_parse() {
    for text in [VALID.to_owned(), VALID.replace('\n', "\r\n"), String::new()] {
        assert_eq!(lua::check(text.as_bytes()), Verdict::Valid(Vec::new()));
    }
}

#[test]
fn a_syntax_error_has_luas_line_and_words() {
    for (code, line, message) in [
        ("if a then\n\n", 3, "'end' expected (to close 'if' at line 1) near <eof>"),
        ("a = 1\nend", 2, "<eof> expected near 'end'"),
        ("if a != b then end", 1, "'then' expected near '!'"),
        ("a = 'it's'\n", 1, "unfinished string"),
        ("--[[\n]] a = 'C:\\dir'", 2, "invalid escape sequence"),
        ("a = 10km", 1, "malformed number near '10km'"),
        ("a = “b”", 1, "unexpected symbol near '“'"),
        ("f(a,)", 1, "unexpected symbol near ')'"),
        ("a.b\nc()", 2, "syntax error near 'c'"),
        ("return 1 f()", 1, "<eof> expected near 'f'"),
    ] {
        let Verdict::Invalid(error) = lua::check(code.as_bytes()) else { panic!("{code}") };
        assert_eq!((error.line, error.message.as_str()), (line, message));
    }
}

#[test]
fn deep_nesting_is_given_up_on() {
    for opening in ["(", "{", "f(", "function() return ", "a[", "function() do "] {
        assert_eq!(
            lua::check(
                format!("x = {}", opening.repeat(100_000).replace("do ", "do x = ")).as_bytes()
            ),
            Verdict::TooDeep
        );
    }
}

#[test]
fn only_a_call_that_is_sure_to_run_at_load_is_noted() {
    for (code, is_noted) in [
        ("ESX = exports.a:get()", true),
        ("do t = { x = exports[\"a\"].get() } end", true),
        ("function f() return 1 end exports.a:get()", true),
        ("if x then y() end exports.a:get()", true),
        ("local a = exports.a", false),
        ("exports('get', f)", false),
        ("CreateThread(function() exports.a:get() end)", false),
        ("if x then exports.a:get() end", false),
        ("x = x or exports.a:get()", false),
        ("if not x then return end exports.a:get()", false),
        ("while GetResourceState('a') ~= 'started' do end exports.a:get()", false),
        ("-- exports.a:get()", false),
    ] {
        let Verdict::Valid(calls) = lua::check(code.as_bytes()) else { panic!("{code}") };
        assert_eq!(calls.len(), usize::from(is_noted), "{code}");
    }
}

#[test]
fn a_cfg_file_gives_its_commands_however_it_is_written() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let ending = pick(rng, &["\n", "\r\n", "\r"]);
        let mut text = pick(rng, &["", "\u{feff}"]).to_owned();
        let mut expected = Vec::new();
        for line in 1..rng.u32(2..12) {
            for _ in 0..rng.usize(..3) {
                let name = word(rng) + pick(rng, &["", "", " b", ";c", " #d"]);
                let quote = if name.contains([' ', ';']) || rng.bool() { "\"" } else { "" };
                let verb = pick(rng, &["ensure", " Ensure", "\tENSURE"]);
                text += &format!("{verb}{}{quote}{name}{quote};", pick(rng, &[" ", "\t", "  "]));
                expected.push(cfg::Command {
                    line,
                    name: "ensure".to_owned(),
                    arguments: vec![name],
                });
            }
            if text.ends_with(';') && rng.bool() {
                text.pop();
            }
            text += pick(rng, &["", " ", " # ensure no", " // ensure no", " ## it's \"open"]);
            text += ending;
        }
        assert_eq!(cfg::commands(text.as_bytes()), expected, "{text:?}");
    }
}

#[test]
fn a_manifest_gives_its_values_in_every_form_of_string_and_call() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = pick(rng, &["", "\u{feff}"]).to_owned();
        let mut expected = Vec::new();
        for line in 1..rng.u32(2..12) {
            let value = word(rng);
            let string = pick(rng, &["'%'", "\"%\"", "[[%]]", "[==[%]==]", "'\\z  %'"]);
            let string = string.replace('%', &value);
            let forms = [
                "file %",
                "file(%);",
                "files { % }",
                "files({%,})",
                "file{ --[[ 'no' ]] %; }",
                "file % { a = 'no' }",
                "file(%)('no')",
            ];
            text += &pick(rng, &forms).replace('%', &string);
            text += pick(rng, &["\n", "\r\n", " -- file 'no'\n", " /* file 'no' */\n"]);
            expected.push(manifest::Declaration { key: "file".to_owned(), value, line });
        }
        let read = manifest::read(text.as_bytes()).unwrap();
        assert_eq!((read.declarations, read.is_computed), (expected, false), "{text}");
    }
}

#[test]
fn a_manifest_with_other_code_is_computed() {
    for text in
        ["file('a' .. b)", "local x = 'a' file(x)", "files { 'a', f() }", "if x then file 'a' end"]
    {
        assert!(manifest::read(text.as_bytes()).unwrap().is_computed, "{text}");
    }
}

#[test]
fn damaged_text_is_survived() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = VALID.as_bytes().to_vec();
        for _ in 0..rng.usize(1..4) {
            let index = rng.usize(..bytes.len());
            bytes[index] = if rng.bool() { rng.u8(..) } else { bytes[rng.usize(..bytes.len())] };
        }
        bytes.truncate(rng.usize(..2 * bytes.len()));
        let lines = 1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() as u32;
        assert!(cfg::commands(&bytes).iter().all(|command| command.line <= lines));
        match manifest::read(&bytes) {
            Ok(read) => assert!(read.declarations.iter().all(|declared| declared.line <= lines)),
            Err(error) => assert!(error.line <= lines),
        }
    }
}

#[test]
fn patterns_match_as_fxservers_do() {
    for (pattern, path, matches) in [
        ("*.lua", "a.lua", true),
        ("*.lua", "b/a.lua", false),
        ("**/*.lua", "a.lua", true),
        ("**.lua", "b/c/a.lua", true),
        ("b/**", "b/c/a.png", true),
        ("**/cl_*.lua", "b/sv_a.lua", false),
        ("[a]/*/?.lua", "[a]/b/c.lua", true),
        ("*.lua", "a.LUA", false),
    ] {
        assert_eq!(Glob::new(pattern).matches(path), matches, "{pattern} {path}");
    }
}

#[test]
fn each_field_of_an_assets_flags_counts_its_pages() {
    let pages = [
        (27, 1),
        (26, 2),
        (25, 4),
        (24, 8),
        (17, 16),
        (23, 1024),
        (11, 32),
        (7, 64),
        (5, 128),
        (4, 256),
    ];
    for (bit, pages) in pages {
        let flags: u32 = (1 << bit) | 3;
        let memory = asset::memory(&[*b"RSC7", [0; 4], flags.to_le_bytes(), [0; 4]].concat());
        assert_eq!(memory, Some(asset::Memory { virtual_bytes: pages * 4096, physical_bytes: 0 }));
    }
    assert_eq!(asset::memory(b"RSC7short"), None);
}
