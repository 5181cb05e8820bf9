mod commands;
mod files;
mod following;

use std::path::Path;

use picket_test_servers::sshd::{Sshd, is_running};

use super::*;
use crate::Reach;
use crate::ssh::tests::{config, eventually, relayed};

fn both(sshd: &Sshd) -> [Machine; 2] {
    [Machine::Local, Machine::Remote(Ssh::new(config(sshd)))]
}

fn words(argv: &[&str]) -> Vec<String> {
    argv.iter().map(|word| word.to_string()).collect()
}

/// Waits for a command to write a line of process ids to a file, and removes the file.
async fn ids_from(path: &Path) -> Vec<i32> {
    let read = || std::fs::read_to_string(path).unwrap_or_default();
    eventually("the command has started", async || read().ends_with('\n')).await;
    let ids = read().split_whitespace().map(|id| id.parse().unwrap()).collect();
    std::fs::remove_file(path).unwrap();
    ids
}

async fn all_end(ids: &[i32]) {
    eventually("its processes have ended", async || !ids.iter().any(|&id| is_running(id))).await;
}

#[tokio::test]
async fn a_linux_machine_gives_every_metric() {
    let sshd = Sshd::start();
    for machine in both(&sshd) {
        let mut sampler = Sampler::new(machine);
        let metrics = sampler.sample(sshd.home().to_str()).await.unwrap();
        let names =
            ["disk_free_mib", "disk_percent", "load", "memory_available_mib", "memory_percent"];
        assert!(metrics.keys().eq(&names), "{metrics:?}");
        let metrics = sampler.sample(Some("/no/such/folder")).await.unwrap();
        assert!(metrics.contains_key("load") && !metrics.contains_key("disk_percent"));
    }
}

#[tokio::test]
async fn a_sample_fails_only_when_the_host_is_out_of_reach() {
    let sshd = Sshd::start_with("");
    let (relay, config) = relayed(&sshd);
    let mut sampler = Sampler::new(Machine::Remote(Ssh::new(config)));
    assert!(sampler.sample(None).await.unwrap().is_empty());
    relay.cut();
    assert!(sampler.sample(None).await.is_err());
}
