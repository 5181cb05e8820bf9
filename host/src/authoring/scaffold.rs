//! A new pack that works as it is.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;
use picket_core::text::is_name;
use picket_daemon::pack_editor;
use picket_platform::whole_file::Hidden;

use super::sdk;

const CRATE_MANIFEST: &str = include_str!("../../templates/rust/manifest.toml");
const CRATE_LIBRARY: &str = include_str!("../../templates/rust/lib.rs");

pub struct Scaffold {
    pub name: String,
    /// The file of a pattern pack, or the folder of a crate.
    pub path: PathBuf,
}

impl Scaffold {
    /// `path` is the pack's name, perhaps after a folder and before `.toml`.
    pub fn pattern_pack(path: &Path) -> Result<Self, Diagnostic> {
        let has_extension =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let name = name_of(&if has_extension { path.with_extension("") } else { path.into() })?;
        let new = Self { path: path.with_file_name(format!("{name}.toml")), name };
        let written = create_file(&new.path, pack_editor::template(&new.name).as_bytes());
        new.outcome(written)
    }

    pub fn rust_crate(path: &Path) -> Result<Self, Diagnostic> {
        let new = Self { name: name_of(path)?, path: path.to_owned() };
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
            fs::create_dir(path)?;
            // A partly written crate would block the next attempt.
            new.write_crate().inspect_err(|_| drop(fs::remove_dir_all(path)))
        });
        new.outcome(written)
    }

    fn write_crate(&self) -> io::Result<()> {
        let own = [
            ("Cargo.toml", CRATE_MANIFEST),
            ("src/lib.rs", CRATE_LIBRARY),
            (".gitignore", "/target\n"),
        ];
        for (path, template) in own {
            create_file(&self.path.join(path), self.fill(template).as_bytes())?;
        }
        let folder = self.path.join("sdk");
        for (path, text) in sdk::files() {
            create_file(&folder.join(path), text.as_bytes())?;
        }
        Ok(())
    }

    fn fill(&self, template: &str) -> String {
        // With this prefix, no name is a keyword, starts with a digit or is a dependency's.
        let crate_name = format!("picket-pack-{}", self.name.replace('.', "-").to_lowercase());
        template.replace("CRATE_NAME", &crate_name).replace("PACK_NAME", &self.name)
    }

    fn outcome(self, written: io::Result<()>) -> Result<Self, Diagnostic> {
        let Err(error) = written else { return Ok(self) };
        let diagnostic = if error.kind() == ErrorKind::AlreadyExists && self.path.exists() {
            Diagnostic::new("it already exists", "choose another name, or move it away")
        } else {
            Diagnostic::new(
                format!("cannot write it: {error}"),
                "choose a folder that you can write",
            )
        };
        Err(diagnostic.in_file(&self.path))
    }
}

fn name_of(path: &Path) -> Result<String, Diagnostic> {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    // A packs folder passes over hidden files, and a command takes a dash for a flag.
    if is_name(&name) && !name.starts_with(['.', '-']) {
        return Ok(name.into_owned());
    }
    let hint = "use up to 64 letters, digits, `-`, `_` and `.`, and start with a letter or digit";
    Err(Diagnostic::new(format!("`{name}` cannot name a pack"), hint))
}

fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Hidden::shared(path, bytes)?.create()
}
