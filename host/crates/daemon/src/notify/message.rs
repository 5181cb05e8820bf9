//! Makes a notice fit to leave: redacted, printable and bounded.

use anyhow::{Result, anyhow};
use picket_config::{Channel, Service};
use picket_core::finding::Severity;
use picket_core::notice::{Cause, Notice, Topic};
use picket_core::outbox::OutboxMessage;
use picket_core::redact::{Level, Redactor};
use picket_core::text::{clipped, printable};
use picket_core::time::Millis;
use reqwest::Url;

use super::paging;

const LINE_BYTES: usize = 400;
const DETAIL_BYTES: usize = 2000;
const MAX_DETAILS: usize = 16;
const MAX_LINES: usize = 100;

pub fn write(
    notice: &Notice,
    cause: Cause,
    time: Millis,
    redactor: &Redactor,
) -> Result<OutboxMessage> {
    // Text is cut only after it is redacted, since half a secret would not be recognised.
    let line = |text: &str| clipped(printable(&redactor.redact(text, Level::Outgoing)), LINE_BYTES);
    // The lines are redacted together, because a private key spans several.
    let each = |texts: &[String], bytes| -> Vec<String> {
        let whole = redactor.redact(&texts.join("\n"), Level::Outgoing);
        whole.lines().map(|text| clipped(printable(text), bytes)).collect()
    };
    let mut details = each(&notice.details, DETAIL_BYTES);
    details.truncate(MAX_DETAILS);
    let mut lines = each(&notice.lines, LINE_BYTES);
    if lines.len() > MAX_LINES {
        let middle = MAX_LINES / 2..lines.len() - MAX_LINES / 2;
        lines.splice(middle.clone(), [format!("… {} lines left out", middle.len())]);
    }
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(|error| anyhow!("there is no randomness: {error}"))?;
    Ok(OutboxMessage {
        key: format!("picket-{:032x}", u128::from_le_bytes(random)),
        time,
        notice: Notice {
            target: line(&notice.target),
            title: line(&notice.title),
            details,
            lines,
            owner: notice.owner.clone(),
            ..*notice
        },
        cause,
        link: None,
        folded: 0,
        folded_titles: Vec::new(),
        also_on: Vec::new(),
    })
}

/// A message can wait for days, and a reload may have added a secret since it was written.
pub fn masked_again(message: &OutboxMessage, redactor: &Redactor) -> OutboxMessage {
    let mut message = message.clone();
    let Notice { title, details, lines, .. } = &mut message.notice;
    for text in details.iter_mut().chain(lines).chain(&mut message.folded_titles).chain([title]) {
        *text = redactor.redact(text, Level::Configured);
    }
    message
}

/// It holds no token, and opening it changes nothing.
pub fn link(
    public_url: &Url,
    OutboxMessage { notice, cause, .. }: &OutboxMessage,
) -> Option<String> {
    match cause {
        Cause::Action { id } if notice.event == Topic::Approval => {
            Some(format!("{public_url}#/approvals/{id}"))
        }
        Cause::Incident { id, .. } => Some(format!("{public_url}#/incidents/{id}")),
        _ => None,
    }
}

/// For `picket notify test`: what to send to this channel, in order.
pub fn trial(channel: &Channel, is_critical: bool, now: Millis) -> Result<Vec<OutboxMessage>> {
    let notice = Notice {
        event: Topic::Incident,
        severity: if is_critical { Severity::Critical } else { Severity::Info },
        target: "picket".to_owned(),
        title: "This is a test".to_owned(),
        details: vec!["Someone ran `picket notify test`. Nothing needs doing.".to_owned()],
        lines: Vec::new(),
        owner: None,
    };
    let message = write(&notice, Cause::Other, now, &Redactor::default())?;
    // A critical alert is left open, since one that is closed at once may never ring.
    let is_closed = channel.service == Service::PagerDuty && !is_critical;
    let closing = is_closed.then(|| paging::closing(message.key.clone(), now));
    Ok([message].into_iter().chain(closing).collect())
}
