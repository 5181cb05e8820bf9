//! Lists a folder level by level, so that a listing which is cut lacks only what lies deepest.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use futures_util::{StreamExt, stream};
use picket_core::probe::Reply;

use super::Refusal;
use super::tree::{Child, Kind, MAX_PATH_BYTES, Tree, is_lost, joined};

const MAX_ENTRIES: usize = 100_000;
/// For all of a listing's paths together.
const MAX_BYTES: usize = 32 << 20;
const MAX_DEPTH: u32 = 64;
/// More links than this on one path are taken for a loop.
const MAX_LINKS: usize = 8;

struct Folder {
    /// As the pack knows it.
    path: String,
    real: String,
    /// The real folders in which links were followed on the way here.
    left: Vec<String>,
}

pub async fn list(
    tree: &Tree,
    path: String,
    depth: u32,
    skip: &[String],
) -> Result<Reply, Refusal> {
    let _alone = tree.listing.lock().await;
    let top = tree.find(&path).await?;
    if top.node.kind != Kind::Folder {
        return Err(top.node.kind.refusal());
    }
    let skip: HashSet<&str> = skip.iter().map(String::as_str).collect();
    let mut reply = Reply::default();
    let mut bytes = 0;
    let mut level = vec![Folder { path, real: top.real, left: Vec::new() }];
    'levels: for reached in 1..=depth.clamp(1, MAX_DEPTH) {
        let folders = stream::iter(std::mem::take(&mut level));
        let mut folders = folders.map(|folder| folder.read(tree)).buffered(tree.overlap());
        while let Some((folder, children)) = folders.next().await {
            let children = match children {
                Ok(children) => children,
                Err(error) if reached == 1 || is_lost(&error) => return Err(error.into()),
                Err(error) => {
                    cut(&mut reply, format!("{} cannot be listed: {error}", folder.path));
                    continue;
                }
            };
            for Child { name, node } in children {
                let path = joined(&folder.path, &name);
                bytes += path.len();
                if reply.entries.len() == MAX_ENTRIES || bytes > MAX_BYTES {
                    cut(&mut reply, "there is too much to list".into());
                    break 'levels;
                }
                let place = tree.settle(joined(&folder.real, &name), node).await?;
                let is_link = node.kind == Kind::Link;
                if place.node.kind == Kind::Folder
                    && reached < depth
                    && !skip.contains(name.as_str())
                    && !(is_link && folder.would_loop(&place.real))
                {
                    if reached == MAX_DEPTH || path.len() > MAX_PATH_BYTES {
                        cut(&mut reply, "its folders are nested too deep".into());
                    } else if !name.contains(char::REPLACEMENT_CHARACTER) {
                        let mut left = folder.left.clone();
                        left.extend(is_link.then(|| folder.real.clone()));
                        level.push(Folder { path: path.clone(), real: place.real, left });
                    }
                }
                reply.entries.push(place.node.entry(path));
            }
        }
    }
    reply.entries.sort_unstable_by(|left, right| left.path.cmp(&right.path));
    Ok(reply)
}

impl Folder {
    async fn read(self, tree: &Tree) -> (Self, io::Result<Vec<Child>>) {
        let mut children = tree.children(&self.real, MAX_ENTRIES).await;
        if let Ok(children) = &mut children {
            children.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        }
        (self, children)
    }

    fn would_loop(&self, target: &str) -> bool {
        let mut passed = self.left.iter().chain([&self.real]);
        self.left.len() == MAX_LINKS || passed.any(|folder| Path::new(folder).starts_with(target))
    }
}

fn cut(reply: &mut Reply, why: String) {
    reply.is_cut = true;
    reply.why = why;
}
