//! Where a host serves OAuth.

pub const RESOURCE_METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
pub const SERVER_METADATA_PATH: &str = "/.well-known/oauth-authorization-server";
pub const TOKEN_PATH: &str = "/oauth/token";
