//! What the simulated server does in the course of an evening: boots, stops and outages.

use std::fs;
use std::io::Result;
use std::path::Path;

use super::World;
use super::world::ENGINE;

pub const RESOURCES: usize = 150;
/// How many further servers share a fault.
pub const FLEET: usize = 30;
pub const FAILING_SCRIPTS: [&str; 8] =
    ["bank", "casino", "clothes", "fuel", "garage", "housing", "phone", "taxi"];

/// The targets of the further servers, whose logs it creates.
pub fn fleet_config(folder: &Path) -> Result<String> {
    let mut config = String::new();
    for node in 1..=FLEET {
        fs::write(folder.join(node_log(node)), "")?;
        config += &format!(
            "\n[[target]]\nname = \"node-{node}\"\nlog = [{{ path = \"{}\" }}]\n",
            node_log(node)
        );
    }
    Ok(config)
}

pub fn fill_the_fleets_disks(folder: &Path) -> Result<()> {
    (1..=FLEET).try_for_each(|node| {
        fs::write(folder.join(node_log(node)), "backup: write error: No space left on device\n")
    })
}

fn node_log(node: usize) -> String {
    format!("node-{node}.log")
}

impl World {
    /// The same healthy boot each time, with the warnings that most servers have.
    pub fn boot(&mut self) -> Result<()> {
        self.print_as_txadmin("======== [4242] FXServer Starting - 1/2/2026, 8:00:00 PM")?;
        self.print("resources", "Scanning resources.")?;
        self.print("resources", &format!("Found {RESOURCES} resources."))?;
        let own = (1..)
            .map(|number| format!("{}_{number}", if number % 10 == 0 { "cars" } else { "script" }));
        let names: Vec<String> = self.running.iter().cloned().chain(own).take(RESOURCES).collect();
        for (position, name) in names.iter().enumerate() {
            if name.starts_with("cars") {
                let asset = format!(
                    "Asset {name}/body.ytd uses {}.0 MiB of physical memory.",
                    50 + position % 40
                );
                self.print(&format!("resources:{name}"), &asset)?;
            } else if position % 25 == 24 {
                let manifest = format!(
                    "Warning: {name} has an outdated manifest (__resource.lua instead of fxmanifest.lua)"
                );
                self.print(&format!("resources:{name}"), &manifest)?;
            }
            self.print("resources", &format!("Started resource {name}"))?;
        }
        self.print(ENGINE, "server thread hitch warning: timer interval of 2900 milliseconds")?;
        self.is_up = true;
        Ok(())
    }

    /// txAdmin announces the stop, and the ports shut.
    pub fn shut_down(&mut self, author: &str, message: &str) -> Result<()> {
        self.is_up = false;
        let event =
            format!(r#"{{\"delay\":5000,\"author\":\"{author}\",\"message\":\"{message}\"}}"#);
        self.print_as_txadmin(&format!(r#"txaEvent "serverShuttingDown" "{event}""#))
    }

    pub fn fail_a_query(&mut self, script: &str) -> Result<()> {
        self.print("script:oxmysql", &format!("Error: {script} was unable to execute a query!"))?;
        self.print("script:oxmysql", "Query: SELECT * FROM players WHERE id = ?")?;
        self.print("script:oxmysql", "connect ECONNREFUSED 127.0.0.1:3306")?;
        self.fail_a_script(script)
    }

    pub fn reconnect_to_the_database(&mut self) -> Result<()> {
        self.print("resources", "Stopping resource oxmysql")?;
        self.print("resources", "Started resource oxmysql")?;
        self.print("script:oxmysql", "[11.4.2-MariaDB] Database server connection established!")
    }

    pub fn fail_a_script(&mut self, script: &str) -> Result<()> {
        let error = format!(
            "SCRIPT ERROR: @{script}/server.lua:48: attempt to index a nil value (local 'row')"
        );
        self.print(&format!("script:{script}"), &error)
    }

    pub fn crash_a_visitor(&mut self, id: u64) -> Result<()> {
        self.note(
            1000 + id,
            &format!("visitor{id}"),
            "disconnected (Game crashed: GTA5.exe+16E9A5C)",
        )
    }
}
