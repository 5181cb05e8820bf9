//! What the check finds, and what it keeps quiet about.

use picket_rule_sdk::Severity;
use picket_rule_sdk::probe::Outcome;
use picket_test_servers::server_folder::asset_header;

use super::{Server, assert_none, assert_says, one, place, summaries};
use crate::{field, harness, hints, only};

fn shop(declarations: &str) -> Server {
    let server = Server::new("ensure shop");
    server.resource("shop", declarations);
    server
}

fn shop_with_script(code: impl AsRef<[u8]>) -> Server {
    let server = shop("server_script 'main.lua'");
    server.write("resources/shop/main.lua", code);
    server
}

#[test]
fn a_generated_server_is_sound_and_a_second_check_reads_only_what_changed() {
    let mut server = Server::new("");
    server.generate(320);
    assert_none(server.scan());
    assert_eq!(server.reads.len(), 1 + 320 * 29);
    server.reads.clear();
    server.write("resources/[group6]/res319/client/part1.lua", "if");
    server.write("resources/[group6]/res319/stream/model1_0.ytd", asset_header(5));
    assert_eq!(server.scan().len(), 2);
    server.reads.retain(|path| !path.ends_with("model1_0.ytd"));
    assert_eq!(server.reads, ["server.cfg", "resources/[group6]/res319/client/part1.lua"]);
    server.reads.clear();
    assert_eq!(server.scan().len(), 2);
    assert_eq!(server.reads, ["server.cfg"]);
}

#[test]
fn a_resource_with_more_assets_than_one_call_may_ask_about_is_read_whole() {
    let mut server = shop("");
    for number in 0..8200 {
        server.write(&format!("resources/shop/stream/hat{number:04}.ydd"), asset_header(1));
    }
    server.write("resources/shop/stream/zebra.ydd", asset_header(70));
    server.write("server.cfg", "ensure shop\nensure zoo").resource("zoo", "");
    server.write("resources/zoo/stream/zebra.ydd", "other");
    let found = server.scan();
    let expected = [
        "shop streams zebra.ydd, which needs 70 MiB",
        "shop and zoo each stream a different zebra.ydd",
    ];
    assert_eq!(summaries(&found), expected);
}

#[test]
fn absent_things_in_cfg_files_are_placed() {
    let mut server =
        Server::new("exec cfg\\more.cfg\nexec gone.cfg\nexec @shop/shop.cfg\nexec @no/a.cfg");
    server.write("cfg/more.cfg", "\u{feff}# Jobs\r\nENSURE \"taxi\" # new\r\nexec server.cfg\r\n");
    server
        .resource("[a]/[b]/shop", "")
        .write("resources/[a]/[b]/shop/shop.cfg", "start [b]; start [c]");
    let found = server.scan();
    let places: Vec<String> = found.iter().map(place).collect();
    let expected = [
        "root:cfg/more.cfg:2",
        "root:server.cfg:2",
        "root:resources/[a]/[b]/shop/shop.cfg:1",
        "root:server.cfg:4",
    ];
    assert_eq!(places, expected);
    assert_eq!(found[0].summary, "taxi was not found");
    assert_eq!(found[2].summary, "[c] is a category with no resources");
}

#[test]
fn a_near_miss_is_pointed_out() {
    for (folder, advice) in [
        ("ox_lib-main", "Rename resources/ox_lib-main to exactly ox_lib"),
        ("[ox]/Ox_Lib-3.2.0", "Rename resources/[ox]/Ox_Lib-3.2.0"),
        ("download/ox_lib", "It is at resources/download/ox_lib, which is too deep"),
        ("ox_lib/ox_lib", "Move what is in resources/ox_lib/ox_lib up into resources/ox_lib"),
    ] {
        let mut server = Server::new("ensure ox_lib");
        server.resource(folder, "");
        let finding = one(server.scan());
        assert_eq!((finding.severity, finding.key.as_str()), (Severity::Error, "ox_lib"));
        assert_says(&finding, advice);
    }
}

