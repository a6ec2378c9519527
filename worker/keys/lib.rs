//! Making, checking and naming a self-hosted Quorate's keys. The launcher supplies the randomness,
//! and reads and writes the file. An error is a sentence for the administrator, and quotes no key.

use quorate_identity::PrivateJwk;
use quorate_receipt::jose::{Jwk, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::json;
use wasm_bindgen::prelude::*;

type Result<T> = std::result::Result<T, String>;

/// A new private JWK. It has no `kid`, so that its thumbprint names it unless its owner adds one.
#[wasm_bindgen(js_name = createKey)]
pub fn create_key(seed: &[u8]) -> Result<String> {
    PrivateKey::from_seed(seed)?.to_json()
}

/// The members of a private JWK that are stored.
#[derive(Serialize, Deserialize)]
struct PrivateKey {
    kty: String,
    crv: String,
    x: String,
    d: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kid: Option<String>,
}

impl PrivateKey {
    fn from_seed(seed: &[u8]) -> Result<Self> {
        let seed = seed.try_into().map_err(|_| "a seed has 32 bytes")?;
        let key = PrivateJwk::from_seed(seed, "").map_err(|error| error.to_string())?;
        let PrivateJwk { public: Jwk { kty, crv, x, .. }, d } = key;
        Ok(Self { kty, crv, x, d, kid: None })
    }

    fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| error.to_string())
    }
}

/// One file holds both, so that a rotation is atomic.
#[derive(Serialize, Deserialize)]
struct Contents {
    signing: PrivateKey,
    retired: Vec<Jwk>,
}

/// A data folder's keys, all checked. Every key that the folder has held stays published.
#[wasm_bindgen]
pub struct KeyFile {
    path: String,
    contents: Contents,
    /// The public half of the signing key.
    public: Jwk,
}

#[wasm_bindgen]
impl KeyFile {
    pub fn create(path: String, seed: &[u8]) -> Result<KeyFile> {
        Self::checked(path, Contents { signing: PrivateKey::from_seed(seed)?, retired: Vec::new() })
    }

    pub fn parse(path: String, json: &str) -> Result<KeyFile> {
        let contents = serde_json::from_str(json).map_err(|_| damaged(&path))?;
        Self::checked(path, contents)
    }

    pub fn contents(&self) -> String {
        json!(self.contents).to_string()
    }

    #[wasm_bindgen(js_name = signingKeyId)]
    pub fn signing_key_id(&self) -> String {
        self.public.kid.clone()
    }

    /// The Worker's two key settings, as a JSON object. A key that is given wins over the file's.
    pub fn settings(&self, key: Option<String>, retired: Option<String>) -> Result<String> {
        let signing = key.map_or_else(|| self.contents.signing.to_json(), Ok)?;
        let current = public_half(&signing)?;
        let given = retired.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or("[]");
        let given: Vec<Jwk> = serde_json::from_str(given)
            .map_err(|_| "QUORATE_RETIRED_KEYS must be a JSON array of public JWKs.")?;
        let is_listed = |key: &Jwk| given.iter().chain([&current]).any(|it| it.x == key.x);
        let earlier: Vec<_> = self.published().filter(|key| !is_listed(key)).collect();
        if earlier.iter().any(|key| key.kid == current.kid) {
            let (path, kid) = (&self.path, &current.kid);
            return Err(format!(
                "An earlier key in {path} has the kid \"{kid}\". Give the new key another."
            ));
        }
        let retired = json!(earlier.into_iter().chain(&given).collect::<Vec<_>>()).to_string();
        Ok(json!({ "QUORATE_SIGNING_KEY": signing, "QUORATE_RETIRED_KEYS": retired }).to_string())
    }

    /// Adds the public half of a key that was given. False if the file already has it.
    pub fn remember(&mut self, key: &str) -> Result<bool> {
        let key = public_half(key)?;
        let is_new = self.published().all(|known| known.x != key.x);
        self.contents.retired.extend(is_new.then_some(key));
        Ok(is_new)
    }

    /// Signs with a new key from now on, and keeps only the public half of the old one.
    pub fn rotate(&mut self, seed: &[u8]) -> Result<()> {
        let retired = self.published().cloned().collect();
        *self = Self::checked(
            self.path.clone(),
            Contents { signing: PrivateKey::from_seed(seed)?, retired },
        )?;
        Ok(())
    }
}

impl KeyFile {
    fn checked(path: String, contents: Contents) -> Result<Self> {
        match public_half(&contents.signing.to_json()?) {
            Ok(public) if contents.retired.iter().all(|key| key.public_key().is_ok()) => {
                Ok(Self { path, contents, public })
            }
            _ => Err(damaged(&path)),
        }
    }

    fn published(&self) -> impl Iterator<Item = &Jwk> {
        self.contents.retired.iter().chain([&self.public])
    }
}

fn public_half(private_jwk: &str) -> Result<Jwk> {
    let key = SigningKey::from_jwk(private_jwk);
    Ok(key.map_err(|why| format!("bad setting QUORATE_SIGNING_KEY: {why}"))?.public().clone())
}

fn damaged(path: &str) -> String {
    format!("{path} is damaged. Restore it from a backup.")
}
