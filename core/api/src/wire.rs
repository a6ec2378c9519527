//! What the types of replies share.

macro_rules! wire_types {
    ($($reply:item)*) => { $(#[derive(serde::Serialize, schemars::JsonSchema)] $reply)* };
}
pub(crate) use wire_types;

/// For members that are left out when they are false or zero.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
