//! Prints everything that derives from the operation table, for `scripts/build/schemas.js`.

use quorate_api::{Catalog, mcp, openapi};
use serde_json::json;

fn main() {
    let documents = json!({
        "openapi": openapi::document(),
        "participant-tools": mcp::tools(Catalog::Participant),
        "host-tools": mcp::tools(Catalog::Host),
    });
    println!("{}", json!({ "documents": documents, "table": openapi::operation_table() }));
}
