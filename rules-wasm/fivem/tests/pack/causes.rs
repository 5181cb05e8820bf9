//! Which other trouble each finding may be listed under.

use crate::{field, harness, hints, only};

fn error(text: &str) -> String {
    format!("[         script:shop] SCRIPT ERROR: @shop/sv.lua:3: {text}")
}

#[test]
fn each_finding_names_what_may_have_caused_it() {
    let bank = ["database", "resource:bank", "scripts:bank"];
    let mut harness = harness();
    for (lines, causes) in [
        (error("no stock"), &["database"][..]),
        (error("attempt to index a nil value (local 'row')"), &["database"]),
        (error("attempt to index a nil value (field 'job')"), &["database"]),
        (error("attempt to index a nil value (global 'Config')"), &["database", "scripts:shop"]),
        (error("No such export Pay in resource bank"), &bank),
        (
            "[         script:shop] SCRIPT ERROR: @bank/api.lua:9: no account\n\
             [         script:shop] > pay (@shop/sv.lua:3)"
                .to_owned(),
            &bank,
        ),
        (
            "[         script:shop] An error occurred while calling export `Pay` in resource `bank`: x"
                .to_owned(),
            &bank,
        ),
        (
            error("attempt to index a nil value (global 'ESX')"),
            &["database", "scripts:shop", "resource:es_extended", "scripts:es_extended"],
        ),
        (
            "[script:harbor_fishin] SCRIPT ERROR: @harbor_fishing/sv.lua:12: no bait".to_owned(),
            &["database"],
        ),
        ("Error parsing script a.lua in resource shop: a.lua:6: ')' expected near 'x'".to_owned(), &[]),
        ("[ghmattimysql] [ERROR] ER_LOCK_DEADLOCK: Deadlock found".to_owned(), &["database"]),
        ("[MySQL] [WARNING] [homes] [233ms] SELECT 1".to_owned(), &["database"]),
        ("hitch warning: frame time of 188 milliseconds".to_owned(), &["server"]),
        ("Game crashed: GTA5.exe+1F".to_owned(), &["server"]),
    ] {
        assert_eq!(hints(&only(&mut harness, &lines), "caused-by"), causes, "{lines}");
    }
}

#[test]
fn a_call_into_a_resource_that_was_held_up_may_be_caused_by_the_root() {
    let mut harness = harness();
    let root = only(
        &mut harness,
        "[    c-resources-core] Could not find dependency zones for resource bank.",
    );
    harness.wait(3_600_000);
    let call = only(&mut harness, &error("No such export Pay in resource bank"));
    assert!(hints(&call, "caused-by").contains(&hints(&root, "about")[0]));
}

#[test]
fn an_error_of_a_database_outage_names_the_resource_that_it_broke() {
    let mut harness = harness();
    for lines in [
        "[         script:shop] SCRIPT ERROR: @oxmysql/lib/MySQL.lua:60: shop was unable to execute a query!\n\
         [         script:shop] connect ECONNREFUSED 192.0.2.8:3306",
        "[         script:shop] SCRIPT ERROR: @oxmysql/lib/MySQL.lua:60: connect ECONNREFUSED 192.0.2.8:3306\n\
         [         script:shop] > await (@oxmysql/lib/MySQL.lua:60)\n\
         [         script:shop] > load (@shop/db.lua:5)",
    ] {
        let finding = only(&mut harness, lines);
        assert_eq!(finding.rule, "db-connection-lost");
        assert_eq!(field(&finding, "resource"), Some("shop"), "{lines}");
    }
}
