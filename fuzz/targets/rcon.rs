//! No reply shows the password, puts control codes in an error, or forges the count of players.

#![no_main]

use picket_connectors::rcon::wire::{complaint_in, metrics_in, output_in};
use picket_core::secret::Secret;
use picket_core::text::is_risky;

const HEADER: &[u8] = b"\xff\xff\xff\xff";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reply = |kind: &[u8]| [HEADER, kind, bytes].concat();
    assert!(output_in(&reply(b""), None).is_err() || bytes.starts_with(b"print"));

    for password in ["pw", "p^1w"] {
        let outputs = [None, Some(&Secret::from(password))].map(|password| output_in(&reply(b"print "), password));
        let [Ok(output), Ok(masked)] = outputs else { continue };
        assert!(!masked.contains(password), "{masked:?}");
        for command in ["ensure shop", "say hello"] {
            if let Some(failure) = complaint_in(&output, &masked, command) {
                assert!(!failure.message.contains(is_risky) && failure.message.len() < 1100);
            }
        }
    }

    if let Ok(metrics) = metrics_in(&reply(b"infoResponse\n\\")) {
        assert!(metrics.values().all(|value| value.fract() == 0.0 && *value >= 0.0));
    }
    let named = reply(b"infoResponse\n\\sv_maxclients\\48\\clients\\7\\challenge\\picket\\name\\");
    let metrics = metrics_in(&named).unwrap();
    assert_eq!((metrics["players"], metrics["player_slots"]), (7.0, 48.0));
});
