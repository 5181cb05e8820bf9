//! What FXServer prints as it boots.

use super::console::with_channel;

/// FXServer's own resources, which a server starts before any other.
const STOCK: [&str; 6] = ["sessionmanager", "monitor", "mapmanager", "chat", "hardcap", "rconlog"];
const DATABASE: &str = "oxmysql";
const KINDS: [&str; 10] =
    ["cars", "maps", "jobs", "shops", "wear", "phone", "homes", "garage", "radio", "police"];

/// The names of a server's resources, in the order in which they start.
pub fn resource_names(count: usize) -> Vec<String> {
    let stock = STOCK.into_iter().chain([DATABASE]).map(str::to_owned);
    let own = (0..).map(|number| format!("{}_{number}", KINDS[number % KINDS.len()]));
    stock.chain(own).take(count).collect()
}

/// The console's lines for a boot in which all of [`resource_names`] start, with the warnings that
/// healthy servers have: large assets, untidy manifests and a hitch. They are the same each time.
pub fn healthy_boot(resources: usize) -> Vec<String> {
    let names = resource_names(resources);
    let outdated: Vec<_> =
        names.iter().filter(|name| number_of("maps", name, 4).is_some()).collect();
    let mut lines = vec![with_channel("resources", "Scanning resources.")];
    for name in &outdated {
        let text = format!(
            "Warning: {name} has an outdated manifest (__resource.lua instead of fxmanifest.lua)"
        );
        lines.push(with_channel(&format!("resources:{name}"), &text));
    }
    let stray = "Warning: sql does not have a resource manifest (fxmanifest.lua)";
    lines.push(with_channel("resources:sql", stray));
    lines.push(with_channel("resources", &format!("Found {resources} resources.")));
    let count = match outdated.len() + 1 {
        1 => "1 warning was encountered.".to_owned(),
        count => format!("{count} warnings were encountered."),
    };
    lines.push(with_channel("resources", &count));
    lines.extend(licence_check());
    for name in &names {
        lines.extend(start_of(name));
    }
    if names.iter().any(|name| name == DATABASE) {
        let connected = "[11.4.2-MariaDB] Database server connection established!";
        lines.push(with_channel("script:oxmysql", connected));
    }
    for (thread, ms) in [("server", 600 + 20 * resources), ("sync", 140)] {
        let text = format!("{thread} thread hitch warning: timer interval of {ms} milliseconds");
        lines.push(with_channel("citizen-server-impl", &text));
    }
    lines
}

/// The lines before the first resource starts, on a server with nothing to warn of.
pub(super) fn quiet_opening(resources: usize) -> Vec<String> {
    let scan = ["Scanning resources.".to_owned(), format!("Found {resources} resources.")];
    scan.iter().map(|text| with_channel("resources", text)).chain(licence_check()).collect()
}

fn licence_check() -> [String; 2] {
    [
        "Authenticating server license key...",
        "Server license key authentication succeeded. Welcome!",
    ]
    .map(|text| with_channel("svadhesive", text))
}

fn start_of(name: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if !name.starts_with("cars") && !name.starts_with("maps") {
        let text = format!("Creating script environments for {name}");
        lines.push(with_channel("citizen-scripting-core", &text));
    }
    let warning = if let Some(number) = number_of("cars", name, 1) {
        let mib = 40 + number / 2 % 60;
        let mut text = format!("Asset {name}/body.ytd uses {mib}.0 MiB of physical memory.");
        if mib > 48 {
            text =
                format!("Warning: {text} Oversized assets can and WILL lead to streaming issues.");
        }
        Some(with_channel(&format!("resources:{name}:stream"), &text))
    } else {
        let text = "Warning: could not find file `html/logo.png` (defined in fxmanifest.lua:12)";
        number_of("phone", name, 5).map(|_| with_channel(&format!("resources:{name}"), text))
    };
    let suffix = if warning.is_some() { " (1 warning)" } else { "" };
    lines.extend(warning);
    lines.push(with_channel("resources", &format!("Started resource {name}{suffix}")));
    lines
}

/// The number in a name of this kind, for one in `every` of them.
fn number_of(kind: &str, name: &str, every: usize) -> Option<usize> {
    let number: usize = name.strip_prefix(kind)?.strip_prefix('_')?.parse().ok()?;
    (number / KINDS.len()).is_multiple_of(every).then_some(number)
}
