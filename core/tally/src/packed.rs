//! Marks in little memory, because a seal and a recount hold every ballot of an election at once.

use crate::slate::OptionIx;

/// As many options as fit in the room that the other forms take anyway.
const FEW: usize = 11;

/// Equal marks are always packed alike.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Packed {
    One(OptionIx),
    /// The first so many of these. Most lists are short, and so need no allocation.
    Few(u8, [OptionIx; FEW]),
    Many(Box<[OptionIx]>),
    /// Amounts that all have at most three decimal places.
    Thousandths(Box<[(OptionIx, u16)]>),
    /// Any other amounts, as bytes so that no padding stands between them.
    Floats(Box<[(OptionIx, [u8; 8])]>),
}

impl Packed {
    #[inline]
    pub fn list(options: &[OptionIx]) -> Self {
        if options.len() > FEW {
            return Self::Many(options.into());
        }
        let few = std::array::from_fn(|place| options.get(place).copied().unwrap_or(0));
        Self::Few(options.len() as u8, few)
    }

    pub fn amounts(amounts: impl Iterator<Item = (OptionIx, f64)> + Clone) -> Self {
        let mut is_exact = true;
        let round = |(option, amount): (OptionIx, f64)| {
            let thousandths = (amount * 1000.0 + 0.5) as u16;
            is_exact &= from_thousandths(thousandths).to_bits() == amount.to_bits();
            (option, thousandths)
        };
        let rounded = amounts.clone().map(round).collect();
        match is_exact {
            true => Self::Thousandths(rounded),
            false => Self::Floats(amounts.map(|(option, it)| (option, it.to_le_bytes())).collect()),
        }
    }

    /// Empty for a map.
    #[inline]
    pub fn listed(&self) -> &[OptionIx] {
        match self {
            Self::One(option) => std::slice::from_ref(option),
            Self::Few(length, options) => options.get(..usize::from(*length)).unwrap_or_default(),
            Self::Many(options) => options,
            Self::Thousandths(_) | Self::Floats(_) => &[],
        }
    }

    /// Empty for anything but a map.
    pub fn each_amount(&self) -> impl Iterator<Item = (OptionIx, f64)> {
        let (thousandths, floats): (&[_], &[_]) = match self {
            Self::Thousandths(amounts) => (amounts, &[]),
            Self::Floats(amounts) => (&[], amounts),
            _ => (&[], &[]),
        };
        let floats = floats.iter().map(|&(option, bytes)| (option, f64::from_le_bytes(bytes)));
        thousandths.iter().map(|&(option, amount)| (option, from_thousandths(amount))).chain(floats)
    }
}

fn from_thousandths(thousandths: u16) -> f64 {
    f64::from(thousandths) / 1000.0
}
