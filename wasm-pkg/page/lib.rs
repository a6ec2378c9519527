//! The part of the npm package's bindings that verifies. Every visitor to a page downloads this
//! module, so it leaves out whatever counts an election, signs or issues.

#[path = "../bindings/allocator.rs"]
mod allocator;
mod boundary;
#[path = "../bindings/log.rs"]
mod log;
#[path = "../bindings/text.rs"]
mod text;
#[path = "../bindings/verify.rs"]
mod verify;
