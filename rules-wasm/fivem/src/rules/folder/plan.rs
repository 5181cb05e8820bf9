//! Runs the cfg files on paper, to learn which resources start and in what order.

use picket_rule_sdk::{Context, Quote};
use serde::{Deserialize, Serialize};

use super::check::{Check, Progress, STEP};
use super::configs::{self, Command, Reading};
use super::records::{self, Manifest, Resource, Start, is_category, is_shipped};
use super::{changes, discover, problems};

/// Only a chain of dependencies that no server has goes deeper.
const MAX_FRAMES: usize = 400;

#[derive(Serialize, Deserialize)]
enum Frame {
    File { path: String, next: usize },
    Category { name: String, next: usize, quote: Quote },
    Resource { name: String, next: usize },
}

#[derive(Default, Serialize, Deserialize)]
struct Plan {
    frames: Vec<Frame>,
    started: u32,
}

/// The page of a list that was last used, as a step mostly reads one list in order.
#[derive(Default)]
struct Ahead {
    path: String,
    next: usize,
    commands: std::vec::IntoIter<Command>,
}

pub fn step(check: &mut Check, context: &Context) -> Progress {
    let mut plan = check.shelf.noted("plan", "").unwrap_or_else(|| {
        let mut plan = Plan::default();
        plan.run_file(check, &configs::main_file(context));
        plan
    });
    let mut ahead = Ahead::default();
    for _ in 0..2 * STEP {
        match plan.frames.pop() {
            None => return Progress::Done,
            Some(Frame::File { path, next }) => {
                if let Some(command) = ahead.command(check, &path, next) {
                    plan.frames.push(Frame::File { path: path.clone(), next: next + 1 });
                    plan.run(check, command, &path);
                }
            }
            Some(Frame::Category { name, next, quote }) => {
                if let Some(member) = check.shelf.list::<String>("category", &name).get(next) {
                    plan.frames.push(Frame::Category {
                        name,
                        next: next + 1,
                        quote: quote.clone(),
                    });
                    // FXServer leaves a folder with no manifest out of its category.
                    let resource = Resource::find(check.shelf, &member);
                    let is_stray =
                        |found: &Resource| matches!(found.manifest, Manifest::Absent { .. });
                    if let Some(resource) = resource.filter(|found| !is_stray(found)) {
                        plan.start(check, resource, &quote);
                    }
                }
            }
            Some(Frame::Resource { name, next }) => {
                plan.next_dependency(check, name, next);
            }
        }
    }
    check.shelf.note("plan", "", &plan);
    Progress::GoesOn
}

impl Ahead {
    fn command(&mut self, check: &Check, path: &str, index: usize) -> Option<Command> {
        if self.path != path || self.next != index || self.commands.len() == 0 {
            path.clone_into(&mut self.path);
            self.commands =
                configs::commands(check.shelf, path).slice(index..index + 32).into_iter();
        }
        self.next = index + 1;
        self.commands.next()
    }
}

impl Plan {
    fn run(&mut self, check: &mut Check, command: Command, file: &str) {
        let shelf = check.shelf;
        match command {
            Command::Set { name, digest } => changes::note_convar(check, name, digest),
            Command::Exec { written, path, spot } => {
                if !path.is_some_and(|path| self.run_file(check, &path)) {
                    check.found(problems::missing_cfg(&written, spot.quote(file)));
                }
            }
            Command::Start { name, spot } if is_category(&name) => {
                let list = shelf.list::<String>("category", &name);
                let mut members = list.all();
                if members.is_empty() && check.has_all_resources {
                    check.found(problems::empty_category(&name, spot.quote(file)));
                }
                if !members.is_sorted() {
                    members.sort();
                    list.replace(members);
                }
                self.frames.push(Frame::Category { name, next: 0, quote: spot.quote(file) });
            }
            Command::Start { name, spot } => match records::resolve(shelf, &name) {
                Some(resource) => self.start(check, resource, &spot.quote(file)),
                None if is_absent(check, &name) => {
                    check.found(problems::not_found(shelf, &name, spot.quote(file)));
                }
                None => {}
            },
            Command::Stop { name } => {
                let names = if is_category(&name) {
                    shelf.list("category", &name).all()
                } else {
                    vec![name]
                };
                for mut resource in names.iter().filter_map(|name| Resource::find(shelf, name)) {
                    if let Start::At(position) = resource.start {
                        resource.start = Start::Stopped(position);
                        resource.save(shelf);
                    }
                }
            }
        }
    }

    /// False if the file is missing.
    fn run_file(&mut self, check: &mut Check, path: &str) -> bool {
        match check.shelf.noted("cfg", path) {
            Some(Reading::Missing) => return false,
            Some(Reading::Run) => {}
            Some(Reading::Read) if self.frames.len() < MAX_FRAMES => {
                check.shelf.note("cfg", path, &Reading::Run);
                self.frames.push(Frame::File { path: path.to_owned(), next: 0 });
            }
            _ => check.has_order = false,
        }
        true
    }

    /// `quote` is the line that starts it.
    fn start(&mut self, check: &mut Check, mut resource: Resource, quote: &Quote) {
        if !matches!(resource.start, Start::Never | Start::Stopped(_)) {
            return;
        }
        resource.start = Start::Waiting;
        if let Some(problem) = problems::unloadable(&resource, Some(quote)) {
            check.found(problem);
            resource.start = Start::Fails;
        } else if self.frames.len() < MAX_FRAMES {
            let name = resource.name().to_owned();
            self.frames.push(Frame::Resource { name, next: 0 });
        } else {
            check.has_order = false;
        }
        resource.save(check.shelf);
    }

    fn next_dependency(&mut self, check: &mut Check, name: String, next: usize) {
        let shelf = check.shelf;
        let Some(mut resource) = Resource::find(shelf, &name) else { return };
        let declared = resource.declared();
        check.has_order &= declared.is_some();
        let Some(dependency) = declared.and_then(|declared| declared.dependencies.get(next)) else {
            // One that lacks a dependency is still inspected, so that all its faults are told at once.
            resource.start = Start::At(self.started);
            self.started += 1;
            return resource.save(shelf);
        };
        let is_sure = !resource.is_ambiguous && declared.is_some_and(|read| !read.is_computed);
        let quote = resource.quote(&dependency.spot);
        let found = records::resolve(shelf, &dependency.value);
        if found.is_none() && is_sure && is_absent(check, &dependency.value) {
            check.found(problems::missing_dependency(
                shelf,
                &name,
                &dependency.value,
                quote.clone(),
            ));
        }
        self.frames.push(Frame::Resource { name, next: next + 1 });
        if let Some(found) = found {
            self.start(check, found, &quote);
        }
    }
}

/// Whether a name that was not found is surely absent. This also notes that a folder with this
/// resource buried in it has had its finding.
fn is_absent(check: &Check, name: &str) -> bool {
    if let Some(path) = discover::buried(check.shelf, name) {
        check.shelf.note("told", &path, &());
    }
    check.has_all_resources && !is_shipped(name)
}
