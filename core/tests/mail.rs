//! SMTP against scripted replies, addresses, the server's URL, and the host's ledger.
#![cfg(test)]

mod support;

use quorate_core::{
    identity::{Account, People},
    mail::{
        Address, Failure, Mailer, Reach, Security, Server, Sponsor, ledger,
        smtp::{Session, Step},
    },
    store::MemoryStorage,
};
use support::{Dice, START};

fn address(text: &str) -> Address {
    Address::parse(text).unwrap()
}

fn mailer(url: &str) -> Mailer {
    Mailer {
        server: Server::parse(url).unwrap(),
        from: address("rooms@host.example"),
        keys: Vec::new(),
        senders: Default::default(),
        per_day: 1,
        answer_seconds: 1,
    }
}

/// Gives each reply a byte at a time, and returns all that the client wrote.
fn talk(session: &mut Session, mut step: Step, replies: &[&str]) -> Result<String, Failure> {
    let mut written = String::new();
    for byte in replies.iter().flat_map(|reply| reply.bytes().chain(*b"\r\n")) {
        match step {
            Step::Read => {}
            Step::Write(text) => written += &text,
            Step::StartTls(text) => written += &format!("(TLS){text}"),
            Step::Done => panic!("the client stopped early"),
        }
        step = session.receive(&[byte])?;
    }
    assert_eq!(step, Step::Done);
    Ok(written)
}

fn open(url: &str, replies: &[&str]) -> Result<String, Failure> {
    talk(&mut Session::new(&mailer(url)), Step::Read, replies)
}

#[test]
fn a_login_follows_tls_by_whichever_method_is_offered() {
    let url = "smtp://me:p%40ss@mail.example";
    let upgrade = ["220 hi", "250-hi\r\n250-AUTH PLAIN\r\n250 starttls", "220 go"];
    let before = "EHLO host.example\r\nSTARTTLS\r\n(TLS)EHLO host.example\r\n";
    let plain = [&upgrade[..], &["250-hi\r\n250 AUTH LOGIN PLAIN", "235 ok"]].concat();
    assert_eq!(open(url, &plain).unwrap(), format!("{before}AUTH PLAIN AG1lAHBAc3M=\r\n"));
    let login = [&upgrade[..], &["250-hi\r\n250 AUTH LOGIN", "334 a", "334 b", "235"]].concat();
    assert_eq!(open(url, &login).unwrap(), format!("{before}AUTH LOGIN\r\nbWU=\r\ncEBzcw==\r\n"));
}

#[test]
fn a_server_that_cannot_be_used_is_named_for_why() {
    let (upgrading, secure) = ("smtp://me:pw@mail.example", "smtps://me:pw@mail.example");
    for (url, replies, failure) in [
        (upgrading, &["220 hi", "250-hi\r\n250 AUTH PLAIN"][..], Failure::NoTls),
        (upgrading, &["220 hi", "250-hi\r\n250 STARTTLS", "454 no"], Failure::NoTls),
        (secure, &["554 go away"], Failure::HostRefused(554)),
        (secure, &["220 hi", "250-hi\r\n250 AUTH CRAM-MD5"], Failure::NoLogin),
        (secure, &["220 hi", "250-hi\r\n250 AUTH PLAIN", "535 no"], Failure::LoginRefused(535)),
        (secure, &["HTTP/1.1 400 Bad Request"], Failure::Garbled),
        (secure, &["é"], Failure::Garbled),
    ] {
        assert_eq!(open(url, replies), Err(failure));
    }
}

#[test]
fn a_reply_that_never_ends_or_has_another_behind_it_is_refused() {
    let mailer = mailer("smtp://mail.example");
    assert_eq!(Session::new(&mailer).receive(&b"220-a\r\n".repeat(3_000)), Err(Failure::Garbled));
    let mut session = Session::new(&mailer);
    session.receive(b"220 hi\r\n").unwrap();
    session.receive(b"250-hi\r\n250 STARTTLS\r\n").unwrap();
    assert_eq!(session.receive(b"220 go\r\n250 in clear"), Err(Failure::Garbled));
}

