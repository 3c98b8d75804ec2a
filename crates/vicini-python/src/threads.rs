//! What `python/vicini/_threads.py` hands to threadpoolctl, which knows a library by its C symbols.

#![allow(unsafe_code, reason = "no other library has these names, so exporting them is sound")]

use std::ffi::c_int;

use vicini_core::runtime::{default_threads, set_default_threads};

#[unsafe(no_mangle)]
extern "C" fn vicini_get_num_threads() -> c_int {
    default_threads().try_into().unwrap_or(c_int::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn vicini_set_num_threads(threads: c_int) {
    set_default_threads(threads.try_into().unwrap_or(0));
}
