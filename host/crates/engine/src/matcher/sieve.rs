//! Finds many literals at once, ASCII case aside, while looking at only some of the text.
//!
//! A sieve hashes `GRAM` bytes at every `STRIDE`th position, and knows each literal by `STRIDE`
//! overlapping grams. Wherever a literal is, exactly one of those falls on such a position. No step
//! depends on the one before, so this runs many times faster than an automaton, whose steps do.

const FILTER_BITS: u32 = 18;
const BUCKET_BITS: u32 = 14;
/// Bounds the work at one position, whatever the literals have in common.
const MAX_PER_BUCKET: usize = 16;
/// Positions are tested this many at a time, with no branch between them.
const BATCH: usize = 8;
const WORD: usize = size_of::<u64>();
/// Lowers letters. It also confuses some other bytes, which the last comparison tells apart.
const FOLD: u64 = u64::from_ne_bytes([0x20; WORD]);

pub struct Sieve<const GRAM: usize, const STRIDE: usize> {
    /// Two bits of one word for each hash. It fits the first-level cache.
    filter: Box<[u64; 1 << (FILTER_BITS - 6)]>,
    /// Where each bucket's latest entry is, from 1.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    literal: u32,
    /// Where the gram starts in the literal.
    offset: u32,
    /// The one before it in its bucket.
    next: u32,
}

impl<const GRAM: usize, const STRIDE: usize> Sieve<GRAM, STRIDE> {
    pub fn new() -> Self {
        Self { filter: Box::new([0; _]), buckets: vec![0; 1 << BUCKET_BITS], entries: Vec::new() }
    }

    /// False if it is too short for this sieve, or too like the others.
    pub fn add(&mut self, id: usize, literal: &[u8]) -> bool {
        let hashes: Vec<u64> = literal.windows(GRAM).map(Self::hash).collect();
        let crowding = |hashes: &[u64]| hashes.iter().map(|hash| self.bucket(*hash).count()).max();
        // Each gram that is also in ordinary lines costs a comparison there.
        let commonness = |start: usize| -> u32 {
            literal[start..][..GRAM + STRIDE - 1].iter().map(|byte| commonness(*byte)).sum()
        };
        let windows = hashes.windows(STRIDE).enumerate();
        let best = windows.min_by_key(|(start, window)| {
            (crowding(window).map(|count| count / 2), commonness(*start))
        });
        let Some((start, chosen)) = best else { return false };
        if crowding(chosen) >= Some(MAX_PER_BUCKET) {
            return false;
        }
        for (offset, &hash) in (start as u32..).zip(chosen) {
            let (word, bits) = place_in_filter(hash);
            self.filter[word] |= 1 << bits[0] | 1 << bits[1];
            let latest = &mut self.buckets[place_in_buckets(hash)];
            self.entries.push(Entry { hash, literal: id as u32, offset, next: *latest });
            *latest = self.entries.len() as u32;
        }
        true
    }

    /// Adds each occurrence as its start and its id, which is its place in `literals`.
    pub fn find(&self, text: &[u8], literals: &[Box<[u8]>], found: &mut Vec<(usize, usize)>) {
        if self.entries.is_empty() {
            return;
        }
        let mut position = 0;
        while let Some(batch) = text.get(position..position + (BATCH - 1) * STRIDE + WORD) {
            let hash = |step: usize| Self::hash(&batch[step * STRIDE..][..WORD]);
            let mut passed = (0..BATCH).fold(0, |all, step| all | self.passes(hash(step)) << step);
            while passed != 0 {
                self.confirm(
                    text,
                    position + passed.trailing_zeros() as usize * STRIDE,
                    literals,
                    found,
                );
                passed &= passed - 1;
            }
            position += BATCH * STRIDE;
        }
        for position in (position..text.len().saturating_sub(GRAM - 1)).step_by(STRIDE) {
            if self.passes(Self::hash(&text[position..][..GRAM])) == 1 {
                self.confirm(text, position, literals, found);
            }
        }
    }

    fn confirm(
        &self,
        text: &[u8],
        position: usize,
        literals: &[Box<[u8]>],
        found: &mut Vec<(usize, usize)>,
    ) {
        let hash = Self::hash(&text[position..][..GRAM]);
        for entry in self.bucket(hash).filter(|entry| entry.hash == hash) {
            let id = entry.literal as usize;
            let literal = &literals[entry.literal as usize];
            let Some(start) = position.checked_sub(entry.offset as usize) else { continue };
            if text[start..]
                .get(..literal.len())
                .is_some_and(|slice| slice.eq_ignore_ascii_case(literal))
            {
                found.push((start, id));
            }
        }
    }

    /// Returns 1 if the filter has this hash, and otherwise 0.
    fn passes(&self, hash: u64) -> u64 {
        let (word, bits) = place_in_filter(hash);
        self.filter[word] >> bits[0] & self.filter[word] >> bits[1] & 1
    }

    fn bucket(&self, hash: u64) -> impl Iterator<Item = &Entry> {
        let entry = |place: u32| self.entries.get(place.checked_sub(1)? as usize);
        std::iter::successors(entry(self.buckets[place_in_buckets(hash)]), move |previous| {
            entry(previous.next)
        })
    }

    /// Hashes the first `GRAM` bytes. Given a whole word, this is one load.
    #[inline(always)]
    fn hash(bytes: &[u8]) -> u64 {
        let mut word = [0; WORD];
        word[..bytes.len()].copy_from_slice(bytes);
        let gram = (u64::from_le_bytes(word) | FOLD) & u64::MAX >> (8 * (WORD - GRAM));
        gram.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

fn commonness(byte: u8) -> u32 {
    match byte {
        b' ' | b'e' | b'0'..=b'9' => 4,
        b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => 3,
        b'c' | b'd' | b'l' | b'.' | b':' => 2,
        b'm' | b'p' | b'u' | b'h' | b'f' | b'g' => 1,
        _ => 0,
    }
}

fn place_in_filter(hash: u64) -> (usize, [u64; 2]) {
    let place = hash >> (u64::BITS - FILTER_BITS);
    (place as usize / 64, [place % 64, (hash >> (u64::BITS - FILTER_BITS - 6)) % 64])
}

fn place_in_buckets(hash: u64) -> usize {
    (hash >> (u64::BITS - BUCKET_BITS)) as usize
}
