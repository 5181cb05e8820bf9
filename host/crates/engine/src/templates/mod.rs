//! Groups lines by their template, in bounded memory.
//!
//! A line's cluster is final, so what varies is told from the first line alone: by its form
//! (`tokens`), or by the word and its place (`words`). `merge` says whether a line fits a template.
//! `keys` turns a line's cluster into the key of its incident.

mod keys;
mod lists;
mod merge;
mod names;
mod template;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use self::keys::{FallbackKeys, MAX_TEMPLATES, UsedTemplates};
pub use self::template::{Template, Token, Value};
pub use self::words::WordClass;

/// A line is compared with no more clusters than this, however many there are.
const MAX_CANDIDATES: usize = 48;

pub struct Miner {
    limit: usize,
    clusters: HashMap<u64, Cluster>,
    /// The clusters that have each of `Template::keys`.
    index: HashMap<u64, BTreeSet<u64>>,
    /// Ids, by the turn at which they were last seen.
    recency: BTreeMap<u64, u64>,
    turn: u64,
}

struct Cluster {
    template: Template,
    last_seen: u64,
}

pub struct Placed {
    pub id: u64,
    /// The cluster that was forgotten to make room.
    pub evicted: Option<u64>,
}

impl Miner {
    /// It keeps at most `limit` clusters.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            clusters: HashMap::new(),
            index: HashMap::new(),
            recency: BTreeMap::new(),
            turn: 0,
        }
    }

    /// Give them in the order in which they were last seen, oldest first.
    pub fn restore(&mut self, id: u64, template: Template) {
        self.keep(id, template);
        self.evict();
    }

    /// A line that fits no cluster starts one, with `new_id`.
    pub fn add(&mut self, line: &str, new_id: u64) -> Placed {
        self.place(Template::of(line), new_id)
    }

    fn place(&mut self, line: Template, new_id: u64) -> Placed {
        let (id, template) = match self.closest(&line) {
            Some((id, fit)) => (id, fit.merged()),
            None => (new_id, line),
        };
        self.keep(id, template);
        Placed { id, evicted: self.evict() }
    }

    pub fn template(&self, id: u64) -> Option<&Template> {
        self.clusters.get(&id).map(|cluster| &cluster.template)
    }

    /// Notes that the cluster has been seen again. None if it has been forgotten.
    fn touch(&mut self, id: u64) -> Option<&Template> {
        let cluster = self.clusters.get_mut(&id)?;
        self.turn += 1;
        self.recency.remove(&cluster.last_seen);
        self.recency.insert(self.turn, id);
        cluster.last_seen = self.turn;
        Some(&cluster.template)
    }

    fn closest<'a>(&'a self, line: &'a Template) -> Option<(u64, merge::Fit<'a>)> {
        // The rarest keys say most about where it belongs.
        let mut lists: Vec<_> = line.keys().iter().filter_map(|key| self.index.get(key)).collect();
        lists.sort_by_key(|ids| ids.len());
        let candidates = lists.iter().flat_map(|ids| ids.iter().rev()).take(MAX_CANDIDATES);
        let mut tried = BTreeSet::new();
        let mut fits = Vec::new();
        for &id in candidates.filter(|id| tried.insert(**id)) {
            match merge::fit(&self.clusters[&id].template, line) {
                Some(fit) if fit.is_exact() => return Some((id, fit)),
                Some(fit) => fits.push((id, fit)),
                None => {}
            }
        }
        fits.into_iter().min_by_key(|(id, fit)| (fit.distance(), *id))
    }

    fn keep(&mut self, id: u64, template: Template) {
        if self.touch(id) == Some(&template) {
            return;
        }
        self.forget(id);
        for key in template.keys() {
            self.index.entry(key).or_default().insert(id);
        }
        self.turn += 1;
        self.clusters.insert(id, Cluster { template, last_seen: self.turn });
        self.recency.insert(self.turn, id);
    }

    fn evict(&mut self) -> Option<u64> {
        let oldest = *self.recency.values().next().filter(|_| self.clusters.len() > self.limit)?;
        self.forget(oldest);
        Some(oldest)
    }

    fn forget(&mut self, id: u64) {
        let Some(cluster) = self.clusters.remove(&id) else { return };
        self.recency.remove(&cluster.last_seen);
        for key in cluster.template.keys() {
            let ids = self.index.entry(key).or_default();
            ids.remove(&id);
            if ids.is_empty() {
                self.index.remove(&key);
            }
        }
    }
}
