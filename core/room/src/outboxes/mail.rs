//! The letters that a room owes, and when to try each.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use quorate_base::{
    error::{ApiError, Result},
    time::{DAY_SECONDS, Instant},
};
use quorate_mail::{Address, Failure, Sponsor};
use quorate_settings::Host;
use quorate_store::{MAX_ID, Order, Transaction};

use crate::{
    stored::{Letter, LetterState, Mailing, Recipient, Setback, Topic},
    vocabulary::InviteIx,
};

/// After this, an attempt that was never finished falls due again.
const LEASE_SECONDS: u32 = 30;
const FIRST_RETRY_SECONDS: u32 = 5;
const LONGEST_RETRY_SECONDS: u32 = 3_600;
const GIVE_UP_SECONDS: u32 = 3 * DAY_SECONDS;
/// For one recipient: how many letters may wait, and how many more are remembered.
const LETTERS_KEPT: usize = 8;
const LINK_REQUESTS_PER_DAY: usize = 3;

/// One letter. It stays the same letter, or none, whatever happens while it is being sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LetterId {
    pub(crate) invite: InviteIx,
    number: u32,
}

/// A room's recipients and their letters. It is empty in a room that has no sponsor.
#[derive(Default)]
pub struct Mail {
    mailing: Option<Mailing>,
    recipients: BTreeMap<InviteIx, Recipient>,
    by_address: HashMap<String, Vec<InviteIx>>,
    /// When each recipient's first queued letter may be tried.
    queue: BTreeSet<(Instant, InviteIx)>,
    leased_until: Instant,
}

impl Mail {
    /// Whether the administrator allows this room to send mail now.
    pub fn is_allowed(&self, host: &Host) -> bool {
        self.mailing.as_ref().zip(host.mail.as_ref()).is_some_and(|(it, by)| by.allows(&it.sponsor))
    }

    pub fn delay(&self) -> Option<Setback> {
        self.mailing.as_ref()?.delay.filter(|_| !self.queue.is_empty())
    }

    pub fn recipient(&self, invite: InviteIx) -> Option<&Recipient> {
        self.recipients.get(&invite)
    }

    /// In order of invitation.
    pub fn recipients(&self, from: InviteIx) -> impl Iterator<Item = (InviteIx, &Recipient)> {
        self.recipients.range(from..).map(|(invite, it)| (*invite, it))
    }

    pub(crate) fn recipient_count(&self) -> usize {
        self.recipients.len()
    }

    pub(crate) fn load(store: &Transaction) -> Result<Self> {
        let mut mail = Self { mailing: store.get(0_u32)?, ..Self::default() };
        if mail.mailing.is_some() {
            for row in store.scan(1..MAX_ID, Order::Ascending) {
                let (id, recipient) = row?;
                mail.remember(id as InviteIx - 1, recipient);
            }
        }
        Ok(mail)
    }

    pub(crate) fn sponsor(&mut self, sponsor: Sponsor, store: &mut Transaction) -> Result<()> {
        store
            .put(0_u32, self.mailing.insert(Mailing { sponsor, reminded: Vec::new(), delay: None }))
    }

