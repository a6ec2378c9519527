//! Lists the files of `www/` for `pages.rs` to embed, because bare workerd serves no static files.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

fn main() -> Result<(), Box<dyn Error>> {
    let www = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../www");
    println!("cargo::rerun-if-changed=../www");
    if !www.join("pkg").is_dir() {
        return Err("www/pkg is missing: run `npm run build -- www` first".into());
    }
    if !www.join("../worker/generated").is_dir() {
        return Err("worker/generated is missing: run `npm run build -- schemas` first".into());
    }
    let mut table = String::from("&[");
    // Pages load the bundles in `pkg/`, of which `src/` is the source.
    for file in files_under(&www)?.into_iter().filter(|file| !file.starts_with(www.join("src"))) {
        let Some(media_type) = media_type(&file) else { continue };
        let path = format!("/{}", file.strip_prefix(&www)?.display());
        let mut hasher = DefaultHasher::new();
        fs::read(&file)?.hash(&mut hasher);
        let etag = format!("\"{:016x}\"", hasher.finish());
        writeln!(
            table,
            "File {{ path: {path:?}, media_type: {media_type:?}, etag: {etag:?}, bytes: include_bytes!({file:?}) }},"
        )?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("www.rs"), table + "]")?)
}

fn files_under(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => files.extend(files_under(&path)?),
            path => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}

/// `None` for a file that no browser asks for, such as type declarations.
fn media_type(file: &Path) -> Option<&'static str> {
    Some(match file.extension()?.to_str()? {
        "css" => "text/css; charset=utf-8",
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        "wasm" => "application/wasm",
        _ => return None,
    })
}
