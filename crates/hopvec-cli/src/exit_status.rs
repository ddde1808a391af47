//! The exit statuses of the process.

use hopvec::Error;

pub const EXIT_SUCCESS: u8 = 0;
pub const EXIT_FAILURE: u8 = 1;
pub const EXIT_USAGE: u8 = 2;
pub const EXIT_INTERRUPTED: u8 = 130;

pub fn get_exit_status(error: &Error) -> u8 {
    match error {
        Error::Option { .. } | Error::Usage(_) => EXIT_USAGE,
        Error::Cancelled => EXIT_INTERRUPTED,
        _ => EXIT_FAILURE,
    }
}
