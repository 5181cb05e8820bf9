//! Server-sent events. Both providers repeat an event's name in its data, so only that is read.

/// It holds no more than it is fed, so the caller's limit on the body bounds it.
#[derive(Default)]
pub struct Events {
    line: Vec<u8>,
    data: Vec<String>,
    after_return: bool,
}

impl Events {
    /// The data of each event that these bytes complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut complete = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.after_return => {}
                b'\n' | b'\r' => complete.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.after_return = byte == b'\r';
        }
        complete
    }

    fn end_line(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.push(String::from_utf8_lossy(data.strip_prefix(b" ").unwrap_or(data)).into());
        }
        (line.is_empty() && !self.data.is_empty())
            .then(|| std::mem::take(&mut self.data).join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(picket_test_kit::seeded(200))]

        #[test]
        fn events_survive_any_line_ending_and_any_size_of_read(
            sent in prop::collection::vec("[a-z :é€\n]{0,12}", 0..6),
            ending in prop::sample::select(vec!["\n", "\r\n", "\r"]),
            read in 1..40usize,
        ) {
            let event = |data: &String| format!(": ping\n\nevent: e\ndata: {}\n\n", data.replace('\n', "\ndata: "));
            let stream = (sent.iter().map(event).collect::<String>() + "data: cut\n").replace('\n', ending);
            let mut events = Events::default();
            let received: Vec<_> = stream.as_bytes().chunks(read).flat_map(|it| events.feed(it)).collect();
            prop_assert_eq!(received, sent);
        }
    }
}
