//! Ends a hook that takes too long, at no cost to one that does not.
//!
//! A watchdog thread would have to be scheduled before the process could exit, which doubles a
//! hook's time on a busy machine. So an alarm is set instead. A signal handler may do next to
//! nothing, but it may start the program afresh, and that new process gives the answer.
#![allow(unsafe_code, reason = "a signal handler cannot be installed or written without it")]

use std::ffi::{CString, c_char, c_int};
use std::sync::OnceLock;
use std::time::Duration;

/// The first argument of a hook that was started afresh. The second says which call it was about.
pub const MISSED: &std::ffi::CStr = c"--missed-deadline";

static PROGRAM: OnceLock<CString> = OnceLock::new();
static CALL: OnceLock<CString> = OnceLock::new();

/// Where the program cannot be found again, only the host's own time limit applies.
pub fn set(limit: Duration) {
    let program = std::env::current_exe()
        .ok()
        .and_then(|path| CString::new(path.into_os_string().into_encoded_bytes()).ok());
    if program.is_some_and(|program| PROGRAM.set(program).is_ok()) {
        // SAFETY: the handler only reads statics and makes calls that are safe in a handler.
        unsafe {
            libc::signal(libc::SIGALRM, start_afresh as extern "C" fn(c_int) as libc::sighandler_t);
            libc::alarm(limit.as_secs().try_into().unwrap_or(u32::MAX));
        }
    }
}

pub fn describe_call(json: String) {
    let _ = CString::new(json).map(|json| CALL.set(json));
}

pub fn cancel() {
    // SAFETY: this has no precondition.
    unsafe { libc::alarm(0) };
}

extern "C" fn start_afresh(_: c_int) {
    let pointer =
        |text: &OnceLock<CString>| text.get().map_or(std::ptr::null(), |text| text.as_ptr());
    let arguments: [*const c_char; 4] =
        [pointer(&PROGRAM), MISSED.as_ptr(), pointer(&CALL), std::ptr::null()];
    // SAFETY: the program is set before the handler is, and the list ends in a null pointer.
    unsafe {
        libc::execv(arguments[0], arguments.as_ptr());
        libc::_exit(2);
    }
}
