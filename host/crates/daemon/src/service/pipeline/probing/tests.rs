use std::path::Path;
use std::time::{Duration, Instant};

use picket_config::Root;
use picket_core::probe::{Answer, Ask, Outcome, Question, Reply, Source};

use super::lane::{Batch, Lane, Route};

fn ask(question: Question, tag: usize) -> Ask {
    Ask { pack: "p".into(), probe: "q".into(), question, tag: tag.to_string(), is_live: true }
}

fn read(tag: usize, length: u32) -> Ask {
    ask(Question::Read { path: "a".into(), offset: 0, length }, tag)
}

fn files() -> Result<Route, String> {
    Ok(Route::Files(Root::local(Path::new("/srv"), Vec::new())))
}

fn http(url: &str) -> Result<Route, String> {
    Ok(Route::Other(Source::Http { url: url.into() }))
}

/// Answers each question with this many bytes. Gives whether it had to go out.
fn finish(lane: &mut Lane, batch: Batch, bytes: usize, now: Instant) -> bool {
    let went_out = batch.route.ok().filter(|_| batch.known.is_none()).map(|route| (route, now));
    let reply = batch.known.unwrap_or(Reply { data: vec![0; bytes], ..Reply::default() });
    let answers: Vec<_> =
        batch.asks.into_iter().map(|ask| Answer { ask, reply: reply.clone() }).collect();
    let has_gone_out = went_out.is_some();
    lane.finish(&answers, went_out, now);
    has_gone_out
}

#[test]
fn a_pack_that_asks_at_every_answer_reaches_the_server_once_in_five_seconds() {
    let start = Instant::now();
    let mut lane = Lane::new(start);
    lane.push(ask(Question::AsDeclared, 0));
    let (mut answered, mut went_out) = (0, 0);
    for now in (0..6000).map(|tick| start + Duration::from_millis(10 * tick)) {
        if let Some(batch) = lane.start(|| http("a"), now) {
            went_out += usize::from(finish(&mut lane, batch, 1, now));
            answered += 1;
            lane.push(ask(Question::AsDeclared, 0));
        }
    }
    assert_eq!((went_out, answered), (12, 240));
}

#[test]
fn a_cached_answer_goes_to_no_other_address_and_past_no_refusal() {
    let mut now = Instant::now();
    let mut lane = Lane::new(now);
    let mut outcomes = Vec::new();
    for route in [http("a"), http("a"), Err("no".into()), http("b")] {
        lane.push(ask(Question::AsDeclared, 0));
        let batch = lane.start(|| route, now).unwrap();
        outcomes.push(batch.known.as_ref().map(|reply| reply.outcome));
        finish(&mut lane, batch, 1, now);
        now += Duration::from_secs(1);
    }
    assert_eq!(outcomes, [None, Some(Outcome::Answered), Some(Outcome::Unavailable), None]);
}

#[test]
fn every_turn_of_a_schedule_gets_a_new_answer_and_a_slow_one_skips_turns() {
    let start = Instant::now();
    let at = |seconds| start + Duration::from_secs(seconds);
    let mut lane = Lane::new(start);
    lane.schedule(Some(Duration::from_secs(1)), start);
    for second in 0..5 {
        assert!(lane.take_turn(at(second)) && !lane.take_turn(at(second)));
        lane.push(ask(Question::AsDeclared, 0));
        let batch = lane.start(|| http("a"), at(second)).unwrap();
        assert!(finish(&mut lane, batch, 1, at(second)));
    }
    lane.push(ask(Question::AsDeclared, 0));
    let _slow = lane.start(|| http("a"), at(5)).unwrap();
    assert!((5..9).all(|second| !lane.take_turn(at(second))));
    assert_eq!(lane.next_deadline(), Some(at(9)));
}

#[test]
fn answers_keep_their_order_and_batches_their_bounds() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut now = Instant::now();
        let mut lane = Lane::new(now);
        let (mut asked, mut tags, mut out) = (0, Vec::new(), None);
        for step in 0.. {
            for _ in 0..if step < 20 { random.usize(..400) } else { 0 } {
                assert!(lane.push(read(asked, 1 << random.u32(..24))));
                asked += 1;
            }
            now += Duration::from_millis(random.u64(..40));
            if let Some(batch) = lane.start(files, now) {
                let length = |ask: &Ask| match ask.question {
                    Question::Read { length, .. } => length.min(1 << 20),
                    _ => unreachable!(),
                };
                assert!(batch.asks.len() <= 1024);
                assert!(batch.asks.iter().map(length).sum::<u32>() <= 65 << 20);
                assert!(out.replace(batch).is_none(), "two batches are out");
            }
            if let Some(batch) = out.take_if(|_| random.bool()) {
                tags.extend(batch.asks.iter().map(|ask| ask.tag.parse::<usize>().unwrap()));
                assert!(finish(&mut lane, batch, 1, now));
            }
            if step >= 20 && out.is_none() && lane.next_deadline().is_none() {
                break;
            }
        }
        assert_eq!(tags, (0..asked).collect::<Vec<_>>());
    }
}

#[test]
fn the_budget_runs_out_and_is_renewed_after_an_hour() {
    let start = Instant::now();
    let mut lane = Lane::new(start);
    let mut goes_out = |seconds| {
        let now = start + Duration::from_secs(seconds);
        lane.push(read(0, 1));
        let batch = lane.start(files, now).unwrap();
        finish(&mut lane, batch, 64 << 20, now)
    };
    assert_eq!((0..40).filter(|second| goes_out(*second)).count(), 32);
    assert!(!goes_out(3599) && goes_out(3600));
}

#[test]
fn questions_past_the_limit_are_shed() {
    let mut lane = Lane::new(Instant::now());
    assert_eq!((0..2000).filter(|tag| lane.push(ask(Question::AsDeclared, *tag))).count(), 1000);
}
