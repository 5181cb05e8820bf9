//! What happened, from the writers, the servers and the daemon, and whether they agree.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::logs::BLOCK;
use super::operator::{Notebook, name_of};
use super::rig::Rig;
use super::subject::Usage;

/// Idle connections to MariaDB and the webhook come and go.
const SPARE_DESCRIPTORS: u64 = 4;
/// SQLite's caches fill as the database grows, and the allocator keeps some of what is freed.
const SPARE_MEMORY_KIB: u64 = 16 << 10;
const OBJECTIONS_SHOWN: usize = 20;

type Counts = BTreeMap<String, u64>;

#[derive(Clone)]
pub struct Evidence {
    written: Vec<String>,
    retained: Vec<String>,
    /// How often the daemon said that lines may have been lost.
    gaps: u64,
    /// Findings, by rule and key.
    due: Counts,
    counted: Counts,
    notebook: Notebook,
    received: Vec<String>,
    /// The audit's entries as name and event, oldest first.
    audit: Vec<(String, String)>,
    before: Usage,
    after: Usage,
}

impl Evidence {
    /// The writers must have stopped.
    pub fn gather(rig: &Rig, before: Usage, mut after: Usage) -> Self {
        for log in &rig.logs {
            log.write("");
        }
        rig.await_lines();
        // Memory was read before the final listings swelled it. Descriptors come and go until now.
        after.descriptors = rig.subject.least_usage().descriptors;
        let mut written = Vec::new();
        let mut retained = Vec::new();
        let mut due = Counts::new();
        for log in &rig.logs {
            written.extend((0..log.begun()).map(|number| log.line(number)));
            for block in 0..log.begun().div_ceil(BLOCK) {
                let prefix = log.prefix(block);
                due.insert(format!("line {prefix}"), BLOCK.min(log.begun() - block * BLOCK));
                let route = format!("lines?target=rp&contains={prefix}&limit=5000");
                let found = rig.subject.until("lines", || rig.subject.get(&route));
                let lines = found["lines"].as_array().unwrap().iter();
                retained.extend(lines.map(|line| line["text"].as_str().unwrap().to_owned()));
            }
        }
        due.insert("tenth ".into(), written.len() as u64 / 10);

        // A line's finding waits a moment for a trace. Any that are still missing then are lost.
        let mut looks = 0..100;
        let counted = rig.subject.until("the last findings", || {
            Some(findings(rig)).filter(|counted| *counted == due || looks.next().is_none())
        });
        let audit = rig.subject.all("audit", "entries").into_iter();
        let audit =
            audit.filter_map(|entry| Some((name_of(&entry)?, entry["event"].as_str()?.to_owned())));
        let status = rig.subject.until("the status", || rig.subject.get("status"));
        let sources = status["sources"].as_array().unwrap().iter();
        Self {
            gaps: sources.map(|source| source["gaps"].as_u64().unwrap()).sum(),
            written,
            retained,
            due,
            counted,
            notebook: rig.notebook.lock().unwrap().clone(),
            received: rig.received(),
            audit: audit.collect(),
            before,
            after,
        }
    }

    pub fn objections(&self) -> Vec<String> {
        let all = [self.of_lines(), self.of_actions(), self.of_usage()];
        all.into_iter().flat_map(|some| some.into_iter().take(OBJECTIONS_SHOWN)).collect()
    }

    fn of_lines(&self) -> Vec<String> {
        let mut objections = Vec::new();
        let retained = count(&self.retained);
        for line in &self.written {
            match retained.get(line) {
                None => objections.push(format!("lost: {line}")),
                Some(1) => {}
                Some(_) => objections.push(format!("read twice: {line}")),
            }
        }
        if self.gaps > 0 {
            objections
                .push(format!("gaps: {} were told of, though every line could be read", self.gaps));
        }
        for (what, due) in &self.due {
            let counted = self.counted.get(what).unwrap_or(&0);
            if counted != due {
                objections.push(format!("miscounted: {what} has {counted} findings, not {due}"));
            }
        }
        objections
    }

