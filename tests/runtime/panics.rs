//! Panics through values that must be dropped, on this thread and on another.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

static ALL: AtomicUsize = AtomicUsize::new(0);
thread_local!(static HERE: Cell<usize> = const { Cell::new(0) });

struct Noisy(Vec<usize>);

impl Drop for Noisy {
    fn drop(&mut self) {
        print!("{} ", self.0.len());
        ALL.fetch_add(1, Ordering::Relaxed);
        HERE.set(HERE.get() + 1);
    }
}

#[inline(never)]
fn descend(depth: usize) -> usize {
    let (noisy, large) = (Noisy(vec![depth; depth]), black_box([depth; 5000]));
    assert!(depth > 0, "the bottom");
    descend(depth - 1) + noisy.0[0] + large[4999]
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let fault = std::panic::catch_unwind(|| descend(black_box(3))).unwrap_err();
    println!("caught: {}", fault.downcast_ref::<&str>().unwrap());
    println!("joined: {}", std::thread::spawn(|| descend(1)).join().is_err());
    println!("{} drops here, {} in all", HERE.get(), ALL.load(Ordering::SeqCst));
}
