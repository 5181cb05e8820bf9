//! Lengths of time as Go writes them: `90s`, `1h30m`, `-1.5s`.

use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;

const MAX_MILLIS: u128 = 366 * 24 * 60 * 60 * 1000;

/// Reads a Go duration. A missing one counts as zero.
pub fn millis(text: Option<&str>) -> Result<i64> {
    let Some(text) = text.map(str::trim).filter(|text| !matches!(*text, "" | "0")) else {
        return Ok(0);
    };
    let time: SignedDuration =
        text.parse().ok().with_context(|| format!("`{text}` is not a length of time"))?;
    ensure!(time.subsec_nanos() % 1_000_000 == 0, "`{text}` is finer than a millisecond");
    ensure!(time.as_millis().unsigned_abs() <= MAX_MILLIS, "`{text}` is over a year");
    Ok(time.as_millis() as i64)
}

#[test]
fn gos_forms_are_read() {
    let read =
        ["90s", "1h30m", "-1.5s", "+250ms", "0", "0s"].map(|text| millis(Some(text)).unwrap());
    assert_eq!(read, [90_000, 5_400_000, -1500, 250, 0, 0]);
    for bad in ["5", "1d", "soon", "10us", "9999999h"] {
        assert!(millis(Some(bad)).is_err(), "{bad}");
    }
}
