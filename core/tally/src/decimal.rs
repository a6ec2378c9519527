//! Fixed-point numbers, long enough for any total. Totals only add, compare and print, and a general
//! library of big integers would add 9 KB to what every visitor to the verifier downloads.

use std::fmt;

/// No `f64` is written with more decimal places, and two unequal sums of the roots below, with
/// multiples under 10¹⁵, differ within the first 250.
const PLACES: usize = 342;
const GROUP_DIGITS: usize = 9;
const GROUP: u128 = 1_000_000_000;
/// Three groups stand before the point, which is more than the heaviest roll can score.
const GROUPS: usize = 3 + PLACES / GROUP_DIGITS;

/// A number from zero up, as groups of nine digits with the most significant first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Decimal([u32; GROUPS]);

impl Decimal {
    pub const ZERO: Self = Self([0; GROUPS]);

    /// Ten to the minus `places`.
    pub fn last_place(places: u32) -> Self {
        Self::from_digits(std::iter::repeat_n(0, places as usize).chain([1]))
    }

    /// The square root of 1, 2, 3, 5, 6 or 7, rounded down.
    pub fn root(square_free: u32) -> Self {
        Self::from_digits(root_digits(square_free).chars().filter_map(|digit| digit.to_digit(10)))
    }

    /// From the units digit, and then those after the point.
    fn from_digits(digits: impl Iterator<Item = u32>) -> Self {
        let before_units = GROUPS * GROUP_DIGITS - PLACES - 1;
        let mut digits = std::iter::repeat_n(0, before_units).chain(digits);
        let mut append = |group: u32, _| group * 10 + digits.next().unwrap_or(0);
        Self(std::array::from_fn(|_| (0..GROUP_DIGITS).fold(0, &mut append)))
    }

    pub fn add_multiple(&mut self, unit: &Self, times: u128) {
        // The product of `times` and a group could overflow, so its high part joins the carry.
        let (high, low) = (times / GROUP, times % GROUP);
        let mut carry = 0;
        for (group, &unit) in self.0.iter_mut().zip(&unit.0).rev() {
            if unit == 0 && carry == 0 {
                continue;
            }
            let sum = u128::from(*group) + u128::from(unit) * low + carry;
            *group = (sum % GROUP) as u32;
            carry = sum / GROUP + u128::from(unit) * high;
        }
    }
}

/// As a JSON number.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut groups = self.0.iter().skip_while(|group| **group == 0);
        write!(f, "{}", groups.next().unwrap_or(&0))?;
        groups.try_for_each(|group| write!(f, "{group:09}"))?;
        write!(f, "e-{PLACES}")
    }
}

fn root_digits(square_free: u32) -> &'static str {
    match square_free {
        2 => {
            "1.414213562373095048801688724209698078569671875376948073176679737990732478462107038850\
            38753432764157273501384623091229702492483605585073721264412149709993583141322266592750\
            55927557999505011527820605714701095599716059702745345968620147285174186408891986095523\
            29230484308714321450839762603627995251407989687253396546331808829640620615258352395054"
        }
        3 => {
            "1.732050807568877293527446341505872366942805253810380628055806979451933016908800037081\
            14618675724857567562614141540670302996994509499895247881165551209437364852809323190230\
            55820679748201010846749232650153123432669033228866506722546689218379712270471316603678\
            61588019049986537379859389467650347506576050756618348129606100947602187190325083145829"
        }
        5 => {
            "2.236067977499789696409173668731276235440618359611525724270897245410520925637804899414\
            41440837878227496950817615077378350425326772444707386358636012153345270886677817319187\
            91658112766453226398565805357613504175337850034233924140644420864325390972525926272288\
            76299517402440681611775908909498492371390729728898482088641542689894099131693577019748"
        }
        6 => {
            "2.449489742783178098197284074705891391965947480656670128432692567250960377457315026539\
            85943310464023481859460122661418912485886545983775734162578395123727855282891274752767\
            65712476301052709117702234813106789866908536324433525456040338088089393745855678465747\
            24361304144270270216174201838300081589807838013089700728693993630837158094400800443738"
        }
        7 => {
            "2.645751311064590590501615753639260425710259183082450180368334459201068823230283627760\
            39288647454361061506457833849746309574352988862721478442739055588010772271715072972832\
            38922996895948650872607009780542037238280237159411003419391160015785255963059457410351\
            52396802716407373799074041581519904403474319453671399730597005051399692237545616097119"
        }
        _ => "1",
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::{Decimal, PLACES};

    #[test]
    fn sums_equal_those_of_a_library_of_big_integers() {
        let power = |places: usize| BigUint::from(10_u32).pow(places as u32);
        let roots = [1, 2, 3, 5, 6, 7].map(|n| (Decimal::root(n), (power(2 * PLACES) * n).sqrt()));
        let places = [0, 1, 6, 9, 10, 17, 324, 340]
            .map(|places| (Decimal::last_place(places as u32), power(PLACES - places)));
        let (mut sum, mut expected) = (Decimal::ZERO, BigUint::ZERO);
        assert_eq!(sum.to_string(), "0e-342");
        for (unit, scaled) in places.iter().rev().chain(&roots) {
            let largest = if *scaled < power(PLACES - 16) { u128::MAX } else { 10_u128.pow(25) };
            for times in [1, 999_999_999, 1_000_000_000, u64::MAX.into(), largest] {
                let before = sum;
                sum.add_multiple(unit, times);
                expected += scaled * times;
                assert_eq!(sum.to_string(), format!("{expected}e-{PLACES}"));
                assert!(sum > before);
            }
        }
    }
}
