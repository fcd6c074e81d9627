//! The ids that users see.

/// The number in an id such as `a41` or `r7`.
pub fn number_in(id: &str, prefix: char) -> Option<u64> {
    id.trim().strip_prefix(prefix)?.parse().ok()
}
