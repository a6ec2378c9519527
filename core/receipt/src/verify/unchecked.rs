//! Naming whatever a record shows that its receipts do not vouch for.

use std::collections::BTreeSet;

use foldhash::HashMap;
use quorate_base::text::clip;

use super::{
    chain::Link,
    content::ReceiptContent,
    record::{Others, OutcomeRecord, Row},
};

/// An honest record has far fewer kinds of field.
const MAX_NAMED: usize = 60;

/// Names of fields, each once.
#[derive(Default)]
pub(super) struct Unchecked(BTreeSet<String>);

impl Unchecked {
    fn add(&mut self, prefix: &str, field: &str) {
        self.0.insert(match self.0.len() < MAX_NAMED {
            true => format!("{prefix}{}", clip(field, 60)),
            false => "other fields".into(),
        });
    }

    fn add_others(&mut self, prefix: &str, others: &Others) {
        others.iter().filter(|(_, value)| value.is_some()).for_each(|(it, _)| self.add(prefix, it));
    }

    /// The fields of a sealed row that are unknown, or that its receipt does not sign.
    pub fn add_row(&mut self, prefix: &str, row: &Row, signed: &ReceiptContent) {
        self.add_others(prefix, &row.others);
        let shown = [
            matches!(row.context, Some(Some(_))),
            row.question.is_some(),
            row.options.is_some(),
            row.resolved_at.is_some(),
        ];
        self.add_unsigned(prefix, shown, signed);
        if row.pages.is_some() && signed.pages.is_none() {
            self.add(prefix, "pages");
        }
        if row.tie_break.is_some() && !signed.signs_time_and_draws() {
            self.add(prefix, "tie_break");
        }
    }

    /// `shown` says which of the fields that only some receipts sign are there.
    fn add_unsigned(&mut self, prefix: &str, shown: [bool; 4], signed: &ReceiptContent) {
        let fields = [
            ("context", signed.commitments.is_some()),
            ("question", !signed.parameters.question.is_empty()),
            ("options", signed.form.is_quorate() || !signed.parameters.options.is_empty()),
            ("resolved_at", signed.signs_time_and_draws()),
        ];
        for ((field, is_signed), is_shown) in fields.into_iter().zip(shown) {
            if is_shown && !is_signed {
                self.add(prefix, field);
            }
        }
    }

    pub fn into_names(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}

pub(super) fn unchecked(record: &OutcomeRecord, links: &[Link]) -> Vec<String> {
    let mut found = Unchecked::default();
    found.add_others("", &record.others);
    if let Some(counted) = &record.resolution_payload {
        found.add_others("resolution_payload.", &counted.others);
    }

    let signed_rows: Vec<_> = record.rows().filter(|row| row.receipt_jws.is_some()).collect();
    for link in links {
        let prefix = if link.is_conclusion() { "conclusion." } else { "decisions[]." };
        signed_rows.get(link.place).inspect(|row| found.add_row(prefix, row, link.content));
    }
    let decisions = links.iter().map(|link| link.content).filter(|it| !it.is_conclusion());
    let by_number: HashMap<_, _> = decisions.clone().map(|it| (Some(it.sequence), it)).collect();
    let mut shows_open = record.decisions.iter().any(|row| row.receipt_jws.is_none());
    shows_open |= !record.decisions_open.is_empty();
    for row in &record.agenda {
        match by_number.get(&row.seq) {
            Some(signed) => found.add_row("agenda[].", row, signed),
            None => shows_open = true,
        }
    }
    match decisions.clone().next_back().filter(|_| record.summarises_a_sealed_decision()) {
        Some(last) => {
            let shown = [
                matches!(record.context, Some(Some(_))),
                record.question.is_some(),
                record.options.is_some(),
                record.resolved_at.is_some(),
            ];
            found.add_unsigned("", shown, last);
        }
        None => shows_open |= record.question.as_ref().is_some_and(|it| !it.is_empty()),
    }
    if shows_open {
        found.add("", "open decisions");
    }

    if record.participants.is_some() || record.former_participants.is_some() {
        let names_are_signed = decisions.clone().all(|it| it.commitments.is_some());
        found.add("participants", if names_are_signed { " (except voters' names)" } else { "" });
    }
    if record.invites.is_some() {
        found.add("", "invites");
    }
    if record.timeline.is_some() {
        found.add("timeline", " (except each result's question, winner and outcome)");
    }
    found.into_names()
}
