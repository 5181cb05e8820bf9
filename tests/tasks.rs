use picket_test_servers::sshd::is_running;
use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack};

pub const HEAD: &str = "state_dir = 'state'\nlisten = '127.0.0.1:0'\n";

fn scratch(config: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("{HEAD}{config}")).write("runs", "");
    scratch
}

/// Runs a script, which counts itself in `runs`, and gives the task's id.
fn run(scratch: &Scratch, flags: &str, script: &str) -> String {
    let flags: Vec<&str> = flags.split_whitespace().collect();
    let script = format!("echo $$ >> runs; {script}");
    let args = [
        &["task", "run", "--json", "--config", "picket.toml"],
        &flags[..],
        &["--", "sh", "-c", &script],
    ]
    .concat();
    scratch.run(&args).findings()[0]["id"].to_string()
}

fn runs(scratch: &Scratch) -> Vec<i32> {
    scratch.read("runs").lines().map(|line| line.parse().unwrap()).collect()
}

#[track_caller]
fn await_task(daemon: &Daemon, id: &str, state: &str, attempts: usize) -> Value {
    eventually(&format!("task {id} is {state} after {attempts}"), || {
        let task = daemon.ask(&["task", "show", id, "--json"]).json().pop()?;
        let is_settled =
            task["open"] == false || matches!(state, "running" | "scheduled" | "pending");
        (task["state"] == state && task["attempts"] == attempts && is_settled).then_some(task)
    })
}

/// Makes the task due, as if its delay had passed while the daemon was down. A short delay
/// could pass before the kill.
fn make_due(scratch: &Scratch, id: &str) {
    let database = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
    let change = "UPDATE tasks SET record = json_set(record, '$.due', 0) \
                  WHERE id = ? AND record ->> 'due' > 0";
    assert_eq!(database.execute(change, [id]).unwrap(), 1);
}

/// A request that a kill cut off is repeated, with its id.
pub fn notices(hook: &Webhook) -> Vec<Value> {
    let mut bodies: Vec<Value> = hook.taken().into_iter().map(|request| request.body).collect();
    bodies.dedup_by_key(|body| body["id"].clone());
    bodies
}

fn outcomes(task: &Value) -> Vec<String> {
    column(task["history"].as_array().unwrap(), "outcome")
}

#[test]
fn an_always_failing_task_runs_three_times_although_the_daemon_is_killed_between_them() {
    let hook = Webhook::start(Service::Plain);
    let scratch = scratch(&hook.config());
    let mut daemon = Daemon::start(&scratch);
    let id = run(
        &scratch,
        "--delay 1h --backoff 1",
        "echo 'Error: listen EADDRINUSE: address already in use :::3000'; exit 3",
    );
    for attempts in 1..=2 {
        await_task(&daemon, &id, "scheduled", attempts);
        daemon.stop(Signal::KILL);
        make_due(&scratch, &id);
        daemon = Daemon::start(&scratch);
    }
    let task = await_task(&daemon, &id, "abandoned", 3);
    assert_eq!((outcomes(&task), runs(&scratch).len()), (vec!["error".to_owned(); 3], 3));
    assert_eq!(daemon.events().iter().filter(|event| *event == "intent").count(), 3);
    let shown = daemon.ask(&["task", "show", &id]).stdout;
    for part in
        ["it exited with code 3, after 3 attempts", "Attempt 3", "3000", "[stdout] Error: listen"]
    {
        assert_has(&shown, part);
    }

    let told = eventually("it is told", || Some(notices(&hook)).filter(|all| all.len() >= 3));
    assert_eq!(column(&told, "event"), ["retry", "retry", "task-failed"]);
    assert_has(&told[2]["details"].to_string(), "3000");

    assert_eq!(daemon.ask(&["task", "retry", &id]).code, Some(0));
    await_task(&daemon, &id, "scheduled", 4);
    assert_eq!(daemon.ask(&["task", "cancel", &id]).code, Some(0));
    await_task(&daemon, &id, "killed", 4);
    assert_eq!(daemon.ask(&["task", "cancel", &id]).code, Some(2));
}

#[test]
fn an_attempt_that_a_crash_left_running_is_ended_before_the_next() {
    let scratch = scratch("");
    let daemon = Daemon::start(&scratch);
    // The second attempt fails if the first one's child is still there.
    let script = "[ -e child ] && { ! grep -s 'State:.[RSD]' /proc/$(cat child)/status; exit; }; \
                  trap '' TERM; sleep 300 & echo $! > next; mv next child; wait";
    let id = run(&scratch, "--delay 0s", script);
    eventually("it runs", || scratch.path("child").exists().then_some(()));
    daemon.stop(Signal::KILL);
    assert!(is_running(runs(&scratch)[0]));
    let daemon = Daemon::start(&scratch);
    assert_eq!(outcomes(&await_task(&daemon, &id, "completed", 2)), ["interrupted", "ok"]);
}

