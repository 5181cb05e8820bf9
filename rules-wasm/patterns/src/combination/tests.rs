use super::*;

fn combination(ordered: bool, counts: &[usize], within: Millis) -> Combination {
    Combination { counts: counts.to_vec(), ordered, within, excuses: Vec::new() }
}

/// Each line is its time, steps and excuses. Gives the times of each match's lines.
fn play(combination: &Combination, lines: &[(Instant, Bits, Bits)]) -> Vec<Vec<Instant>> {
    let mut progress = Progress::default();
    let mut met = Vec::new();
    for &(time, steps, excuses) in lines {
        progress.record(time, steps, excuses, time);
        met.extend(combination.judge(&mut progress, time).met);
        assert!(progress.seen.len() <= MAX_KEPT);
        assert!(progress.seen.iter().filter(|seen| seen.note.is_some()).count() <= MAX_NOTES);
    }
    met.extend(combination.judge(&mut progress, Instant::MAX).met);
    met
}

/// Tries every choice of lines.
fn is_met(combination: &Combination, lines: &[(Instant, Bits, Bits)]) -> bool {
    (0..lines.len()).any(|first| {
        let in_time = |line: &&(Instant, Bits, Bits)| line.0 - lines[first].0 <= combination.within;
        let window = lines[first..].iter().take_while(in_time);
        let mut rest = window.clone();
        combination.counts.iter().enumerate().all(|(step, &count)| {
            if !combination.ordered {
                rest = window.clone();
            }
            (0..count).all(|_| rest.any(|line| line.1 >> step & 1 == 1))
        })
    })
}

#[test]
fn a_combination_is_met_if_and_only_if_some_window_holds_it() {
    let mut seed = 7u64;
    let mut below = |limit: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % limit
    };
    let mut times_met = 0;
    for _ in 0..3000 {
        let counts: Vec<usize> = (0..=below(3)).map(|_| 1 + below(3) as usize).collect();
        let combination = combination(below(2) == 0, &counts, below(20));
        let mut time = 0;
        let mut lines = Vec::new();
        for _ in 0..below(25) {
            time += below(5);
            lines.push((time, below(1 << counts.len()), 0));
        }
        let met = !play(&combination, &lines).is_empty();
        assert_eq!(met, is_met(&combination, &lines), "{counts:?} {lines:?}");
        times_met += usize::from(met);
    }
    assert!((500..2500).contains(&times_met), "{times_met}");
}

#[test]
fn a_flood_of_one_step_does_not_push_out_the_others() {
    let flood = (2..5000).map(|time| (time, 0b001, 0));
    let lines: Vec<_> =
        [(0, 0b001, 0), (1, 0b010, 0)].into_iter().chain(flood).chain([(5000, 0b100, 0)]).collect();
    assert_eq!(play(&combination(true, &[1, 1, 1], 9000), &lines), [[0, 1, 5000]]);

    let mixed = (1..5000).map(|time| (time, 1 << (time % 2), 0));
    let lines: Vec<_> =
        [(0, 0b0100, 0)].into_iter().chain(mixed).chain([(5000, 0b1000, 0)]).collect();
    assert_eq!(play(&combination(false, &[1, 1, 1, 1], 9000), &lines).len(), 1);
}

#[test]
fn a_flood_does_not_put_off_a_match_that_waits() {
    let mut waiting = combination(false, &[1], 0);
    waiting.excuses.push(Period { from: 0, shift: 0, length: 100, stretches: false });
    let lines: Vec<_> = (0..150).map(|time| (time, 1, 0)).collect();
    assert_eq!(play(&waiting, &lines)[0], [0]);
}

#[test]
fn an_excuse_counts_only_in_its_period() {
    let cases = [
        (Period { from: 0, shift: 0, length: 0, stretches: true }, 100..=110),
        (Period { from: 1, shift: 0, length: 5, stretches: true }, 110..=125),
        (Period { from: 1, shift: 0, length: 5, stretches: false }, 110..=115),
        (Period { from: 0, shift: -30, length: 0, stretches: true }, 70..=80),
        (Period { from: 0, shift: 20, length: -50, stretches: true }, 120..=120),
    ];
    for (period, excusing) in cases {
        let excusable = Combination { excuses: vec![period], ..combination(true, &[1, 1], 10) };
        for time in 60..140 {
            let mut lines = [(100, 0b01, 0), (110, 0b10, 0), (time, 0, 1)];
            lines.sort_by_key(|line| line.0);
            assert_eq!(play(&excusable, &lines).is_empty(), excusing.contains(&time), "{time}");
        }
    }
}
