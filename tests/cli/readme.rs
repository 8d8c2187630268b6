//! The manual's examples print what it shows, and its links lead somewhere.
//!
//! `KCHECK_UPDATE=1 cargo test` refreshes the examples.

use std::path::PathBuf;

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

fn pages() -> Vec<PathBuf> {
    let mut pages = files_in("docs");
    pages.retain(|path| path.extension() == Some("md".as_ref()));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| root().join(name)));
    pages
}

/// The names by which GitHub links to the headings of a page.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in page.lines().filter(|line| line.starts_with('#')) {
        let mut anchor = heading.trim_start_matches(['#', ' ']).to_lowercase();
        anchor.retain(|c| c.is_alphanumeric() || " -_".contains(c));
        anchors.push(anchor.replace(' ', "-"));
    }
    anchors
}

#[test]
fn each_link_leads_somewhere_and_the_readme_leads_to_each_page() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    for path in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let is_listed = name == "README.md" || readme.contains(&format!("{name})"));
        assert!(is_listed, "the README does not list {name}");

        for rest in std::fs::read_to_string(&path).unwrap().split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = path.with_file_name(if file.is_empty() { name } else { file });
            let page = std::fs::read_to_string(target);
            let is_there =
                |page: String| anchor.is_empty() || anchors(&page).contains(&anchor.into());
            assert!(
                link.starts_with("https:") || page.is_ok_and(is_there),
                "{name} links to {link}"
            );
        }
    }
}

#[test]
fn each_example_has_its_real_output() {
    let mut examples = 0;
    for path in pages() {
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
