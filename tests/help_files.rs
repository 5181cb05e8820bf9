//! `picket completions` and `picket man`, as real shells and `man` read them.

use std::fs;

use crate::support::{Ran, Scratch, assert_has};

/// Each command, as the words after `picket`, with its help.
pub fn commands(scratch: &Scratch) -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    let mut unread = vec![Vec::<String>::new()];
    while let Some(words) = unread.pop() {
        let asked = scratch.command(&["help"]).args(&words).output().unwrap();
        let help = String::from_utf8(asked.stdout).unwrap();
        let listing = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listing
            .take_while(|line| !line.is_empty())
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        unread.extend(names.map(|name| [&words[..], &[name.to_owned()]].concat()));
        found.push((words, help));
    }
    assert!(found.len() > 50, "{}", found.len());
    found
}

/// What the shell prints, with Picket's completions for it in `_picket`.
fn in_shell(shell: &str, script: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("_picket", scratch.run(&["completions", shell]).stdout);
    let output = scratch.program(shell).args(["-c", script]).env("HOME", scratch.path("")).output();
    let ran: Ran = output.unwrap_or_else(|_| panic!("this test needs {shell}")).into();
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
    ran.stdout
}

#[test]
fn bash_and_fish_complete_commands_and_flags_but_no_hidden_one() {
    for (typed, offered) in [("in", "init"), ("pack roll", "rollback"), ("scan --fa", "--fail-on")]
    {
        let bash = format!(
            ". ./_picket; set -- picket {typed}; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1))
             _picket picket \"${{@: -1}}\" \"${{@: -2:1}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        assert_eq!(in_shell("bash", &bash).trim(), offered);
        let fish = format!("source _picket; complete -C 'picket {typed}' | cut -f 1 | head -n 1");
        assert_eq!(in_shell("fish", &fish).trim(), offered);
    }
}

#[test]
fn zsh_loads_its_completions() {
    let script = "autoload compinit; compinit -D -u; . ./_picket; echo $_comps[picket]";
    assert_eq!(in_shell("zsh", script), "_picket\n");
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Scratch::new().command(&["completions", "bash"]).stdout(writer).output();
    let ran = Ran::from(output.unwrap());
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
}

#[test]
fn each_command_has_a_man_page() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["man", "man/man1"]).code, Some(0));
    let commands = commands(&scratch);
    for (words, _) in &commands {
        let page = words.iter().fold("picket".to_owned(), |page, word| format!("{page}-{word}"));
        assert!(scratch.path(&format!("man/man1/{page}.1")).exists(), "{page}");
    }
    assert_eq!(fs::read_dir(scratch.path("man/man1")).unwrap().count(), commands.len());

    let mut man = scratch.program("man");
    man.args(["--warnings", "picket", "picket-task-run"]).env("MANPATH", scratch.path("man"));
    let ran: Ran = man.env("LC_ALL", "C").output().expect("this test needs man").into();
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
    assert_has(&ran.stdout, "picket-scan(1)");
    assert_has(&ran.stdout, "--retries");

    let refused = scratch.run(&["man", "man/man1/picket.1"]);
    assert_eq!(refused.code, Some(2));
    assert_has(&refused.stderr, "cannot write to man/man1/picket.1");
}
