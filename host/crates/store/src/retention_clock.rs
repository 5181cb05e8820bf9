//! The time that retention goes by.
//!
//! Deleting cannot be undone, and a clock can be wrong for a while, as after a boot. So a leap
//! ahead counts only once Picket has run with it for a day. A long stop looks the same, and only
//! delays the deleting by that day.

use anyhow::Result;
use picket_core::time::{DAY, Millis};

use crate::Store;
use crate::sql::{Sql, optional_unsigned, to_sql, unsigned};

/// A smaller leap is believed at once. It costs little if it is wrong.
const SMALL_LEAP: Millis = DAY;
const PROBATION: Millis = DAY;

#[derive(Clone, Copy)]
struct RetentionClock {
    trusted: Millis,
    doubt: Option<Doubt>,
}

#[derive(Clone, Copy)]
struct Doubt {
    leap: Millis,
    lasted: Millis,
}

impl RetentionClock {
    fn advanced(self, ran: Millis, now: Millis) -> Self {
        let mut trusted = self.trusted + ran;
        let mut doubt = self.doubt.map(|doubt| Doubt { lasted: doubt.lasted + ran, ..doubt });
        if let Some(proved) = doubt.take_if(|doubt| doubt.lasted >= PROBATION) {
            trusted += proved.leap;
        }
        let leap = now.saturating_sub(trusted);
        if leap <= SMALL_LEAP {
            return Self { trusted: now, doubt: None };
        }
        Self { trusted, doubt: doubt.or(Some(Doubt { leap, lasted: 0 })) }
    }
}

impl Store {
    /// `ran` is how long Picket has run since it last called this, by the monotonic clock.
    pub fn advance_retention_clock(&self, ran: Millis, now: Millis) -> Result<Millis> {
        let stored = self.retention_clock()?;
        let RetentionClock { trusted, doubt } = stored
            .map_or(RetentionClock { trusted: now, doubt: None }, |clock| clock.advanced(ran, now));
        let leap = doubt.map(|doubt| to_sql(doubt.leap));
        let lasted = doubt.map(|doubt| to_sql(doubt.lasted));
        let save = "REPLACE INTO retention_clock VALUES (1, ?, ?, ?)";
        self.execute(save, (to_sql(trusted), leap, lasted))?;
        Ok(trusted)
    }

    /// As it stood when it was last advanced.
    pub fn retention_time(&self) -> Result<Option<Millis>> {
        Ok(self.retention_clock()?.map(|clock| clock.trusted))
    }

    fn retention_clock(&self) -> Result<Option<RetentionClock>> {
        self.connection.first("SELECT * FROM retention_clock", [], |row| {
            let doubt = optional_unsigned(row, "leap")?.zip(optional_unsigned(row, "lasted")?);
            let doubt = doubt.map(|(leap, lasted)| Doubt { leap, lasted });
            Ok(RetentionClock { trusted: unsigned(row, "trusted")?, doubt })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Millis = 1000 * DAY;
    const HOUR: Millis = DAY / 24;

    fn started() -> Store {
        let store = Store::scratch().unwrap();
        assert_eq!(store.advance_retention_clock(0, START).unwrap(), START);
        store
    }

    #[test]
    fn short_runs_with_a_wrong_clock_move_it_only_by_their_length() {
        let store = started();
        for run in 1..=100 {
            let trusted = store.advance_retention_clock(2000, START + 400 * DAY).unwrap();
            assert_eq!(trusted, START + run * 2000);
        }
        assert_eq!(store.advance_retention_clock(0, START + HOUR).unwrap(), START + HOUR);
    }

    #[test]
    fn a_long_stop_is_believed_after_a_day_but_not_a_further_leap_at_its_end() {
        let store = started();
        let back = START + 60 * DAY;
        for hour in 0..24 {
            let ran = if hour == 0 { 0 } else { HOUR };
            let trusted = store.advance_retention_clock(ran, back + hour * HOUR).unwrap();
            assert_eq!(trusted, START + hour * HOUR);
        }
        assert_eq!(store.advance_retention_clock(HOUR, back + 400 * DAY).unwrap(), back + DAY);
    }
}
