//! Processor, memory and disk use. Over SSH it all comes by SFTP, so no process is started.

use std::sync::{Arc, Mutex, PoisonError};

use picket_platform::disk::Disk;
use picket_sources::blocking;
use sysinfo::{MemoryRefreshKind, System};

use super::Machine;
use crate::ssh::{Sftp, SftpError, explained};
use crate::{Failure, Metrics};

/// What is wanted comes first in each file.
const PROC_BYTES: usize = 512;
const MIB: f64 = 1024.0 * 1024.0;

/// `cpu_percent` is the average since the sample before, so the first sample lacks it.
pub struct Sampler {
    machine: Machine,
    /// For this machine.
    system: Arc<Mutex<Option<System>>>,
    /// For one behind SSH.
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
    /// This machine gives the percentage, and one behind SSH the text of its `/proc/stat`.
    cpu_percent: Option<f64>,
    stat: String,
    memory: Option<Memory>,
    load: Option<f64>,
    disk: Option<Disk>,
}

#[derive(Clone, Copy)]
struct Memory {
    total_bytes: f64,
    available_bytes: f64,
}

impl Sampler {
    pub fn new(machine: Machine) -> Self {
        Self { machine, system: Arc::new(Mutex::new(System::new().ok())), previous: None }
    }

    /// Measures the disk that holds `disk_of`, or else `/`. It fails only if the machine cannot
    /// be reached.
    pub async fn sample(&mut self, disk_of: Option<&str>) -> Result<Metrics, Failure> {
        let disk_of = disk_of.unwrap_or("/").to_owned();
        let readings = match &self.machine {
            Machine::Local => {
                let system = self.system.clone();
                blocking(move || Ok(local(&system, &disk_of))).await.unwrap_or_default()
            }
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
        let memory = readings.memory;
        let disk = readings.disk.as_ref();
        // As `df` has it: full when ordinary users can write no more.
        let disk_percent = disk.and_then(|disk| {
            let used = disk.blocks.saturating_sub(disk.free) as f64;
            percent(used, used + disk.available as f64)
        });
        let metrics = [
            ("cpu_percent", readings.cpu_percent.or(cpu)),
            (
                "memory_percent",
                memory.and_then(|memory| {
                    percent(memory.total_bytes - memory.available_bytes, memory.total_bytes)
                }),
            ),
            ("memory_available_mib", memory.map(|memory| (memory.available_bytes / MIB).floor())),
            ("disk_percent", disk_percent),
            (
                "disk_free_mib",
                disk.map(|disk| (disk.available as f64 * disk.block_bytes as f64 / MIB).floor()),
            ),
            ("load", readings.load),
        ];
        metrics.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

/// `system` remembers the processor's counters from one sample to the next.
fn local(system: &Mutex<Option<System>>, disk_of: &str) -> Readings {
    let mut system = system.lock().unwrap_or_else(PoisonError::into_inner);
    let disk = Disk::holding(disk_of);
    let Some(system) = system.as_mut() else { return Readings { disk, ..Readings::default() } };
    let is_first = system.cpus().is_empty();
    system.refresh_cpu_usage();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let memory = Memory {
        total_bytes: system.total_memory() as f64,
        available_bytes: system.available_memory() as f64,
    };
    Readings {
        cpu_percent: percent(system.global_cpu_usage().into(), 100.0).filter(|_| !is_first),
        memory: (memory.total_bytes > 0.0).then_some(memory),
        load: System::load_average().ok().map(|load| load.one),
        disk,
        ..Readings::default()
    }
}

async fn remote(sftp: &Arc<Sftp>, disk_of: &str) -> Result<Readings, SftpError> {
    let (stat, meminfo, loadavg, disk) = tokio::join!(
        proc_file(sftp, "/proc/stat"),
        proc_file(sftp, "/proc/meminfo"),
        proc_file(sftp, "/proc/loadavg"),
        sftp.disk(disk_of),
    );
    let disk = if_offered(disk)?.map(|disk| Disk {
        block_bytes: disk.fragment_size,
        blocks: disk.blocks,
        free: disk.blocks_free,
        available: disk.blocks_avail,
    });
    Ok(Readings {
        cpu_percent: None,
        stat: stat?,
        memory: memory(&meminfo?),
        load: load(&loadavg?),
        disk,
    })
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

fn memory(meminfo: &str) -> Option<Memory> {
    let bytes = |name| Some(numbers_after(meminfo, name).first()? * 1024.0);
    Some(Memory { total_bytes: bytes("MemTotal:")?, available_bytes: bytes("MemAvailable:")? })
}

fn load(loadavg: &str) -> Option<f64> {
    numbers_after(loadavg, "").first().copied()
}

fn ticks(stat: &str) -> Option<Ticks> {
    let numbers = numbers_after(stat, "cpu ");
    // The columns after the eighth count guest time again.
    let total: f64 = numbers.iter().take(8).sum();
    let idle = numbers.get(3)?;
    let waiting_for_disk = numbers.get(4)?;
    Some(Ticks { busy: total - idle - waiting_for_disk, total })
}

fn numbers_after(text: &str, start: &str) -> Vec<f64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(start)).unwrap_or_default();
    let number = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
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
            cpu_percent: None,
            stat: String::new(),
            memory: memory("MemTotal:  4096000 kB\nMemFree: 1 kB\nMemAvailable:  1024000 kB\n"),
            load: load("1.50 0.20 0.10 1/200 300\n"),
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