    pub(crate) fn invites_to(&self, address: &Address) -> &[InviteIx] {
        self.by_address.get(&address.folded()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn owes_reminders(&self, decision: u32) -> bool {
        self.mailing.as_ref().is_some_and(|it| !it.reminded.contains(&decision))
    }

    pub(crate) fn note_reminded(&mut self, open: Vec<u32>, store: &mut Transaction) -> Result<()> {
        let Some(mailing) = &mut self.mailing else { return Ok(()) };
        mailing.reminded = open;
        store.put(0_u32, mailing)
    }

    /// Gives an invite its address, or another one. An earlier address that may hold a link is told,
    /// ahead of anything that goes to the new one.
    pub(crate) fn set_address(
        &mut self,
        invite: InviteIx,
        address: Address,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let mut recipient = self.forget(invite).unwrap_or_else(|| Recipient {
            address: address.clone(),
            letters: Vec::new(),
            has_moved: false,
            was_reached: false,
            asked_at: Vec::new(),
            letters_queued: 0,
        });
        let earlier = std::mem::replace(&mut recipient.address, address);
        if earlier.folded() != recipient.address.folded() {
            recipient.has_moved = true;
            recipient.letters.retain(|it| matches!(it.topic, Topic::Moved(_)));
            if std::mem::take(&mut recipient.was_reached) {
                recipient.queue(Topic::Moved(earlier), now);
            }
        }
        self.save(invite, recipient, store)
    }

    pub(crate) fn queue(
        &mut self,
        invite: InviteIx,
        topic: Topic,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(invite, store, |it| it.queue(topic, now))
    }

    /// Anyone may ask, so it is granted only a few times a day.
    pub(crate) fn request_link(
        &mut self,
        invite: InviteIx,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let is_recent = |at: &Instant| now < at.plus_seconds(DAY_SECONDS);
        let recent = |it: &Recipient| it.asked_at.iter().filter(|at| is_recent(at)).count();
        if self.recipient(invite).is_none_or(|it| recent(it) >= LINK_REQUESTS_PER_DAY) {
            return Ok(());
        }
        self.update(invite, store, |recipient| {
            recipient.asked_at.retain(is_recent);
            recipient.asked_at.push(now);
            recipient.queue(Topic::Link, now);
        })
    }

    pub(crate) fn due_at(&self, host: &Host) -> Option<Instant> {
        let (first, _) = self.queue.first().filter(|_| self.is_allowed(host))?;
        Some(self.delay().map_or(*first, |it| it.retry_at.max(*first)).max(self.leased_until))
    }

    pub(crate) fn lease(&mut self, now: Instant) {
        self.leased_until = now.plus_seconds(LEASE_SECONDS);
    }

    pub(crate) fn release(&mut self) {
        self.leased_until = Instant::default();
    }

    /// The letter that has been due longest.
    pub(crate) fn first_due(&self, now: Instant) -> Option<LetterId> {
        let (_, invite) = *self.queue.first().filter(|(at, _)| *at <= now)?;
        Some(LetterId { invite, number: self.recipient(invite)?.next()?.number })
    }

    /// The letter and where it goes, while it is queued.
    pub(crate) fn letter(&self, id: LetterId) -> Option<(&Letter, &Address)> {
        let recipient = self.recipient(id.invite)?;
        let letter =
            recipient.letters.iter().find(|it| it.number == id.number && it.is_queued())?;
        let to =
            if let Topic::Moved(earlier) = &letter.topic { earlier } else { &recipient.address };
        Some((letter, to))
    }

    pub(crate) fn note_reached(&mut self, invite: InviteIx, store: &mut Transaction) -> Result<()> {
        match self.recipient(invite).is_some_and(|it| !it.was_reached) {
            true => self.update(invite, store, |it| it.was_reached = true),
            false => Ok(()),
        }
    }

    /// Drops a letter that is no longer needed.
    pub(crate) fn discard(&mut self, id: LetterId, store: &mut Transaction) -> Result<()> {
        self.update(id.invite, store, |it| it.letters.retain(|it| it.number != id.number))
    }

    pub(crate) fn finish(
        &mut self,
        id: LetterId,
        result: Result<(), Failure>,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(id.invite, store, |recipient| {
            for letter in recipient.letters.iter_mut().filter(|it| it.number == id.number) {
                let LetterState::Queued(earlier) = letter.state else { continue };
                letter.state = match result {
                    Ok(()) => LetterState::Sent(now),
                    Err(why)
                        if why.is_final()
                            || earlier.is_some_and(|it| is_long_ago(it.since, now)) =>
                    {
                        LetterState::Failed(now, why)
                    }
                    Err(why) => LetterState::Queued(Some(setback(why, earlier, now))),
                };
            }
        })
    }

    /// Holds up every letter after a failure that none is to blame for, or ends that with `None`.
    pub(crate) fn set_delay(
        &mut self,
        failure: Option<Failure>,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let changes = |it: &&mut Mailing| it.delay.is_some() || failure.is_some();
        let Some(mailing) = self.mailing.as_mut().filter(changes) else { return Ok(()) };
        // A list that is longer than the cap takes days, and that time is no part of an outage.
        let is_cap = |it: Failure| it == Failure::CapReached;
        let earlier = mailing.delay.filter(|it| is_cap(it.failure) == failure.is_some_and(is_cap));
        mailing.delay = failure.map(|it| setback(it, earlier, now));
        store.put(0_u32, mailing)?;
        let lasting = mailing.delay.filter(|it| !is_cap(it.failure) && is_long_ago(it.since, now));
        let Some(Setback { failure, .. }) = lasting else { return Ok(()) };
        let is_lost = |letter: &Letter| letter.is_queued() && is_long_ago(letter.queued_at, now);
        let waiting = self.queue.iter().map(|(_, invite)| *invite);
        let has_lost =
            |it: &_| self.recipient(*it).is_some_and(|it| it.letters.iter().any(is_lost));
        waiting.filter(has_lost).collect::<Vec<_>>().into_iter().try_for_each(|invite| {
            self.update(invite, store, |recipient| {
                let lost = recipient.letters.iter_mut().filter(|it| is_lost(it));
                lost.for_each(|letter| letter.state = LetterState::Failed(now, failure));
            })
        })
    }

    fn update(
        &mut self,
        invite: InviteIx,
        store: &mut Transaction,
        change: impl FnOnce(&mut Recipient),
    ) -> Result<()> {
        let missing = || ApiError::fault(format!("invite {invite} has no recipient"));
        let mut recipient = self.forget(invite).ok_or_else(missing)?;
        change(&mut recipient);
        self.save(invite, recipient, store)
    }

    fn save(&mut self, invite: InviteIx, it: Recipient, store: &mut Transaction) -> Result<()> {
        store.put(invite + 1, &it)?;
        self.remember(invite, it);
        Ok(())
    }

    fn remember(&mut self, invite: InviteIx, recipient: Recipient) {
        self.queue.extend(recipient.due_at().map(|at| (at, invite)));
        self.by_address.entry(recipient.address.folded()).or_default().push(invite);
        self.recipients.insert(invite, recipient);
    }

    fn forget(&mut self, invite: InviteIx) -> Option<Recipient> {
        let recipient = self.recipients.remove(&invite)?;
        recipient.due_at().map(|at| self.queue.remove(&(at, invite)));
        let address = recipient.address.folded();
        let mut others = self.by_address.remove(&address).unwrap_or_default();
        others.retain(|it| *it != invite);
        self.by_address.extend((!others.is_empty()).then_some((address, others)));
        Some(recipient)
    }
}

impl Recipient {
    fn next(&self) -> Option<&Letter> {
        self.letters.iter().find(|it| it.is_queued())
    }

    fn due_at(&self) -> Option<Instant> {
        self.next().map(|letter| match letter.state {
            LetterState::Queued(Some(setback)) => setback.retry_at,
            _ => letter.queued_at,
        })
    }

    /// A letter that is already waiting is not queued twice.
    fn queue(&mut self, topic: Topic, now: Instant) {
        if self.letters.iter().any(|it| it.is_queued() && it.topic == topic) {
            return;
        }
        self.letters_queued += 1;
        let (number, state) = (self.letters_queued, LetterState::Queued(None));
        self.letters.push(Letter { number, topic, queued_at: now, state });

        let is_news = |it: &&mut Letter| matches!(it.topic, Topic::Reminder(_) | Topic::Result(_));
        let waiting = self.letters.iter_mut().rev().filter(|it| it.is_queued()).filter(is_news);
        for letter in waiting.skip(LETTERS_KEPT) {
            letter.state = LetterState::Failed(now, Failure::Crowded);
        }
        // What was sent is forgotten before what failed, which the organiser may not have seen.
        while self.letters.iter().filter(|it| !it.is_queued()).count() > LETTERS_KEPT {
            let ended = self.letters.iter().filter(|it| !it.is_queued());
            let first = ended.min_by_key(|it| matches!(it.state, LetterState::Failed(..)));
            let number = first.map(|it| it.number);
            self.letters.retain(|it| Some(it.number) != number);
        }
    }
}

fn is_long_ago(at: Instant, now: Instant) -> bool {
    at.plus_seconds(GIVE_UP_SECONDS) <= now
}

fn setback(failure: Failure, earlier: Option<Setback>, now: Instant) -> Setback {
    let failed_before = earlier.map_or(0, |it| it.attempts);
    let pause = FIRST_RETRY_SECONDS.saturating_mul(3_u32.saturating_pow(failed_before));
    let retry_at = now.plus_seconds(pause.min(LONGEST_RETRY_SECONDS));
    let since = earlier.map_or(now, |it| it.since);
    Setback { failure, attempts: failed_before.saturating_add(1), since, retry_at }
}
