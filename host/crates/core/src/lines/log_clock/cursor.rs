//! Steps through the bytes of a timestamp.

use std::ops::RangeInclusive;

/// The bytes that have not been read yet. A step that fails may leave it anywhere, unless it is
/// part of an [attempt](Self::attempt).
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    /// Moves only if the steps succeed.
    pub fn attempt<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut moved = *self;
        let value = steps(&mut moved)?;
        *self = moved;
        Some(value)
    }

    /// Moves only if the next byte is one of these.
    pub fn one_of(&mut self, wanted: &[u8]) -> Option<u8> {
        let (&byte, rest) = self.0.split_first().filter(|(byte, _)| wanted.contains(byte))?;
        self.0 = rest;
        Some(byte)
    }

    /// Moves only if this text is next.
    pub fn text(&mut self, wanted: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(wanted.as_bytes())?;
        Some(())
    }

    /// Gives the position of the name that is next, counted from 1.
    pub fn name(&mut self, names: &[&str]) -> Option<i64> {
        Some(names.iter().position(|name| self.text(name).is_some())? as i64 + 1)
    }

    /// Takes as many as it can, and fails if those are too few.
    pub fn run(&mut self, count: RangeInclusive<usize>, fits: fn(&u8) -> bool) -> Option<&'a [u8]> {
        let length = self.0.iter().take(*count.end()).take_while(|byte| fits(byte)).count();
        let (run, rest) = self.0.split_at(length);
        self.0 = rest;
        count.contains(&length).then_some(run)
    }

    pub fn number(&mut self, digits: RangeInclusive<usize>) -> Option<i64> {
        self.run(digits, u8::is_ascii_digit).map(value_of)
    }

    /// Two digits that are less than `limit`.
    pub fn pair(&mut self, limit: i64) -> Option<i64> {
        self.number(2..=2).filter(|&number| number < limit)
    }

    pub fn digits(&mut self) -> Option<&'a [u8]> {
        self.run(1..=usize::MAX, u8::is_ascii_digit)
    }

    pub fn spaces(&mut self) -> Option<()> {
        self.run(1..=usize::MAX, |&byte| byte == b' ').map(drop)
    }

    /// Succeeds if a word cannot go on here.
    pub fn word_end(&self) -> Option<()> {
        self.0.first().is_none_or(|&byte| !is_word_byte(byte)).then_some(())
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The whole thousandths in the digits after a decimal point.
pub fn thousandths(digits: &[u8]) -> i64 {
    let kept = &digits[..digits.len().min(3)];
    value_of(kept) * 10i64.pow(3 - kept.len() as u32)
}

fn value_of(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |value, digit| 10 * value + i64::from(digit - b'0'))
}