#[test]
fn timeouts_and_stalls_are_retried_and_kills_are_not() {
    let scratch = scratch("[tasks]\ndelay = '0s'\nretries = 1");
    let daemon = Daemon::start(&scratch);
    let slow = run(&scratch, "--timeout 1s --stall 1m", "while :; do echo .; sleep 0.1; done");
    let silent = run(&scratch, "--stall 1s", "sleep 300");
    let killed = run(&scratch, "", "kill -TERM $$");
    let crashed = run(&scratch, "", "ulimit -c 0; kill -SEGV $$");
    let cancelled = run(&scratch, "", "sleep 300");
    await_task(&daemon, &cancelled, "running", 1);
    daemon.ask(&["task", "cancel", &cancelled]);
    assert_eq!(outcomes(&await_task(&daemon, &slow, "abandoned", 2)), ["timeout"; 2]);
    assert_eq!(outcomes(&await_task(&daemon, &silent, "abandoned", 2)), ["stalled"; 2]);
    assert_has(await_task(&daemon, &crashed, "abandoned", 2)["note"].as_str().unwrap(), "SIGSEGV");
    await_task(&daemon, &killed, "killed", 1);
    await_task(&daemon, &cancelled, "killed", 1);
    assert!(!runs(&scratch).into_iter().any(is_running));
    let listed = daemon.ask(&["task", "list", "--json"]).findings();
    assert_eq!(column(&listed, "attempts"), ["2", "2", "1", "2", "1"]);
}

#[test]
fn a_trusted_rule_can_say_that_a_retry_is_no_use() {
    let scratch = scratch("[tasks]\ndelay = '0s'");
    let rule = "[[rule]]\nid = 'quota'\ntext = 'out of credit'\nsummary = 'No credit'\nworth_retrying = false";
    let daemon = Daemon::start(scratch.write("packs/stranger.toml", pack("stranger", rule)));
    let missing = run(&scratch, "", "node -e \"require('no-such-module')\"");
    assert_has(
        &await_task(&daemon, &missing, "abandoned", 1).to_string(),
        "a retry would not help",
    );
    let untrusted = run(&scratch, "", "echo out of credit; exit 1");
    assert_eq!(
        await_task(&daemon, &untrusted, "abandoned", 3)["history"][2]["diagnosis"],
        "No credit"
    );
}

#[test]
fn a_task_gets_its_words_and_its_variables_but_none_of_the_daemons() {
    let scratch = scratch("[tasks]\nmax_running = 1");
    let daemon = Daemon::start(&scratch);
    let first = run(&scratch, "", "until [ -e go ]; do sleep 0.05; done");
    let script = r#"printf '%s|' "$GIVEN" "$ONLY_FOR_THE_DAEMON" "$(cat)" 'a; b'"#;
    let second = run(&scratch, "--env GIVEN=yes", script);
    await_task(&daemon, &first, "running", 1);
    await_task(&daemon, &second, "pending", 0);
    scratch.write("go", "");
    await_task(&daemon, &second, "completed", 1);
    let lines = daemon.ask(&["logs", &format!("task/{second}"), "--json"]).findings();
    assert_eq!(
        (column(&lines, "text"), column(&lines, "stream")),
        (vec!["yes|||a; b|".into()], vec!["stdout".into()])
    );

    let missing = scratch.run(&[
        "task",
        "run",
        "--config",
        "picket.toml",
        "--retries",
        "0",
        "--wait",
        "--",
        "no-such-program",
    ]);
    assert_has(&missing.stdout, "cannot run `no-such-program`");
    assert_eq!(missing.code, Some(1));
}

#[test]
fn a_sweep_runs_due_retries_only_while_the_daemon_is_down() {
    let hook = Webhook::start(Service::Plain);
    let watch = "[[watch]]\nid = 'w'\nargv = ['sh', '-c', 'echo >> watched']";
    let scratch = scratch(&format!("{}min_severity = 'info'\n{watch}", hook.config()));
    let daemon = Daemon::start(&scratch);
    let sweep = || {
        assert_eq!(
            scratch.run(&["task", "sweep", "--config", "picket.toml"]).findings(),
            [] as [Value; 0]
        )
    };
    let soon = run(&scratch, "--delay 1h", "[ -e mended ]");
    let later = run(&scratch, "--delay 1h", "false");
    await_task(&daemon, &soon, "scheduled", 1);
    await_task(&daemon, &later, "scheduled", 1);
    eventually("the watch has run", || scratch.path("watched").exists().then_some(()));
    daemon.stop(Signal::KILL);
    make_due(scratch.write("mended", ""), &soon);
    eventually("a sweep runs it", || {
        sweep();
        (runs(&scratch).len() == 3).then_some(())
    });
    assert_eq!(scratch.read("watched"), "\n");
    let told = notices(&hook);
    assert_eq!(told.last().unwrap()["event"], "task-ended", "{:#?}", column(&told, "title"));

    let daemon = Daemon::start(&scratch);
    scratch.append("picket.toml", "\nenv.KEY = '${UNSET_UNDER_CRON}'");
    sweep();
    await_task(&daemon, &soon, "completed", 2);
    await_task(&daemon, &later, "scheduled", 1);
    assert_eq!((daemon.ask(&["status"]).code, runs(&scratch).len()), (Some(0), 3));
}

