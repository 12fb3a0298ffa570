// What a kernel and the stand-in's threads know of each other. It is read as C++ and as MSL.
#pragma once

// Named as MSL's attributes are.
struct Lane {
  unsigned threadgroup_position_in_grid[3];
  unsigned thread_position_in_threadgroup[3];
  unsigned thread_position_in_grid[3];
  unsigned thread_index_in_simdgroup;
  unsigned long buffer;
};

// The value that each lane of a subgroup has posted, and which of them have.
struct Exchange {
  unsigned long values[32];
  unsigned active;
  unsigned own_lane;
};

extern "C" {

void stand_in_barrier();
// Waits for the rest of the subgroup.
void stand_in_exchange(unsigned long value, Exchange* result);
// Adds a b to `sums`. Each is a lane's two elements of an 8 x 8 matrix. Fails unless the whole subgroup calls
// it.
void stand_in_multiply(const float* a, const float* b, float* sums);
}
