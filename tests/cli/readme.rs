//! The manual's examples print what it shows.

use crate::support::{root, under};

#[test]
fn each_example_has_its_real_output() {
    let mut examples = 0;
    let pages = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for page in pages.chain([root().join("README.md")]) {
        for block in std::fs::read_to_string(&page)
            .unwrap()
            .split("```console\n$ kcheck ")
            .skip(1)
        {
            let (line, shown) = block.split("```").next().unwrap().split_once('\n').unwrap();
            let mut example = under(&["COLUMNS=100"], line);
            example.0.current_dir(root());
            assert_eq!(example.run().stdout, shown, "{}", page.display());
            examples += 1;
        }
    }
    assert!(examples > 0);
}
