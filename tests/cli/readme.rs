//! The manual's examples print what it shows. `KCHECK_UPDATE=1 cargo test` refreshes them.

use crate::support::{files_in, root, under};

const PROMPT: &str = "```console\n$ kcheck ";

/// The page with the present output under each of its commands.
fn refreshed(page: &str) -> String {
    let mut parts = page.split(PROMPT);
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let (line, rest) = part.split_once('\n').unwrap();
        let (_, after) = rest.split_once("```").unwrap();

        let mut example = under(&["COLUMNS=100"], line).env_remove("LD_LIBRARY_PATH");
        example.0.current_dir(root());
        text += &format!("{PROMPT}{line}\n{}```{after}", example.run().stdout);
    }
    text
}

#[test]
fn each_example_has_its_real_output() {
    let mut examples = 0;
    for path in files_in("docs")
        .into_iter()
        .chain([root().join("README.md")])
    {
        let page = std::fs::read_to_string(&path).unwrap();
        examples += page.matches(PROMPT).count();

        let actual = refreshed(&page);
        if std::env::var_os("KCHECK_UPDATE").is_some() {
            std::fs::write(&path, actual).unwrap();
        } else {
            assert_eq!(actual, page, "{}", path.display());
        }
    }
    assert!(examples > 0);
}
