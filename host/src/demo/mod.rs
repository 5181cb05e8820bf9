//! A small simulated game server, and what happens on it. Only the server is simulated: Picket
//! meets it through its usual logs, RCON and HTTP.

mod chat;
mod evening;
mod ports;
mod world;

pub use self::chat::Chat;
pub use self::evening::{FAILING_SCRIPTS, FLEET, RESOURCES, fill_the_fleets_disks, fleet_config};
pub use self::ports::Ports;
pub use self::world::{CRASHING_RESOURCE, FORGED_RESOURCE, LATE_RESOURCE, SharedWorld, World};

pub const TARGET: &str = "demo-city";

pub fn config(ports: &Ports, listen: std::net::SocketAddr, samples_machine: bool) -> String {
    format!(
        r#"banner = "Demo: the game server is simulated. Picket, its rules and its actions are real."
state_dir = "state"
packs_dir = "packs"
listen = "{listen}"

[[target]]
name = "{TARGET}"
health = {{ every = "2s", machine = {samples_machine} }}
log = [{{ path = "{}" }}, {{ path = "{}" }}]
game = {{ address = "{}" }}
rcon = {{ address = "{}", password = "{}" }}
"#,
        world::CONSOLE_LOG,
        world::PLAYERS_LOG,
        ports.http,
        ports.rcon,
        ports.password,
    )
}
