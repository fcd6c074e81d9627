//! What any call may have to say of a page's WebMCP tools: which there are, and what a waiting call of one gave.

pub mod answers;
pub mod offers;
