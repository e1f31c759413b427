use crate::scene::Scene;

#[test]
fn only_what_can_be_deleted_is() {
    Scene::new().expect(&[
        ("rm -rf d missing", "delete d"),
        ("rm d", ""),
        ("rm -rf . .. a/", ""),
        ("rm ld", "delete ld"),
        ("rm -rf ld/", "delete d/sub, delete d/x.txt, delete d/y.png, ?"),
        ("rm -i a", "?"),
        ("rm --help a", "?"),
        ("rmdir d empty", "delete empty"),
        ("unlink a; shred -u b", "delete a, delete b"),
        ("find . -name '*.txt' -delete", "delete d/sub/z.txt, delete d/x.txt"),
        ("find d -delete", "delete d"),
        ("find d -name sub -prune -o -name '*.txt' -exec rm {} +", "delete d/x.txt"),
        ("find d -type f -mtime +7 -delete", "fill d, ?"),
        ("find d -name '*.png' -print0 | xargs -0 rm", "delete d/y.png"),
    ]);
}

#[test]
fn copies_and_moves_name_their_final_destination() {
    Scene::new().expect(&[
        ("cp a b", "copy a to b"),
        ("cp a b d", "copy a to d/a, copy b to d/b"),
        ("cp -t ld a", "copy a to d/a"),
        ("cp b la", "copy b to a"),
        ("mv b la", "move b to la"),
        ("cp -n a b", "?"),
        ("cp d e; cp a missing/; cp a a", ""),
        ("cp -r d empty", "copy d to empty/d"),
        ("cp -a d/. empty", "copy d to empty"),
        ("mv -T d empty", "move d to empty"),
        ("mv d d/sub", ""),
        ("cp /dev/null a", "replace a []"),
        ("install -Dm755 a bin/tool", "touch bin, copy a to bin/tool"),
        ("ln -s a b", ""),
        ("ln -sf a b", "delete b, touch b"),
        ("rsync -a d/ ../other", "copy d to ../other, ?"),
        ("rsync -a --delete d/sub/ ../other/", "delete ../other/o, copy d/sub to ../other, ?"),
        ("rsync -a --delete --exclude o d/ ../other", "fill ../other, ?"),
        ("rsync -an --delete d/ ../other", ""),
        ("rsync -a d host:d", "?"),
    ]);
}

#[test]
fn editors_give_the_result_where_it_is_certain() {
    let scene = Scene::new();
    for (spelling, is_native) in
        [("-i", cfg!(target_os = "linux")), ("-i ''", cfg!(target_os = "macos"))]
    {
        let doubt = if is_native { "" } else { ", ?" };
        scene.expect(&[
            (&format!("sed {spelling} '2,$d' a"), &format!("edit a [one\n]{doubt}")),
            (&format!("sed {spelling} -e 's|/a|/b|' b"), &format!("edit b [bee\n]{doubt}")),
            (&format!("sed {spelling} 's/o.e/1/' a"), &format!("edit a{doubt}")),
        ]);
    }
    scene.expect(&[
        ("sed -i.bak /t/d a", "copy a to a.bak, edit a [one\n]"),
        ("perl -pi -e 's/a/b/' a missing", "edit a, ?"),
        ("echo x | tee -a a b", "append a [x\n], append b [x\n]"),
        ("tail -n +3 a | sponge a", "replace a [three\n]"),
        ("sort -o a a", "edit a [one\nthree\ntwo\n]"),
        ("truncate -s 0 a", "replace a []"),
        ("dd if=b of=a", "replace a [bee\n]"),
        ("dd if=/dev/zero of=a conv=notrunc count=1", "edit a"),
        ("patch a fix.diff", "edit a, ?"),
    ]);
}

#[test]
fn creators_archivers_and_downloads_say_where_they_write() {
    Scene::new().expect(&[
        ("mkdir -p d n/m", "touch n/m"),
        ("mkdir n/m", ""),
        ("touch a n; touch -c m", "touch a, touch n"),
        ("chmod -R -x d missing", "touch d"),
        ("tar xzf a -C ../other", "fill ../other, ?"),
        ("tar -czf out.tgz d", "replace out.tgz, ?"),
        ("unzip -q a -d n", "touch n, fill n, ?"),
        ("gzip a", "move a to a.gz, edit a.gz"),
        ("curl -fsSLo a http://localhost/x", "replace a, ?"),
        ("curl -O 'http://localhost/x/b?v=1'", "replace b, ?"),
        ("curl -O http://localhost/a -O http://localhost/b", "replace a, replace b, ?"),
        ("wget -qO a http://localhost/x", "replace a, ?"),
    ]);
}

