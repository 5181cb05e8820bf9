//! The latest full check of each target's folder.

use anyhow::Result;
use picket_core::folder_check::FolderCheck;
use picket_core::time::Millis;
use rusqlite::Connection;

use crate::Store;
use crate::rows::{from_json, to_json};
use crate::sql::{Sql, to_sql};

impl Store {
    pub fn folder_check(&self, target: &str) -> Result<Option<FolderCheck>> {
        let sql = "SELECT record FROM folder_checks WHERE target = ?";
        self.connection.first(sql, [target], |row| from_json(row, "record"))
    }

    pub fn save_folder_check(&self, target: &str, mut check: FolderCheck) -> Result<()> {
        for finding in &mut check.findings {
            self.redactor.mask_finding(finding);
        }
        self.redactor.mask_each(&mut check.gaps);
        let values = (target, to_sql(check.began), to_json(&check));
        self.execute("REPLACE INTO folder_checks VALUES (?, ?, ?)", values).map(drop)
    }
}

pub fn prune(connection: &Connection, began_before: Millis) -> Result<()> {
    connection.run("DELETE FROM folder_checks WHERE began < ?", [to_sql(began_before)]).map(drop)
}
