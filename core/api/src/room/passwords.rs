//! Room passwords, and the throttle on guessing them.

use std::collections::BTreeMap;

use quorate_base::{
    digest::Digest,
    error::{Code, Result},
    time::Instant,
};
use quorate_store::{Record, Table};
use serde::{Deserialize, Serialize};

use super::{Room, Turn, Visibility};
use crate::{Access, Call, Pass, Request};

/// For PBKDF2-HMAC-SHA256, salted with the slug. The platform allows no more, and the number is
/// part of the storage format.
pub const PASSWORD_ITERATIONS: u32 = 100_000;
const WINDOW_SECONDS: u32 = 3_600;
/// Past this many guessing clients, new ones share one allowance.
const MAX_CLIENTS: usize = 200;
const EVERYONE_ELSE: u64 = 0;

/// Wrong guesses by a hash of the client: how many, and when the count ends.
#[derive(Default, Serialize, Deserialize)]
struct Guesses(BTreeMap<u64, (u32, Instant)>);

impl Record for Guesses {
    const TABLE: Table = Table::Guesses;
}

pub enum Guess {
    Right,
    Wrong,
    /// The password must be stretched before it can be compared.
    Unstretched,
}

impl Room {
    /// The password that the call depends on. A seat's credential or an invite makes it needless.
    pub(super) fn password_offered<'a>(
        &self,
        call: &'a Call,
        request: Option<&'a Request>,
    ) -> Option<&'a str> {
        let has_seat = !matches!(self.seat_of(&call.pass), Ok(None));
        if self.head.config.visibility != Visibility::Private || has_seat {
            return None;
        }
        match request {
            Some(Request::Join(join)) if join.invite.is_none() => {
                join.password.as_deref().or(call.password.as_deref())
            }
            _ if call.op.spec().access == Access::Reader => call.password.as_deref(),
            _ => None,
        }
    }

    /// The throttle comes before the comparison, so that a throttled client learns nothing.
    pub(super) fn try_password(
        &self,
        call: &Call,
        stretched: Option<Digest>,
        turn: &mut Turn,
    ) -> Result<Guess> {
        let Guesses(mut guesses) = turn.ledger.get(0_u32)?.unwrap_or_default();
        guesses.retain(|_, (_, until)| *until > turn.now);
        let own = Digest::keyed(&self.head.slug, &call.client).leading_u64();
        let client = if guesses.len() < MAX_CLIENTS || guesses.contains_key(&own) {
            own
        } else {
            EVERYONE_ELSE
        };
        let (wrong, until) =
            guesses.entry(client).or_insert((0, turn.now.plus_seconds(WINDOW_SECONDS)));
        if *wrong >= turn.host.limits.password_guesses_per_hour {
            return Err(Code::RateLimited
                .because("too many wrong passwords for this room")
                .hint("wait, or join with an invite")
                .retry_after(turn.now.seconds_until(*until)));
        }
        match stretched {
            None if self.head.password.is_some() => return Ok(Guess::Unstretched),
            Some(_) if stretched == self.head.password => return Ok(Guess::Right),
            _ => *wrong += 1,
        }
        turn.ledger.put(0_u32, &Guesses(guesses))?;
        Ok(Guess::Wrong)
    }
}

/// The credential to check again while a reply lasts.
pub fn lasting_pass(call: &Call, knows_password: bool) -> Pass {
    if knows_password { Pass::Password } else { call.pass.clone() }
}
