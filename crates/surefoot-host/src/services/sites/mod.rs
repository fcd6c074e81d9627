//! The tools that sites offer, beyond calling them: reading a page's, and remembering where they were seen.

pub mod known;
pub mod scanners;
pub mod survey;
