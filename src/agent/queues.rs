//! Messages that wait: steering for the next request, follow-ups for when the model has finished.

use std::collections::VecDeque;

use super::Agent;
use crate::protocol::command::Queue;
use crate::protocol::reply::{QueueMode, Queued};
use crate::protocol::{Event, Message};

#[derive(Default)]
pub(super) struct Queues {
    steering: VecDeque<Message>,
    follow_up: VecDeque<Message>,
    /// These go with the next request if there is one, and are no reason to make one.
    notes: Vec<Message>,
}

impl Queues {
    fn of(&mut self, queue: Queue) -> &mut VecDeque<Message> {
        match queue {
            Queue::Steer => &mut self.steering,
            Queue::FollowUp => &mut self.follow_up,
        }
    }

    fn texts(&self) -> Queued {
        let texts = |queue: &VecDeque<Message>| queue.iter().map(Message::text).collect();
        Queued {
            steering: texts(&self.steering),
            follow_up: texts(&self.follow_up),
        }
    }
}

impl Agent {
    pub fn enqueue(&self, queue: Queue, message: Message) {
        self.queues.borrow_mut().of(queue).push_back(message);
        self.report_queues();
    }

    pub fn enqueue_note(&self, message: Message) {
        self.queues.borrow_mut().notes.push(message);
    }

    pub fn take_notes(&self) -> Vec<Message> {
        std::mem::take(&mut self.queues.borrow_mut().notes)
    }

    pub fn queued_count(&self) -> usize {
        let queues = self.queues.borrow();
        queues.steering.len() + queues.follow_up.len()
    }

    pub(super) fn has_queued(&self, queue: Queue) -> bool {
        !self.queues.borrow_mut().of(queue).is_empty()
    }

    pub fn clear_queues(&self) -> Queued {
        let cleared = self.queues.borrow().texts();
        self.queues.borrow_mut().steering.clear();
        self.queues.borrow_mut().follow_up.clear();
        self.report_queues();
        cleared
    }

    /// One message, or all of them, as the queue's mode says.
    pub(super) fn dequeue(&self, queue: Queue) -> Vec<Message> {
        let switches = self.switches.get();
        let mode = if queue == Queue::Steer {
            switches.steering_mode
        } else {
            switches.follow_up_mode
        };
        let most = if mode == QueueMode::All { usize::MAX } else { 1 };
        let taken: Vec<_> = std::iter::from_fn(|| self.queues.borrow_mut().of(queue).pop_front())
            .take(most)
            .collect();
        if !taken.is_empty() {
            self.report_queues();
        }
        taken
    }

    fn report_queues(&self) {
        let Queued { steering, follow_up } = self.queues.borrow().texts();
        self.emit(Event::QueueUpdate { steering, follow_up });
    }
}
