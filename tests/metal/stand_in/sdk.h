// The little of Apple's SDK that metal-cpp and the back end name. The tests make each of its headers stand
// for this one.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "iokit.h"

#define TARGET_OS_OSX 1
#define __MAC_OS_X_VERSION_MIN_REQUIRED 260000

typedef struct objc_class* Class;
struct objc_object {
  Class isa;
};
typedef struct objc_object* id;
typedef struct objc_selector* SEL;
typedef double CFTimeInterval;
typedef struct __IOSurface* IOSurfaceRef;
typedef struct dispatch_data_s* dispatch_data_t;
typedef struct dispatch_queue_s* dispatch_queue_t;
typedef int kern_return_t;
typedef unsigned task_id_token_t;

extern "C" {
void objc_msgSend();
void objc_msgSend_fpret();
void objc_msgSend_stret();
SEL sel_registerName(const char* name);
Class objc_lookUpClass(const char* name);
Protocol* objc_getProtocol(const char* name);
}
