//! Sorting. Every count shares this one copy of the library's sort, because each further copy adds
//! kilobytes to the module that browsers download.

use std::cmp::Ordering;

/// The indices below `length`, from the greatest item to the least. Equal items keep their order.
pub(crate) fn descending(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..length).collect();
    order.sort_unstable_by(|a, b| compare(*b, *a).then(a.cmp(b)));
    order
}
