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
// Fails unless the whole subgroup calls it, with one value. True in the first lane.
bool stand_in_elect(unsigned long value);
}
