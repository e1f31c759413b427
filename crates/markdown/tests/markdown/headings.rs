use unclobber_markdown::Outline;

fn headings(note: &str) -> Vec<String> {
    Outline::parse(note).headings.into_iter().map(|heading| heading.text).collect()
}

#[test]
fn these_notes_have_the_one_heading() {
    for note in [
        "## A",
        "   ## A ##  \r\n",
        "A\n---\n",
        "\u{FEFF}# A\n",
        "\u{FEFF}---\n# comment: yes\n---\n## A\n",
        "---\n\nkanban-plugin: board\n\n---\n\n## A (5)\n",
        "---\n---\n## A\n",
        "text\n\n---\n\n## A\n\n---\n",
        "````\n```\n## B\n```\n````\n## A\n",
        "    ## B\n\n## A\n",
        "> [!note]\n> ## B\n\n- ## C\n\n## A\n",
        "%%\n## B\n%%\n## A\n",
        "text %% hidden\n\n## B\n\n%% shown\n## A\n",
        "%%\n```\n%%\n## A\n",
        "```mermaid\n%% one\n```\n## A\n```mermaid\n%% two\n```\n",
        "`%%`\n## A\n`%%`\n",
        "100%% sure\n## A\n",
        "$$\n# x\ny\n=\nz\n$$\n## A\n",
        "costs $$\n\n## A\n\ncosts $$\n",
        "<%*\n## B\n%>\n## A\n",
        "<!--\n## B\n-->\n## A\n",
        "<details>\nx\n</details>\n## A\n",
        "<br>\r\n글\r\n## A\r\n```\n</b>\n## B\n```\n",
        "<div>\n## B\n</div>\n\n<pre>\n</b>\n## C\n</pre>\n## A\n",
        "#tag\n\n##B\n\n##\u{A0}C\n\n##\u{3000}D\n\n## A\n",
    ] {
        assert_eq!(headings(note), ["A"], "{note:?}");
        assert_eq!(Outline::parse(note).unclosed, None, "{note:?}");
    }
    assert_eq!(headings("## C#\n## <% tp.file.title %>\n"), ["C#", "<% tp.file.title %>"]);
}

#[test]
fn what_is_never_closed_is_named_with_its_line() {
    for (note, message) in [
        ("---\na: b\n---\n```\n## A\n", "the code fence that opens on line 4 is never closed"),
        ("````\n```\n", "the code fence that opens on line 1 is never closed"),
        ("x\n\n%%\n## A\n", "the %% comment that opens on line 3 is never closed"),
        ("<!--\n\n## A\n", "the HTML comment that opens on line 1 is never closed"),
    ] {
        let outline = Outline::parse(note);
        assert_eq!(outline.unclosed.unwrap().to_string(), message);
        assert_eq!(outline.headings, []);
    }
}
