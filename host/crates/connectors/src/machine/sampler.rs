//! Processor, memory and disk use. Over SSH it all comes by SFTP, so no process is started.

use std::sync::Arc;

use picket_sources::blocking;

use super::Machine;
use crate::ssh::{Sftp, SftpError, explained};
use crate::{Failure, Metrics};

/// What is wanted comes first in each file.
const PROC_BYTES: usize = 512;
const MIB: f64 = 1024.0 * 1024.0;

/// `cpu_percent` is the average since the sample before, so the first sample lacks it.
pub struct Sampler {
    machine: Machine,
    previous: Option<Ticks>,
}

#[derive(Clone, Copy)]
struct Ticks {
    busy: f64,
    total: f64,
}

/// What the machine said. Whatever it lacks is empty.
#[derive(Default)]
struct Readings {
    stat: String,
    meminfo: String,
    loadavg: String,
    disk: Option<Disk>,
}

struct Disk {
    block_bytes: u64,
    blocks: u64,
    free: u64,
    /// Free to users other than root.
    available: u64,
}

impl Sampler {
    pub fn new(machine: Machine) -> Self {
        Self { machine, previous: None }
    }

    /// Measures the disk that holds `disk_of`, or else `/`. It fails only if the machine cannot
    /// be reached.
    pub async fn sample(&mut self, disk_of: Option<&str>) -> Result<Metrics, Failure> {
        let disk_of = disk_of.unwrap_or("/").to_owned();
        let readings = match &self.machine {
            Machine::Local => blocking(move || Ok(local(&disk_of))).await.unwrap_or_default(),
            Machine::Remote(ssh) => match ssh.sftp().await {
                Ok(sftp) => remote(&sftp, &disk_of).await.map_err(|error| {
                    Failure::not_sent(format!("cannot sample the machine: {}", explained(error)))
                })?,
                // A host without SFTP is still up.
                Err(_) => ssh.ping().await.map(|()| Readings::default())?,
            },
        };
        Ok(self.metrics(&readings))
    }

    fn metrics(&mut self, readings: &Readings) -> Metrics {
        let ticks = ticks(&readings.stat);
        // After a reboot the counters start again.
        let cpu = std::mem::replace(&mut self.previous, ticks)
            .zip(ticks)
            .and_then(|(old, new)| percent(new.busy - old.busy, new.total - old.total));
        let memory = |name| Some(numbers_after(&readings.meminfo, name).first()? * 1024.0);
        let (total, available) = (memory("MemTotal:"), memory("MemAvailable:"));
        let disk = readings.disk.as_ref();
        // As `df` has it: full when ordinary users can write no more.
        let disk_percent = disk.and_then(|disk| {
            let used = disk.blocks.saturating_sub(disk.free) as f64;
            percent(used, used + disk.available as f64)
        });
        let metrics = [
            ("cpu_percent", cpu),
            (
                "memory_percent",
                total.zip(available).and_then(|(all, free)| percent(all - free, all)),
            ),
            ("memory_available_mib", available.map(|bytes| (bytes / MIB).floor())),
            ("disk_percent", disk_percent),
            (
                "disk_free_mib",
                disk.map(|it| (it.available as f64 * it.block_bytes as f64 / MIB).floor()),
            ),
            ("load", numbers_after(&readings.loadavg, "").first().copied()),
        ];
        metrics.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

fn local(disk_of: &str) -> Readings {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let disk = rustix::fs::statvfs(disk_of).ok().map(|it| Disk {
        block_bytes: it.f_frsize,
        blocks: it.f_blocks,
        free: it.f_bfree,
        available: it.f_bavail,
    });
    let [stat, meminfo, loadavg] = ["/proc/stat", "/proc/meminfo", "/proc/loadavg"].map(read);
    Readings { stat, meminfo, loadavg, disk }
}

async fn remote(sftp: &Arc<Sftp>, disk_of: &str) -> Result<Readings, SftpError> {
    let (stat, meminfo, loadavg, disk) = tokio::join!(
        proc_file(sftp, "/proc/stat"),
        proc_file(sftp, "/proc/meminfo"),
        proc_file(sftp, "/proc/loadavg"),
        sftp.disk(disk_of),
    );
    let disk = if_offered(disk)?.map(|it| Disk {
        block_bytes: it.fragment_size,
        blocks: it.blocks,
        free: it.blocks_free,
        available: it.blocks_avail,
    });
    Ok(Readings { stat: stat?, meminfo: meminfo?, loadavg: loadavg?, disk })
}

async fn proc_file(sftp: &Arc<Sftp>, path: &str) -> Result<String, SftpError> {
    let read = async { sftp.open(path).await?.read_at(0, PROC_BYTES).await }.await;
    Ok(String::from_utf8_lossy(&if_offered(read)?.unwrap_or_default()).into_owned())
}

fn if_offered<T>(result: Result<T, SftpError>) -> Result<Option<T>, SftpError> {
    match result {
        Err(SftpError::Status(_)) => Ok(None),
        result => result.map(Some),
    }
}

fn ticks(stat: &str) -> Option<Ticks> {
    let numbers = numbers_after(stat, "cpu ");
    // The columns after the eighth count guest time again.
    let total: f64 = numbers.iter().take(8).sum();
    let (idle, waiting_for_disk) = (numbers.get(3)?, numbers.get(4)?);
    Some(Ticks { busy: total - idle - waiting_for_disk, total })
}

fn numbers_after(text: &str, start: &str) -> Vec<f64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(start)).unwrap_or_default();
    let number = |word: &str| word.parse().ok().filter(|it: &f64| it.is_finite());
    rest.split_whitespace().map_while(number).collect()
}

fn percent(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (1000.0 * part / whole).round().clamp(0.0, 1000.0) / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_become_metrics() {
        let mut sampler = Sampler::new(Machine::Local);
        let mut cpu = |stat: &str| {
            let readings = Readings { stat: stat.into(), ..Readings::default() };
            sampler.metrics(&readings).get("cpu_percent").copied()
        };
        assert_eq!(cpu("cpu  100 0 100 700 100 0 0 0 50 0\ncpu0 1 1 1 1 1\n"), None);
        assert_eq!(cpu("cpu  120 0 105 765 110 0 0 0 70 0\n"), Some(25.0));
        assert_eq!(cpu("cpu  1 0 1 7 1 0 0 0 0 0\n"), None, "it has rebooted");

        let metrics = sampler.metrics(&Readings {
            stat: String::new(),
            meminfo: "MemTotal:  4096000 kB\nMemFree: 1 kB\nMemAvailable:  1024000 kB\n".into(),
            loadavg: "1.50 0.20 0.10 1/200 300\n".into(),
            disk: Some(Disk { block_bytes: 1 << 20, blocks: 105, free: 15, available: 10 }),
        });
        let expected = [
            ("disk_free_mib", 10.0),
            ("disk_percent", 90.0),
            ("load", 1.5),
            ("memory_available_mib", 1000.0),
            ("memory_percent", 75.0),
        ];
        assert_eq!(metrics, expected.into());
        assert_eq!(sampler.metrics(&Readings::default()), Metrics::new());
    }
}
