//! Signals, and allocation failures, which end the job with a message and not an abort.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

use crate::exit_status::EXIT_FAILURE;

/// Calls `handler` on SIGINT and SIGTERM, and on SIGHUP unless `nohup` has disabled it.
pub fn set_interrupt_handler(handler: impl FnMut() + Send + 'static) {
    // A write beyond `RLIMIT_FSIZE` then fails like one to a full disk.
    #[cfg(unix)]
    ignore_signal(libc::SIGXFSZ);
    #[cfg(unix)]
    let is_hangup_ignored = ignore_signal(libc::SIGHUP);
    // Without a handler, Ctrl-C still ends the process, and no file is left half-written.
    drop(ctrlc::set_handler(handler));
    #[cfg(unix)]
    if is_hangup_ignored {
        ignore_signal(libc::SIGHUP);
    }
}

/// Returns whether `signal` was already ignored.
#[cfg(unix)]
fn ignore_signal(signal: libc::c_int) -> bool {
    // SAFETY: `SIG_IGN` installs no code.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}

/// Large allocations are checked in advance. This reports a small one that exceeds `RLIMIT_AS`.
struct ReportingAllocator;

#[global_allocator]
static ALLOCATOR: ReportingAllocator = ReportingAllocator;

#[inline(always)]
fn check_allocation(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() { exit_out_of_memory() } else { pointer }
}

#[cold]
fn exit_out_of_memory() -> ! {
    let message = "error: out of memory; raise the memory limit, or use a subset of the data\n";
    drop(io::stderr().write_all(message.as_bytes()));
    std::process::exit(EXIT_FAILURE.into())
}

// SAFETY: every method forwards its arguments to `System`, and returns its result or exits.
unsafe impl GlobalAlloc for ReportingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the same contract.
        check_allocation(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        check_allocation(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        check_allocation(unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}
