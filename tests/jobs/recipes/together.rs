//! All recipes in one vault.

use super::Vault;

#[test]
fn every_recipe_works_beside_the_others_and_beside_a_person() {
    let vault = Vault::new();
    // The zones that ingest once needed may still be there.
    vault.commit(".unclobber.toml", "paths.read_only = ['raw/']\npaths.ask = ['/*', '!/wiki']");
    vault.write("raw/a.txt", "A\n");
    vault.model(
        r#"echo typed >> README.md
        if [ -n "$UNCLOBBER_PRODUCES" ]; then echo '## 완료' > "$UNCLOBBER_PRODUCES"
        else echo "source: $input" > wiki/A.md; fi"#,
    );
    let recipes = ["ingest", "distil", "vault-check"];
    recipes.iter().for_each(|recipe| _ = vault.init(&[recipe]).assert_success());
    for recipe in recipes.repeat(2) {
        let outcome = vault.run(recipe);
        assert!(!outcome.assert_success().stderr.contains("`unclobber"), "{outcome:#?}");
    }
    assert_eq!(vault.pushed("README.md"), "# Read me\ntyped\ntyped\ntyped\n");
    assert_eq!(vault.sh("git status --short"), "");
}
