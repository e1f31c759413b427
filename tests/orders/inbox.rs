//! The drop box.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::office::Office;

/// Long enough for a file to be read, and to be moved away.
const RESTED: u64 = 60;
const OLD: u64 = 3600;

impl Office {
    fn drop_in(&self, name: &str, content: impl AsRef<[u8]>, seconds_ago: u64) -> PathBuf {
        let path = self.write(self.home.join("inbox").join(name), content);
        let time = SystemTime::now() - Duration::from_secs(seconds_ago);
        File::open(&path).unwrap().set_modified(time).unwrap();
        path
    }

    /// The project and the text of each order that one sort files.
    #[track_caller]
    fn sort(&self) -> Vec<(String, String)> {
        let sorted = self.order(&["sort", "--json"]).assert_success().json();
        let field = |order: &serde_json::Value, name| order[name].as_str().unwrap_or("").to_owned();
        let filed = sorted["filed"].as_array().unwrap().iter();
        filed.map(|order| (field(order, "project"), field(order, "text"))).collect()
    }
}

fn mail(headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("From: me@example.com\n{headers}\n\n").replace('\n', "\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

#[test]
fn a_note_is_filed_under_the_project_that_it_names_most_clearly() {
    let office = Office::new();
    office.repo("blog");
    for (name, text, project) in [
        ("a.txt", "Make the Shop faster", "shop"),
        ("b.txt", "blog: link to the shop", "blog"),
        ("c.md", "# Faster shop\n\nAs in the blog.", "shop"),
        ("d.md", "---\nproject: Blog\n---\nLike the shop", "blog"),
        ("e", "An idea\nProject: blgo\nfor the shop", "blgo"),
        ("blog/f.txt", "Like the shop's", "blog"),
        ("shop-idea.txt", "Dark mode", "shop"),
        ("g.txt", "Dark mode\n\nin the blog", "blog"),
        ("h.txt", "Join shop and blog", ""),
        ("i.txt", "Go shopping", ""),
    ] {
        office.drop_in(name, text, OLD);
        assert_eq!(office.sort()[0].0, project, "{text}");
    }
    assert_eq!(office.all("status").iter().filter(|status| *status == "unsorted").count(), 3);
    office.order(&["list"]).assert_says("Go shopping").assert_says("no project is named `blgo`");

    let id = office.all("id").pop().unwrap();
    office.as_user("approve", &id).assert_says("order assign").assert().code(1);
    office.order(&["assign", &id, "shop"]).assert_says("waiting for approval");
}

#[test]
fn a_note_reads_the_same_however_it_was_saved() {
    let text = "shop: Größe prüfen\nDie Schaltfläche ist für Ältere zu klein";
    let windows = text.replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{windows}").encode_utf16().flat_map(order).collect()
    };
    let latin1: Vec<u8> = windows.chars().map(|c| c as u8).collect();
    let office = Office::new();
    let with_mark = format!("\u{FEFF}{windows}\r\n").into_bytes();
    for saved in [with_mark, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1] {
        office.drop_in("note.TXT", saved, OLD);
        assert_eq!(office.sort(), [("shop".into(), text.into())]);
        fs::remove_file(office.file(&office.all("id")[0])).unwrap();
    }
}

#[test]
fn a_mail_is_read_in_any_common_encoding() {
    let office = Office::new();
    let typed = |kind: &str, encoding: &str| {
        format!("Subject: shop\nContent-Type: {kind}\nContent-Transfer-Encoding: {encoding}")
    };
    let mixed = "--b\r\nContent-Type: text/html\r\n\r\n<p>Caf&eacute; <b>menu</b></p>\r\n\
        --b\r\nContent-Type: image/png; name=bug.png\r\nContent-Disposition: attachment\r\n\r\nPNG\r\n\
        --b\r\nContent-Type: message/rfc822\r\n\r\nSubject: Help\r\n\r\nIt broke\r\n--b--\r\n";
    for (bytes, text) in [
        (mail("Subject: =?UTF-8?B?c2hvcDog7ZWc6riA?=", "x"), "shop: 한글\n\nx"),
        (mail("To: me+shop@example.com\nSubject: =?iso-8859-1?Q?f=FCr?=", ""), "für"),
        (
            mail(&typed("text/plain; charset=windows-1252", "quoted-printable"), "5 =80 mo=\r\nre"),
            "shop\n\n5 € more",
        ),
        (mail(&typed("text/plain; charset=ks_c_5601-1987", "base64"), "x9Gx2w=="), "shop\n\n한글"),
        (
            mail(&typed("text/plain; charset=iso-2022-jp", "7bit"), "\x1b$BF|K\\\x1b(B"),
            "shop\n\n日本",
        ),
        (mail(&typed("text/plain; charset=koi8-r", "8bit"), b"\xC4\xC1"), "shop\n\nда"),
        (
            mail(
                &typed("text/html", "7bit"),
                "<div>One</div><ul><li>two</li><li><a href='https://example.com/?a&amp;b'>three</a></li></ul>",
            ),
            "shop\n\nOne\ntwo\nthree (https://example.com/?a&b)",
        ),
        (mail("Subject: shop", b"Gr\xF6\xDFe pr\xFCfen"), "shop\n\nGröße prüfen"),
        ([b"\xEF\xBB\xBF", &mail("Subject: shop", "resaved")[..]].concat(), "shop\n\nresaved"),
        (
            mail(&typed("multipart/mixed; boundary=b", "7bit"), mixed),
            "shop\n\nCafé menu\n\nAttachment: bug.png\n\nForwarded: Help\n\nIt broke",
        ),
    ] {
        office.drop_in("mail.eml", bytes, OLD);
        assert_eq!(office.sort(), [("shop".into(), text.into())]);
    }
    assert_eq!(office.all("from"), ["me@example.com"; 10]);
}

#[test]
fn a_mail_is_filed_once_and_a_maildir_is_left_as_it_is() {
    let office = Office::new();
    let message = mail("Subject: shop: a\nMessage-ID: <1@example.com>", "text");
    let new = office.drop_in("mail/new/17.host", &message, 0);
    office.drop_in("mail/dovecot-uidlist", "3 V1 N2", OLD);
    office.drop_in("mail/tmp/18.host", mail("Subject: shop: half", ""), OLD);
    office.drop_in("mail/cur/19.host:2,ST", mail("Subject: shop: deleted", ""), OLD);
    assert_eq!(office.sort().len(), 1);
    fs::rename(&new, office.home.join("inbox/mail/cur/17.host:2,S")).unwrap();
    fs::remove_file(office.file(&office.all("id")[0])).unwrap();
    office.drop_in("saved.eml", [b"Received: by mx\r\n", &message[..]].concat(), OLD);
    assert_eq!(office.sort(), []);
    office.drop_in(
        "mail/new/20.host",
        mail("Subject: shop: a\nMessage-ID: <2@example.com>", "text"),
        0,
    );
    assert_eq!(office.sort().len(), 1);
    assert_eq!(office.sh("find ~/inbox/mail -type f | wc -l").trim(), "5");
    office.drop_in("synced/new/1799000000.M1.host", mail("Subject: shop: b", ""), OLD);
    assert_eq!(office.sort().len(), 1);
}

#[test]
fn a_file_that_grows_after_it_was_filed_is_one_order_that_needs_a_new_approval() {
    let office = Office::new();
    office.drop_in("a.txt", "shop: delete the", RESTED);
    office.sort();
    let id = office.all("id").remove(0);
    office.as_user("approve", &id).assert_success();
    let file = office.drop_in("a.txt", "shop: delete the old logo", RESTED);
    office.sort();
    assert_eq!(office.all("text"), ["shop: delete the old logo"]);
    assert_eq!(office.status(&id), "waiting");

    office.drop_in("a.txt", "shop: another idea", OLD);
    office.sort();
    assert_eq!(office.all("text"), ["shop: delete the old logo", "shop: another idea"]);
    assert!(!file.exists());
    assert_eq!(office.sh("cat ~/inbox/.filed/*/a.txt"), "shop: another idea");
}

#[test]
fn a_file_that_is_held_open_ends_as_one_whole_order() {
    let office = Office::new();
    let mut file = File::create(office.home.join("inbox/a.txt")).unwrap();
    file.write_all(b"shop: the first half").unwrap();
    office.sort();
    file.write_all(b" and the second").unwrap();
    drop(file);
    office.sort();
    assert_eq!(office.all("text"), ["shop: the first half and the second"]);
}

#[test]
fn what_cannot_be_filed_stays_and_is_listed() {
    let office = Office::new();
    for (name, content) in
        [("photo.jpg", "x"), ("empty.txt", " \n"), ("core", "\0\0"), ("a.eml", "words")]
    {
        let path = office.drop_in(name, content, OLD);
        office.order(&["sort"]).assert_success().assert_says(&format!("Left ~/inbox/{name}"));
        office.order(&["list"]).assert_says(name);
        assert!(path.exists());
    }
    for name in [".syncthing.a.txt.tmp", "a.txt.part", "a.txt~"] {
        office.drop_in(name, "shop: half", OLD);
    }
    office.sh("mkfifo ~/inbox/pipe; touch -t 202001010000 ~/inbox/pipe");
    assert_eq!(office.sort(), []);
    office.sh("mv ~/inbox ~/unmounted");
    office.order(&["sort"]).assert_says("cannot read the drop box").assert().code(1);
    office.order(&["list"]).assert_success().assert_says("cannot read the drop box");
}

#[test]
fn racing_and_killed_sorts_file_everything_once() {
    let office = Office::new();
    for number in 0..40 {
        office.drop_in(&format!("{number}.txt"), format!("shop: idea {number}"), OLD);
        office.drop_in(&format!("{number}.eml"), mail(&format!("Subject: shop {number}"), ""), OLD);
    }
    let mut killed = office.start(&["order", "sort"]);
    unclobber_testkit::eventually(|| office.home.join(".local/share/unclobber/orders").exists());
    killed.kill();
    for sort in [(); 3].map(|()| office.start(&["order", "sort"])) {
        sort.assert_success();
    }
    assert_eq!(office.all("id").len(), 80);
    assert_eq!(office.sh("ls ~/inbox; find ~/inbox/.filed -type f | wc -l").trim(), "80");
}

#[test]
fn what_is_past_a_limit_stays_and_holds_up_nothing_else() {
    let office = Office::new();
    let forwarding = |depth| {
        "Subject: shop\nContent-Type: message/rfc822\n\n".repeat(depth) + "Subject: inner\n\nText"
    };
    office.drop_in("at.txt", "x".repeat(1 << 20), OLD);
    office.drop_in("past.txt", "y".repeat((1 << 20) + 1), RESTED);
    office.drop_in("at.eml", forwarding(200), OLD);
    office.drop_in("past.eml", forwarding(50_000), OLD);
    office.sh("dd if=/dev/null of=$HOME/inbox/huge.txt bs=1048576 seek=1000; touch -t 200001010000 ~/inbox/huge.txt");

    let sorted = office.order(&["sort", "--json"]).assert_success().json();
    let left = sorted["left"].as_array().unwrap().iter().map(|it| it["reason"].as_str().unwrap());
    let too_long = "it has more than 1 MiB of text";
    assert_eq!(Vec::from_iter(left), [too_long, "it forwards more than 200 mails", too_long]);
    assert_eq!(office.all("id").len(), 2);
    assert_eq!(office.sh("ls ~/inbox"), "huge.txt\npast.eml\npast.txt\n");
}
