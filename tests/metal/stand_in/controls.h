// What a test can ask of the stand-in.
#pragma once

extern "C" {

// Fails if an object is alive that should not be.
void stand_in_check_leaks(bool device_is_open);
void stand_in_wait_until_idle();
// While it is paused, the GPU starts no command buffer.
void stand_in_pause(bool paused);
// With an MTLCommandBufferError, of which 1 is an internal error and 2 a timeout.
void stand_in_fail_next_command_buffer(int code = 1);
// Those committed so far, the back end's own copies among them.
int stand_in_dispatches();
// Under $STAND_IN_SECONDS_PER_GROUP, no kernel runs: each group takes that long instead, and a watchdog ends
// a command buffer after half a second. This is the time of the longest so far.
double stand_in_longest_command_buffer();
}
