//! Reads a log on a thread of its own, so that unpacking and cleaning use another core.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;
use picket_core::lines::{Block, Label, Splitter, parse_label};

use crate::cli::feed::QUEUE_LENGTH;

/// Each block costs a wake-up of the other thread, and a write of its findings.
const READ_BYTES: usize = 256 * 1024;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Read as text, these would look like a log with nothing wrong in it.
const OTHER_ARCHIVES: [(&[u8], &str); 5] = [
    (b"\xfd7zXZ", "xzcat"),
    (b"\x28\xb5\x2f\xfd", "zstdcat"),
    (b"BZh91AY&SY", "bzcat"),
    (b"\x04\x22\x4d\x18", "lz4cat"),
    (b"PK\x03\x04", "unzip -p"),
];

#[derive(clap::Args)]
pub struct EncodingChoice {
    /// For a log that is not UTF-8 and has no BOM: utf-16le, windows-1252, gbk and the like
    #[arg(long = "encoding", value_name = "LABEL", value_parser = parse_label)]
    pub label: Option<&'static encoding_rs::Encoding>,
}

/// The kind of content that a log turned out to hold.
#[derive(PartialEq)]
pub enum Text {
    Decoded,
    NotUtf8,
}

impl Text {
    pub fn warning(&self, name: &str) -> Option<String> {
        (*self == Self::NotUtf8).then(|| {
            format!(
                "{name} is not UTF-8, so rules may miss its lines; name its encoding, as in \
                 `--encoding windows-1252` or `--encoding utf-16le`, or with the `encoding` key \
                 of its [[target.log]]"
            )
        })
    }
}

pub struct Input<T> {
    pub blocks: Receiver<T>,
    /// This is false for a pipe or a terminal.
    pub is_file: bool,
    reader: JoinHandle<io::Result<Text>>,
}

impl<T: Send + 'static> Input<T> {
    /// Starts reading. Each block goes through `prepare` on the reader's thread.
    pub fn open(
        path: &Path,
        label: Label,
        progress: ProgressBar,
        prepare: impl Fn(Block) -> T + Send + 'static,
    ) -> io::Result<Self> {
        let file = if path.as_os_str() == "-" {
            File::from(io::stdin().as_fd().try_clone_to_owned()?)
        } else {
            File::open(path)?
        };
        let kind = file.metadata()?.file_type();
        if kind.is_dir() {
            return Err(io::Error::other("it is a folder; name the logs in it, as in DIR/*.log"));
        }
        Ok(Self::of(file, kind.is_file(), label, progress, prepare))
    }

    pub fn of(
        bytes: impl Read + Send + 'static,
        is_file: bool,
        label: Label,
        progress: ProgressBar,
        prepare: impl Fn(Block) -> T + Send + 'static,
    ) -> Self {
        let (sender, blocks) = sync_channel(QUEUE_LENGTH / 2);
        let reader = thread::spawn(move || {
            let mut bytes = BufReader::with_capacity(READ_BYTES, progress.wrap_read(bytes));
            let start = bytes.fill_buf()?;
            if let Some((_, tool)) =
                OTHER_ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic))
            {
                return Err(io::Error::other(format!(
                    "it is an archive; run `{tool} FILE | picket scan`"
                )));
            }
            let pass_on = |block| sender.send(prepare(block)).is_ok();
            if start.starts_with(&GZIP_MAGIC) {
                split(MultiGzDecoder::new(bytes), label, pass_on)
            } else {
                split(bytes, label, pass_on)
            }
        });
        Self { blocks, is_file, reader }
    }

    /// Waits for the reader, and returns an error if the log was not read to its end.
    pub fn finish(self) -> io::Result<Text> {
        self.reader.join().expect("the reader does not panic")
    }
}

fn split(bytes: impl Read, label: Label, pass_on: impl Fn(Block) -> bool) -> io::Result<Text> {
    let text = DecodeReaderBytesBuilder::new()
        .encoding(label)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let mut text = BufReader::with_capacity(READ_BYTES, text);
    let mut splitter = Splitter::default();
    let result = loop {
        let length = match text.fill_buf() {
            Ok([]) => break Ok(()),
            Ok(bytes) if pass_on(splitter.push(bytes)) => bytes.len(),
            Ok(_) => return Ok(Text::Decoded),
            Err(error) => break Err(error),
        };
        text.consume(length);
    };
    let is_misread = label.is_none() && splitter.was_not_utf8();
    // Even an archive that breaks off gives what came before. The receiver may have gone.
    pass_on(splitter.finish());
    result.map(|()| if is_misread { Text::NotUtf8 } else { Text::Decoded })
}
