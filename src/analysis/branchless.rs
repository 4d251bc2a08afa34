//! For the hottest loops, whose tests on the data no processor can predict.

pub trait PushIf<T> {
    /// Costs a store where a wrong guess would cost a dozen cycles.
    fn push_if(&mut self, condition: bool, item: T);
}

impl<T: Copy> PushIf<T> for Vec<T> {
    #[inline(always)]
    fn push_if(&mut self, condition: bool, item: T) {
        let length = self.len() + usize::from(condition);
        self.push(item);
        self.truncate(length);
    }
}
