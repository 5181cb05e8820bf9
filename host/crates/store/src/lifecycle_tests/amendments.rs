use picket_core::finding::Finding;
use picket_core::finding::Severity::Critical;

use super::{Bench, SECOND, finding, hinted};

#[test]
fn a_stand_in_for_a_fallback_is_amended_but_gains_no_links() {
    let mut bench = Bench::new();
    let stands_for = ["save failed".to_owned()].into();
    bench.find(Finding { stands_for, ..finding("unsaved", Critical) });
    let better = Finding { summary: "no folder".into(), ..finding("unsaved", Critical) };
    bench.find(hinted(better, |hints| {
        hints.amends = true;
        hints.about = Some("saving".into());
        hints.caused_by = vec!["server".into()];
    }));
    assert_eq!(bench.wait(SECOND).titles(), ["no folder"]);
    let [incident] = &bench.all()[..] else { panic!("an amendment opens nothing") };
    assert_eq!(incident.count, 1);
    assert!(incident.hints().about.is_none() && incident.hints().caused_by.is_empty());
}
