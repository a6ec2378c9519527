//! A room's password, and the throttle on guessing it.

use quorate_base::{
    digest::Digest,
    text::{nfc, nfd},
};

use crate::{
    refusal::{LimitRefusal, Refusal},
    stored::{Guesses, Head},
    turn::Turn,
};

/// For PBKDF2-HMAC-SHA256, salted with the slug. The platform allows no more, and the number is
/// part of the storage format.
pub const PASSWORD_ITERATIONS: u32 = 100_000;
const WINDOW_SECONDS: u32 = 3_600;
/// Past this many guessing clients, new ones share one allowance.
const MAX_CLIENTS: usize = 200;
const EVERYONE_ELSE: u64 = 0;
const PASS_PREFIX: &str = "pass_";

pub struct PasswordAttempt<'a> {
    pub password: &'a str,
    /// Empty at first; then the stretched forms that [`Guess::Unstretched`] asked for.
    pub stretched: &'a [Digest],
    /// The caller's network address.
    pub client: &'a str,
}

pub enum Guess {
    Right,
    /// It has been counted, so the turn must be committed although the call is refused.
    Wrong,
    /// These spellings must be stretched before they can be compared.
    Unstretched(Vec<String>),
}

/// Stretching takes milliseconds of a thread that all rooms share. So once the right password has
/// been seen, a quick hash of it is kept, in memory only.
#[derive(Default)]
pub struct PasswordGuard {
    known: Option<Digest>,
}

impl PasswordGuard {
    /// The throttle comes before the comparison, so that a throttled client learns nothing.
    pub fn check(
        &mut self,
        attempt: &PasswordAttempt,
        head: &Head,
        turn: &mut Turn,
    ) -> Result<Guess, Refusal> {
        let is_pass = |pass: String| Digest::of(attempt.password) == Digest::of(pass);
        if attempt.password.starts_with(PASS_PREFIX) && reader_pass(head, turn).is_some_and(is_pass)
        {
            return Ok(Guess::Right);
        }
        let Guesses(mut guesses) = turn.store.get(0_u32)?.unwrap_or_default();
        guesses.retain(|_, (_, until)| *until > turn.now);
        let own = Digest::keyed(&head.slug, attempt.client).leading_u64();
        let has_own_count = guesses.len() < MAX_CLIENTS || guesses.contains_key(&own);
        let client = if has_own_count { own } else { EVERYONE_ELSE };
        let (wrong, until) =
            guesses.entry(client).or_insert((0, turn.now.plus_seconds(WINDOW_SECONDS)));
        if *wrong >= turn.host.limits.password_guesses_per_hour {
            return Err(
                LimitRefusal::Guesses { retry_after: turn.now.seconds_until(*until) }.into()
            );
        }
        if let Some(stored) = head.password {
            let quick = Digest::keyed(stored, nfc(attempt.password).as_bytes());
            if self.known == Some(quick) || attempt.stretched.contains(&stored) {
                self.known = Some(quick);
                return Ok(Guess::Right);
            }
            if attempt.stretched.is_empty() && self.known.is_none() {
                return Ok(Guess::Unstretched(spellings(attempt.password, head)));
            }
        }
        *wrong += 1;
        turn.store.put(0_u32, &Guesses(guesses))?;
        Ok(Guess::Wrong)
    }
}

/// Stands for the password, for a reader who has given that once. Nobody could guess it, so it
/// needs no throttle, which others at the same address could use up.
pub fn reader_pass(head: &Head, turn: &Turn) -> Option<String> {
    let secret = turn.host.key.derive("a reader's pass");
    Some(format!("{PASS_PREFIX}{}", Digest::keyed(secret, head.password?)))
}

/// The Unicode forms in which the room's password may have been stretched.
fn spellings(password: &str, head: &Head) -> Vec<String> {
    let mut spellings = vec![nfc(password).into_owned()];
    if !head.password_is_normalised {
        spellings.extend([nfd(password).into_owned(), password.to_owned()]);
        spellings.sort();
        spellings.dedup();
    }
    spellings
}
