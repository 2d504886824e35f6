//! Cancellation of long loops.

/// Called at short intervals by every loop whose length depends on the input. It cancels the work by unwinding.
pub type CheckInterrupts<'a> = &'a dyn Fn();
