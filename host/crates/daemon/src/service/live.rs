//! Each target's latest lines and matches, for viewers.
//!
//! Viewers come and read, and nothing is kept for any one of them. So a slow one cannot hold up
//! the daemon: it misses lines, and is told how many.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use picket_core::incident::Match;
use picket_core::lines;
use picket_core::lines::StreamName;
use picket_core::rights::Targets;
use picket_core::time::Millis;

pub(super) const TARGET_BYTES: usize = 256 << 10;
/// Each task is a target too. The one that has been quiet for longest makes room.
const MAX_TARGETS: usize = 512;
/// What a viewer is given at one look, over all targets.
const LOOK_BYTES: usize = 1 << 20;
/// Charged for each item, so that lines which come one by one count for what they take.
const OVERHEAD: usize = 200;

pub enum News {
    Lines { target: String, name: StreamName, time: Millis, first: u64, text: String },
    Match(Match),
    Skipped { target: String, lines: u64 },
}

#[derive(Default)]
pub struct Live(Mutex<Recent>);

#[derive(Default)]
struct Recent {
    targets: HashMap<String, Ring>,
    /// Items are numbered from 1, over all targets.
    latest: u64,
}

#[derive(Default)]
struct Ring {
    items: VecDeque<Item>,
    bytes: usize,
    /// All that have come, kept or not.
    lines: u64,
}

struct Item {
    number: u64,
    bytes: usize,
    lines: u64,
    news: Arc<News>,
}

pub struct Viewer {
    live: Arc<Live>,
    targets: Targets,
    /// The latest item at its last look, and how many lines each target had had by then.
    seen: Option<(u64, HashMap<String, u64>)>,
}

impl Live {
    /// `before` is how many lines the stream has had already.
    pub fn add_lines(
        &self,
        target: &str,
        name: &StreamName,
        before: u64,
        text: &str,
        time: Millis,
    ) {
        let cut = text.len().saturating_sub(TARGET_BYTES);
        let line_end = memchr::memrchr(b'\n', &text.as_bytes()[..cut]);
        let (dropped, text) = text.split_at(line_end.map_or(0, |end| end + 1));
        let dropped = lines::count(dropped);
        let kept = lines::count(text);
        if kept > 0 {
            let name = name.clone();
            let first = before + dropped + 1;
            let news = News::Lines { target: target.into(), name, time, first, text: text.into() };
            self.0.lock().unwrap().add(target, news, text.len(), dropped, kept);
        }
    }

    pub fn has_lines_of(&self, target: &str) -> bool {
        self.0.lock().unwrap().targets.contains_key(target)
    }

    pub fn add_matches(&self, matches: Vec<Match>) {
        let mut recent = self.0.lock().unwrap();
        for matched in matches {
            let bytes =
                matched.summary.len() + matched.fields.values().map(String::len).sum::<usize>();
            recent.add(&matched.target.clone(), News::Match(matched), bytes, 0, 0);
        }
    }
}

impl Recent {
    fn add(&mut self, target: &str, news: News, bytes: usize, dropped: u64, lines: u64) {
        if self.targets.len() == MAX_TARGETS && !self.targets.contains_key(target) {
            let newest = |ring: &Ring| ring.items.back().map(|item| item.number);
            let quietest = self.targets.values().map(newest).min();
            self.targets.retain(|_, ring| Some(newest(ring)) != quietest);
        }
        self.latest += 1;
        let ring = self.targets.entry(target.to_owned()).or_default();
        let bytes = bytes + OVERHEAD;
        ring.items.push_back(Item { number: self.latest, bytes, lines, news: Arc::new(news) });
        ring.bytes += bytes;
        ring.lines += dropped + lines;
        while let Some(old) =
            ring.items.pop_front_if(|item| ring.bytes - item.bytes >= TARGET_BYTES)
        {
            ring.bytes -= old.bytes;
        }
    }
}

impl Viewer {
    pub fn new(live: Arc<Live>, targets: Targets) -> Self {
        Self { live, targets, seen: None }
    }

    /// What has come since the last look, oldest first. The first look gives what is still kept.
    pub fn news(&mut self) -> Vec<Arc<News>> {
        let recent = self.live.0.lock().unwrap();
        let since = self.seen.as_ref().map_or(0, |(number, _)| *number);
        if self.seen.is_some() && since == recent.latest {
            return Vec::new();
        }
        let rings: Vec<_> =
            recent.targets.iter().filter(|(name, _)| self.targets.include(name)).collect();
        let is_new = |item: &&Item| item.number > since;
        let busy = rings.iter().filter(|(_, ring)| ring.items.back().filter(is_new).is_some());
        let share = LOOK_BYTES / busy.count().max(1);

        let mut news = Vec::new();
        let mut totals = HashMap::new();
        for (target, ring) in rings {
            let mut bytes = 0;
            let mut given = 0;
            for item in ring.items.iter().rev().take_while(is_new) {
                if bytes > share {
                    break;
                }
                bytes += item.bytes;
                given += item.lines;
                news.push((item.number, item.news.clone()));
            }
            let known = self.seen.as_ref().map(|(_, all)| all.get(target).copied().unwrap_or(0));
            let lines = known.map_or(0, |known| ring.lines.saturating_sub(known + given));
            if lines > 0 {
                news.push((0, Arc::new(News::Skipped { target: target.clone(), lines })));
            }
            totals.insert(target.clone(), ring.lines);
        }
        self.seen = Some((recent.latest, totals));
        drop(recent);
        news.sort_by_key(|(number, _)| *number);
        news.into_iter().map(|(_, news)| news).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(picket_test_kit::seeded(40))]

        #[test]
        fn each_line_is_shown_under_its_number_or_counted_as_skipped(
            steps in prop::collection::vec((0..3usize, prop_oneof![1..9u64, 1..9000u64], any::<bool>()), 1..20),
        ) {
            let live = Arc::new(Live::default());
            let name = StreamName::file("log");
            let mut viewer = Viewer::new(live.clone(), Targets::All);
            viewer.news();
            let mut written = [0; 3];
            let mut accounted = [0; 3];
            let last = steps.len() - 1;
            for (step, (target, count, looks)) in steps.into_iter().enumerate() {
                let text: String = (1..=count).map(|n| format!("{:99}\n", written[target] + n)).collect();
                live.add_lines(&target.to_string(), &name, written[target], &text, 0);
                written[target] += count;
                for news in if looks || step == last { viewer.news() } else { Vec::new() } {
                    let (target, lines) = match &*news {
                        News::Lines { target, first, text, .. } => {
                            prop_assert_eq!(text[..99].trim(), first.to_string());
                            (target, lines::count(text))
                        }
                        News::Skipped { target, lines } => (target, *lines),
                        News::Match(_) => unreachable!(),
                    };
                    accounted[target.parse::<usize>().unwrap()] += lines;
                }
            }
            prop_assert_eq!(accounted, written);
            let rings = &live.0.lock().unwrap().targets;
            prop_assert!(rings.values().all(|ring| ring.bytes < 3 * TARGET_BYTES));
        }
    }
}
