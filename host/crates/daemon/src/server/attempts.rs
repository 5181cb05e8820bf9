//! Limits guesses at passwords.
//!
//! The tightest limit is for one name from one address, so that a stranger at one address cannot
//! lock a user out. The others are for many names from one address, and for one name from many.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};

use picket_core::time::{MINUTE, Millis};

const WINDOW: Millis = 15 * MINUTE;
const FOR_BOTH: usize = 5;
const FOR_ADDRESS: usize = 20;
const FOR_NAME: usize = 30;
/// More than can be hashed within the window, so that a flood makes nothing be forgotten.
const MAX_KEPT: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub struct Guesser {
    /// A digest, as people type passwords in the wrong box.
    name: blake3::Hash,
    address: IpAddr,
}

/// Oldest first.
#[derive(Default)]
pub struct Attempts(VecDeque<(Millis, Guesser)>);

impl Guesser {
    pub fn new(name: &str, address: IpAddr) -> Self {
        let address = match address.to_canonical() {
            // One subscriber has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        Self { name: blake3::hash(name.as_bytes()), address }
    }
}

impl Attempts {
    /// How long it is until they may try again, if they may not now.
    pub fn wait(&mut self, guesser: Guesser, now: Millis) -> Option<Millis> {
        // The clock may have been set back.
        self.0.retain(|(time, _)| time.abs_diff(now) < WINDOW);
        let wait_for = |most: usize, is_alike: &dyn Fn(&Guesser) -> bool| {
            let (time, _) = self.0.iter().rev().filter(|(_, who)| is_alike(who)).nth(most - 1)?;
            Some(time + WINDOW - now)
        };
        wait_for(FOR_BOTH, &|who| *who == guesser)
            .max(wait_for(FOR_ADDRESS, &|who| who.address == guesser.address))
            .max(wait_for(FOR_NAME, &|who| who.name == guesser.name))
    }

    pub fn fail(&mut self, guesser: Guesser, now: Millis) {
        if self.0.len() == MAX_KEPT {
            self.0.pop_front();
        }
        self.0.push_back((now, guesser));
    }

    /// What others have tried under that name still counts.
    pub fn succeed(&mut self, guesser: Guesser) {
        self.0.retain(|(_, who)| *who != guesser);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guesser(name: &str, address: &str) -> Guesser {
        Guesser::new(name, address.parse().unwrap())
    }

    /// How many of these guesses are let through.
    fn taken(attempts: &mut Attempts, guess: impl Fn(usize) -> Guesser) -> usize {
        let mut count = 0;
        for guesser in (0..100).map(guess) {
            if attempts.wait(guesser, 0).is_none() {
                attempts.fail(guesser, 0);
                count += 1;
            }
        }
        count
    }

    #[test]
    fn a_stranger_waits_out_the_window_and_the_user_does_not() {
        let mut attempts = Attempts::default();
        let stranger = guesser("ana", "192.0.2.1");
        let ana = guesser("ana", "192.0.2.2");
        assert_eq!(taken(&mut attempts, |_| stranger), 5);
        assert_eq!(attempts.wait(ana, 0), None);
        attempts.succeed(ana);
        assert_eq!(attempts.wait(guesser("ana", "::ffff:192.0.2.1"), MINUTE), Some(14 * MINUTE));
        assert_eq!(attempts.wait(stranger, WINDOW), None);
    }

    #[test]
    fn changing_the_name_or_the_address_gains_little() {
        let count = |guess: &dyn Fn(usize) -> Guesser| taken(&mut Attempts::default(), guess);
        assert_eq!(count(&|n| guesser(&n.to_string(), "192.0.2.1")), 20);
        assert_eq!(count(&|n| guesser("ana", &format!("192.0.2.{n}"))), 30);
        assert_eq!(count(&|n| guesser("ana", &format!("2001:db8::{n}"))), 5);
    }
}
