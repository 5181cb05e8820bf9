//! Keeps the session, and rations logins.
//!
//! txAdmin blocks an address after 10 logins in 15 minutes, good ones included, and that can lock
//! out the people who share it.

use picket_core::secret::Secret;
use picket_core::time::{MINUTE, Millis};
use reqwest::StatusCode;
use reqwest::header::{COOKIE, HeaderMap, SET_COOKIE};
use serde::{Deserialize, Serialize};

use super::answers::Reply;
use crate::Failure;
use crate::http::{HttpResponse, secret_header};

const WINDOW: Millis = 15 * MINUTE;
/// Half of the panel's limit. The rest is for people.
const LOGINS_PER_WINDOW: usize = 5;
const MAX_SESSIONS: usize = 8;

/// One panel's recent logins. Sessions are saved with them, so that a restart costs none.
#[derive(Default, Serialize, Deserialize)]
pub struct Logins {
    /// Oldest first, as are the attempts.
    sessions: Vec<Session>,
    attempts: Vec<Attempt>,
}

/// It has no `Debug`, since it proves a login.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    account: String,
    cookies: String,
    csrf_token: String,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    time: Millis,
    account: String,
    refusal: Option<Refusal>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Refusal {
    WrongPassword,
    Blocked,
}

/// A digest that changes with the password, so that a corrected one is tried at once.
pub fn account_of(user: &str, password: &Secret) -> String {
    blake3::hash(format!("{user}\0{}", password.reveal()).as_bytes()).to_string()
}

impl Logins {
    pub fn session(&self, account: &str) -> Option<Session> {
        self.sessions.iter().rfind(|session| session.account == account).cloned()
    }

    /// Leaves a newer session alone, which another caller may have opened since.
    pub fn forget(&mut self, refused: &Session) {
        self.sessions.retain(|session| session != refused);
    }

    /// Counts an attempt, or says why none may be made now.
    pub fn begin(&mut self, account: &str, now: Millis) -> Result<(), Failure> {
        for attempt in &mut self.attempts {
            // A clock that was set back must not prolong the wait.
            attempt.time = attempt.time.min(now);
        }
        self.attempts.retain(|attempt| now < attempt.time + WINDOW);
        let with_wait = |cause: Failure, attempt: &Attempt| {
            let minutes = (attempt.time + WINDOW - now).div_ceil(MINUTE);
            let message =
                format!("{}; the next login can be tried in {minutes} min", cause.message);
            Err(Failure { message, ..cause })
        };
        for attempt in self.attempts.iter().rev() {
            if let Some(refusal) = attempt.refusal
                && (refusal == Refusal::Blocked || attempt.account == account)
            {
                return with_wait(refusal.failure(), attempt);
            }
        }
        if self.attempts.len() >= LOGINS_PER_WINDOW {
            let cause = Failure::not_sent("Picket has used its share of txAdmin's login limit")
                .hint("check whether txAdmin keeps restarting, or a proxy drops its cookie");
            return with_wait(cause, &self.attempts[0]);
        }
        self.attempts.push(Attempt { time: now, account: account.to_owned(), refusal: None });
        Ok(())
    }

    pub fn finish(
        &mut self,
        account: &str,
        answer: &HttpResponse,
        now: Millis,
    ) -> Result<Session, Failure> {
        let reply = Reply::from(answer);
        if let Some(session) = session_in(account, answer, &reply) {
            self.sessions.retain(|older| older.account != account);
            self.sessions.drain(..self.sessions.len().saturating_sub(MAX_SESSIONS - 1));
            self.sessions.push(session.clone());
            return Ok(session);
        }
        let error = reply.text("error").unwrap_or_else(|| format!("no session ({})", reply.status));
        let refusal = if error.starts_with("Wrong ") {
            Refusal::WrongPassword
        } else if reply.status == StatusCode::TOO_MANY_REQUESTS || error.starts_with("Too many ") {
            Refusal::Blocked
        } else {
            return Err(Failure::not_sent(format!("the login to txAdmin failed: {error}"))
                .hint("check that the panel is set up, and that any proxy passes its cookie"));
        };
        if let Some(attempt) = self.attempts.iter_mut().rfind(|attempt| attempt.account == account)
        {
            attempt.time = now;
            attempt.refusal = Some(refusal);
        }
        Err(refusal.failure())
    }
}

impl Refusal {
    fn failure(self) -> Failure {
        match self {
            Self::WrongPassword => Failure::not_sent("txAdmin refused the user name or password")
                .hint("use an admin's name and password from the panel, not a Cfx.re login"),
            Self::Blocked => Failure::not_sent("txAdmin has blocked logins from this address")
                .hint("wait 15 minutes, and look for another program that logs in from here"),
        }
    }
}

impl Session {
    /// A value that cannot be a header is left out, and the panel then turns the session away.
    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some((cookies, token)) =
            secret_header(&self.cookies).zip(secret_header(&self.csrf_token))
        {
            headers.insert(COOKIE, cookies);
            headers.insert("x-txadmin-csrftoken", token);
        }
        headers
    }
}

/// Cookie names have colons, which a cookie jar may refuse, so each goes back as it came.
fn session_in(account: &str, answer: &HttpResponse, reply: &Reply) -> Option<Session> {
    let headers = answer.headers.get_all(SET_COOKIE).iter();
    let cookies: Vec<_> =
        headers.filter_map(|header| header.to_str().ok()?.split(';').next()).collect();
    let token = reply.json["csrfToken"].as_str().filter(|_| !cookies.is_empty())?;
    Some(Session {
        account: account.to_owned(),
        cookies: cookies.join("; "),
        csrf_token: token.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use picket_core::time::DAY;
    use reqwest::header::HeaderValue;

    use super::*;

    fn answer(cookies: &[&'static str], body: &str) -> HttpResponse {
        let headers =
            cookies.iter().map(|cookie| (SET_COOKIE, HeaderValue::from_static(cookie))).collect();
        HttpResponse { status: StatusCode::OK, headers, body: body.into() }
    }

    fn paused_and_spent(start: Millis) -> [Logins; 2] {
        let mut paused = Logins::default();
        paused.begin("a", start).unwrap();
        assert!(paused.finish("a", &answer(&[], r#"{"error":"Wrong password"}"#), start).is_err());
        let mut spent = Logins::default();
        for _ in 0..LOGINS_PER_WINDOW {
            spent.begin("a", start).unwrap();
        }
        [paused, spent]
    }

    #[test]
    fn every_cookie_goes_back_as_given_and_is_hidden() {
        let answer = answer(&["tx:a:b=one; path=/", "lb=two=="], r#"{"csrfToken":"three"}"#);
        let headers = Logins::default().finish("a", &answer, DAY).unwrap().headers();
        assert_eq!(headers[COOKIE], "tx:a:b=one; lb=two==");
        let shown = format!("{headers:?}");
        assert!(!shown.contains("one") && !shown.contains("three"), "{shown}");
    }

    #[test]
    fn a_pause_and_a_spent_share_end_with_the_window() {
        for mut logins in paused_and_spent(DAY) {
            let failure = logins.begin("a", DAY + WINDOW / 3).unwrap_err();
            assert!(failure.message.ends_with("in 10 min"), "{failure}");
            logins.begin("a", DAY + WINDOW).unwrap();
        }
    }

    #[test]
    fn a_clock_that_is_set_back_neither_ends_nor_prolongs_the_wait() {
        for mut logins in paused_and_spent(2 * DAY) {
            logins.begin("a", DAY).unwrap_err();
            logins.begin("a", DAY + WINDOW).unwrap();
        }
    }
}