#[test]
fn nesting_and_duplicates_are_warned_of_though_nothing_starts_them() {
    let mut server = Server::new("");
    server.resource("cars/van", "").resource("cars/bus", "");
    server.resource("bank", "").resource("[old]/bank", "");
    let found = server.scan();
    assert_eq!(found.len(), 2);
    assert_says(
        &found[0],
        "at resources/bank and at resources/[old]/bank. FXServer uses only the first",
    );
    assert_says(&found[1], "Rename resources/cars to [cars]");
    assert!(found.iter().all(|finding| finding.severity == Severity::Warning));
}

#[test]
fn a_fault_that_the_log_reports_too_is_the_same_incident() {
    let big = || {
        let server = shop("");
        server.write("resources/shop/stream/a/big.ytd", asset_header(64));
        server
    };
    let cases: [(&dyn Fn() -> Server, &str); 7] = [
        (&|| Server::new("ensure shop"), "[ citizen-server-impl] Couldn't find resource shop."),
        (
            &|| shop("dependency 'bank'"),
            "[    c-resources-core] Could not find dependency bank for resource shop.",
        ),
        (
            &|| shop("files { 'a' 'b' }"),
            "[      resources:shop] Error: shop failed to load: Could not parse resource metadata file",
        ),
        (
            &|| shop("client_script 'a.lua'"),
            "[      resources:shop] Warning: could not find client_script `a.lua` (defined in fxmanifest.lua:3)",
        ),
        (
            &|| shop_with_script("\nx = = 1"),
            "[         script:shop] Error parsing script @shop/main.lua in resource shop: @shop/main.lua:2: unexpected symbol near '='",
        ),
        (
            &|| shop("server_script '@db/init.lua'"),
            "[    c-scripting-core] Creating script environments for shop\n[    c-scripting-core] Failed to load script @db/init.lua.",
        ),
        (
            &big,
            "[resources:shop:strea] Warning: Asset shop/big.ytd uses 64.0 MiB of physical memory.",
        ),
    ];
    for (server, line) in cases {
        let logged = only(&mut harness(), line);
        let found = one(server().scan());
        assert_eq!((&found.rule, &found.key), (&logged.rule, &logged.key), "{line}");
        assert_eq!(hints(&found, "about"), hints(&logged, "about"), "{line}");
        assert!(found.advice.is_some() && place(&found).starts_with("root:"));
    }
}

#[test]
fn a_manifests_absent_files_are_one_finding_that_leads_with_a_script() {
    let mut server =
        shop("files { './a.png', 'b.png' }\nserver_script 'Main.lua'\nui_page 'Web/i.html'");
    server.write("resources/shop/main.lua", "").write("resources/shop/a.png", "");
    server.write("resources/shop/web/i.html", "");
    let is_case_blind = server.root().join("resources/shop/Web").exists();
    let finding = one(server.scan());
    assert_eq!(place(&finding), "root:resources/shop/fxmanifest.lua:4");
    assert_eq!(finding.quotes[0].text, "server_script 'Main.lua'");
    assert_says(
        &finding,
        if is_case_blind { "missing: b.png." } else { "missing: b.png, Web/i.html." },
    );
}

#[test]
fn an_import_of_an_absent_file_is_found() {
    let mut server = shop("shared_scripts { '@lib/init.lua', '@lib/old.lua' }");
    server.resource("lib", "").write("resources/lib/init.lua", "");
    assert_eq!(one(server.scan()).summary, "shop imports @lib/old.lua, and lib has no such file");
}

