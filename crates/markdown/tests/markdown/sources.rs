use unclobber_markdown::citations;

fn paths(note: &str) -> Vec<String> {
    citations(note).into_iter().map(|citation| citation.path).collect()
}

#[test]
fn every_way_of_naming_a_source_reads_alike_and_can_be_redirected() {
    for note in [
        "---\nsource: raw/a b.md\n---\n",
        "\u{FEFF}---\r\nSource: 'raw/a b.md' \r\n---\r\n",
        "---\nsource: \"[[raw/a b.md]]\"\n---\n",
        "---\nsource: [[raw/a b.md#Part|the part]]\n---\n",
        "---\nsources:\n  - raw/a b.md\ntags:\n  - other\n---\n",
        "---\nsources: [\"[[raw/a b.md]]\"]\n---\n",
        "---\nsources: [[[raw/a b.md]]]\n---\n",
        "---\nsource: \"[A](raw/a%20b.md)\"\n---\n",
        "# Page\n\n**Source:** [[raw/a b.md]]\n",
        "source:: `raw/a b.md`\n```\nsource: raw/example.md\n```\n",
    ] {
        assert_eq!(paths(note), ["raw/a b.md"], "{note}");
        let new = "raw/회의: 1, \"2\" (3).md";
        assert_eq!(paths(&citations(note)[0].redirect(note, new)), [new], "{note}");
    }
}

#[test]
fn a_list_is_split_only_between_its_items() {
    let note = "---\nsources: [raw/it's.md, \"raw/b, c.md\", [[raw/d, e]]]\n---\nSource: other\n";
    assert_eq!(paths(note), ["raw/it's.md", "raw/b, c.md", "raw/d, e"]);
}
