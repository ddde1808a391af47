//! Available-memory checks, huge-page allocation and prefetch hints.

use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, Result};

/// Requests up to this size skip the system query, which would cost more than the allocation.
const MAX_UNCHECKED_BYTES: u64 = 64 << 20;

/// Fails with [`Error::Memory`] and `hint` if fewer than `bytes` bytes are available.
pub fn check_available(bytes: u64, hint: &'static str) -> Result<()> {
    if bytes <= MAX_UNCHECKED_BYTES {
        return Ok(());
    }
    let Ok(mut system) = System::new() else { return Ok(()) };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let mut available = system.available_memory();
    let id = Pid::from_u32(std::process::id());
    let kind = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, kind);
    if let Some(process) = system.process(id) {
        // A cgroup's free memory excludes the reclaimable page cache, so use its limit minus its RSS.
        let cgroup = process.cgroup_limits().map(|limits| (limits.total_memory, limits.rss));
        let [address_space, data] = get_resource_limits();
        let limits = [(address_space, process.virtual_memory()), (data, process.memory())];
        for (limit, used) in limits.into_iter().chain(cgroup) {
            available = available.min(limit.saturating_sub(used));
        }
    }
    if bytes > available { Err(Error::Memory { needed: bytes, available, hint }) } else { Ok(()) }
}

/// Returns `RLIMIT_AS` and `RLIMIT_DATA`, which batch schedulers set.
#[allow(unsafe_code)]
fn get_resource_limits() -> [u64; 2] {
    #[cfg(target_os = "linux")]
    return [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: `limit` is valid for a write, and stays unchanged on failure.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    #[cfg(not(target_os = "linux"))]
    [u64::MAX; 2]
}

pub const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Allocates `count` default values, on huge pages if available, which reduces page faults and TLB
/// misses.
pub fn allocate_zeroed<T: Clone + Default>(count: usize) -> Vec<T> {
    let mut values = vec![T::default(); count];
    advise_huge_pages(&mut values);
    values
}

/// Allocates an empty vector of capacity `count`, on huge pages if available.
pub fn allocate_buffer<T>(count: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(count);
    advise_huge_pages(values.spare_capacity_mut());
    values
}

#[allow(unsafe_code, unused_variables)]
fn advise_huge_pages<T>(memory: &mut [T]) {
    let start = memory.as_mut_ptr().cast::<u8>();
    let alignment_offset = start.addr().wrapping_neg() % HUGE_PAGE_BYTES;
    #[cfg(target_os = "linux")]
    if let Some(page_count @ 1..) =
        size_of_val(memory).checked_sub(alignment_offset).map(|bytes| bytes / HUGE_PAGE_BYTES)
    {
        // SAFETY: the advice covers memory that we own, and does not change its content.
        unsafe {
            libc::madvise(
                start.add(alignment_offset).cast(),
                page_count * HUGE_PAGE_BYTES,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

/// Like [`prefetch`], but requests exclusive ownership of the cache line, for a write.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as for `prefetch`. The x86-64 processors that lack this hint ignore it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(address);
}

/// Hints that the cache line at `address` will be used soon. Any address is allowed.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect that a program can observe, and never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// Prefetches up to the first kilobyte of `values`.
#[inline(always)]
pub fn prefetch_slice<T>(values: &[T]) {
    for offset in (0..size_of_val(values).min(1024)).step_by(64) {
        prefetch(values.as_ptr().wrapping_byte_add(offset));
    }
}
