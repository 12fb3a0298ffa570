// What a test can ask of the stand-in.
#pragma once

extern "C" {

// Fails if an object is alive that should not be.
void stand_in_check_leaks(bool device_is_open);
void stand_in_wait_until_idle();
// While it is paused, the GPU starts no command buffer.
void stand_in_pause(bool paused);
void stand_in_fail_next_command_buffer();
}
