//! What must hold of any run of findings, recoveries, phases and decisions.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;

const SUBJECTS: [&str; 2] = ["server", "db"];

#[derive(Clone, Debug)]
enum Step {
    Down(&'static str),
    Up(&'static str),
    Crash,
    Error {
        script: u8,
        needs: &'static str,
    },
    Warning,
    Phase(Phase),
    Maintain(Millis),
    Acknowledge(i64),
    Wait(Millis),
    /// Time passes with no review.
    Killed(Millis),
    OtherTarget,
}

fn step() -> impl Strategy<Value = Step> {
    let subject = || prop::sample::select(&SUBJECTS[..]);
    let length = || {
        prop::sample::select(&[100, 3 * SECOND, 25 * SECOND, 2 * MINUTE, 6 * MINUTE, 2 * HOUR][..])
    };
    prop_oneof![
        3 => subject().prop_map(Step::Down),
        3 => subject().prop_map(Step::Up),
        1 => Just(Step::Crash),
        2 => (0..3u8, subject()).prop_map(|(script, needs)| Step::Error { script, needs }),
        1 => Just(Step::Warning),
        3 => prop::sample::select(&[Phase::Stopping, Phase::Starting, Phase::Running][..]).prop_map(Step::Phase),
        1 => length().prop_map(Step::Maintain),
        1 => (1..6i64).prop_map(Step::Acknowledge),
        6 => length().prop_map(Step::Wait),
        1 => length().prop_map(Step::Killed),
        1 => Just(Step::OtherTarget),
    ]
}

/// The incidents whose alarms have had no all-clear yet. It checks that no all-clear comes without one.
#[derive(Default)]
struct Listener {
    alarmed: BTreeSet<i64>,
    ever_told: BTreeSet<i64>,
}

impl Listener {
    fn listen(&mut self, bench: &mut Bench) {
        for Unsorted { notice, cause, .. } in bench.notices() {
            let incidents = cause.incidents();
            if notice.event == Topic::Recovery {
                assert!(
                    incidents.iter().any(|id| self.alarmed.contains(id)),
                    "no alarm led to {notice:?}"
                );
                assert!(!bench.incident(incidents[0]).is_open());
                self.alarmed.retain(|id| !incidents.contains(id) || bench.incident(*id).is_open());
            } else {
                self.alarmed.extend(&incidents);
                self.ever_told.extend(incidents);
            }
        }
    }
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(150))]

    #[test]
    fn every_incident_ends_no_outage_goes_untold_and_no_all_clear_comes_without_an_alarm(
        steps in prop::collection::vec(step(), 1..50),
    ) {
        let mut bench = Bench::new();
        let mut listener = Listener::default();
        let mut down = BTreeSet::new();
        for step in steps {
            match step {
                // A probe reports an outage only once.
                Step::Down(subject) => {
                    if down.insert((bench.target.clone(), subject)) {
                        bench.find(outage(subject));
                    }
                }
                Step::Up(subject) => {
                    down.remove(&(bench.target.clone(), subject));
                    bench.recover(subject);
                }
                Step::Crash => {
                    let crash = hinted(finding("crashed", Critical), |hints| hints.about = Some("server".into()));
                    bench.find(hinted(crash, |hints| hints.rank = 10));
                }
                Step::Error { script, needs } => _ = bench.find(needing(needs, &format!("{needs}{script}"))),
                Step::Warning => _ = bench.find(finding("hitch", Warning)),
                Step::Phase(phase) => _ = bench.phase(phase),
                Step::Maintain(length) => _ = bench.maintain(length),
                Step::Acknowledge(id) => _ = bench.handle(id, Handling::Acknowledge),
                Step::Wait(length) => _ = bench.wait(length),
                Step::Killed(length) => bench.now += length,
                Step::OtherTarget => bench.target = if bench.target == "rp" { "pvp" } else { "rp" }.into(),
            }
            listener.listen(&mut bench);
        }

        listener.listen(bench.wait(3 * HOUR));
        let all = bench.all();
        for (target, subject) in &down {
            let is_it = |incident: &&Incident| incident.target == *target && incident.worst().summary == format!("{subject} is down");
            let outage = all.iter().find(is_it).filter(|outage| outage.is_open());
            let outage = outage.unwrap_or_else(|| panic!("{subject} is down on {target}, with no incident"));
            let leader = bench.incident(outage.caused_by.unwrap_or(outage.id));
            prop_assert!(leader.is_open() && listener.alarmed.contains(&leader.id), "{outage:#?} {leader:#?}");
        }
        for critical in all.iter().filter(|incident| incident.severity == Critical) {
            prop_assert!(listener.ever_told.contains(&critical.caused_by.unwrap_or(critical.id)), "{critical:#?}");
        }

        listener.listen(bench.wait(9 * DAY));
        prop_assert!(bench.all().iter().all(|incident| !incident.is_open()));
        prop_assert_eq!(bench.store.next_review().unwrap(), None);
    }
}