#[test]
fn a_refused_address_leaves_the_session_usable_and_no_line_can_end_a_message() {
    let mailer = mailer("smtps://mail.example");
    let mut session = Session::new(&mailer);
    talk(&mut session, Step::Read, &["220 hi", "250 hi"]).unwrap();
    let step = session.address(&address("gone@example.org"));
    let failure = talk(&mut session, step, &["250 ok", "550 no such user"]).unwrap_err();
    assert_eq!((failure.reach(), failure.is_final()), (Reach::Message, true));
    let step = session.address(&address("ana@example.org"));
    assert_eq!(
        talk(&mut session, step, &["250 ok"; 3]).unwrap(),
        "RSET\r\nMAIL FROM:<rooms@host.example>\r\nRCPT TO:<ana@example.org>\r\n"
    );
    let step = session.deliver("a\r\n.\r\nb\n.\nQUIT");
    assert_eq!(
        talk(&mut session, step, &["354 go", "250 ok"]).unwrap(),
        "DATA\r\na\r\n..\r\nb\r\n..\r\nQUIT\r\n.\r\n"
    );
}

#[test]
fn an_address_holds_nothing_that_smtp_or_a_header_would_act_on() {
    assert_eq!(address(" O'Neil+1@BÜCHER.example ").as_str(), "O'Neil+1@xn--bcher-kva.example");
    let long = format!("{}@example.org", "a".repeat(65));
    for text in [
        "",
        "ana",
        "ana@",
        "@example.org",
        "ana@localhost",
        "ana@127.0.0.1",
        "a..b@example.org",
        "a b@example.org",
        "ana@example.org>\r\nRCPT TO:<bo@example.org",
        "a@b@example.org",
        "ana@example.org, bo@example.org",
        "Ana <ana@example.org>",
        "é@example.org",
        "ana%other.example@example.org",
        &long,
    ] {
        assert!(Address::parse(text).is_err(), "{text}");
    }
}

#[test]
fn a_server_has_tls_unless_it_is_on_loopback_and_says_so() {
    let read = |url| Server::parse(url).map(|it| (it.security, it.port)).ok();
    assert_eq!(read("smtps://mail.example"), Some((Security::Tls, 465)));
    assert_eq!(read("smtp://127.0.0.1"), Some((Security::StartTls, 587)));
    assert_eq!(read("smtp://[::1]:1025?tls=none"), Some((Security::None, 1025)));
    for url in [
        "smtp://mail.example?tls=none",
        "https://mail.example",
        "smtp://me@mail.example",
        "smtp://me:a/b@mail.example",
    ] {
        assert_eq!(read(url), None, "{url}");
    }
}

#[test]
fn a_person_may_cause_mail_only_by_a_verified_address_that_is_listed() {
    let senders = People::parse("chair@example.org, board.example").unwrap();
    let mailer = Mailer { senders, ..mailer("smtps://mail.example") };
    let emails = [Some("chair@example.org"), Some("a@board.example"), Some("a@example.org"), None];
    let person =
        |email: Option<&str>| Account { subject: "1".into(), email: email.map(Into::into) };
    assert_eq!(
        emails.map(|it| mailer.allows(&Sponsor::Person(person(it)))),
        [true, true, false, false]
    );
}

#[test]
fn the_ledger_caps_each_day_and_keeps_who_has_stopped_without_their_address() {
    let (mut storage, mut dice) = (MemoryStorage::default(), Dice(1));
    let mut clear = |storage: &mut MemoryStorage, to, days: u32| {
        let now = START.plus_seconds(days * 86_400);
        ledger::clear(storage, &address(to), 2, now, &mut dice).unwrap()
    };
    let token = clear(&mut storage, "ana@example.org", 0).unwrap();
    let other = clear(&mut storage, "bo@example.org", 0).unwrap();
    assert_eq!(clear(&mut storage, "cy@example.org", 0), Err(Failure::CapReached));

    let (hash, mac) = (token.split_at(22).0, other.split_at(22).1);
    for forged in ["", "nonsense", hash, &format!("{hash}{mac}")] {
        assert_eq!(ledger::preference(&mut storage, forged, Some(true)).unwrap(), None);
    }
    assert_eq!(ledger::preference(&mut storage, &token, Some(true)).unwrap(), Some(true));
    assert_eq!(clear(&mut storage, "ANA@example.org", 1), Err(Failure::Stopped));
    assert_eq!(clear(&mut storage, "bo@example.org", 1), Ok(other));
    assert!(storage.rows.values().all(|row| !String::from_utf8_lossy(row).contains("example")));
    assert_eq!(ledger::preference(&mut storage, &token, Some(false)).unwrap(), Some(false));
    assert_eq!(clear(&mut storage, "ana@example.org", 1), Ok(token));
}
