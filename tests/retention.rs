//! What retention removes is gone from the state folder.

use rustix::process::Signal;

use crate::support::{CONFIG, Daemon, Scratch, eventually, pack};

const HOUR: i64 = 3600;

/// Returns whether the word is stored, as text or as the list of byte values that JSON may hold.
fn is_stored(scratch: &Scratch, word: &str) -> bool {
    let as_numbers = word.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(",");
    ["state/picket.db", "state/picket.db-wal"].into_iter().any(|file| {
        let bytes = std::fs::read(scratch.path(file)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.contains(word) || text.contains(&as_numbers)
    })
}

#[test]
fn old_lines_leave_the_sources_the_packs_memory_and_the_clusters() {
    let rule = "[[rule]]\nid = 'r'\ntext = 'opened'\nthen = 'closed'\nwithin = '1m'\nsummary = 's'";
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("{CONFIG}[retention]\nlines = '1h'\nincidents = '3h'"));
    scratch.write("packs/p.toml", pack("p", rule)).write("app.log", "");
    let after_hours =
        |hours| Daemon::start_with(&scratch, &scratch.set_clock(hours * HOUR).clock_variables());
    let cluster = |daemon: &Daemon| daemon.ask(&["unexplained", "--json"]).findings().pop();

    let daemon = after_hours(0);
    // The incident keeps its first and latest lines, so only the cluster has the one between.
    scratch.append("app.log", "ERROR: the ferry failed for user_Pm3Cornelius0\n");
    daemon.await_count("error", 1);
    scratch.append(
        "app.log",
        "Wilhelmina opened it\nERROR: the ferry failed for user_Xq7Bartholomew1\n",
    );
    daemon.await_count("error", 2);
    scratch
        .append("app.log", "ERROR: the ferry failed for user_Zk9Evangeline2\nMaximilian waved\n");
    eventually("all are clustered", || cluster(&daemon).filter(|cluster| cluster["count"] == 3));
    daemon.stop(Signal::TERM);
    for word in ["Wilhelmina", "Bartholomew", "Evangeline", "Maximilian"] {
        assert!(is_stored(&scratch, word), "{word}");
    }

    let daemon = after_hours(2);
    eventually("the examples go", || {
        cluster(&daemon).filter(|cluster| !cluster.to_string().contains("Bartholomew"))
    });
    daemon.stop(Signal::TERM);
    for word in ["Wilhelmina", "Bartholomew", "Maximilian"] {
        assert!(!is_stored(&scratch, word), "{word}");
    }

    let daemon = after_hours(4);
    eventually("the cluster goes", || cluster(&daemon).is_none().then_some(()));
    daemon.stop(Signal::TERM);
    assert!(!is_stored(&scratch, "ferry"));

    let daemon = after_hours(4);
    scratch.append("app.log", "FATAL: it reads on from the same place\n");
    daemon.await_count("fatal", 1);
    assert_eq!(daemon.alerts().len(), 1);
}
