//! Hands a message to a mail server, as plain text.
//!
//! A failure to start TLS is never a reason to go on without it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_smtp::authentication::{Credentials, Mechanism};
use async_smtp::commands::{AuthCommand, RsetCommand};
use async_smtp::error::Error;
use async_smtp::extension::{ClientId, ServerInfo};
use async_smtp::{EmailAddress, Envelope, SendableEmail, SmtpClient, SmtpTransport};
use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;
use picket_config::{Email, MailLogin, MailTls, Service};
use picket_core::outbox::{DeliveryOutcome, OutboxMessage};
use picket_core::time::{MINUTE, Millis};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, BufStream};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, ClientConfig};

use super::layout::{self, Layout};
use super::sender::{ANSWER_BYTES, ANSWER_WITHIN, CONNECT_WITHIN};

const LOGGED_IN: u16 = 235;
const PROMPT: u16 = 334;
const QUIT_WITHIN: Duration = Duration::from_secs(2);
/// A server that says "later" is limiting or greylisting, and counts quick retries against us.
const WAIT_WHEN_ASKED: Millis = MINUTE;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

type Session = SmtpTransport<BufStream<Box<dyn Stream>>>;

enum Fault {
    /// It may pass by itself.
    Outage(String),
    /// The server answered with this code and these words.
    Answer {
        code: String,
        words: String,
    },
    Setup {
        what: String,
        hint: &'static str,
    },
}

/// `quote` makes the server's own words safe to keep.
pub async fn send(
    email: &Email,
    message: &OutboxMessage,
    quote: impl Fn(&str) -> String,
) -> DeliveryOutcome {
    let mut session = match in_time(open(email)).await {
        Ok(session) => session,
        Err(fault) => return fault.outcome(&quote),
    };
    let content = compose(email, message);
    let mut faults = Vec::new();
    let mut is_broken = false;
    // Each recipient gets a copy of their own, so that one closed mailbox cannot silence the rest.
    for to in &email.to {
        let sent = if is_broken {
            Err(Fault::Outage("the connection broke".into()))
        } else {
            in_time(submit(&mut session, &email.from, to, &content)).await
        };
        if let Err(fault) = sent {
            is_broken = matches!(fault, Fault::Outage(_));
            faults.push((to, fault));
        }
    }
    quit(session).await;
    // If the server has gone, all are tried again. Mail programs know a repeat by its id.
    // Nor may a closed mailbox make a filter's verdict look like a fault of the whole channel.
    let is_rejection =
        |fault: &Fault| matches!(fault.outcome(&quote), DeliveryOutcome::Rejected(_));
    let telling = faults.iter().min_by_key(|(_, fault)| (!fault.may_pass(), !is_rejection(fault)));
    let Some((to, fault)) = telling else {
        return DeliveryOutcome::DELIVERED;
    };
    let outcome = fault.outcome(&quote);
    if is_broken || faults.len() == email.to.len() {
        return outcome;
    }
    let why = outcome.error().unwrap_or_default();
    let place = email.to.iter().position(|address| address == *to).unwrap_or_default() + 1;
    DeliveryOutcome::Partial(format!("others have it, but not address {place} in `to`: {why}"))
}

/// Connects and logs in, and sends nothing. Gives what went wrong, if anything did.
pub async fn try_login(email: &Email, quote: impl Fn(&str) -> String) -> Option<String> {
    match in_time(open(email)).await {
        Ok(session) => {
            quit(session).await;
            None
        }
        Err(fault) => fault.outcome(&quote).error().map(str::to_owned),
    }
}

/// A message always has the same id and date, so a retry is recognised.
fn compose(email: &Email, message: &OutboxMessage) -> Vec<u8> {
    let layout = Layout::of(Service::Email, message);
    let link = layout::link_row(message);
    let domain = email.from.rsplit('@').next().unwrap_or_default();
    let mut content = Vec::new();
    MessageBuilder::new()
        .from(("Picket", email.from.as_str()))
        .to(email.to.iter().map(String::as_str).collect::<Vec<_>>())
        .subject(layout.headline.as_str())
        .date(message.time / 1000)
        .message_id(format!("{}@{domain}", message.key))
        // Nobody's notice of absence is then sent back.
        .header("Auto-Submitted", Raw::new("auto-generated"))
        .text_body(format!("{}\n{link}", layout.under_headline()))
        .serialize(&mut content);
    content
}

