//! A message as text that fits a service, and that can neither ping anyone nor be read as markup.
//!
//! Any part of a message may hold log text. So where a service has markup, the whole of it goes in
//! one code block. Escaping the markup instead would have to keep up with each dialect.

use picket_config::Service;
use picket_core::notice::Topic;
use picket_core::outbox::OutboxMessage;
use picket_core::text::{CUT_MARK, counted};

use super::style::Style;

const FENCE: &str = "```";
/// Kept free for the fence, a role's mention, and saying how many lines were left out.
const RESERVE: usize = 60;
/// PagerDuty takes 1,024 characters, and a header of an e-mail 998.
const MAX_HEADLINE: usize = 900;

/// The parts of a message. Together with its link, they fit the service.
pub struct Layout {
    /// The severity, the target and the title, on one line.
    pub headline: String,
    pub paragraphs: Vec<String>,
    pub log_lines: Vec<String>,
}

/// The whole message as one text, which ends with its link.
pub fn text(service: Service, message: &OutboxMessage) -> String {
    text_in(Style::of(service), message)
}

pub fn text_in(style: Style, message: &OutboxMessage) -> String {
    let rows = Layout::in_style(style, message).whole();
    let link = link_row(message);
    if style.is_fenced { fenced(&rows) + &link } else { rows + &link }
}

/// The rows must be disarmed.
pub fn fenced(rows: &str) -> String {
    format!("{FENCE}\n{rows}\n{FENCE}")
}

/// Empty if the message has no link.
pub fn link_row(message: &OutboxMessage) -> String {
    message.link.as_ref().map(|link| format!("\n{link}")).unwrap_or_default()
}

impl Layout {
    pub fn of(service: Service, message: &OutboxMessage) -> Self {
        Self::in_style(Style::of(service), message)
    }

    pub fn in_style(style: Style, message: &OutboxMessage) -> Self {
        let OutboxMessage { notice, folded, folded_titles, also_on, .. } = message;
        let room = style.limit - RESERVE - link_row(message).len();
        let mut page = Page { style, room, rows: Vec::new() };
        let label = match notice.event {
            Topic::Recovery => "ALL CLEAR".to_owned(),
            Topic::Digest => "DIGEST".to_owned(),
            _ => notice.severity.name().to_uppercase(),
        };
        let targets = match also_on.len() {
            0 => notice.target.clone(),
            others => counted(others as u64 + 1, "target"),
        };
        let headline = format!("{label} on {targets}: {}", notice.title);
        let headline = page.fit(&headline, MAX_HEADLINE.min(room / 3), style.disarm_headline);
        let headline = headline.unwrap_or(label);
        if !also_on.is_empty() {
            page.add(&format!("On {}, {}.", notice.target, also_on.join(", ")), page.room / 3);
            page.add(&format!("The rest is about {}.", notice.target), page.room);
        }
        let alike = u64::from(*folded) - also_on.len() as u64;
        if alike > 0 {
            page.add(&format!("With {} like it.", counted(alike, "more notice")), page.room);
        }

        let quoted = |line: &String| (style.disarm)(&format!("| {line}"));
        let lines: Vec<String> = notice.lines.iter().map(quoted).collect();
        let for_lines = lines.iter().map(|line| page.cost(line)).sum::<usize>().min(page.room / 3);
        page.room -= for_lines;
        // No one paragraph may take all the room, or a long command would hide its reason.
        for (index, detail) in notice.details.iter().enumerate() {
            let is_last = index + 1 == notice.details.len() && folded_titles.is_empty();
            page.add(detail, if is_last { page.room } else { page.room * 2 / 3 });
        }
        for title in folded_titles {
            page.add(&format!("+ {title}"), page.room);
        }
        page.room += for_lines;
        let log_lines = page.ends_of(&lines);
        Self { headline, paragraphs: page.rows, log_lines }
    }

    pub fn whole(&self) -> String {
        let headline = std::slice::from_ref(&self.headline);
        [headline, &self.paragraphs, &self.log_lines].concat().join("\n")
    }

    /// For a service that shows the headline apart. It is never empty.
    pub fn under_headline(&self) -> String {
        let parts = [self.paragraphs.join("\n"), self.log_lines.join("\n")];
        match parts.join("\n\n").trim() {
            "" => self.headline.clone(),
            text => text.to_owned(),
        }
    }
}

struct Page {
    style: Style,
    room: usize,
    rows: Vec<String>,
}

impl Page {
    fn add(&mut self, row: &str, most: usize) {
        let shown = self.fit(row, most, self.style.disarm);
        self.rows.extend(shown);
    }

    /// Takes room for as much of the row as fits in `most`, unless that would say nothing.
    fn fit(&mut self, row: &str, most: usize, disarm: fn(&str) -> String) -> Option<String> {
        const LEAST_CUT: usize = 20;
        let mut shown = disarm(row);
        if self.cost(&shown) > most {
            let cut = |end: usize| disarm(&format!("{}{CUT_MARK}", &row[..end]));
            let ends: Vec<usize> = row.char_indices().map(|(at, _)| at).skip(LEAST_CUT).collect();
            let fitting = ends.partition_point(|end| self.cost(&cut(*end)) <= most);
            shown = cut(*ends[..fitting].last()?);
        }
        self.room -= self.cost(&shown);
        Some(shown)
    }

    /// A trace keeps its start and its end, as either may hold the cause.
    fn ends_of(&mut self, lines: &[String]) -> Vec<String> {
        let mut head = 0;
        let mut tail = lines.len();
        while head < tail {
            let is_heads_turn = head <= lines.len() - tail;
            let cost = self.cost(&lines[if is_heads_turn { head } else { tail - 1 }]);
            let Some(room) = self.room.checked_sub(cost) else { break };
            self.room = room;
            if is_heads_turn { head += 1 } else { tail -= 1 }
        }
        let gap =
            (head < tail).then(|| format!("… {} left out", counted((tail - head) as u64, "line")));
        lines[..head].iter().chain(&gap).chain(&lines[tail..]).cloned().collect()
    }

    /// The size of a disarmed row and its line break, as the service counts it.
    fn cost(&self, row: &str) -> usize {
        1 + (self.style.size)(row)
    }
}
