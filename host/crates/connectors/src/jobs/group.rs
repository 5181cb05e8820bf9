//! Ends a process group, and finds one again after a crash.
//!
//! `process-wrap` cannot do this. It signals only the group of a child that it holds, where a group
//! that outlived a crash has only an id.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use picket_core::job::ProcessIdentity;
use picket_platform::processes::{Process, boot_id};
use picket_platform::{own_process, processes};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::backoff;
use crate::machine::keep_secrets_from;

pub const MARKER: &str = "PICKET_JOB";
/// Between asking a group to end and killing it.
const GRACE: Duration = Duration::from_secs(4);
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub struct Group {
    id: u32,
    launcher: Vec<String>,
}

impl Group {
    pub fn led_by(pid: u32, identity: &mut ProcessIdentity) -> Self {
        identity.pid = Some(pid);
        identity.birth = Process::read(pid, &boot_id()).map(|leader| leader.birth);
        Self { id: pid, launcher: identity.launcher.clone() }
    }

    /// Returns only once nothing of it is left, however long that takes.
    pub async fn end(self) {
        let Some(id) = Pid::from_raw(self.id as i32)
            .filter(|id| !id.is_init() && self.id != own_process::group())
        else {
            return;
        };
        // These fail if it has gone, or belongs to another user; the loop then tells which.
        let _ = kill_process_group(id, Signal::TERM);
        let _ = kill_process_group(id, Signal::CONT);
        let asked = Instant::now();
        let mut pause = LOOK_EVERY;
        let mut was_relayed = false;
        let mut kills = 0;
        while test_kill_process_group(id) != Err(Errno::SRCH) && self.has_living_member().await {
            let is_late = asked.elapsed() >= GRACE;
            if (is_late || !was_relayed) && test_kill_process_group(id) == Err(Errno::PERM) {
                self.signal_through_launcher(if is_late { "KILL" } else { "TERM" }).await;
                was_relayed = true;
            }
            if is_late {
                let _ = kill_process_group(id, Signal::KILL);
                pause = backoff::pause(LOOK_EVERY * 2, GRACE, kills);
                kills = kills.saturating_add(1);
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// Only their own user can signal processes that a launcher such as sudo has left behind.
    async fn signal_through_launcher(&self, signal: &str) {
        let Some((program, words)) = self.launcher.split_first() else { return };
        let mut kill = tokio::process::Command::new(program);
        let script = format!("kill -s {signal} -- -{}", self.id);
        keep_secrets_from(&mut kill).args(words).args(["/bin/sh", "-c", &script]);
        kill.current_dir("/").stdin(Stdio::null()).kill_on_drop(true);
        // If this fails, the group is still there, and the caller tries again.
        let _ = tokio::time::timeout(GRACE, kill.output()).await;
    }

    /// Where nothing reaps orphans, as in many containers, zombies stay in a group for good.
    async fn has_living_member(&self) -> bool {
        living().await.is_none_or(|all| all.iter().any(|process| process.group == self.id))
    }
}

/// Ends what is left of a job, also after a crash. An id alone proves nothing, as ids are reused.
pub async fn end_leftovers(identity: &ProcessIdentity) {
    let marker = format!("{MARKER}={}", identity.marker);
    let own_group = own_group(identity);
    let is_ours = |process: &Process| {
        // Some programs, such as `timeout`, make a group of their own.
        identity.session.is_none_or(|session| session == process.session)
            && (Some(process.group) == own_group || process.has_variable(&marker))
    };
    let groups: BTreeSet<u32> =
        living().await.into_iter().flatten().filter(is_ours).map(|process| process.group).collect();
    let end = |id| Group { id, launcher: identity.launcher.clone() }.end();
    futures_util::future::join_all(groups.into_iter().map(end)).await;
}

/// The id of the job's group, unless there is a sign that it has been given out again. The kernel
/// does not reuse an id while its group has a member, even once the leader has gone.
fn own_group(identity: &ProcessIdentity) -> Option<u32> {
    let id = identity.pid?;
    let birth = identity.birth.as_ref()?;
    let boot = boot_id();
    if let Some(leader) = Process::read(id, &boot) {
        return (leader.birth == *birth).then_some(id);
    }
    let ticks = |birth: &str| birth.strip_prefix(&boot)?.trim().parse::<u64>().ok();
    let born = ticks(birth)?;
    // A container that has restarted gives out the same ids again, within one boot.
    let is_new_container =
        Process::read(1, &boot).is_some_and(|init| ticks(&init.birth) > Some(born));
    (!is_new_container && identity.session.is_some()).then_some(id)
}

async fn living() -> Option<Vec<Process>> {
    tokio::task::spawn_blocking(processes::living).await.ok().flatten()
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use picket_test_servers::sshd::is_running;

    use super::*;

    #[tokio::test]
    async fn leftovers_are_known_by_birth_or_marker_and_never_by_id_alone() {
        let marker = format!("test-{}", std::process::id());
        for (has_pid, has_birth, has_marker) in
            [(true, false, false), (true, true, false), (true, false, true), (false, false, true)]
        {
            let mut sleep = Command::new("sleep");
            let mut child = sleep
                .arg("60")
                .envs(has_marker.then_some((MARKER, &marker)))
                .process_group(0)
                .spawn()
                .unwrap();
            let mut identity =
                ProcessIdentity { marker: marker.clone(), ..ProcessIdentity::default() };
            Group::led_by(child.id(), &mut identity);
            identity.pid.take_if(|_| !has_pid);
            identity.birth.take_if(|_| !has_birth);
            // Its environment shows only once it has begun to run.
            while std::fs::read(format!("/proc/{}/environ", child.id())).unwrap().is_empty() {}
            end_leftovers(&identity).await;
            assert_eq!(child.try_wait().unwrap().is_some(), has_birth || has_marker);
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }

    #[tokio::test]
    async fn a_group_with_no_leader_and_no_marker_is_ended_unless_its_id_may_be_anothers() {
        let mut command = Command::new("sh");
        command.args(["-c", "sleep 60 >/dev/null & echo $!"]).process_group(0);
        let leader = command.stdout(Stdio::piped()).spawn().unwrap();
        let session = Some(own_process::session());
        let mut ours =
            ProcessIdentity { marker: "unset".into(), session, ..ProcessIdentity::default() };
        Group::led_by(leader.id(), &mut ours);
        let printed = String::from_utf8(leader.wait_with_output().unwrap().stdout).unwrap();
        let orphan = printed.trim().parse().unwrap();
        for another in [
            ProcessIdentity { session: session.map(|id| id + 1), ..ours.clone() },
            ProcessIdentity { birth: Some(format!("another-boot {}", u64::MAX)), ..ours.clone() },
        ] {
            end_leftovers(&another).await;
            assert!(is_running(orphan));
        }
        end_leftovers(&ours).await;
        assert!(!is_running(orphan));
    }
}