async fn open(email: &Email) -> Result<Session, Fault> {
    let Email { server, tls, login, .. } = email;
    let connecting = timeout(CONNECT_WITHIN, TcpStream::connect((&*server.host, server.port)));
    let socket =
        connecting.await.map_err(io::Error::from).flatten().map_err(|error| {
            Fault::Outage(format!("cannot connect to the mail server: {error}"))
        })?;
    // The config goes by the host's name, which may lead anywhere.
    let is_local = socket.peer_addr().is_ok_and(|peer| peer.ip().to_canonical().is_loopback());
    if login.is_some() && *tls == MailTls::None && !is_local {
        let what = "the password would cross the network in clear text".into();
        return Err(Fault::Setup { what, hint: r#"set tls = "starttls""# });
    }
    let (reader, writer) = socket.into_split();
    let plain: Box<dyn Stream> =
        Box::new(tokio::io::join(reader.take(ANSWER_BYTES as u64), writer));
    let client = || SmtpClient::new().pipelining(false);
    let mut session = match tls {
        MailTls::None => Session::new(client(), BufStream::new(plain)).await?,
        MailTls::Implicit => Session::new(client(), encrypt(plain, &server.host).await?).await?,
        MailTls::StartTls => {
            let greeted = Session::new(client(), BufStream::new(plain)).await?;
            let buffered = greeted.starttls().await.map_err(|error| match error {
                Error::Client(_) => Fault::Setup {
                    what: "the mail server does not offer STARTTLS".into(),
                    hint: "use its port for TLS, which is 587 or 465",
                },
                other => other.into(),
            })?;
            // What is left in the buffer came in clear text, so it is dropped.
            let stream = encrypt(buffered.into_inner(), &server.host).await?;
            Session::new(client().without_greeting(), stream).await?
        }
    };
    if let Some(login) = login {
        log_in(&mut session, login).await?;
    }
    Ok(session)
}

async fn encrypt(plain: Box<dyn Stream>, host: &str) -> Result<BufStream<Box<dyn Stream>>, Fault> {
    let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(BuilderVerifierExt::with_platform_verifier)
        .map_err(|error| Fault::Setup {
            what: format!("cannot set up TLS: {error}"),
            hint: "install the system's CA certificates",
        })?;
    let name = ServerName::try_from(host.to_owned())
        .map_err(|error| Fault::Setup { what: error.to_string(), hint: "check `address`" })?;
    let connector = TlsConnector::from(Arc::new(config.with_no_client_auth()));
    let stream = connector.connect(name, plain).await.map_err(|error| {
        let hint = match error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>()) {
            Some(rustls::Error::InvalidCertificate(_)) => {
                "`address` must have the name on a certificate that this machine trusts"
            }
            Some(_) => "check the port in `address`, and `tls`",
            None => return Fault::from(Error::Io(error)),
        };
        Fault::Setup { what: format!("TLS failed: {error}"), hint }
    })?;
    Ok(BufStream::new(Box::new(stream)))
}

async fn log_in(session: &mut Session, login: &MailLogin) -> Result<(), Fault> {
    // The library's own choice goes on without a login if the server offers none that it knows.
    let offer = ServerInfo::from_response(&session.get_mut().ehlo(ClientId::default()).await?)?;
    let mut known = [Mechanism::Plain, Mechanism::Login].into_iter();
    let mechanism =
        known.find(|known| offer.supports_auth_mechanism(*known)).ok_or(Fault::Setup {
            what: "the mail server takes no password on this connection".into(),
            hint: "check the port in `address`, and `tls`; a relay may need no `user`",
        })?;
    let credentials = Credentials::new(login.user.clone(), login.password.reveal().to_owned());
    match authenticate(session, mechanism, &credentials).await {
        Ok(()) => Ok(()),
        Err(Error::Permanent(answer)) => Err(Fault::Setup {
            what: format!("it answered {} {}", answer.code, answer.message.join(" ")),
            hint: "check `user` and `password`; many providers want an app password",
        }),
        Err(other) => Err(other.into()),
    }
}

/// Servers word the two prompts of LOGIN as they like, and the library knows only some wordings.
/// So the prompts are answered by their order.
async fn authenticate(
    session: &mut Session,
    mechanism: Mechanism,
    credentials: &Credentials,
) -> Result<(), Error> {
    let prompts: &[_] = match mechanism {
        Mechanism::Login => &[None, Some("Username:"), Some("Password:")],
        _ => &[None],
    };
    for prompt in prompts {
        let command = AuthCommand::new(mechanism, credentials.clone(), prompt.map(str::to_owned))?;
        match session.get_mut().command(command).await? {
            answer if answer.has_code(LOGGED_IN) => return Ok(()),
            answer if answer.has_code(PROMPT) => {}
            _ => break,
        }
    }
    Err(Error::Client("it did not finish the login"))
}

async fn submit(session: &mut Session, from: &str, to: &str, content: &[u8]) -> Result<(), Fault> {
    let address = |text: &str| EmailAddress::new(text.to_owned()).expect("checked with the config");
    let envelope =
        Envelope::new(Some(address(from)), vec![address(to)]).expect("it has a recipient");
    let Err(error) = session.send(SendableEmail::new(envelope, content)).await else {
        return Ok(());
    };
    if matches!(error, Error::Permanent(_) | Error::Transient(_)) {
        // If this fails, so will the next recipient's copy.
        let _ = session.get_mut().command(RsetCommand).await;
    }
    Err(error.into())
}

/// The server has answered for each message by now, so a failure here changes nothing.
async fn quit(mut session: Session) {
    let _ = timeout(QUIT_WITHIN, session.quit()).await;
}

async fn in_time<T>(step: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    let late = |_| Fault::Outage("the mail server did not answer within 30s".into());
    timeout(ANSWER_WITHIN, step).await.map_err(late)?
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Permanent(answer) | Error::Transient(answer) => {
                Self::Answer { code: answer.code.to_string(), words: answer.message.join(" ") }
            }
            Error::Io(error) => {
                Self::Outage(format!("the connection to the mail server broke: {error}"))
            }
            other => Self::Setup {
                what: format!("its answer is not a mail server's: {other}"),
                hint: "check the port in `address`, and `tls`",
            },
        }
    }
}

