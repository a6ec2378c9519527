//! Everything below `/admin`: who may call it, and which handler answers.

mod host;
mod objects;
mod rooms;
mod routes;

pub use routes::{BASE_PATH, serve};
