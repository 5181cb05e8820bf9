//! A message as text that fits a service, and that can neither ping anyone nor be read as markup.
//!
//! Any part of a message may hold log text, so the whole of it goes in one code block. Escaping
//! each service's markup instead would have to keep up with three dialects.

use std::sync::LazyLock;

use picket_config::Service;
use picket_core::notice::Topic;
use picket_core::outbox::OutboxMessage;
use picket_core::text::{CUT_MARK, counted};
use regex::Regex;

const FENCE: &str = "```";
/// A zero-width space: the text looks the same, and means nothing to the service.
const BREAK: &str = "\u{200b}";
/// Kept free for the fence, and for saying how many lines were left out.
const RESERVE: usize = 60;

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(<)([@!#])|(@)(everyone|here|channel|all|所有人)").expect("a valid regex")
});

pub fn text(service: Service, message: &OutboxMessage) -> String {
    let OutboxMessage { notice, folded, folded_titles, also_on, .. } = message;
    let link = message.link.as_ref().map(|link| format!("\n{link}")).unwrap_or_default();
    let mut page = Page { service, room: limit(service) - RESERVE - link.len(), rows: Vec::new() };
    let label = match notice.event {
        Topic::Recovery => "ALL CLEAR".to_owned(),
        Topic::Digest => "DIGEST".to_owned(),
        _ => notice.severity.name().to_uppercase(),
    };
    let targets = match also_on.len() {
        0 => notice.target.clone(),
        others => counted(others as u64 + 1, "target"),
    };
    page.add(&format!("{label} on {targets}: {}", notice.title), page.room / 3);
    if !also_on.is_empty() {
        page.add(&format!("On {}, {}.", notice.target, also_on.join(", ")), page.room / 3);
        page.add(&format!("The rest is about {}.", notice.target), page.room);
    }
    let alike = u64::from(*folded) - also_on.len() as u64;
    if alike > 0 {
        page.add(&format!("With {} like it.", counted(alike, "more notice")), page.room);
    }

    let lines: Vec<String> = notice.lines.iter().map(|line| format!("| {line}")).collect();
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
    page.add_ends(&lines);

    let rows = page.rows.join("\n");
    match service {
        // WeCom's text messages have no markup, so they need no code block.
        Service::WeCom => rows + &link,
        _ => format!("{FENCE}\n{rows}\n{FENCE}{link}"),
    }
}

struct Page {
    service: Service,
    room: usize,
    rows: Vec<String>,
}

impl Page {
    /// Adds as much of the row as fits in `most`, unless that would say nothing.
    fn add(&mut self, row: &str, most: usize) {
        const LEAST_CUT: usize = 20;
        let mut row = row.to_owned();
        if self.cost(&row) > most {
            let cut = |end: usize| format!("{}{CUT_MARK}", &row[..end]);
            let ends: Vec<usize> = row.char_indices().map(|(at, _)| at).skip(LEAST_CUT).collect();
            let fitting = ends.partition_point(|end| self.cost(&cut(*end)) <= most);
            let Some(end) = ends[..fitting].last() else { return };
            row = cut(*end);
        }
        self.room -= self.cost(&row);
        self.rows.push(disarmed(self.service, &row));
    }

    /// A trace keeps its start and its end, as either may hold the cause.
    fn add_ends(&mut self, lines: &[String]) {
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
        let rows = lines[..head].iter().chain(&gap).chain(&lines[tail..]);
        self.rows.extend(rows.map(|row| disarmed(self.service, row)));
    }

    /// The size of a row and its line break, as the service counts it.
    fn cost(&self, row: &str) -> usize {
        let row = disarmed(self.service, row);
        1 + match self.service {
            // UTF-16 units are never fewer than characters, so this is safe for either count.
            Service::Discord | Service::Slack => row.encode_utf16().count(),
            _ => row.len(),
        }
    }
}

fn limit(service: Service) -> usize {
    match service {
        Service::Discord => 2000,
        Service::WeCom => 2048,
        Service::Slack => 4000,
        // Far below the gateway's limit, since a model reads it.
        Service::OpenClaw | Service::Webhook => 16 << 10,
    }
}

fn disarmed(service: Service, row: &str) -> String {
    let mut row = row.to_owned();
    // Two passes are needed, since the matches of one pass cannot overlap.
    for _ in 0..2 {
        row = MENTION.replace_all(&row, format!("${{1}}${{3}}{BREAK}${{2}}${{4}}")).into_owned();
        row = row.replace("``", &format!("`{BREAK}`"));
    }
    match service {
        Service::Slack => {
            unlinked(&row).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        }
        Service::WeCom => unlinked(&row),
        _ => row,
    }
}

/// For services that make links even inside a code block or plain text.
fn unlinked(row: &str) -> String {
    row.replace("://", &format!(":{BREAK}//")).replace("www.", &format!("www{BREAK}."))
}
