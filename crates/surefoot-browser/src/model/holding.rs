//! Which writes are held until a person has approved them, and which the page may send by itself.

use std::collections::{HashMap, HashSet, VecDeque};

use surefoot_core::evidence::request::{Background, Request};
use surefoot_core::evidence::routine::RoutineWrites;

use super::frames::Frame;
use super::traffic::Traffic;

/// Further writes fail until some have been answered.
const MAX_HELD: usize = 20;
const MAX_REMEMBERED: usize = 500;

/// The writes of one tab that need approval. `T` is what it takes to send or to fail one.
pub struct Holding<T> {
    held: HashMap<String, T>,
    /// The generation of the last top document that was given input.
    input_in: Option<u64>,
    /// Such a tab does what its opener told it to, so nothing that it sends is its own routine.
    is_untouched_popup: bool,
    /// The addresses of writes that a person was asked about. A page may send one again as it loads.
    asked: HashSet<String>,
    /// The requests that were let go. A redirect pauses the same request again.
    released: VecDeque<String>,
    /// What the top document of that generation sends by itself.
    routine: RoutineWrites,
    routine_generation: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Release,
    Ask,
}

/// `action` is the traffic of the action that caused the write, if one is known to have.
pub fn decide(action: Option<&Traffic>, is_routine: bool) -> Decision {
    let may_leave = action.map_or(is_routine, Traffic::is_approved);
    if may_leave { Decision::Release } else { Decision::Ask }
}

fn address_of(request: &Request) -> &str {
    &request.url[..url::Position::AfterPath]
}

impl<T> Holding<T> {
    pub fn new(is_popup: bool) -> Self {
        Self {
            held: HashMap::new(),
            input_in: None,
            is_untouched_popup: is_popup,
            asked: HashSet::new(),
            released: VecDeque::new(),
            routine: RoutineWrites::default(),
            routine_generation: 0,
        }
    }

    pub fn note_action(&mut self) {
        self.is_untouched_popup = false;
    }

    /// From now on, that top document's writes may be an action's doing.
    pub fn note_input(&mut self, generation: u64) {
        self.input_in = Some(generation);
    }

    pub fn note_asked(&mut self, request: &Request) {
        if self.asked.len() < MAX_REMEMBERED {
            self.asked.insert(address_of(request).to_owned());
        }
    }

    /// Whether the page makes this write by itself, as it does while it loads or polls. Before any input, it is learnt.
    pub fn check_routine(&mut self, request: &Request, top: &Frame, entered: &[String]) -> bool {
        // A `data:` page is the agent's own writing.
        if !top.url.starts_with("http") || self.is_untouched_popup {
            return false;
        }
        if self.routine_generation != top.generation {
            self.routine_generation = top.generation;
            self.routine = RoutineWrites::default();
        }
        if self.input_in == Some(top.generation) {
            return self.routine.includes(request, entered);
        }
        let is_routine =
            !self.asked.contains(address_of(request)) || request.background(false) == Some(Background::Poll);
        if is_routine {
            self.routine.learn(request);
        }
        is_routine
    }

    /// Gives the write back if there is no room for it.
    pub fn hold(&mut self, id: &str, write: T) -> Result<(), T> {
        if self.held.len() >= MAX_HELD {
            return Err(write);
        }
        self.held.insert(id.to_owned(), write);
        Ok(())
    }

    pub fn is_held(&self, id: &str) -> bool {
        self.held.contains_key(id)
    }

    pub fn take(&mut self, id: &str) -> Option<T> {
        self.held.remove(id)
    }

    pub fn take_all(&mut self) -> Vec<T> {
        std::mem::take(&mut self.held).into_values().collect()
    }

    /// As [`Holding::take`], and the later hops of `request` need no approval of their own.
    pub fn release(&mut self, id: &str, request: &str) -> Option<T> {
        let write = self.held.remove(id)?;
        if !request.is_empty() {
            self.released.drain(..self.released.len().saturating_sub(MAX_REMEMBERED));
            self.released.push_back(request.to_owned());
        }
        Some(write)
    }

    pub fn was_released(&self, request: &str) -> bool {
        self.released.iter().any(|released| released == request)
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::request;
    use super::Decision::*;
    use super::*;

    #[derive(Clone, Copy)]
    enum Step {
        OpenAsPopup,
        Load(&'static str),
        Input,
        /// A write that no action caused.
        Send(&'static str),
        Asked(&'static str),
    }
    use Step::*;

    /// What is decided of the last write.
    fn decision_after(steps: &[Step]) -> Decision {
        let mut holding = Holding::<()>::new(false);
        let mut top = Frame { url: "https://shop.test/".into(), ..Frame::default() };
        let mut decision = None;
        for step in steps {
            match *step {
                OpenAsPopup => holding = Holding::new(true),
                Load(url) => top = Frame { url: url.into(), generation: top.generation + 1, ..Frame::default() },
                Input => {
                    holding.note_action();
                    holding.note_input(top.generation);
                }
                Send(line) => decision = Some(decide(None, holding.check_routine(&request(line), &top, &[]))),
                Asked(line) => holding.note_asked(&request(line)),
            }
        }
        decision.unwrap()
    }

    #[test]
    fn only_what_the_page_sent_before_any_input_is_its_routine() {
        const SYNC: Step = Send("POST /sync changes=none");
        const RELOAD: Step = Load("https://shop.test/");
        let cases: [(&str, &[Step], Decision); 9] = [
            ("as the page loads", &[SYNC], Release),
            ("the same again after input", &[SYNC, Input, SYNC], Release),
            ("with other content after input", &[SYNC, Input, Send("POST /sync changes=paid")], Ask),
            ("first seen after input", &[Input, SYNC], Ask),
            ("the routine of the page before", &[SYNC, RELOAD, Input, SYNC], Ask),
            ("as the next page loads", &[Input, RELOAD, SYNC], Release),
            ("a held write, sent again on loading", &[Asked("POST /order"), RELOAD, Send("POST /order")], Ask),
            ("from a page that the agent wrote", &[Load("data:text/html,"), SYNC], Ask),
            ("from a popup that was never acted on", &[OpenAsPopup, SYNC], Ask),
        ];
        for (name, steps, wanted) in cases {
            assert_eq!(decision_after(steps), wanted, "{name}");
        }
    }

    #[test]
    fn an_actions_write_goes_by_the_actions_approval() {
        let traffic = Traffic::new(&[]);
        assert_eq!(decide(Some(&traffic), true), Ask);
        traffic.approve();
        assert_eq!(decide(Some(&traffic), false), Release);
    }

    #[test]
    fn a_released_write_makes_room_and_covers_its_redirects() {
        let mut holding = Holding::new(false);
        for number in 0..MAX_HELD {
            assert_eq!(holding.hold(&number.to_string(), number), Ok(()));
        }
        assert_eq!(holding.hold("extra", 99), Err(99));
        assert_eq!(holding.release("3", "request"), Some(3));
        assert_eq!(holding.release("3", "other"), None);
        assert_eq!(holding.release("4", ""), Some(4));
        assert_eq!(["request", "other", ""].map(|id| holding.was_released(id)), [true, false, false]);
        assert_eq!(holding.hold("extra", 99), Ok(()));
    }
}
