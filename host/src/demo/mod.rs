//! A small simulated game server, and what happens on it. Only the server is simulated: Picket
//! meets it through its usual logs, RCON and HTTP.

mod chat;
mod evening;
mod folder;
mod ports;
mod world;

pub use self::chat::Chat;
pub use self::evening::{FAILING_SCRIPTS, FLEET, RESOURCES, fill_the_fleets_disks, fleet_config};
pub use self::ports::Ports;
pub use self::world::{
    CRASHING_RESOURCE, FORGED_RESOURCE, LATE_RESOURCE, RESTARTED_RESOURCE, SharedWorld, World,
};

pub const TARGET: &str = "demo-city";

/// The evening has no folder, and samples no machine: a busy one would add troubles of its own.
pub fn config(ports: &Ports, listen: std::net::SocketAddr, is_evening: bool) -> String {
    let samples_machine = !is_evening;
    let root = if is_evening { String::new() } else { format!("root = {:?}", folder::ROOT) };
    format!(
        r#"banner = "Demo: the game server is simulated. Picket, its rules and its actions are real."
state_dir = "state"
packs_dir = "packs"
listen = "{listen}"

[[target]]
name = "{TARGET}"
{root}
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