#[test]
fn what_only_looks_like_a_fault_is_not_reported() {
    let mut server = Server::new(
        "ensure chat\nensure shop\nensure bank\n# ensure gone\n//ensure gone\nensure mysql-async\n\
         ensure [more]\nsets tags \"a; ensure gone\"",
    );
    server.resource(
        "shop",
        "dependencies { 'bank', '/onesync', '/server:7290', 'yarn', 'mysql-async' }\n\
         webpack_config 'w.js'\nserver_scripts { 'dist/s.js', 'none/*.lua', 'main.lua', \
         '@mysql-async/lib.lua', 'node_modules/a/b.js', '../bank/x.lua' }\nui_page 'https://example.com/ui'",
    );
    server.write(
        "resources/shop/main.lua",
        "exports.bank:open() exports.shop:own() exports.chat:say()",
    );
    server.write("resources/shop/package.json", "{}").write("resources/shop/unlisted.lua", "if");
    server.resource("bank", "").resource("[more]/db", "provide 'mysql-async'");
    server.write("resources/[more]/db/lib.lua", "").write("resources/[more]/notes/a.txt", "");
    server.resource("[more]/computed", "if x then server_script 'a.lua' dependency 'gone' end");
    server
        .resource("[more]/paid", "server_script 's.lua'")
        .write("resources/[more]/paid/s.lua", b"FXAP\x01\x00");
    server.write("resources/[more]/old/__resource.lua", "\u{feff}description 'old'");
    server
        .resource("unused", "dependency 'gone' server_script 'gone.lua'")
        .resource(".hidden/a", "");
    server.write("resources/unused/stream/a.ytd", asset_header(90));
    assert_none(server.scan());
    assert!(!server.reads.iter().any(|path| path.contains("unlisted") || path.ends_with(".ytd")));
}

#[test]
fn a_folder_of_something_else_gives_nothing() {
    let mut server = Server::new("");
    server.write("server.cfg", "hostname \"Dust\"\nexec banned_user.cfg");
    assert_none(server.scan());
    std::fs::remove_file(server.root().join("server.cfg")).unwrap();
    server.write("live.cfg", "ensure gone");
    assert_none(server.scan());
    server.harness.set("server_cfg", "live.cfg");
    assert_eq!(place(&one(server.scan())), "root:live.cfg:1");
}

#[test]
fn what_cannot_be_read_gives_nothing_and_is_read_next_time() {
    let mut server = shop_with_script("if");
    server.write("server.cfg", "ensure shop\nensure xxxxx");
    server.meddle = |answer| answer.is_masked = true;
    assert_none(server.scan());
    server.harness.reset();
    server.meddle = |answer| answer.is_cut = answer.path == "resources";
    assert_eq!(summaries(&server.scan()), ["resources was not checked"]);
    server.write("server.cfg", "ensure shop");
    server.meddle = |answer| answer.is_cut = answer.path == "resources/shop";
    assert_none(server.scan());
    server.meddle = |answer| {
        if answer.path.ends_with("main.lua") {
            answer.outcome = Outcome::Failed;
        }
    };
    assert_none(server.scan());
    server.meddle = |_| {};
    assert_eq!(one(server.scan()).rule, "script-error");
}

#[test]
fn a_script_that_cannot_load_is_placed() {
    let finding = one(shop_with_script("\u{feff}print(1)").scan());
    assert_says(&finding, "UTF-8 without BOM");
    let mut server = shop("client_script 'client/**.lua'");
    server.write("resources/shop/client/a/b.lua", "Config = {\r\n  a = 1\r\n  b = 2\r\n}");
    let finding = one(server.scan());
    assert_eq!(
        finding.summary,
        "shop cannot load client/a/b.lua:3: '}' expected (to close '{' at line 1) near 'b'"
    );
    assert_eq!(finding.quotes[0].text, "b = 2");
    assert!(hints(&finding, "about").is_empty());
}

