//! Telling a room whose data is lost from one that never was.
//!
//! On workerd a room is a file, which can be removed or replaced. Only the index then remembers it.

use quorate_core::{
    api::admin::Standing,
    error::{Code, Result},
    index::Entry,
};

use crate::{deployment::Deployment, index_calls::IndexRequest, platform::management::Address};

impl Deployment {
    /// The index's word, unless the room has since been deleted with the host stopped.
    pub async fn standing_in_index(&self, id: &str) -> Result<Standing> {
        let known: Option<Entry> = self.ask_index(&IndexRequest::Find { id: id.into() }).await?;
        let Some(entry) = known else { return Ok(Standing::Vacant) };
        let is_marked = self.rooms.is_marked_deleted(id).await?;
        Ok(if is_marked { Standing::Deleted } else { entry.notice.standing })
    }

    /// Given a room of which nothing is stored, fails with 503 if the index lists it.
    pub async fn check_not_lost(&self, room: Address<'_>) -> Result<()> {
        if !self.rooms.has_files() {
            return Ok(());
        }
        let id = self.rooms.id_of(room)?;
        // A damaged index fails `/readyz`, and must not keep new rooms from being made.
        // One that it knows only as a damaged file may never have been a room.
        if let Ok(Standing::Vacant | Standing::Deleted | Standing::Damaged { .. }) | Err(_) =
            self.standing_in_index(&id).await
        {
            return Ok(());
        }
        let cause =
            format!("{}/{id}: the index lists it, but its data is gone", self.rooms.class());
        Err(Code::Unavailable.because("this room's stored data is lost").caused_by(cause))
    }
}
