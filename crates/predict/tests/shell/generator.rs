//! Random commands over the files of a scene.
//!
//! They really run, so they must stay inside it: no link points upwards, no `cd` climbs, every
//! variable is set, and the only `..` is the one in `../other`.

use fastrand::Rng;

const PATHS: &[&str] = &[
    "a",
    "a",
    "b",
    "b",
    "n",
    "n",
    "m",
    "d",
    "d/",
    "d/x.txt",
    "d/sub",
    "d/n",
    "empty",
    "empty/",
    "la",
    "ld",
    "ld/",
    "ld/x.txt",
    "missing/n",
    "n/",
    "n/a",
    "'two words'",
    "two\\ words",
    "x.txt",
    "./a",
    "d/*",
    "*",
    "d/*.txt",
    "[ab]",
    "*/sub",
    "{a,n}",
    "../other",
    "../other/o",
    "~/h",
    "\"$v\"",
    "$v",
    "${v%.txt}",
    "\"$PWD/b\"",
    "$(echo b)",
    ".h*",
];
const TEXTS: &[&str] = &[
    "hi",
    "'a  b'",
    "\"$v\"",
    "\"x\\\"y\\$\"",
    "a\\ b",
    "''",
    "é",
    "$'t\\tab'",
    "\"$(cat b)\"",
    "{1..3}",
    "'>' a",
    "`echo \"q\"`",
    "d/*",
    "\"${v:-w}\"",
    "x{a,b{c,d}}",
    "\"a\\\\b\"",
    "~",
];
/// `@` stands for a path, `§` for a text and `#` for another command.
const PRINTERS: &[&str] = &[
    "echo §",
    "echo -n § §",
    "echo -e 'a\\tb' §",
    "printf '<%s>\\n' § §",
    "cat @",
    "cat @ @",
    "head -n 2 @",
    "head -c3 @",
    "tail -1 @",
    "tail -n +2 @",
    "sort @",
    "sort -ru @",
    "uniq @",
    "grep -v e @",
    "grep '^t' @",
    "sed 2d @",
    "sed -n '2,$p' @",
    "sed 's/e/E/g' @",
    "sed 1q @",
    "sed '/two/,$d;s/^/> /' @",
    "cat < @",
    "cat <<< §",
    "seq 3",
    "pwd",
    ":",
    "cut -c1 @",
    "basename @",
    "dirname @",
    "echo § | cat - b",
    "{ echo §; cat @; }",
    "awk '{print $1}' @",
];
const WRITERS: &[&str] = &[
    "rm @",
    "rm -f @ @",
    "rm -r @",
    "rm -rf @",
    "rm -d @",
    "rmdir @",
    "rmdir -p @",
    "cp @ @",
    "cp @ @ @",
    "cp -r @ @",
    "cp -a @ @",
    "cp -n @ @",
    "cp -rT @ @",
    "cp -t @ @",
    "cp -r d/. @",
    "mv @ @",
    "mv @ @",
    "mv @ @ @",
    "mv -n @ @",
    "mv -T @ @",
    "install @ @",
    "install -D @ @",
    "ln -s b @",
    "ln -sf d/sub @",
    "ln -sfn empty @",
    "mkdir @",
    "mkdir -p @",
    "touch @",
    "touch -c @",
    "truncate -s 0 @",
    "truncate -s 2 @",
    "echo § | tee @",
    "echo § | tee -a @ n",
    "sed -i 1d @",
    "sed -i.bak s/e/_/ @",
    "sort -o @ @",
    "dd if=a of=@",
    "chmod u+w @",
    "find @ -name '*.txt' -delete",
    "find @ -type f -exec rm {} +",
    "find @ -empty -delete",
    "find @ -mindepth 1 -delete",
    "find d -type f | xargs rm",
    "echo @ | xargs rm -f",
];
const SETTERS: &[&str] = &[
    "cd d",
    "cd ld",
    "cd missing",
    "cd empty",
    "v=b",
    "v='two words'",
    "v=d/x.txt",
    "set -e",
    "set -C",
    "[ -f @ ]",
    "[ ! -d @ ]",
    "[[ -e \"$v\" && -s a ]]",
    "false",
    "grep -q one @",
    "exit",
];
const COMPOUNDS: &[&str] = &[
    "(#; #)",
    "{ #; #; }",
    "if #; then #; else #; fi",
    "for v in @ @; do #; done",
    "! #",
    "f() { #; return; #; }; f",
    "for v in a b; do # || continue; #; done",
    "v=$(#; echo a)",
    "case $v in a) #;; *' '*) #;; esac",
    "printf 'a\\nn\\n' | while read -r v; do { #; } </dev/null; done",
];

const QUOTED: &[&str] = &[
    "x",
    " ",
    "é",
    "\\\"",
    "\\$",
    "\\\\",
    "\\`",
    "\\n",
    "\\\n",
    "'",
    "$v",
    "${v}",
    "$e",
    "${e:-w}",
    "$(echo \"a\\\"  b\")",
    "`echo c`",
    "$ ",
    "*",
    "{a,b}",
    "\n",
    "${v% *}",
    "#",
    "(",
];
const UNQUOTED: &[&str] = &[
    "x",
    "é",
    "\\ ",
    "\\$",
    "\\\\",
    "\\\"",
    "\\'",
    "\\(",
    "\\*",
    "'a\\'",
    "'\"$v'",
    "''",
    "${v}",
    "${e}",
    "${e:-w}",
    "$(echo ' a  b')",
    "`echo c`",
    "$'\\t\\''",
    "{a,b}",
    "{}",
    "/",
    "=",
    ",",
    "d/*",
];

pub struct Generator(pub Rng);

impl Generator {
    /// One command that writes.
    pub fn writer(&mut self) -> String {
        match self.0.usize(..6) {
            0 => format!("{} > {}", self.fill(PRINTERS), self.pick(PATHS)),
            1 => format!("{} >> {}", self.fill(PRINTERS), self.pick(PATHS)),
            _ => self.fill(WRITERS),
        }
    }

    /// One word with all kinds of quoting.
    pub fn word(&mut self) -> String {
        let parts = (0..self.0.usize(1..4)).map(|_| match self.0.bool() {
            true => self.pick(UNQUOTED).to_owned(),
            false => {
                let inside: String = (0..self.0.usize(..5)).map(|_| self.pick(QUOTED)).collect();
                format!("\"{inside}\"")
            }
        });
        parts.collect()
    }

    pub fn script(&mut self) -> String {
        let mut script = self.command();
        for _ in 0..self.0.usize(1..4) {
            script += self.pick(&["; ", "; ", "\n", " && ", " || "]);
            script += &self.command();
        }
        script
    }

    fn command(&mut self) -> String {
        match self.0.usize(..10) {
            0 => self.fill(COMPOUNDS),
            1 | 2 => self.fill(SETTERS),
            _ => self.writer(),
        }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn fill(&mut self, templates: &[&'static str]) -> String {
        let template = self.pick(templates);
        let parts = template.chars().map(|character| match character {
            '@' => self.pick(PATHS).to_owned(),
            '§' => self.pick(TEXTS).to_owned(),
            '#' => self.command(),
            other => other.to_string(),
        });
        parts.collect()
    }
}
