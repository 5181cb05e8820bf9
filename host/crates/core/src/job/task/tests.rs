use proptest::prelude::*;
use proptest::sample::select;

use super::TaskState::*;
use super::*;
use crate::action::Origin;
use crate::notice::Owner;

fn task() -> Task {
    let retrying = Retrying { retries: 2, delay: 100, backoff: 3.0, timeout: 1000, stall: 500 };
    Task::new(String::new(), JobOwnership::new(Origin::Operator, Owner::default()), retrying, 0)
}

fn started() -> TaskEvent {
    TaskEvent::Started(Some(ProcessIdentity::default()))
}

fn exited(verdict: AttemptOutcome, hopeless: Option<&'static str>) -> TaskEvent {
    TaskEvent::Exited(Exit {
        verdict,
        reason: "why".into(),
        diagnosis: None,
        last_lines: Vec::new(),
        hopeless,
        by_itself: false,
    })
}

fn ended_first(verdict: AttemptOutcome) -> TaskEvent {
    let (reason, diagnosis, last_lines, hopeless) = Default::default();
    TaskEvent::Exited(Exit { verdict, reason, diagnosis, last_lines, hopeless, by_itself: true })
}

fn tick(running: Millis, silent: Millis) -> TaskEvent {
    TaskEvent::Tick(Some(Elapsed { running, silent }))
}

#[test]
fn a_failing_task_backs_off_twice_and_is_abandoned() {
    let mut task = task();
    let mut now = 0;
    let mut seen = Vec::new();
    while task.is_open() {
        task.apply(started(), now);
        seen.push((task.apply(exited(AttemptOutcome::Error, None), now).unwrap(), task.due));
        now = task.due.unwrap_or(now + 1);
        task.apply(TaskEvent::Tick(None), now - 1);
        assert_ne!(task.state, Pending);
        task.apply(TaskEvent::Tick(None), now);
    }
    let told = [(Topic::Retry, Some(100)), (Topic::Retry, Some(400)), (Topic::TaskFailed, None)];
    assert_eq!(seen, told.map(|(topic, due)| (TaskEffect::Tell(topic), due)));
    assert_eq!((task.state, task.note.as_str()), (Abandoned, "why, after 3 attempts"));
}

#[test]
fn a_limit_stops_the_attempt_and_its_exit_cannot_pass_for_success() {
    for (silent, now, verdict) in
        [(1, 1000, AttemptOutcome::Timeout), (500, 600, AttemptOutcome::Stalled)]
    {
        let mut task = task();
        task.apply(started(), 0);
        assert_eq!(task.apply(tick(now - 1, silent - 1), now - 1), None);
        assert_eq!(task.apply(tick(now, silent), now), Some(TaskEffect::StopProcesses));
        assert_eq!(task.state, Timeout);
        task.apply(exited(AttemptOutcome::Ok, None), now);
        assert_eq!((task.state, task.history[0].verdict), (Scheduled, Some(verdict)));
    }
}

#[test]
fn an_attempt_that_someone_killed_just_before_a_limit_is_not_run_again() {
    let stops =
        [(tick(1000, 0), Killed), (tick(500, 500), Killed), (TaskEvent::Interrupted, Scheduled)];
    for (stop, state) in stops {
        let mut task = task();
        task.apply(started(), 0);
        task.apply(stop, 1000);
        task.apply(ended_first(AttemptOutcome::Killed), 1000);
        assert_eq!(task.state, state);
    }
}

#[test]
fn an_attempt_that_had_finished_before_it_was_stopped_is_not_run_again() {
    for stop in [tick(1000, 0), tick(500, 500), TaskEvent::Interrupted] {
        let mut task = task();
        task.apply(started(), 0);
        assert_eq!(task.apply(stop, 1000), Some(TaskEffect::StopProcesses));
        task.apply(ended_first(AttemptOutcome::Ok), 1000);
        assert_eq!((task.state, task.history[0].verdict), (Completed, Some(AttemptOutcome::Ok)));
    }
}

#[test]
fn setting_the_clock_times_no_process_out() {
    let mut task = task();
    task.apply(started(), 0);
    assert_eq!((task.apply(tick(1, 1), DAY), task.state), (None, Running));
}

#[test]
fn what_runs_elsewhere_outlasts_a_restart_and_is_not_doubled_after_a_timeout() {
    let mut task = task();
    task.apply(TaskEvent::Started(None), 0);
    assert_eq!((task.apply(TaskEvent::Interrupted, 1), task.state), (None, Running));
    assert_eq!(task.apply(TaskEvent::Tick(None), 1000), Some(TaskEffect::Tell(Topic::TaskFailed)));
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(2000))]

    #[test]
    fn attempts_never_overlap_or_pass_their_limit_and_each_round_has_one_ending(
        events in prop::collection::vec(
            (select(vec![
                started(), started(), started(), TaskEvent::Started(None), TaskEvent::NotStarted(String::new()),
                tick(600, 600), ended_first(AttemptOutcome::Ok), TaskEvent::Tick(None), TaskEvent::Tick(None), TaskEvent::Interrupted,
                TaskEvent::Cancel, TaskEvent::Retry, exited(AttemptOutcome::Ok, None), exited(AttemptOutcome::Killed, None),
                exited(AttemptOutcome::Error, None), exited(AttemptOutcome::Error, None), exited(AttemptOutcome::Error, Some("no use")),
            ]), 0..700u64),
            0..80,
        ),
    ) {
        let mut task = task();
        let mut now = 0;
        let mut alive = false;
        let mut cancelled = false;
        let mut starts = 0;
        let mut endings = 0;
        for (event, pause) in events {
            now += pause;
            let was_open = task.is_open();
            let attempts = task.history.len();
            let effect = task.apply(event.clone(), now);
            match event {
                TaskEvent::Started(process_identity) if task.history.len() > attempts => {
                    prop_assert!(!alive && !cancelled);
                    alive = process_identity.is_some();
                    starts += 1;
                }
                TaskEvent::Exited(_) => alive = false,
                TaskEvent::Cancel => cancelled = true,
                TaskEvent::Retry if !was_open => (cancelled, starts, endings) = (false, 0, 0),
                _ => {}
            }
            endings += usize::from(matches!(effect, Some(TaskEffect::Tell(Topic::TaskEnded | Topic::TaskFailed))));
            prop_assert!(starts <= 3);
            prop_assert_eq!(endings, usize::from(!task.is_open()));
            prop_assert_eq!(task.due.is_some(), task.state == Scheduled);
            prop_assert!(alive || !matches!(task.state, Failed | Timeout));
            prop_assert!(task.history.iter().rev().skip(1).all(|attempt| attempt.ended.is_some() && attempt.verdict.is_some()));
        }
    }
}
