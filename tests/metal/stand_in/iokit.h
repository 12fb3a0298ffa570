// The little of IOKit and Core Foundation that the back end calls. It stands for <IOKit/IOKitLib.h>.
#pragma once

#include <cstdint>

typedef const void* CFTypeRef;
typedef const struct __CFAllocator* CFAllocatorRef;
typedef const struct __CFString* CFStringRef;
typedef const struct __CFNumber* CFNumberRef;
typedef const struct __CFDictionary* CFDictionaryRef;
typedef struct __CFDictionary* CFMutableDictionaryRef;
typedef unsigned long CFTypeID;
enum CFNumberType : long { kCFNumberIntType = 9 };
typedef unsigned io_service_t;

#define CFSTR(text) __CFStringMakeConstantString("" text "")

extern "C" {
CFStringRef __CFStringMakeConstantString(const char* text);
CFTypeID CFGetTypeID(CFTypeRef object);
CFTypeID CFNumberGetTypeID();
unsigned char CFNumberGetValue(CFNumberRef number, CFNumberType type, void* value);
void CFRelease(CFTypeRef object);

extern const unsigned kIOMainPortDefault;
CFMutableDictionaryRef IOServiceMatching(const char* name);
io_service_t IOServiceGetMatchingService(unsigned port, CFDictionaryRef matching);
CFTypeRef IORegistryEntryCreateCFProperty(io_service_t entry, CFStringRef key, CFAllocatorRef allocator,
                                          uint32_t options);
int IOObjectRelease(io_service_t object);
}
