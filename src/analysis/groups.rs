//! Many short lists in one allocation.

use std::ops::Index;

/// Items grouped by a dense key, each group in the order in which its items came.
pub struct Groups<T> {
    ends: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Groups { ends: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Groups<T> {
    pub fn new(keys: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut groups = Groups::default();
        groups.refill(keys, entries);
        groups
    }

    /// A counting sort into the buffers that are already there.
    pub fn refill(&mut self, keys: usize, entries: impl Iterator<Item = (usize, T)> + Clone) {
        self.ends.clear();
        self.ends.resize(keys + 2, 0);
        entries.clone().for_each(|(key, _)| self.ends[key + 2] += 1);
        for key in 2..keys + 2 {
            self.ends[key] += self.ends[key - 1];
        }
        self.items.clear();
        if let Some((_, filler)) = entries.clone().next() {
            self.items.resize(self.ends[keys + 1] as usize, filler);
        }
        entries.for_each(|(key, item)| {
            self.items[self.ends[key + 1] as usize] = item;
            self.ends[key + 1] += 1;
        });
    }
}

impl<T> Groups<T> {
    /// How many items these groups have together.
    pub fn count(&self, keys: std::ops::Range<usize>) -> usize {
        (self.ends[keys.end] - self.ends[keys.start]) as usize
    }
}

impl<T> Index<usize> for Groups<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: usize) -> &[T] {
        &self.items[self.ends[key] as usize..self.ends[key + 1] as usize]
    }
}
