//! Prints findings as JSON on a thread of its own, which a log full of failures keeps busy.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use picket_api::wire;
use picket_core::finding::Finding;

use crate::cli::write_json;

pub struct JsonLines {
    queue: SyncSender<Vec<Finding>>,
    printer: JoinHandle<io::Result<()>>,
}

impl JsonLines {
    pub fn start() -> Self {
        let (queue, batches) = sync_channel::<Vec<Finding>>(2);
        let printer = thread::spawn(move || {
            let mut out = BufWriter::with_capacity(1 << 18, io::stdout().lock());
            for findings in batches {
                for finding in findings {
                    write_json(&mut out, &wire::Finding::from(finding))?;
                }
                // A pipe's reader may be waiting.
                out.flush()?;
            }
            Ok(())
        });
        Self { queue, printer }
    }

    /// False if printing has failed. [`Self::finish`] then says why.
    pub fn print(&self, findings: Vec<Finding>) -> bool {
        if findings.is_empty() {
            !self.printer.is_finished()
        } else {
            self.queue.send(findings).is_ok()
        }
    }

    pub fn finish(self) -> io::Result<()> {
        drop(self.queue);
        self.printer.join().expect("the printer does not panic")
    }
}
