//! The common reasons for which MySQL and MariaDB refuse a query.

use crate::text::contains_any;

/// One kind of refusal.
pub struct Refusal {
    pub kind: &'static str,
    signs: &'static [&'static str],
    pub cause: &'static str,
    pub advice: &'static str,
}

const KNOWN: [Refusal; 8] = [
    // Refusals that quote a player's data come first, because that data can look like any other
    // refusal.
    Refusal {
        kind: "duplicate",
        signs: &["Duplicate entry "],
        cause: "A row with the same unique key exists already.",
        advice: "Look for something that is saved twice, or an id column that lost AUTO_INCREMENT.",
    },
    Refusal {
        kind: "syntax",
        signs: &["error in your SQL syntax"],
        cause: "The query is not valid SQL for this database server.",
        advice: "Look just before the quoted text for a missing parameter or an unquoted \
                 reserved word. Many resources need MariaDB, and fail this way on MySQL 8.",
    },
    Refusal {
        kind: "bad-value",
        signs: &["Data too long", "Incorrect ", "Out of range", "Data truncated", "Truncated "],
        cause: "A value does not fit its column, so the row was not saved.",
        advice: "Widen the column, or make it utf8mb4 if the value has emoji or accents.",
    },
    Refusal {
        kind: "missing-value",
        signs: &["cannot be null", "doesn't have a default value"],
        cause: "The query gives no value for a column that needs one.",
        advice: "Give the column a default, or find why the script passes nil.",
    },
    Refusal {
        kind: "missing-table",
        signs: &["doesn't exist"],
        cause: "The table was never created in this database.",
        advice: "Import the resource's .sql file, and check that mysql_connection_string names \
                 the right database.",
    },
    Refusal {
        kind: "missing-column",
        signs: &["Unknown column"],
        cause: "The table lacks a column that the script expects, usually after an update.",
        advice: "Back up the table, then run the resource's migration or add the column as its \
                 .sql file defines it.",
    },
    Refusal {
        kind: "lock",
        signs: &["Deadlock found", "Lock wait timeout"],
        cause: "Queries were waiting for each other's rows, and this one was rolled back.",
        advice: "If it repeats, read SHOW ENGINE INNODB STATUS and index the columns in the \
                 query's WHERE clause.",
    },
    Refusal {
        kind: "collation",
        signs: &["Illegal mix of collations"],
        cause: "The query compares columns whose collations differ.",
        advice: "Convert both tables to the same utf8mb4 collation.",
    },
];

const OTHER: Refusal = Refusal {
    kind: "other",
    signs: &[],
    cause: "The query was refused, so its data was not read or saved.",
    advice: "Run the query by hand, and compare the table with the resource's .sql file.",
};

pub fn classify(answer: &str) -> &'static Refusal {
    KNOWN.iter().find(|refusal| contains_any(answer, refusal.signs)).unwrap_or(&OTHER)
}
