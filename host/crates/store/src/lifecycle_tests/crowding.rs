use super::*;

impl Bench {
    fn flood(&mut self, numbers: std::ops::Range<u32>, summary: fn(u32) -> String) -> &mut Self {
        self.commit(|changes, target, now| {
            for number in numbers {
                changes.findings.add(target, finding(&summary(number), Error), now);
            }
        })
    }

    fn has_own_incident(&self, summary: &str) -> bool {
        self.all().iter().any(|incident| incident.key.as_deref() == Some(summary))
    }
}

fn skin(number: u32) -> String {
    format!("error loading skin for player{number}")
}

/// No two have a word in common.
fn babble(number: u32) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

#[test]
fn a_different_failure_gets_through_a_flood_and_any_gets_through_after_it() {
    let mut bench = Bench::new();
    bench.flood(0..1050, skin);
    assert_eq!(bench.all().len(), 1001);
    bench.flood(0..300, |number| format!("error saving house {number}"));
    bench.find(finding("error: the bank is empty", Error)).flood(2000..2300, skin);
    assert!(bench.has_own_incident("error saving house 0"));
    assert!(bench.all().len() < 1015, "{}", bench.all().len());
    assert!(bench.wait(15 * SECOND).titles().contains(&"error: the bank is empty".to_owned()));

    bench.wait(2 * MINUTE).flood(5000..5001, skin);
    assert!(bench.has_own_incident(&skin(5000)));
}

#[test]
fn when_even_the_reserve_is_full_the_quietest_makes_room() {
    let mut bench = Bench::new();
    bench.flood(0..1, babble).wait(SECOND).flood(1..1200, babble);
    assert_eq!(bench.all().len(), 1101);
    bench.wait(10 * MINUTE).find(finding("error: the bank is empty", Error));
    assert!(bench.has_own_incident("error: the bank is empty"));
    assert_eq!(bench.resolved_by(1), Some("quiet"));
    assert_eq!(bench.all().iter().filter(|incident| incident.is_open()).count(), 1101);
}
