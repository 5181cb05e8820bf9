//! The messages that a bot has posted.

use anyhow::Result;
use picket_core::outbox::{Post, Shown};
use picket_core::time::Millis;
use rusqlite::{Row, params};

use crate::rows::{from_queued_json, to_json};
use crate::sql::{Sql, list, to_sql, unsigned};
use crate::{Store, Transaction};

/// Beyond this they are forgotten, the finished ones first and then the oldest.
const MAX_POSTS: i64 = 5000;

/// Where a bot posts. A channel that is pointed elsewhere leaves its old posts behind.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    /// Its name in the config.
    pub channel: &'a str,
    /// The service's id for it.
    pub id: &'a str,
}

impl Store {
    pub fn post(&self, room: Room, id: &str) -> Result<Option<Post>> {
        let sql = "SELECT * FROM posts WHERE (channel, room, id) = (?, ?, ?)";
        Ok(self.connection.first(sql, [room.channel, room.id, id], read)?.flatten())
    }

    pub fn latest_post_about(&self, room: Room, subject: &str) -> Result<Option<Post>> {
        let sql = "SELECT * FROM posts INDEXED BY posts_by_subject
            WHERE subject = ? AND (channel, room) = (?, ?) ORDER BY sequence DESC";
        Ok(self.connection.first(sql, [subject, room.channel, room.id], read)?.flatten())
    }

    /// Those that may yet need an edit, each with the `after` that gives the ones behind it.
    pub fn unfinished_posts(&self, room: Room, after: i64, limit: u32) -> Result<Vec<(i64, Post)>> {
        let sql =
            "SELECT * FROM posts WHERE NOT is_final AND (channel, room) = (?, ?) AND sequence > ?
            ORDER BY sequence LIMIT ?";
        let posts = self.connection.all(sql, (room.channel, room.id, after, limit), |row| {
            Ok(Some(row.get("sequence")?).zip(read(row)?))
        })?;
        Ok(posts.into_iter().flatten().collect())
    }
}

impl Transaction<'_> {
    /// Of one that is known, only what it shows and when it was edited can change.
    pub fn save_post(&self, room: Room, post: &Post) -> Result<()> {
        let Post { id, subject, message, shown, posted, edited } = post;
        self.0.run(
            "INSERT INTO posts VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT DO UPDATE SET (state, progress, is_final, edited) = (?6, ?7, ?8, ?10)",
            params![
                room.channel,
                room.id,
                id,
                subject,
                to_json(message),
                shown.state,
                shown.progress,
                shown.is_final,
                to_sql(*posted),
                to_sql(*edited),
            ],
        )?;
        Ok(())
    }

    /// Earlier posts on its subject go too, or one of them would pass for the latest.
    pub fn forget_post(&self, room: Room, post: &Post) -> Result<()> {
        let sql = "DELETE FROM posts WHERE (channel, room) = (?1, ?2) AND (id = ?3 OR subject = ?4)
            AND sequence <= (SELECT sequence FROM posts WHERE (channel, room, id) = (?1, ?2, ?3))";
        self.0.run(sql, (room.channel, room.id, &post.id, &post.subject)).map(drop)
    }

    /// An unfinished post is kept for as long as its channel posts in that room.
    pub fn expire_posts(&self, edited_before: Millis, rooms: &[Room]) -> Result<()> {
        let rooms: Vec<_> =
            rooms.iter().map(|room| format!("{} {}", room.channel, room.id)).collect();
        self.0.run(
            "DELETE FROM posts WHERE edited < ?
             AND (is_final OR channel || ' ' || room NOT IN (SELECT value FROM json_each(?)))",
            (to_sql(edited_before), list(&rooms)),
        )?;
        self.0.run(
            "DELETE FROM posts WHERE sequence IN
             (SELECT sequence FROM posts ORDER BY is_final, sequence DESC LIMIT -1 OFFSET ?)",
            [MAX_POSTS],
        )?;
        Ok(())
    }
}

/// None for a damaged row, which must not stop the channel.
fn read(row: &Row) -> Result<Option<Post>> {
    let Some(message) = from_queued_json(row, "message") else { return Ok(None) };
    Ok(Some(Post {
        id: row.get("id")?,
        subject: row.get("subject")?,
        message,
        shown: Shown {
            state: row.get("state")?,
            progress: row.get("progress")?,
            is_final: row.get("is_final")?,
        },
        posted: unsigned(row, "posted")?,
        edited: unsigned(row, "edited")?,
    }))
}
