//! Who else can get at the config's file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use picket_config::Config;
use picket_connectors::Check;
use picket_core::redact::Level;

pub fn exposure(path: &Path, config: &Config) -> Vec<Check> {
    exposure_with(&fs::read_to_string(path).unwrap_or_default(), path, config)
}

/// As if the file held this text.
pub fn exposure_with(text: &str, path: &Path, config: &Config) -> Vec<Check> {
    let mode = fs::metadata(path).map_or(0, |file| file.permissions().mode());
    let holds_secrets = config.redactor.redact(text, Level::Configured) != text;
    let chmod = format!("run `chmod 600 {}`", path.display());
    let warnings = [
        (mode & 0o022 != 0).then(|| {
            Check::warning("other users can change it, and so run commands as you", &chmod)
        }),
        (holds_secrets && mode & 0o044 != 0)
            .then(|| Check::warning("other users can read the secrets in it", &chmod)),
        repository_of(path).filter(|_| holds_secrets).map(|repository| {
            let message =
                format!("it holds secrets, and is inside the repository {}", repository.display());
            Check::warning(
                message,
                "move it to ~/.config/picket, or write each secret as ${VARIABLE}",
            )
        }),
    ];
    warnings.into_iter().flatten().collect()
}

pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
