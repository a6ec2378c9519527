//! Who is in a room, who may come in, and how fast they may act.

mod allowances;
mod invites;
mod password;
mod seats;

pub(crate) use allowances::Allowances;
pub use invites::Invites;
pub(crate) use invites::Redemption;
pub use password::{Guess, PASSWORD_ITERATIONS, PasswordAttempt};
pub(crate) use password::{PasswordGuard, reader_pass};
pub use seats::Roster;