#[test]
fn an_export_that_is_called_too_early_is_found() {
    for (cfg, lack) in [
        ("ensure shop\nensure bank", Some("starts later")),
        ("ensure shop", Some("is not started")),
        ("ensure bank\nensure shop", None),
        ("ensure atm\nensure shop\nensure bank", None),
        ("ensure [money]\nensure shop", None),
        ("exec ../elsewhere.cfg\nensure shop\nensure bank", None),
    ] {
        let mut server = shop_with_script("\nlocal bank = exports['bank']:get()");
        server
            .write("server.cfg", cfg)
            .resource("[money]/bank", "")
            .resource("atm", "dependency 'bank'");
        let expected = lack
            .map(|lack| format!("shop cannot load main.lua:2: it calls get in bank, which {lack}"));
        assert_eq!(summaries(&server.scan()), Vec::from_iter(expected), "{cfg}");
    }
}

#[test]
fn a_download_of_source_code_is_named_as_one() {
    let mut server =
        shop("ui_page 'web/build/index.html'\nfiles { 'web/build/index.html', 'web/build/**/*' }");
    server.write("resources/shop/web/package.json", "{}");
    assert_eq!(one(server.scan()).rule, "unbuilt-resource");
    server.write("resources/shop/web/build/index.html", "");
    assert_none(server.scan());
}

#[test]
fn only_different_content_under_one_stream_name_is_a_conflict() {
    let mut server = Server::new("ensure a\nensure b\nensure paid");
    server.resource("a", "").resource("b", "").resource("off", "").resource("paid", "");
    server.write("resources/paid/.fxap", "");
    for (path, content) in [
        ("a/stream/same.ydr", "one"),
        ("b/stream/same.ydr", "one"),
        ("off/stream/same.ydr", "other"),
        ("paid/stream/same.ydr", "FXAP"),
        ("a/stream/_manifest.ymf", "one"),
        ("b/stream/_manifest.ymf", "other"),
        ("a/stream/road.ybn", "one"),
        ("b/stream/x/Road.ybn", "two"),
    ] {
        server.write(&format!("resources/{path}"), content);
    }
    assert_eq!(one(server.scan()).summary, "a and b each stream a different Road.ybn");
}

#[test]
fn the_daemon_hears_of_many_problems_once_and_scan_lists_them_all() {
    let cfg: String = (0..300).map(|number| format!("ensure gone{number}\n")).collect();
    let mut server = Server::new(&cfg);
    let roll_up = one(server.survey());
    assert_eq!((roll_up.rule.as_str(), field(&roll_up, "count")), ("folder-problems", Some("300")));
    assert_none(server.survey());
    server.write("server.cfg", format!("{cfg}ensure another"));
    assert_eq!(one(server.survey()).summary, "another was not found");
    assert_eq!(server.scan().len(), 301);
}

#[test]
fn resources_that_are_put_aside_on_purpose_are_no_fault() {
    let mut server = Server::new("ensure late");
    server.resource("late", "").resource("copy/late", "");
    server
        .resource("_parked/shop", "")
        .resource("Old scripts/bank", "")
        .resource("backup-2/atm", "");
    assert_none(server.scan());
}

#[test]
fn a_leftover_pattern_and_a_pages_fragment_are_no_fault() {
    let mut server = shop("ui_page 'web/dist/index.html#/home'\nfiles { 'web/build/**/*' }");
    server.write("resources/shop/web/package.json", "{}");
    server.write("resources/shop/web/dist/index.html", "");
    assert_none(server.scan());
}

#[test]
fn a_resource_that_a_script_starts_is_not_called_stopped() {
    let mut server = Server::new("ensure boot\nensure shop");
    server.resource("bank", "");
    for name in ["boot", "shop"] {
        server.resource(name, "server_script 'main.lua'");
    }
    server.write("resources/shop/main.lua", "exports.bank:get()");
    server.write("resources/boot/main.lua", "print(1)");
    assert_says(&one(server.scan()), "not started");
    server.write("resources/boot/main.lua", "StartResource('bank')");
    assert_none(server.scan());
}