#[test]
fn an_outside_task_is_retried_by_its_runner_and_its_text_is_never_an_option() {
    let runner = r#"
        [tasks]
        delay = "0s"
        [[tasks.runner]]
        name = "echo"
        argv = ["sh", "-c", 'printf "<%s>" "$@" >> runs', "sh", "--agent", "{agent}", "{task}"]"#;
    let scratch = scratch(runner);
    let daemon = Daemon::start(&scratch);
    let report = |body: Value| daemon.post_as_agent("task-reports", &body);
    assert_eq!(report(json!({"run": "r1", "agent": "main"})).1["state"], "running");
    report(json!({"run": "r1", "task": "--dangerous {agent}; $(x)", "label": "Tidy"}));
    assert_eq!(report(json!({"run": "r2", "agent": "--evil"})).0, 422);
    for _ in 0..2 {
        report(
            json!({"run": "r1", "outcome": "error", "error": "FATAL ERROR: JavaScript heap out of memory"}),
        );
    }
    let task = await_task(&daemon, "1", "completed", 2);
    assert_eq!(scratch.read("runs"), "<--agent><main>< --dangerous {agent}; $(x)>");
    assert_eq!(daemon.await_event("intent")["origin"], "runner");
    assert_has(task["history"][0]["diagnosis"].as_str().unwrap(), "memory");

    assert_eq!(report(json!({"run": "r3", "outcome": "killed"})).1["state"], "killed");
    report(json!({"run": "r4", "outcome": "timeout"}));
    assert_has(
        await_task(&daemon, "3", "abandoned", 1)["note"].as_str().unwrap(),
        "was not reported",
    );
}

#[test]
fn an_agents_task_waits_for_one_approval_that_covers_its_retries() {
    let scratch = scratch("[tasks]\ndelay = '0s'");
    let daemon = Daemon::start(&scratch);
    let request = json!({"command": "echo $$ >> runs; false", "cwd": scratch.path("")});
    let ask = || daemon.post_as_agent("tasks", &request).1;
    assert_has(
        ask()["note"].as_str().unwrap(),
        "`picket approve 1`, as the command has shell syntax",
    );
    assert_eq!(daemon.approvals()[0]["command"], "/bin/sh -c 'echo $$ >> runs; false'");
    assert!(runs(&scratch).is_empty());
    daemon.ask(&["approve", "1"]);
    await_task(&daemon, "1", "abandoned", 3);

    assert_eq!(daemon.post_as_agent("tasks/1/retry", &json!({})).1["state"], "pending");
    daemon.ask(&["deny", &daemon.approvals()[0]["id"].to_string()]);
    assert_has(await_task(&daemon, "1", "abandoned", 3)["note"].as_str().unwrap(), "denied");
    ask();
    daemon.ask(&["task", "cancel", "2"]);
    eventually("its approval is withdrawn", || daemon.approvals().is_empty().then_some(()));

    let operators = run(&scratch, "", "sleep 300");
    assert_eq!(daemon.post_as_agent(&format!("tasks/{operators}/cancel"), &json!({})).0, 403);
    let with_path = json!({"argv": ["true"], "cwd": "/", "env": {"PATH": "/tmp"}});
    assert_eq!(daemon.post_as_agent("tasks", &with_path).0, 403);
    let direct = json!({"target": "@local", "kind": "process.start", "args": {}});
    assert_eq!(daemon.post_as_agent("actions", &direct).0, 422);
    daemon.stop(Signal::TERM);
    assert!(!runs(&scratch).into_iter().any(is_running));
}

