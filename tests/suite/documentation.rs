//! The documentation says what the program does.

use crate::common::*;
use std::path::PathBuf;

fn read(path: &PathBuf) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Each `$ overfly` line runs, and each line of output shown under it appears.
#[test]
fn the_documented_commands_run() {
    let mut commands = 0;
    for page in [
        files(&repository("docs"), "md"),
        files(&repository("proofs"), "md"),
        vec![repository("README.md")],
    ]
    .concat()
    {
        let folder = Folder::new();
        let mut output = String::new();
        for line in read(&page)
            .split("```console\n")
            .skip(1)
            .flat_map(|block| block.split("```").next().unwrap().lines())
        {
            if let Some(command) = line.strip_prefix("$ overfly ") {
                let (command, status) = command.split_once("# exits ").unwrap_or((command, "0"));
                let outcome = folder.run(command);
                assert_eq!(
                    outcome.status.to_string(),
                    status,
                    "{line}\n{}{}",
                    outcome.stdout,
                    outcome.stderr
                );
                (output, commands) = (outcome.stdout, commands + 1);
            } else {
                assert!(
                    line.trim() == "…" || output.contains(line),
                    "{}: {line:?} is not in\n{output}",
                    page.display()
                );
            }
        }
    }
    assert!(commands >= 20);
}

#[test]
fn every_command_has_an_example_that_runs() {
    let folder = Folder::new();
    let help = folder.run("--help").stdout;
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    for command in listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|command| *command != "help")
    {
        let help = folder.run(&format!("{command} --help")).stdout;
        let example = help
            .split("Example:\n  overfly ")
            .nth(1)
            .unwrap_or_else(|| panic!("{command} has no example"));
        let outcome = folder.run(example);
        assert!(
            outcome.status == 0 && example.starts_with(command),
            "{example}\n{}{}",
            outcome.stdout,
            outcome.stderr
        );
    }
    assert!(
        folder.run("manual").stdout.contains("OVERFLY PLATEAU")
            && folder.run("completions zsh").stdout.contains("--max-drift")
    );
}

#[test]
fn the_tests_that_the_proofs_name_exist() {
    let sources: String = [files(&repository("src"), "rs"), files(&repository("tests"), "rs")]
        .concat()
        .iter()
        .map(read)
        .collect();
    let table = read(&repository("proofs/README.md"));
    let tests =
        table.split("| Paper |").nth(1).unwrap().lines().filter_map(|row| row.rsplit('|').nth(1));
    for name in tests.flat_map(|cell| cell.split('`').skip(1).step_by(2)) {
        assert!(sources.contains(&format!("fn {name}()")), "{name}");
    }
}
