//! `picket dashboard`: a link that signs a browser in.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_api::Role;
use picket_platform::private_files;

use super::args::ConfigChoice;

#[derive(clap::Args)]
pub struct Dashboard {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Link to the config's `public_url`, for another device
    #[arg(long)]
    public: bool,
    #[command(flatten)]
    config: ConfigChoice,
}

pub fn run(args: &Dashboard) -> Result<ExitCode> {
    let client = args.config.client(Role::Operator)?;
    let site = if args.public {
        anyhow::Context::context(client.status()?.public_url, "set `public_url` first")?
    } else {
        client.site()
    };
    let link = client.ticket()?.link(&site);
    writeln!(io::stdout(), "{link}")?;
    if io::stdout().is_terminal() {
        eprintln!("It signs one browser in, within 15 minutes.");
        if !args.no_open && !args.public {
            open(&link);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Opens the link only on a desktop. Elsewhere a text browser would take over the terminal and use
/// up the link.
pub fn open(link: &str) {
    let has_desktop = cfg!(target_os = "macos")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
    if has_desktop && let Err(error) = open_privately(link) {
        tracing::debug!("no browser could be opened: {error}");
    }
}

/// Any user can read a process's arguments, so the browser is given a page that leads to the link.
fn open_privately(link: &str) -> io::Result<()> {
    let path = private_files::cache_folder("sign-in")?.join("picket.html");
    let page = format!(
        "<!doctype html><title>Picket</title><meta http-equiv=\"refresh\" content=\"0; url={link}\">\n"
    );
    private_files::write(&path, &[page.as_bytes()])?;
    webbrowser::open(&path.to_string_lossy())
}
