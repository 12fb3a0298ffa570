// A stand-in for the Objective-C runtime and Metal, for tests on x86-64 Linux. It answers only the messages
// that the back end needs, and ends the process at the first one that breaks a rule of Apple's documentation.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace stand_in {

[[noreturn]] void fail(const std::string& violation);

inline void require(bool condition, const char* violation) {
  if (!condition) fail(violation);
}

// Held while a message is answered.
std::recursive_mutex& world();

using Word = uintptr_t;

struct Size {
  Word width, height, depth;
};

struct Object;
// Fails unless the word points to an object that is still alive.
Object* living(Word pointer);

struct Message {
  std::string_view selector;
  Word words[4];
  Size sizes[2];

  bool operator==(std::string_view name) const { return selector == name; }

  template <class T>
  T* object(int argument) const {
    T* found = dynamic_cast<T*>(living(words[argument]));
    if (!found) fail(std::string(selector) + " was given an object of the wrong class");
    return found;
  }
};

// What a method returns.
struct Answer {
  Answer() = default;
  Answer(Word word) : word(word) {}
  Answer(const void* pointer) : word(reinterpret_cast<Word>(pointer)) {}

  Word word = 0;
  double real = 0;
  Size size{};
};

struct Object {
  explicit Object(const char* kind);
  virtual ~Object() = default;
  // Memory is never reused, so that a message to a dead object can be told from any other.
  static void operator delete(void*) {}

  virtual Answer receive(const Message& message);
  void retain();
  void release();
  Object* autorelease();

  const char* const kind;
  int references = 1;
};

// A reference that one object holds to another.
template <class T>
class Held {
 public:
  Held(T* object = nullptr) : object_(object) {
    if (object_) object_->retain();
  }
  Held(const Held& other) : Held(other.object_) {}
  ~Held() {
    if (object_) object_->release();
  }
  Held& operator=(Held other) {
    std::swap(object_, other.object_);
    return *this;
  }

  operator T*() const { return object_; }
  T* operator->() const { return object_; }

 private:
  T* object_;
};

struct String : Object {
  explicit String(std::string text) : Object("NSString"), text(std::move(text)) {}
  Answer receive(const Message& message) override;

  const std::string text;
};

struct Error : Object {
  explicit Error(std::string text, Word code = 1) : Object("NSError"), text(std::move(text)), code(code) {}
  Answer receive(const Message& message) override;

  const std::string text;
  const Word code;
};

// What `alloc` makes for one of Metal's classes, or null.
Object* allocate_metal_object(std::string_view name);

}  // namespace stand_in
