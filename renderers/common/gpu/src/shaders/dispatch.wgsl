// Thread coordinates and work counters.

import package::resources::{COUNTS_WORK, WORKGROUPS_PER_ROW, counters, slice};

// A long dispatch is split into slices of workgroup rows. These return coordinates in the unsplit dispatch.
fn get_pixel(thread: vec3u) -> vec2u { return vec2u(thread.x, thread.y + 8u * slice.first_row); }
fn get_workgroup_index(group: vec3u) -> u32 { return (group.y + slice.first_row) * WORKGROUPS_PER_ROW + group.x; }

// Adds to a 64-bit counter. Timed kernels are compiled with `COUNTS_WORK` false.
fn increment_counter(counter: u32, amount: u32) {
    if COUNTS_WORK && atomicAdd(&counters[2u * counter], amount) > ~amount {
        atomicAdd(&counters[2u * counter + 1u], 1u);
    }
}
