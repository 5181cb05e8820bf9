//! Reads a gzipped file as if it were plain, holding no more than one read of it in memory.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;
use picket_core::lines::READ_BYTES;
use tokio::sync::Mutex;

use super::files::{FileId, OpenFile, Stamp};

/// The start is asked for again with every read.
const HEAD_BYTES: usize = 1024;

/// One of a log's files.
pub struct LogFile<File> {
    file: File,
    gzip: Option<Box<Gzip>>,
}

struct Gzip {
    /// The file's name, for messages.
    name: String,
    unpacker: Mutex<Unpacker>,
}

impl<File: OpenFile> LogFile<File> {
    pub fn plain(file: File) -> Self {
        Self { file, gzip: None }
    }

    pub fn gzipped(file: File, name: String) -> Self {
        Self { file, gzip: Some(Box::new(Gzip { name, unpacker: Mutex::new(Unpacker::new()) })) }
    }

    /// Why the text broke off, if it did. This is told once.
    pub async fn take_damage(&self) -> Option<String> {
        let Gzip { name, unpacker } = self.gzip.as_deref()?;
        let error = unpacker.lock().await.damage.take()?;
        Some(format!("{name} is damaged ({error})"))
    }

    /// A gzip file ends with its text's checksum and length, which tell it from any other.
    pub async fn trailer(&self) -> io::Result<Vec<u8>> {
        self.file.read_at(self.file.size().await?.saturating_sub(8), 8).await
    }
}

impl<File: OpenFile> OpenFile for LogFile<File> {
    fn id(&self) -> Option<FileId> {
        self.file.id().filter(|_| self.gzip.is_none())
    }

    fn blocks_rotation(&self) -> bool {
        self.file.blocks_rotation()
    }

    fn is_on_local_disk(&self) -> bool {
        self.file.is_on_local_disk()
    }

    fn is_compressed(&self) -> bool {
        self.gzip.is_some()
    }

    async fn stamp(&self) -> io::Result<Stamp> {
        self.file.stamp().await
    }

    async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        match &self.gzip {
            Some(gzip) => gzip.unpacker.lock().await.read_at(&self.file, offset, length).await,
            None => self.file.read_at(offset, length).await,
        }
    }
}

struct Unpacker {
    decoder: MultiGzDecoder<Input>,
    /// How much of the file has gone into the decoder.
    packed: u64,
    head: Vec<u8>,
    /// The text from `start` up to where the decoder has got.
    window: Vec<u8>,
    start: u64,
    has_ended: bool,
    damage: Option<io::Error>,
}

impl Unpacker {
    fn new() -> Self {
        Self {
            decoder: MultiGzDecoder::new(Input::default()),
            packed: 0,
            head: Vec::new(),
            window: Vec::new(),
            start: 0,
            has_ended: false,
            damage: None,
        }
    }

    /// Damage ends the text.
    async fn read_at(
        &mut self,
        file: &impl OpenFile,
        offset: u64,
        length: usize,
    ) -> io::Result<Vec<u8>> {
        let end = offset + length as u64;
        if end <= self.head.len() as u64 {
            return Ok(self.head[offset as usize..end as usize].to_vec());
        }
        if offset < self.start {
            *self = Self::new();
        }
        loop {
            let passed = (offset - self.start).min(self.window.len() as u64);
            self.window.drain(..passed as usize);
            self.start += passed;
            if self.has_ended || self.start + self.window.len() as u64 >= end {
                return Ok(self.window[..length.min(self.window.len())].to_vec());
            }
            self.unpack_more(file).await?;
            // A small file can hold gigabytes.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn unpack_more(&mut self, file: &impl OpenFile) -> io::Result<()> {
        let mut text = vec![0; READ_BYTES];
        match self.decoder.read(&mut text) {
            Ok(0) => self.has_ended = true,
            Ok(length) => {
                let room = HEAD_BYTES - self.head.len();
                self.head.extend(&text[..length.min(room)]);
                self.window.extend(&text[..length]);
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                let bytes = file.read_at(self.packed, READ_BYTES).await?;
                self.packed += bytes.len() as u64;
                *self.decoder.get_mut() =
                    Input { is_last: bytes.len() < READ_BYTES, bytes: Cursor::new(bytes) };
            }
            Err(error) => {
                self.has_ended = true;
                self.damage = Some(error);
            }
        }
        Ok(())
    }
}

/// Hands the decoder what has been fetched, and makes it stop when more is needed.
#[derive(Default)]
struct Input {
    bytes: Cursor<Vec<u8>>,
    is_last: bool,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.bytes.read(buffer)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match self.bytes.fill_buf()? {
            [] if !self.is_last => Err(ErrorKind::WouldBlock.into()),
            bytes => Ok(bytes),
        }
    }

    fn consume(&mut self, length: usize) {
        self.bytes.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;

    use super::*;
    use crate::{Files, LocalFile, LocalFiles};

    fn gzip(text: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    async fn open(packed: &[u8]) -> LogFile<LocalFile> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, packed).unwrap();
        LogFile::gzipped(LocalFiles.open(file.path()).await.unwrap(), "a.gz".into())
    }

    #[tokio::test]
    async fn any_part_of_several_members_can_be_read_in_any_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let text: Vec<u8> = (0..300_000).map(|_| random.u8(..)).collect();
        let file = open(&text.chunks(70_000).flat_map(gzip).collect::<Vec<u8>>()).await;
        for _ in 0..40 {
            let start = random.usize(..text.len() + 1000);
            let length = random.usize(..100_000);
            let expected: Vec<u8> = text.iter().copied().skip(start).take(length).collect();
            assert!(file.read_at(start as u64, length).await.unwrap() == expected);
        }
        assert_eq!(file.take_damage().await, None);
    }

    #[tokio::test]
    async fn a_small_file_with_a_huge_text_is_never_held_whole() {
        let file = open(&gzip(&[b'x'; 1 << 20]).repeat(64)).await;
        assert_eq!(file.read_at((64 << 20) - 2, 10).await.unwrap(), b"xx");
        let unpacker = &file.gzip.as_ref().unwrap().unpacker;
        assert!(unpacker.lock().await.window.capacity() <= 4 * READ_BYTES);
    }
}
