//! Calling the object that holds the administrator's index.

use quorate_core::{
    api::admin::Notice,
    error::{Code, Result},
    index::{Entry, Query},
    receipt::jose::Jwk,
    time::Instant,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    deployment::Deployment,
    platform::{
        self,
        management::{self, Address},
    },
};

const INDEX: &str = "index";
/// A second object, so that the index can be removed and made again without losing them.
const KEYS: &str = "keys";
/// As long as clients may keep the discovery document.
const KEYS_SECONDS: u32 = 60;

#[derive(Serialize, Deserialize)]
pub enum IndexRequest {
    Note(Box<Entry>),
    Find {
        id: String,
    },
    List(Query),
    Totals,
    NoteBackup {
        began_at: Instant,
    },
    /// Succeeds if the index can be read.
    Check,
    Keys,
    AdoptKeys(Vec<Jwk>),
    WithdrawKey {
        kid: String,
    },
}

impl Deployment {
    pub async fn ask_index<T: DeserializeOwned>(&self, request: &IndexRequest) -> Result<T> {
        use IndexRequest::*;
        let name =
            if matches!(request, Keys | AdoptKeys(_) | WithdrawKey { .. }) { KEYS } else { INDEX };
        let reply = match self.index.send_to_manage(Address::Name(name), request).await {
            Err(error) if matches!(error.code, Code::Damaged | Code::Unavailable) => {
                let id = self.index.id_of(Address::Name(name))?;
                let cause = format!("{}/{id}: {}", self.index.class(), error.message);
                let why = "the administrator's index did not answer";
                return Err(Code::Unavailable.because(why).caused_by(cause).retry_after(2));
            }
            reply => reply?,
        };
        management::json_of(&reply).await
    }

    pub async fn note_room(&self, id: String, notice: Notice) -> Result<()> {
        self.ask_index(&IndexRequest::Note(Entry { id, notice }.into())).await
    }

    /// Those in the settings, and those that came with a backup.
    pub async fn published_keys(&self) -> Result<Vec<Jwk>> {
        let cached =
            self.adopted_keys.borrow().clone().filter(|(until, _)| *until > platform::now());
        let adopted = match cached {
            Some((_, keys)) => keys,
            None => self.update_keys(&IndexRequest::Keys).await?,
        };
        let own = &self.host.document.keys;
        let others = adopted.into_iter().filter(|key| own.iter().all(|it| it.kid != key.kid));
        Ok(own.iter().cloned().chain(others).collect())
    }

    /// For a request that answers with the adopted keys.
    pub async fn update_keys(&self, request: &IndexRequest) -> Result<Vec<Jwk>> {
        let keys: Vec<Jwk> = self.ask_index(request).await?;
        self.adopted_keys.replace(Some((platform::now().plus_seconds(KEYS_SECONDS), keys.clone())));
        Ok(keys)
    }
}
