//! The rules, by family.

mod client;
mod database;
mod resource;
mod script;
mod server;

pub use server::console;

use crate::registry::Registry;

pub fn declare(registry: &mut Registry) {
    script::declare(registry);
    database::declare(registry);
    server::declare(registry);
    resource::declare(registry);
    client::declare(registry);
}
