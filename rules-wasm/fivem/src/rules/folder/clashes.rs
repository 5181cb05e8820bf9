//! Finds one stream name with different content in two resources.
//!
//! There can be too many files for one call, so their names are first dealt into shards.

use picket_rule_sdk::probe::{Answer, Outcome};
use serde::{Deserialize, Serialize};

use super::check::{Check, Progress, STEP};
use super::job::{Job, Task};
use super::listing::extension;
use super::records::{self, Contents, Resource, Streamed, file_name};
use super::shelf::{self, List};
use crate::digest::digest;
use crate::formats;

const FILES_IN_STEP: usize = 4096;
const MAX_PAIRS: usize = 20_000;
const MAX_EXAMPLES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Card {
    name: u64,
    /// Positions in the list of inspected resources, and in that resource's streamed files.
    resource: usize,
    file: usize,
}

#[derive(Serialize, Deserialize)]
struct Pair {
    first: Card,
    second: Card,
}

/// The names that two resources both stream.
#[derive(Serialize, Deserialize)]
pub struct Clash {
    pub other: String,
    pub count: usize,
    pub examples: Vec<String>,
    /// Of the first example, from the root.
    pub paths: [String; 2],
}

struct Located {
    resource: String,
    /// From the root.
    path: String,
    file: Streamed,
}

fn shard_count(check: &Check) -> usize {
    check.stream_files / FILES_IN_STEP + 1
}

fn shard(check: &Check, index: usize) -> List<Card> {
    check.shelf.list("shard", &index.to_string())
}

fn pairs(check: &Check) -> List<Pair> {
    check.shelf.list("pairs", "")
}

pub fn of(check: &Check, resource: &str) -> Vec<Clash> {
    check.shelf.noted("clashes", resource).unwrap_or_default()
}

/// Every map has a `_manifest.ymf`, and the game keeps those apart.
fn can_clash(path: &str) -> bool {
    let extension = extension(path);
    (extension.starts_with('y')
        && extension.len() <= 4
        && !["ymf", "yml", "yaml"].contains(&&*extension))
        || extension == "gfx"
}

pub fn scatter(check: &mut Check) -> Progress {
    let mut shards = vec![Vec::new(); shard_count(check)];
    let mut first_file: usize = check.shelf.noted("scattered", "").unwrap_or(0);
    let mut room = FILES_IN_STEP;
    let names = check.inspected().slice(check.cursor..check.cursor + STEP);
    for name in &names {
        let is_open = |contents: Contents| contents.streams > 0 && !contents.is_escrowed;
        if Contents::of(name).is_some_and(is_open) {
            let files = records::streamed(check.shelf, name).slice(first_file..first_file + room);
            for (file, streamed) in (first_file..).zip(&files) {
                if can_clash(&streamed.path) {
                    let name = digest(file_name(&streamed.path).to_ascii_lowercase());
                    let index = (name % shards.len() as u64) as usize;
                    shards[index].push(Card { name, resource: check.cursor, file });
                }
            }
            room -= files.len();
            if room == 0 {
                first_file += files.len();
                break;
            }
        }
        first_file = 0;
        check.cursor += 1;
    }
    check.shelf.note("scattered", "", &first_file);
    for (index, cards) in shards.into_iter().enumerate() {
        shard(check, index).extend(cards);
    }
    if names.is_empty() { Progress::Done } else { Progress::GoesOn }
}

pub fn gather(check: &mut Check) -> Progress {
    let shard = shard(check, check.cursor);
    let mut cards = shard.all();
    shard.clear();
    cards.sort_unstable();
    cards.dedup_by_key(|card| (card.name, card.resource));
    let found = cards.chunk_by(|left, right| left.name == right.name).flat_map(|alike| {
        alike[1..].iter().map(|second| Pair { first: alike[0], second: *second })
    });
    let pairs = pairs(check);
    pairs.extend(found.take(MAX_PAIRS.saturating_sub(pairs.count())));
    check.cursor += 1;
    if check.cursor < shard_count(check) { Progress::GoesOn } else { Progress::Done }
}

fn locate(check: &Check, pair: &Pair) -> Option<[Located; 2]> {
    let locate = |card: Card| {
        let resource = check.inspected().get(card.resource)?;
        let file = records::streamed(check.shelf, &resource).get(card.file)?;
        let path = format!("{}/{}", Resource::find(check.shelf, &resource)?.path, file.path);
        Some(Located { resource, path, file })
    };
    Some([locate(pair.first)?, locate(pair.second)?])
}

#[derive(Serialize, Deserialize)]
struct Sample {
    stamp: u32,
    /// None if the content is hidden.
    digest: Option<u64>,
}

fn sample_of(located: &Located) -> Option<Sample> {
    shelf::get("sample", &located.path).filter(|sample: &Sample| sample.stamp == located.file.stamp)
}

/// Asks for the start of files that have both the same name and the same size.
pub fn sample(check: &mut Check) -> Progress {
    check.step_through(&pairs(check), |check, pair| {
        let Some(both) = locate(check, &pair) else { return };
        if both[0].file.size != both[1].file.size {
            return;
        }
        for located in both.iter().filter(|located| sample_of(located).is_none()) {
            check.ask(Job::new(Task::Sample, &located.path).of("", located.file.stamp));
        }
    })
}

pub fn sampled(check: &Check, job: &Job, answer: &Answer) {
    if answer.outcome == Outcome::Answered {
        let digest = (!formats::is_sealed(&answer.data)).then(|| digest(&answer.data));
        check.shelf.set("sample", &job.path, &Sample { stamp: job.number, digest });
    }
}

pub fn compare(check: &mut Check) -> Progress {
    let pairs = pairs(check);
    let progress = check.step_through(&pairs, |check, pair| {
        let Some([first, second]) = locate(check, &pair) else { return };
        let digests = || sample_of(&first)?.digest.zip(sample_of(&second)?.digest);
        if first.file.size != second.file.size
            || digests().is_some_and(|(left, right)| left != right)
        {
            add(check, first, second);
        }
    });
    if progress == Progress::Done {
        pairs.clear();
    }
    progress
}

fn add(check: &Check, first: Located, second: Located) {
    const MAX_OTHERS: usize = 20;
    let mut clashes = of(check, &second.resource);
    let name = file_name(&second.path).to_owned();
    if let Some(clash) = clashes.iter_mut().find(|clash| clash.other == first.resource) {
        clash.count += 1;
        clash.examples.push(name);
        clash.examples.truncate(MAX_EXAMPLES);
    } else if clashes.len() < MAX_OTHERS {
        let paths = [first.path, second.path];
        clashes.push(Clash { other: first.resource, count: 1, examples: vec![name], paths });
    }
    check.shelf.note("clashes", &second.resource, &clashes);
}
