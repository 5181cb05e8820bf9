//! `picket pack keygen` and `picket pack sign`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use dialoguer::Password;
use picket_core::text::printable;
use picket_engine::loading::{Loader, PackFile, key_id, sha256};
use serde_json::json;

use crate::cli::write_json;
use crate::distribution::keys;

const PASSWORD_VARIABLE: &str = "PICKET_KEY_PASSWORD";

#[derive(clap::Args)]
pub struct Keygen {
    /// Writes NAME.key, which is secret, and NAME.pub
    name: PathBuf,
    /// Leave the secret key unencrypted
    #[arg(long)]
    no_password: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Sign {
    /// .toml or .wasm packs
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A minisign secret key; its password is asked for, or read from PICKET_KEY_PASSWORD
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn keygen(args: &Keygen) -> Result<()> {
    let paths = keys::paths(&args.name)?;
    let twice = Password::new().with_confirmation("Once more", "They differ");
    let password = (!args.no_password).then(|| password(twice, ", or give --no-password"));
    let key = keys::generate(&paths, password.transpose()?)?;
    let [secret, public] = paths.each_ref().map(|path| path.to_string_lossy());
    let id = key_id(key.keynum());
    let key = key.to_base64();
    let out = &mut io::stdout();
    if args.json {
        let made =
            json!({ "secret_file": secret, "public_file": public, "key": key, "key_id": id });
        return Ok(write_json(out, &made)?);
    }
    let name = paths[1].file_stem().unwrap_or_default().to_string_lossy();
    writeln!(out, "Made the key {id}. Keep {secret} to yourself, and publish {public}.")?;
    writeln!(out, "Whoever trusts it adds this to their config:\n")?;
    Ok(writeln!(out, "[signatures.keys]\n{} = \"{key}\"", toml_edit::Key::new(name))?)
}

pub fn sign(args: &Sign) -> Result<()> {
    let loader = Loader::new()?;
    let tested = |path: &PathBuf| {
        let file = PackFile::read(path)?;
        loader.load(&file, None).map(|_| file)
    };
    let files: Vec<PackFile> = args.files.iter().map(tested).collect::<Result<_, _>>()?;
    let key = keys::open(&args.key, || password(Password::new(), ""))?;
    let id = key_id(key.keynum());
    let out = &mut io::stdout();
    for file in &files {
        let written = keys::sign(file, &key)?;
        let pack = file.path.to_string_lossy();
        let written = written.to_string_lossy();
        let sha256 = sha256(&file.bytes);
        if args.json {
            let signed =
                json!({ "file": pack, "signature_file": written, "sha256": sha256, "key_id": id });
            write_json(out, &signed)?;
        } else {
            writeln!(
                out,
                "Wrote {}, with the key {id}. Publish it beside the pack.",
                printable(&written)
            )?;
        }
    }
    Ok(())
}

fn password(prompt: Password, or_else: &str) -> Result<String> {
    if let Some(password) = std::env::var(PASSWORD_VARIABLE).ok().filter(|value| !value.is_empty())
    {
        return Ok(password);
    }
    ensure!(
        io::stdin().is_terminal() && io::stderr().is_terminal(),
        "there is no terminal to ask for the key's password; set {PASSWORD_VARIABLE}{or_else}"
    );
    Ok(prompt.with_prompt("The key's password").interact()?)
}
