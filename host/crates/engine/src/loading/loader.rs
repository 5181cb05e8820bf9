//! Starts packs from their bytes.

use std::sync::Arc;

use anyhow::{Context, Result};
use picket_builtin::{BUILTIN_COMPONENTS, BUILTIN_PATTERN_PACKS, PATTERNS_COMPONENT};
use picket_core::diagnostic::Diagnostic;
use picket_core::text::{decode, with_lf};
use picket_core::unicode_hints;

use super::{PackFile, inline_tests, sha256, unstamp};
use crate::helpers::Helpers;
use crate::packs::{Origin, Pack};
use crate::sandbox::{LinkedComponent, Sandbox};

pub struct Loader {
    sandbox: Sandbox,
    /// Runs every pattern pack.
    patterns: LinkedComponent,
}

impl Loader {
    pub fn new() -> Result<Self> {
        let sandbox = Sandbox::new().context("cannot start the sandbox")?;
        Ok(Self { patterns: sandbox.prepare_builtin(PATTERNS_COMPONENT)?, sandbox })
    }

    /// Loads the built-in packs. Their inline tests run with Picket's own tests, not at every
    /// start.
    pub fn builtins(&self) -> Result<Vec<Arc<Pack>>> {
        let components = BUILTIN_COMPONENTS.iter().map(|&wasm| (Some(wasm), None));
        let pattern_packs = BUILTIN_PATTERN_PACKS.iter().map(|&text| (None, Some(text)));
        let all: Vec<_> = components.chain(pattern_packs).collect();
        let start = |&(wasm, text): &(Option<&[u8]>, Option<&str>)| {
            let template = match wasm {
                Some(wasm) => self.sandbox.prepare_builtin(wasm)?,
                None => self.patterns.clone(),
            };
            let source = text.map(str::to_owned);
            Ok(Arc::new(Pack::start(Origin::Builtin, None, template, source, None)?))
        };
        Helpers::shared().map(&all, start).into_iter().collect()
    }

    /// Compiles, checks and tests a pack. This may take long, and blocks nothing else.
    pub fn load(&self, file: &PackFile, previous: Option<&Pack>) -> Result<Arc<Pack>, Diagnostic> {
        let pack = self.start_untested(file, previous)?;
        inline_tests::run(&pack).map_err(|diagnostic| diagnostic.in_file(&file.path))?;
        pack.forget_health();
        Ok(pack)
    }

    /// For the commands that report on a pack's tests. What is to be used comes from `load`.
    pub fn start_untested(
        &self,
        file: &PackFile,
        previous: Option<&Pack>,
    ) -> Result<Arc<Pack>, Diagnostic> {
        let in_file = |diagnostic: Diagnostic| diagnostic.in_file(&file.path);
        let (template, source) = if PackFile::is_component(&file.path) {
            self.prepare(&file.bytes).map_err(in_file)?
        } else {
            let text =
                decode(&file.bytes).map_err(|error| Diagnostic::unreadable(&file.path, &error))?;
            (self.patterns.clone(), Some(text))
        };
        let origin = Origin::File(file.path.clone());
        let digest = Some(sha256(&file.bytes));
        let started =
            Pack::start(origin, digest, template, source.as_deref().map(with_lf), previous);
        let explained =
            |diagnostic| in_file(unicode_hints::explain(diagnostic, &source.unwrap_or_default()));
        started.map(Arc::new).map_err(explained)
    }

    fn prepare(&self, wasm: &[u8]) -> Result<(LinkedComponent, Option<String>), Diagnostic> {
        let (component, source) = unstamp(wasm)?;
        if *component == *PATTERNS_COMPONENT {
            return Ok((self.patterns.clone(), source));
        }
        let hint = "a .wasm pack is a whole component, such as `picket pack build` makes";
        let template = self.sandbox.prepare(&component);
        Ok((template.map_err(|error| Diagnostic::new(format!("{error:#}"), hint))?, source))
    }
}
