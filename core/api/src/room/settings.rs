//! Changing a room's settings.

use quorate_base::{
    error::{Code, Result, invalid},
    text::quote,
};
use serde_json::{Map, Value};

use super::{
    AuthMode, Authority, Power, Room, RoomConfig, Turn,
    asking::check_quorum_is_reachable,
    brief::names,
    budget,
    decision::{Decision, Progress, Rules},
    journal::Fact,
    json,
    roster::{OPERATOR, Seat, SeatIx},
};
use crate::replies::SettingsUpdated;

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
        let mut changed = config.to_map()?;
        changed.retain(|key, new| before.get(key).is_some_and(|old| old != new));
        for value in changed.values_mut() {
            if let Some(authority) = value.get_mut("kind") {
                *value = authority.take();
            }
        }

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
        let note = self.caveats(&config);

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
                Fact::SettingsChanged { settings: changed.clone() },
                turn,
            )?;
        }
        let changed = changed.into_iter().map(|(key, _)| key).collect();
        json(&SettingsUpdated { slug: &self.head.slug, config: &self.head.config, changed, note })
    }

    /// What new settings will not do at once, and whom they shut out.
    fn caveats(&self, config: &RoomConfig) -> Option<String> {
        let (old, rules) = (&self.head.config, Rules::from(config));
        let mut caveats = Vec::new();
        let frozen = self.open.iter().filter(|it| it.rules_are_frozen());
        let frozen: Vec<_> = frozen.map(|it| it.seq.to_string()).collect();
        if rules != Rules::from(old) && !frozen.is_empty() {
            caveats.push(format!(
                "Decision {} already has responses and keeps its quorum, early_close, settle_window, \
                 creator_votes and choice_visibility. Changes to those apply from the next decision.",
                frozen.join(", ")
            ));
        }
        if config.voting_window != old.voting_window && !self.open.is_empty() {
            caveats.push("The voting_window applies from the next decision.".to_owned());
        }
        if config.auth != old.auth {
            let is_shut_out = |(ix, seat): &(SeatIx, &Seat)| {
                let needs = match seat.identity {
                    Some(_) => AuthMode::MandateRequired,
                    None => AuthMode::TokenOnly,
                };
                rules.let_vote(*ix, seat) && ![AuthMode::Either, needs].contains(&config.auth)
            };
            let shut_out: Vec<_> = self.roster.members().filter(is_shut_out).collect();
            if !shut_out.is_empty() {
                caveats.push(format!(
                    "These voters can no longer respond, yet are still awaited: {}. Make them \
                     observers or, for the creator, turn creator_votes off.",
                    names(shut_out.iter().map(|(_, seat)| seat.name.as_str()))
                ));
            }
        }
        (!caveats.is_empty()).then(|| caveats.join(" "))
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