impl Fault {
    fn may_pass(&self) -> bool {
        match self {
            Self::Outage(_) => true,
            Self::Answer { code, .. } => code.starts_with('4'),
            Self::Setup { .. } => false,
        }
    }

    fn outcome(&self, quote: &impl Fn(&str) -> String) -> DeliveryOutcome {
        match self {
            Self::Outage(what) => DeliveryOutcome::Later {
                why: format!("{} (hint: check `address`, `tls` and any firewall)", quote(what)),
                after: 0,
            },
            Self::Setup { what, hint } => {
                DeliveryOutcome::Refused(format!("{} (hint: {hint})", quote(what)))
            }
            Self::Answer { code, words } => {
                let why = format!("it answered {code} {}", quote(words));
                // A filter's verdict on one message must not hold up the ones behind it.
                let is_about_content = ["5.6.", "5.3.4"]
                    .iter()
                    .any(|status| words.starts_with(status))
                    || ["spam", "content"].iter().any(|word| words.to_lowercase().contains(word));
                match code.as_str() {
                    _ if self.may_pass() => DeliveryOutcome::Later { why, after: WAIT_WHEN_ASKED },
                    "552" => DeliveryOutcome::Rejected(why),
                    _ if is_about_content => DeliveryOutcome::Rejected(why),
                    "530" => {
                        DeliveryOutcome::Refused(format!("{why} (hint: it wants a login, or TLS)"))
                    }
                    _ => DeliveryOutcome::Refused(format!("{why} (hint: check `from` and `to`)")),
                }
            }
        }
    }
}
