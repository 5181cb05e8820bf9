use picket_core::rights::UserRole;
use tempfile::{TempDir, tempdir};

use super::*;

fn with_tokens(operator: &str, agent: &str, sessions: PathBuf) -> Credentials {
    let accounts = Accounts::load(sessions.with_file_name("users.json"));
    Credentials::new(operator, agent, sessions, accounts)
}

fn start(folder: &TempDir) -> Credentials {
    with_tokens("operator", "agent", folder.path().join("sessions"))
}

fn session(credentials: &Credentials) -> String {
    credentials.sign_in(Bearer::Operator, 0).unwrap().unwrap().0
}

#[test]
fn a_ticket_signs_in_once_and_only_for_a_time() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let (ticket, expires) = credentials.issue_ticket(0).unwrap();
    assert_eq!(credentials.bearer(&ticket, expires), None);
    let bearer = credentials.bearer(&ticket, expires - 1).unwrap();
    assert!(credentials.sign_in(bearer, 0).unwrap().is_some());
    assert_eq!(credentials.sign_in(bearer, 0).unwrap(), None);
    assert_eq!(credentials.bearer(&ticket, 0), None);
}

#[test]
fn a_session_outlasts_a_restart_but_not_its_time_or_a_new_token() {
    let folder = tempdir().unwrap();
    let token = session(&start(&folder));
    let file = folder.path().join("sessions");
    let restarted = start(&folder);
    let bearer = restarted.bearer(&token, 7 * DAY - 1).unwrap();
    assert!(matches!(bearer, Bearer::Session(_)));
    assert_eq!(restarted.bearer(&token, 7 * DAY), None);
    assert_eq!(restarted.why_ended(&token, 7 * DAY), Some(SessionEnd::Expired));
    assert_eq!(restarted.why_ended(&format!("{token}0"), 7 * DAY), None);
    assert_eq!(restarted.bearer(&format!("{token}0"), 0), None);
    assert_eq!(restarted.sign_in(bearer, 0).unwrap(), None);
    assert_eq!(with_tokens("replaced", "agent", file.clone()).bearer(&token, 0), None);
    assert_eq!(with_tokens("operator", "operator", file.clone()).bearer(&token, 0), None);
    assert!(!fs::read_to_string(file).unwrap().contains(&token[4..]));
}

#[test]
fn signing_out_ends_one_session_or_all_for_good() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let tokens = [(); 2].map(|()| session(&credentials));
    let valid = |credentials: &Credentials| {
        tokens.each_ref().map(|token| credentials.bearer(token, 0).is_some())
    };
    credentials.sign_out(credentials.bearer(&tokens[0], 0).unwrap(), 0).unwrap();
    assert_eq!([valid(&credentials), valid(&start(&folder))], [[false, true]; 2]);
    let (ticket, _) = credentials.issue_ticket(0).unwrap();
    credentials.sign_out(Bearer::Operator, 0).unwrap();
    assert_eq!(credentials.bearer(&ticket, 0), None);
    assert_eq!([valid(&credentials), valid(&start(&folder))], [[false, false]; 2]);
}

#[test]
fn the_oldest_session_makes_room() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let tokens = [(); MAX_SESSIONS + 1].map(|()| session(&credentials));
    let ended = tokens.iter().filter(|token| start(&folder).bearer(token, 0).is_none());
    assert_eq!(ended.collect::<Vec<_>>(), [&tokens[0]]);
}

#[test]
fn sessions_work_though_they_cannot_be_saved() {
    let folder = tempdir().unwrap();
    let credentials = with_tokens("operator", "agent", folder.path().join("no/sessions"));
    let token = session(&credentials);
    credentials.sign_out(credentials.bearer(&token, 0).unwrap(), 0).unwrap();
    assert_eq!(credentials.bearer(&token, 0), None);

    // A folder in the file's place can be neither replaced nor deleted.
    fs::create_dir(folder.path().join("sessions")).unwrap();
    let error = start(&folder).sign_out(Bearer::Operator, 0).unwrap_err();
    assert!(error.to_string().contains("a restart would bring it back"));
}

fn invite_ana(credentials: &Credentials) -> String {
    let mut accounts = credentials.accounts();
    let new = Account::new(UserRole::Staff, None);
    credentials.invite(accounts.by_name.entry("ana".into()).or_insert(new), 0).unwrap()
}

fn accept(credentials: &Credentials, invitation: &str, now: Millis) -> Option<String> {
    let digest = credentials.digest(invitation);
    credentials.accept(digest, PasswordHash::of_nobody(), now).unwrap().map(|(token, _)| token)
}

#[test]
fn a_session_only_reads_after_twelve_hours_or_a_restart() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let anas = accept(&credentials, &invite_ana(&credentials), 0).unwrap();
    for token in [session(&credentials), anas] {
        let only_reads = |credentials: &Credentials, now| {
            credentials.caller(credentials.bearer(&token, now).unwrap(), now).unwrap().read_only
        };
        assert!(!only_reads(&credentials, 12 * HOUR - 1));
        assert!(only_reads(&credentials, 12 * HOUR) && only_reads(&start(&folder), 0));
    }
}

#[test]
fn an_invitation_works_once_for_two_days_and_the_next_ends_what_it_gave() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let [replaced, invitation] = [(); 2].map(|()| invite_ana(&credentials));
    assert_eq!(accept(&credentials, &replaced, 0), None);
    assert_eq!(accept(&credentials, &invitation, 2 * DAY), None);
    let session = accept(&credentials, &invitation, 2 * DAY - 1).unwrap();
    assert_eq!(accept(&start(&folder), &invitation, 0), None);

    let password = Bearer::Password(PasswordHash::of_nobody().digest());
    assert!(credentials.sign_in(password, 0).unwrap().is_some());
    invite_ana(&credentials);
    assert_eq!(credentials.bearer(&session, 0), None);
    assert_eq!(credentials.sign_in(password, 0).unwrap(), None);
}

#[test]
fn a_change_that_cannot_be_saved_holds_and_is_saved_later() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let session = accept(&credentials, &invite_ana(&credentials), 0).unwrap();
    let file = folder.path().join("users.json");
    fs::remove_file(&file).unwrap();
    fs::create_dir(&file).unwrap();
    let error = credentials.sign_out(credentials.bearer(&session, 0).unwrap(), 0).unwrap_err();
    assert!(error.to_string().contains("a restart would undo it"));
    assert_eq!(credentials.bearer(&session, 0), None);

    fs::remove_dir(&file).unwrap();
    assert_eq!(credentials.accounts().catch_up(), None);
    let restarted = start(&folder);
    assert!(restarted.accounts().by_name.contains_key("ana"));
    assert_eq!(restarted.bearer(&session, 0), None);
}

#[test]
fn a_session_is_fresh_for_ten_minutes_and_never_after_a_restart() {
    let folder = tempdir().unwrap();
    let credentials = start(&folder);
    let bearer = credentials.bearer(&session(&credentials), 0).unwrap();
    assert!(credentials.is_fresh(bearer, 10 * MINUTE - 1));
    assert!(!credentials.is_fresh(bearer, 10 * MINUTE));
    assert!(!start(&folder).is_fresh(bearer, 0));
}
