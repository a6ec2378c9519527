//! The part of the npm package's bindings that verifies. Every visitor to the verifier downloads this
//! module, so it leaves out whatever counts an election, signs, issues or checks the audit log.

#[path = "../bindings/allocator.rs"]
mod allocator;
mod boundary;
#[path = "../bindings/text.rs"]
mod text;
#[path = "../bindings/verify.rs"]
mod verify;
