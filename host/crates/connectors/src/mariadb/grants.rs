//! Finds what an account may do beyond reading.
//!
//! `SHOW GRANTS` is the one view that needs no privilege and covers routines, roles and PUBLIC.
//! Its lines hold password hashes, so only the parts up to the grantee are ever shown.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Row};
use regex::Regex;

/// Any other privilege is reported, so a new one is too.
const READING: [&str; 11] = [
    "USAGE",
    "SELECT",
    "PROCESS",
    "SHOW DATABASES",
    "SHOW VIEW",
    "SHOW CREATE ROUTINE",
    "SHOW_ROUTINE",
    "BINLOG MONITOR",
    "REPLICA MONITOR",
    "SLAVE MONITOR",
    "REPLICATION CLIENT",
];

/// A name in backticks is passed over whole, whatever words it holds.
static GRANT: LazyLock<Regex> = LazyLock::new(|| {
    let part = "(?:`[^`]*`|[^`])+?";
    let grantee = "(?:`[^`]*`|'[^']*'|[^`' ])+";
    Regex::new(&format!("(?s)^GRANT ({part})(?: ON ({part}))? TO ({grantee})( .*)?$")).unwrap()
});
/// A privilege, and the columns it is for.
static PRIVILEGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([^,( ][^,(]*)(?:\((?:`[^`]*`|[^`)])*\))?").unwrap());

struct Grant<'a> {
    /// Privileges, or roles if there is no object.
    granted: &'a str,
    object: Option<&'a str>,
    grantee: &'a str,
    /// May hold a password hash.
    options: &'a str,
}

/// Leaves the session in another role.
pub async fn beyond_reading(conn: &mut Conn) -> Result<Vec<String>, Error> {
    let mut lines = show_grants(conn).await?;
    let grants = lines.iter().filter_map(|line| Grant::parse(line));
    let roles = grants.filter(|grant| grant.object.is_none());
    let switches: Vec<_> = roles.map(|role| format!("SET ROLE {}", role.granted)).collect();
    // A role's grants show only while it is active, and the account can activate any of its own.
    for switch in switches {
        match conn.query_drop(switch).await {
            Ok(()) => lines.extend(show_grants(conn).await?),
            // It belongs to another role or to PUBLIC, and is listed with that.
            Err(Error::Server(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(lines.iter().filter_map(|line| excess(line)).collect())
}

async fn show_grants(conn: &mut Conn) -> Result<BTreeSet<String>, Error> {
    let rows: Vec<Row> = conn.query("SHOW GRANTS").await?;
    let lines = rows.iter().filter_map(|row| row.get_opt::<Vec<u8>, _>(0)?.ok());
    Ok(lines.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect())
}

fn excess(line: &str) -> Option<String> {
    let Some(Grant { granted, object, grantee, options }) = Grant::parse(line) else {
        return line.starts_with("GRANT ").then(|| "a grant that Picket cannot read".into());
    };
    let Some(object) = object else {
        let passes_on = options.contains("WITH ADMIN OPTION");
        return passes_on.then(|| format!("ADMIN OPTION on the role {granted} to {grantee}"));
    };
    let mut privileges: Vec<_> = (PRIVILEGE.captures_iter(granted))
        .filter(|privilege| !READING.contains(&privilege[1].trim()))
        .map(|privilege| privilege.get_match().as_str())
        .collect();
    privileges.extend(options.contains("WITH GRANT OPTION").then_some("GRANT OPTION"));
    (!privileges.is_empty()).then(|| format!("{} on {object} to {grantee}", privileges.join(", ")))
}

impl<'a> Grant<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let parts = GRANT.captures(line)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        let options = part(4).unwrap_or_default();
        Some(Self { granted: part(1)?, object: part(2), grantee: part(3)?, options })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_pass_for_keywords() {
        assert_eq!(excess("GRANT SELECT (`a), DROP ON b`) ON `x TO y`.`t` TO `r`@`%`"), None);
        assert_eq!(excess("GRANT `DROP ON x` TO `WITH ADMIN OPTION`@`%`"), None);
        assert_eq!(
            excess("GRANT SELECT (`a`, `b`), UPDATE (`c``) ON`) ON `g`.`t` TO `r r`").unwrap(),
            "UPDATE (`c``) ON`) on `g`.`t` to `r r`"
        );
    }

    #[test]
    fn other_servers_grants_are_understood() {
        assert_eq!(
            excess(
                "GRANT BACKUP_ADMIN,SHOW_ROUTINE ON *.* TO 'r'@'%' IDENTIFIED BY PASSWORD '*7B'"
            ),
            Some("BACKUP_ADMIN on *.* to 'r'@'%'".into())
        );
        assert_eq!(excess("GRANT `a`@`%`,`b`@`%` TO `r`@`%`"), None);
        assert_eq!(excess("GRANT novelty '*7B'").unwrap(), "a grant that Picket cannot read");
    }
}
