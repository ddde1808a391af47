//! Catches the panics that the `parquet`, `calamine` and `npyz` crates raise on some corrupt files.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static IS_PANIC_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

/// Returns whether a panic on this thread will be caught and reported as a corrupt-file error.
///
/// The panic hook runs before a panic is caught, and this library installs none. An application's
/// hook can call this function to suppress the message:
///
/// ```
/// let previous_hook = std::panic::take_hook();
/// std::panic::set_hook(Box::new(move |info| {
///     if !hopvec_io::is_panic_expected() {
///         previous_hook(info);
///     }
/// }));
/// ```
pub fn is_panic_expected() -> bool {
    IS_PANIC_EXPECTED.get()
}

/// Returns `None` if `operation` panics.
pub fn catch_panic<T>(operation: impl FnOnce() -> T) -> Option<T> {
    let was_expected = IS_PANIC_EXPECTED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(operation));
    IS_PANIC_EXPECTED.set(was_expected);
    result.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_expected_only_inside_catch_panic() {
        let after_inner_panic = catch_panic(|| {
            assert_eq!(catch_panic(|| panic!("corrupt file")), None::<()>);
            is_panic_expected()
        });
        assert_eq!(after_inner_panic, Some(true));
        assert!(!is_panic_expected());
    }
}
