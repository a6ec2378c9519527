//! One storage with several holders.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    rc::Rc,
};

use quorate_base::error::{ApiError, Result};

use super::{Commit, Order, Storage};

/// A handle to a storage, for records that are read only when they are asked for.
#[derive(Clone)]
pub struct SharedStorage {
    storage: Rc<RefCell<dyn Storage>>,
    fault: Rc<Cell<Option<ApiError>>>,
}

impl SharedStorage {
    pub fn new(storage: Rc<RefCell<dyn Storage>>) -> Self {
        Self { storage, fault: Rc::default() }
    }

    /// A look-up that could not read its record finds nothing. Whoever runs a step must ask this
    /// afterwards, and discard what the step concluded if there was such a failure.
    pub fn take_fault(&self) -> Option<ApiError> {
        self.fault.take()
    }

    pub(crate) fn noting_fault<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|fault| self.fault.set(Some(fault.clone())))
    }
}

impl Storage for SharedStorage {
    fn read(&self, keys: Range<u64>, order: Order, limit: u32) -> Result<Vec<(u64, Vec<u8>)>> {
        self.storage.try_borrow().map_err(ApiError::fault)?.read(keys, order, limit)
    }

    fn read_each(&self, keys: &[u64]) -> Result<Vec<(u64, Vec<u8>)>> {
        self.storage.try_borrow().map_err(ApiError::fault)?.read_each(keys)
    }

    fn commit(&mut self, commit: &Commit) -> Result<()> {
        self.storage.try_borrow_mut().map_err(ApiError::fault)?.commit(commit)
    }

    fn stored_bytes(&self) -> Result<u64> {
        self.storage.try_borrow().map_err(ApiError::fault)?.stored_bytes()
    }

    fn erase(&mut self) -> Result<()> {
        self.storage.try_borrow_mut().map_err(ApiError::fault)?.erase()
    }
}
