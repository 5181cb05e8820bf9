//! A stand-in for Discord as a bot sees it, with one server and one channel. It was written from
//! Discord's API documentation. `rest` and `gateway` serve it, and the tests act as its people.

mod gateway;
mod rest;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use self::gateway::Gateway;
use crate::port::Port;

pub const TOKEN: &str = "MTMwMDAwMDAwMDAwMDAwMDAwOQ.stand-in.t0ken-of-the-bot";
pub const APPLICATION: &str = "1300000000000000009";
pub const CHANNEL: &str = "1300000000000000002";
pub const FORUM: &str = "1300000000000000003";
pub const STAFF_ROLE: &str = "1300000000000000042";
pub const MODERATOR: Person = Person { id: "1300000000000000007", roles: &[STAFF_ROLE] };
pub const PLAYER: Person = Person { id: "1300000000000000008", roles: &["1300000000000000043"] };
/// Every interaction's token starts with this.
pub const INTERACTION_TOKEN: &str = "aW50ZXJhY3Rpb246";

#[derive(Clone, Copy)]
pub struct Person {
    pub id: &'static str,
    pub roles: &'static [&'static str],
}

#[derive(Clone, Debug)]
pub struct Message {
    pub id: String,
    pub text: String,
    pub buttons: Vec<Value>,
    /// The roles that it alerted when it was posted.
    pub pinged: Vec<String>,
    pub edits: u32,
    nonce: Value,
}

/// A click or a command, and what its sender has seen of it.
#[derive(Clone, Debug, Default)]
pub struct Interaction {
    /// The `type` of the first answer.
    pub first_answer: Option<u64>,
    /// Each of these was shown to the sender alone.
    pub replies: Vec<String>,
    /// How many first answers came too late, or a second time.
    pub refused_answers: u32,
    is_void: bool,
    is_private: bool,
}

/// What goes wrong with one post or edit.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// For this many seconds.
    RateLimited(f64),
    /// It takes effect, and yet the answer is 502.
    AnswerLost,
    /// It is refused with this status and error code.
    Refused(u16, u32),
}

/// The server stops when this is dropped.
pub struct Discord {
    _port: Port,
    world: Shared,
}

type Shared = Arc<Mutex<World>>;

struct World {
    address: SocketAddr,
    gateway: Gateway,
    messages: Vec<Message>,
    messages_made: u64,
    interactions: Vec<Interaction>,
    commands: Vec<String>,
    faults: VecDeque<Fault>,
    interactions_endpoint: Option<String>,
    bad_tokens: u32,
}

impl Message {
    /// Those of the buttons that can be clicked.
    pub fn labels(&self) -> Vec<&str> {
        let enabled = self.buttons.iter().filter(|button| button["disabled"] != true);
        enabled.filter_map(|button| button["label"].as_str()).collect()
    }

    #[track_caller]
    pub fn custom_id(&self, label: &str) -> &str {
        let button = self.buttons.iter().find(|button| button["label"] == label);
        button.and_then(|button| button["custom_id"].as_str()).expect("the message has that button")
    }
}

impl Discord {
    pub fn start() -> Self {
        let mut port = Port::reserve();
        let world = Arc::new(Mutex::new(World {
            address: port.address,
            gateway: Gateway::default(),
            messages: Vec::new(),
            messages_made: 0,
            interactions: Vec::new(),
            commands: Vec::new(),
            faults: VecDeque::new(),
            interactions_endpoint: None,
            bad_tokens: 0,
        }));
        port.serve(gateway::routes().fallback(rest::receive).with_state(world.clone()));
        Self { _port: port, world }
    }

    /// A `[[notify]]` table that leads here, and lists nobody. More keys may follow it.
    pub fn config(&self) -> String {
        let url = format!("http://{}/api/v10", self.world().address);
        format!(
            "\n[[notify]]\nkind = 'discord'\nurl = '{url}'\ntoken = '{TOKEN}'\nchannel = '{CHANNEL}'\n"
        )
    }

    pub fn messages(&self) -> Vec<Message> {
        self.world().messages.clone()
    }

    pub fn delete(&self, message: &Message) {
        self.world().messages.retain(|kept| kept.id != message.id);
    }

    /// The message may be an old copy, as on a phone that has not caught up. Gives the click's number.
    #[track_caller]
    pub fn click(&self, person: Person, message: &Message, label: &str) -> usize {
        let data = json!({ "custom_id": message.custom_id(label), "component_type": 2 });
        let message = json!({ "id": message.id, "channel_id": CHANNEL, "content": message.text });
        self.interact(person, json!({ "type": 3, "data": data, "message": message }))
    }

    /// Types a slash command, which the bot must have registered.
    #[track_caller]
    pub fn command(&self, person: Person, name: &str) -> usize {
        assert!(self.commands().iter().any(|known| known == name), "there is no /{name}");
        self.interact(person, json!({ "type": 2, "data": { "id": "1", "name": name, "type": 1 } }))
    }

    pub fn commands(&self) -> Vec<String> {
        self.world().commands.clone()
    }

    pub fn interaction(&self, number: usize) -> Interaction {
        self.world().interactions[number].clone()
    }

    /// As when its three seconds have passed.
    pub fn expire(&self, number: usize) {
        self.world().interactions[number].is_void = true;
    }

    /// Each call makes one more post or edit fail.
    pub fn fail_next(&self, fault: Fault) {
        self.world().faults.push_back(fault);
    }

    pub fn set_interactions_endpoint(&self, url: &str) {
        self.world().interactions_endpoint = Some(url.to_owned());
    }

    /// How many requests were answered with 401, which count towards a ban.
    pub fn bad_tokens(&self) -> u32 {
        self.world().bad_tokens
    }

    fn interact(&self, person: Person, mut event: Value) -> usize {
        let mut world = self.world();
        let number = world.interactions.len();
        world.interactions.push(Interaction::default());
        event["id"] = number.to_string().into();
        event["token"] = format!("{INTERACTION_TOKEN}{number}").into();
        event["application_id"] = APPLICATION.into();
        event["guild_id"] = "1300000000000000001".into();
        event["channel_id"] = CHANNEL.into();
        // Everyone is an administrator there, which must give them nothing in Picket.
        event["member"] =
            json!({ "user": { "id": person.id }, "roles": person.roles, "permissions": "8" });
        world.gateway.dispatch("INTERACTION_CREATE", event);
        number
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}
