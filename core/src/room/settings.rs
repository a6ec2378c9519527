//! Changing a room's settings.

use serde_json::{Map, Value};

use super::{
    Authority, Power, Room, RoomConfig, Turn,
    asking::check_quorum_is_reachable,
    budget,
    decision::{Decision, Progress, Rules},
    journal::Fact,
    json,
    roster::OPERATOR,
};
use crate::{
    api::replies::SettingsUpdated,
    error::{Code, Result, invalid},
    text::quote,
};

const FIXED_AT_CREATION: [&str; 3] = ["type", "visibility", "mechanism"];

impl Room {
    pub(super) fn update_settings(
        &mut self,
        patch: Map<String, Value>,
        turn: &mut Turn,
    ) -> Result<String> {
        let mut before = self.head.config.to_map()?;
        before.retain(|key, _| !FIXED_AT_CREATION.contains(&key.as_str()));
        if let Some(key) = patch.keys().find(|key| !before.contains_key(*key)) {
            let available = before.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(invalid(format!(
                "settings: {} cannot be changed; these can: {available}",
                quote(key)
            )));
        }
        let config = self.head.config.patched(patch, "settings")?;
        self.check_designations(&config)?;
        let after = config.to_map()?;
        let changed: Vec<String> = before
            .into_iter()
            .filter(|(key, old)| after.get(key) != Some(old))
            .map(|(key, _)| key)
            .collect();

        let (rules, old_rules) = (Rules::from(&config), Rules::from(&self.head.config));
        let rules_changed = rules != old_rules;
        let (frozen, fluid): (Vec<_>, Vec<_>) =
            self.open.iter().partition(|it| !rules_changed || it.rules_are_frozen());
        let with_new_rules = |old: &Decision| {
            let progress = Progress { rules, ..old.progress.clone() };
            Decision::new(old.seq, old.agenda.clone(), progress, config.mechanism, &self.roster)
        };
        let renewed: Vec<Decision> = fluid.into_iter().map(with_new_rules).collect();
        // Leavers can put a quorum out of reach, which must not block other changes.
        if (rules.quorum, rules.creator_votes) != (old_rules.quorum, old_rules.creator_votes) {
            renewed.iter().try_for_each(check_quorum_is_reachable)?;
        }
        budget::check(
            frozen.iter().copied().chain(&renewed).map(|it| it.load),
            Code::InputInvalid,
        )?;
        let unaffected: Vec<_> =
            frozen.iter().filter(|_| rules_changed).map(|it| it.seq.to_string()).collect();

        if !changed.is_empty() {
            for decision in renewed {
                decision.save_progress(turn)?;
                let ix = self.select(Some(decision.seq))?;
                *self.decision_mut(ix)? = decision;
            }
            self.head.config = config;
            self.save_head(turn)?;
            self.record(
                Some(OPERATOR),
                None,
                Fact::SettingsChanged { keys: changed.clone() },
                turn,
            )?;
        }
        let note = (!unaffected.is_empty()).then(|| {
            format!(
                "Decision {} already has responses and keeps its quorum, early_close, settle_window, \
                 creator_votes and choice_visibility. Changes to those apply from the next decision.",
                unaffected.join(", ")
            )
        });
        json(&SettingsUpdated { slug: &self.head.slug, config: &self.head.config, changed, note })
    }

    pub(super) fn check_designations(&self, config: &RoomConfig) -> Result<()> {
        for power in Power::ALL {
            let Authority::Designated { participant_ids } = config.authority(power) else {
                continue;
            };
            let mut seen = std::collections::HashSet::new();
            if let Some(id) = participant_ids
                .iter()
                .find(|id| self.roster.with_id(id).is_none() || !seen.insert(*id))
            {
                return Err(invalid(format!(
                    "{}: {} is repeated, or is no member's participant id",
                    power.setting(),
                    quote(id)
                ))
                .hint("designate members in the settings once they have joined"));
            }
        }
        Ok(())
    }
}
