//! The simulated server's own folder.

use std::fs::{self, File};
use std::io::{Result, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub const ROOT: &str = "server-data";
const MANIFEST: &str = "fx_version 'cerulean'\ngame 'gta5'\n";
/// Older than any change that could make a resource a suspect.
const LONG_AGO: Duration = Duration::from_secs(90 * 24 * 3600);
/// An asset's header: its format and version, and flags that ask for 12 MiB.
const ASSET: [[u8; 4]; 4] =
    [*b"RSC7", 13_u32.to_le_bytes(), [0; 4], (12_u32 << 17 | 7).to_le_bytes()];

pub struct Folder(PathBuf);

impl Folder {
    /// It has these scripts and one car pack, none of which has changed for months.
    pub fn new(parent: &Path, scripts: &[&str], car_pack: &str) -> Result<Self> {
        let folder = Self(parent.join(ROOT));
        folder.write("server.cfg", b"ensure [city]\nensure [cars]\n", LONG_AGO)?;
        for name in scripts {
            let manifest = format!("{MANIFEST}server_script 'server.lua'\n");
            let place = format!("resources/[city]/{name}");
            folder.write(&format!("{place}/fxmanifest.lua"), manifest.as_bytes(), LONG_AGO)?;
            folder.write(&format!("{place}/server.lua"), b"print('ready')\n", LONG_AGO)?;
        }
        folder.add_car_pack(car_pack, "van", LONG_AGO)?;
        Ok(folder)
    }

    pub fn add_car_pack(&self, name: &str, model: &str, age: Duration) -> Result<()> {
        let place = format!("resources/[cars]/{name}");
        self.write(&format!("{place}/fxmanifest.lua"), MANIFEST.as_bytes(), age)?;
        self.write(&format!("{place}/stream/{model}.ytd"), ASSET.as_flattened(), age)
    }

    fn write(&self, name: &str, content: &[u8], age: Duration) -> Result<()> {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.0))?;
        let mut file = File::create(path)?;
        file.write_all(content)?;
        file.set_modified(SystemTime::now() - age)
    }
}
