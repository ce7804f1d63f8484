//! What the VM finds out when loading goes wrong.

/// A thread in a cycle of threads that wait for each other's initializers.
#[derive(Debug)]
pub struct Waiter {
    /// Its name.
    pub thread: String,
    /// The class that it waits for, which the next thread in the cycle is initializing.
    pub class: String,
    /// Its stack, innermost first.
    pub stack: Vec<String>,
}

/// A user's loader that is still alive.
#[derive(Debug)]
pub struct Leak {
    /// What messages call it.
    pub loader: String,
    /// The number of classes that it has defined.
    pub classes: usize,
    /// The shortest chain of references to it, from a root on.
    pub chain: Vec<String>,
}

/// One of several classes that have the same name.
#[derive(Debug)]
pub struct Definition {
    /// Its defining loader.
    pub loader: String,
    /// Where its file came from, if its loader said.
    pub source: Option<String>,
}
