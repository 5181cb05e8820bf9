//! Word from the operating system that a path may have changed.
//!
//! It only makes a look come sooner: every subscriber also looks on a timer.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use picket_platform::open_files;

type Callback = dyn Fn() + Send + Sync;
type Subscribers = HashMap<PathBuf, Vec<Weak<Callback>>>;

/// The calls stop when this is dropped.
pub struct Subscription(#[expect(dead_code, reason = "held to keep it alive")] Arc<Callback>);

pub struct FsWatcher {
    watcher: Option<RecommendedWatcher>,
    subscribers: Arc<Mutex<Subscribers>>,
    /// Each watched folder with its identity, since a watch ends when its folder is replaced.
    watched: HashMap<PathBuf, FolderIdentity>,
}

/// An id alone will not do, since a new folder may be given a deleted one's.
#[derive(Clone, Copy, PartialEq)]
struct FolderIdentity {
    id: u64,
    created: Option<SystemTime>,
}

impl Default for FsWatcher {
    fn default() -> Self {
        Self::new()
    }
}

impl FsWatcher {
    pub fn new() -> Self {
        let subscribers = Arc::<Mutex<Subscribers>>::default();
        let shared = subscribers.clone();
        // The default mask includes opens, and so our own reads.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let watcher =
            RecommendedWatcher::new(move |event| tell(&shared.lock().unwrap(), event), config)
                .inspect_err(|error| {
                    tracing::warn!("changes will be noticed on a timer only: {error}")
                });
        Self { watcher: watcher.ok(), subscribers, watched: HashMap::new() }
    }

    /// Calls back when the file changes, or for a folder, when anything directly in it does.
    pub fn subscribe(
        &mut self,
        path: &Path,
        callback: impl Fn() + Send + Sync + 'static,
    ) -> Subscription {
        let callback: Arc<Callback> = Arc::new(callback);
        self.subscribers
            .lock()
            .unwrap()
            .entry(path.to_owned())
            .or_default()
            .push(Arc::downgrade(&callback));
        Subscription(callback)
    }

    /// Watches the folders that are now wanted. A watch on a file would end when it is replaced.
    pub fn refresh(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        let paths: Vec<PathBuf> = {
            let mut subscribers = self.subscribers.lock().unwrap();
            for callbacks in subscribers.values_mut() {
                callbacks.retain(|callback| callback.strong_count() > 0);
            }
            subscribers.retain(|_, callbacks| !callbacks.is_empty());
            subscribers.keys().cloned().collect()
        };
        let wanted: HashSet<&Path> =
            paths.iter().flat_map(|path| path.ancestors().take(2)).collect();
        let identify = |path: &Path| {
            let folder = path.metadata().ok().filter(|metadata| metadata.is_dir())?;
            let identity =
                FolderIdentity { id: open_files::id(&folder), created: folder.created().ok() };
            Some((path.to_owned(), identity))
        };
        let wanted: HashMap<_, _> = wanted.into_iter().filter_map(identify).collect();
        for (folder, _) in self.watched.extract_if(|folder, id| wanted.get(folder) != Some(id)) {
            // This fails if the folder has gone, and then so has the watch.
            let _ = watcher.unwatch(&folder);
        }
        for (folder, id) in wanted {
            if self.watched.insert(folder.clone(), id).is_none()
                && let Err(error) = watcher.watch(&folder, RecursiveMode::NonRecursive)
            {
                tracing::warn!(
                    "changes in {} will be noticed on a timer only: {error}",
                    folder.display()
                );
            }
        }
    }
}

fn tell(subscribers: &Subscribers, event: notify::Result<Event>) {
    let concerned: Vec<_> = match event {
        Ok(event) if !event.need_rescan() => {
            let paths = event.paths.iter().flat_map(|path| path.ancestors().take(2));
            paths.filter_map(|path| subscribers.get(path)).collect()
        }
        // Events were lost, so anything may have changed.
        _ => subscribers.values().collect(),
    };
    for callback in concerned.into_iter().flatten().filter_map(Weak::upgrade) {
        callback();
    }
}
