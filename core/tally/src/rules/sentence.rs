//! A decision's rules in one plain sentence.

use std::fmt;

use super::{
    quantity::Quantity,
    set::{Rules, System},
};
use crate::mechanism::Mechanism;

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.motion(), self.seats()) {
            (Some(motion), _) => {
                write!(f, "The motion is carried if its first option gets {motion}")
            }
            (None, 1) => write!(f, "One option wins, {}", method(self.system())),
            (None, seats) => write!(f, "{seats} options win, {}", method(self.system())),
        }?;
        if let Some(most) = self.max_choices() {
            write!(f, ", with at most {most} named on a ballot")?;
        }
        match self.quorum() {
            Some(Quantity::Number(number)) => {
                write!(f, "; the quorum is {number} of the votes on the roll.")
            }
            Some(Quantity::Share(share)) => {
                write!(f, "; the quorum is {share} of the votes on the roll.")
            }
            None => f.write_str("."),
        }
    }
}

fn method(system: System) -> &'static str {
    match system {
        System::Grp(Mechanism::SimpleMajority) => "if it gets more than half of the votes cast",
        System::Grp(Mechanism::Supermajority) => "if it gets at least two thirds of the votes cast",
        System::Grp(Mechanism::Plurality) => "by the most votes, each voter choosing one",
        System::Grp(Mechanism::Approval) => "by the most approvals",
        System::Grp(Mechanism::RankedChoice) => "by an instant runoff of rankings",
        System::Grp(Mechanism::RankedPairwise) => "by comparing rankings head to head (Schulze)",
        System::Grp(Mechanism::ScoreVote) => "by the highest sum of scores from 0 to 5",
        System::Grp(Mechanism::QuadraticVote) => {
            "by the highest sum of the square roots of credits"
        }
        System::Stv => "by the single transferable vote (Scottish rules)",
    }
}
