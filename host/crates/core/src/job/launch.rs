//! A command to start.

use std::collections::BTreeMap;
use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::text::clipped;

const MAX_BYTES: usize = 96 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub argv: Vec<String>,
    pub cwd: String,
    pub env: BTreeMap<String, String>,
    /// It was a line with shell syntax, which no allow-list covers.
    pub shell: bool,
}

/// How to find a job's processes again after a crash.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProcessIdentity {
    /// A value in the environment of the job's processes. It is saved before they start.
    pub marker: String,
    /// The id of their process group and its leader.
    pub pid: Option<u32>,
    /// When the leader started, which tells it from a later process with its id.
    pub birth: Option<String>,
    /// The id of their session. A process that leaves it, as a daemon does, is no longer the job's.
    pub session: Option<u32>,
    /// The command that ran them as another user, if any. It is needed again to signal them.
    pub launcher: Vec<String>,
}

impl Launch {
    /// From words or from a line. The folder's links are resolved, so that what is approved is
    /// where it runs.
    pub fn new(
        argv: Option<Vec<String>>,
        line: Option<&str>,
        cwd: &str,
        env: BTreeMap<String, String>,
    ) -> Result<Self, Diagnostic> {
        let (argv, shell) = match (argv, line.map(str::trim)) {
            (Some(argv), None) => (argv, false),
            (None, Some(line)) if has_shell_syntax(line) => {
                (["/bin/sh", "-c", line].map(String::from).into(), true)
            }
            (None, Some(line)) => {
                let unclosed =
                    || Diagnostic::new("the command has a quote that is not closed", "close it");
                (shlex::split(line).ok_or_else(unclosed)?, false)
            }
            _ => {
                return Err(Diagnostic::new(
                    "there must be one command",
                    "give `argv` or `command`",
                ));
            }
        };
        if argv.first().is_none_or(|program| program.is_empty() || program.starts_with('-')) {
            return Err(Diagnostic::new("the command names no program", "start it with one"));
        }
        let texts = || argv.iter().chain(env.keys()).chain(env.values());
        if texts().map(|text| text.len() + 1).sum::<usize>() > MAX_BYTES
            || texts().any(|text| text.contains('\0'))
        {
            return Err(Diagnostic::new(
                "the command is over 96 KiB, or has a NUL in it",
                "put the data in a file",
            ));
        }
        if env.keys().any(|name| name.is_empty() || name.contains('=')) {
            return Err(Diagnostic::new(
                "a variable's name is empty or has `=` in it",
                "correct it",
            ));
        }
        let folder = Some(Path::new(cwd))
            .filter(|path| path.is_absolute())
            .and_then(|path| path.canonicalize().ok());
        let folder = folder
            .filter(|path| path.is_dir())
            .and_then(|path| path.into_os_string().into_string().ok());
        let cwd = folder.ok_or_else(|| {
            let message = format!("there is no folder `{}`", clipped(cwd, 200));
            Diagnostic::new(message, "give the whole path of one that the daemon's user can enter")
        })?;
        Ok(Self { argv, cwd, env, shell })
    }

    pub fn line(&self) -> String {
        shlex::try_join(self.argv.iter().map(String::as_str)).unwrap_or_default()
    }
}

/// Whether a shell would do more with the line than split it into words.
fn has_shell_syntax(line: &str) -> bool {
    let mut quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '$' | '`') => return true,
            (None, '\'' | '"') => quote = Some(character),
            (None, _) if "|&;<>()*?[]{}~#!\n\r".contains(character) => return true,
            _ => {}
        }
    }
    // As in `PORT=3000 npm start`.
    line.split_whitespace().next().is_some_and(|first| first.contains('='))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn launch(line: &str) -> Result<Launch, Diagnostic> {
        Launch::new(None, Some(line), "/", BTreeMap::new())
    }

    #[test]
    fn only_real_shell_syntax_needs_a_shell() {
        for plain in
            ["npm run dev -- --port=3000", r#"node -e "f(1); g('*')""#, r"echo 'a $b' c\;d"]
        {
            assert!(!launch(plain).unwrap().shell, "{plain}");
        }
        for line in [
            "a; b", "a | b", "a > f", "a \"$b\"", "a `b`", "a\nb", "a *.js", "a ~/b", "PORT=1 a",
            "a #b",
        ] {
            assert_eq!(launch(line).unwrap().argv, ["/bin/sh", "-c", line]);
        }
        assert!(["", "a 'b", "--help"].iter().all(|line| launch(line).is_err()));
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(300))]

        #[test]
        fn a_line_taken_as_plain_has_the_words_that_a_shell_finds(rest in r#"[ab '"\\;$*=]{0,10}"#) {
            let line = format!(r"printf '%s\0' x {rest}");
            if let Ok(Launch { argv, shell: false, .. }) = launch(&line) {
                let printed = std::process::Command::new("sh").args(["-c", line.trim()]).output().unwrap();
                let words: String = argv[2..].iter().map(|word| format!("{word}\0")).collect();
                prop_assert_eq!(String::from_utf8(printed.stdout).unwrap(), words);
            }
        }
    }
}
