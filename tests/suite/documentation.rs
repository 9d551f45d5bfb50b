//! The documentation says what the program does.

use crate::common::*;
use std::path::PathBuf;

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| {
        if path.is_dir() { files(path.to_str().unwrap(), extension) } else { vec![path] }
    };
    entries
        .flat_map(within)
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

fn read(path: &PathBuf) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Each `$ overfly` line runs, and each line of output shown under it appears.
#[test]
fn the_documented_commands_run() {
    let mut commands = 0;
    for page in [files("docs", "md"), files("proofs", "md"), vec![repository("README.md")]].concat()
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
    let sources: String =
        [files("src", "rs"), files("tests", "rs")].concat().iter().map(read).collect();
    let table = read(&repository("proofs/README.md"));
    let tests =
        table.split("| Paper |").nth(1).unwrap().lines().filter_map(|row| row.rsplit('|').nth(1));
    for name in tests.flat_map(|cell| cell.split('`').skip(1).step_by(2)) {
        assert!(sources.contains(&format!("fn {name}()")), "{name}");
    }
}

#[test]
fn modules_depend_one_way_and_only_the_command_line_prints() {
    let page = read(&repository("docs/architecture.md"));
    let layers: Vec<&str> = page
        .lines()
        .filter(|line| line.starts_with("| ") && line.contains('`'))
        .filter_map(|row| row.split('|').nth(2))
        .collect();
    let layer =
        |module: &str| layers.iter().position(|names| names.contains(&format!("`{module}`")));
    for path in files("src", "rs") {
        let module = path
            .strip_prefix(repository("src"))
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        if ["lib", "main", "cli"].contains(&module) {
            continue;
        }
        let code: String =
            read(&path).lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        assert!(
            !["println!", "stdout()", "stderr()"].iter().any(|call| code.contains(call)),
            "{}",
            path.display()
        );
        for rest in code.split("crate::").skip(1) {
            let used = if rest.starts_with('{') {
                rest.split('}').next()
            } else {
                rest.split(|c: char| !c.is_alphanumeric()).next()
            };
            for used in used
                .unwrap()
                .split(['{', ',', ' '])
                .filter(|used| *used != module && used.starts_with(char::is_lowercase))
            {
                let allowed = layer(used).unwrap() < layer(module).unwrap()
                    && (module != "check" || used == "certificate");
                assert!(allowed, "{} uses {used}", path.display());
            }
        }
    }
}
