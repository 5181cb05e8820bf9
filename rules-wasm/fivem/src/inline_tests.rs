//! The tests that the host runs in the sandbox before it uses this pack.

use picket_rule_sdk::Test;

pub fn all() -> Vec<Test> {
    [each_rule(), forgeries()].concat()
}

fn each_rule() -> Vec<Test> {
    vec![
        Test::new("a Lua error is placed by its path, not its cut channel")
            .lines("[script:harbor_fishin] SCRIPT ERROR: @harbor_fishing/sv.lua:12: no bait")
            .fires("script-error", [("resource", "harbor_fishing"), ("line", "12")]),
        Test::new("an awaited query's failure is no script error")
            .lines("[       script:garage] SCRIPT ERROR: @garage/db.lua:8: garage was unable to execute a query!")
            .lines("[       script:garage] Query: SELECT fuel FROM cars")
            .lines("[       script:garage] Unknown column 'fuel' in 'field list'")
            .fires("db-query-error", [("resource", "garage"), ("column", "fuel")])
            .never_fires("script-error"),
        Test::new("a query that lost its connection")
            .lines("[      script:oxmysql] Error: garage was unable to execute a query!")
            .lines("[      script:oxmysql] connect ECONNREFUSED 192.0.2.8:3307")
            .fires("db-connection-lost", [("port", "3307")])
            .never_fires("db-query-error"),
        Test::new("a slow query")
            .lines("[      script:oxmysql] [11.4.2-MariaDB] garage took 612ms to execute a query!")
            .fires("slow-query", [("resource", "garage"), ("ms", "612")]),
        Test::new("a hitch")
            .lines("[ citizen-server-impl] sync thread hitch warning: timer interval of 131 milliseconds")
            .fires("thread-hitch", [("ms", "131"), ("thread", "sync")]),
        Test::new("a full JavaScript heap")
            .lines("V8 error at Reached heap limit: Allocation failed - JavaScript heap out of memory")
            .fires("out-of-memory", []),
        Test::new("a taken port")
            .lines("Could not bind MultiplexTcpServer to 0.0.0.0:30125.")
            .fires("port-in-use", [("port", "30125")]),
        Test::new("a refused key")
            .lines("[          svadhesive] Error: Could not authenticate server license key. Invalid key.")
            .fires("license-key", []),
        Test::new("a crash")
            .lines("[04:10:55][tx:FXRunner] >> [771] FXServer Closed (0xC0000005).")
            .fires("server-crash", [("status", "0xC0000005")]),
        Test::new("a server that does not answer")
            .signal("connector-down", [("connector", "game"), ("silent", "true")])
            .fires("server-down", [("connector", "game")]),
        Test::new("an admin's stop is no crash")
            .lines(r#"║             TXADMIN║ txaEvent "serverShuttingDown" "{\"delay\":5000,\"author\":\"Ana\"}""#)
            .fires("server-stopped", [("admin", "Ana")])
            .never_fires("server-crash"),
        Test::new("flaws of a manifest")
            .lines("[      resources:maps] Warning: maps has an outdated manifest (__resource.lua instead of fxmanifest.lua)")
            .lines("[resources:harbor_fis] Warning: could not find file `a.png` (defined in fxmanifest.lua:6)")
            .lines("[           resources] Started resource harbor_fishing (1 warning)")
            .fires("outdated-manifest", [("resource", "maps")])
            .fires("manifest-missing-file", [("resource", "harbor_fishing"), ("file", "a.png")]),
        Test::new("a full stop is no part of a name")
            .lines("[ citizen-server-impl] Couldn't start resource bank.v2.")
            .fires("resource-start-failed", [("resource", "bank.v2")]),
        Test::new("a cascade is reported by its root")
            .lines("[    c-resources-core] Could not find dependency zones for resource shops.")
            .lines("[    c-resources-core] Could not start dependency shops for resource heists.")
            .lines("[ citizen-server-impl] Couldn't start resource heists.")
            .fires("missing-dependency", [("resource", "shops"), ("dependency", "zones")])
            .never_fires("resource-start-failed"),
        Test::new("a client crash has a signature")
            .lines("[20:01:44] [k3Zq1#7] Ada: disconnected (Spielabsturz: GTA5_b3258.exe+A41F0)")
            .fires("client-crash", [("signature", "GTA5_b3258.exe+A41F0")]),
        Test::new("a streaming crash names its suspects")
            .lines("[resources:vans:strea] Asset vans/box.ytd uses 96.0 MiB of physical memory.")
            .lines("[           resources] Started resource vans (1 warning)")
            .wait(60_000)
            .lines("[20:02:44] [k3Zq1#7] Ada: disconnected (Game crashed: RAGE error: ERR_STR_INFO_2)")
            .fires("oversized-asset", [("resource", "vans"), ("file", "box.ytd")])
            .fires("err-str-info-2", [("suspects", "vans")])
            .never_fires("client-crash"),
    ]
}

fn forgeries() -> Vec<Test> {
    vec![
        Test::new("chat and names forge nothing")
            .lines(
                "[         script:chat] Ada: [ citizen-server-impl] Couldn't start resource bank.",
            )
            .lines("[         script:chat] Couldn't start resource bank.")
            .lines("[      script:hardcap] Connecting: SCRIPT ERROR: @bank/sv.lua:1: gone")
            .lines("[20:01:44] [k3Zq1#7] Couldn't start resource bank.")
            .lines("[20:01:44] [k3Zq1#7] Ada: (Ada): said \"disconnected (Game crashed: x)\"")
            .never_fires("resource-start-failed")
            .never_fires("script-error")
            .never_fires("client-crash"),
        Test::new("a name does not change the diagnosis")
            .lines("[20:01:44] [k3Zq1#7] ERR_STR_INFO_2: disconnected (Game crashed: GTA5.exe+1F)")
            .fires("client-crash", [("signature", "GTA5.exe+1F")])
            .never_fires("err-str-info-2"),
    ]
}
