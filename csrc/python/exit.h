#pragma once

namespace metalops {

// For Python's atexit, without its lock. Does nothing in a program that opened no device.
void prepare_to_exit();

}  // namespace metalops