#[test]
fn a_delete_of_unknown_files_names_their_root() {
    let scene = Scene::new();
    for command in [
        "find ../other -type f -mtime +30 -delete",
        "find -L ../other/ -name o -delete",
        "find ../other -flags hidden -delete",
        "find . ../other -size +1M -exec rm -f {} +",
        "find ../other -mtime +30 -execdir shred -u {} ';'",
        "find ../other -mtime +30 -print0 | xargs -0 rm",
        "find . ../other -mtime +30 | grep -v keep | sort | head -5 | xargs -I{} rm {}",
        "find ../other -mtime +30 | while read -r f; do rm \"$f\"; done",
        "while IFS= read -r -d '' f; do rm -- \"$f\"; done < <(find ../other -mmin 5 -print0)",
        "for f in $(find ../other -mtime +30); do rm $f; done",
        "old=$(find ../other -mtime +30); rm $old",
        "ls -t ../other/* | tail -n +4 | xargs rm",
        "cd ../other && ls | xargs rm",
        "cd ../other && git ls-files -o | xargs rm",
        "grep -rl secret ../other | xargs rm",
        "rg -l -g '*.md' secret ../other | xargs rm",
        "fd -e log . ../other -x rm",
        "cd ../other/$(pick) && rm -rf *",
        "cd ../other/$(pick) && rm o",
        "cd ../other && pick | xargs rm",
        "rm ../other/*/$(pick)",
        "find ../other -mtime +30 | xargs -i sh -c 'echo {}; rm \"{}\"'",
        "find ../other -printf '%T@ %p\\n' | sort -n | while read -r t f; do rm \"$f\"; done",
        "mapfile -t old < <(find ../other -mtime +30); rm \"${old[@]}\"",
        "shopt -s extglob\nrm -r ../other/!(keep)",
    ] {
        scene.expect(&[(command, "fill ../other, ?")]);
    }
    scene.expect(&[
        ("find . -mtime +30 -delete", "?"),
        ("ls ../other | xargs rm", "?"),
        ("find ../other -mtime +30 > n; xargs rm < n", "replace n, fill ../other, ?"),
        ("find ../other -mtime +30 | xargs wc -l", ""),
        ("find ../other -mtime +30 -exec cp {} d ';'", "fill d, ?"),
        ("find ../other -mtime +30 -exec mv {} d ';'", "fill d, fill ../other, ?"),
        ("cd ../other/$(pick) && rm ../x; cd $(pick) && rm y", "?"),
    ]);
}

#[test]
fn a_program_that_asks_first_goes_on_if_it_is_answered() {
    Scene::new().expect(&[
        ("yes | rm -ri ../other", "delete ../other, ?"),
        ("rm -i a <<< y", "delete a, ?"),
        ("yes | cp -i a b", "copy a to b, ?"),
        ("rm -I a", "delete a"),
        ("rm -rI d", "?"),
    ]);
}

#[test]
fn a_filtered_copy_that_takes_a_files_place_is_an_edit() {
    let edit = "replace t [one\nthree\n], edit a [one\nthree\n]";
    Scene::new().expect(&[
        ("grep -v two a > t && mv t a", &format!("{edit}, delete t, ?")),
        ("cat a | sed /two/d > t; mv t a", &format!("{edit}, delete t")),
        ("grep -v two < a > t && cp t a", &format!("{edit}, ?")),
        ("grep -v two a | sponge a", "edit a [one\nthree\n]"),
        ("jq . a > t && mv t a", "replace t, edit a, delete t, ?"),
        ("grep -v two a > t && mv t b", "replace t [one\nthree\n], move t to b, ?"),
        ("grep none a > t; mv t a", "replace t [], move t to a"),
        ("sort a | head -1 > t && mv t a", "replace t [one\n], move t to a"),
        (
            "sort a > t; echo x > t; mv t a",
            "replace t [one\nthree\ntwo\n], replace t [x\n], move t to a",
        ),
    ]);
}

#[test]
fn parallel_runs_its_command_for_each_item() {
    Scene::new().expect(&[
        ("parallel rm ::: a 'two words'", "delete a, delete two words, ?"),
        ("parallel -j4 'cp {} {}.bak' ::: a", "copy a to a.bak, ?"),
        ("find d -name '*.png' -print0 | parallel -0 rm -f {}", "delete d/y.png, ?"),
        ("find ../other -mtime +30 | parallel rm", "fill ../other, ?"),
        ("parallel rm :::: a", "?"),
        ("parallel rm {.} ::: a", "?"),
        ("parallel cp ::: a ::: b", "?"),
        ("parallel --dry-run rm ::: a", "?"),
    ]);
}