#[test]
fn stopping_the_daemon_together_with_its_children_loses_no_job() {
    let scratch = scratch("[tasks]\ndelay = '0s'");
    let daemon = Daemon::start(&scratch);
    let id = run(&scratch, "", "[ -e again ] || exec sleep 300");
    crate::processes::watch(
        &scratch,
        "dev",
        &[],
        "trap 'exit 143' TERM; echo $$ >> runs; [ -e again ] || sleep 300 & wait",
    );
    let children = eventually("both run", || Some(runs(&scratch)).filter(|all| all.len() == 2));
    for child in children {
        rustix::process::kill_process(rustix::process::Pid::from_raw(child).unwrap(), Signal::TERM)
            .unwrap();
    }
    // A busy machine is late with the daemon's own signal.
    std::thread::sleep(std::time::Duration::from_millis(400));
    daemon.stop(Signal::TERM);
    let daemon = Daemon::start(scratch.write("again", ""));
    assert_eq!(outcomes(&await_task(&daemon, &id, "completed", 2)), ["interrupted", "ok"]);
    eventually("the watch is back", || (runs(&scratch).len() == 4).then_some(()));
}

#[test]
fn a_child_in_a_group_of_its_own_ends_with_its_attempt_and_a_stray_kill_is_told() {
    let hook = Webhook::start(Service::Plain);
    let scratch = scratch(&hook.config());
    let daemon = Daemon::start(&scratch);
    let script = "timeout 300 sleep 300 & echo $! >> runs; echo \"it is $MY_TOKEN\"; sleep 0.5; kill -KILL $$";
    let id = run(&scratch, "--env MY_TOKEN=hunter2", script);
    await_task(&daemon, &id, "killed", 1);
    assert!(!runs(&scratch).into_iter().any(is_running));
    let told = eventually("it is told", || notices(&hook).pop());
    assert_eq!(
        (&told["event"], &told["lines"]),
        (&json!("task-failed"), &json!(["[stdout] it is [secret]"]))
    );
}

#[test]
fn an_agents_starts_beyond_its_allowance_wait_their_turn() {
    let scratch = scratch("[[agent.allow]]\nargv = ['true']\ncwd = '/'");
    let daemon = Daemon::start(&scratch);
    for _ in 0..103 {
        daemon.post_as_agent("tasks", &json!({"argv": ["true"], "cwd": "/"}));
    }
    await_task(&daemon, "100", "completed", 1);
    eventually("the rest wait", || {
        await_task(&daemon, "103", "pending", 0)["note"]
            .as_str()?
            .contains("its turn")
            .then_some(())
    });
}

#[test]
fn a_secret_with_quotes_in_it_is_masked_in_a_command() {
    let hook = Webhook::start(Service::Plain);
    let secret = r#"left'"\$right"#;
    let watch =
        format!("[[watch]]\nid = 'w'\nargv = ['false', {secret:?}]\nenv.PASSWORD = {secret:?}");
    let scratch = scratch(&(hook.config() + &watch));
    let daemon = Daemon::start(&scratch);
    let told = eventually("its exit is told", || notices(&hook).pop());
    daemon.post_as_agent("tasks", &json!({"argv": ["echo", secret], "cwd": "/"}));
    let shown = ["audit", "approvals", "watches", "tasks"].map(|route| daemon.json(route));
    for text in shown.iter().chain([&told]).map(Value::to_string) {
        assert_has(&text, "[secret]");
        assert!(!text.contains("left") && !text.contains("right"), "{text}");
    }
}

#[test]
fn a_task_that_has_exited_with_0_is_not_run_again_for_a_stop_that_comes_later() {
    let scratch = scratch("[tasks]\ndelay = '0s'");
    let daemon = Daemon::start(&scratch);
    // Its child keeps the attempt open until it is killed.
    let id = run(&scratch, "", "trap '' TERM; sleep 300 &");
    eventually("it exits", || runs(&scratch).pop().filter(|pid| !is_running(*pid)));
    daemon.stop(Signal::TERM);
    let daemon = Daemon::start(&scratch);
    assert_eq!(outcomes(&await_task(&daemon, &id, "completed", 1)), ["ok"]);

    let polite = run(&scratch, "--timeout 1s --retries 0", "trap 'exit 0' TERM; sleep 300 & wait");
    assert_eq!(outcomes(&await_task(&daemon, &polite, "abandoned", 1)), ["timeout"]);
}

#[test]
fn a_persons_retry_raises_the_most_attempts_that_a_task_can_have() {
    let scratch = scratch("");
    let daemon = Daemon::start(&scratch);
    let id = run(&scratch, "--retries 1 --delay 1ms", "exit 1");
    assert_eq!(await_task(&daemon, &id, "abandoned", 2)["max_attempts"], 2);
    daemon.ask(&["task", "retry", &id]);
    await_task(&daemon, &id, "abandoned", 4);
    assert_eq!(daemon.described(&format!("tasks/{id}"))["max_attempts"], 4);
}
