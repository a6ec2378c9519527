//! What members and the administrator do. Each act is a function that checks a request against the
//! room, and returns either a [`Refusal`](crate::refusal::Refusal) or the [`Change`](crate::Change)
//! that carries it out. A member must have passed [`authorize`](crate::access::authorize).

pub mod administering;
pub mod asking;
pub mod carrying;
pub mod creating;
pub mod discussing;
pub mod ending;
pub mod inviting;
pub mod joining;
pub mod keys;
pub mod links;
pub mod mailed;
pub mod moving;
pub mod proxies;
pub mod responding;
pub mod roles;
pub mod settings;
pub mod subscribing;
