// Messages, reference counts, autorelease pools and the little of Foundation that is used.
#include <unistd.h>

#include <cstdio>
#include <set>
#include <vector>

#include "controls.h"
#include "objects.h"

namespace stand_in {
namespace {

std::set<Object*>& alive() {
  static auto* objects = new std::set<Object*>;
  return *objects;
}

struct Pool;
thread_local Pool* innermost = nullptr;

struct Pool : Object {
  Pool() : Object("NSAutoreleasePool"), outer(std::exchange(innermost, this)) {}
  ~Pool() override {
    require(innermost == this, "an autorelease pool was drained out of order, or on another thread");
    for (Object* object : objects) object->release();
    innermost = outer;
  }

  Pool* const outer;
  std::vector<Object*> objects;
};

struct ProcessInfo : Object {
  ProcessInfo() : Object("singleton") {}
  Answer receive(const Message& message) override {
    if (message == "operatingSystemVersionString") return (new String("stand-in"))->autorelease();
    return Object::receive(message);
  }
};

struct Class : Object {
  explicit Class(std::string_view name) : Object("singleton"), name(name) {}

  Answer receive(const Message& message) override {
    if (name == "NSAutoreleasePool" && message == "alloc") return new Pool;
    if (name == "NSString" && message == "stringWithCString:encoding:") {
      return (new String(reinterpret_cast<const char*>(message.words[0])))->autorelease();
    }
    if (name == "NSProcessInfo" && message == "processInfo") return new ProcessInfo;
    if (Object* made = message == "alloc" ? allocate_metal_object(name) : nullptr) return made;
    fail(std::string(name) + " has no class method " + std::string(message.selector));
  }

  const std::string_view name;
};

Answer send(Word receiver, const Message& message) {
  if (!receiver) return {};
  const std::lock_guard lock(world());
  return living(receiver)->receive(message);
}

}  // namespace

void fail(const std::string& violation) {
  fprintf(stderr, "stand-in: %s\n", violation.c_str());
  _exit(70);
}

std::recursive_mutex& world() {
  static auto* mutex = new std::recursive_mutex;
  return *mutex;
}

Object* living(Word pointer) {
  auto* object = reinterpret_cast<Object*>(pointer);
  require(object, "an argument is nil");
  require(alive().count(object), "an object was used after its last release");
  return object;
}

Object::Object(const char* kind) : kind(kind) {
  const std::lock_guard lock(world());
  alive().insert(this);
}

void Object::retain() {
  ++living(reinterpret_cast<Word>(this))->references;
}

void Object::release() {
  if (--living(reinterpret_cast<Word>(this))->references) return;
  alive().erase(this);
  delete this;
}

Object* Object::autorelease() {
  if (!innermost) fail(std::string(kind) + " was autoreleased with no pool, and leaks");
  return innermost->objects.emplace_back(this);
}

Answer Object::receive(const Message& message) {
  if (message == "init") return this;
  if (message == "autorelease") return autorelease();
  if (message == "retain") return retain(), this;
  if (message == "release") return release(), Answer();
  // metal-cpp asks this before it sends a `supports...` message.
  if (message == "respondsToSelector:") return Word{1};
  fail(std::string(kind) + " has no method " + std::string(message.selector));
}

Answer String::receive(const Message& message) {
  return message == "UTF8String" ? text.c_str() : Object::receive(message);
}

Answer Error::receive(const Message& message) {
  if (message == "code") return code;
  return message == "localizedDescription" ? (new String(text))->autorelease() : Object::receive(message);
}

extern "C" {

const char* sel_registerName(const char* name) {
  return name;
}

Object* objc_lookUpClass(const char* name) {
  return new Class(name);
}

void* objc_getProtocol(const char*) {
  return nullptr;
}

// Callers cast these to each method's own type. Words then arrive in registers and sizes on the stack, so
// this one signature receives them all; what a method doesn't have is never read.
Word objc_msgSend(Word receiver, const char* selector, Word a, Word b, Word c, Word d, Size e, Size f) {
  return send(receiver, {selector, {a, b, c, d}, {e, f}}).word;
}

double objc_msgSend_fpret(Word receiver, const char* selector) {
  return send(receiver, {selector, {}, {}}).real;
}

void objc_msgSend_stret(Size* result, Word receiver, const char* selector) {
  *result = send(receiver, {selector, {}, {}}).size;
}

void stand_in_check_leaks(bool device_is_open) {
  // What an open device keeps.
  const std::set<std::string_view> lasting = {
      "MTLDevice", "MTLCommandQueue", "MTLFence", "MTLResidencySet", "MTLBuffer", "MTLComputePipelineState"};
  stand_in_wait_until_idle();
  const std::lock_guard lock(world());
  for (const Object* object : alive()) {
    if (object->kind == std::string_view("singleton") || (device_is_open && lasting.count(object->kind)))
      continue;
    fail(std::string(object->kind) + " was leaked");
  }
}

}  // extern "C"

}  // namespace stand_in
