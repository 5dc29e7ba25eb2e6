//! A small cache for answers that cannot change, such as the files of a commit.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use proto::Result;

/// Every value behind these locks is whole at each step, so a panic elsewhere spoils nothing.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type Answer<V> = Arc<Mutex<Option<Arc<V>>>>;

/// Holds the `SIZE` answers that were used last. Those who ask at once share one computation.
pub(super) struct Memo<K, V, const SIZE: usize>(Mutex<VecDeque<(K, Answer<V>)>>);

impl<K: PartialEq, V, const SIZE: usize> Memo<K, V, SIZE> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let mut entries = lock(&self.0);
        let known = entries.iter().position(|(other, _)| *other == key);
        let answer = known.and_then(|at| entries.remove(at)).map(|(_, answer)| answer);
        let answer = answer.unwrap_or_default();
        entries.push_front((key, answer.clone()));
        entries.truncate(SIZE);
        drop(entries);

        let mut answer = lock(&answer);
        match &*answer {
            Some(value) => Ok(value.clone()),
            None => Ok(answer.insert(Arc::new(compute()?)).clone()),
        }
    }
}
