//! Writes the folder of a FiveM server.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How many files [`ServerFolder::generate`] gives each resource.
pub const FILES_PER_RESOURCE: usize = 50;
const SCRIPTS: usize = 8;
const ASSETS: usize = 20;
const RESOURCES_PER_CATEGORY: usize = 50;

pub struct ServerFolder {
    root: PathBuf,
}

/// The header of an asset that needs this much physical memory, up to 127 MiB.
pub fn asset_header(mib: u32) -> Vec<u8> {
    assert!(mib < 128);
    // Each of these is 16 pages of 64 KiB.
    let physical_flags: u32 = (mib << 17) | 7;
    [*b"RSC7", 13_u32.to_le_bytes(), [0; 4], physical_flags.to_le_bytes()].concat()
}

impl ServerFolder {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Each version of a file has a later time than the last, however quickly it is written.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let before = fs::metadata(&path).and_then(|metadata| metadata.modified());
        fs::write(&path, content).unwrap();
        if let Ok(before) = before {
            let later = SystemTime::now().max(before + Duration::from_secs(1));
            File::options().write(true).open(&path).unwrap().set_modified(later).unwrap();
        }
        self
    }

    /// Writes the manifest of `resources/PATH`. `declarations` starts on its line 3.
    pub fn resource(&self, path: &str, declarations: &str) -> &Self {
        let manifest = format!("fx_version 'cerulean'\ngame 'gta5'\n{declarations}\n");
        self.write(&format!("resources/{path}/fxmanifest.lua"), manifest)
    }

    /// Writes a server with no faults, whose resources are `res0`, `res1` and so on.
    pub fn generate(&self, resources: usize) {
        let mut cfg = "endpoint_add_tcp \"0.0.0.0:30120\"\nsv_maxclients 48\n".to_owned();
        for number in 0..resources {
            let category = format!("[group{}]", number / RESOURCES_PER_CATEGORY);
            let path = format!("{category}/res{number}");
            let library = "dependency 'res0'\nshared_script '@res0/server/part0.lua'\n";
            let own = "server_scripts { 'server/part0.lua', 'server/*.lua' }\n\
                       client_script 'client/**/*.lua'\n\
                       ui_page 'html/index.html'\nfiles { 'html/index.html', 'html/*.png' }";
            self.resource(&path, &format!("{}{own}", if number == 0 { "" } else { library }));
            let write = |file: String, content: &[u8]| {
                self.write(&format!("resources/{path}/{file}"), content);
            };
            for index in 0..SCRIPTS {
                let side = if index % 2 == 0 { "server" } else { "client" };
                write(format!("{side}/part{index}.lua"), script(number).as_bytes());
            }
            for index in 0..ASSETS {
                write(format!("stream/model{number}_{index}.ytd"), &asset_header(4));
            }
            write("html/index.html".to_owned(), b"<p>Hello</p>");
            for index in 0..FILES_PER_RESOURCE - SCRIPTS - ASSETS - 2 {
                write(format!("html/icon{index}.png"), b"\x89PNG");
            }
            if number % RESOURCES_PER_CATEGORY == 0 {
                writeln!(cfg, "ensure {category}").unwrap();
            }
        }
        self.write("server.cfg", cfg);
    }
}

/// About 3 KB.
fn script(resource: usize) -> String {
    let handler = |index| {
        format!(
            "-- Pays for one item.\nRegisterNetEvent('res{resource}:buy{index}', function(item, count)\n    \
             local price <const> = Config?.prices[item] or 0\n    \
             if count > 0 and price * count <= 5000 then\n        \
             exports.res0:pay(source, {{ amount = price * count, model = `prop_box` }})\n    \
             end\nend)\n\n"
        )
    };
    (0..11).map(handler).collect()
}
