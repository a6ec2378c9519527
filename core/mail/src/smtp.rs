//! The client's side of SMTP submission (RFC 5321, 3207 and 4954), with no socket.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};

use crate::{Address, Failure, Mailer, Security};

const MAX_REPLY_BYTES: usize = 16 << 10;

/// What the caller must do next.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Read,
    /// Write this, and then read.
    Write(String),
    /// Start TLS, write this through it, and then read.
    StartTls(String),
    /// The exchange has succeeded.
    Done,
}

/// One connection. An exchange begins with a [`Step`]: `Read` for the greeting and the login, and then
/// those of [`Self::address`] and [`Self::deliver`] for each message. Pass whatever is read to
/// [`Self::receive`] until it says `Done`, or fails. After a failure whose
/// [reach](Failure::reach) is one message, the session can take the next.
pub struct Session<'a> {
    mailer: &'a Mailer,
    awaited: Awaited,
    received: Vec<u8>,
    must_start_tls: bool,
    /// Whether the server holds a sender, and perhaps a recipient, for which no message has come.
    is_mid_message: bool,
}

/// What the next reply answers.
enum Awaited {
    Greeting,
    Hello,
    StartTls,
    /// A step of the login, with the lines still to send, last first.
    Login(Vec<String>),
    Reset(Address),
    Sender(Address),
    Recipient,
    Data(String),
    Body,
    Nothing,
}

impl<'a> Session<'a> {
    pub const GOODBYE: &'static str = "QUIT\r\n";

    pub fn new(mailer: &'a Mailer) -> Self {
        let must_start_tls = mailer.server.security == Security::StartTls;
        let (awaited, received) = (Awaited::Greeting, Vec::new());
        Self { mailer, awaited, received, must_start_tls, is_mid_message: false }
    }

    /// Asks whether the server takes mail for this address.
    pub fn address(&mut self, to: &Address) -> Step {
        match self.is_mid_message {
            true => self.command("RSET", Awaited::Reset(to.clone())),
            false => self.name_sender(to.clone()),
        }
    }

    /// Hands over the message for the address that was just accepted.
    pub fn deliver(&mut self, message: &str) -> Step {
        let dot = |line: &str| if line.starts_with('.') { "." } else { "" };
        let stuffed = message.lines().flat_map(|line| [dot(line), line, "\r\n"]);
        self.command("DATA", Awaited::Data(stuffed.chain(["."]).collect()))
    }

    pub fn receive(&mut self, bytes: &[u8]) -> Result<Step, Failure> {
        self.received.extend(bytes);
        let Some((code, text)) = self.take_reply()? else { return Ok(Step::Read) };
        let is_positive = (200..300).contains(&code);
        Ok(match std::mem::replace(&mut self.awaited, Awaited::Nothing) {
            Awaited::Greeting if is_positive => self.hello(Step::Write),
            Awaited::Hello if is_positive => self.after_hello(&text)?,
            Awaited::StartTls if is_positive => {
                self.must_start_tls = false;
                self.hello(Step::StartTls)
            }
            Awaited::Login(mut lines) => match (code, lines.pop()) {
                (235, _) => Step::Done,
                (334, Some(line)) => self.command(&line, Awaited::Login(lines)),
                _ => return Err(Failure::LoginRefused(code)),
            },
            Awaited::Reset(to) if is_positive => self.name_sender(to),
            Awaited::Sender(to) if is_positive => {
                self.is_mid_message = true;
                self.command(&format!("RCPT TO:<{}>", to.as_str()), Awaited::Recipient)
            }
            Awaited::Recipient if is_positive => Step::Done,
            Awaited::Data(body) if code == 354 => self.command(&body, Awaited::Body),
            Awaited::Body if is_positive => {
                self.is_mid_message = false;
                Step::Done
            }
            Awaited::StartTls => return Err(Failure::NoTls),
            Awaited::Greeting | Awaited::Hello | Awaited::Reset(_) | Awaited::Sender(_) => {
                return Err(Failure::HostRefused(code));
            }
            Awaited::Recipient => return Err(Failure::AddressRefused(code)),
            Awaited::Data(_) | Awaited::Body => return Err(Failure::MessageRefused(code)),
            Awaited::Nothing => return Err(Failure::Garbled),
        })
    }

    fn command(&mut self, line: &str, awaited: Awaited) -> Step {
        self.awaited = awaited;
        Step::Write(format!("{line}\r\n"))
    }

    fn hello(&mut self, step: fn(String) -> Step) -> Step {
        self.awaited = Awaited::Hello;
        step(format!("EHLO {}\r\n", self.mailer.from.domain()))
    }

    fn name_sender(&mut self, to: Address) -> Step {
        self.command(&format!("MAIL FROM:<{}>", self.mailer.from.as_str()), Awaited::Sender(to))
    }

    fn after_hello(&mut self, reply: &str) -> Result<Step, Failure> {
        let reply = reply.to_ascii_uppercase();
        let extension = |keyword: &str| {
            let lines = reply.lines().skip(1).filter_map(|line| line.get(4..));
            lines.map(str::split_ascii_whitespace).find_map(|mut words| {
                (words.next() == Some(keyword)).then(|| words.collect::<Vec<_>>())
            })
        };
        if self.must_start_tls {
            extension("STARTTLS").ok_or(Failure::NoTls)?;
            return Ok(self.command("STARTTLS", Awaited::StartTls));
        }
        let Some((user, password)) = &self.mailer.server.login else { return Ok(Step::Done) };
        let methods = extension("AUTH").unwrap_or_default();
        if methods.contains(&"PLAIN") {
            let secret = BASE64.encode(format!("\0{user}\0{password}"));
            Ok(self.command(&format!("AUTH PLAIN {secret}"), Awaited::Login(Vec::new())))
        } else if methods.contains(&"LOGIN") {
            let lines = vec![BASE64.encode(password), BASE64.encode(user)];
            Ok(self.command("AUTH LOGIN", Awaited::Login(lines)))
        } else {
            Err(Failure::NoLogin)
        }
    }

    /// The code and the text of the reply, once it is whole. Nothing may follow it: what came in
    /// clear behind the reply to STARTTLS would otherwise pass for something said under TLS.
    fn take_reply(&mut self) -> Result<Option<(u16, String)>, Failure> {
        if self.received.len() > MAX_REPLY_BYTES {
            return Err(Failure::Garbled);
        }
        let text = String::from_utf8_lossy(&self.received).into_owned();
        let mut lines = text.split_inclusive('\n');
        while let Some(line) = lines.next().filter(|line| line.ends_with('\n')) {
            let code = line.get(..3).and_then(|it| it.parse().ok());
            let code = code.filter(|it| (200..600).contains(it)).ok_or(Failure::Garbled)?;
            if line.get(3..4) == Some("-") {
                continue;
            }
            if lines.next().is_some() {
                return Err(Failure::Garbled);
            }
            self.received.clear();
            return Ok(Some((code, text)));
        }
        Ok(None)
    }
}