    fn of_actions(&self) -> Vec<String> {
        let mut objections = Vec::new();
        let received = count(&self.received);
        let audit: BTreeSet<_> =
            self.audit.iter().map(|(name, event)| (&name[..], &event[..])).collect();
        let last_events: BTreeMap<_, _> =
            self.audit.iter().map(|(name, event)| (name, event)).collect();
        for (name, &times) in &received {
            let has_outcome = last_events.get(name).is_some_and(|last| {
                ["done", "verified", "unverified", "unknown"].contains(&last.as_str())
            });
            let faults = [
                (times > 1, "ran twice"),
                (!self.notebook.allowed.contains(name), "ran unapproved"),
                (!audit.contains(&(name, "intent")), "ran with no intent in the audit"),
                (!has_outcome, "ran, and the audit does not end by saying that it may have"),
            ];
            let found = faults.into_iter().filter(|(is_so, _)| *is_so);
            objections.extend(found.map(|(_, fault)| format!("{fault}: {name}")));
        }
        for (name, event) in &self.notebook.acknowledged {
            if !audit.contains(&(name, event)) {
                objections.push(format!("acknowledged, but not in the audit: {name} {event}"));
            }
        }
        for (name, event) in audit {
            if ["done", "verified"].contains(&event) && !received.contains_key(name) {
                objections.push(format!("never arrived, but is {event} in the audit: {name}"));
            }
        }
        objections
    }

    fn of_usage(&self) -> Vec<String> {
        let Self { before, after, .. } = self;
        let grown = [
            (after.memory_kib > before.memory_kib + SPARE_MEMORY_KIB, "memory"),
            (after.descriptors > before.descriptors + SPARE_DESCRIPTORS, "descriptors"),
        ];
        let grown = grown.into_iter().filter(|(is_so, _)| *is_so);
        grown.map(|(_, what)| format!("{what} grew: from {before:?} to {after:?}")).collect()
    }

    /// Spoils this run's own evidence in one way at a time.
    pub fn assert_that_each_check_can_fail(&self) {
        let objects = |objection: &str, spoil: &dyn Fn(&mut Self)| {
            let mut spoiled = self.clone();
            spoil(&mut spoiled);
            let raised = spoiled.objections();
            assert!(
                raised.iter().any(|text| text.starts_with(objection)),
                "{objection}: {raised:?}"
            );
        };
        let with_event =
            |event: &str| &self.audit.iter().find(|(_, recorded)| recorded == event).unwrap().0;
        let done = with_event("done");
        let (denied, _) =
            self.notebook.acknowledged.iter().find(|(_, event)| event == "refused").unwrap();
        let forget = |evidence: &mut Self, name: &str, event: &str| {
            evidence.audit.retain(|(action, recorded)| action != name || recorded != event);
        };
        objects("lost", &|copy| copy.retained[7] = copy.retained[8].clone());
        objects("read twice", &|copy| copy.retained[7] = copy.retained[8].clone());
        objects("gaps", &|copy| copy.gaps += 1);
        objects("miscounted", &|copy| *copy.counted.values_mut().next().unwrap() += 1);
        objects("ran twice", &|copy| copy.received.push(done.clone()));
        objects("ran unapproved", &|copy| copy.received.push(denied.clone()));
        objects("ran with no intent", &|copy| forget(copy, done, "intent"));
        objects("ran, and the audit", &|copy| forget(copy, done, "done"));
        objects("acknowledged", &|copy| forget(copy, denied, "refused"));
        objects("never arrived", &|copy| copy.received.retain(|name| name != done));
        objects("memory", &|copy| {
            copy.after.memory_kib = 2 * copy.before.memory_kib + SPARE_MEMORY_KIB
        });
        objects("descriptors", &|copy| copy.after.descriptors = 2 * copy.before.descriptors);
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let events: Vec<String> = self.audit.iter().map(|(_, event)| event.clone()).collect();
        writeln!(f, "lines: {} written, {} retained", self.written.len(), self.retained.len())?;
        writeln!(
            f,
            "actions: {} asked for, {} received",
            self.notebook.asked,
            self.received.len()
        )?;
        writeln!(f, "audit: {:?}", count(&events))?;
        write!(f, "over the last stretch: from {:?} to {:?}", self.before, self.after)
    }
}

/// A jump of more than a day opens a second incident for the same key.
fn findings(rig: &Rig) -> Counts {
    let mut counts = Counts::new();
    for incident in rig.subject.all("incidents", "incidents") {
        let [rule, key] = ["rule", "key"].map(|field| incident[field].as_str().unwrap_or_default());
        if matches!(rule, "line" | "tenth") {
            *counts.entry(format!("{rule} {key}")).or_default() +=
                incident["count"].as_u64().unwrap();
        }
    }
    counts
}

fn count(items: &[String]) -> Counts {
    let mut counts = Counts::new();
    for item in items {
        *counts.entry(item.clone()).or_default() += 1;
    }
    counts
}
